"""`gangcheck audit` and `explain --cluster`, on a cluster that has no webhook."""

import json

import pytest
import yaml

from tests.support.fronts import cli, rules_of, save
from tests.support.objects import ASK, annotated, job, merged, pod, pod_group, queues
from tests.support.rights import reader_of_pods
from tests.support.terminal import shown_on_a_terminal
from tests.support.tools import GANGCHECK, eventually, run
from webhook.cluster import api
from webhook.core.schedulers.coscheduling import POD_GROUP_LABELS
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e


def audit(plane, *arguments):
    outcome = cli("audit", "--format=json", "--kubeconfig", plane.kubeconfig, *arguments)
    return json.loads(outcome.out) | {"code": outcome.code}


def test_a_gang_counts_once_however_its_pods_are_listed(plane, namespace, monkeypatch):
    plane.start_job_controller()
    plane.apply(job(namespace=namespace, app="of-a-job", maxMember=1))
    plane.apply(
        *(
            merged(pod(name=f"p{n}", namespace=namespace), {"metadata": {"labels": {"queue": "root.A"}}})
            for n in range(7)
        )
    )
    eventually(lambda: len(plane.core.list_namespaced_pod(namespace).items) == 10)
    listing = api.Api.list
    monkeypatch.setattr(api, "_PAGE", 3)
    monkeypatch.setattr(api.Api, "list", lambda *given, **named: listing(*given, **named) and listing(*given, **named))
    report = audit(plane, "-n", namespace)
    assert report["summary"]["objects"] == 11
    assert [(finding["rule"], finding["kind"]) for finding in report["findings"]] == [("unknown-key", "Job")]
    assert report["queues"] == {"(unknown)": {"gangs": 1, "ask": ASK}, "root.a": {"gangs": 1, "ask": ASK}}
    assert (report["code"], audit(plane, "-n", namespace, "--strict")["code"]) == (0, 1)


def test_what_counts_as_one_asking_gang(plane, namespace):
    def paused(obj):
        return merged(obj, {"spec": {"suspend": True}})

    recurring = job(name="b", namespace=namespace, app="shared")
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": recurring["spec"]}}
    workload = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "a", "namespace": namespace}}
    template = merged(recurring["spec"]["template"], {"spec": {"restartPolicy": None}})
    selector = {"matchLabels": template["metadata"]["labels"]}
    plane.apply(workload | {"spec": {"replicas": 3, "selector": selector, "template": template}})
    plane.apply(recurring | {"kind": "CronJob", "spec": spec}, paused(job(name="c", namespace=namespace, app="paused")))
    plane.apply(*(pod(name=f"own-{n}", namespace=namespace, app="x-uniqueautogen") for n in range(2)))
    plane.apply(*(job(name=name, namespace=namespace, app=None) for name in ("no-id-1", "no-id-2")))
    eventually(lambda: len(plane.core.list_namespaced_pod(namespace).items) == 8)
    report = audit(plane, "-n", namespace)
    assert (len(report["gangs"]), report["queues"]["(unknown)"]["gangs"]) == (5, 4)


def test_checks_across_workloads(plane, namespace):
    plane.install_crds()
    metadata = {"name": "g", "namespace": namespace}
    member = merged(job(name="member", namespace=namespace), {"spec": {"template": {"metadata": None}}})
    member["spec"]["template"]["metadata"] = {"labels": {POD_GROUP_LABELS[0]: "g"}}
    del member["spec"]["template"]["spec"]["schedulerName"]
    plane.apply(
        {
            "apiVersion": "scheduling.x-k8s.io/v1alpha1",
            "kind": "PodGroup",
            "metadata": metadata,
            "spec": {"minMember": 10},
        }
    )
    rivals = [job(name=f"rival-{count}", namespace=namespace, minMember=count) for count in (2, 3)]
    plane.apply(*(merged(each, {"spec": {"suspend": True}}) for each in (member, *rivals)))
    assert rules_of(audit(plane, "-n", namespace)) == ["member-count", "reused-app-id"]


