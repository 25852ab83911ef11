"""One minimal valid gang, and ways to vary it."""

import json

from tests.support.tools import ROOT
from webhook.core.base.shapes import mapping
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys

SIZE = {"cpu": "500m", "memory": "1Gi"}
GROUP = {"name": "workers", "minMember": 3, "minResource": SIZE}
ASK = {"memory": 3221225472, "pods": 3, "vcore": 1500}


def conformance(name):
    return [json.loads(line) for line in (ROOT / "tests/conformance" / f"{name}.jsonl").read_text().split("\n") if line]


def merged(base, patch):
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    result = mapping(base) | {key: merged(mapping(base).get(key), value) for key, value in patch.items()}
    return {key: value for key, value in result.items() if value is not None}


def template(groups=None, app="app-1", **group):
    """`groups` is the annotation or a list; else the keywords vary the one group."""
    groups = [merged(GROUP, group)] if groups is None else groups
    return {
        "metadata": {
            "labels": {keys.APP_ID: app},
            "annotations": {
                keys.TASK_GROUP_NAME: "workers",
                keys.TASK_GROUPS: groups if isinstance(groups, str) else json.dumps(groups),
            },
        },
        "spec": {
            "schedulerName": "yunikorn",
            "restartPolicy": "Never",
            "containers": [{"name": "main", "image": "x", "resources": {"requests": dict(SIZE)}}],
        },
    }


def pod(groups=None, name="p", namespace="ml", **options):
    return merged(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}},
        template(groups, **options),
    )


def job(groups=None, name="train", namespace="ml", parallelism=3, **options):
    spec = {"parallelism": parallelism, "template": template(groups, **options)}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def deployment(name="web", namespace="ml", replicas=3, **options):
    pods = merged(template(**options), {"metadata": {"labels": {"app": name}}, "spec": {"restartPolicy": None}})
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pods}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    }


def volcano_deployment(minimum, replicas, queue="default", **options):
    annotations = dict.fromkeys(keys.GANG_ANNOTATIONS) | {volcano_keys.QUEUE_NAME: queue}
    pods = {"metadata": {"annotations": annotations}, "spec": {"schedulerName": "volcano"}}
    obj = merged(
        deployment(replicas=replicas, **options), {"spec": {"strategy": {"type": "Recreate"}, "template": pods}}
    )
    return annotated(obj, {volcano_keys.GROUP_MIN_MEMBER: str(minimum)})


def pod_group(name="g", namespace="ml", **resources):
    return {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"minMember": 2, "minResources": resources},
    }


def sized(workload, **requests):
    container = {"name": "main", "image": "x", "resources": {"requests": requests}}
    return merged(workload, {"spec": {"template": {"spec": {"containers": [container]}}}})


def annotated(obj, annotations):
    return merged(obj, {"metadata": {"annotations": annotations}})


def without_gang(obj):
    return annotated(obj, dict.fromkeys(keys.GANG_ANNOTATIONS))


def review(obj, old=None, **request):
    group, _, version = obj["apiVersion"].rpartition("/")
    fields = {
        "uid": "uid-1",
        "kind": {"group": group, "version": version, "kind": obj["kind"]},
        "namespace": obj.get("metadata", {}).get("namespace", ""),
        "operation": "UPDATE" if old else "CREATE",
        "userInfo": {"username": "ana"},
        "object": obj,
        "oldObject": old,
    }
    return json.dumps(
        {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": fields | request}
    ).encode()


def queues(**leaf):
    """A queue configuration with the one leaf root.ml, where namespace ml lands."""
    root = {"name": "root", "submitacl": "*", "queues": [{"name": "ml", **leaf}]}
    return {
        "partitions": [{"name": "default", "placementrules": [{"name": "fixed", "value": "root.ml"}], "queues": [root]}]
    }
