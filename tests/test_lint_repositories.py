"""Files as people keep them in their repositories."""

import json

import pytest

from tests.support import forms
from tests.support.fronts import admit, cli, lint, rules_of, save
from tests.support.objects import GROUP, annotated, job, merged, pod, queues, sized, template, without_gang
from tests.support.tools import GANGCHECK, ROOT, run
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys

TOKENS = [
    *("<JOB_NAME>", "<your job>", "<<job>>", "etl-<run-id>", "__JOB__", "%JOB%", "@JOB@", "<%= job %>"),
    *("SERVICE_ID_PLACEHOLDER", "CHANGEME", "REPLACE_ME", "YOUR_TEAM", "JOB_NAME", "spark-RUN_ID"),
]
SMALL = queues(resources={"max": {"vcore": 1}})


@pytest.mark.parametrize("token", TOKENS)
def test_a_fill_in_token_is_unknown_in_a_file_and_wrong_at_admission(folder, token):
    named = annotated(pod([GROUP | {"name": token}]), {keys.TASK_GROUP_NAME: token})
    for obj in (pod(app=token), named):
        assert lint(save(folder / "a.yaml", obj))["findings"] == []
        assert not admit(obj)["allowed"]


@pytest.mark.parametrize("name", ["GPU_WORKERS", "Workers", "job_name"])
def test_a_name_that_is_merely_invalid_is_no_token(folder, name):
    assert rules_of(lint(save(folder / "a.yaml", job(app=name)))) == ["invalid-placeholder"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("values.yaml", "scheduler: yunikorn\n%{ if ipv6 ~}\nipv6: true\n%{ endif ~}\n"),
        ("values.yaml", "scheduler: volcano\n${yamlencode({\n  a = 1\n})}\nb: 2\n"),
        ("values.yaml", "a: 1\n<% if volcano %>\nb: 2\n<% end %>\n"),
        ("renovate.json", '{\n  // pinned\n  "packages": ["apache/yunikorn"]\n}'),
        ("settings.json", '/* spelling */\n{"words": ["yunikorn", "volcano",]}'),
        ("chart/templates/crd.yaml", "kind: CustomResourceDefinition\n{{ a }}\nspec:\n  names:\n    kind: PodGroup\n"),
    ],
)
def test_what_is_no_yaml_and_declares_no_gang_fails_no_run(folder, name, text):
    save(folder / "chart/Chart.yaml", {"name": "c"})
    save(folder / name).write_text(text)
    assert [cli("lint", "--strict", path).code for path in (".", name)] == [0, 0]


def test_a_broken_file_whose_gang_is_commented_out_is_reported_only_if_named(folder):
    (folder / "a.yaml").write_text("spec:\n  # batchScheduler: yunikorn\n  a: [\n")
    assert [cli("lint", path).code for path in (".", "a.yaml")] == [0, 2]


@pytest.mark.parametrize("line", ["%{ if big ~}", "${indent(2, extra)}", "<% if big -%>"])
def test_a_terraform_template_with_a_gang_is_said_to_be_unchecked(folder, line):
    (folder / "a.yaml").write_text(forms.PLAIN.replace("  parallelism", f"{line}\n  parallelism"))
    report = lint(".")
    assert (report["code"], rules_of(report)) == (0, ["unrendered-template"])


def test_a_gang_in_commented_json_names_the_cause(folder):
    (folder / "a.json").write_text(json.dumps(job(), indent=1).replace(' "spec"', ' // the pods\n "spec"', 1))
    outcome = cli("lint", ".")
    assert (outcome.code, "no comments in JSON" in outcome.err) == (2, True)


ANNOTATIONS = template()["metadata"]["annotations"]


