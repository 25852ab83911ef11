"""Where a gang would land, and the limits that it meets there."""

from webhook.core.k8s.resources import Resources
from webhook.core.model.context import Context
from webhook.core.model.declaration import TASK_GROUPS, VOLCANO_FORMS, Group
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Fit as Fit
from webhook.core.model.landing import Limit
from webhook.core.model.quotas import placeholder_limits, resource_quotas


def assess(gang: Gang, context: Context) -> Fit | None:
    """None where nothing is known of queues or quotas."""
    form = gang.declaration.form
    if form is TASK_GROUPS and context.gangs_disabled:
        return None
    # Most lint runs have no cluster data, and load neither of these.
    landings, quotas, ranges, has_queues = [], [], [], False
    if form is TASK_GROUPS and context.queues:
        from webhook.core.schedulers.yunikorn.landing import landings as in_yunikorn

        landings, has_queues = in_yunikorn(gang, context.queues, context), True
    elif form in VOLCANO_FORMS:
        from webhook.core.schedulers.volcano.landing import landings as in_volcano

        landings = in_volcano(gang, context)
        has_queues = any(landing.queue in context.volcano_queues for landing in landings)
    if context.quotas or context.limit_ranges:
        quotas, ranges = resource_quotas(gang, context), placeholder_limits(gang, context)
    return Fit(landings, quotas, ranges, has_queues) if landings or quotas or ranges or has_queues else None


def largest_fitting(group: Group, ask: Resources, limits: list[Limit]) -> int | None:
    """The most members that the group can have while the others keep theirs. None where nothing bounds it."""
    each = group.size | {"pods": 1}
    own = group.ask()
    bounds = []
    for limit in limits:
        for name, most in limit.maxima.items():
            room = most - ask.get(name, 0) + own.get(name, 0)
            if room < 0 or each.get(name):
                bounds.append(max(room, 0) // (each.get(name) or 1))
    return min(bounds, default=None)


def shrink_advice(gang: Gang, limits: list[Limit], otherwise: str) -> str:
    """Name the one minMember that could be lowered to fit, at the least cost."""
    options = [
        (group.members - most, most, group)
        for group in gang.declaration.groups
        if gang.declaration.form is TASK_GROUPS
        and group.members
        and (most := largest_fitting(group, gang.ask or {}, limits))
    ]
    if not options:
        return f"Ask for less, or {otherwise}"
    _, most, group = min(options, key=lambda option: option[0])
    return f"Lower minMember of {group.label}{gang.count_source} to {most}, or {otherwise}"