def test_checks_across_pods(plane, namespace):
    executor = annotated(pod(name="b-executor", namespace=namespace), {keys.TASK_GROUPS: None})
    large = {"spec": {"containers": [{"name": "a", "image": "x", "resources": {"requests": {"cpu": "2"}}}]}}
    stray = annotated(merged(executor, {"metadata": {"name": "c-stray"}}), {keys.TASK_GROUP_NAME: "other"})
    plane.apply(
        pod(name="a-driver", namespace=namespace),
        merged(executor, large),
        stray,
        pod(name="d-rival", namespace=namespace, minMember=9),
    )
    report = audit(plane, "-n", namespace)
    assert {(finding["rule"], finding["name"]) for finding in report["findings"]} == {
        ("pod-exceeds-placeholder", "b-executor"),
        ("unknown-task-group", "c-stray"),
        ("conflicting-declarations", "d-rival"),
    }
    assert [gang["ask"] for gang in report["gangs"]] == [ASK]


def test_what_enforcing_would_deny_in_every_format(plane, namespace):
    plane.install_crds()
    finished = pod(name="finished", namespace=namespace, app="b", minMember=0)
    plane.apply(
        pod(namespace=namespace, minResource={"cpu": "x"}),
        pod_group(namespace=namespace, cpu="-1"),
        finished,
    )
    assert plane.send(
        "PATCH", plane.path(finished) + "/status", {"status": {"phase": "Succeeded"}}, "application/merge-patch+json"
    ).ok
    assert rules_of(audit(plane, "-n", namespace)) == ["invalid-quantity", "negative-amount"]
    assert audit(plane)["findings"] == []
    for name in ("text", "github", "sarif", "junit"):
        outcome = cli("audit", "-A", f"--format={name}", "--kubeconfig", plane.kubeconfig, "--context=admin")
        assert outcome.code == 1
        assert f"{namespace}/PodGroup/g" in outcome.out


def test_queues_and_nodes(plane, namespace, folder):
    data = {"queues.yaml": yaml.dump(queues(resources={"max": {"vcore": 1}}))}
    plane.apply(
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "yunikorn-configs", "namespace": plane.namespace("yunikorn")},
            "data": data,
        }
    )
    assert plane.create(
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": "n"},
            "status": {"capacity": {"cpu": "1", "memory": "8Gi", "pods": "9"}},
        }
    ).ok
    plane.apply(pod(namespace=namespace))
    assert rules_of(audit(plane, "-n", namespace)) == ["no-node-fits", "queue-rejects-gang"]
    explained = cli("explain", save(folder / "a.yaml", job()), "--cluster", "--kubeconfig", plane.kubeconfig).out
    assert "does not fit: it asks for too much cpu in queue root.ml" in explained
    assert "would hold 2 of 3 members" in explained


def test_with_rights_to_one_namespaces_pods_only(plane, namespace):
    plane.apply(pod(namespace=namespace, minMember=-1))
    limited = reader_of_pods(plane, namespace)
    outcome = cli("audit", "-n", namespace, "--kubeconfig", limited)
    assert outcome.code == 1
    assert "not checked against nodes" in outcome.err
    assert cli("audit", "-A", "--kubeconfig", limited).code == 2


def test_progress_shows_on_a_terminal_only(plane):
    command = [GANGCHECK, "audit", "--kubeconfig", plane.kubeconfig]
    assert "Reading queues" in shown_on_a_terminal(*command)
    assert "Reading" not in run(*command).stderr


def test_when_it_cannot_do_the_job(plane):
    for arguments, cause in (
        (["--context=other"], "other"),
        (["-n", "nowhere"], "no namespace"),
        (["-n", "../x"], "not a namespace"),
    ):
        outcome = cli("audit", "--kubeconfig", plane.kubeconfig, *arguments)
        assert outcome.code == 2
        assert cause in outcome.err
    plane.stop("kube-apiserver")
    assert "no answer from the API server" in cli("audit", "--kubeconfig", plane.kubeconfig).err
