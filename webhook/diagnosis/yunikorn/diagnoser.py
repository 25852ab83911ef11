"""What became of one run's reservation on YuniKorn."""

from typing import Final

from webhook.core.base.text import plural, quote
from webhook.core.model.charges import charges_of
from webhook.core.model.namespace_limits import unstated
from webhook.core.model.quota_scopes import placeholder_traits
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, shared_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import demands_of
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.common import other_findings, scheduling_gate, unexplained, wrong_scheduler
from webhook.diagnosis.causes.status import Diagnosis, GangStatus, spell_duration
from webhook.diagnosis.causes.table import QUEUE_FULL, TIMED_OUT, UNKNOWN, USER_LIMIT, VOIDING_RULES, of_rule
from webhook.diagnosis.snapshot.index import last_words
from webhook.diagnosis.snapshot.objects import NODES, OTHER_PODS, QUEUES, ClusterEvent
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.applications import Applications, Run
from webhook.diagnosis.yunikorn.attempts import last_attempt
from webhook.diagnosis.yunikorn.start_evidence import StartEvidence
from webhook.diagnosis.yunikorn.task_groups import TaskGroups

_, _TIMEOUT_REASON = FAILURE_REASONS
_SOFT_OUTCOME = "its pods are scheduled one by one (Soft)"