@pytest.mark.parametrize(
    ("pods", "remediation"),
    [
        ({"metadata": {"annotation": ANNOTATIONS}}, "Write annotations"),
        ({"metadata": {"Annotations": ANNOTATIONS}}, "Write annotations"),
        ({"metadata": ANNOTATIONS}, "under spec.template.metadata.annotations"),
        ({"metadata": {"labels": {"annotations": ANNOTATIONS}}}, "under spec.template.metadata.annotations"),
        ({"metadata": {"annotations": [ANNOTATIONS]}}, "Remove the dashes"),
        ({"annotations": ANNOTATIONS}, "under spec.template.metadata.annotations"),
        ({"spec": {"annotations": ANNOTATIONS}}, "under spec.template.metadata.annotations"),
        ({"metdata": {"annotations": {keys.GANG: "auto"}}}, "under spec.template.metadata.annotations"),
        ({"metadata": {"anotations": {volcano_keys.GROUP_NAME: "g"}}}, "Write annotations"),
    ],
)
def test_a_gang_under_misspelt_or_misindented_annotations_is_found(folder, pods, remediation):
    bare = merged(job(), {"spec": {"template": {"metadata": {"annotations": None}}}})
    (finding,) = lint(save(folder / "a.yaml", merged(bare, {"spec": {"template": pods}})))["findings"]
    assert (finding["rule"], remediation in finding["message"]) == ("misplaced-annotation", True)
    if finding["fix"]:
        assert lint("a.yaml", "--fix", "--unsafe-fixes")["findings"] == []


def test_the_report_says_where_sizes_could_not_be_compared(folder):
    unknown = {"apiVersion": "example.com/v1", "kind": "Flow", "metadata": {"name": "f"}}
    save(folder / "a.yaml", unknown | {"spec": {"podAnnotations": ANNOTATIONS}}, job())
    outcome = cli("lint", "a.yaml", "--strict")
    assert (outcome.code, "no findings" in outcome.out) == (0, False)
    assert "a.yaml: note: Flow 'f': sizes could not be compared for 'workers'" in outcome.out
    assert [gang["uncompared"] for gang in lint("a.yaml")["gangs"]] == [["workers"], []]


def test_a_schema_makes_no_pods(folder):
    schema = {"openAPIV3Schema": {"default": {"annotations": {keys.TASK_GROUPS: "a list"}}}}
    for kind in ("CustomResourceDefinition", "CompositeResourceDefinition"):
        save(folder / f"{kind}.yaml", {"kind": kind, "spec": {"versions": [{"schema": schema}]}})
    assert (lint(".")["findings"], cli("suggest", ".").out) == ([], "")


