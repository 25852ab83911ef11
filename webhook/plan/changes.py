"""What do the settings in the files break?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import Json
from webhook.core.base.subject import Provenance, Subject
from webhook.core.base.text import plain
from webhook.core.derivation.defaulting import with_scheduler
from webhook.core.k8s.resources import raise_to
from webhook.core.kinds.registry import KINDS, extract
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import resource_quotas
from webhook.core.model.start_order import least_request
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.queues import over_limit
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import NO_NODE_FITS, of_rule
from webhook.diagnosis.podgroup.membership import PodGroups
from webhook.diagnosis.podgroup.volcano_events import Said
from webhook.diagnosis.podgroup.volcano_queues import QueueRequest
from webhook.diagnosis.snapshot import objects
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.kinds import DESCRIBING
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot, resource_name
from webhook.plan import manifest_faults
from webhook.plan.answers import EFFECTS, Breakage, Effect, RefusedSetting, SettingsChange
from webhook.plan.open_questions import VOLCANO_QUEUES, not_seen
from webhook.plan.planned_gangs import submitted_by
from webhook.plan.proposal import Proposal, file_of, ref_of

_EFFECTS: dict[str, Effect] = {
    "queue-rejects-gang": "never-fits",
    "exceeds-quota": "never-fits",
    "exceeds-limit-range": "loses-gang",
    "pod-exceeds-placeholder": "loses-gang",
}
_WORKLOADS = "whether it breaks workloads that could not be read"


class _Standing(NamedTuple):
    """What one workload would meet if it were submitted."""

    queue: str | None = None
    named: str = ""
    is_displaced: bool = False  # it does not land in the queue that it names
    harm: tuple[Effect, Cause] | None = None
    is_doubtful: bool = False


def judge_change(change: SettingsChange, before: Snapshot, after: Snapshot, proposal: Proposal) -> SettingsChange:
    change = _with_findings(change, after, proposal)
    if not change.changed:
        return change
    old, new = _Judge(before, {}), _Judge(after, {ref: each.obj for ref, each in proposal.workloads.items()})
    breakages, checked = list[Breakage](), 0
    for namespace in sorted(old.namespaces if proposal.reaches_every_namespace else proposal.namespaces):
        was, would = old.standings(namespace), new.standings(namespace)
        checked += len({ref for ref, _ in was})
        found: dict[Ref, Breakage] = {}
        for key, standing in would.items():
            if worse := _worsening(was.get(key, _Standing()), standing):
                found.setdefault(
                    key[0], Breakage(key[0], old.state(key[0]), *worse, was.get(key, _Standing()).queue, standing.queue)
                )
        breakages += found.values()
    breakages.sort(key=lambda each: (EFFECTS.index(each.effect), each.subject.namespace, each.subject))
    return change._replace(checked=checked, breakages=breakages, left_open=list(_left_open(before, proposal)))


def _with_findings(change: SettingsChange, after: Snapshot, proposal: Proposal) -> SettingsChange:
    """What lint says of the settings themselves, such as a typo that lifts a limit."""
    workloads = proposal.checker.workloads(after.context)
    settings = [each for each in workloads if each.is_training_runtime or not (each.pod_sets or each.pod_group)]
    findings = engine.check(settings, after.context, DEFAULT_POLICY).findings
    errors = [RefusedSetting(file_of(each.subject), each.message) for each in findings if each.severity == "error"]
    notes = [f"{file_of(each.subject)}: {each.message}" for each in findings if each.severity != "error"]
    return change._replace(refusals=[*change.refusals, *errors], notes=[*change.notes, *notes])


def _worsening(was: _Standing, would: _Standing) -> tuple[Effect, Cause] | None:
    if was.harm and not (was.is_doubtful and not would.is_doubtful):
        return None
    if would.harm:
        return would.harm
    is_meant = not would.is_displaced and (was.is_displaced or was.named != would.named)
    if was.queue and would.queue and was.queue != would.queue and not is_meant:
        fact = f"it would land in {plain(would.queue)}, and not in {plain(was.queue)}"
        return "moved", Cause(of_rule("unknown-queue"), fact, "Check that it is meant to, or keep its queue")
    return None


def _left_open(before: Snapshot, proposal: Proposal) -> Iterator[str]:
    kinds = {ref.kind for ref in proposal.settings}
    questions = dict.fromkeys(("pods", *(resource_name(*kind) for kind in KINDS if kind not in DESCRIBING)), _WORKLOADS)
    if proposal.reaches_every_namespace:
        questions[objects.OTHER_WORKLOADS] = "whether it breaks anything in other namespaces"
    present = "which of these faults the cluster has already"
    if proposal.config_maps or proposal.queue_file or "Namespace" in kinds:
        questions[objects.QUEUES] = f"{present}, and who would land in another queue"
        questions["namespaces"] = "which queues and maximums the namespaces set"
    if "Queue" in kinds:
        questions[VOLCANO_QUEUES] = present
        questions |= dict.fromkeys((objects.NODES, objects.VOLCANO_CONFIG), "what the guarantees leave each queue")
    questions |= {resource_name("", kind): present for kind in ("ResourceQuota", "LimitRange") if kind in kinds}
    has_no_yunikorn = before.unseen.get(objects.QUEUES, "").startswith("no ConfigMap") and not (
        proposal.config_maps or proposal.queue_file
    )
    unseen = {name: why for name, why in before.unseen.items() if not (name == objects.QUEUES and has_no_yunikorn)}
    return not_seen(questions, unseen)


class _Judge:
    def __init__(self, snapshot: Snapshot, rewritten: dict[Ref, Json]) -> None:
        """`rewritten` are the workloads that the files change along with the settings."""
        self._index: Final = Index(snapshot)
        self._snapshot: Final = snapshot
        self._rewritten: Final = rewritten
        self._capacity: Final = ClusterCapacity(self._index)
        self._volcano: Final = PodGroups(self._index).queues
        self._objects: Final[dict[str, list[Ref]]] = {}
        for ref, stored in snapshot.objects.items():
            if not stored.has_finished and self._index.has_body(ref) and not self._is_made_for_another(ref):
                self._objects.setdefault(ref.namespace, []).append(ref)
        self._bare: Final[dict[str, list[Pod]]] = {}
        self._pods: Final[dict[Ref, list[Pod]]] = {}  # by each of their owners
        for pod in snapshot.pods.values():
            if pod.is_live and not pod.is_placeholder and not pod.is_terminating:
                owners = self._index.with_owners(pod.ref)
                if self._is_made_for_another(pod.ref):
                    self._pods.setdefault(next(filter(self._index.has_body, reversed(owners)), owners[-1]), []).append(
                        pod
                    )
                else:
                    self._bare.setdefault(pod.ref.namespace, []).append(pod)
        self.namespaces: Final = self._objects.keys() | self._bare.keys()

    def _is_made_for_another(self, ref: Ref) -> bool:
        """Its owner stands for it, a CronJob for its Jobs too."""
        owners = self._index.with_owners(ref)[1:]
        return any(self._index.has_body(each) or each in self._snapshot.pods for each in owners)

    def state(self, ref: Ref) -> str:
        stored, pod = self._snapshot.objects.get(ref), self._snapshot.pods.get(ref)
        pods = [pod] if pod else self._pods.get(ref, [])
        if stored and stored.is_suspended:
            return "suspended"
        if ref.registered and ref.registered.run.repeats:
            return "scheduled"
        return "running" if any(each.node for each in pods) else "waiting" if pods else "idle"

    def _workloads(self, namespace: str) -> list[Workload]:
        index, workloads = self._index, []
        for ref in self._objects.get(namespace, ()):
            obj = self._rewritten.get(ref) or index.read(ref)
            workload = extract(obj, Provenance(False, namespace, ref.name, "new", origin=ref), self._snapshot.context)
            # A workload at zero would meet the settings when it is scaled up.
            pod_sets = [
                each._replace(replicas=None) if workload.is_idle and each.replicas == 0 else each
                for each in workload.pod_sets
            ]
            workloads.append(_as_its_pods_show(workload._replace(pod_sets=pod_sets), self._pods.get(ref, ())))
        bare: dict[object, list[Pod]] = {}
        for pod in self._bare.get(namespace, ()):
            bare.setdefault(pod.owner, []).append(pod)
        workloads += [each for pods in bare.values() for each in index.as_workloads(pods)]
        return [each for each in workloads if not each.is_training_runtime]

    def standings(self, namespace: str) -> dict[tuple[Ref, int], _Standing]:
        """Of each gang, and of each pod template that is in none. They are numbered within their workloads."""
        context = self._snapshot.context
        report = engine.check(self._workloads(namespace), context, DEFAULT_POLICY)
        findings: dict[Subject, list[Finding]] = {}
        for finding in report.findings:
            findings.setdefault(finding.subject, []).append(finding)
        gangs = list(report.gangs)
        for scheduler in SCHEDULERS.values():
            implied = [gang for workload in report.workloads for gang in scheduler.imply(workload)]
            gangs += [gang._replace(assignments=scheduler.assign_queue(gang, context)) for gang in implied]
        standings: dict[tuple[Ref, int], _Standing] = {}
        numbers = Counter[Ref]()
        for gang in gangs:
            # A PodGroup goes by the workload that joins it.
            subject = gang.members[0].subject if gang.subject.kind == "PodGroup" and gang.members else gang.subject
            own = [each for one in dict.fromkeys((gang.subject, subject)) for each in findings.get(one, ())]
            ref = self._index.root_owner(ref_of(subject)) if subject.is_pod else ref_of(subject)
            numbers[ref] += 1
            standings[ref, numbers[ref]] = self._standing(gang, own)
        return standings

    def _standing(self, gang: Gang, findings: Sequence[Finding]) -> _Standing:
        assignments = gang.assignments or ()
        standing = _Standing(gang.queue, gang.named_queue, bool(gang.assignment and gang.assignment.fallback))
        if rejections := manifest_faults.rejections(gang):
            is_partial = len(rejections) < len(assignments)
            cause = manifest_faults.cause_from_rejection(rejections[0], "for some submitters, " * is_partial)
            standing = standing._replace(harm=("rejected", cause), is_doubtful=is_partial)
            if not is_partial:
                return standing
        if refusal := manifest_faults.refusal_of(gang.members, self._snapshot):
            return standing._replace(harm=("rejected", refusal), is_doubtful=False)
        for finding in findings:
            is_over = finding.rule != "queue-rejects-gang" or (
                finding.problem.overrun and finding.problem.overrun.amounts
            )
            if finding.rule in _EFFECTS and is_over and not self._is_lifted(finding, gang):
                is_refused = manifest_faults.refuses_pods(finding) or (
                    finding.rule == "queue-rejects-gang" and gang.gang_api.has_placeholders
                )
                return standing._replace(
                    harm=("rejected" if is_refused else _EFFECTS[finding.rule], manifest_faults.cause_from(finding)),
                    is_doubtful=False,
                )
        if misfit := self._never_fits(gang):
            return standing._replace(harm=("never-fits", misfit), is_doubtful=False)
        return standing

    def _is_lifted(self, finding: Finding, gang: Gang) -> bool:
        """The rule cannot see whether Volcano holds a gang to its queue's parents, and the gates can."""
        is_of_volcano = finding.rule == "queue-rejects-gang" and gang.gang_api.scheduler == VOLCANO.name
        return is_of_volcano and self._volcano.config is not None

    def _never_fits(self, gang: Gang) -> Cause | None:
        """What the rules leave out: Volcano's gates, and the limits on one pod that is in no gang."""
        ask, assignment = dict(gang.ask or {}), gang.assignment
        if gang.gang_api.has_placeholders:
            return None
        raise_to(ask, least_request(gang) if gang.pod_group else {})
        found = [
            over_limit(each.limit, ask)
            for each in resource_quotas(gang, self._snapshot.context)
            if not each.scopes and not each.counts_limits
        ]
        if gang.gang_api.scheduler == YUNIKORN.name:
            found += [over_limit(limit, ask) for limit in (assignment.limits if assignment else ())]
        elif gang.gang_api.scheduler == VOLCANO.name and gang.queue in self._volcano.ledger.queues:
            for is_admitted in (False, True):
                request = QueueRequest(gang.queue or "", is_admitted, shares.counted(ask), (), set(), Said(), False)
                found += self._volcano.shortages(request, self._capacity)
        lasting = (each.cause for each in found if each and each.admits < 0 and not each.cause.contention)
        return next((each for each in lasting if each.type is not NO_NODE_FITS), None)


def _as_its_pods_show(workload: Workload, pods: Sequence[Pod]) -> Workload:
    """YuniKorn's admission controller writes the user and the scheduler on the pods, and not always on their owner."""
    on_yunikorn = [pod for pod in pods if pod.template.scheduler_name == YUNIKORN.scheduler_name]
    if not on_yunikorn:
        return workload
    workload = submitted_by(workload, on_yunikorn[0].template.submission[1])
    return workload._replace(pod_sets=[with_scheduler(each) for each in workload.pod_sets])
