"""Which pods a ResourceQuota with scopes counts. Where that cannot be told, it is taken not to."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, integer, mapping, mappings, sequence, string
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.pods import pod_request
from webhook.core.k8s.resources import Resources
from webhook.core.model.admitted import admitted_limit, is_admitted, placeholder_request
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet


class ScopeFacts(NamedTuple):
    """What scopes ask of a pod. Each is None where it is unknown."""

    is_best_effort: bool | None
    priority_class: str | None = None
    is_terminating: bool | None = None
    looks_across: bool | None = None  # it has an affinity to the pods of other namespaces

    def meet(self, scopes: Sequence[Json]) -> bool:
        return all(map(self._meet, scopes))

    def _meet(self, scope: Json) -> bool:
        name = string(scope.get("scopeName"))
        if name == "PriorityClass":
            return self.priority_class is not None and _selects(scope, self.priority_class)
        return {
            "BestEffort": self.is_best_effort is True,
            "NotBestEffort": self.is_best_effort is False,
            "Terminating": self.is_terminating is True,
            "NotTerminating": self.is_terminating is False,
            "CrossNamespacePodAffinity": self.looks_across is True,
        }.get(name, False)


def pod_traits(pod_set: PodSet, context: Context) -> ScopeFacts:
    deadline = pod_set.spec.get("activeDeadlineSeconds")
    is_terminating: bool | None = deadline is not None
    if pod_set.has_hidden_metadata if deadline is None else integer(deadline) is None:
        is_terminating = None
    return ScopeFacts(
        _is_best_effort(pod_set, context), _priority_class(pod_set), is_terminating, _looks_across(pod_set.spec)
    )


def placeholder_traits(group: Group, gang: Gang, context: Context) -> ScopeFacts:
    """A placeholder has no deadline, and takes the priority class of the application's first pod."""
    classes = {_priority_class(each) for each in gang.members if not (each.start.waits or each.is_outsider)}
    is_best_effort = not _has_compute(placeholder_request(group, gang.subject, context))
    return ScopeFacts(is_best_effort, classes.pop() if len(classes) == 1 else None, False, _looks_across(group.fields))


def _selects(scope: Json, priority_class: str) -> bool:
    values = list(map(string, sequence(scope.get("values"))))
    return {
        "In": priority_class in values,
        "NotIn": priority_class not in values and not any(map(is_template, values)),
        "Exists": bool(priority_class),
        "DoesNotExist": not priority_class,
    }.get(string(scope.get("operator")), False)


def _priority_class(pod_set: PodSet) -> str | None:
    """The API server gives the cluster's default class to a pod that names none."""
    name = string(pod_set.spec.get("priorityClassName"))
    return name if is_admitted(pod_set) or (name and not pod_set.is_unknown(name)) else None


def _has_compute(size: Resources) -> bool:
    return bool(size.get("vcore") or size.get("memory"))


def _is_best_effort(pod_set: PodSet, context: Context) -> bool | None:
    # Overhead has no say in it.
    request = pod_request(pod_set.spec | {"overhead": {}}) if "overhead" in pod_set.spec else pod_set.request
    if _has_compute(request or {}) or _has_compute(admitted_limit(pod_set, context)):
        return False
    may_grow = not is_admitted(pod_set) and (pod_set.has_own_app_id or pod_set.has_hidden_metadata)
    return None if request is None or may_grow or _has_compute(pod_set.request or {}) else True


def _looks_across(spec: Json) -> bool:
    terms: list[Json] = []
    for field in ("podAffinity", "podAntiAffinity"):
        for listed in mapping(dig(spec, "affinity", field)).values():
            terms += [mapping(each.get("podAffinityTerm")) or each for _, each in mappings(listed)]
    return any(term.get("namespaces") or term.get("namespaceSelector") is not None for term in terms)
