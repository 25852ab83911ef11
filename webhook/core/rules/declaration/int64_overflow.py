from collections.abc import Iterator

from webhook.core.base import bounds
from webhook.core.base.problem import Overrun, Problem
from webhook.core.base.text import plain
from webhook.core.k8s.resources import kubernetes_name, spell
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule, every_api

_ALWAYS_FITS = bounds.INT64_MAX // 1000


def _most(declaration: Declaration, resource: str) -> int:
    """The largest total, in our units, that the scheduler's own units can hold."""
    in_millis = declaration.gang_api.counts_in_millis and resource not in ("vcore", "memory", "pods")
    return bounds.INT64_MAX // 1000 if in_millis else bounds.INT64_MAX


def _most_each(declaration: Declaration, resource: str, times: int) -> int:
    most = _most(declaration, resource) // times
    return most // 1000 * 1000 if resource == "vcore" and declaration.gang_api.bounds_whole_cores else most


def check(declaration: Declaration) -> Iterator[Problem]:
    outcome = f"{declaration.gang_api.title} would drop the gang or reserve a wrapped number"
    blamed = set()
    for group in declaration.groups:
        times = max(group.times or 1, 1)
        for resource, size in group.size.items():
            if size * times > _ALWAYS_FITS and size > (most := _most_each(declaration, resource, times)):
                blamed.add(resource)
                amount = group.amount_of(resource)
                cited = group.cite(amount) if amount else f"{group.label}: {plain(kubernetes_name(resource))}"
                factor = f" x {plain(times)} members" if times > 1 else ""
                text = f"{cited}{factor} overflows int64"
                path, remediation = amount.path if amount else group.path, f"Write at most {spell(resource, most)}"
                yield Problem(
                    path, text, remediation, overrun=Overrun(group.name, {resource: size * times}), outcome=outcome
                )
    for resource, total in declaration.ask.items():
        if total > _ALWAYS_FITS and total > _most(declaration, resource) and resource not in blamed:
            text = f"{plain(kubernetes_name(resource))} summed over all {declaration.gang_api.noun}s overflows int64"
            yield Problem((), text, "Ask for less", outcome=outcome)
    for owner, count in declaration.counts:
        if count.value is not None and count.value > bounds.INT32_MAX:
            text = f"{count.cite(owner)} {plain(count.value)} overflows the int32 that holds it"
            overrun = Overrun(count.path, {"pods": count.value})
            yield Problem(count.path, text, f"Write at most {bounds.INT32_MAX}", overrun=overrun, outcome=outcome)


RULE: Rule = Rule(
    name="int64-overflow",
    severity="error",
    summary="An amount, a group's total or the gang's total is too large for the scheduler's 64-bit integers.",
    why="""YuniKorn up to 1.9.0 reserves the number that the overflow leaves, and later versions drop the gang. Both
    schedulers count cpu in thousandths, so it overflows a thousand times sooner. Volcano does the same for every
    resource except memory and pods.""",
    example='{"name": "workers", "minMember": 4, "minResource": {"memory": "4Ei"}}',
    instead='{"name": "workers", "minMember": 4, "minResource": {"memory": "4Gi"}}',
    covers=every_api,
    voids_ask=True,
    on_declaration=check,
)
