"""What each workload in the cluster would meet under one set of settings, if it were submitted again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import Json, grouped
from webhook.core.base.subject import Provenance
from webhook.core.derivation.defaulting import with_scheduler
from webhook.core.k8s.resources import raise_to
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import resource_quotas
from webhook.core.model.start_order import least_request
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.rules.capacity.refused_pods import check_limit_ranges, check_quotas
from webhook.core.rules.rule import WorkloadView
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.queues import over_limit
from webhook.diagnosis.capacity.usage import Shortage
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import NO_NODE_FITS, UNKNOWN, of_rule
from webhook.diagnosis.podgroup.membership import PodGroups, is_pod_group
from webhook.diagnosis.podgroup.volcano_events import VolcanoMessages
from webhook.diagnosis.podgroup.volcano_queues import QueueRequest
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot
from webhook.plan import manifest_faults
from webhook.plan.answers import Effect
from webhook.plan.planned_gangs import submitted_by
from webhook.plan.proposal import ref_of
from webhook.plan.quota_room import forbidding

_EFFECTS_OF_RULES: dict[str, Effect] = {
    "exceeds-quota": "never-fits",
    "exceeds-limit-range": "loses-gang",
    "pod-exceeds-placeholder": "loses-gang",
}


class Harm(NamedTuple):
    effect: Effect
    cause: Cause
    is_partial: bool = False  # it befalls only some submitters
    still_runs: bool = False  # its pods run, though without their gang

    def covers(self, other: "Harm") -> bool:
        """Whether the other one adds nothing to it."""
        return self.is_partial <= other.is_partial and self.still_runs <= other.still_runs


class Standing(NamedTuple):
    queue: str | None = None
    named_queue: str = ""
    is_displaced: bool = False  # it does not land in the queue that it names
    harms: Sequence[Harm] = ()  # the worst first


class Standings:
    def __init__(self, snapshot: Snapshot, rewritten: Mapping[Ref, Json]) -> None:
        """`rewritten` are the workloads that the files change along with the settings."""
        self._index: Final = Index(snapshot)
        self._snapshot: Final = snapshot
        self._rewritten: Final = rewritten
        self._capacity: Final = ClusterCapacity(self._index)
        self._volcano: Final = PodGroups(self._index).queues
        self._objects: Final = grouped((ref.namespace, ref) for ref in snapshot.objects if self._is_judged(ref))
        real = [pod for pod in snapshot.pods.values() if not (pod.is_placeholder or pod.is_terminating)]
        self._pods: Final = grouped((self._workload_of(pod.ref), pod) for pod in real if pod.is_live)
        # Between its runs, these are all that shows a CronJob's scheduler and user.
        ended = sorted((pod for pod in real if not pod.is_live), key=lambda pod: pod.created)
        self._last_ended: Final = {self._workload_of(pod.ref): [pod] for pod in ended}
        self._without_manifest: Final = grouped(
            (ref.namespace, ref) for ref in self._pods if not self._index.has_body(ref)
        )
        self.namespaces: Final = self._objects.keys() | self._without_manifest.keys()

    def _workload_of(self, ref: Ref) -> Ref:
        """The highest owner whose manifest is known, a CronJob included. Otherwise the highest."""
        owners = self._index.with_owners(ref)
        return next(
            (each for each in reversed(owners) if self._index.has_body(each) and not is_pod_group(each)), owners[-1]
        )

    def _is_judged(self, ref: Ref) -> bool:
        """A workload stands for what it makes. But its PodGroup may show a gang that its manifest does not."""
        stored, owners = self._snapshot.objects, self._index.with_owners(ref)
        if not self._index.has_body(ref) or any(each in stored and stored[each].has_finished for each in owners):
            return False
        workload = self._workload_of(ref)
        return workload == ref or (is_pod_group(ref) and workload not in self._rewritten)

    def state(self, ref: Ref) -> str:
        stored, pods = self._snapshot.objects.get(ref), self._pods.get(ref, [])
        if stored and stored.is_suspended:
            return "suspended"
        if ref.registered and ref.registered.run.repeats:
            return "scheduled"
        return "running" if any(each.node for each in pods) else "waiting" if pods else "idle"

    def _workloads(self, namespace: str) -> Iterator[Workload]:
        for ref in sorted(self._objects.get(namespace, ()), key=is_pod_group):
            obj = self._rewritten.get(ref) or self._index.read(ref)
            workload = extract(obj, Provenance(False, namespace, ref.name, "new", origin=ref), self._snapshot.context)
            if not workload.is_training_runtime:
                yield _as_its_pods_show(_scaled_up(workload), self._pods.get(ref) or self._last_ended.get(ref, ()))
        for ref in self._without_manifest.get(namespace, ()):
            yield from self._index.as_workloads(self._pods[ref])

    def within(self, namespace: str) -> dict[Ref, list[Standing]]:
        """For each workload, those of its gangs, and of its pod templates that are in none."""
        context = self._snapshot.context
        report = engine.check(list(self._workloads(namespace)), context, DEFAULT_POLICY, foresees=False)
        findings = grouped((each.subject, each) for each in report.findings)
        gangs = [(gang, list[Harm]()) for gang in report.gangs]
        for scheduler in SCHEDULERS.values():
            for gang in (gang for workload in report.workloads for gang in scheduler.imply(workload)):
                assigned = gang._replace(assignments=scheduler.assign_queue(gang, context))
                gangs.append((assigned, list(_refusals_of_plain_pods(gang, context))))
        standings: dict[Ref, list[Standing]] = {}
        for gang, refusals in gangs:
            # A PodGroup goes by the workload that joins it.
            subject = gang.members[0].subject if gang.subject.kind == "PodGroup" and gang.members else gang.subject
            own = [finding for each in dict.fromkeys((gang.subject, subject)) for finding in findings.get(each, ())]
            harms = sorted((*refusals, *self._harms(gang, own)), key=lambda each: (each.is_partial, each.still_runs))
            standing = Standing(gang.queue, gang.named_queue, bool(gang.assignment and gang.assignment.fallback), harms)
            standings.setdefault(self._workload_of(ref_of(subject)), []).append(standing)
        return standings

    def _harms(self, gang: Gang, findings: Sequence[Finding]) -> Iterator[Harm]:
        if rejections := manifest_faults.rejections(gang):
            is_partial = len(rejections) < len(gang.assignments or ())
            cause = manifest_faults.cause_from_rejection(rejections[0], "for some submitters, " * is_partial)
            yield Harm("rejected", cause, is_partial)
        if refusal := manifest_faults.refusal_of(gang.members, self._snapshot):
            yield Harm("rejected", refusal)
        yield from (Harm("rejected", each) for each in forbidding(ref_of(gang.subject), self._snapshot))
        for finding in findings:
            if effect := self._effect_of(finding, gang):
                # YuniKorn lets the pods go on once a quota or a user's limit has stopped their placeholders.
                is_dropped = effect == "never-fits" and gang.gang_api.has_placeholders and finding.severity != "error"
                yield Harm(effect, manifest_faults.cause_from(finding), still_runs=is_dropped or effect == "loses-gang")
        if gang.gang_api.has_placeholders and yunikorn_in(self._snapshot.context).gangs_disabled:
            fact = "YuniKorn would reserve nothing, since service.disableGangScheduling is set"
            yield Harm("loses-gang", Cause(UNKNOWN, fact, "Leave that setting out"), still_runs=True)
        for shortage in filter(None, self._shortages(gang)):
            if shortage.admits < 0 and not shortage.cause.contention and shortage.cause.type is not NO_NODE_FITS:
                yield Harm("never-fits", shortage.cause)

    def _effect_of(self, finding: Finding, gang: Gang) -> Effect | None:
        if manifest_faults.refuses_pods(finding):
            return "rejected"
        if finding.rule != "queue-rejects-gang":
            return _EFFECTS_OF_RULES.get(finding.rule)
        is_over_maximum = finding.problem.overrun and finding.problem.overrun.amounts
        # The rule cannot see whether Volcano holds a gang to its queue's parents, and the gates can.
        if not is_over_maximum or (gang.gang_api.scheduler == VOLCANO.name and self._volcano.config):
            return None
        return "rejected" if gang.gang_api.has_placeholders else "never-fits"

    def _shortages(self, gang: Gang) -> Iterator[Shortage | None]:
        """What the rules leave out: Volcano's gates, and the limits on one pod that is in no gang."""
        if gang.gang_api.has_placeholders:
            return
        ask = dict(gang.ask or {})
        raise_to(ask, least_request(gang) if gang.pod_group else {})
        for quota in resource_quotas(gang, self._snapshot.context):
            yield None if quota.scopes or quota.counts_limits else over_limit(quota.limit, ask)
        if gang.gang_api.scheduler == YUNIKORN.name and gang.assignment:
            yield from (over_limit(limit, ask) for limit in gang.assignment.limits)
        elif gang.gang_api.scheduler == VOLCANO.name and gang.queue in self._volcano.ledger.queues:
            for is_admitted in (False, True):
                request = QueueRequest(
                    gang.queue or "", is_admitted, shares.counted(ask), (), set(), VolcanoMessages(), False
                )
                yield from self._volcano.shortages(request, self._capacity)


