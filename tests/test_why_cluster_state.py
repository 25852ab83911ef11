"""`gangcheck why` on gangs that the state of their cluster held up: recorded, or written from public reports."""

import json
import random
import re

import pytest

from tests.support.stuck import dump, holds, recorded_lines, why

LINES = recorded_lines("cluster-state")
each_line = pytest.mark.parametrize("line", LINES.values(), ids=LINES)


def answer(folder, line, items):
    [gang] = why(line["workload"], "-n", line["namespace"], "--from", dump(folder, items))
    return gang


@each_line
def test_the_true_state_and_cause(line, tmp_path):
    gang = answer(tmp_path, line, line["items"])
    assert holds(line, gang), gang
    listed = why("-n", line["namespace"], "--from", tmp_path / "cluster.json")
    assert (gang["message"] in [each["message"] for each in listed]) == (gang["cause"] != "suspended")


@each_line
def test_the_order_of_the_objects_does_not_matter(line, tmp_path):
    assert holds(line, answer(tmp_path, line, random.Random(1).sample(line["items"], len(line["items"]))))


@each_line
def test_without_events_it_may_not_know_but_is_not_wrong(line, tmp_path):
    newest = max(re.findall(r"\d{4}-\d\d-\d\dT[\d:]{8}", json.dumps([each["metadata"] for each in line["items"]])))
    clock = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "clock", "creationTimestamp": f"{newest}Z"}}
    gang = answer(tmp_path, line, [clock, *(item for item in line["items"] if item["kind"] != "Event")])
    assert holds(line | {"names": ""}, gang) or (line["cause"] and gang["cause"] == "unknown"), gang
