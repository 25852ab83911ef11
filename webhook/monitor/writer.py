"""Writes the Events that are due, at a pace that the API server does not feel."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from math import inf

from webhook.cluster import events
from webhook.cluster.api import Api
from webhook.core.base import bounds
from webhook.diagnosis.causes.reports import RENEWAL_SECONDS
from webhook.monitor.announcer import Write

log = logging.getLogger("gangcheck")

_ECHO_SECONDS = 5  # by then the watch has shown what was written


class EventWriter:
    def __init__(self, api: Api, count: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        """`count` hears the outcome of each write."""
        self._api = api
        self._count = count
        self._clock = clock
        self._offered = threading.Condition()
        self._waiting: deque[Write] = deque()
        self._pauses: dict[str, tuple[float, float]] = {}  # by an Event's name: when its pause ends, and how long it is
        self._quiet_until = -inf

    @property
    def pending(self) -> int:
        return len(self._waiting)

    def start(self) -> None:
        threading.Thread(target=self._run, name="events", daemon=True).start()

    def offer(self, due: Sequence[Write]) -> None:
        """In place of what still waits, so that nothing is written that has ceased to be true."""
        names, now = set(map(_name, due)), self._clock()
        with self._offered:
            self._pauses = {name: each for name, each in self._pauses.items() if name in names or each[0] > now}
            self._waiting = deque(each for each in due if self._pauses.get(_name(each), (now, 0))[0] <= now)
            self._offered.notify()

    def _run(self) -> None:
        while True:
            self.write_next()
            time.sleep(1 / bounds.EVENTS_PER_SECOND)

    def write_next(self) -> None:
        with self._offered:
            self._offered.wait_for(lambda: self._waiting)
            write = self._waiting.popleft()
            # An Event that stays due is tried ever more rarely, whatever keeps it from the cluster.
            pause = min(2 * self._pauses.get(_name(write), (0, 0))[1] or _ECHO_SECONDS, RENEWAL_SECONDS)
            self._pauses[_name(write)] = (self._clock() + pause, pause)
        self._count(self._write(write))

    def _write(self, write: Write) -> str:
        event, count = write
        try:
            is_written = events.create(self._api, event) if count == 1 else events.renew(self._api, event, count)
        except Exception as error:  # this thread must outlive any failure
            if self._clock() >= self._quiet_until:
                self._quiet_until = self._clock() + RENEWAL_SECONDS
                log.warning("cannot record an Event", extra={"fields": {"cause": str(error)}})
            return "failed"
        return "recorded" if is_written else "existed"


def _name(write: Write) -> str:
    return str(write.event["metadata"]["name"])
