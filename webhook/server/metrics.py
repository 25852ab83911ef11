"""What /metrics shows. Every label takes its values from a fixed set."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from prometheus_client import CollectorRegistry, Counter, Enum, Gauge, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import INF, floatToGoString

from webhook.admission.reviewer import Mode
from webhook.admission.verdict import Decision, ReviewVerdict
from webhook.core.rules.registry import RULES

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5, INF)
_DECISIONS: dict[Mode, tuple[Decision, ...]] = {
    "mutate": ("admitted", "patched"),
    "enforce": ("admitted", "warned", "denied"),
    "warn": ("admitted", "warned", "would-deny"),
}


class _Reviews(Collector):
    """What every review adds to, in plain numbers: the library's own counters take a lock for each."""

    def __init__(self) -> None:
        self._decisions = {mode: dict.fromkeys(listed, 0) for mode, listed in _DECISIONS.items()}
        self._buckets = {mode: [0] * len(_BUCKETS) for mode in _DECISIONS}
        self._seconds = dict.fromkeys(_DECISIONS, 0.0)

    def add(self, mode: Mode, decision: Decision, seconds: float) -> None:
        self._decisions[mode][decision] += 1
        self._buckets[mode][bisect_left(_BUCKETS, seconds)] += 1
        self._seconds[mode] += seconds

    def collect(self) -> Iterator[Metric]:
        decisions = CounterMetricFamily(
            "gangcheck_decisions",
            "Reviews that were admitted, warned, denied, would-deny or patched.",
            labels=["mode", "decision"],
        )
        latency = HistogramMetricFamily(
            "gangcheck_review_seconds", "A histogram of the time to decide.", labels=["mode"]
        )
        for mode, counts in self._decisions.items():
            for decision, count in counts.items():
                decisions.add_metric([mode, decision], count)
            buckets = zip(map(floatToGoString, _BUCKETS), accumulate(self._buckets[mode]), strict=True)
            latency.add_metric([mode], list(buckets), self._seconds[mode])
        yield from (decisions, latency)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(namespace="gangcheck", registry=registry)
        self._reviews = _Reviews()
        registry.register(self._reviews)
        counter, gauge = partial(Counter, registry=registry), partial(Gauge, registry=registry)
        findings = counter("gangcheck_findings", "Reviews in which a rule found something.", ["rule", "severity"])
        self.bad_requests = counter("gangcheck_bad_requests", "Requests that were not an AdmissionReview.")
        self.certificate_expiry = gauge(
            "gangcheck_certificate_expiry_timestamp_seconds",
            "When the served certificate expires, or 0 if there is none.",
        )
        self.certificate_failures = counter(
            "gangcheck_certificate_failures", "Failed attempts to load or renew the certificate."
        )
        self.cluster_data = Enum(
            "gangcheck_cluster_data",
            "1 for the present state of each watch: usable, stale, absent or unreadable.",
            ["source"],
            states=["stale", "usable", "absent", "unreadable"],
            registry=registry,
        )
        self.events = counter(
            "gangcheck_events", "Events that were recorded, failed, or were dropped from a full queue.", ["outcome"]
        )
        for outcome in ("recorded", "failed", "dropped"):
            self.events.labels(outcome)
        self.owner_reads = counter(
            "gangcheck_owner_reads",
            "Owners of automatic gangs that were read, were gone, or failed to be read.",
            ["outcome"],
        )
        for outcome in ("read", "gone", "failed"):
            self.owner_reads.labels(outcome)
        # Bound here: a series that starts at zero makes rate() right, and labels() is slow.
        self._findings = {
            (rule, severity): findings.labels(rule, severity) for rule in RULES for severity in ("error", "warning")
        }

    def record(self, mode: Mode, verdict: ReviewVerdict, seconds: float) -> None:
        self._reviews.add(mode, verdict.decision, seconds)
        for finding in verdict.findings:
            self._findings[finding].inc()
