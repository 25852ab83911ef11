"""A task group, as an operator or gangcheck writes one."""

from collections.abc import Sequence

from webhook.core.base.shapes import Json, mappings, string
from webhook.core.base.unrendered import UNKNOWN_VALUE
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.resources import Resources, in_reading_order, kubernetes_name, spell
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.anti_affinity import MOST_COMPARED, mirror, mirror_of, selects_pods
from webhook.core.schedulers.yunikorn.pod_affinity import attracted_to, mirrored_terms, wanted_labels

_SPREAD = "topologySpreadConstraints"
# Each with the value that leaves a pod free to be evicted.
EVICTION_MARKS = {"karpenter.sh/do-not-disrupt": "false", "cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}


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


def mirroring_group(
    name: str, members: int | None, request: Resources | None, pod_set: PodSet, roles: Sequence[PodSet] = ()
) -> Json:
    """A group whose placeholders are placed as the pods would be. A copy of their affinity could repel the pods."""
    roles = roles if 0 < len(roles) <= MOST_COMPARED else [pod_set]
    group = generated_group(name, members, request, pod_set.spec | {"affinity": None}) | mirror(pod_set, roles)
    labels: Json = dict(group.get("labels", {}))
    for constraint in [each for role in roles for each in _spread(role)]:
        if selects_pods(constraint, pod_set):
            labels |= mirror_of(constraint)[0]
    for role in roles:
        if any(each.path == pod_set.path for each in attracted_to(role, roles)):
            labels |= wanted_labels(role)
    if terms := mirrored_terms(pod_set, roles):
        group["affinity"] = group.get("affinity", {}) | {"podAffinity": {REQUIRED: terms}}
    spread = [
        _among_placeholders(each) if any(selects_pods(each, role) for role in roles) else each
        for each in _spread(pod_set)
    ]
    fields = {"labels": labels, "annotations": eviction_marks(roles), _SPREAD: spread}
    return group | {field: value for field, value in fields.items() if value}


def eviction_marks(roles: Sequence[PodSet]) -> dict[str, str]:
    """What keeps autoscalers from evicting the pods of any of these roles. One lost placeholder hangs them all."""
    return {
        key: value
        for role in roles
        for key, free in EVICTION_MARKS.items()
        if (value := string(role.annotations.get(key))) not in ("", free) and not role.is_unknown(value)
    }


def _spread(pod_set: PodSet) -> list[Json]:
    return [each for _, each in mappings(pod_set.spec.get(_SPREAD))][:MOST_COMPARED]


def _among_placeholders(constraint: Json) -> Json:
    """Placeholders lack the pods' labels, so as written the constraint would count none of them."""
    return constraint | {"labelSelector": {"matchLabels": mirror_of(constraint)[0]}, "matchLabelKeys": [keys.APP_ID]}
