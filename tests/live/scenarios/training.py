"""The operators' init containers, and frameworks that need every rank. Only the MPI operator is real."""

import json
import re

from tests.live.cluster.plane import resource
from tests.live.fields import init_container
from tests.live.scenarios.registry import must_be_denied, scenario
from tests.live.workloads import YUNIKORN, Workload
from tests.support.automatic import made_by
from tests.support.objects import merged

_SMALL = {"cpu": "10m", "memory": "1Gi"}


def _serve(team, group, kind):
    """A definition that accepts any field."""
    plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    spec = {"group": group, "names": {"kind": kind, "plural": plural}, "scope": "Namespaced", "versions": [version]}
    team.plane.create(resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec))
    team.plane.wait_for(lambda: team.plane.send("GET", f"/apis/{group}/v1/{plural}").ok)


def _start(team, kind, size, **fields):
    if kind == "MPIJob":
        return team.start(kind, size, **fields)
    _serve(team, "kubeflow.org", kind)
    train = team.start(kind, size, **fields)
    job = team.plane.get(train.objects(team.site)[-1])
    for role, spec in job["spec"]["pytorchReplicaSpecs"].items():
        labels = {"training.kubeflow.org/job-name": train.name, "training.kubeflow.org/replica-type": role.lower()}
        added = init_container("50m", name="init-pytorch") if role == "Worker" else {}
        for index in range(spec["replicas"]):
            pod = made_by(job, spec["template"], labels, f"{train.name}-{role.lower()}-{index}")
            team.create(merged(pod, {"spec": added}))
    return train


def _were_too_small(team):
    """YuniKorn gives up a placeholder that its pod outgrows as if it had timed out."""
    return any(each.get("action") == "PlaceholderTimeOut" for each in team.events())


@scenario("yunikorn")
def training_operators_init_container_is_reserved(team):
    """The master comes first, and has none."""
    team.nodes("110m")
    team.must_run_as_gang(_start(team, "PyTorchJob", 3, requests=_SMALL))
    assert not _were_too_small(team), "its pods outgrew their placeholders"


@scenario("yunikorn", each=("10m", "200m"))
def kuberays_init_container_is_counted(team, cpu):
    """KubeRay sizes the groups by the templates alone. gangcheck must speak up just where that is too little."""
    team.nodes(4)
    team.queue()
    _serve(team, "ray.io", "RayCluster")
    pods = Workload("Pod", 3, gang=None, requests=_SMALL | {"cpu": cpu})
    head, *workers = pods.objects(team.site)
    template = {"spec": head["spec"]}
    group = {"groupName": "worker", "replicas": 2, "minReplicas": 2, "maxReplicas": 2, "template": template}
    spec = {"headGroupSpec": {"template": template}, "workerGroupSpecs": [group]}
    labels = head["metadata"]["labels"] | {"ray.io/gang-scheduling-enabled": "true"}
    ray = merged(resource("ray.io/v1", "RayCluster", "train", team.name, spec=spec), {"metadata": {"labels": labels}})
    reply = team.plane.create(ray, dry=True)
    is_told = "pod-exceeds-placeholder" in " ".join([reply.message, *reply.warnings])
    team.label_namespace({"gangcheck.io/mode": "off"})
    team.settle(2)
    size = {"minResource": pods.requests, "nodeSelector": head["spec"]["nodeSelector"]}
    groups = json.dumps([{"name": "head", "minMember": 1, **size}, {"name": "worker", "minMember": 2, **size}])
    for pod in (head, *workers):
        name, added = ("head", {}) if pod is head else ("worker", init_container("200m", name="wait-gcs-ready"))
        annotations = {YUNIKORN + "task-groups": groups, YUNIKORN + "task-group-name": name}
        team.create(merged(pod, {"metadata": {"annotations": annotations}, "spec": added}))
    team.given("its pods ran", lambda: team.runs_whole(pods))
    team.settle(3)
    assert is_told == _were_too_small(team) == (cpu == "10m"), f"gangcheck said {reply.message or reply.warnings}"


@scenario("yunikorn", each=("MPIJob", "PyTorchJob"))
def job_over_its_queue_is_told_to_run_fewer_ranks(team, kind):
    team.nodes(8)
    team.queue(limit={"cpu": 3})
    denial = must_be_denied("queue-rejects-gang", _start, team, kind, 5)
    advice = re.search(r"[Ll]ower the replicas of Worker to (\d+)", denial)
    assert advice, denial
    lowered = team.plane.create(Workload(kind, 5, minimum=2).objects(team.site)[-1], dry=True)
    assert "needs every rank" in " ".join([lowered.message, *lowered.warnings]), "a lower minimum passes in silence"
    team.must_run_as_gang(_start(team, kind, 1 + int(advice[1])))
