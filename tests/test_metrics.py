from prometheus_client import CollectorRegistry, Histogram

from webhook.admission.verdict import ADMITTED
from webhook.server.metrics import Metrics


def test_the_latency_histogram_is_as_the_librarys_own():
    metrics, registry = Metrics(), CollectorRegistry()
    bounds = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5)
    reference = Histogram("gangcheck_review_seconds", "", ["mode"], buckets=bounds, registry=registry)
    for seconds in (0, 0.0001, 0.00011, 0.3, 5, 60):
        metrics.record("warn", ADMITTED, seconds)
        reference.labels("warn").observe(seconds)
    samples = [each for each in next(iter(registry.collect())).samples if not each.name.endswith("_created")]
    assert len(samples) == len(bounds) + 3
    assert [metrics.registry.get_sample_value(each.name, each.labels) for each in samples] == [
        each.value for each in samples
    ]
    counts = [
        metrics.registry.get_sample_value("gangcheck_decisions_total", {"mode": mode, "decision": "admitted"})
        for mode in ("warn", "enforce")
    ]
    assert counts == [6, 0]
