"""What the monitor's /metrics shows."""

from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webhook.cluster.following import Condition
from webhook.monitor.tally import Series, Tally
from webhook.monitor.watches import WatchSpec

_NOTHING = Tally({}, {}, {}, 0)


def _gauge(name: str, meaning: str, labels: str, series: Series) -> Metric:
    family = GaugeMetricFamily(f"gangcheck_{name}", meaning, labels=labels.split())
    for values, value in sorted(series.items()):
        family.add_metric(values, value)
    return family


class MonitorMetrics(Collector):
    def __init__(self) -> None:
        self.tally: Tally | None = None  # of the last round, and None while it is blind
        self.conditions: Mapping[WatchSpec, Condition] = {}
        registry = self.registry = CollectorRegistry()
        ProcessCollector(namespace="gangcheck", registry=registry)
        registry.register(self)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"gangcheck_monitor_{name}", meaning, registry=registry)

        self.last_round = gauge("last_round_timestamp_seconds", "When the last round of diagnoses ended.")
        self.round_seconds = gauge("round_seconds", "How long the last round took.")
        self.events_pending = gauge("events_pending", "Events that wait for their turn to be written.")
        self.errors = Counter(
            "gangcheck_monitor_errors",
            "Internal errors. Each is a bug, and has a traceback in the log.",
            registry=registry,
        )
        self.events = Counter(
            "gangcheck_monitor_events",
            "Events that were recorded, failed, or existed already.",
            ["outcome"],
            registry=registry,
        )
        for outcome in ("recorded", "existed", "failed"):
            self.events.labels(outcome)

    def collect(self) -> Iterator[Metric]:
        """A scrape gets one round whole, and a series goes when its last gang does."""
        last = self.tally
        gangs, waits, idle, unreported = last or _NOTHING
        yield _gauge(
            "gangs",
            "How many gangs there are. A running gang has no cause.",
            "namespace scheduler queue state cause",
            gangs,
        )
        yield _gauge(
            "gang_oldest_wait_seconds",
            "The longest present wait, not counting gated gangs.",
            "namespace scheduler queue",
            waits,
        )
        meaning = "What placeholders and idle Volcano PodGroups hold, in cores, bytes or units."
        yield _gauge("idle_reservation", meaning, "scheduler queue resource", idle)
        yield _gauge("monitor_blind", "1 while no gang can be reported.", "", {(): last is None})
        yield _gauge("monitor_unreported_gangs", "Gangs that could not be watched or diagnosed.", "", {(): unreported})
        states: Series = {
            (source.name, state): state == condition
            for source, condition in self.conditions.items()
            for state in get_args(Condition)
        }
        yield _gauge("monitor_watch", "1 for the present state of each watch.", "source state", states)
