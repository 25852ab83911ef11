"""A baseline hides the findings that it holds, and no others."""

import json

import pytest

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import GROUP, job, merged, queues
from webhook.report.formats import FORMATS

BAD = {"memory": "1GB"}
BASELINE = ("--baseline", "known.json")


def write(*paths):
    assert cli("lint", *paths, "--write-baseline", "known.json").code == 0


def entries(folder):
    return json.loads((folder / "known.json").read_text())["findings"]


def unneeded(*arguments):
    return [note["message"] for note in lint(*arguments, *BASELINE).get("notes", ())]


def test_the_file_is_one_sorted_line_for_each_finding_and_stays_the_same(folder):
    save(folder / "b.yaml", job(minResource=BAD))
    save(folder / "a/a.yaml", job(name="other", app="other", minResource=BAD))
    write(".")
    first = (folder / "known.json").read_text()
    field = "spec.template.metadata.annotations[yunikorn.apache.org/task-groups][name=workers].minResource.memory"
    finding = {"rule": "invalid-quantity", "severity": "error", "kind": "Job", "namespace": "ml", "field": field}
    expected = [finding | {"file": "a/a.yaml", "name": "other"}, finding | {"file": "b.yaml", "name": "train"}]
    assert json.loads(first) == {"version": 1, "findings": expected}
    assert [json.loads(line.rstrip(",")) for line in first.splitlines()[3:5]] == expected
    write(folder / "b.yaml", "./a")
    assert (folder / "known.json").read_text() == first


def test_it_survives_moved_lines_lists_and_groups(folder):
    bad, other = merged(GROUP, {"minResource": BAD}), GROUP | {"name": "first"}
    save(folder / "a.yaml", job([bad]))
    write(".")
    save(
        folder / "a.yaml",
        job(name="new", app="new"),
        {"apiVersion": "v1", "kind": "List", "items": [{}, job([other, bad])]},
    )
    assert "invalid-quantity" in rules_of(lint("."))
    assert "invalid-quantity" not in rules_of(lint(".", *BASELINE))
    (folder / "known.json").write_text(json.dumps(json.loads((folder / "known.json").read_text()), indent=4))
    assert lint(".", *BASELINE)["summary"]["baselined"] == 1


@pytest.mark.parametrize(
    "after",
    [
        [job(minResource=BAD | {"cpu": "1 core"})],
        [job(minResource=BAD), job(name="new", app="new", minResource=BAD)],
        [job(minResource=BAD), job(namespace="other", app="new", minResource=BAD)],
        [job(minResource=BAD), job(minResource=BAD)],
        [job(minResource={"cpu": "1 core"})],
    ],
    ids=["another field", "another object", "another namespace", "a copy", "in its place"],
)
def test_a_new_finding_of_the_same_rule_is_reported(folder, after):
    save(folder / "a.yaml", job(minResource=BAD))
    write(".")
    save(folder / "a.yaml", *after)
    report = lint(".", *BASELINE)
    assert (report["code"], rules_of(report).count("invalid-quantity")) == (1, 1)


@pytest.mark.parametrize(
    ("members", "memory", "is_new"), [(8, "9Gi", False), (7, "9Gi", False), (9, "9Gi", True), (8, "1Gi", True)]
)
def test_a_gang_that_goes_further_past_its_limit_is_new(folder, members, memory, is_new):
    save(folder / ".gangcheck.yaml", {"queues": "queues.yaml"})
    save(folder / "queues.yaml", queues(resources={"max": {"vcore": 1, "memory": "9Gi"}}))
    save(folder / "a.yaml", job(minMember=8, parallelism=8))
    write(".")
    save(folder / "queues.yaml", queues(resources={"max": {"vcore": 1, "memory": memory}}))
    save(folder / "a.yaml", job(minMember=members, parallelism=members))
    assert (rules_of(lint(".", *BASELINE)), unneeded(".")) == (["queue-rejects-gang"] * is_new, [])


