"""A gang's pods that the API server would refuse to create, though it accepts the workload that makes them."""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, mappings
from webhook.core.base.text import listing, plain, quote
from webhook.core.k8s.defaults import range_amounts
from webhook.core.k8s.pods import container_request
from webhook.core.k8s.resources import Resources, exceeded, kubernetes_name, raise_to, read_resources, spell
from webhook.core.model.admitted import admitted_limit, defaults_in
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import MUST_BE_STATED, resource_quotas, unstated
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import WorkloadView

_REFUSED = "the API server would refuse the gang's pods"


class _Container(NamedTuple):
    """With the defaults of its namespace."""

    label: str
    path: Path
    requests: Resources
    limits: Resources
    defaulted: set[str]  # the resources whose limit is a default


def check_quotas(view: WorkloadView) -> Iterator[Problem]:
    context, gangs = view.context, view.gangs or view.joined
    if view.workload.subject.namespace_key not in context.quotas:
        return
    # Placeholders that leave a resource out have a finding of their own.
    if any(unstated(group, gang, context) for gang in gangs for group in gang.declaration.groups):
        return
    # Where the pods' PodGroup is not at hand, any gang of theirs leads to the quotas of their namespace.
    quotas = resource_quotas(Gang(view.workload, Declaration(view.scheduler.gang_apis[0], []), (), [], {}), context)
    for pod_set in _complete_members(view):
        problems = (
            Problem(
                each.path,
                f"{each.label} has no {field[:-1]} for {names}, which it must state under ResourceQuota {quote(name)}",
                f"Add that under resources.{field}, or give the namespace a LimitRange with defaults",
                outcome=_REFUSED,
            )
            for quota in quotas
            if quota.counts_pod(pod_set, context)
            for name, field in [(quota.limit.key.name, "limits" if quota.counts_limits else "requests")]
            for each in _containers(pod_set, context)
            if (names := _lacking(quota.limit.maxima, each.limits if quota.counts_limits else each.requests))
        )
        if problem := next(problems, None):
            yield problem


def _lacking(maxima: Resources, stated: Resources) -> str:
    return listing(kubernetes_name(name) for name in MUST_BE_STATED if name in maxima and name not in stated)


def check_limit_ranges(view: WorkloadView) -> Iterator[Problem]:
    """These are warnings, since a mutating webhook may still resize the pods."""
    ranges = view.context.limit_ranges.get(view.workload.subject.namespace_key)
    if not ranges:
        return
    items = [(name, item) for name, listed in ranges.items() for _, item in mappings(listed)]
    for pod_set in _complete_members(view):
        containers = _containers(pod_set, view.context)
        problems: list[Problem] = []
        for name, item in items:
            if item.get("type") == "Container":
                problems += [problem for each in containers for problem in _out_of_range(each, name, item)]
            elif item.get("type") == "Pod":
                whole = _Container(pod_set.label, pod_set.path, {}, admitted_limit(pod_set, view.context), set())
                problems += _out_of_range(whole, name, item)
        # A pod that is out of range takes its placeholder out of range too, which is reported.
        if problems and view.scheduler.gang_apis[0].has_placeholders:
            continue
        problems += [problem for each in containers for problem in _above_default_limit(each)]
        for problem in problems[:1]:
            yield problem._replace(outcome=_REFUSED, doubtful=True)


def _above_default_limit(container: _Container) -> Iterator[Problem]:
    for resource in exceeded(container.requests, container.limits):
        if resource in container.defaulted:
            name, asked = plain(kubernetes_name(resource)), spell(resource, container.requests[resource])
            default = spell(resource, container.limits[resource])
            fact = f"{container.label} requests {name} {asked}, above the LimitRange's default limit of {default}"
            yield Problem(container.path, fact, f"Give it a {name} limit of {asked} or more")


def _out_of_range(container: _Container, name: str, item: Json) -> Iterator[Problem]:
    peak = dict(container.limits)
    raise_to(peak, container.requests)
    for field, amounts, sign, words, advice in (
        ("max", peak, 1, "over the maximum", "at most"),
        ("min", container.requests, -1, "under the minimum", "at least"),
    ):
        for resource, bound in range_amounts(item, field).items():
            if sign * (amounts.get(resource, bound) - bound) > 0:
                has = f"{container.label} has {plain(kubernetes_name(resource))} {spell(resource, amounts[resource])}"
                fact = f"{has}, {words} of LimitRange {quote(name)}"
                yield Problem(container.path, fact, f"Give it {advice} {spell(resource, bound)}")


def _complete_members(view: WorkloadView) -> list[PodSet]:
    """Those whose template says all about their resources. A pod itself gets the API server's own answer."""
    workload, subject = view.workload, view.workload.subject
    is_elsewhere = subject.joins_owner or workload.is_training_runtime or subject.is_pod
    # Spark works out its pods' resources, and some releases of Trainer replace them.
    if is_elsewhere or workload.runtime_ref or any(each.starts_others for each in workload.pod_sets):
        return []
    return [
        each
        for each in view.members()
        if each.request is not None
        and each.replicas != 0
        and not (each.has_hidden_metadata or each.spec.get("resources"))
    ]


def _containers(pod_set: PodSet, context: Context) -> list[_Container]:
    defaults, containers = defaults_in(pod_set.subject, context), []
    for field in ("containers", "initContainers"):
        for index, container in mappings(pod_set.spec.get(field)):
            try:
                requests, limits = container_request(container), read_resources(dig(container, "resources", "limits"))
            except ValueError:
                continue
            if not pod_set.holds_unknown(container.get("resources")):
                label, path = f"container {quote(container.get('name'))}", (*pod_set.path, "spec", field, index)
                defaulted = defaults.limits.keys() - limits.keys()
                containers.append(
                    _Container(label, path, defaults.requests | requests, defaults.limits | limits, defaulted)
                )
    return containers
