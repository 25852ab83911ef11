"""How large a gang may be under some limits."""

from webhook.core.k8s.resources import Resources
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Limit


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
        if gang.form.has_placeholders and group.members and (most := largest_fitting(group, gang.ask or {}, limits))
    ]
    if not options:
        return f"Ask for less, or {otherwise}"
    _, most, group = min(options, key=lambda option: option[0])
    return f"Lower minMember of {group.label}{gang.count_source} to {most}, or {otherwise}"
