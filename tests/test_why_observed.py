"""`gangcheck why` on what the real schedulers did, and on variations of it."""

import json
import random
import re
from datetime import datetime, timedelta

import pytest
import yaml

from tests.support.fronts import cli
from tests.support.objects import merged
from tests.support.stuck import LINES, dump, holds, why

each_line = pytest.mark.parametrize("line", LINES.values(), ids=LINES)


def answer(folder, line, items=None):
    path = dump(folder, line["items"] if items is None else items)
    [gang] = why(line["workload"], "-n", line["namespace"], "--from", path)
    return gang


def rewritten(line, pattern, replacement):
    return json.loads(re.sub(pattern, replacement, json.dumps(line)))


def without(line, *kinds):
    return [item for item in line["items"] if item["kind"] not in kinds]


@each_line
def test_the_true_state_and_cause(line, tmp_path):
    gang = answer(tmp_path, line)
    assert holds(line, gang), gang
    assert (gang["name"], gang["namespace"]) == (line["workload"].partition("/")[2], line["namespace"])
    assert gang["scheduler"] == line["name"].partition("-")[0]
    screen = cli("why", line["workload"], "--from", tmp_path / "cluster.json").out
    assert (gang["cause"] or "is running") in screen.splitlines()[0]
    assert line.get("names", "") in screen
    assert len(screen.splitlines()) <= 24


@each_line
def test_any_of_its_pods_and_the_listing_lead_to_the_same(line, tmp_path):
    path, name = dump(tmp_path, line["items"]), line["workload"].partition("/")[2]
    listed = [gang for gang in why("-A", "--from", path) if gang["name"] == name]
    assert len(listed) == 1
    assert holds(line, listed[0])
    own = [item["metadata"]["name"] for item in line["items"] if item["kind"] == "Pod"]
    for pod in [each for each in own if each.startswith((name, "tg-"))]:
        assert why(f"po/{pod}", "--from", path) == listed


@each_line
def test_with_other_names_sizes_times_and_order(line, tmp_path):
    def later(found):
        return (datetime.fromisoformat(found[0]) + timedelta(days=400, minutes=47)).isoformat()

    for old, new in ((r"\btrain\b", "aa"), (r"\bfirst\b", "zz"), (r"\betl\b", "ingest"), (r"team(\d+)", r"n\1")):
        line = rewritten(line, old, new)
    line = rewritten(line, r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", later)
    line = rewritten(line, r'((?:cpu\\?": \\?"|vcore: ))(\d+)', lambda found: f"{found[1]}{int(found[2]) * 750}m")
    random.Random(1).shuffle(line["items"])
    assert holds(line, answer(tmp_path, line))


def with_managed_fields(line):
    """They were recorded without those, and no quota was ever edited."""

    def dated(item):
        writers = [{"time": item["metadata"]["creationTimestamp"], "fieldsV1": {"f:spec": {}}}]
        return item | {"metadata": item["metadata"] | {"managedFields": writers}}

    return line | {"items": [dated(each) if each["kind"] == "ResourceQuota" else each for each in line["items"]]}


@each_line
def test_the_objects_suffice_without_events(line, tmp_path):
    line = with_managed_fields(line)
    assert holds(line, answer(tmp_path, line, without(line, "Event")))


@each_line
def test_less_to_go_by_gives_no_wrong_cause(line, tmp_path):
    line = with_managed_fields(line)
    events = [item for item in line["items"] if item["kind"] == "Event"]
    variations = [without(line, "Event") + events[start::2] for start in (0, 1)]
    for kind in ("Node", "ConfigMap", "Queue", "Namespace", "ResourceQuota", "ReplicaSet"):
        variations += [without(line, kind), without(line, kind, "Event")]
    for items in variations:
        gang = answer(tmp_path, line, items)
        # A gang that started without its placeholders leaves no trace in its pods.
        if "exceeds-quota" in line["name"] and {"ResourceQuota", "Event"}.isdisjoint(item["kind"] for item in items):
            assert "events" in gang["leftOpen"][0]
        else:
            assert gang["state"] == line["state"]
            assert gang["cause"] == "unknown" or holds(line | {"names": ""}, gang), gang


def test_all_of_them_in_one_cluster_come_worst_first(tmp_path):
    lines = [line for line in LINES.values() if line["name"].startswith("yunikorn")]
    gangs = why("--from", dump(tmp_path, [item for line in lines for item in line["items"]]))
    by_name = {(gang["namespace"], gang["name"]): gang for gang in gangs}
    assert all(holds(line, by_name[line["namespace"], "train"]) for line in lines)
    states = [gang["state"] for gang in gangs]
    assert states == sorted(states, key=["failed", "lost", "waiting", "running"].index)
    assert by_name["team009", "first"]["state"] == "running"
    assert len(gangs) == len(lines) + 1
    assert cli("why", "--from", tmp_path / "cluster.json").out.splitlines()[-1].startswith("16 gangs: 2 failed, 5 lost")


@each_line
def test_yaml_gives_the_same(line, tmp_path):
    expected = answer(tmp_path, line)
    path = tmp_path / "cluster.yaml"
    path.write_text(yaml.dump({"apiVersion": "v1", "kind": "List", "items": line["items"]}, Dumper=yaml.CSafeDumper))
    assert why(line["workload"], "--from", path) == [expected]


def test_the_screen(tmp_path):
    path = dump(tmp_path, LINES["yunikorn-waiting-queue-full"]["items"])
    screen = cli("why", "job/train", "--from", path).out
    assert "times out in 9m58s; then its pods fail (Hard)" in screen
    assert "2 of 3 bound  2 as placeholders" in screen


def test_a_rollout_that_only_could_hang_is_not_blamed_while_its_pod_group_is_there(tmp_path):
    line = LINES["volcano-deploy-update-default"]
    strategy = {"spec": {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "100%"}}}}
    items = [merged(each, strategy) if each["kind"] == "Deployment" else each for each in line["items"]]
    gang = answer(tmp_path, line, items)
    assert (gang["state"], gang["cause"]) == ("waiting", "unknown")
    assert "with no surge" in json.dumps(gang)
