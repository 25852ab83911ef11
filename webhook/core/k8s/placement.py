"""Node selectors, required affinity and anti-affinity, host ports and tolerations."""

from collections.abc import Container
from typing import Any

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.k8s.podvalidation import REQUIRED

Requirement = tuple[str, str, frozenset[str]]  # a label's key, an operator and its values


def required_terms(holder: Json) -> list[Json]:
    """The alternatives of a pod spec's or a task group's required node affinity."""
    return [term for _, term in mappings(dig(holder, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"))]


def expressions(term: Json, field: str = "matchExpressions") -> list[Requirement]:
    return [
        (string(each.get("key")), string(each.get("operator")), frozenset(map(string, sequence(each.get("values")))))
        for _, each in mappings(term.get(field))
    ]


def having_labels(labels: Any) -> list[Requirement]:
    """What a nodeSelector or a matchLabels asks for."""
    return [(key, "In", frozenset([string(value)])) for key, value in mapping(labels).items()]


def satisfies(value: str | None, operator: str, values: frozenset[str]) -> bool:
    """Whether a label's value, None where it is absent, meets one requirement."""
    if operator in ("Gt", "Lt"):
        try:
            difference = int(value or "") - int(next(iter(values), ""))
        except ValueError:
            return False
        return difference > 0 if operator == "Gt" else difference < 0
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    return (value is not None) == (operator == "Exists")


def hard_taints(node: Json) -> list[tuple[str, str, str]]:
    """The key, value and effect of each taint that keeps pods off a node, or off those of a NodePool's template."""
    taints = [each for _, each in mappings(dig(node, "spec", "taints")) if each.get("effect") != "PreferNoSchedule"]
    return [(string(each.get("key")), string(each.get("value")), string(each.get("effect"))) for each in taints]


def tolerates(toleration: Json, key: Any, value: Any, effect: Any) -> bool:
    """A value of None stands for every value; an empty key or effect for all of them."""
    if toleration.get("effect") and toleration["effect"] != effect:
        return False
    if toleration.get("key") and toleration["key"] != key:
        return False
    return toleration.get("operator") in ("Exists", "Lt", "Gt") or string(toleration.get("value")) == value


def is_added_toleration(toleration: Json, resources: Container[str]) -> bool:
    """Kubernetes adds these itself: those of its own taints, and by ExtendedResourceToleration those of devices."""
    key = string(toleration.get("key"))
    return key.startswith("node.kubernetes.io/") or (
        key in resources and (toleration.get("operator"), toleration.get("effect")) == ("Exists", "NoSchedule")
    )


def repelling_terms(holder: Json) -> list[Json]:
    """The required pod anti-affinity of a pod spec or a task group."""
    return [term for _, term in mappings(dig(holder, "affinity", "podAntiAffinity", REQUIRED))]


def selector_requirements(term: Json) -> list[Requirement] | None:
    """What a pod affinity term asks of a pod's labels. None where it selects no pod."""
    selector = term.get("labelSelector")
    return having_labels(selector.get("matchLabels")) + expressions(selector) if type(selector) is dict else None


def host_ports(spec: Json) -> set[tuple[int, str]]:
    """Each port of its node that a pod takes, with the protocol."""
    sidecars = [each for each in sequence(spec.get("initContainers")) if mapping(each).get("restartPolicy") == "Always"]
    shares_network = spec.get("hostNetwork") is True
    taken = set()
    for container in sequence(spec.get("containers")) + sidecars:
        for written in sequence(mapping(container).get("ports")):
            port = mapping(written)
            number = port.get("hostPort") or (port.get("containerPort") if shares_network else None)
            if type(number) is int and 0 < number < 2**16:
                taken.add((number, string(port.get("protocol")) or "TCP"))
    return taken