def _refusals_of_plain_pods(gang: Gang, context: Context) -> Iterator[Harm]:
    """The rules check only a gang's pods. Those of a gang on Volcano have no placeholders, just as these."""
    view = WorkloadView(gang.workload._replace(pod_sets=list(gang.members)), VOLCANO, [gang], context, (), [], [])
    for rule, check in (("exceeds-quota", check_quotas), ("exceeds-limit-range", check_limit_ranges)):
        for problem in check(view):
            fact = f"{problem.fact}; the API server would refuse its pods"
            yield Harm("rejected", Cause(of_rule(rule), fact, problem.remediation))


def _scaled_up(workload: Workload) -> Workload:
    """One that is at zero would meet the settings with some unknown number of pods."""
    if any(each.replicas != 0 for each in workload.pod_sets):
        return workload
    return workload._replace(pod_sets=[each._replace(replicas=None) for each in workload.pod_sets])


def _as_its_pods_show(workload: Workload, pods: Sequence[Pod]) -> Workload:
    """YuniKorn's admission controller writes the user and the scheduler on the pods, and not always on their owner."""
    on_yunikorn = [pod for pod in pods if pod.template.scheduler_name == YUNIKORN.scheduler_name]
    if not on_yunikorn:
        return workload
    workload = submitted_by(workload, on_yunikorn[0].template.submission[1])
    return workload._replace(pod_sets=[with_scheduler(each) for each in workload.pod_sets])
