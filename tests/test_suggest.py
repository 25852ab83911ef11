"""What suggest offers, and its --diff and --write."""

import json
import re

import pytest
import yaml

from tests.support import automatic as auto
from tests.support.automatic import replicated
from tests.support.fronts import cli, lint, save
from tests.support.objects import SIZE, merged
from tests.support.tools import GANGCHECK, ROOT, run
from webhook.core.schedulers.coscheduling import POD_GROUP_LABELS
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys

PODS = "spec: {containers: [{name: a, image: x, resources: {requests: {cpu: 1}}}]}"
HEAD = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: train}\nspec:\n  parallelism: 2  # two\n  template:\n"
BLOCK = f"{HEAD}    metadata:\n      annotations:\n        # ours\n        team: a\n    {PODS}\n"
FORMS = {
    "block": BLOCK.encode(),
    "no metadata": f"{HEAD}    {PODS}".encode(),
    "null metadata": f"{HEAD}    metadata:\n    {PODS}\n".encode(),
    "empty mappings": f"{HEAD}    metadata:\n      labels: {{}}\n      annotations: null\n    {PODS}\n".encode(),
    "flow": f"{HEAD}    metadata: {{labels: {{a: b}}, annotations: {{}}}}\n    {PODS}\n".encode(),
    "an anchor": f"{HEAD[:-1]} &pods\n    {PODS}\n".encode(),
    "crlf and a bom": BLOCK.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": BLOCK.replace("\n", "\r").encode(),
    "cr and null metadata": f"{HEAD}    metadata:\n    {PODS}\n".replace("\n", "\r").encode(),
    "utf-16": BLOCK.encode("utf-16"),
    "json": json.dumps(yaml.safe_load(BLOCK), indent=2).encode(),
    "a list": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(BLOCK)]}).encode(),
    "later document": f"kind: Other\n---\n{BLOCK}---\nkind: Other\n".encode(),
    "embedded": ("resource:\n  manifest: |\n" + "".join(f"    {line}\n" for line in BLOCK.splitlines())).encode(),
}


def plain(obj):
    """Without the annotation."""
    return json.loads(json.dumps(obj).replace(json.dumps(auto.AUTO), "{}"))


def written(folder, *objects):
    assert cli("suggest", "--write", save(folder / "a.yaml", *map(plain, objects))).code == 0
    report = lint("a.yaml")
    assert report["findings"] == []
    return (folder / "a.yaml").read_text(), [gang["ask"]["pods"] for gang in report["gangs"]]


def test_the_annotation_is_offered_first_and_only_where_it_works(folder):
    printed = cli("suggest", save(folder / "a.yaml", plain(auto.job()))).out
    assert printed.index(f"{keys.GANG}: auto") < printed.index(keys.TASK_GROUPS)
    deployment = plain(auto.stateful_set()) | {"kind": "Deployment"}
    assert keys.GANG not in cli("suggest", save(folder / "a.yaml", deployment)).out
    assert "is all it takes" not in cli("suggest", save(folder / "a.yaml", auto.job())).out


@pytest.mark.parametrize("form", FORMS)
def test_writing_adds_a_clean_gang_and_loses_no_line(folder, form):
    path = folder / "a.yaml"
    path.write_bytes(FORMS[form])
    assert (cli("suggest", "--diff", path).code, path.read_bytes()) == (0, FORMS[form])
    assert cli("suggest", "--write", path).code == 0
    report, after = lint(path), path.read_bytes()
    assert (report["findings"], len(report["gangs"])) == ([], 1)
    before, after = (each.decode(json.detect_encoding(each)) for each in (FORMS[form], after))
    remaining = iter(after.splitlines(keepends=True))
    assert all(
        line in remaining for line in before.splitlines(keepends=True) if "{}" not in line and "null" not in line
    )
    assert set(re.findall(r"\r\n?|\n", after)) == set(re.findall(r"\r\n?|\n", before))
    assert ("# ours" in before) == ("#oursteam" in "".join(after.split()))
    assert "nothing to suggest" in cli("suggest", "--write", path).err


