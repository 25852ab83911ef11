from collections.abc import Iterator
from typing import NamedTuple

from webhook.core.base.problem import Overrun, Problem
from webhook.core.base.shapes import Json, mapping, string
from webhook.core.base.text import plain, quote
from webhook.core.k8s import quantity
from webhook.core.k8s.defaults import Defaults, range_amounts, range_defaults
from webhook.core.k8s.pods import pod_limit
from webhook.core.k8s.resources import Resources, exceeded, kubernetes_name, spell
from webhook.core.model.admitted import admitted_limit
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import range_items
from webhook.core.rules.rule import Rule, every_api

_MOST_ORDERS = 8


class _Breach(NamedTuple):
    resource: str
    field: str  # of the LimitRange
    words: str
    remediation: str
    distance: int = 0


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if not context.limit_ranges or gang.new_reservation is None or not (items := range_items(gang, context)):
        return
    problems = list(_of_placeholders(gang, items, context))
    yield from problems or _of_pods(gang, items, context)


def _of_placeholders(gang: Gang, items: list[tuple[str, Json]], context: Context) -> Iterator[Problem]:
    # The API server takes a default from whichever LimitRange it meets first.
    ranges = list(context.limit_ranges[gang.subject.namespace_key].values())
    orders = [range_defaults([first, *ranges]) for first in ranges[:_MOST_ORDERS]]
    for group in gang.declaration.groups:
        said = set()
        for name, item in items:
            outcomes = [{each.resource: each for each in _breaches(group.size, item, order)} for order in orders]
            for resource, breach in {key: each for found in outcomes for key, each in found.items()}.items():
                is_sure = all(resource in found for found in outcomes)
                if (resource, True) in said or (resource, is_sure) in said:
                    continue
                said.add((resource, is_sure))
                amount = group.amount_of(resource)
                cited = group.cite(amount) if amount else f"{group.label}: {plain(kubernetes_name(resource))}"
                text = f"{cited} {breach.words} of LimitRange {quote(name)}"
                outcome = f"the placeholders {'would' if is_sure else 'may'} be refused, so there would be no gang"
                path = amount.path if amount else (*group.path, "minResource")
                overrun = Overrun(
                    (gang.app_id, group.name, name, breach.field, amount is None), {resource: breach.distance}
                )
                yield gang.anchor(
                    Problem(path, text, breach.remediation, doubtful=not is_sure, overrun=overrun, outcome=outcome)
                )


def _breaches(size: Resources, item: Json, defaults: Defaults) -> Iterator[_Breach]:
    """A placeholder's requests and limits are both its size, and defaults fill in the rest."""
    requests, limits = defaults.requests | size, defaults.limits | size
    for field, title in (("min", "minimum"), ("max", "maximum"), ("maxLimitRequestRatio", "ratio")):
        is_ratio = field == "maxLimitRequestRatio"
        for resource, bound in range_amounts(item, field).items():
            request, limit, spelled = requests.get(resource), limits.get(resource), spell(resource, bound)
            if request is None or (limit is None and field != "min"):
                yield _Breach(resource, field, f"is missing, but needed for the {title}", "Add it to minResource")
                continue
            limit = request if limit is None else limit
            verb = "Write" if resource in size else "Add it to minResource, with"
            if field == "min" and request < bound:
                words = f"{_is(resource, size, request)} under the minimum {spelled}"
                yield _Breach(resource, field, words, f"{verb} at least {spelled}", bound - request)
            elif field == "max" and limit > bound:
                words = f"{_is(resource, size, limit)} over the maximum {spelled}"
                yield _Breach(resource, field, words, f"{verb} at most {spelled}", limit - bound)
            elif is_ratio and request == 0:
                yield _Breach(resource, field, "is zero, which breaks the ratio", f"{verb} more than 0")
            elif is_ratio and resource not in size and limit * quantity.NANO > request * _ratio(item, resource):
                yield _Breach(resource, field, "is missing, and its defaults break the ratio", "Add it to minResource")


def _is(resource: str, size: Resources, amount: int) -> str:
    return "is" if resource in size else f"defaults to {spell(resource, amount)}, which is"


def _ratio(item: Json, resource: str) -> int:
    """In billionths, since range_amounts rounds a fraction up."""
    return quantity.parse(string(mapping(item["maxLimitRequestRatio"]).get(kubernetes_name(resource))) or "0")


def _of_pods(gang: Gang, items: list[tuple[str, Json]], context: Context) -> Iterator[Problem]:
    """A sidecar's default limit can take a pod over a maximum that the pod, as written, keeps."""
    maxima = [(name, range_amounts(item, "max")) for name, item in items if item.get("type") == "Pod"]
    is_doubtful = len(context.limit_ranges[gang.subject.namespace_key]) > 1 or gang.workload.operator is not None
    for pod_set in gang.members if maxima else ():
        if pod_set.subject is not gang.subject:
            continue
        limit, stated = admitted_limit(pod_set, context), pod_limit(pod_set.spec, {})
        for name, most in maxima:
            for resource in exceeded(limit, most):
                if stated.get(resource, 0) <= most[resource]:
                    text = (
                        f"with its defaults, {pod_set.label} has a limit of {plain(kubernetes_name(resource))} "
                        f"{spell(resource, limit[resource])}, over the maximum {spell(resource, most[resource])} of "
                        f"LimitRange {quote(name)}"
                    )
                    outcome = "the API server would refuse it"
                    overrun = Overrun((pod_set.path, name), {resource: limit[resource] - most[resource]})
                    remediation = "State a lower limit on each container"
                    yield Problem(
                        pod_set.path,
                        text,
                        remediation,
                        on_key=True,
                        doubtful=is_doubtful,
                        overrun=overrun,
                        outcome=outcome,
                    )


RULE: Rule = Rule(
    name="exceeds-limit-range",
    severity="error",
    summary="A LimitRange would refuse the gang's placeholders or its pods.",
    why="""A placeholder is one container that requests the whole minResource. So it can break a maximum per
    container that the real pod's containers all keep, and YuniKorn then runs the application without a gang. The
    LimitRange's defaults fill in what a group or a container leaves out, and can break a bound as well.

    The rule only warns of a request above the default limit, and of a PodGroup's pods that are out of range, since
    a mutating webhook may still resize them. It also only warns if several LimitRanges have different defaults and
    only some of them would cause a refusal.""",
    example='# the LimitRange has max: {cpu: 8}\n"minResource": {"cpu": "12"}',
    instead='"minResource": {"cpu": "8"}',
    covers=every_api,
    reads_cluster=True,
    on_gang=check,
)
