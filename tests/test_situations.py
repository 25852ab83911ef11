"""Mistakes from public bug reports and from the upstream source."""

import json

import pytest

from tests.support.fronts import cli, rules_of, save
from tests.support.mistakes import WRITTEN
from tests.support.tools import ROOT

SITUATIONS = [json.loads(line) for line in (ROOT / "tests/observed/situations.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("line", SITUATIONS + WRITTEN, ids=lambda line: line["name"])
def test_lint_finds_the_mistake_and_no_other(folder, line):
    for name, text in line["files"].items():
        save(folder / "files" / name).write_text(text)
    (folder / "queues.yaml").write_text(line.get("queues", ""))
    outcome = cli("lint", "files", "--format=json", *(["--queues=queues.yaml"] if "queues" in line else []))
    if "exit" in line:
        assert outcome.code == line["exit"]
        return
    found, expected = set(rules_of(json.loads(outcome.out))), [set(each.split("|")) for each in line["expect"]]
    assert [each for each in expected if found.isdisjoint(each)] == []
    assert found <= set(line["allow"]).union(*expected)
    assert outcome.code in ([int(line["errors"])] if "errors" in line else [0, 1])
