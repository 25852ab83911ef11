"""Edits to text that stands at several places, through an anchor or a merge key."""

import textwrap

import pytest
import yaml

from tests.support.fronts import cli, lint, save
from tests.support.objects import SIZE, annotated, job, pod, sized
from tests.test_suggest import HEAD, PODS
from webhook.core.schedulers.yunikorn import keys

UNSAFE = ("--fix", "--unsafe-fixes")
GROUPS = """'[{"name": "workers", "minMember": 3, "minResource": {"cpu": "500m", "memory": "MEMORY"}}]'"""
NAME = f"{keys.TASK_GROUP_NAME}: workers"
DECLARED = f"{NAME}, {keys.TASK_GROUPS}: {GROUPS}"
SHARED = {
    "a mapping": (f"&a {{{DECLARED}}}", "*a"),
    "a merge key": (f"&a {{{DECLARED}}}", "{<<: *a, team: b}"),
    "a list of merges": (f"{{<<: &a {{{DECLARED}}}}}", "{<<: [{team: b}, *a]}"),
    "a string": (f"{{{NAME}, {keys.TASK_GROUPS}: &a {GROUPS}}}", f"{{{NAME}, {keys.TASK_GROUPS}: *a}}"),
}
HOLDERS = {
    "a List": lambda text: text,
    "a List that is skimmed": lambda text: f"{text}# {'x' * 100_000}\n",
    "an embedded manifest": lambda text: "resource:\n  manifest: |\n" + textwrap.indent(text, "    "),
}


def two_jobs(annotations, memories, declared="1Gi"):
    jobs = [
        sized(job(name=name, app=name), **SIZE | {"memory": each}) for name, each in zip("ab", memories, strict=True)
    ]
    for each in jobs:
        each["spec"]["template"]["metadata"]["annotations"] = "HERE"
    text = yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": jobs})
    for written in annotations:
        text = text.replace("HERE", written.replace("MEMORY", declared), 1)
    return text


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("memories", [("1Gi", "9Gi"), ("9Gi", "1Gi"), ("2Gi", "9Gi")])
@pytest.mark.parametrize("form", SHARED)
def test_a_fix_resizes_no_other_workload(folder, form, memories, holder):
    before = HOLDERS[holder](two_jobs(SHARED[form], memories))
    (folder / "a.yaml").write_text(before)
    assert {(each["rule"], each["fix"]) for each in lint("a.yaml")["findings"]} == {("pod-exceeds-placeholder", None)}
    assert cli("lint", "a.yaml", "--diff", "--unsafe-fixes").out == ""
    lint("a.yaml", *UNSAFE)
    assert (folder / "a.yaml").read_text() == before


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(("declared", "needed"), [("1Gi", "9Gi"), ("1GB", "1Gi")])
@pytest.mark.parametrize("form", SHARED)
def test_a_fix_that_every_sharer_needs_is_made(folder, form, declared, needed, holder):
    (folder / "a.yaml").write_text(HOLDERS[holder](two_jobs(SHARED[form], [needed] * 2, declared)))
    assert lint("a.yaml", *UNSAFE)["findings"] == []
    assert (folder / "a.yaml").read_text() == HOLDERS[holder](two_jobs(SHARED[form], [needed] * 2, needed))


def test_an_overridden_key_and_a_key_that_only_holds_anchors_share_nothing(folder):
    annotations = ("*a", f"{{<<: *a, {keys.TASK_GROUPS}: {GROUPS}}}")
    defaults = f"x-defaults: &a {{{DECLARED}}}\n".replace("MEMORY", "1Gi")
    (folder / "a.yaml").write_text(defaults + two_jobs(annotations, ("9Gi", "1Gi")))
    report = lint("a.yaml", *UNSAFE)
    assert (report["findings"], [gang["ask"]["memory"] >> 30 for gang in report["gangs"]]) == ([], [27, 3])


def test_a_safe_fix_changes_no_other_object(folder):
    gang = annotated(pod(), {keys.POLICY_PARAMETERS: "gangSchedulingStyle=soft"})
    other = {"apiVersion": "v1", "kind": "ConfigMap", "data": gang["metadata"]["annotations"]}
    before = save(folder / "a.yaml", {"kind": "List", "items": [gang, other]}).read_text()
    assert [each["fix"] for each in lint("a.yaml", "--fix")["findings"]] == [None]
    assert (folder / "a.yaml").read_text() == before


@pytest.mark.parametrize("second", ["*t", "{<<: *t}"])
def test_a_suggestion_changes_no_other_workload(folder, second):
    first = textwrap.indent(f"{HEAD[:-1]} &t\n    {PODS}\n", "  ")
    before = f"kind: List\nitems:\n-\n{first}- {{apiVersion: v1, kind: Other, spec: {second}}}\n"
    (folder / "a.yaml").write_text(before)
    outcome = cli("suggest", "--write", "a.yaml")
    assert (outcome.code, "shares an anchor" in outcome.err, (folder / "a.yaml").read_text()) == (2, True, before)


@pytest.mark.parametrize("holder", ["a List", "an embedded manifest"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "empty",
    [
        "annotations: {}  # ours",
        "annotations:  # ours",
        "annotations: ~ # ours\n      labels: { } # these too",
        "annotations: # ours\n        {}",
        "annotations: {}\n\n              # ours\n      # the next key's\n      name: a",
        "annotations: {}  ",
        "annotations: null\n                 ",
    ],
)
def test_an_empty_mapping_is_filled_and_keeps_its_comments(folder, empty, line_end, holder):
    before = HOLDERS[holder](f"{HEAD}    metadata:\n      {empty}\n    {PODS}\n")
    (folder / "a.yaml").write_bytes(before.replace("\n", line_end).encode())
    outcome = cli("suggest", "--write", "a.yaml")
    assert outcome.code == 0, outcome.err
    report, after = lint("a.yaml"), (folder / "a.yaml").read_text()
    assert (report["findings"], len(report["gangs"]), after.count("# ")) == ([], 1, before.count("# "))
