"""What the times of a run's pods and events show of how it started on YuniKorn."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Final

from webhook.diagnosis import common
from webhook.diagnosis.applications import GANG_EVENT
from webhook.diagnosis.facts import Event, Pod, Ref, Snapshot
from webhook.diagnosis.room import Room

COMPLETE = "GangReservationComplete"
MATCHED = "TaskGroupMatch"  # a real pod was submitted for scheduling
_REPLACING_SECONDS = 10  # and a fifth of a second for each pod, both generous
# At its default pace YuniKorn takes a second for each of three steps before it submits a new gang's pods.
_RESERVING_SECONDS = 3
_EVENTS_LAST = 55 * 60  # a little under the hour for which the API server keeps them


class Timing:
    def __init__(
        self, subject: Ref, pods: Sequence[Pod], events: Sequence[Event], room: Room, snapshot: Snapshot
    ) -> None:
        self._subject: Final = subject
        self._pods: Final = pods
        self._bound: Final = [pod for pod in pods if pod.node]
        self._start: Final = pods[0].created
        self._events: Final = events
        self._room: Final = room
        self._snapshot: Final = snapshot
        self.actions: Final = {event.action for event in events if event.reason == GANG_EVENT}

    @cached_property
    def first_decided(self) -> float | None:
        return min((pod.decided for pod in self._pods if pod.decided and pod.reason != common.GATED), default=None)

    @property
    def outlasted_timeout(self) -> bool:
        first = self.first_decided or self._start
        return not self._room.timeout.fails and first - self._start >= self._room.timeout.seconds

    @property
    def straggled(self) -> bool:
        """Whether members that waited side by side were bound further apart than replacing placeholders takes."""
        first = min((pod.decided for pod in self._bound if pod.decided), default=0)
        for group in self._room.progress:
            waited = [pod for pod in self._bound if pod.template.group_name == group.group and pod.created <= first]
            times = sorted(pod.decided for pod in waited if pod.decided)[: group.needed]
            if times and times[-1] - first > _REPLACING_SECONDS + len(self._bound) / 5:
                return True
        return False

    @property
    def are_first_pods(self) -> bool:
        """Otherwise the pods that it started with may have been deleted, and these show nothing of its start."""
        stored = self._snapshot.objects.get(self._subject) or self._snapshot.pods.get(self._subject)
        return stored is not None and stored.created + 60 > self._start

    @property
    def joined_unseen(self) -> bool:
        """Whether its own start shows that it joined a live application, though no earlier run does."""
        if not self.are_first_pods or self.actions - {MATCHED}:
            return False
        matched = [event.time for event in self._events if event.action == MATCHED]
        delay = min(filter(None, [*matched, self.first_decided]), default=inf) - self._start
        if delay < 0:  # restored from a backup, or by clocks that disagree
            return False
        has_default_pace = self._snapshot.has_default_pace
        if matched and self._snapshot.now - self._start < _EVENTS_LAST:
            # No event speaks of placeholders, though none has expired.
            return not has_default_pace or delay < _RESERVING_SECONDS
        return has_default_pace and delay < _RESERVING_SECONDS - 1

    def is_replacing(self, was_whole: bool) -> bool:
        """A placeholder goes a moment before its pod is bound."""
        if any(pod.decided for pod in self._pods if pod.is_pending) or "PlaceholderTimeOut" in self.actions:
            return False
        if not was_whole and self.outlasted_timeout:
            return False
        completed = [event.time for event in self._events if event.action == COMPLETE]
        began = min(completed or [pod.decided for pod in self._bound if pod.decided], default=-inf)
        return self._snapshot.now - began <= _REPLACING_SECONDS + len(self._pods) / 5
