"""The chart's alerts, under promtool. Each series has one sample a minute."""

import re

import pytest
import yaml

from tests.support.prometheus import alert_groups
from tests.support.tools import ROOT, run, tool

JOB = {"job": "gangcheck-monitor"}
ML = JOB | {"namespace": "ml", "scheduler": "yunikorn", "queue": "root.ml"}
OURS = {"namespace": "gangcheck"}
CLASH = OURS | {"exported_namespace": "ml"}  # what Prometheus makes of `namespace` unless it honors labels
END = 90
BLIND = {"alertname": "GangcheckMonitorBlind"} | OURS


def selector(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def series(name, labels, value=1, start=0, end=END, slope=0, instance="a"):
    values = ["_"] * start + [str(value + slope * minute) for minute in range(start, end)] + ["stale"]
    return {"series": selector(name, {"instance": instance} | labels), "values": " ".join(values)}


def sees(value=0, **when):
    return series("gangcheck_monitor_blind", JOB | OURS, value, **when)


def gang(state, cause, labels=(), **when):
    return series("gangcheck_gangs", ML | dict(labels) | {"state": state, "cause": cause}, **when)


def wait(labels=(), value=1, slope=60, **when):
    return series("gangcheck_gang_oldest_wait_seconds", ML | dict(labels), value, slope=slope, **when)


def watch(source, state, **when):
    labels = JOB | OURS | {"source": source}
    states = ("usable", "absent", "unreadable", "stale")
    return [series("gangcheck_monitor_watch", labels | {"state": each}, int(each == state), **when) for each in states]


def alert(name, cause=None):
    return {"alertname": name} | ML | ({"cause": cause} if cause else {})


def partly_blind(source):
    return {"alertname": "GangcheckMonitorPartlyBlind", "source": source} | OURS


@pytest.fixture(scope="module")
def groups():
    return alert_groups()


@pytest.fixture
def promtool(folder, groups):
    def check(inputs, firing, groups=groups, webhook_is_up=True, **more):
        """`firing` holds, for some minutes, every alert that fires then."""
        up = series("up", {"job": "gangcheck"} | OURS, int(webhook_is_up))
        queries = [
            {
                "expr": 'max without (alertstate, severity) (ALERTS{alertstate="firing"})',
                "eval_time": f"{minute}m",
                "exp_samples": [{"labels": selector("", labels), "value": 1} for labels in alerts],
            }
            for minute, alerts in firing.items()
        ]
        test = {"interval": "1m", "input_series": [up, *inputs], "promql_expr_test": queries, **more}
        (folder / "rules.yaml").write_text(yaml.safe_dump({"groups": groups}))
        (folder / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]}))
        run(tool("promtool"), "test", "rules", "test.yaml")

    return check


STUCK, TOO_LONG = alert("GangStuck", "no-node-fits"), alert("GangWaitingTooLong")
LOST, FAILED = alert("GangLost", "timed-out"), alert("GangFailed", "queue-rejects-gang")


def troubles(labels=(), **when):
    states = {"waiting": STUCK, "lost": LOST, "failed": FAILED}
    return [wait(labels, **when), *(gang(state, each["cause"], labels, **when) for state, each in states.items())]


@pytest.mark.parametrize("labels", [{}, CLASH], ids=["honored", "clash"])
def test_each_trouble_fires_in_its_time_names_the_gangs_namespace_and_resolves(promtool, labels):
    firing = {4: [], 5: [LOST, FAILED], 9: [LOST, FAILED], 10: [LOST, FAILED, STUCK], 61: [LOST, FAILED, STUCK]}
    promtool([sees(), *troubles(labels, end=70)], firing | {62: [LOST, FAILED, STUCK, TOO_LONG], 70: []})


def test_a_gang_that_waits_its_turn_fires_only_after_the_set_time(promtool):
    inputs = [sees(), wait(), gang("waiting", "queue-full"), gang("waiting", "exceeds-quota"), gang("running", "")]
    promtool(inputs, {21: [], 22: [TOO_LONG]}, alert_groups("monitoring.longWaitMinutes=20"))


