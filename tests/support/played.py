"""Live objects, as controllers and schedulers would have left them."""

import yaml

from tests.support.objects import annotated, job, merged, queues, without_gang
from webhook.core.schedulers.yunikorn import keys


def at(seconds):
    return f"2027-01-01T{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}Z"


def born(obj, seconds=0):
    return merged(obj, {"metadata": {"creationTimestamp": at(seconds)}})


def owned(obj, owner):
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    return merged(obj, {"metadata": {"ownerReferences": [reference | {"controller": True}]}})


def pods(owner, *nodes, start=0, scheduler="yunikorn", template=None, prefix=None, **patch):
    """One for each node; None stands for a pending pod."""
    made = []
    for number, name in enumerate(nodes):
        metadata = owner["metadata"] | {"name": f"{prefix or owner['metadata']['name']}-{number}"}
        identity = {key: metadata[key] for key in ("name", "namespace")}
        scheduled = [{"type": "PodScheduled", "status": "True", "lastTransitionTime": at(start + 2)}] if name else []
        obj = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": identity,
            "spec": {"schedulerName": scheduler, "nodeName": name},
            "status": {"phase": "Running" if name else "Pending", "conditions": scheduled},
        }
        made.append(owned(born(merged(merged(template or owner["spec"]["template"], obj), patch), start), owner))
    return made


def reserving(owner, *nodes):
    """Its pending pods, and a placeholder for each node."""
    real = pods(owner, *[None] * len(nodes))
    marked = annotated(owner["spec"]["template"], {keys.PLACEHOLDER: "true"})
    return [born(owner), *real, *pods(real[0], *nodes, template=marked, prefix="tg")]


def node(name="n", cpu="8", **patch):
    status = {"allocatable": {"cpu": cpu, "memory": "64Gi", "pods": "110"}}
    return merged({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}, patch)


def bystander(name, *nodes, namespace="ml", kind="Job"):
    owner = merged(job(name=name, namespace=namespace, app=name), {"kind": kind})
    return pods(owner, *nodes, template=without_gang(owner["spec"]["template"]))


def config(**leaf):
    metadata = {"name": "yunikorn-configs", "namespace": "yunikorn"}
    data = {"queues.yaml": yaml.dump(queues(**leaf))}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def event(about, reason, message="", action="", seconds=5):
    involved = {"apiVersion": about["apiVersion"], "kind": about["kind"], "name": about["metadata"]["name"]}
    fields = {"involvedObject": involved, "reason": reason, "action": action, "message": message, "type": "Warning"}
    return born({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": "ml"}} | fields, seconds)


def edited(obj, seconds):
    """Its status is written all the time."""
    writers = [{"time": at(time), "fieldsV1": {field: {}}} for field, time in (("f:spec", seconds), ("f:status", 150))]
    return merged(obj, {"metadata": {"managedFields": writers}})


def quota(cpu, used="0", seconds=0):
    obj = edited({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "ml"}}, seconds)
    return born(obj | {"spec": {"hard": {"cpu": cpu}}, "status": {"used": {"cpu": used}}}, seconds)
