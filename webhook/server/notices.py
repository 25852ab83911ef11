"""Logs a finding and records its Event, once for each owner and rule, without delaying the review."""

import logging
import queue
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable

from webhook.admission.recipient import Recipient
from webhook.admission.verdict import EventNote
from webhook.core.base import bounds
from webhook.server.metrics import Metrics

log = logging.getLogger("gangcheck")

Record = Callable[[Recipient, EventNote], None]

_MEMORY_SECONDS = 3600  # as long as the API server keeps an Event by default


class RecentFindings:
    """Remembers which findings were reported recently, so that each is reported once."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._since: OrderedDict[int, float] = OrderedDict()  # by hash, so that long names take no more room

    def is_news(self, recipient: Recipient, note: EventNote) -> bool:
        """True the first time that it is asked about a finding, and false while that finding is remembered."""
        key, now = hash((recipient, note.rule)), self._clock()
        with self._lock:
            if key in self._since and now < self._since[key] + _MEMORY_SECONDS:
                return False
            self._since[key] = now
            self._since.move_to_end(key)
            if len(self._since) > bounds.NOTICES_REMEMBERED:
                self._since.popitem(last=False)
            return True

    def forget(self, recipient: Recipient, note: EventNote) -> None:
        with self._lock:
            self._since.pop(hash((recipient, note.rule)), None)


class EventQueue:
    """An Event that is dropped or fails is tried again with the owner's next pod."""

    def __init__(self, record: Record, metrics: Metrics) -> None:
        self._record = record
        self._metrics = metrics
        self._told = RecentFindings()
        self._lock = threading.Lock()
        self._waiting: queue.SimpleQueue[tuple[Recipient, EventNote]] = queue.SimpleQueue()
        self._by_namespace: Counter[str] = Counter()

    def start(self) -> None:
        threading.Thread(target=self._run, name="events", daemon=True).start()

    def offer(self, recipient: Recipient, note: EventNote) -> None:
        if not self._told.is_news(recipient, note):
            return
        with self._lock:
            is_over_share = self._by_namespace[recipient.namespace] >= bounds.EVENTS_WAITING_PER_NAMESPACE
            if is_over_share or self._waiting.qsize() >= bounds.EVENTS_WAITING:
                self._give_up(recipient, note, "dropped")
            else:
                self._by_namespace[recipient.namespace] += 1
                self._waiting.put((recipient, note))

    def _give_up(self, recipient: Recipient, note: EventNote, outcome: str) -> None:
        self._told.forget(recipient, note)
        self._metrics.events.labels(outcome).inc()

    def _run(self) -> None:
        quiet_until = 0.0
        while True:
            recipient, note = self._waiting.get()
            with self._lock:
                self._by_namespace -= Counter([recipient.namespace])  # which also removes a count of 0
            try:
                self._record(recipient, note)
                self._metrics.events.labels("recorded").inc()
            except Exception as error:  # this thread must outlive any failure
                self._give_up(recipient, note, "failed")
                if time.monotonic() >= quiet_until:
                    quiet_until = time.monotonic() + _MEMORY_SECONDS
                    log.warning("cannot record an Event", extra={"fields": {"cause": str(error)}})
            time.sleep(1 / bounds.EVENTS_PER_SECOND)
