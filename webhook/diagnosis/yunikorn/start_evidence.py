"""What the times of a run's pods and events show of how it started on YuniKorn."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Final

from webhook.diagnosis.causes.common import EVENTS_LAST, GATED
from webhook.diagnosis.snapshot.objects import ClusterEvent, Ref
from webhook.diagnosis.yunikorn import events
from webhook.diagnosis.yunikorn.task_groups import TaskGroups

_REPLACING_SECONDS = 10  # a generous time for replacing placeholders, to which each pod adds a fifth of a second
# At its default pace YuniKorn takes a second for each of three steps before it submits a new gang's pods.
_RESERVING_SECONDS = 3


class StartEvidence:
    def __init__(self, subject: Ref, seen: Sequence[ClusterEvent], task_groups: TaskGroups) -> None:
        self._subject: Final = subject
        self._pods: Final = task_groups.pods
        self._bound: Final = [pod for pod in self._pods if pod.node]
        self._start: Final = self._pods[0].created
        self._events: Final = seen
        self._task_groups: Final = task_groups
        self._snapshot: Final = task_groups.snapshot
        self.actions: Final = {event.action for event in seen if event.reason == events.GANG_EVENT}

    @cached_property
    def first_decided(self) -> float | None:
        return min((pod.decided for pod in self._pods if pod.decided and pod.reason != GATED), default=None)

    @property
    def outlasted_timeout(self) -> bool:
        first = self.first_decided or self._start
        return not self._task_groups.timeout.fails and first - self._start >= self._task_groups.timeout.seconds

    @property
    def were_bound_far_apart(self) -> bool:
        """Whether members that waited side by side were bound further apart than replacing placeholders takes."""
        first = min((pod.decided for pod in self._bound if pod.decided), default=0)
        for group in self._task_groups.progress:
            waited = [pod for pod in self._bound if pod.template.group_name == group.group and pod.created <= first]
            times = sorted(pod.decided for pod in waited if pod.decided)[: group.needed]
            if times and times[-1] - first > _REPLACING_SECONDS + len(self._bound) / 5:
                return True
        return False

    @property
    def are_first_pods(self) -> bool:
        """Whether its pods are as old as its workload. Later ones are replacements, and show nothing of its start."""
        stored = self._snapshot.objects.get(self._subject) or self._snapshot.pods.get(self._subject)
        return stored is not None and stored.created + 60 > self._start

    @property
    def joined_unseen(self) -> bool:
        """Whether its own start shows that it joined a live application, though no earlier run does."""
        if not self.are_first_pods or self.actions - {events.MATCHED}:
            return False
        matched = [event.time for event in self._events if event.action == events.MATCHED]
        delay = min(filter(None, [*matched, self.first_decided]), default=inf) - self._start
        if delay < 0:  # restored from a backup, or by clocks that disagree
            return False
        has_default_pace = self._snapshot.has_default_pace
        if matched and self._snapshot.now - self._start < EVENTS_LAST:
            # No event speaks of placeholders, though none has expired.
            return not has_default_pace or delay < _RESERVING_SECONDS
        return has_default_pace and delay < _RESERVING_SECONDS - 1

    @property
    def was_whole(self) -> bool:
        return events.COMPLETE in self.actions

    def is_replacing(self, has_placeholders: bool) -> bool:
        """Whether its pods are just now taking their placeholders' place, which leaves both unbound for a moment."""
        if any(pod.decided for pod in self._pods if pod.is_pending) or events.PLACEHOLDER_EXPIRED in self.actions:
            return False
        if not self.was_whole and self.outlasted_timeout:
            return False
        completed = [event.time for event in self._events if event.action == events.COMPLETE]
        began = min(completed or [pod.decided for pod in self._bound if pod.decided], default=-inf)
        if has_placeholders:
            # Executors, and a StatefulSet's later pods, come long after their placeholders.
            began = max([began, *(pod.created for pod in self._pods if pod.is_pending)])
        return self._snapshot.now - began <= _REPLACING_SECONDS + len(self._pods) / 5