class RunDiagnoser:
    def __init__(self, run: Run, applications: Applications, capacity: ClusterCapacity) -> None:
        index = capacity.index
        self._run: Final = run
        self._attempt: Final = last_attempt(run)
        self._pods: Final = self._attempt.pods
        self._failed_pods: Final = self._attempt.failed_pods
        self._applications: Final = applications
        self._capacity: Final = capacity
        self._snapshot: Final = index.snapshot
        self._pending: Final = [pod for pod in self._pods if pod.is_pending]
        self._bound: Final = [pod for pod in self._pods if pod.node]
        self._start: Final = self._pods[0].created
        self._subject: Final = run.root_owners[0]
        self._context: Final = index.context_since(self._subject.namespace, self._start)
        # The pods come first: they show what admission has added.
        pods, owners = index.as_workloads(self._pods), index.workloads(index.declarer(pod.ref) for pod in self._pods)
        if self._bound and not self._attempt.has_failed and self._pods[0].template.is_automatic:
            pods, owners = ([each._replace(has_started=True) for each in batch] for batch in (pods, owners))
        self._review: Final = index.review(pods, owners, context=self._context)
        self._gang: Final = next((gang for gang in self._review.gangs if gang.gang_api.has_placeholders), None)
        self._groups: Final = TaskGroups(run, self._pods, self._gang, applications, capacity)
        self._events: Final = sorted(
            index.events_about(pod.ref for pod in (*self._pods, *run.placeholders))
            + self._applications.events_of_deleted_pods(self._subject.namespace, run.app_id, self._start)
        )
        self._evidence: Final = StartEvidence(self._subject, self._pods, self._events, self._groups, self._snapshot)

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end."""
        if not any(pod.is_live for pod in self._pods) and not self._attempt.has_failed:
            return None
        status = self._status()
        cause = status.cause
        if cause and status.state != "waiting" and not cause.says_to_resubmit:
            # YuniKorn reserves for an application only once.
            status = status._replace(cause=cause._replace(remediation=f"{cause.remediation}; then submit it again"))
        if self._failed_pods and status.state != "failed":
            earlier = f"YuniKorn failed {plural(len(self._failed_pods), 'earlier pod')}: {self._failed_pods[-1].reason}"
            status = status._replace(notes=[*status.notes, earlier])
        assignment, is_waiting = self._applications.assignment(self._run.application), status.state == "waiting"
        return Diagnosis(
            self._subject,
            YUNIKORN.name,
            status,
            self._groups.progress,
            assignment.queue if assignment else None,
            self._run.app_id,
            waited=self._snapshot.now - self._start if is_waiting else None,
            timeout=self._groups.timeout if is_waiting and self._run.placeholders else None,
            last_words=self._last_words(),
            findings=other_findings(self._review, status),
        )

    def _status(self) -> GangStatus:
        run = self._run
        if self._attempt.has_failed:
            return GangStatus("failed", self._failure())
        members = [pod for pod in self._pods if pod.is_live and (pod.template.declares or pod.template.group_name)]
        if misrouted := wrong_scheduler(members, YUNIKORN, self._review, self._capacity.index):
            return misrouted
        if self._snapshot.context.gangs_disabled:
            fact = "YuniKorn reserves nothing, since service.disableGangScheduling is set"
            return GangStatus("lost", Cause(UNKNOWN, fact, "Remove that setting from its ConfigMap"))
        if not run.placeholders and (finding := self._review.first(*VOIDING_RULES)):
            return GangStatus("lost", cause_of(finding))
        if run.joins:
            fact = f"it joined application {quote(run.app_id)} of {run.joins.label}, and so reserved nothing"
            return GangStatus("lost", self._reused(fact))
        if lost := self._reported_loss():
            return GangStatus("lost", lost)
        return self._while_reserving() if run.placeholders else self._without_placeholders()

    def _failure(self) -> Cause:
        if self._failed_pods[-1].reason == _TIMEOUT_REASON:
            return self._timed_out("YuniKorn failed its pods")
        if finding := self._review.first("queue-rejects-gang"):
            return cause_of(finding)
        said = self._last_words()
        fact = f"YuniKorn rejected the application: {said or 'it gave no reason'}"
        remediation = "Use another queue or ask for less, and submit it again"
        return Cause(of_rule("queue-rejects-gang"), fact, remediation, quoted=said, says_to_resubmit=True)

    def _reused(self, fact: str) -> Cause:
        rule = "missing-app-id" if self._run.app_id == shared_id(self._subject.namespace) else "reused-app-id"
        remediation = "Give each run an application id of its own, and submit it again"
        return Cause(of_rule(rule), fact, remediation, says_to_resubmit=True)

    def _timed_out(self, outcome: str) -> Cause:
        fact = f"the placeholders were not all bound within {spell_duration(self._groups.timeout.seconds)}"
        bound = {each.group: each.bound for each in self._groups.progress if self._bound}
        if shortage := self._groups.shortage(self._groups.demands(bound)):
            now = shortage.cause
            return Cause(TIMED_OUT, fact, now.remediation, now.contention, outcome, (f"at present {now.text}",))
        remediation = "Submit it again when there is room, or raise placeholderTimeoutInSeconds"
        return Cause(TIMED_OUT, fact, remediation, outcome=outcome, says_to_resubmit=True)

    def _reported_loss(self) -> Cause | None:
        if events.PLACEHOLDER_REFUSED in self._evidence.actions:
            if refused := self._refused_placeholders():
                return refused
            fact = "a placeholder could not be created, so YuniKorn dropped the gang"
            remediation = "Look in YuniKorn's log for the webhook, quota or policy that refused it"
            over_quota = self._over_quota(fact, self._start) or self._over_quota(fact, None)
            return over_quota or Cause(UNKNOWN, fact, remediation)
        if events.GAVE_UP in self._evidence.actions:
            return self._timed_out(_SOFT_OUTCOME)
        if events.UNREADABLE_GROUPS in self._evidence.actions and not self._run.placeholders:
            remediation = "Correct them, and submit it again"
            return Cause(UNKNOWN, "YuniKorn could not read the task groups", remediation, says_to_resubmit=True)
        return None

    def _over_quota(self, lead: str, at: float | None) -> Cause | None:
        gang = self._gang
        traits = [placeholder_traits(group, gang, self._context) for group in self._groups.declared] if gang else []
        return self._capacity.quotas.exceeded(self._subject.namespace, self._groups.demands({}), traits, lead, at)

    def _while_reserving(self) -> GangStatus:
        placeholders = self._run.placeholders
        if any(pod.is_pending for pod in placeholders):
            shortage = self._groups.shortage_of_the_rest()
            unknown = unexplained("its placeholders are not bound")
            return GangStatus("waiting", shortage.cause if shortage else self._reported_shortage() or unknown)
        if finding := self._review.first("pod-exceeds-placeholder"):
            return GangStatus("lost", cause_of(finding))
        if not self._groups.is_complete and not self._bound:
            refused = self._refused_placeholders()
            unknown = unexplained("not all of its placeholders exist")
            return GangStatus("lost", refused) if refused else GangStatus("waiting", unknown)
        if self._pending and (finding := self._review.first("unknown-task-group", "placement-mismatch")):
            return GangStatus("lost" if self._bound else "waiting", cause_of(finding))
        if self._bound:
            return GangStatus("running")
        return GangStatus("waiting", unexplained("its placeholders are bound, but no pod has taken their place"))

    def _without_placeholders(self) -> GangStatus:
        actions, is_decided = self._evidence.actions, self._evidence.first_decided is not None
        was_whole = events.COMPLETE in actions
        if not (self._bound or is_decided or events.MATCHED in actions or was_whole):
            if (finding := self._review.first("queue-rejects-gang")) and not finding.problem.doubtful:
                return GangStatus("failed", cause_of(finding))
            unknown = Cause(UNKNOWN, "YuniKorn has made no placeholders", "Check that it runs, and read its log")
            return GangStatus("waiting", scheduling_gate(self._pending) or unknown)
        misfits = ("pod-exceeds-placeholder", *(["unknown-task-group"] * self._has_no_member))
        if finding := self._review.first(*misfits):
            return GangStatus("lost", cause_of(finding))
        short = {each.group for each in self._groups.progress if each.bound < each.needed}
        is_short = any(pod.template.group_name in short for pod in self._pending)
        # Limits that were lowered after its start have refused nothing.
        is_sure = self._capacity.index.has_same_limits_since(self._subject.namespace, self._start)
        refused = None if was_whole else self._refused_placeholders()
        if refused and (is_sure or refused.type == of_rule("invalid-placeholder")):
            return GangStatus("lost", refused)
        if self._evidence.joined_unseen:
            earlier = f" of {self._run.follows.label}" if self._run.follows else ""
            fact = f"no placeholder was made for it: application {quote(self._run.app_id)}{earlier} was still live"
            return GangStatus("lost", self._reused(fact))
        if not was_whole and not refused and self._evidence.are_first_pods:
            refused = self._over_quota("its placeholders were refused", self._start)
        if refused and is_sure:
            return GangStatus("lost", refused)
        if is_short and self._evidence.is_replacing(was_whole):
            fact = "its pods are only now being bound, in place of its placeholders"
            return GangStatus("waiting", Cause(UNKNOWN, fact, "Look again in a few seconds"))
        if is_short or (not was_whole and self._evidence.outlasted_timeout and self._evidence.were_bound_far_apart):
            return GangStatus("lost", self._lost_in_part(was_whole), self._notes_on_start(refused) if refused else [])
        if self._pending and not any(pod.occupies_node for pod in self._bound):
            # The pods that made up its minimum have ended.
            shortage = self._groups.shortage(demands_of(self._pending[:1], self._snapshot.context))
            return GangStatus("waiting", shortage.cause if shortage else unexplained("its later pods are not bound"))
        return GangStatus("running", None, [] if was_whole else self._notes_on_start(refused), was_whole)

    def _refused_placeholders(self) -> Cause | None:
        """Not every quota that the gang is over refuses a placeholder: some hold back only its later pods."""
        gang, context, rules = self._gang, self._context, ["invalid-placeholder", "exceeds-limit-range"]
        if gang and gang.ask and self._review.first("exceeds-quota"):
            is_over = any(charge.limit.overrun(charge.at_outset or {}) for charge in charges_of(gang, context))
            if is_over or any(unstated(group, gang, context) for group in self._groups.declared):
                rules.append("exceeds-quota")
        finding = self._review.first(*rules)
        return cause_of(finding) if finding else None

    def _lost_in_part(self, was_whole: bool) -> Cause:
        if events.PLACEHOLDER_EXPIRED in self._evidence.actions:
            fact = "its placeholders timed out before these pods came, so nothing holds room for them"
            return Cause(TIMED_OUT, fact, "Raise placeholderTimeoutInSeconds")
        # A pod that came after the others were bound replaces one, and says nothing of how they started.
        has_waited = any(pod.created <= (self._evidence.first_decided or 0) for pod in self._pending)
        if not was_whole and self._evidence.outlasted_timeout and (has_waited or self._evidence.were_bound_far_apart):
            return self._timed_out(_SOFT_OUTCOME)
        revisions = {pod.owner for pod in self._pods if pod.is_live and pod.owner and pod.owner.kind == "ReplicaSet"}
        if len(revisions) > 1:
            return self._reused(f"its new pods joined application {quote(self._run.app_id)}, and so reserved nothing")
        fact = f"no placeholder holds room for its {plural(len(self._pending), 'pending pod')}"
        if shortage := self._groups.shortage_of_the_rest():
            now = shortage.cause
            # The shortage is the cause only if the gang started whole. Otherwise it was lost for an earlier reason.
            return now._replace(type=now.type if was_whole else UNKNOWN, fact=fact, details=(now.text,))
        return Cause(UNKNOWN, fact, "Submit it again, under a new application id", says_to_resubmit=True)

    def _notes_on_start(self, refused: Cause | None) -> list[str]:
        if refused:
            return [f"if the namespace had its present limits at the start, the gang was lost then: {refused.text}"]
        if self._evidence.outlasted_timeout:
            return ["it started later than its timeout, and no event says whether it kept its gang"]
        return []

    @property
    def _has_no_member(self) -> bool:
        return {group.name for group in self._groups.declared}.isdisjoint(pod.template.group_name for pod in self._pods)

    def _reported_shortage(self) -> Cause | None:
        """Only for what the objects could not show: an event may be an hour old."""
        unseen, said = self._snapshot.unseen, self._last_words()
        reported, fact = events.shortage_in(said), f"YuniKorn says: {said}"
        if reported is USER_LIMIT and (QUEUES in unseen or OTHER_PODS in unseen):
            return Cause(USER_LIMIT, fact, "Wait for the user's other work, or raise the limit", quoted=said)
        # YuniKorn reports a full cluster as a full root queue, so the nodes must be known to have room.
        if reported is QUEUE_FULL and QUEUES in unseen and NODES not in unseen and OTHER_PODS not in unseen:
            return Cause(QUEUE_FULL, fact, "Wait for room, or raise the maximum of the queue", quoted=said)
        return None

    def _last_words(self) -> str:
        stuck = [pod for pod in (*self._run.placeholders, *self._pods) if not pod.node]
        refs = {pod.ref for pod in stuck}

        def tells(event: ClusterEvent) -> bool:
            if event.reason == events.GANG_EVENT:
                return event.action in (events.UNREADABLE_GROUPS, events.PLACEHOLDER_REFUSED, events.GAVE_UP)
            return event.about in refs

        return last_words([event for event in self._events if tells(event)], stuck)
