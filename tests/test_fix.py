"""--fix, --diff and suggest."""

import json
import re

import pytest
import yaml

from tests.support import forms
from tests.support.fronts import cli, lint, save
from tests.support.objects import annotated, job, merged, pod, template
from tests.support.tools import GANGCHECK, ROOT, run
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys

UNSAFE = ("--fix", "--unsafe-fixes")
GOOD = (ROOT / "examples/job-good.yaml").read_text()


@pytest.mark.parametrize("form", forms.FORMS)
def test_a_fix_changes_only_the_bytes_concerned(folder, form):
    path, before = folder / "job.yaml", forms.FORMS[form]
    path.write_bytes(before)
    assert lint(path, "--fix")["summary"]["fixed"] == 0
    assert path.read_bytes() == before
    report = lint(path, *UNSAFE)
    assert (report["code"], report["findings"], report["summary"]["fixed"]) == (0, [], 2)
    codec = {"utf-16 le": "utf-16-le", "utf-16 be": "utf-16-be"}.get(form, "ascii")
    for old, new in (("1GB", "1Gi"), ("TimeoutSeconds", "TimeoutInSeconds")):
        before = before.replace(old.encode(codec), new.encode(codec))
    assert path.read_bytes() == before


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_insertions_and_removals_follow_the_layout(folder, line_end):
    flawed = GOOD.replace('"cpu": "500m",', '"cpu": "500m",\n              "pods": 1,') + "      nodeSelector: {a: b}\n"
    expected = (
        GOOD.replace('"1Gi"}\n', '"1Gi"},\n            "nodeSelector": {"a": "b"}\n') + "      nodeSelector: {a: b}\n"
    )
    (folder / "a.yaml").write_bytes(flawed.replace("\n", line_end).encode())
    assert lint("a.yaml", *UNSAFE)["findings"] == []
    assert (folder / "a.yaml").read_bytes() == expected.replace("\n", line_end).encode()


def test_every_copy_of_a_declaration_is_fixed_alike(folder):
    roles = {
        role: {"replicas": 2, "template": template(minResource={"memory": "9Gi"})} for role in ("Master", "Worker")
    }
    save(folder / "a.yaml", {"apiVersion": "kubeflow.org/v1", "kind": "TFJob", "spec": {"tfReplicaSpecs": roles}})
    assert lint("a.yaml", *UNSAFE)["findings"] == []
    assert "9Gi" not in (folder / "a.yaml").read_text()


def test_fixes_that_undo_each_other_give_way_to_the_safe_ones(folder):
    large = {
        "spec": {"template": {"spec": {"containers": [{"resources": {"requests": {"cpu": "500m", "memory": "9Gi"}}}]}}}
    }
    jobs = [job(app="a"), merged(job(app="b"), large)]
    jobs[1]["spec"]["template"]["metadata"]["annotations"] = jobs[0]["spec"]["template"]["metadata"]["annotations"]
    jobs[0]["spec"]["template"]["metadata"]["annotations"][keys.POLICY_PARAMETERS] = "gangSchedulingStyle=Soft"
    before = save(folder / "a.yaml", {"kind": "List", "items": jobs}).read_text()
    assert "&id" in before
    (folder / "a.yaml").write_text(before.replace("=Soft", "=soft"))
    assert [(each["rule"], each["fix"]) for each in lint("a.yaml", *UNSAFE)["findings"]] == [
        ("pod-exceeds-placeholder", None)
    ]
    assert (folder / "a.yaml").read_text() == before


