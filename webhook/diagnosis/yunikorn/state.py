"""What one run has on YuniKorn: its last attempt, its placeholders, and what the rules and the events say of it."""

from functools import cached_property
from math import inf
from typing import Final

from webhook.diagnosis.causes.members import is_starved, lacks_pods
from webhook.diagnosis.snapshot.index import last_words
from webhook.diagnosis.snapshot.objects import ClusterEvent, Pod
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.applications import Applications, Run
from webhook.diagnosis.yunikorn.attempts import last_attempt
from webhook.diagnosis.yunikorn.start_evidence import StartEvidence
from webhook.diagnosis.yunikorn.task_groups import TaskGroups


class RunState:
    def __init__(self, run: Run, applications: Applications) -> None:
        index = applications.index
        self.run: Final = run
        self.applications: Final = applications
        self.capacity: Final = applications.capacity
        self.index: Final = index
        self.snapshot: Final = index.snapshot
        self.attempt: Final = last_attempt(run)
        self.pods: Final = self.attempt.pods
        self.pending: Final = [pod for pod in self.pods if pod.is_pending]
        self.bound: Final = [pod for pod in self.pods if pod.node]
        self.start: Final = self.pods[0].created
        self.subject: Final = run.root_owners[0]
        self.context: Final = index.context_since(self.subject.namespace, self.start)
        self._declarers: Final = list(dict.fromkeys(index.declarer(pod.ref) for pod in self.pods))
        # The pods come first: they show what admission has added.
        pods, owners = index.as_workloads(self.pods), index.workloads(self._declarers)
        if self.bound and not self.attempt.has_failed and self.pods[0].template.is_automatic:
            pods, owners = ([each._replace(has_started=True) for each in batch] for batch in (pods, owners))
        self.review: Final = index.review(pods, owners, context=self.context)
        self.gang: Final = next((gang for gang in self.review.gangs if gang.gang_api.has_placeholders), None)
        self._events: Final = sorted(
            index.events_about(pod.ref for pod in (*self.pods, *run.placeholders))
            + applications.events_of_deleted_pods(self.subject.namespace, run.app_id, self.start)
        )
        # A restarted YuniKorn reserves again for a gang that runs. That says nothing of how the gang started.
        restart = self._restart()
        self.placeholders: Final = [pod for pod in run.placeholders if pod.created < restart]
        self.placeholders_of_restart: Final = [pod for pod in run.placeholders if pod.created >= restart]
        self.events: Final = [event for event in self._events if event.time < restart]
        own = run._replace(placeholders=self.placeholders)
        self.groups: Final = TaskGroups(own, self.pods, self.gang, applications)
        self.evidence: Final = StartEvidence(self.subject, self.events, self.groups)

    def _restart(self) -> float:
        """When a reservation began although a pod of the application was on a node. Infinite if none did."""
        began = {pod.created for pod in self.run.placeholders}
        began |= {event.time for event in self._events if event.action == events.RESERVING}
        # A pod that was bound before it was created has been restored from a backup, and its times tell nothing.
        dated = [(pod.decided, pod) for pod in self.bound if pod.decided and pod.decided >= pod.created]
        spans = {(bound, inf if pod.is_live else pod.ended or 0) for bound, pod in dated}
        return min((time for time in began if any(bound < time < ended for bound, ended in spans)), default=inf)

    @property
    def is_past_reserving(self) -> bool:
        """Whether YuniKorn has gone on to its real pods, with or without a reservation."""
        if self.bound or self.evidence.first_decided is not None:
            return not any(pod.is_pending for pod in self.placeholders)
        if self.placeholders:
            return self.groups.is_complete or self.evidence.was_whole
        return self.evidence.was_whole or events.MATCHED in self.evidence.actions

    @property
    def has_running_pods(self) -> bool:
        return any(pod.occupies_node for pod in self.bound)

    @cached_property
    def awaited(self) -> list[Pod]:
        """The pending pods that it cannot run without."""
        short, declared = self.groups.short, {group.name for group in self.groups.declared}
        needed = [pod for pod in self.pending if pod.template.group_name in short]
        if short and self.placeholders:
            # A pod that names no known group may be meant for a placeholder that nothing has replaced.
            needed += [pod for pod in self.pending if pod.template.group_name not in declared]
        return needed or (self.pending[:1] if is_starved(self.pods) or not self.has_running_pods else [])

    @cached_property
    def failed_members(self) -> list[Pod]:
        """The failed pods of the groups that have too few bound, from this attempt and from earlier ones."""
        pods = [pod for ref in self.run.root_owners for pod in self.index.pods_of(ref)] if self.groups.short else []
        failed = [pod for pod in pods if pod.phase == "Failed" and not pod.is_placeholder]
        return [pod for pod in failed if pod.template.group_name in self.groups.short]

    @cached_property
    def lacks_pods(self) -> bool:
        """Whether members do not exist. Those that are still to come, and have their placeholders, do not count."""
        if not self.groups.short:
            return False
        if self.index.refusal(self.run.root_owners):
            return True
        return lacks_pods(self._declarers, self.index, self.groups.is_complete and not self.failed_members)

    @cached_property
    def last_words(self) -> str:
        stuck = [pod for pod in (*self.run.placeholders, *self.pods) if not pod.node]
        refs = {pod.ref for pod in stuck}

        def tells(event: ClusterEvent) -> bool:
            if event.reason == events.GANG_EVENT:
                return event.action in (events.UNREADABLE_GROUPS, events.PLACEHOLDER_REFUSED, events.GAVE_UP)
            return event.about in refs

        return last_words([event for event in self._events if tells(event)], stuck)

    @cached_property
    def last_step(self) -> ClusterEvent | None:
        """The latest event that shows how far its application has come, perhaps before these pods joined it."""
        history = self.applications.history(self.subject.namespace, self.run.app_id)
        steps = [event for event in history if events.step_of(event) >= 0]
        return max(steps, key=lambda event: (event.time, events.step_of(event)), default=None)
