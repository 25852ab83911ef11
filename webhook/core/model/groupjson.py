"""A task group, as an operator or `gangcheck suggest` writes one."""

from webhook.core.base.shapes import Json
from webhook.core.base.unrendered import UNKNOWN_VALUE
from webhook.core.k8s.resources import Resources, in_reading_order, kubernetes_name, spell


def generated_group(name: str, members: int | None, request: Resources | None, spec: Json) -> Json:
    size = {
        kubernetes_name(resource): spell(resource, request[resource])
        for resource in in_reading_order(request or ())
        if request and resource != "pods"
    }
    group = {
        "name": name,
        "minMember": UNKNOWN_VALUE if members is None else members,
        "minResource": UNKNOWN_VALUE if request is None else size,
    }
    return group | {field: spec[field] for field in ("nodeSelector", "tolerations", "affinity") if spec.get(field)}
