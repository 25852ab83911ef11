"""The lines of observed/mistakes.jsonl."""

import json

from tests.support.tools import ROOT

_LINES = [json.loads(line) for line in (ROOT / "tests/observed/mistakes.jsonl").read_text().splitlines()]
RAN = [line for line in _LINES if "objects" in line]
WRITTEN = [line for line in _LINES if "files" in line]
# The mistake lies between a PodGroup and a workload, and the webhook sees one object at a time.
NEED_SEVERAL_OBJECTS = {
    "minresources-cpu-without-m",
    "minresources-gpu-misnamed",
    "cosched-ordered-statefulset",
    "queue-on-pods-not-podgroup",
}


def assert_as_labelled(line, findings, is_whole=True):
    """`findings` holds a rule and a severity for each."""
    rules, expected = {rule for rule, _ in findings}, [set(each.split("|")) for each in line["expect"]]
    assert not is_whole or all(either & rules for either in expected), findings
    assert rules <= set(line["allow"]).union(*expected)
    has_errors = any(severity == "error" for _, severity in findings)
    assert has_errors == line.get("errors", has_errors)
