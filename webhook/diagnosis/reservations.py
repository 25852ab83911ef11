"""What became of one run's reservation on YuniKorn."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Final

from webhook.core.base.text import plural, quote
from webhook.core.model import keys
from webhook.core.model.declaration import Group
from webhook.core.model.keys import shared_id
from webhook.core.model.load import loads_of
from webhook.core.model.namespace_limits import unstated
from webhook.core.schedulers.yunikorn.live import FAILURE_REASONS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis import common
from webhook.diagnosis.applications import GANG_EVENT, Applications, Run
from webhook.diagnosis.attempts import last_attempt
from webhook.diagnosis.facts import OTHER_PODS, QUEUES, Event, Pod
from webhook.diagnosis.index import VOIDING, last_words
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.tally import Need, Shortage, need
from webhook.diagnosis.verdict import UNKNOWN, Cause, Diagnosis, Progress, Timeout, Verdict, blame, spell_duration

_REJECTED, _TIMED_OUT = FAILURE_REASONS
_COMPLETE = "GangReservationComplete"
_MATCHED = "TaskGroupMatch"  # a real pod was submitted for scheduling
_DEFAULT_TIMEOUT = 15 * 60
_REPLACING_SECONDS = 10  # and a fifth of a second for each pod, both generous
# At its default pace YuniKorn takes a second for each of three steps before it submits a new gang's pods.
_RESERVING_SECONDS = 3
_EVENTS_LAST = 55 * 60  # a little under the hour for which the API server keeps them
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
        self._review: Final = index.review(
            index.as_workloads(self._pods),
            index.workloads(index.declarer(pod.ref) for pod in self._pods),
            context=self._context,
        )
        self._gang: Final = next((gang for gang in self._review.gangs if gang.form.has_placeholders), None)
        self._groups: Final[Sequence[Group]] = list(self._gang.declaration.by_name.values()) if self._gang else []
        self._events: Final = sorted(
            index.events_about(pod.ref for pod in (*self._pods, *run.placeholders))
            + self._applications.events_of_the_gone(self._subject.namespace, run.app_id, self._start)
        )
        self._actions: Final = {event.action for event in self._events if event.reason == GANG_EVENT}

    @property
    def _applications(self) -> Applications:
        return self._survey.applications

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end."""
        if not any(pod.is_live for pod in self._pods) and not self._attempt.has_failed:
            return None
        verdict = self._verdict()
        cause = verdict.cause
        if cause and verdict.state != "waiting" and "again" not in cause.mend:
            # YuniKorn reserves for an application only once.
            verdict = verdict._replace(cause=cause._replace(mend=f"{cause.mend}; then submit it again"))
        if self._given_up and verdict.state != "failed":
            earlier = f"YuniKorn failed {plural(len(self._given_up), 'earlier pod')}: {self._given_up[-1].reason}"
            verdict = verdict._replace(remarks=[*verdict.remarks, earlier])
        landing, is_waiting = self._applications.landing(self._run.application), verdict.state == "waiting"
        return Diagnosis(
            self._subject,
            YUNIKORN.name,
            verdict,
            self._progress,
            landing.queue if landing else None,
            self._run.app_id,
            waited=self._snapshot.now - self._start if is_waiting else None,
            timeout=self._timeout if is_waiting and self._run.placeholders else None,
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
        text = f"the placeholders were not all bound within {spell_duration(self._timeout.seconds)}, {outcome}"
        is_running = bool(self._bound)
        shortage = self._shortage(self._needs({each.group: each.bound * is_running for each in self._progress}))
        if shortage is None:
            return Cause("timed-out", text, "Submit it again when there is room, or raise placeholderTimeoutInSeconds")
        now = shortage.cause
        return Cause("timed-out", f"{text}; at present {now.text}", now.mend, now.crowd)

    def _reported_loss(self) -> Cause | None:
        if "PlaceholderCreateFailed" in self._actions:
            if refused := self._refused_placeholders():
                return refused
            text = "a placeholder could not be created, so YuniKorn dropped the gang"
            mend = "Look in YuniKorn's log for the webhook, quota or policy that refused it"
            return self._over_quota(text, self._start) or self._over_quota(text, None) or Cause(UNKNOWN, text, mend)
        if "GangSchedulingFailed" in self._actions:
            return self._timed_out("so its pods are scheduled one by one (Soft)")
        if "TaskGroupsError" in self._actions and not self._run.placeholders:
            return Cause(UNKNOWN, "YuniKorn could not read the task groups", "Correct them, and submit it again")
        return None

    def _over_quota(self, lead: str, at: float | None) -> Cause | None:
        return common.over_quota(self._survey.index, self._subject, self._needs({}), lead, at)

    def _while_reserving(self) -> Verdict:
        placeholders = self._run.placeholders
        if any(pod.is_pending for pod in placeholders):
            shortage = self._shortage(self._needs({each.group: each.bound for each in self._progress}))
            unknown = common.unexplained("its placeholders are not bound")
            return Verdict("waiting", shortage.cause if shortage else self._reported_shortage() or unknown)
        if finding := self._review.first("pod-exceeds-placeholder"):
            return Verdict("lost", blame(finding))
        if not self._is_complete and not self._bound:
            refused = self._refused_placeholders()
            unknown = common.unexplained("not all of its placeholders exist")
            return Verdict("lost", refused) if refused else Verdict("waiting", unknown)
        if self._pending and (finding := self._review.first("unknown-task-group", "placement-mismatch")):
            return Verdict("lost" if self._bound else "waiting", blame(finding))
        if self._bound:
            return Verdict("running")
        return Verdict("waiting", common.unexplained("its placeholders are bound, but no pod has taken their place"))

    def _without_placeholders(self) -> Verdict:
        was_whole = _COMPLETE in self._actions
        is_submitted = bool(self._bound) or self._first_decided is not None or _MATCHED in self._actions
        if not is_submitted and not was_whole:
            if (finding := self._review.first("queue-rejects-gang")) and not finding.problem.doubtful:
                return Verdict("failed", blame(finding))
            unknown = Cause(UNKNOWN, "YuniKorn has made no placeholders", "Check that it runs, and read its log")
            return Verdict("waiting", common.gated(self._pending) or unknown)
        misfits = ("pod-exceeds-placeholder", *(["unknown-task-group"] * self._has_no_member))
        if finding := self._review.first(*misfits):
            return Verdict("lost", blame(finding))
        short = {each.group for each in self._progress if each.bound < each.needed}
        is_short = any(pod.template.group_name in short for pod in self._pending)
        # Limits that were lowered after its start have refused nothing.
        is_sure = self._survey.index.has_same_limits_since(self._subject.namespace, self._start)
        refused = None if was_whole else self._refused_placeholders()
        if refused and (is_sure or refused.name == "invalid-placeholder"):
            return Verdict("lost", refused)
        if self._joined_unseen:
            earlier = f" of {self._run.follows.label}" if self._run.follows else ""
            text = f"no placeholder was made for it: application {quote(self._run.app_id)}{earlier} was still live"
            return Verdict("lost", self._reused(text))
        if not was_whole and not refused and self._are_first_pods:
            refused = self._over_quota("its placeholders were refused", self._start)
        if refused and is_sure:
            return Verdict("lost", refused)
        if is_short and self._is_replacing(was_whole):
            text = "its pods are only now being bound, in place of its placeholders"
            return Verdict("waiting", Cause(UNKNOWN, text, "Look again in a few seconds"))
        if is_short or (not was_whole and self._outlasted_timeout and self._straggled):
            return Verdict("lost", self._partial(was_whole), self._doubts(refused) if refused else [])
        if self._pending and not any(pod.holds_room for pod in self._bound):
            # Those that made up its minimum have ended.
            shortage = self._shortage(common.needs_of(self._pending[:1], self._snapshot.context))
            return Verdict(
                "waiting", shortage.cause if shortage else common.unexplained("its later pods are not bound")
            )
        return Verdict("running", None, [] if was_whole else self._doubts(refused), was_whole)

    def _is_replacing(self, was_whole: bool) -> bool:
        """A placeholder goes a moment before its pod is bound."""
        if any(pod.decided for pod in self._pending) or "PlaceholderTimeOut" in self._actions:
            return False
        if not was_whole and self._outlasted_timeout:
            return False
        completed = [event.time for event in self._events if event.action == _COMPLETE]
        began = min(completed or [pod.decided for pod in self._bound if pod.decided], default=-inf)
        return self._snapshot.now - began <= _REPLACING_SECONDS + len(self._pods) / 5

    @property
    def _joined_unseen(self) -> bool:
        """Whether its own start shows that it joined a live application, though no earlier run does."""
        if not self._are_first_pods or self._actions - {_MATCHED}:
            return False
        matched = [event.time for event in self._events if event.action == _MATCHED]
        delay = min(filter(None, [*matched, self._first_decided]), default=inf) - self._start
        if delay < 0:  # restored from a backup, or by clocks that disagree
            return False
        has_default_pace = self._snapshot.has_default_pace
        if matched and self._snapshot.now - self._start < _EVENTS_LAST:
            # No event speaks of placeholders, though none has expired.
            return not has_default_pace or delay < _RESERVING_SECONDS
        return has_default_pace and delay < _RESERVING_SECONDS - 1

    def _refused_placeholders(self) -> Cause | None:
        """Not every quota that the gang is over refuses a placeholder: some hold back only its later pods."""
        gang, context, rules = self._gang, self._context, ["invalid-placeholder", "exceeds-limit-range"]
        if gang and gang.ask and self._review.first("exceeds-quota"):
            is_over = any(load.limit.overrun(load.at_outset or {}) for load in loads_of(gang, context))
            if is_over or any(unstated(group, gang, context) for group in self._groups):
                rules.append("exceeds-quota")
        finding = self._review.first(*rules)
        return blame(finding) if finding else None

    def _partial(self, was_whole: bool) -> Cause:
        if "PlaceholderTimeOut" in self._actions:
            text = "its placeholders timed out before these pods came, so nothing holds room for them"
            return Cause("timed-out", text, "Raise placeholderTimeoutInSeconds")
        # A pod that came after the others were bound replaces one, and says nothing of how they started.
        has_waited = any(pod.created <= (self._first_decided or 0) for pod in self._pending)
        if not was_whole and self._outlasted_timeout and (has_waited or self._straggled):
            return self._timed_out("so its pods are scheduled one by one (Soft)")
        revisions = {pod.owner for pod in self._pods if pod.is_live and pod.owner and pod.owner.kind == "ReplicaSet"}
        if len(revisions) > 1:
            return self._reused(f"its new pods joined application {quote(self._run.app_id)}, and so reserved nothing")
        text = f"no placeholder holds room for its {plural(len(self._pending), 'pending pod')}"
        if shortage := self._shortage(self._needs({each.group: each.bound for each in self._progress})):
            now = shortage.cause
            # After a whole start, only room keeps a replacement out. Otherwise the gang was lost before that mattered.
            return now._replace(name=now.name if was_whole else UNKNOWN, text=f"{text}; {now.text}")
        return Cause(UNKNOWN, text, "Submit it again, under a new application id")

    def _doubts(self, refused: Cause | None) -> list[str]:
        if refused:
            return [f"if the namespace had its present limits at the start, the gang was lost then: {refused.text}"]
        if self._outlasted_timeout:
            return ["it started later than its timeout, and no event says whether it kept its gang"]
        return []

    @cached_property
    def _first_decided(self) -> float | None:
        return min((pod.decided for pod in self._pods if pod.decided and pod.reason != common.GATED), default=None)

    @property
    def _outlasted_timeout(self) -> bool:
        first = self._first_decided or self._start
        return not self._timeout.fails and first - self._start >= self._timeout.seconds

    @property
    def _straggled(self) -> bool:
        """Whether members that waited side by side were bound further apart than replacing placeholders takes."""
        first = min((pod.decided for pod in self._bound if pod.decided), default=0)
        for group in self._progress:
            waited = [pod for pod in self._bound if pod.template.group_name == group.group and pod.created <= first]
            times = sorted(pod.decided for pod in waited if pod.decided)[: group.needed]
            if times and times[-1] - first > _REPLACING_SECONDS + len(self._bound) / 5:
                return True
        return False

    @property
    def _are_first_pods(self) -> bool:
        """Otherwise the pods that it started with may have been deleted, and these show nothing of its start."""
        stored = self._snapshot.objects.get(self._subject) or self._snapshot.pods.get(self._subject)
        return stored is not None and stored.created + 60 > self._start

    @property
    def _is_complete(self) -> bool:
        return all(each.bound >= each.needed for each in self._progress)

    @property
    def _has_no_member(self) -> bool:
        return {group.name for group in self._groups}.isdisjoint(pod.template.group_name for pod in self._pods)

    @cached_property
    def _progress(self) -> list[Progress]:
        real = Counter(pod.template.group_name for pod in self._bound if pod.phase != "Failed")
        held = Counter(pod.template.group_name for pod in self._run.placeholders if pod.node)
        return [
            Progress(group.name, real[group.name] + held[group.name], group.members, held[group.name])
            for group in self._groups
            if group.members and group.members > 0
        ]

    @cached_property
    def _timeout(self) -> Timeout:
        text = self._gang.declarers[0].annotation(keys.POLICY_PARAMETERS) if self._gang else ""
        parameters = dict(word.split("=") for word in text.split(" ") if word.count("=") == 1)
        written = parameters.get("placeholderTimeoutInSeconds", "")
        seconds = (int(written) if re.fullmatch(r"\+?[0-9]{1,10}", written) else 0) or _DEFAULT_TIMEOUT
        started = min((pod.decided or pod.created for pod in self._run.placeholders if pod.node), default=None)
        left = None if started is None else max(started + seconds - self._snapshot.now, 0)
        return Timeout(seconds, left, parameters.get("gangSchedulingStyle") == "Hard")

    def _needs(self, bound: dict[str, int]) -> list[Need]:
        """A placeholder that exists shows what admission has added to its group."""
        examples: dict[str, Pod] = {pod.template.group_name: pod for pod in self._run.placeholders}
        needs = []
        for group in self._groups:
            missing = (group.members or 0) - bound.get(group.name, 0)
            if missing > 0 and group.name in examples:
                needs += common.needs_of([examples[group.name]] * missing, self._snapshot.context)
            elif missing > 0:
                needs.append(need(missing, group.size, group.placement))
        return needs

    def _shortage(self, needs: list[Need]) -> Shortage | None:
        """What stops the next pod. On a tie, what YuniKorn tests first."""
        application, ledger = self._run.application, self._applications.ledger
        own = {self._survey.index.top(pod.ref) for pod in (*self._pods, *self._run.placeholders)}
        landing, whole = self._applications.landing(application), self._needs({})
        limits = sorted(landing.limits if landing else (), key=lambda limit: limit.rejects)
        found = [
            *(ledger.at_capacity(limit, application, own) for limit in reversed(limits)),
            *(ledger.shortage(limit, needs, whole, own, {}) for limit in limits if not limit.doubt),
            self._survey.fleet.shortage(needs, whole, own),
        ]
        return min(filter(None, found), key=lambda shortage: shortage.admits, default=None)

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