def test_writing_reaches_an_operators_own_fields(folder):
    assert written(folder, yaml.safe_load((ROOT / "examples/spark.yaml").read_text()))[0].count(keys.TASK_GROUPS) == 1


def test_the_diff_is_what_writing_does_and_stdin_goes_to_stdout(folder):
    (folder / "a.yaml").write_text(BLOCK)
    (folder / "a.patch").write_text(cli("suggest", "--diff", "a.yaml").out)
    run("git", "init")
    run("git", "apply", "a.patch")
    assert run(GANGCHECK, "suggest", "--write", "-", input=BLOCK).stdout == (folder / "a.yaml").read_text() != BLOCK
    assert run(GANGCHECK, "suggest", "--write", "-", input="kind: Other\n").stdout == "kind: Other\n"


def test_roles_that_share_an_anchor_are_left_alone(folder):
    obj = plain(auto.training_job())
    roles = obj["spec"]["pytorchReplicaSpecs"]
    roles["Worker"]["template"] = roles["Master"]["template"]
    before = save(folder / "a.yaml", obj, plain(auto.job())).read_text()
    outcome = cli("suggest", "--write", "a.yaml")
    assert (outcome.code, "shares an anchor" in outcome.err) == (2, True)
    assert (folder / "a.yaml").read_text().startswith(before.partition("---")[0])
    assert [gang["kind"] for gang in lint("a.yaml")["gangs"]] == ["Job"]


@pytest.mark.parametrize(
    ("obj", "pods"),
    [
        (auto.cron_job(), [3]),
        (merged(auto.job(), {"metadata": {"name": None, "generateName": "train-"}}), [3]),
        (merged(auto.job_set(), {"spec": {"failurePolicy": {"maxRestarts": 2}}}), [5]),
        (auto.job_set(replicated("a"), replicated("b", parallelism=2, a="Complete")), [1, 2]),
        (auto.leader_worker_set(), [3]),
    ],
)
def test_what_runs_again_gets_no_fixed_id(folder, obj, pods):
    assert "Forbid" not in cli("suggest", save(folder / "a.yaml", plain(obj))).out
    text, asked = written(folder, obj)
    assert (keys.APP_ID in text, keys.GANG in text, asked) == (False, True, pods)


def test_no_two_workloads_get_one_id(folder):
    taken = merged(auto.job(name="x"), {"spec": {"template": {"metadata": {"labels": {keys.APP_ID: "ml-train"}}}}})
    text, _ = written(folder, auto.job(), auto.job(namespace="b"), auto.stateful_set(), taken)
    ids = [each["spec"]["template"]["metadata"]["labels"][keys.APP_ID] for each in yaml.safe_load_all(text)]
    assert ids == ["ml-train-2", "b-train", "ml-train-3", "ml-train"]