def test_a_ray_cluster_that_names_no_scheduler_gets_advice_only_beside_yunikorns_queues(folder):
    metadata = {"name": "r", "labels": {"ray.io/gang-scheduling-enabled": "true"}}
    spec = {"headGroupSpec": {"template": {"spec": {"containers": template()["spec"]["containers"]}}}}
    save(folder / "a.yaml", {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": metadata, "spec": spec})
    assert rules_of(lint("a.yaml")) == []
    assert rules_of(lint("a.yaml", "--queues", save(folder / "q.yaml", queues()))) == ["missing-app-id"]


def spark_template(role, groups=("driver", "executor"), app=None, **spec):
    declared = json.dumps([GROUP | {"name": name} for name in groups]) if groups else None
    metadata = {"annotations": {keys.TASK_GROUP_NAME: role, keys.TASK_GROUPS: declared, keys.APP_ID: app}}
    spec["containers"] = [{"name": f"spark-kubernetes-{role}"}]
    return merged({"apiVersion": "v1", "kind": "Pod"}, {"metadata": metadata, "spec": spec})


@pytest.mark.parametrize("app", [None, "etl", "${RUN}"])
@pytest.mark.parametrize(
    ("driver", "executor", "rules"),
    [
        (("driver", "executor"), None, ["placement-mismatch"]),
        (("driver", "executors"), None, ["unknown-task-group"]),
        (("driver",), ("executor",), ["conflicting-declarations", "placement-mismatch"]),
        (None, ("driver", "executor"), ["misplaced-annotation", "placement-mismatch"]),
    ],
)
def test_sibling_templates_are_one_application(folder, app, driver, executor, rules):
    save(folder / "etl-driver.yaml", spark_template("driver", driver, app))
    save(folder / "etl-executor.yaml", spark_template("executor", executor, app, nodeSelector={"zone": "a"}))
    save(folder / "other-driver.yaml", spark_template("driver", ("driver",), "other" if app else None))
    assert rules_of(lint(".")) == rules


def test_templates_of_another_folder_id_or_name_are_not(folder):
    executor = spark_template("executor", None, nodeSelector={"zone": "a"})
    for name in ("a/x-driver", "a/y-driver", "b/driver"):
        save(folder / f"{name}.yaml", spark_template("driver"))
    save(folder / "a/z-executor.yaml", executor)
    save(folder / "b/executor.yaml", annotated(executor, {keys.APP_ID: "other"}))
    save(folder / "c/executor.yaml", executor)
    assert lint(".")["findings"] == []


def test_spark_does_not_fill_in_its_id_in_a_template_file(folder):
    report = lint(save(folder / "driver.yaml", spark_template("driver", app="{{APP_ID}}")))
    assert (report["code"], rules_of(report)) == (0, ["invalid-placeholder"])
    assert lint(save(folder / "pod.yaml", pod(app="{{APP_ID}}")))["findings"] == []


def config_map(settings, name="yunikorn-configs"):
    data = {"queues.yaml": settings if isinstance(settings, str) else json.dumps(settings)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


@pytest.mark.parametrize(
    ("config_maps", "code"),
    [
        ([config_map(SMALL)], 1),
        ([config_map(SMALL), config_map(SMALL)], 1),
        ([config_map(queues()), config_map(SMALL, "yunikorn-defaults")], 0),
        ([config_map(SMALL), config_map(queues())], 0),
        ([config_map(SMALL, "another")], 0),
        ([config_map("${queues}")], 0),
        ([config_map(queues(submitACL="*"))], 2),
    ],
)
def test_yunikorns_config_map_among_the_files(folder, config_maps, code):
    for number, each in enumerate(config_maps):
        save(folder / f"infra/{number}.yaml", each)
    save(folder / "apps/job.yaml", job())
    assert lint("apps", "infra")["code"] == code
    assert lint("apps", "infra", "--queues", save(folder / "q.yaml", queues()))["code"] == 0


@pytest.mark.parametrize("settings", [SMALL, queues(properties={"application.sort.policy": "fair"})])
def test_an_examples_own_queues_give_other_folders_only_warnings(folder, settings):
    save(folder / "example/queues.yaml", config_map(settings))
    for name in ("example", "example/more", "other"):
        save(folder / name / "job.yaml", job())
    assert [each["severity"] for each in lint(".")["findings"]] == ["error", "error", "warning"]


@pytest.mark.parametrize("path", [(), ("yunikorn",), ("spec", "values")])
def test_queues_from_helm_values(folder, path):
    def arguments(settings):
        values = {"replicaCount": 1, "yunikornDefaults": config_map(settings)["data"]}
        for key in reversed(path):
            values = {key: values}
        return save(folder / "job.yaml", job()), "--queues", save(folder / "values.yaml", values)

    assert rules_of(lint(*arguments(SMALL))) == ["queue-rejects-gang"]
    assert f"values.yaml:{3 + len(path)}: " in cli("lint", *arguments({"partition": []})).err


@pytest.mark.parametrize("name", ["text", "json", "github", "gitlab", "sarif", "junit"])
def test_findings_in_helm_output_name_their_template(folder, name):
    good, bad = (save(folder / "a.yaml", each).read_text() for each in (without_gang(pod()), job(minMember=-1)))
    stream = f"---\n# Source: c/templates/good.yaml\n{good}---\n# Source: c/templates/bad.yaml\n{bad}"
    printed = run(GANGCHECK, "lint", "-", "--format", name, input=stream, check=False).stdout
    assert ("c/templates/bad.yaml" in printed, "good.yaml" in printed) == (True, False)


def test_gitlabs_fingerprints_are_distinct_and_survive_a_move(folder, monkeypatch):
    def issues():
        return json.loads(cli("lint", ".", "missing.yaml", "--format=gitlab").out)

    path = save(folder / "ml/a.yaml", job(minMember=-1), job(minMember=-1), job(name="b", app="b", maxMember=1))
    monkeypatch.setenv("CI_PROJECT_DIR", str(folder))
    monkeypatch.chdir(folder / "ml")
    before = issues()
    path.write_text("# a comment\n" + path.read_text())
    after = issues()
    assert [each["severity"] for each in after] == ["critical", "major", "major", "minor"]
    assert [each["fingerprint"] for each in after] == list(dict.fromkeys(each["fingerprint"] for each in before))
    assert after[1]["location"] == {
        "path": "ml/a.yaml",
        "lines": {"begin": before[1]["location"]["lines"]["begin"] + 1},
    }
    assert after[1]["description"].startswith(after[1]["check_name"])


def test_a_request_that_is_no_quantity_is_not_called_missing(tmp_path):
    path = save(tmp_path / "job.yaml", sized(job(), memory="1GB"))
    assert "or cannot be read" in cli("lint", str(path)).out


@pytest.mark.parametrize("name", ["text", "json", "github", "gitlab", "sarif", "junit"])
def test_config_maps_that_cancel_each_other_are_named(folder, name):
    save(folder / "dev/map.yaml", config_map(SMALL))
    save(folder / "prod/map.yaml", config_map(queues()))
    save(folder / "job.yaml", job())
    outcome = cli("lint", ".", "--format", name)
    assert (outcome.code, "no findings" in outcome.out) == (0, False)
    assert all(each in outcome.out for each in ("dev/map.yaml", "prod/map.yaml", "not compared", "--queues"))
    assert "not compared" in cli("explain", ".").out
    assert "notes" not in lint(".", "--queues", "prod/map.yaml")


def test_a_refused_config_map_is_reported_beside_another_as_when_alone(folder):
    save(folder / "dev/map.yaml", config_map(queues()))
    save(folder / "prod/map.yaml", config_map(queues(submitACL="*")))
    both = lint("dev", "prod")
    assert (both["code"], both["unchecked"]) == (2, lint("prod")["unchecked"])


@pytest.mark.parametrize(
    ("version", "kind", "field"),
    [("v1", "ResourceQuota", "hard"), ("scheduling.volcano.sh/v1beta1", "Queue", "capability")],
)
def test_other_objects_that_cancel_each_other_are_named(folder, version, kind, field):
    head = {"apiVersion": version, "kind": kind, "metadata": {"name": "q", "namespace": "ml"}}
    for cpu in "12":
        save(folder / f"{cpu}/q.yaml", head | {"spec": {field: {"cpu": cpu}}})
    (note,) = lint("1", "2", save(folder / "job.yaml", job()))["notes"]
    assert f"{kind} 'q' has differing versions in 1/q.yaml, 2/q.yaml" in note["message"]


def test_ci_reports_place_piped_helm_output_in_its_template(folder):
    stream = "---\n# Source: c/templates/a.yaml\n" + save(folder / "a.yaml", job(minMember=-1)).read_text()
    github, gitlab = (
        run(GANGCHECK, "lint", "-", "-o", name, input=stream, check=False).stdout for name in ("github", "gitlab")
    )
    assert github.startswith("::error file=c/templates/a.yaml,title=")
    assert json.loads(gitlab)[0]["location"] == {"path": "c/templates/a.yaml", "lines": {"begin": 1}}


def test_an_automatic_gang_needs_requests_that_are_quantities_or_templates(folder):
    def with_memory(value):
        path = folder / "a.yaml"
        path.write_text((ROOT / "examples/job-auto.yaml").read_text().replace("1Gi", value))
        return path

    (finding,) = lint(with_memory("1GB"))["findings"]
    assert (finding["rule"], finding["severity"]) == ("underivable-gang", "error")
    assert finding["path"].endswith("containers[0].resources.requests.memory")
    assert finding["message"].endswith("Write 1Gi.")
    assert rules_of(lint(with_memory('"${MEMORY}"'))) == ["unrendered-template"]
    assert "workers  3 x ?  = ?" in cli("explain", "a.yaml").out


@pytest.mark.parametrize(
    ("fallback", "rule"), [([], "queue-rejects-gang"), ([{"name": "fixed", "value": "root.ml"}], "unknown-queue")]
)
def test_a_mistyped_queue_is_told_the_one_meant(folder, fallback, rule):
    settings = queues()
    settings["partitions"][0]["placementrules"] = [{"name": "provided"}, *fallback]
    mistyped = merged(job(), {"spec": {"template": {"metadata": {"labels": {keys.QUEUE: "root.mll"}}}}})
    (finding,) = lint(save(folder / "a.yaml", mistyped, config_map(settings)))["findings"]
    assert (finding["rule"], finding["message"].endswith("Write root.ml.")) == (rule, True)
