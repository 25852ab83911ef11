"""Workloads with automatic gangs, their pods as controllers make them, and the webhooks around gangcheck."""

import base64
import copy
import json
from types import SimpleNamespace

from tests.support.objects import SIZE, merged, review
from webhook.admission.reviewer import Reviewer
from webhook.cluster.api import ApiError
from webhook.cluster.owners import read_owner
from webhook.core.k8s.names import is_subdomain
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import written_app_id
from webhook.server.owners import Owners
from webhook.server.service import Service

AUTO = {keys.GANG: "auto"}
SIDECAR = {"name": "proxy", "image": "x", "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}
LWS = "leaderworkerset.sigs.k8s.io/"


def template(size=SIZE, annotations=(), labels=(), **spec):
    container = {"name": "main", "image": "x", "resources": {"requests": dict(size)}}
    return {
        "metadata": {"annotations": AUTO | dict(annotations)} | ({"labels": dict(labels)} if labels else {}),
        "spec": {"restartPolicy": "Never", "containers": [container], **spec},
    }


def workload(api_version, kind, spec, name="train", namespace="ml", uid="uid-1"):
    metadata = {"name": name, "namespace": namespace} | ({"uid": uid} if uid else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def job(pods=None, parallelism=3, **identity):
    return workload("batch/v1", "Job", {"parallelism": parallelism, "template": pods or template()}, **identity)


def cron_job(schedule="0 * * * *", **identity):
    return workload("batch/v1", "CronJob", {"schedule": schedule, "jobTemplate": {"spec": job()["spec"]}}, **identity)


def stateful_set(replicas=3, **identity):
    pods = merged(template(labels={"app": "a"}), {"spec": {"restartPolicy": None}})
    spec = {"replicas": replicas, "podManagementPolicy": "Parallel", "selector": {"matchLabels": {"app": "a"}}}
    return workload("apps/v1", "StatefulSet", spec | {"template": pods}, **identity)


def replicated(name, pods=None, replicas=1, parallelism=1, **awaited):
    entry = {"name": name, "replicas": replicas, "template": {"spec": job(pods, parallelism)["spec"]}}
    return entry | (
        {"dependsOn": [{"name": key, "status": value} for key, value in awaited.items()]} if awaited else {}
    )


def job_set(*jobs, **identity):
    jobs = jobs or (replicated("driver", template({"cpu": "1"})), replicated("workers", replicas=2, parallelism=2))
    return workload("jobset.x-k8s.io/v1alpha2", "JobSet", {"replicatedJobs": list(jobs)}, **identity)


def training_job(kind="PyTorchJob", first="Master", version="v1", **identity):
    roles = {
        first: {"replicas": 1, "template": template({"cpu": "1"})},
        "Worker": {"replicas": 4, "template": template()},
    }
    field = {"XGBoostJob": "xgb"}.get(kind, kind.removesuffix("Job").lower())
    return workload(f"kubeflow.org/{version}", kind, {f"{field}ReplicaSpecs": roles}, **identity)


def leader_worker_set(**identity):
    group = {"size": 3, "leaderTemplate": template({"cpu": "1"}), "workerTemplate": template()}
    spec = {"replicas": 4, "leaderWorkerTemplate": group}
    return workload("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec, **identity)


def reference(obj):
    names = {field: obj["metadata"][field] for field in ("name", "uid")}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **names, "controller": True}


def made_by(controller, pods, labels=None, name="p"):
    metadata = {"name": name, "namespace": controller["metadata"]["namespace"], "labels": labels}
    metadata["ownerReferences"] = [reference(controller)]
    spec = {"schedulerName": "default-scheduler"} | pods["spec"]
    return merged(pods, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})


def _between(owner, api_version, kind, name, spec, labels):
    spec = merged(spec, {"template": {"metadata": {"labels": labels}}})
    uid = f"{owner['metadata']['uid']}-{name}"
    obj = workload(api_version, kind, spec, name, owner["metadata"]["namespace"], uid)
    return merged(obj, {"metadata": {"ownerReferences": [reference(owner)]}})


def child_job(owner, role, attempt=0):
    """Of a JobSet, or the launcher of an MPIJob."""
    name = owner["metadata"]["name"]
    if owner["kind"] == "MPIJob":
        labels = {"training.kubeflow.org/job-name": name, "training.kubeflow.org/job-role": "launcher"}
        spec = {"template": owner["spec"]["mpiReplicaSpecs"][role]["template"]}
        return _between(owner, "batch/v1", "Job", f"{name}-launcher", spec, labels)
    names = {"jobset-name": name, "jobset-uid": owner["metadata"]["uid"], "replicatedjob-name": role}
    labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in (names | {"restart-attempt": str(attempt)}).items()}
    spec = next(each["template"]["spec"] for each in owner["spec"]["replicatedJobs"] if each["name"] == role)
    return _between(owner, "batch/v1", "Job", f"{name}-{role}-{attempt}".lower(), spec, labels)


