"""Pod templates inside a kind that gangcheck does not know."""

from webhook.core.base.shapes import Json, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.model.podset import pod_set_of
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN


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
    return Workload(subject, [pod_set._replace(has_own_app_id=True, has_hidden_metadata=True)])


def _has_gang_keys(annotations: object) -> bool:
    return any(map(YUNIKORN.keys.resembles, mapping(annotations)))