def test_a_warning_that_becomes_an_error_is_new(folder):
    save(folder / "a.yaml", job(maxMember=1))
    write(".")
    assert lint(".", "--strict", *BASELINE)["code"] == 0
    save(folder / ".gangcheck.yaml", {"rules": {"unknown-key": "error"}})
    assert lint(".", *BASELINE)["code"] == 1


def test_it_says_what_is_no_longer_needed_only_of_what_was_linted(folder):
    for name in ("a/fixed", "a/gone", "b/kept", "b/gone"):
        save(folder / f"{name}.yaml", job(app=name.replace("/", "-"), minResource=BAD))
    write(".")
    (folder / "a/fixed.yaml").write_text("kind: Role\n")
    (folder / "a/gone.yaml").unlink()
    (folder / "b/gone.yaml").unlink()
    assert unneeded("b/kept.yaml") == []
    assert ["a/fixed.yaml" in each and "not linted" in each for each in unneeded("a/fixed.yaml")] == [True]
    assert len(unneeded("a")) == 2
    assert ["not linted" in each for each in unneeded(".")] == [False] * 3
    assert cli("lint", ".", "--strict", *BASELINE).code == 0
    write("a")
    assert [each["file"] for each in entries(folder)] == ["b/gone.yaml", "b/kept.yaml"]
    save(folder / ".gangcheck.yaml", {"exclude": ["kept.yaml"]})
    assert len(unneeded(".")) == 1


def test_a_run_that_is_not_whole_neither_writes_nor_calls_an_entry_unneeded(folder):
    path = save(folder / "a.yaml", job(minResource=BAD))
    write(".")
    path.write_text(path.read_text() + "  ]\n")
    assert unneeded(".") == []
    outcome = cli("lint", ".", "--write-baseline", "known.json")
    assert (outcome.code, "known.json was not written" in outcome.err, len(entries(folder))) == (2, True, 1)


def test_the_settings_name_it_and_it_holds_from_any_folder(folder, monkeypatch):
    save(folder / "apps/a.yaml", job(minResource=BAD))
    save(folder / ".gangcheck.yaml", {"baseline": "apps/known.json"})
    assert "write it with --write-baseline apps/known.json" in cli("lint", ".").err
    assert cli("lint", ".", "--write-baseline", "apps/known.json").code == 0
    monkeypatch.chdir(folder / "apps")
    assert cli("lint", "a.yaml").out == "Checked 1 file and 1 gang: no new findings. The baseline hides 1 finding.\n"
    assert [lint(*each)["code"] for each in ([".."], [folder], [".", "--no-baseline"])] == [0, 0, 1]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_hides_the_known_and_names_the_unneeded(folder, name):
    save(folder / "old.yaml", job(minResource=BAD))
    save(folder / "fixed.yaml", job(app="b", minResource=BAD))
    write(".")
    save(folder / "fixed.yaml", job(app="b"))
    outcome = cli("lint", ".", "-o", name, *BASELINE)
    assert (outcome.code, "'1GB' is not" in outcome.out, "fixed.yaml is no longer needed" in outcome.out) == (
        0,
        False,
        True,
    )


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: Job\n", "it is not a baseline"),
        ('{"version": 2, "findings": []}', "reads baselines of version 1, not 2"),
        ('{"version": 1}', "no list of findings"),
        ('{"version": 1, "findings": [{"file": "a"}]}', "finding 1 is not as"),
        ('{"version": 1, "findings": [{"file": "a", "rule": "b", "severity": [], "over": {}}]}', "finding 1 is not as"),
        ('{"version": 1, "findings": [\n<<<<<<< HEAD\n{"file": "a"}\n=======\n]}', "it does not parse"),
    ],
)
def test_a_file_that_is_no_baseline_is_refused_and_left_as_it_is(folder, flag, text, cause):
    (folder / "known.json").write_text(text)
    outcome = cli("lint", save(folder / "a.yaml", job()), flag, "known.json")
    assert (outcome.code, cause in outcome.err, (folder / "known.json").read_text()) == (2, True, text)