def test_a_safe_fix_is_made_by_default(folder):
    save(folder / "a.yaml", annotated(pod(), {keys.POLICY_PARAMETERS: "gangSchedulingStyle=soft"}))
    assert lint("a.yaml", "--fix")["findings"] == []
    assert yaml.safe_load((folder / "a.yaml").read_text()) == annotated(
        pod(), {keys.POLICY_PARAMETERS: "gangSchedulingStyle=Soft"}
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("style", ["|", "|-", "|+", ">", ">+"])
@pytest.mark.parametrize(
    "below", ["      # why\n", "\n        # why\n      # more\n", "\n\n", "         \n", "# why\n"]
)
def test_a_removed_line_leaves_the_block_scalar_above_as_it_was(folder, style, below, line_end):
    asks = "".join(f"    {key}: stale\n" for key in keys.ASK_ANNOTATIONS)
    metadata = f"  annotations:\n    a: {style}\n      text\n{asks}{below}  name: p\n"
    before = f"apiVersion: v1\nkind: Pod\nmetadata:\n{metadata}"
    (folder / "a.yaml").write_bytes(before.replace("\n", line_end).encode())
    assert lint("a.yaml", "--fix")["summary"]["fixed"] == 2
    after = (folder / "a.yaml").read_text()
    assert yaml.safe_load(after) == annotated(yaml.safe_load(before), dict.fromkeys(keys.ASK_ANNOTATIONS))
    assert re.findall("#.*", after) == re.findall("#.*", before)


@pytest.mark.parametrize("form", ["plain", "crlf", "no final line break", "a comment in cp1252", "utf-8 with a BOM"])
def test_the_diff_is_a_patch_that_does_what_fix_does(folder, form):
    for name in ("a.yaml", "b.yaml"):
        (folder / name).write_bytes(forms.FORMS[form])
    outcome = cli("lint", "a.yaml", "--diff", "--unsafe-fixes")
    assert (outcome.code, (folder / "a.yaml").read_bytes()) == (1, forms.FORMS[form])
    (folder / "fix.patch").write_bytes(outcome.out.encode(errors="surrogateescape"))
    run("git", "init")
    run("git", "apply", "fix.patch")
    cli("lint", "b.yaml", *UNSAFE)
    assert (folder / "a.yaml").read_bytes() == (folder / "b.yaml").read_bytes() != forms.FORMS[form]


@pytest.mark.parametrize(("given", "written"), [(forms.PLAIN, GOOD), ("kind: Other\n", "kind: Other\n")])
def test_fixing_stdin_writes_stdout(given, written):
    assert run(GANGCHECK, "lint", "-", *UNSAFE, input=given).stdout == written


@pytest.mark.parametrize(
    ("obj", "places"),
    [
        (yaml.safe_load((ROOT / "examples/spark.yaml").read_text()), [("spec", "driver"), ("spec", "executor")]),
        (
            merged(job(), {"spec": {"template": {"metadata": None, "spec": {"nodeSelector": {"a": "b"}}}}}),
            [("spec", "template", "metadata")],
        ),
        (
            {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "r"}, "spec": {"headGroupSpec": {}}},
            [("metadata",)],
        ),
    ],
)
def test_a_suggestion_pasted_in_lints_clean(folder, obj, places):
    printed = cli("suggest", save(folder / "a.yaml", obj)).out
    for place, addition in zip(places, yaml.safe_load_all(printed), strict=True):
        assert f"add under {'.'.join(place)}" in printed
        for key in reversed(place):
            addition = {key: addition}
        obj = merged(obj, addition)
    report = lint(save(folder / "a.yaml", obj))
    assert (report["findings"], len(report["gangs"])) == ([], 1), json.dumps(obj)
    assert "nothing to suggest" in cli("suggest", "a.yaml").err


def test_suggest_keeps_templates_and_leaves_members_alone(folder):
    manifest = (
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: {{item}}}\nspec: "
        "{template: {spec: {nodeSelector: {a: '{{pool}}'}, containers: [{resources: {limits: {cpu: 1}}}]}}}"
    )
    printed = cli("suggest", save(folder / "a.yaml", {"resource": {"manifest": manifest}})).out
    assert 'app-id: "{{item}}"' in printed
    assert '"a": "{{pool}}"' in printed
    assert cli("suggest", save(folder / "a.yaml", annotated(pod(), {keys.TASK_GROUPS: None}))).out == ""


def test_suggest_speaks_volcano_to_volcano(folder):
    obj = merged(job(), {"spec": {"template": {"metadata": None, "spec": {"schedulerName": "volcano"}}}})
    spark = {
        "apiVersion": "sparkoperator.k8s.io/v1beta2",
        "kind": "SparkApplication",
        "spec": {"batchScheduler": "volcano"},
    }
    printed = cli("suggest", save(folder / "a.yaml", obj, spark)).out
    assert list(yaml.safe_load_all(printed)) == [{"annotations": {volcano_keys.GROUP_MIN_MEMBER: "3"}}]
