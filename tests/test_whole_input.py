"""Input that is empty or cut short, references that only look like objects, and the order of arguments."""

import json
import random

import pytest
import yaml

from tests.support import fixtures
from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import job
from tests.support.stuck import LINES
from tests.support.tools import GANGCHECK, run
from webhook.core.kinds.registry import KINDS

NOTHING = ["", "\n", "\ufeff\r\n", "---\n# Source: a.yaml\n---\n"]
COMMANDS = ["lint", "lint --fix", "lint --diff", "explain", "suggest", "suggest --write"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_pipe_with_no_document_fails_even_beside_files(folder, command):
    done = run(GANGCHECK, *command.split(), "-", save(folder / "a.yaml", job()), input=NOTHING[-1], check=False)
    assert (done.returncode, "<stdin>: it holds no document" in done.stderr) == (2, True)


@pytest.mark.parametrize("text", NOTHING)
@pytest.mark.parametrize("command", COMMANDS)
def test_files_fail_only_if_none_has_a_document(folder, monkeypatch, command, text):
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    (folder / "empty.yaml").write_text(text)
    (folder / "bare").mkdir()
    for path in ("empty.yaml", "bare", "."):
        outcome = cli(*command.split(), path)
        assert (outcome.code, f"{path}: it holds no YAML or JSON document" in outcome.err) == (2, True)
    save(folder / "other.yaml", {"kind": "Other"})
    assert [cli(*command.split(), *paths).code for paths in (["."], ["empty.yaml", "bare", "other.yaml"])] == [0, 0]


def test_a_commit_of_empty_or_excluded_files_passes(folder, monkeypatch):
    save(folder / ".gangcheck.yaml", {"exclude": ["vendor/"]})
    assert lint(save(folder / "vendor/a.yaml", job()))["code"] == 0
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert lint(save(folder / "empty.yaml"))["code"] == 0


def kubectl_dump(items, form):
    listed = {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}
    text = json.dumps(listed, indent=4) + "\n"
    return text if form == "json" else yaml.dump(json.loads(text), Dumper=yaml.CSafeDumper)


@pytest.mark.parametrize("before", ["", "yaml", "json"])
@pytest.mark.parametrize("form", ["yaml", "json"])
def test_no_cut_of_a_dump_changes_the_answer_in_silence(folder, form, before):
    items = LINES["volcano-pg-fewer-pods"]["items"]
    start = kubectl_dump(items[:1], before) if before else ""
    text, path = kubectl_dump(items[bool(before) :], form), folder / "dump"
    path.write_text(start + text)
    whole = cli("why", "--from", path)
    assert whole.code == 1
    line_ends = [index + 1 for index, char in enumerate(text) if char == "\n"]
    seeded = random.Random(1)
    for cut in [
        *seeded.sample(line_ends, 20),
        *seeded.sample(range(1, len(text)), 20),
        *line_ends[:3],
        *line_ends[-5:],
    ]:
        path.write_text(start + text[:cut])
        outcome = cli("why", "--from", path)
        assert outcome == whole or (outcome.code == 2 and "cut short" in outcome.err), text[:cut][-80:]


def test_a_cut_dump_is_noticed_before_a_whole_one_and_by_lint(folder):
    whole = kubectl_dump([job()], "yaml")
    cut = whole.partition("kind: List")[0]
    for after in (whole, f"---\n{whole}", kubectl_dump([job()], "json"), ""):
        (folder / "a.yaml").write_text(cut + after)
        assert "cut short" in cli("why", "--from", "a.yaml").err
    assert "cut short" in lint("a.yaml")["unchecked"][0]["message"]


@pytest.mark.parametrize(
    "naming", [{}, {"name": "a"}, {"metadata": {"name": "a"}}, {"labelSelector": {}}, {"name": "a", "data": {}}]
)
def test_a_reference_is_not_the_object(folder, naming):
    kinds = [*KINDS, ("batch.volcano.sh", "job")]
    selectors = [{"apiVersion": f"{group}/v1".lstrip("/"), "kind": kind} | naming for group, kind in kinds]
    policy = {"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy", "metadata": {"name": "p"}}
    save(folder / "a.yaml", policy | {"spec": {"resourceSelectors": selectors}}, selectors if "name" in naming else [])
    report = lint("a.yaml")
    assert (report["code"], report["findings"], report["gangs"]) == (0, [], [])
    assert "nothing to suggest" in cli("suggest", "a.yaml").err


def test_pods_beside_a_reference_are_checked(folder):
    generate = {"apiVersion": "batch/v1", "kind": "Job", "name": "a", "data": {"spec": job(minMember=-1)["spec"]}}
    report = lint(save(folder / "a.yaml", {"kind": "ClusterPolicy", "spec": {"generate": generate}}))
    assert (report["code"], len(report["gangs"])) == (1, 1)


def test_the_order_of_arguments_changes_nothing(folder):
    paths = [
        save(folder / f"{number % 40}/{number}-{index}.yaml", obj)
        for number, case in enumerate(fixtures.CASES)
        for index, obj in enumerate(case.objects)
    ]
    expected = lint(folder)
    assert "reused-app-id" in rules_of(expected)
    for seed in range(2):
        random.Random(seed).shuffle(paths)
        assert lint(*paths) == expected