def test_it_writes_the_groups_that_admission_derives(folder):
    owner = auto.job_set()
    text, _ = written(folder, owner)
    first = yaml.safe_load(text)["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]
    assert auto.groups_of(first) == auto.groups_of(auto.Replica(owner).mutate(auto.pod_of(owner, "driver")))


@pytest.mark.parametrize(
    "obj",
    [
        auto.job(auto.template({})),
        auto.job(auto.template(SIZE | {"cpu": "${CPU}"})),
        auto.job(parallelism="${N}"),
        auto.job(parallelism=0),
        auto.job_set(replicated("a"), replicated("b", auto.template({}))),
        merged(auto.stateful_set(), {"kind": "DaemonSet", "spec": {"replicas": None}}),
        auto.workload(
            "trainer.kubeflow.org/v1alpha1", "TrainingRuntime", {"template": {"spec": auto.job_set()["spec"]}}
        ),
    ],
)
def test_no_size_or_count_is_guessed(folder, obj):
    before = save(folder / "a.yaml", plain(obj)).read_text()
    assert list(yaml.safe_load_all(cli("suggest", "a.yaml").out)) == [None]
    assert "no task groups can be written" in cli("suggest", "--write", "a.yaml").err
    assert (folder / "a.yaml").read_text() == before


@pytest.mark.parametrize(
    "pods",
    [
        auto.template(schedulerName="kai-scheduler"),
        auto.template(labels={POD_GROUP_LABELS[0]: "a"}),
        auto.template(schedulingGroup={"podGroupName": "a"}),
        merged(auto.template(), {"metadata": {"annotations": {keys.GANG: None, volcano_keys.QUEUE_NAME: "a"}}}),
        merged(auto.template(), {"metadata": {"annotations": {keys.GANG: None, "scheduling.k8s.io/group-name": "a"}}}),
    ],
)
def test_what_is_meant_for_another_scheduler_gets_no_advice(folder, pods):
    assert cli("suggest", save(folder / "a.yaml", plain(auto.job(pods)))).out == ""


@pytest.mark.parametrize(
    "workload", [auto.job(), auto.stateful_set(), auto.job_set(), auto.training_job()], ids=lambda each: each["kind"]
)
def test_an_automatic_gang_is_written_out_so_that_it_needs_no_webhook(folder, workload):
    path = save(folder / "a.yaml", workload)
    asked = [gang["ask"] for gang in lint("a.yaml")["gangs"]]
    assert cli("suggest", "--write", path).code == 0
    text = (folder / "a.yaml").read_text()
    assert text.count('schedulerName: "yunikorn"') == text.count(keys.APP_ID + ":") == text.count(keys.GANG)
    (folder / "a.yaml").write_text(text.replace(f"{keys.GANG}: auto", "team: a"))
    report = lint("a.yaml")
    assert (report["findings"], [gang["ask"] for gang in report["gangs"]]) == ([], asked)


def test_writing_out_keeps_the_minimum_and_leaves_out_a_role_that_did_not_ask(folder):
    workers = replicated("workers", auto.template(annotations={keys.MIN_MEMBER: "3"}), parallelism=4)
    path = save(folder / "a.yaml", auto.job_set(plain(replicated("board")), workers))
    assert f"Remove {keys.MIN_MEMBER}" in cli("suggest", "--write", path).err
    assert [gang["ask"]["pods"] for gang in lint("a.yaml")["gangs"]] == [3]


def test_it_says_which_written_out_gang_still_needs_the_webhook(folder):
    assert "still needs gangcheck's webhook" in cli("suggest", "--write", save(folder / "a.yaml", auto.cron_job())).err


def test_a_folders_automatic_gangs_are_left_alone(folder):
    save(folder / "a.yaml", auto.job())
    before = (folder / "a.yaml").read_text()
    assert "left 1 automatic gang alone" in cli("suggest", "--write", ".").err
    assert (folder / "a.yaml").read_text() == before


def test_a_template_that_is_named_is_not_passed_in_silence(folder):
    text = (ROOT / "examples/job-auto.yaml").read_text().replace("parallelism: 3", "parallelism: {{ .Values.workers }}")
    template = folder / "chart/templates/job.yaml"
    template.parent.mkdir(parents=True)
    template.write_text(text)
    save(folder / "chart/Chart.yaml", {"name": "chart"})
    outcome = cli("suggest", "--write", "chart/templates/job.yaml", save(folder / "a.yaml", auto.job()))
    assert "chart/templates/job.yaml: it is a template" in outcome.err
    assert (outcome.code, "wrote its gang" in outcome.err, template.read_text()) == (0, True, text)


def test_writing_into_a_base_says_that_its_overlays_share_the_gang(folder):
    assert "overlay" not in cli("suggest", "--write", save(folder / "a.yaml", auto.job())).err
    save(folder / "kustomization.yaml", {"resources": ["a.yaml"]})
    assert "a.yaml: every overlay" in cli("suggest", "--write", save(folder / "a.yaml", auto.job())).err
