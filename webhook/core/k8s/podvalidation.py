"""What the API server refuses in the fields that a task group copies onto its placeholder pods."""

from collections.abc import Iterator
from typing import Any, Final

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, mapping, mappings, sequence
from webhook.core.base.text import quote
from webhook.core.base.unrendered import UNREAD
from webhook.core.k8s import names

REQUIRED: Final = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED: Final = "preferredDuringSchedulingIgnoredDuringExecution"

_KEY_REMEDIATION: Final = "Use up to 63 letters, digits, '-', '_' and '.', with at most one DNS prefix"
_VALUE_REMEDIATION: Final = "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_EFFECTS: Final = ("", "NoSchedule", "PreferNoSchedule", "NoExecute")
_LABEL_OPERATORS: Final = ("In", "NotIn", "Exists", "DoesNotExist")


def invalid_fields(fields: Json) -> Iterator[Problem]:
    """Paths start at the task group."""
    if "labels" in fields:
        yield from _labels(fields["labels"], ("labels",))
    if "nodeSelector" in fields:
        yield from _labels(fields["nodeSelector"], ("nodeSelector",))
    for key in fields.get("annotations") or ():
        if not names.is_qualified_name(key.lower()):
            yield Problem(
                ("annotations", key), f"{quote(key)} is not a valid annotation key", _KEY_REMEDIATION, on_key=True
            )
    for index, toleration in enumerate(fields.get("tolerations") or ()):
        if toleration is not UNREAD and UNREAD not in toleration.values():
            yield from _toleration(toleration, ("tolerations", index))
    if fields.get("affinity"):
        yield from _affinity(fields["affinity"], ("affinity",))
    if fields.get("topologySpreadConstraints"):
        yield from _spread_constraints(fields["topologySpreadConstraints"])


def _label_key(key: Any, path: Path, on_key: bool = False) -> Iterator[Problem]:
    if key is not UNREAD and not names.is_qualified_name(key):
        yield Problem(path, f"{quote(key)} is not a valid label key", _KEY_REMEDIATION, on_key=on_key)


def _label_value(value: Any, path: Path) -> Iterator[Problem]:
    if value is not UNREAD and not names.is_label_value(value):
        yield Problem(path, f"{quote(value)} is not a valid label value", _VALUE_REMEDIATION)


def _labels(labels: Any, path: Path) -> Iterator[Problem]:
    for key, value in mapping(labels).items():
        if value is UNREAD or not (names.is_qualified_name(key) and names.is_label_value(value)):
            yield from _label_key(key, (*path, key), True)
            yield from _label_value(value, (*path, key))


def _one_of(fields: Json, name: str, allowed: tuple[str, ...], path: Path) -> Iterator[Problem]:
    value = fields.get(name, "")
    if value is not UNREAD and value not in allowed:
        yield Problem((*path, name), f"{name} is {quote(value)}", f"Use one of {', '.join(filter(None, allowed))}")


def _within(fields: Json, name: str, most: int | None, path: Path) -> Iterator[Problem]:
    value = fields.get(name, 0)
    if value is not UNREAD and not 1 <= value <= (most or value):
        yield Problem((*path, name), f"{name} is {value}", f"Use 1 to {most}" if most else "Use 1 or more")


def _toleration(toleration: Json, path: Path) -> Iterator[Problem]:
    key, operator, value = toleration.get("key"), toleration.get("operator"), toleration.get("value", "")
    if key and not names.is_qualified_name(key):
        yield from _label_key(key, (*path, "key"))
    elif not key and operator != "Exists":
        yield Problem((*path, "operator"), "a toleration has no key", "Name a key, or use the operator Exists")
    if operator == "Exists":
        if value:
            yield Problem((*path, "value"), f"Exists has the value {quote(value)}", "Drop the value, or use Equal")
    # Whether Lt and Gt pass depends on a feature gate that cannot be seen from here.
    elif not (operator in ("Lt", "Gt") and value.lstrip("-").isdigit()):
        yield from _one_of(toleration, "operator", ("", "Equal", "Exists"), path)
        yield from _label_value(value, (*path, "value"))
    if toleration.get("effect", "") not in _EFFECTS:
        yield from _one_of(toleration, "effect", _EFFECTS, path)
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        yield Problem((*path, "effect"), "tolerationSeconds needs the effect NoExecute", "Drop it, or use NoExecute")


def _requirement(
    requirement: Json, operators: tuple[str, ...], path: Path, label_values: bool = True
) -> Iterator[Problem]:
    operator, values = requirement.get("operator"), requirement.get("values", [])
    yield from _one_of(requirement, "operator", operators, path)
    yield from _label_key(requirement.get("key", ""), (*path, "key"))
    if values is UNREAD:
        return
    if operator in ("In", "NotIn") and not values:
        yield Problem((*path, "values"), f"{operator} has no values", "List at least one")
    elif operator in ("Exists", "DoesNotExist") and values:
        yield Problem((*path, "values"), f"{operator} has values", "Drop them, or use In")
    elif operator in ("Gt", "Lt") and len(values) != 1:
        yield Problem((*path, "values"), f"{operator} has {len(values)} values", "Give exactly one")
    for index, value in enumerate(values if label_values else ()):
        yield from _label_value(value, (*path, "values", index))


