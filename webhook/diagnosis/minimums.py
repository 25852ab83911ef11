"""Why the pods of a PodGroup do not meet its minimum."""

from typing import Final

from webhook.core.base.shapes import dig, total
from webhook.core.base.text import closest, plural, quote
from webhook.core.model.quota_scopes import pod_traits
from webhook.diagnosis import common
from webhook.diagnosis.facts import name_of_all
from webhook.diagnosis.index import VOIDING
from webhook.diagnosis.podgroups import Party, pod_group_kinds
from webhook.diagnosis.roster import Roster, minimum_of
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.verdict import UNKNOWN, Cause, Diagnosis, Verdict, blame

_UNREACHABLE = "unreachable-minimum"
_INEFFECTIVE = "ineffective-minimum"


class Minimum:
    def __init__(self, party: Party, survey: Survey) -> None:
        self._party: Final = party
        self._survey: Final = survey
        self._snapshot: Final = survey.index.snapshot
        self._roster: Final = Roster(party, survey)
        self._pending: Final = self._roster.pending
        self._bound: Final = self._roster.bound
        self._needed: Final = self._roster.needed
        self._review: Final = self._roster.review

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end, or is no gang."""
        party = self._party
        if self._has_ended or (party.pod_group and self._roster.gang is None):
            return None
        verdict = self._verdict()
        return Diagnosis(
            self._roster.tops[0],
            party.scheduler.name,
            verdict,
            self._roster.progress(),
            self._roster.gang.queue if self._roster.gang else None,
            pod_group=party.name or None,
            waited=self._snapshot.now - self._start if verdict.state == "waiting" else None,
            last_words=self._roster.last_words() if verdict.cause else "",
            findings=common.besides(self._review, verdict),
        )

    @property
    def _has_ended(self) -> bool:
        if any(pod.is_live for pod in self._party.pods):
            return False
        objects = self._snapshot.objects
        finished = {ref for ref in self._roster.sources if ref not in objects or objects[ref].has_finished}
        is_over = self._party.pod_group in finished or (bool(finished) and finished >= set(self._party.declarers))
        return is_over or bool(self._bound)

    @property
    def _start(self) -> float:
        if self._bound and self._pending:
            return self._pending[0].created
        stored = self._snapshot.objects.get(self._roster.sources[0])
        return min([pod.created for pod in self._party.pods] + [stored.created if stored else self._snapshot.now])

    def _verdict(self) -> Verdict:
        live = [pod for pod in self._party.pods if pod.is_live]
        if strayed := common.strayed(live, self._party.scheduler, self._review, self._survey.index):
            # The others still wait for these.
            is_split = any(pod.template.scheduler_name == self._party.scheduler.scheduler_name for pod in self._pending)
            return strayed._replace(state="waiting") if is_split else strayed
        if self._party.pod_group is None and (verdict := self._without_pod_group()):
            return verdict
        if self._needed <= 1 and (self._bound or self._pending) and (cause := self._no_guard()):
            return Verdict("lost", cause)
        if self._pending and not any(pod.holds_room for pod in self._bound):
            # Pods that have succeeded count towards the minimum, but nothing runs.
            return Verdict("waiting", self._cause())
        if self._bound and (len(self._bound) >= self._needed or not self._pending):
            if cause := self._never_complete():
                return Verdict("failed", cause)
            if cause := self._unguarded_role():
                return Verdict("lost", cause)
            below = len(self._bound) < self._needed
            return Verdict("running", None, ["it has fewer pods than its minimum, and none is pending"] * below)
        # Pods that came after others had started are replacements: those others run on without them.
        started = min((pod.decided or pod.created for pod in self._bound), default=None)
        is_broken = started is not None and any(pod.created > started for pod in self._pending)
        return Verdict("lost" if is_broken else "waiting", self._cause())

    def _no_guard(self) -> Cause | None:
        """Its author meant a gang, but the minimum that came of it guards nothing."""
        misread = [rule for rule in VOIDING if rule != _UNREACHABLE] if self._bound else []
        unknown = (each for each in self._review.findings if each.rule == "unknown-key")
        misspelt = next((each for each in unknown if "group" in str(each.problem.path[-1:]).lower()), None)
        finding = self._review.undeclaring(*misread) or misspelt or self._review.first(_INEFFECTIVE)
        return blame(finding) if finding else None

    def _never_complete(self) -> Cause | None:
        """Its minimum is bound, but its controller gives up on a job of which a quota refuses any pod."""
        gang = self._roster.planned
        if gang is None or not gang.gang_api.creates_all_pods:
            return None
        absent = sum(each.replicas or 0 for each in gang.members if not each.start.waits) - len(self._party.pods)
        if absent <= 0 or dig(gang.subject.written, "status", "state", "phase") not in (None, "Pending"):
            return None
        finding = self._review.first("exceeds-quota")
        cause = blame(finding) if finding else self._refused(absent)
        outcome = f"{gang.gang_api.title} terminates the job within minutes, for want of {plural(absent, 'pod')}"
        return cause._replace(text=f"{cause.text}; {outcome}") if cause else None

    def _unguarded_role(self) -> Cause | None:
        """It has started, though a role is below the minimum that its author gave it."""
        finding = self._review.first(_INEFFECTIVE) if self._pending else None
        is_short = finding and any(each.is_role and each.bound < each.needed for each in self._roster.progress())
        return blame(finding) if finding and is_short else None

    def _outdated_minimum(self) -> Cause | None:
        """Volcano does not update a PodGroup that is stuck when its workload's minimum is lowered."""
        meant, pod_group = minimum_of(self._roster.planned), self._party.pod_group
        replicas = total([each.replicas for workload in self._roster.workloads for each in workload.pod_sets])
        is_generated = pod_group and self._snapshot.objects[pod_group].owner
        if not is_generated or replicas is None or not 0 < meant <= replicas < self._needed:
            return None
        text = (
            f"its PodGroup still needs {plural(self._needed, 'pod')}, "
            f"though the workload now runs {replicas} and has a minimum of {meant}"
        )
        return Cause(_UNREACHABLE, text, f"Set the PodGroup's minMember to {meant}, or create the workload anew")

    def _without_pod_group(self) -> Verdict | None:
        """None where it may well exist, unseen."""
        party, snapshot = self._party, self._snapshot
        if not self._bound and (finding := self._review.first("queue-rejects-gang", *VOIDING)):
            return Verdict("waiting", blame(finding))
        kinds = pod_group_kinds(party.scheduler)
        # A file may simply leave PodGroups out, but the pods of a missing one hear nothing from the scheduler.
        is_silent = not any(pod.node or pod.decided for pod in party.pods)
        is_sure = is_silent or not snapshot.listed.isdisjoint(kinds)
        if not self._pending or not is_sure or any(name_of_all(*kind) in snapshot.unseen for kind in kinds):
            return None
        if not party.name:
            assignment = self._roster.gang.assignment if self._roster.gang else None
            name = "missing-pod-group" if assignment and assignment.is_described else UNKNOWN
            remediation = "Check that its queue exists and is open, and read the log of the controller"
            return Verdict("waiting", Cause(name, f"{party.scheduler.title} has made no PodGroup for it", remediation))
        guess = closest(party.name, self._survey.pod_groups.unjoined_in(self._roster.tops[0].namespace), 0.6)
        text = f"its pods name the PodGroup {quote(party.name)}, which does not exist in their namespace"
        remediation = f"Create it, or name {quote(guess) if guess else 'one that exists'}"
        return Verdict("lost" if self._bound else "waiting", Cause("missing-pod-group", text, remediation))

    def _cause(self) -> Cause:
        present = len(self._bound) + len(self._pending)
        lacks_pods, is_held = present < self._needed, self._roster.is_held_by_queue
        rules = ["queue-rejects-gang", *(rule for rule in VOIDING if rule != _UNREACHABLE)]
        if self._roster.sees_owners:
            rules += [_UNREACHABLE, *["rollout-deadlock"] * (lacks_pods and self._is_rolling)]
            rules += ["member-count", "exceeds-quota"] * lacks_pods
        findings = [finding for rule in rules if (finding := self._review.first(rule))]
        # A rollout that only could hang does so by losing its PodGroup, and this one is there.
        findings = [each for each in findings if not (each.rule == "rollout-deadlock" and each.problem.doubtful)]
        # A rejection that rests on the scheduler's plugins explains nothing while there is another cause.
        doubtful = [each for each in findings if each.rule == "queue-rejects-gang" and each.problem.doubtful]
        if self._has_no_open_queue:
            doubtful = []
        if sure := [each for each in findings if each not in doubtful]:
            return blame(sure[0])
        if lacks_pods and (cause := self._outdated_minimum() or self._refused(self._needed - present)):
            return cause
        if (is_held or not lacks_pods) and (shortage := self._roster.shortage()):
            return shortage
        if doubtful:
            return blame(doubtful[0])
        if self._party.pod_group and not present and not self._party.declarers:
            remediation = "Check how its pods name it, create them, or delete it"
            return Cause(
                UNKNOWN, f"it needs {plural(self._needed, 'pod')}, but no pod or workload has joined it", remediation
            )
        if lacks_pods and not is_held:
            text = f"it needs {plural(self._needed, 'pod')}, but has {f'only {present}' if present else 'none'}"
            return Cause(UNKNOWN, text, "Find out why the others are not created, or lower the minimum")
        what = "its queue has not admitted it" if is_held else "its pods are not bound"
        return common.gated(self._pending) or common.unexplained(what)

    @property
    def _has_no_open_queue(self) -> bool:
        """That is a mere warning on most workloads, but a sure cause."""
        assignment = self._roster.gang.assignment if self._roster.gang else None
        return bool(assignment and assignment.rejection and not assignment.rejection.doubtful_outcome)

    @property
    def _is_rolling(self) -> bool:
        index, own = self._survey.index, {pod.owner for pod in self._party.pods}
        family = [ref for top in self._roster.tops for ref in index.family(top) if ref.kind == "ReplicaSet"]
        return any(ref not in own and not index.snapshot.objects[ref].has_finished for ref in family)

    def _refused(self, absent: int) -> Cause | None:
        reported = common.refused_by_quota(self._survey.index.refusal(self._roster.tops))
        needs, gang = self._roster.planned_needs(absent), self._roster.gang
        traits = [pod_traits(each, self._snapshot.context) for each in gang.members] if gang else []
        return reported or common.over_quota(
            self._survey.index, self._roster.tops[0], needs, traits, "its pods cannot be created"
        )
