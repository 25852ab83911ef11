"""Gangs that were observed on the real schedulers, and what `why` says of objects."""

import gzip
import json
from pathlib import Path

from tests.support.fronts import cli


def recorded_lines(name):
    text = gzip.decompress((Path(__file__).parents[1] / f"observed/{name}.jsonl.gz").read_bytes())
    return {line["name"]: line for line in map(json.loads, text.splitlines())}


LINES = recorded_lines("stuck")


def dump(folder, items):
    path = folder / "cluster.json"
    path.write_text(json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}))
    return path


def why(*arguments):
    outcome = cli("why", "--format=json", *arguments)
    assert outcome.code != 2, outcome.err
    gangs = json.loads(outcome.out)["gangs"]
    assert outcome.code == any(gang["state"] != "running" for gang in gangs)
    return gangs


def judged(folder, *items, target="job/train"):
    [gang] = why(target, "--from", dump(folder, items))
    return gang["state"], gang["cause"], gang


def holds(line, gang):
    """Whether the answer is the true one."""
    causes = line["cause"].split("|") if line["cause"] else [None]
    is_named = line.get("names", "") in gang["message"]
    return gang["state"] in line["state"].split("|") and gang["cause"] in causes and is_named