def _node_term(term: Any, path: Path, required: bool) -> Iterator[Problem]:
    for index, expression in mappings(mapping(term).get("matchExpressions")):
        where = (*path, "matchExpressions", index)
        yield from _requirement(expression, (*_LABEL_OPERATORS, "Gt", "Lt"), where, required)
    for index, field in mappings(mapping(term).get("matchFields")):
        where, values = (*path, "matchFields", index), field.get("values", [])
        yield from _one_of(field, "operator", ("In", "NotIn"), where)
        yield from _one_of(field, "key", ("metadata.name",), where)
        if values is not UNREAD and UNREAD not in values and not (len(values) == 1 and names.is_subdomain(values[0])):
            yield Problem((*where, "values"), "matchFields does not name one node", "Give exactly one node name")


def _selector(fields: Json, name: str, path: Path) -> Iterator[Problem]:
    selector = mapping(fields.get(name))
    yield from _labels(selector.get("matchLabels"), (*path, name, "matchLabels"))
    for index, expression in mappings(selector.get("matchExpressions")):
        yield from _requirement(expression, _LABEL_OPERATORS, (*path, name, "matchExpressions", index))


def _pod_selection(fields: Json, path: Path) -> Iterator[Problem]:
    yield from _selector(fields, "labelSelector", path)
    for name in ("matchLabelKeys", "mismatchLabelKeys"):
        if fields.get(name) and "labelSelector" not in fields:
            yield Problem((*path, name), f"{name} stands without a labelSelector", "Add a labelSelector")
        for index, key in enumerate(sequence(fields.get(name))):
            yield from _label_key(key, (*path, name, index))
    both = set(sequence(fields.get("matchLabelKeys"))).intersection(sequence(fields.get("mismatchLabelKeys")))
    for key in sorted(both - {UNREAD}):
        yield Problem((*path, "matchLabelKeys"), f"{quote(key)} must both match and mismatch", "Keep one")
    if fields.get("topologyKey", "") == "":
        yield Problem((*path, "topologyKey"), "topologyKey is missing", "Name one, such as kubernetes.io/hostname")


def _pod_term(term: Any, path: Path) -> Iterator[Problem]:
    if term is UNREAD:
        return
    yield from _pod_selection(term, path)
    yield from _selector(term, "namespaceSelector", path)
    if term.get("topologyKey"):
        yield from _label_key(term["topologyKey"], (*path, "topologyKey"))
    for index, namespace in enumerate(sequence(term.get("namespaces"))):
        if namespace is not UNREAD and not names.is_namespace(namespace):
            yield Problem((*path, "namespaces", index), f"{quote(namespace)} is not a namespace name", "Correct it")


def _affinity(affinity: Json, path: Path) -> Iterator[Problem]:
    of_nodes = mapping(affinity.get("nodeAffinity"))
    if type(of_nodes.get(REQUIRED)) is dict:
        where = (*path, "nodeAffinity", REQUIRED, "nodeSelectorTerms")
        terms = of_nodes[REQUIRED].get("nodeSelectorTerms", [])
        if terms == []:
            yield Problem(where, "the required node affinity has no nodeSelectorTerms", "Add a term, or drop it")
        for index, term in mappings(terms):
            yield from _node_term(term, (*where, index), required=True)
    for index, preferred in mappings(of_nodes.get(PREFERRED)):
        entry = (*path, "nodeAffinity", PREFERRED, index)
        yield from _within(preferred, "weight", 100, entry)
        yield from _node_term(preferred.get("preference"), (*entry, "preference"), required=False)
    for kind in ("podAffinity", "podAntiAffinity"):
        of_pods = mapping(affinity.get(kind))
        for index, term in mappings(of_pods.get(REQUIRED)):
            yield from _pod_term(term, (*path, kind, REQUIRED, index))
        for index, preferred in mappings(of_pods.get(PREFERRED)):
            entry = (*path, kind, PREFERRED, index)
            yield from _within(preferred, "weight", 100, entry)
            yield from _pod_term(preferred.get("podAffinityTerm", {}), (*entry, "podAffinityTerm"))


def _spread_constraints(constraints: list[Any]) -> Iterator[Problem]:
    seen = set()
    for index, constraint in mappings(constraints):
        path = ("topologySpreadConstraints", index)
        pair = (constraint.get("topologyKey"), constraint.get("whenUnsatisfiable"))
        yield from _within(constraint, "maxSkew", None, path)
        yield from _one_of(constraint, "whenUnsatisfiable", ("DoNotSchedule", "ScheduleAnyway"), path)
        yield from _pod_selection(constraint, path)
        if pair in seen and all(pair):
            yield Problem(path, f"two constraints spread over {quote(pair[0])} in the same way", "Keep one")
        seen.add(pair)
        if "minDomains" in constraint:
            yield from _within(constraint, "minDomains", None, path)
            if pair[1] == "ScheduleAnyway":
                yield Problem((*path, "minDomains"), "minDomains needs DoNotSchedule", "Drop minDomains")
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if policy in constraint:
                yield from _one_of(constraint, policy, ("Honor", "Ignore"), path)