@pytest.mark.parametrize(("slope", "firing"), [(0, []), (60, [alert("GangStuck", "scheduler-silent")])])
def test_a_stream_of_new_gangs_is_not_one_that_is_stuck(promtool, slope, firing):
    promtool([sees(), wait(slope=slope), gang("waiting", "scheduler-silent")], {30: firing})


@pytest.mark.parametrize("labels", [{}, CLASH], ids=["honored", "clash"])
def test_a_rollout_neither_doubles_an_alert_nor_starts_its_time_again(promtool, labels):
    old = [sees(end=12), *troubles(labels, end=12)]
    new = [sees(1, start=3, end=9, instance="b"), sees(start=9, instance="c"), *troubles(labels, start=9, instance="c")]
    promtool([*old, *new], {minute: [LOST, FAILED, STUCK] for minute in (10, 11, 12, 13)})


@pytest.mark.parametrize("outage", [[], [sees(1, start=65, end=80, instance="b")]], ids=["absent", "blind"])
def test_a_blind_monitor_fires_and_resolves_nothing_until_it_sees_again(promtool, outage):
    inputs = [sees(end=65), *troubles(end=65), *outage, sees(start=80, instance="c")]
    everything = [LOST, FAILED, STUCK, TOO_LONG]
    promtool(inputs, {69: everything, 70: [*everything, BLIND], 79: [*everything, BLIND], 80: []})


def test_a_moments_trouble_before_an_outage_never_fires(promtool):
    promtool([sees(end=3), *troubles(end=3)], {30: [BLIND]})


def test_a_crash_loop_counts_as_blind(promtool):
    starts = [sees(1, start=minute, end=minute + 1, instance=minute) for minute in range(0, 10, 2)]
    promtool(starts, {4: [], 5: [BLIND], 6: [BLIND]})


@pytest.mark.parametrize(
    ("watches", "sources"),
    [
        ([*watch("nodes", "unreadable"), *watch("jobs.batch", "stale")], ["nodes", "jobs.batch"]),
        ([*watch("nodes", "unreadable"), *watch("nodes", "usable", instance="b")], []),
        (
            [
                *watch("volcano-configmap", "absent"),
                *watch("queues.scheduling.volcano.sh", "absent"),
            ],
            [],
        ),
        (
            [
                *watch("volcano-configmap", "absent"),
                *watch("queues.scheduling.volcano.sh", "usable"),
            ],
            ["volcano-configmap"],
        ),
    ],
    ids=["broken", "another sees it", "no Volcano", "Volcano under another name"],
)
def test_a_source_that_no_monitor_can_read(promtool, watches, sources):
    promtool([sees(), *watches], {14: [], 15: list(map(partly_blind, sources))})


def test_a_wholly_blind_monitor_fires_one_alert(promtool):
    promtool([sees(1), *watch("pods", "stale"), *watch("nodes", "stale")], {30: [BLIND]})


def test_a_monitor_that_is_up_does_not_hide_that_the_webhook_is_down(promtool):
    promtool(
        [sees(), series("up", JOB | OURS)],
        {2: [{"alertname": "GangcheckDown"}]},
        webhook_is_up=False,
    )


def test_an_alert_says_where_to_look(promtool):
    annotations = {
        "summary": "A gang in ml waits for a cause that waiting cannot cure: no-node-fits.",
        "description": "Run: gangcheck why -n ml",
    }
    expected = {"exp_labels": STUCK | {"severity": "warning"}, "exp_annotations": annotations}
    test = {"eval_time": "10m", "alertname": "GangStuck", "exp_alerts": [expected]}
    promtool([sees(), *troubles(CLASH)], {}, alert_rule_test=[test])


def test_the_runbook_has_a_section_for_each_alert(groups):
    headings = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert sorted(headings) == sorted(rule["alert"] for group in groups for rule in group["rules"])
