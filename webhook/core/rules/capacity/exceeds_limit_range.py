from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem
from webhook.core.base.shapes import Json
from webhook.core.base.text import plain, quote
from webhook.core.k8s.resources import Resources, kubernetes_name, spell
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import range_amounts, range_items
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if not context.limit_ranges or gang.new_reservation is None:
        return
    items = range_items(gang, context)
    # The API server fills in what a container leaves out, from any of these.
    defaulted = {
        resource
        for _, item in items
        if item.get("type") == "Container"
        for field in ("default", "defaultRequest", "max", "min")
        for resource in range_amounts(item, field)
    }
    for group in gang.declaration.groups:
        for name, item in items:
            for resource, breach, mend, distance in _breaches(group.size, item, defaulted):
                amount = group.amount_of(resource)
                cited = group.cite(amount) if amount else f"{group.label}: {plain(kubernetes_name(resource))}"
                text = (
                    f"{cited} {breach} of LimitRange {quote(name)}; the placeholders would be refused, "
                    "so there would be no gang"
                )
                path = amount.path if amount else (*group.path, "minResource")
                overrun = Overrun((gang.app_id, group.name, name, breach), {resource: distance})
                yield gang.anchor(Problem(path, text, mend, overrun=overrun))


def _breaches(size: Resources, item: Json, defaulted: set[str]) -> Iterator[tuple[str, str, str, int]]:
    for field, title in (("min", "minimum"), ("max", "maximum"), ("maxLimitRequestRatio", "ratio")):
        for resource, bound in range_amounts(item, field).items():
            amount, spelled = size.get(resource), spell(resource, bound)
            if amount is None:
                if resource not in defaulted:
                    yield resource, f"is missing, but needed for the {title}", "Add it to minResource", 0
            elif field == "min" and amount < bound:
                yield resource, f"is under the minimum {spelled}", f"Write at least {spelled}", bound - amount
            elif field == "max" and amount > bound:
                yield resource, f"is over the maximum {spelled}", f"Write at most {spelled}", amount - bound
            elif title == "ratio" and amount == 0:
                yield resource, "is zero, which breaks the ratio", "Write more than 0", 0


RULE = Rule(
    name="exceeds-limit-range",
    severity="error",
    summary="A LimitRange in the namespace would refuse the placeholder pods.",
    why="""A placeholder is one container whose requests and limits are the whole minResource. It can break
    a per-container maximum that each of the real pod's containers keeps. The application then runs
    without a gang.""",
    example='# the LimitRange has max: {cpu: 8}\n"minResource": {"cpu": "12"}',
    instead='"minResource": {"cpu": "8"}',
    reads_cluster=True,
    on_gang=check,
)
