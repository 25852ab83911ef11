"""Diagnoses the whole cluster, over and over. One change can alter any gang's cause, so nothing is kept in between."""

import gc
import logging
import time
from collections.abc import Sequence
from typing import NoReturn

from webhook.cluster.api import Api
from webhook.cluster.store import ObjectStore
from webhook.diagnosis.snapshot.objects import Ref
from webhook.monitor.announcer import Announcer
from webhook.monitor.metrics import MonitorMetrics
from webhook.monitor.survey import is_blind, survey
from webhook.monitor.tally import tally
from webhook.monitor.watches import Watches, WatchSpec
from webhook.monitor.writer import EventWriter

log = logging.getLogger("gangcheck")

# Rounds start so many times as far apart as the last one worked, which keeps them to a seventh of a core.
_INTERVAL_FACTOR = 7
_LONGEST_INTERVAL_SECONDS = 20
_SHORTEST_PAUSE_SECONDS = 1
_HUNG_SECONDS = 600


class Monitor:
    def __init__(self, api: Api, store: ObjectStore, sources: Sequence[WatchSpec], grace: float) -> None:
        metrics = self.metrics = MonitorMetrics()
        self.is_ready = False
        self._watches = Watches(api, store, sources, metrics.errors.inc)
        self._announcer = Announcer(grace)
        self._writer = EventWriter(api, lambda outcome: metrics.events.labels(outcome).inc())
        self._failed: frozenset[Ref] = frozenset()
        self._last_round = time.monotonic()
        metrics.conditions = self._watches.conditions
        metrics.events_pending.set_function(lambda: self._writer.pending)

    @property
    def is_hung(self) -> bool:
        return time.monotonic() - self._last_round > _HUNG_SECONDS

    def run(self) -> NoReturn:
        # Cycles are collected once after each round. By itself, Python would search the whole store many times in one.
        gc.disable()
        gc.freeze()
        self._watches.start()
        self._writer.start()
        while True:
            started, worked = time.monotonic(), time.thread_time()
            try:
                self._round()
            except Exception:
                log.exception("the round failed")
                self.metrics.errors.inc()
                self._go_blind()
            self.is_ready, self._last_round = True, time.monotonic()
            self.metrics.last_round.set_to_current_time()
            gc.collect()
            interval = min(_INTERVAL_FACTOR * (time.thread_time() - worked), _LONGEST_INTERVAL_SECONDS)
            time.sleep(max(started + interval - time.monotonic(), _SHORTEST_PAUSE_SECONDS))

    def _round(self) -> None:
        snapshot, broken = self._watches.snapshot()
        if is_blind(snapshot):
            self._go_blind()
            return
        with self.metrics.round_seconds.time():
            found = survey(self._announcer.with_memory(snapshot), self._failed)
            self.metrics.errors.inc(len(found.failed - self._failed))
            self._failed = found.failed
            self._writer.offer(self._announcer.due(found, snapshot, broken))
            numbers = tally(found)
        if self.metrics.tally is None:
            log.info("reporting", extra={"fields": {"gangs": len(found.gangs), "pods": len(snapshot.pods)}})
        self.metrics.tally = numbers

    def _go_blind(self) -> None:
        self.metrics.tally = None
        self._announcer.lose_sight()
        self._writer.offer([])
