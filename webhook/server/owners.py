"""Reads the owner of a run once for all its pods."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from webhook.admission.automatic import Lookup, OwnerReading
from webhook.admission.live_applications import LiveApplications
from webhook.core.base import bounds
from webhook.core.base.text import clip
from webhook.core.derivation.attempts import run_digest
from webhook.core.derivation.ownership import tracing_of
from webhook.core.schedulers.yunikorn.application import LINGER_SECONDS
from webhook.server.metrics import Metrics
from webhook.server.shared_reads import SharedReads

log = logging.getLogger("gangcheck")

Read = Callable[[Lookup], OwnerReading]

_BURST_SECONDS = 2
_TOO_SLOW = OwnerReading(failure=f"its owner could not be read within {bounds.OWNER_READ_SECONDS} s")
_TOO_MANY = OwnerReading(failure="too many other owners are being read")


def without_cluster(lookup: Lookup) -> OwnerReading:
    if lookup.wanted:
        return OwnerReading()
    return OwnerReading(
        failure=f"reading its {lookup.owner.kind} takes --read-owners, or automaticGangs.enabled in the chart"
    )


class _Kept(NamedTuple):
    reading: OwnerReading
    read_at: float
    used_at: float


class Owners(SharedReads[Lookup, OwnerReading]):
    """An application outlives its pods for a while, and until then the scheduler would ignore new groups.

    Later it may reserve the gang anew, so the owner is read again. So it is after a short pause where it had no
    pods: those that came may all have been refused, and its author may have changed its size since.
    A dry run makes no pod and a suspended owner keeps none, so what is read for those is not kept at all.
    A reading also names the attempt, and so holds only while the pod that showed that attempt lives.
    """

    def __init__(
        self,
        read: Read,
        metrics: Metrics,
        clock: Callable[[], float] = time.monotonic,
        applications: LiveApplications | None = None,
    ) -> None:
        super().__init__("owners", self._read_and_count, bounds.OWNER_READ_SECONDS, _TOO_SLOW, _TOO_MANY)
        self._read_owner = read
        self._metrics = metrics
        self._clock = clock
        self._applications = applications or LiveApplications()
        self._known: OrderedDict[Lookup, _Kept] = OrderedDict()  # by last use
        self._bytes = 0

    def _key(self, question: Lookup) -> Lookup:
        return question._replace(controller=None)  # one reading serves every pod of the run

    def _recall(self, key: Lookup) -> tuple[OwnerReading] | None:
        self._forget()
        if kept := self._known.pop(key, None):
            if self._holds(key, kept):
                self._known[key] = kept._replace(used_at=self._clock())
                return (kept.reading,)
            self._bytes -= _weight(key, kept.reading)
        return None

    def _holds(self, key: Lookup, kept: _Kept) -> bool:
        """A reading expires a fixed time after it was made, however often it is used: its pods may all be refused."""
        now, attempt, outlasts_pause = self._clock(), kept.reading.attempt, kept.reading.has_pods
        if attempt and key.attempts_of:
            if self._applications.has_left(attempt.peer):
                return False
            # While its pods are all refused, no pause may come in which a new size would be read.
            is_unsettled = not outlasts_pause and now - kept.read_at >= _BURST_SECONDS
            if is_unsettled and self._applications.lacks_pods(key.namespace, run_digest(key.attempts_of)):
                return False
            # The next attempt's first pod may come sooner than the watch's news of this one's end.
            outlasts_pause &= self._applications.watch == "usable" and not tracing_of(key.attempts_of).replaces_at_once
        return now - kept.read_at < LINGER_SECONDS and (outlasts_pause or now - kept.used_at < _BURST_SECONDS)

    def _keep(self, key: Lookup, answer: OwnerReading) -> None:
        """A failed read is not cached, since it may succeed when the controller tries again."""
        attempt = answer.attempt
        # If the pod that begins a later attempt is refused, another replica may begin it under another name.
        is_tentative = attempt is not None and not attempt.peer and (bool(attempt.name) or answer.has_pods)
        if not (answer.failure or answer.is_suspended or key.is_dry_run or is_tentative):
            now = self._clock()
            self._known[key] = _Kept(answer, now, now)
            self._bytes += _weight(key, answer)
            self._forget()

    def _read_and_count(self, lookup: Lookup) -> OwnerReading:
        reading = self._read_owner(lookup)
        if lookup.wanted:
            return reading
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
    return 1024 + reading.weight + sum(map(len, (*lookup.owner, *lookup.run)))
