"""A Volcano gang whose pods wait, played by hand."""

from tests.support.objects import annotated, job, merged, pod_group, without_gang
from tests.support.played import at, born, node, pods
from webhook.core.schedulers.volcano import keys

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


def zonal(name, zone, cpu="8", **patch):
    return merged(node(name, cpu, metadata={"labels": {HOST: name, ZONE: zone}}), patch)


def unscheduled(pod, reason="Unschedulable", message=""):
    condition = {"type": "PodScheduled", "status": "False", "reason": reason, "message": message}
    return merged(pod, {"status": {"conditions": [condition | {"lastTransitionTime": at(5)}]}})


def gang(size=3, requests=None, container=None, phase="Inqueue", **spec):
    """Its Job, its PodGroup, and then its pods."""
    requests = requests or {"cpu": "1"}
    main = {"name": "main", "image": "x", "resources": {"requests": requests, "limits": requests}} | (container or {})
    template = annotated(without_gang(job()["spec"]["template"]), {keys.GROUP_NAME: "g"})
    template["metadata"]["labels"] = {"app": "train"}
    template = merged(template, {"spec": {"schedulerName": "volcano", "containers": [main], **spec}})
    owner = born(job(parallelism=size) | {"spec": {"parallelism": size, "template": template}})
    group = merged(pod_group(), {"spec": {"minMember": size, "minResources": None}, "status": {"phase": phase}})
    return [owner, born(group), *map(unscheduled, pods(owner, *[None] * size, scheduler="volcano"))]


def resident(name, on, requests=None, container=None, **patch):
    """A running pod that has no owner."""
    main = {"name": "main", "resources": {"requests": requests or {"cpu": "100m"}}} | (container or {})
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "ml", "labels": {"app": name}},
        "spec": {"nodeName": on, "containers": [main]},
        "status": {"phase": "Running"},
    }
    return born(merged(pod, patch))


def other(api_version, kind, name, namespace=None, **fields):
    return merged({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}, fields)


def claim(name="data", volume=None, storage_class="", modes=("ReadWriteMany",)):
    spec = {"volumeName": volume, "storageClassName": storage_class, "accessModes": list(modes)}
    spec["resources"] = {"requests": {"storage": "1Gi"}}
    return other(
        "v1", "PersistentVolumeClaim", name, "ml", spec=spec, status={"phase": "Bound" if volume else "Pending"}
    )


def volume(name, zone):
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"], "hostPath": {"path": "/data"}}
    return other(
        "v1", "PersistentVolume", name, spec=spec | {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    )


def mounting(name="data"):
    return [{"name": "d", "persistentVolumeClaim": {"claimName": name}}]
