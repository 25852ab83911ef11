"""What gangcheck expects of the operators, against what they were seen to make."""

import json

import pytest
import yaml

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import merged
from tests.support.tools import ROOT
from webhook.core.base.subject import Provenance
from webhook.core.k8s.resources import read_resources
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context


def observed(name):
    return [json.loads(line) for line in (ROOT / "tests/observed" / name).read_text().splitlines()]


def workload_of(obj):
    return extract(obj, Provenance(final=True), Context())


_MAIN_FILE = {"Scala": "jars", "Python": "pyFiles", "R": "sparkRFiles"}


@pytest.mark.parametrize("line", observed("spark-pods.jsonl"), ids=lambda line: line["case"])
def test_spark_pods_are_sized_as_spark_sizes_them(line):
    specs = {
        "sparkoperator.k8s.io/v1beta2": {"type": line["type"], "sparkVersion": line["spark"]},
        "spark.apache.org/v1": {_MAIN_FILE[line["type"]]: "main", "runtimeVersions": {"sparkVersion": line["spark"]}},
    }
    made = [read_resources(line[role][f"spark-kubernetes-{role}"]) | {"pods": 1} for role in ("driver", "executor")]
    for api_version, spec in specs.items():
        obj = {"apiVersion": api_version, "kind": "SparkApplication", "spec": spec | {"sparkConf": line["conf"]}}
        assert [each.request for each in workload_of(obj).pod_sets] == made


def test_spark_settings_go_over_a_templates_node_selector_and_the_roles_own_over_both():
    template = {"spec": {"nodeSelector": dict.fromkeys("abc", "template")}}
    conf = {f"spark.kubernetes.driver.node.selector.{key}": "conf" for key in "bc"}
    for api_version, driver, last in (
        ("sparkoperator.k8s.io/v1beta2", {"driver": {"template": template, "nodeSelector": {"c": "role"}}}, "role"),
        ("spark.apache.org/v1", {"driverSpec": {"podTemplateSpec": template}}, "conf"),
    ):
        obj = {"apiVersion": api_version, "kind": "SparkApplication", "spec": driver | {"sparkConf": conf}}
        assert workload_of(obj).pod_sets[0].spec["nodeSelector"] == {"a": "template", "b": "conf", "c": last}


# The operators ran with Volcano. Where an object does not say so, this names the queue that its gang had anyway.
_NAMING_VOLCANO = {
    "MPIJob": {"spec": {"runPolicy": {"schedulingPolicy": {"queue": "default"}}}},
    "LeaderWorkerSet": {"metadata": {"annotations": {"scheduling.volcano.sh/queue-name": "default"}}},
    "RayCluster": {"metadata": {"labels": {"volcano.sh/queue-name": "default"}}},
    "SparkApplication": {},
}
_GENERATED = [
    pytest.param(obj, line["podgroup"], id=line["name"])
    for line in observed("volcano.jsonl")
    for obj in line["objects"]
    if obj["kind"] in _NAMING_VOLCANO and "podgroup" in line
]


@pytest.mark.parametrize(("obj", "made"), _GENERATED)
def test_the_pod_group_is_the_one_that_the_operator_made(obj, made):
    pod_group = workload_of(merged(_NAMING_VOLCANO[obj["kind"]], obj)).pod_group
    assert pod_group.declaration.ask == read_resources(made["minResources"]) | {"pods": made["minMember"]}
    assert pod_group.queue == made["queue"]


def test_a_gang_is_suggested_for_a_ray_cron_job_on_its_templates_alone(folder):
    head = {"template": {"spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": 1}}}]}}}
    spec = {"jobTemplate": {"rayClusterSpec": {"headGroupSpec": head}}}
    file = save(
        folder / "a.yaml", {"apiVersion": "ray.io/v1", "kind": "RayCronJob", "metadata": {"name": "a"}, "spec": spec}
    )
    assert cli("suggest", "--write", file).code == 0
    assert list(yaml.safe_load(file.read_text())["spec"]["jobTemplate"]) == ["rayClusterSpec"]
    report = lint(file)
    assert (report["findings"], [each["ask"] for each in report["gangs"]]) == ([], [{"pods": 1, "vcore": 1000}])


@pytest.mark.parametrize(
    ("line", "rules"), [("name: gang-volcano", []), ("gangcheck.io/gang: auto", ["unrendered-template"])]
)
def test_an_operators_own_chart_is_no_gang_for_having_the_word(folder, line, rules):
    (folder / "a.yaml").write_text(f"{{{{- if .Values.gangScheduling }}}}\nkind: Role\n{line}\n{{{{- end }}}}\n")
    assert rules_of(lint(folder)) == rules
