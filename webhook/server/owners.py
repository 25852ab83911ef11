"""Reads the owner of a run once for all its pods. The read runs off the event loop, and no review waits long for it."""

import asyncio
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from webhook.admission.automatic import Lookup, OwnerReading
from webhook.core.base import bounds
from webhook.core.base.text import clip
from webhook.core.schedulers.yunikorn.application import LINGER_SECONDS
from webhook.server.metrics import Metrics

log = logging.getLogger("gangcheck")

Read = Callable[[Lookup], OwnerReading]

_READERS = 8
_BURST_SECONDS = 2
_TOO_SLOW = OwnerReading(failure=f"its owner could not be read within {bounds.OWNER_READ_SECONDS} s")
_TOO_MANY = OwnerReading(failure="too many other owners are being read")


def without_cluster(lookup: Lookup) -> OwnerReading:
    return OwnerReading(
        failure=f"reading its {lookup.owner.kind} takes --read-owners, or automaticGangs.enabled in the chart"
    )


class _Kept(NamedTuple):
    reading: OwnerReading
    read_at: float
    used_at: float

    def holds_at(self, now: float) -> bool:
        """A reading expires a fixed time after it was made, however often it is used: its pods may all be refused."""
        return now - self.read_at < LINGER_SECONDS and (self.reading.has_pods or now - self.used_at < _BURST_SECONDS)


class Owners:
    """An application outlives its pods for a while, and until then the scheduler would ignore new groups.

    Later it may reserve the gang anew, so the owner is read again. So it is after a short pause where it had no
    pods: those that came may all have been refused, and its author may have changed its size since.
    A dry run makes no pod and a suspended owner keeps none, so what is read for those is not kept at all.
    """

    def __init__(self, read: Read, metrics: Metrics, clock: Callable[[], float] = time.monotonic) -> None:
        self._read = read
        self._metrics = metrics
        self._clock = clock
        self._pool = ThreadPoolExecutor(_READERS, "owners")  # starts its threads at the first read, after any fork
        self._lock = threading.Lock()
        self._under_way: dict[Lookup, Future[OwnerReading]] = {}
        self._known: OrderedDict[Lookup, _Kept] = OrderedDict()  # by last use
        self._bytes = 0

    async def reading(self, lookup: Lookup) -> OwnerReading:
        found = self._find(lookup)
        if isinstance(found, OwnerReading):
            return found
        # Not wait_for, which would cancel the read for the other pods that await it.
        done, _ = await asyncio.wait([asyncio.wrap_future(found)], timeout=bounds.OWNER_READ_SECONDS)
        return found.result() if done else _TOO_SLOW

    def reading_blocking(self, lookup: Lookup) -> OwnerReading:
        found = self._find(lookup)
        try:
            return found if isinstance(found, OwnerReading) else found.result(bounds.OWNER_READ_SECONDS)
        except TimeoutError:
            return _TOO_SLOW

    def _find(self, lookup: Lookup) -> OwnerReading | Future[OwnerReading]:
        key = lookup._replace(controller=None)  # one reading serves every pod of the run
        with self._lock:
            self._forget()
            if kept := self._known.pop(key, None):
                if kept.holds_at(now := self._clock()):
                    self._known[key] = kept._replace(used_at=now)
                    return kept.reading
                self._bytes -= _weight(key, kept.reading)
            if key not in self._under_way:
                if len(self._under_way) >= bounds.OWNER_READS_WAITING:
                    return _TOO_MANY
                self._under_way[key] = self._pool.submit(self._fetch, key, lookup)
            return self._under_way[key]

    def _fetch(self, key: Lookup, lookup: Lookup) -> OwnerReading:
        """A failed read is not cached, since it may succeed when the controller tries again."""
        reading = OwnerReading(failure="its owner could not be read")
        try:
            reading = self._read(lookup)
        finally:
            with self._lock:
                del self._under_way[key]
                if not (reading.failure or reading.is_suspended or key.is_dry_run):
                    now = self._clock()
                    self._known[key] = _Kept(reading, now, now)
                    self._bytes += _weight(key, reading)
                    self._forget()
        outcome = "gone" if reading.is_gone else "failed" if reading.failure else "read"
        self._metrics.owner_reads.labels(outcome).inc()
        if outcome == "failed":
            log.warning(
                "no gang derived", extra={"fields": {"namespace": clip(lookup.namespace), "cause": reading.failure}}
            )
        return reading

    def _forget(self) -> None:
        while self._known:
            lookup, kept = next(iter(self._known.items()))
            if self._bytes <= bounds.OWNER_CACHE_BYTES and self._clock() - kept.used_at < LINGER_SECONDS:
                return
            del self._known[lookup]
            self._bytes -= _weight(lookup, kept.reading)


def _weight(lookup: Lookup, reading: OwnerReading) -> int:
    return 1024 + len(reading.body) + sum(map(len, (*lookup.owner, *lookup.run)))