def child_set(owner, role, group=0, revision="a"):
    """Of a LeaderWorkerSet."""
    name, shape = owner["metadata"]["name"], owner["spec"]["leaderWorkerTemplate"]
    labels = {LWS + "name": name, LWS + "template-revision-hash": revision}
    labels |= {LWS + "worker-index": "0"} if role == "leader" else {LWS + "group-index": str(group)}
    pods = shape.get(f"{role}Template", shape["workerTemplate"])
    spec = {"replicas": 2, "template": merged(pods, {"metadata": {"annotations": {LWS + "size": str(shape["size"])}}})}
    return _between(owner, "apps/v1", "StatefulSet", name if role == "leader" else f"{name}-{group}", spec, labels)


def pod_of(owner, role="", name="p", **run):
    kind = owner["kind"]
    if kind == "LeaderWorkerSet":
        child = child_set(owner, role, **run)
        return pod_of(child, name=f"{child['metadata']['name']}-{run.get('group', 0) if role == 'leader' else 1}")
    if kind == "JobSet" or (owner["apiVersion"].endswith("v2beta1") and role == "Launcher"):
        return pod_of(child_job(owner, role, **run), name=name)
    if not role:
        labels = {"controller-revision-hash": run.get("revision", "a")} if kind == "StatefulSet" else {}
        return made_by(
            owner, owner["spec"]["template"], labels or owner["spec"]["template"]["metadata"].get("labels"), name
        )
    roles = next(value for key, value in owner["spec"].items() if key.endswith("ReplicaSpecs"))
    label = "job-role" if owner["apiVersion"].endswith("v2beta1") else "replica-type"
    return made_by(owner, roles[role]["template"], {f"training.kubeflow.org/{label}": role.lower()}, name)


def placeholder_for(first):
    """As YuniKorn makes it for an application with this first pod."""
    metadata, group = first["metadata"], groups_of(first)[0]
    app_id = written_app_id(metadata["labels"], metadata["annotations"])
    declared = {keys.TASK_GROUPS: metadata["annotations"][keys.TASK_GROUPS], keys.TASK_GROUP_NAME: group["name"]}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "generateName": "tg-",
            "namespace": metadata["namespace"],
            "labels": group.get("labels", {}) | {keys.APP_ID: app_id},
            "annotations": group.get("annotations", {}) | declared | {keys.PLACEHOLDER: "true"},
            "ownerReferences": [reference(first) | {"controller": False, "blockOwnerDeletion": True}],
        },
        "spec": template(group["minResource"], schedulerName="yunikorn")["spec"],
    }


def patched(obj, response):
    """As strict as the API server: a holder must exist, and so must what is removed."""
    obj = copy.deepcopy(obj)
    for operation in json.loads(base64.b64decode(response.get("patch", "W10="))):
        *path, last = [part.replace("~1", "/") for part in operation["path"].split("/")[1:]]
        holder = obj
        for key in path:
            holder = holder[key]
        if operation["op"] == "remove":
            del holder[last]
        elif type(holder) is list:
            holder.insert(int(last), operation["value"])
        else:
            holder[last] = operation["value"]
    return obj


def injected(pod, container=SIDECAR, field="containers"):
    metadata, present = pod["metadata"], pod["spec"].get(field, [])
    if (
        container["name"] in [each["name"] for each in present]
        or metadata.get("labels", {}).get("sidecar.istio.io/inject") == "false"
    ):
        return pod
    return merged(pod, {"spec": {field: [*present, container]}})


def after_yunikorn(pod, namespace="ml", unique=False):
    """What its admission controller does to a pod."""
    generated = f"{namespace[:26]}-uniqueautogen" if unique else f"yunikorn-{namespace}-autogen"[:63]
    app_id = pod["metadata"].get("labels", {}).get(keys.APP_ID, generated)
    labels = {keys.APP_ID: app_id, "applicationId": app_id}
    return merged(pod, {"metadata": {"labels": labels}, "spec": {"schedulerName": "yunikorn"}})


def groups_of(pod):
    return json.loads(pod["metadata"]["annotations"][keys.TASK_GROUPS])


def outline(pod):
    return {group["name"]: (group["minMember"], group["minResource"]) for group in groups_of(pod)}


def id_of(pod):
    return pod["metadata"]["labels"][keys.APP_ID]


def _tamed(owner):
    """Generated names are wilder than the API server allows."""
    return owner if is_subdomain(owner.name) else owner._replace(name="any")


class Replica:
    """A service in this process, whose cluster holds these objects."""

    def __init__(self, *objects, reviewer=None):
        self.objects = list(objects)
        self.reads = 0
        self.gets = 0
        self.now = 0
        self.service = Service(reviewer or Reviewer())
        self.service.owners = Owners(self.read, self.service.metrics, lambda: self.now)

    def read(self, lookup):
        self.reads += 1
        in_order = iter([lookup.owner, lookup.controller])

        def call(*_, **__):
            self.gets += 1
            wanted = next(in_order)
            found = [each for each in self.objects if (each["kind"], each["metadata"]["name"]) == wanted[1:3]]
            if not found:
                raise ApiError(404, "not found")
            return copy.deepcopy(found[-1])

        lookup = lookup._replace(owner=_tamed(lookup.owner), controller=lookup.controller and _tamed(lookup.controller))
        return read_owner(SimpleNamespace(call=call), lookup)._replace(has_pods=True)

    def answer(self, mode, obj, **request):
        return json.loads(self.service.admit(mode, review(obj, **request)))["response"]

    def mutate(self, pod, **request):
        return patched(pod, self.answer("mutate", pod, **request))
