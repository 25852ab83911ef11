"""What /metrics shows. Every label takes its values from a fixed set."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Enum, Gauge, Histogram, ProcessCollector

from webhook.admission.reviewer import Mode
from webhook.admission.verdict import Decision, Verdict
from webhook.core.rules.registry import RULES

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5)
_DECISIONS: dict[Mode, tuple[Decision, ...]] = {
    "mutate": ("admitted", "patched"),
    "enforce": ("admitted", "warned", "denied"),
    "warn": ("admitted", "warned", "would-deny"),
}


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(namespace="gangcheck", registry=registry)
        decisions = Counter("gangcheck_decisions", "Reviews answered.", ["mode", "decision"], registry=registry)
        findings = Counter(
            "gangcheck_findings",
            "Reviews in which a rule found something.",
            ["rule", "severity"],
            registry=registry,
        )
        latency = Histogram(
            "gangcheck_review_seconds", "Time to decide.", ["mode"], buckets=_BUCKETS, registry=registry
        )
        self.bad_requests = Counter(
            "gangcheck_bad_requests", "Requests that were no AdmissionReview.", registry=registry
        )
        self.certificate_expiry = Gauge(
            "gangcheck_certificate_expiry_timestamp_seconds",
            "When the served certificate expires.",
            registry=registry,
        )
        self.certificate_failures = Counter(
            "gangcheck_certificate_failures",
            "Failed attempts to load or renew the certificate.",
            registry=registry,
        )
        self.cluster_data = Enum(
            "gangcheck_cluster_data",
            "The state of each watched source. Rules that need it run only while it is usable.",
            ["source"],
            states=["stale", "usable", "absent", "unreadable"],
            registry=registry,
        )
        self.events = Counter("gangcheck_events", "Events for warnings, by outcome.", ["outcome"], registry=registry)
        for outcome in ("recorded", "failed", "dropped"):
            self.events.labels(outcome)
        self.owner_reads = Counter(
            "gangcheck_owner_reads", "Owners read for automatic gangs, by outcome.", ["outcome"], registry=registry
        )
        for outcome in ("read", "gone", "failed"):
            self.owner_reads.labels(outcome)
        # Bound here: a series that starts at zero makes rate() right, and labels() is slow.
        self._decisions = {
            (mode, each): decisions.labels(mode, each) for mode, listed in _DECISIONS.items() for each in listed
        }
        self._findings = {
            (rule, severity): findings.labels(rule, severity) for rule in RULES for severity in ("error", "warning")
        }
        self._latency = {mode: latency.labels(mode) for mode in get_args(Mode)}

    def record(self, mode: Mode, verdict: Verdict, seconds: float) -> None:
        self._decisions[mode, verdict.decision].inc()
        self._latency[mode].observe(seconds)
        for finding in verdict.findings:
            self._findings[finding].inc()
