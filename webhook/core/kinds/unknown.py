"""Pod templates inside a kind that gangcheck does not know."""

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.podset import PodSet, pod_set_of
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_ARGO_STEPS = ("container", "containerSet", "script", "resource")


def _is_template(node: Json) -> bool:
    return type(dig(node, "spec", "containers")) is list


def holds_pods(node: Json, is_root: bool) -> bool:
    """Whether a mapping is a pod template, or holds the gang annotations of some pods."""
    holders = [
        node.get("podAnnotations"),
        node.get("annotations"),
        None if is_root else dig(node, "metadata", "annotations"),
    ]
    return _is_template(node) or any(map(_has_gang_keys, holders))


def template_workload(node: Json, subject: Subject) -> Workload:
    field = next((name for name in ("podAnnotations", "annotations") if _has_gang_keys(node.get(name))), None)
    if field is None or _is_template(node):
        pod_set = pod_set_of(subject, (), node, None)
    else:
        metadata = {"annotations": node[field], "labels": node.get("podLabels") or node.get("labels")}
        pod_set = pod_set_of(subject, (), {"metadata": metadata}, None)
        pod_set = pod_set._replace(metadata_path=(), annotation_paths={key: (field, key) for key in node[field]})
    # The operator may well add an id, a queue and containers of its own.
    pod_set = pod_set._replace(has_own_app_id=True, has_hidden_metadata=True)
    if keys.GANG in pod_set.annotations and not pod_set.annotation(keys.TASK_GROUPS) and _is_argo_step(node, subject):
        return _without_automatic_gang(pod_set)
    return Workload(subject, [pod_set])


def _is_argo_step(node: Json, subject: Subject) -> bool:
    makes_pod = any(field in node for field in _ARGO_STEPS) or subject.path[-1:] == ("podMetadata",)
    return makes_pod and group_and_kind(subject.written)[0] == "argoproj.io"


def _without_automatic_gang(pod_set: PodSet) -> Workload:
    """The webhook denies such a pod, since a Workflow owns it directly."""
    text = "Argo runs a step as a single pod, for which no gang can be derived"
    remediation = "Remove the annotation, or let a resource step create a Job that has it"
    problem = Problem(pod_set.path_of(keys.GANG), text, remediation, on_key=True, outcome="the pod would be denied")
    return Workload(pod_set.subject, []).noticing("underivable-gang", YUNIKORN.name, [problem])


def _has_gang_keys(annotations: object) -> bool:
    return any(key == keys.GANG or YUNIKORN.keys.resembles(key) for key in mapping(annotations))
