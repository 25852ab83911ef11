"""What became of one run's reservation on YuniKorn."""

from typing import Final

from webhook.core.base.text import plural, quote
from webhook.core.derivation.pods import has_derived_groups
from webhook.core.model.charges import charges_of
from webhook.core.model.namespace_limits import unstated
from webhook.core.model.quota_scopes import placeholder_traits
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, shared_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis import common
from webhook.diagnosis.applications import GANG_EVENT, Applications, Run
from webhook.diagnosis.attempts import last_attempt
from webhook.diagnosis.facts import OTHER_PODS, QUEUES, Event
from webhook.diagnosis.index import VOIDING, last_words
from webhook.diagnosis.room import Room
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.timing import COMPLETE, MATCHED, Timing
from webhook.diagnosis.verdict import UNKNOWN, Cause, Diagnosis, Verdict, blame, spell_duration

_REJECTED, _TIMED_OUT = FAILURE_REASONS
_OWN_ID = "Give each run an application id of its own, and submit it again"


class Reservation:
    def __init__(self, run: Run, survey: Survey) -> None:
        index = survey.index
        self._run: Final = run
        self._attempt: Final = last_attempt(run)
        self._pods: Final = self._attempt.pods
        self._given_up: Final = self._attempt.given_up
        self._survey: Final = survey
        self._snapshot: Final = index.snapshot
        self._pending: Final = [pod for pod in self._pods if pod.is_pending]
        self._bound: Final = [pod for pod in self._pods if pod.node]
        self._start: Final = self._pods[0].created
        self._subject: Final = run.tops[0]
        self._context: Final = index.context_since(self._subject.namespace, self._start)
        # The pods come first: they show what admission has added.
        pods, owners = index.as_workloads(self._pods), index.workloads(index.declarer(pod.ref) for pod in self._pods)
        if self._bound and not self._attempt.has_failed and has_derived_groups(pods[0].pod_sets[0]):
            pods, owners = ([each._replace(has_started=True) for each in batch] for batch in (pods, owners))
        self._review: Final = index.review(pods, owners, context=self._context)
        self._gang: Final = next((gang for gang in self._review.gangs if gang.gang_api.has_placeholders), None)
        self._room: Final = Room(run, self._pods, self._gang, survey)
        self._events: Final = sorted(
            index.events_about(pod.ref for pod in (*self._pods, *run.placeholders))
            + self._applications.events_of_the_gone(self._subject.namespace, run.app_id, self._start)
        )
        self._timing: Final = Timing(self._subject, self._pods, self._events, self._room, self._snapshot)

    @property
    def _applications(self) -> Applications:
        return self._survey.applications

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end."""
        if not any(pod.is_live for pod in self._pods) and not self._attempt.has_failed:
            return None
        verdict = self._verdict()
        cause = verdict.cause
        if cause and verdict.state != "waiting" and "again" not in cause.remediation:
            # YuniKorn reserves for an application only once.
            verdict = verdict._replace(cause=cause._replace(remediation=f"{cause.remediation}; then submit it again"))
        if self._given_up and verdict.state != "failed":
            earlier = f"YuniKorn failed {plural(len(self._given_up), 'earlier pod')}: {self._given_up[-1].reason}"
            verdict = verdict._replace(remarks=[*verdict.remarks, earlier])
        assignment, is_waiting = self._applications.assignment(self._run.application), verdict.state == "waiting"
        return Diagnosis(
            self._subject,
            YUNIKORN.name,
            verdict,
            self._room.progress,
            assignment.queue if assignment else None,
            self._run.app_id,
            waited=self._snapshot.now - self._start if is_waiting else None,
            timeout=self._room.timeout if is_waiting and self._run.placeholders else None,
            last_words=self._last_words(),
            findings=common.besides(self._review, verdict),
        )

    def _verdict(self) -> Verdict:
        run = self._run
        if self._attempt.has_failed:
            return Verdict("failed", self._failure())
        members = [pod for pod in self._pods if pod.is_live and (pod.template.declares or pod.template.group_name)]
        if strayed := common.strayed(members, YUNIKORN, self._review, self._survey.index):
            return strayed
        if self._snapshot.context.gangs_disabled:
            text = "YuniKorn reserves nothing, since service.disableGangScheduling is set"
            return Verdict("lost", Cause(UNKNOWN, text, "Remove that setting from its ConfigMap"))
        if not run.placeholders and (finding := self._review.first(*VOIDING)):
            return Verdict("lost", blame(finding))
        if run.joins:
            text = f"it joined application {quote(run.app_id)} of {run.joins.label}, and so reserved nothing"
            return Verdict("lost", self._reused(text))
        if lost := self._reported_loss():
            return Verdict("lost", lost)
        return self._while_reserving() if run.placeholders else self._without_placeholders()

    def _failure(self) -> Cause:
        if self._given_up[-1].reason == _TIMED_OUT:
            return self._timed_out("so YuniKorn failed its pods")
        if finding := self._review.first("queue-rejects-gang"):
            return blame(finding)
        text = f"YuniKorn rejected the application: {self._last_words() or 'it gave no reason'}"
        return Cause("queue-rejects-gang", text, "Use another queue or ask for less, and submit it again")

    def _reused(self, text: str) -> Cause:
        is_shared = self._run.app_id == shared_id(self._subject.namespace)
        return Cause("missing-app-id" if is_shared else "reused-app-id", text, _OWN_ID)

    def _timed_out(self, outcome: str) -> Cause:
        text = f"the placeholders were not all bound within {spell_duration(self._room.timeout.seconds)}, {outcome}"
        is_running = bool(self._bound)
        shortage = self._room.shortage(
            self._room.needs({each.group: each.bound * is_running for each in self._room.progress})
        )
        if shortage is None:
            return Cause("timed-out", text, "Submit it again when there is room, or raise placeholderTimeoutInSeconds")
        now = shortage.cause
        return Cause("timed-out", f"{text}; at present {now.text}", now.remediation, now.crowd)

    def _reported_loss(self) -> Cause | None:
        if "PlaceholderCreateFailed" in self._timing.actions:
            if refused := self._refused_placeholders():
                return refused
            text = "a placeholder could not be created, so YuniKorn dropped the gang"
            remediation = "Look in YuniKorn's log for the webhook, quota or policy that refused it"
            return (
                self._over_quota(text, self._start) or self._over_quota(text, None) or Cause(UNKNOWN, text, remediation)
            )
        if "GangSchedulingFailed" in self._timing.actions:
            return self._timed_out("so its pods are scheduled one by one (Soft)")
        if "TaskGroupsError" in self._timing.actions and not self._run.placeholders:
            return Cause(UNKNOWN, "YuniKorn could not read the task groups", "Correct them, and submit it again")
        return None

    def _over_quota(self, lead: str, at: float | None) -> Cause | None:
        gang = self._gang
        traits = [placeholder_traits(group, gang, self._context) for group in self._room.groups] if gang else []
        return common.over_quota(self._survey.index, self._subject, self._room.needs({}), traits, lead, at)

    def _while_reserving(self) -> Verdict:
        placeholders = self._run.placeholders
        if any(pod.is_pending for pod in placeholders):
            shortage = self._room.shortage_of_the_rest()
            unknown = common.unexplained("its placeholders are not bound")
            return Verdict("waiting", shortage.cause if shortage else self._reported_shortage() or unknown)
        if finding := self._review.first("pod-exceeds-placeholder"):
            return Verdict("lost", blame(finding))
        if not self._room.is_complete and not self._bound:
            refused = self._refused_placeholders()
            unknown = common.unexplained("not all of its placeholders exist")
            return Verdict("lost", refused) if refused else Verdict("waiting", unknown)
        if self._pending and (finding := self._review.first("unknown-task-group", "placement-mismatch")):
            return Verdict("lost" if self._bound else "waiting", blame(finding))
        if self._bound:
            return Verdict("running")
        return Verdict("waiting", common.unexplained("its placeholders are bound, but no pod has taken their place"))

    def _without_placeholders(self) -> Verdict:
        was_whole = COMPLETE in self._timing.actions
        is_submitted = bool(self._bound) or self._timing.first_decided is not None or MATCHED in self._timing.actions
        if not is_submitted and not was_whole:
            if (finding := self._review.first("queue-rejects-gang")) and not finding.problem.doubtful:
                return Verdict("failed", blame(finding))
            unknown = Cause(UNKNOWN, "YuniKorn has made no placeholders", "Check that it runs, and read its log")
            return Verdict("waiting", common.gated(self._pending) or unknown)
        misfits = ("pod-exceeds-placeholder", *(["unknown-task-group"] * self._has_no_member))
        if finding := self._review.first(*misfits):
            return Verdict("lost", blame(finding))
        short = {each.group for each in self._room.progress if each.bound < each.needed}
        is_short = any(pod.template.group_name in short for pod in self._pending)
        # Limits that were lowered after its start have refused nothing.
        is_sure = self._survey.index.has_same_limits_since(self._subject.namespace, self._start)
        refused = None if was_whole else self._refused_placeholders()
        if refused and (is_sure or refused.name == "invalid-placeholder"):
            return Verdict("lost", refused)
        if self._timing.joined_unseen:
            earlier = f" of {self._run.follows.label}" if self._run.follows else ""
            text = f"no placeholder was made for it: application {quote(self._run.app_id)}{earlier} was still live"
            return Verdict("lost", self._reused(text))
        if not was_whole and not refused and self._timing.are_first_pods:
            refused = self._over_quota("its placeholders were refused", self._start)
        if refused and is_sure:
            return Verdict("lost", refused)
        if is_short and self._timing.is_replacing(was_whole):
            text = "its pods are only now being bound, in place of its placeholders"
            return Verdict("waiting", Cause(UNKNOWN, text, "Look again in a few seconds"))
        if is_short or (not was_whole and self._timing.outlasted_timeout and self._timing.straggled):
            return Verdict("lost", self._partial(was_whole), self._doubts(refused) if refused else [])
        if self._pending and not any(pod.holds_room for pod in self._bound):
            # Those that made up its minimum have ended.
            shortage = self._room.shortage(common.needs_of(self._pending[:1], self._snapshot.context))
            return Verdict(
                "waiting", shortage.cause if shortage else common.unexplained("its later pods are not bound")
            )
        return Verdict("running", None, [] if was_whole else self._doubts(refused), was_whole)

    def _refused_placeholders(self) -> Cause | None:
        """Not every quota that the gang is over refuses a placeholder: some hold back only its later pods."""
        gang, context, rules = self._gang, self._context, ["invalid-placeholder", "exceeds-limit-range"]
        if gang and gang.ask and self._review.first("exceeds-quota"):
            is_over = any(load.limit.overrun(load.at_outset or {}) for load in charges_of(gang, context))
            if is_over or any(unstated(group, gang, context) for group in self._room.groups):
                rules.append("exceeds-quota")
        finding = self._review.first(*rules)
        return blame(finding) if finding else None

    def _partial(self, was_whole: bool) -> Cause:
        if "PlaceholderTimeOut" in self._timing.actions:
            text = "its placeholders timed out before these pods came, so nothing holds room for them"
            return Cause("timed-out", text, "Raise placeholderTimeoutInSeconds")
        # A pod that came after the others were bound replaces one, and says nothing of how they started.
        has_waited = any(pod.created <= (self._timing.first_decided or 0) for pod in self._pending)
        if not was_whole and self._timing.outlasted_timeout and (has_waited or self._timing.straggled):
            return self._timed_out("so its pods are scheduled one by one (Soft)")
        revisions = {pod.owner for pod in self._pods if pod.is_live and pod.owner and pod.owner.kind == "ReplicaSet"}
        if len(revisions) > 1:
            return self._reused(f"its new pods joined application {quote(self._run.app_id)}, and so reserved nothing")
        text = f"no placeholder holds room for its {plural(len(self._pending), 'pending pod')}"
        if shortage := self._room.shortage_of_the_rest():
            now = shortage.cause
            # After a whole start, only room keeps a replacement out. Otherwise the gang was lost before that mattered.
            return now._replace(name=now.name if was_whole else UNKNOWN, text=f"{text}; {now.text}")
        return Cause(UNKNOWN, text, "Submit it again, under a new application id")

    def _doubts(self, refused: Cause | None) -> list[str]:
        if refused:
            return [f"if the namespace had its present limits at the start, the gang was lost then: {refused.text}"]
        if self._timing.outlasted_timeout:
            return ["it started later than its timeout, and no event says whether it kept its gang"]
        return []

    @property
    def _has_no_member(self) -> bool:
        return {group.name for group in self._room.groups}.isdisjoint(pod.template.group_name for pod in self._pods)

    def _reported_shortage(self) -> Cause | None:
        """Only for what the objects could not show: an event may be an hour old."""
        unseen, words = self._snapshot.unseen, self._last_words()
        if "exceeds the available user quota" in words and (QUEUES in unseen or OTHER_PODS in unseen):
            return Cause("user-limit", f"YuniKorn says: {words}", "Wait for the user's other work, or raise the limit")
        # A full cluster gets the same words, as the maximum of the root queue.
        if "does not fit in queue" in words and QUEUES in unseen and self._survey.sees_all_room:
            return Cause("queue-full", f"YuniKorn says: {words}", "Wait for room, or raise the maximum of the queue")
        return None

    def _last_words(self) -> str:
        stuck = [pod for pod in (*self._run.placeholders, *self._pods) if not pod.node]
        refs = {pod.ref for pod in stuck}

        def tells(event: Event) -> bool:
            if event.reason == GANG_EVENT:
                return event.action in ("TaskGroupsError", "PlaceholderCreateFailed", "GangSchedulingFailed")
            return event.about in refs

        return last_words([event for event in self._events if tells(event)], stuck)
