"""An object with no gang, of each kind that the test control plane serves."""

from tests.support.controlplane import CRD_KINDS
from tests.support.objects import merged
from webhook.core.base.patterns import EACH_ITEM, EACH_VALUE
from webhook.core.kinds.registry import KINDS

_TEMPLATE = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "x"}]}}
_JOB = {"template": merged(_TEMPLATE, {"spec": {"restartPolicy": "Never"}})}
# What the API server demands of its own kinds.
_REQUIRED = {
    "apps": {"selector": {"matchLabels": {"a": "b"}}, "template": _TEMPLATE},
    "Pod": _TEMPLATE["spec"],
    "Job": _JOB,
    "CronJob": {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": _JOB}},
}
# A Queue holds no gang.
CUSTOM = [kind for kind in KINDS.values() if kind.name in CRD_KINDS.get(kind.api_version, ()) and kind.name != "Queue"]
SERVED = [kind for kind in KINDS.values() if kind in CUSTOM or "." not in kind.group]


def nested(pattern, leaf, copies=1):
    for key in reversed(pattern):
        if key == EACH_ITEM:
            leaf = [leaf] * copies
        else:
            leaf = {f"Worker{n or ''}": leaf for n in range(copies)} if key == EACH_VALUE else {key: leaf}
    return leaf


def overlaid(base, top):
    if isinstance(base, list) and isinstance(top, list):
        return [overlaid(*pair) for pair in zip(base, top, strict=False)]
    if isinstance(base, dict) and isinstance(top, dict):
        return base | {key: overlaid(base.get(key), value) for key, value in top.items()}
    return top


def plain_object(kind, namespace, copies=1):
    """With every template that the kind can have, and no gang."""
    obj = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": "a", "namespace": namespace}}
    obj["spec"] = {} if kind in CUSTOM else _REQUIRED.get(kind.group) or _REQUIRED[kind.name]
    for pattern in kind.templates:
        obj = overlaid(obj, nested(pattern, {}, copies))
    return obj
