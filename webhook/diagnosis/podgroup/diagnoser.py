"""Why the pods of a PodGroup do not meet its minimum."""

from typing import Final

from webhook.core.base.shapes import dig, total
from webhook.core.base.text import closest, plural, quote
from webhook.core.model.quota_scopes import pod_traits
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.quotas import refused_by_quota
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.common import other_findings, scheduling_gate, unexplained, wrong_scheduler
from webhook.diagnosis.causes.status import Diagnosis, GangStatus
from webhook.diagnosis.causes.table import MISSING_POD_GROUP, UNKNOWN, VOIDING_RULES, of_rule
from webhook.diagnosis.podgroup.membership import Membership, PodGroups, pod_group_kinds
from webhook.diagnosis.podgroup.state import PodGroupState, minimum_of
from webhook.diagnosis.snapshot.objects import resource_name

_UNREACHABLE = "unreachable-minimum"
_INEFFECTIVE = "ineffective-minimum"


class PodGroupDiagnoser:
    def __init__(self, membership: Membership, pod_groups: PodGroups, capacity: ClusterCapacity) -> None:
        self._membership: Final = membership
        self._pod_groups: Final = pod_groups
        self._capacity: Final = capacity
        self._snapshot: Final = capacity.index.snapshot
        self._state: Final = PodGroupState(membership, pod_groups, capacity)
        self._pending: Final = self._state.pending
        self._bound: Final = self._state.bound
        self._needed: Final = self._state.needed
        self._review: Final = self._state.review

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end, or is no gang."""
        membership = self._membership
        if self._has_ended or (membership.pod_group and self._state.gang is None):
            return None
        status = self._status()
        return Diagnosis(
            self._state.root_owners[0],
            membership.scheduler.name,
            status,
            self._state.progress(),
            self._state.gang.queue if self._state.gang else None,
            pod_group=membership.name or None,
            waited=self._snapshot.now - self._start if status.state == "waiting" else None,
            last_words=self._state.last_words() if status.cause else "",
            findings=other_findings(self._review, status),
        )

    @property
    def _has_ended(self) -> bool:
        if any(pod.is_live for pod in self._membership.pods):
            return False
        membership, objects = self._membership, self._snapshot.objects
        finished = {ref for ref in membership.sources if ref not in objects or objects[ref].has_finished}
        is_over = membership.pod_group in finished or (bool(finished) and finished >= set(membership.declarers))
        return is_over or bool(self._bound)

    @property
    def _start(self) -> float:
        if self._bound and self._pending:
            return self._pending[0].created
        stored = self._snapshot.objects.get(self._membership.sources[0])
        return min([pod.created for pod in self._membership.pods] + [stored.created if stored else self._snapshot.now])

    def _status(self) -> GangStatus:
        scheduler, live = self._membership.scheduler, [pod for pod in self._membership.pods if pod.is_live]
        if misrouted := wrong_scheduler(live, scheduler, self._review, self._capacity.index):
            # The pods that did reach the scheduler still wait for those that did not.
            is_split = any(pod.template.scheduler_name == scheduler.scheduler_name for pod in self._pending)
            return misrouted._replace(state="waiting") if is_split else misrouted
        if self._membership.pod_group is None and (status := self._without_pod_group()):
            return status
        if self._needed <= 1 and (self._bound or self._pending) and (cause := self._ineffective_minimum()):
            return GangStatus("lost", cause)
        if self._pending and not any(pod.occupies_node for pod in self._bound):
            # Pods that have succeeded count towards the minimum, but nothing runs.
            return GangStatus("waiting", self._cause())
        if self._bound and (len(self._bound) >= self._needed or not self._pending):
            if cause := self._never_complete():
                return GangStatus("failed", cause)
            if cause := self._role_below_minimum():
                return GangStatus("lost", cause)
            below = len(self._bound) < self._needed
            return GangStatus("running", None, ["it has fewer pods than its minimum, and none is pending"] * below)
        # Pods that came after others had started are replacements: those others run on without them.
        started = min((pod.decided or pod.created for pod in self._bound), default=None)
        is_broken = started is not None and any(pod.created > started for pod in self._pending)
        return GangStatus("lost" if is_broken else "waiting", self._cause())

    def _ineffective_minimum(self) -> Cause | None:
        """Its author meant a gang, but the minimum that came of it guards nothing."""
        misread = [rule for rule in VOIDING_RULES if rule != _UNREACHABLE] if self._bound else []
        unknown = (each for each in self._review.findings if each.rule == "unknown-key")
        misspelt = next((each for each in unknown if "group" in str(each.problem.path[-1:]).lower()), None)
        finding = self._review.first_losing_gang(*misread) or misspelt or self._review.first(_INEFFECTIVE)
        return cause_of(finding) if finding else None

    def _never_complete(self) -> Cause | None:
        """Its minimum is bound, but its controller gives up on a job of which a quota refuses any pod."""
        gang = self._state.planned
        if gang is None or not gang.gang_api.creates_all_pods:
            return None
        absent = sum(each.replicas or 0 for each in gang.members if not each.start.waits) - len(self._membership.pods)
        if absent <= 0 or dig(gang.subject.written, "status", "state", "phase") not in (None, "Pending"):
            return None
        finding = self._review.first("exceeds-quota")
        cause = cause_of(finding) if finding else self._refused(absent)
        outcome = f"{gang.gang_api.title} terminates the job within minutes, for want of {plural(absent, 'pod')}"
        return cause._replace(details=(outcome,)) if cause else None

    def _role_below_minimum(self) -> Cause | None:
        """It has started, though a role is below the minimum that its author gave it."""
        finding = self._review.first(_INEFFECTIVE) if self._pending else None
        is_short = finding and any(each.is_role and each.bound < each.needed for each in self._state.progress())
        return cause_of(finding) if finding and is_short else None

    def _outdated_minimum(self) -> Cause | None:
        """Volcano does not update a PodGroup that is stuck when its workload's minimum is lowered."""
        meant, pod_group = minimum_of(self._state.planned), self._membership.pod_group
        replicas = total([each.replicas for workload in self._state.workloads for each in workload.pod_sets])
        is_generated = pod_group and self._snapshot.objects[pod_group].owner
        if not is_generated or replicas is None or not 0 < meant <= replicas < self._needed:
            return None
        fact = (
            f"its PodGroup still needs {plural(self._needed, 'pod')}, "
            f"though the workload now runs {replicas} and has a minimum of {meant}"
        )
        remediation = f"Set the PodGroup's minMember to {meant}, or create the workload anew"
        return Cause(of_rule(_UNREACHABLE), fact, remediation)

    def _without_pod_group(self) -> GangStatus | None:
        """None where the PodGroup may exist, though the snapshot lacks it."""
        membership, snapshot = self._membership, self._snapshot
        if not self._bound and (finding := self._review.first("queue-rejects-gang", *VOIDING_RULES)):
            return GangStatus("waiting", cause_of(finding))
        kinds = pod_group_kinds(membership.scheduler)
        # A file may simply leave PodGroups out, but the pods of a missing one hear nothing from the scheduler.
        is_silent = not any(pod.node or pod.decided for pod in membership.pods)
        is_sure = is_silent or not snapshot.listed.isdisjoint(kinds)
        if not self._pending or not is_sure or any(resource_name(*kind) in snapshot.unseen for kind in kinds):
            return None
        if not membership.name:
            assignment = self._state.gang.assignment if self._state.gang else None
            cause = MISSING_POD_GROUP if assignment and assignment.is_described else UNKNOWN
            remediation = "Check that its queue exists and is open, and read the log of the controller"
            fact = f"{membership.scheduler.title} has made no PodGroup for it"
            return GangStatus("waiting", Cause(cause, fact, remediation))
        guess = closest(membership.name, self._pod_groups.unjoined_in(self._state.root_owners[0].namespace), 0.6)
        fact = f"its pods name the PodGroup {quote(membership.name)}, which does not exist in their namespace"
        remediation = f"Create it, or name {quote(guess) if guess else 'one that exists'}"
        return GangStatus("lost" if self._bound else "waiting", Cause(MISSING_POD_GROUP, fact, remediation))

    def _cause(self) -> Cause:
        present = len(self._bound) + len(self._pending)
        lacks_pods, is_held = present < self._needed, self._state.is_held_by_queue
        rules = ["queue-rejects-gang", *(rule for rule in VOIDING_RULES if rule != _UNREACHABLE)]
        if self._state.sees_owners:
            rules += [_UNREACHABLE, *["rollout-deadlock"] * (lacks_pods and self._is_rolling)]
            rules += ["member-count", "exceeds-quota"] * lacks_pods
        findings = [finding for rule in rules if (finding := self._review.first(rule))]
        # A doubtful rollout-deadlock comes true only if the PodGroup is deleted, and this one exists.
        findings = [each for each in findings if not (each.rule == "rollout-deadlock" and each.problem.doubtful)]
        # A rejection that rests on the scheduler's plugins explains nothing while there is another cause.
        doubtful = [each for each in findings if each.rule == "queue-rejects-gang" and each.problem.doubtful]
        if self._has_no_open_queue:
            doubtful = []
        if sure := [each for each in findings if each not in doubtful]:
            return cause_of(sure[0])
        if lacks_pods and (cause := self._outdated_minimum() or self._refused(self._needed - present)):
            return cause
        if (is_held or not lacks_pods) and (shortage := self._state.shortage()):
            return shortage
        if doubtful:
            return cause_of(doubtful[0])
        if self._membership.pod_group and not present and not self._membership.declarers:
            fact = f"it needs {plural(self._needed, 'pod')}, but no pod or workload has joined it"
            return Cause(UNKNOWN, fact, "Check how its pods name it, create them, or delete it")
        if lacks_pods and not is_held:
            fact = f"it needs {plural(self._needed, 'pod')}, but has {f'only {present}' if present else 'none'}"
            return Cause(UNKNOWN, fact, "Find out why the others are not created, or lower the minimum")
        what = "its queue has not admitted it" if is_held else "its pods are not bound"
        return scheduling_gate(self._pending) or unexplained(what)

    @property
    def _has_no_open_queue(self) -> bool:
        """The rule only warns of a missing or closed queue on most workloads, but for a waiting gang it is sure."""
        assignment = self._state.gang.assignment if self._state.gang else None
        return bool(assignment and assignment.rejection and not assignment.rejection.doubtful_outcome)

    @property
    def _is_rolling(self) -> bool:
        index, own = self._capacity.index, {pod.owner for pod in self._membership.pods}
        others = [ref for owner in self._state.root_owners for ref in index.descendants(owner) if ref not in own]
        return any(ref.kind == "ReplicaSet" and not index.snapshot.objects[ref].has_finished for ref in others)

    def _refused(self, absent: int) -> Cause | None:
        reported = refused_by_quota(self._capacity.index.failed_create(self._state.root_owners))
        demands, gang = self._state.planned_demands(absent), self._state.gang
        traits = [pod_traits(each, self._snapshot.context) for each in gang.members] if gang else []
        return reported or self._capacity.quotas.exceeded(
            self._state.root_owners[0].namespace, demands, traits, "its pods cannot be created"
        )
