"""How large a gang may be under some limits."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.text import sentence
from webhook.core.model.charges import Charge, GroupCharge, charge_of_ask
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.layout import SEPARATOR
from webhook.core.model.queue_assignment import Limit

_NO_CHARGE = GroupCharge({})


class Fit(NamedTuple):
    members: int
    cuts_pods: bool = False  # it fits only if the group also runs no more pods than that


def largest_fitting(group: Group, charges: Sequence[Charge]) -> Fit | None:
    """The most members that the group can have while the others keep theirs. None where nothing bounds it."""
    members, pods = group.members or 0, 0
    with_as_many: list[int] = []  # the bounds with one real pod for each member
    with_all: list[int] = []  # and with the real pods that there are now
    for charge in charges:
        share = charge.shares.get(group.name, _NO_CHARGE)
        pods = max(pods, share.pods)
        for name, most in charge.limit.maxima.items():
            per_member, per_pod = share.per_member.get(name, 0), share.per_pod.get(name, 0)
            beside_pods = most - charge.amounts.get(name, 0) + per_member * members
            room = beside_pods + per_pod * share.pods
            if room < 0 or per_member or per_pod:
                with_as_many.append(max(room, 0) // (per_member + per_pod or 1))
            if beside_pods < 0 or per_member:
                with_all.append(max(beside_pods, 0) // (per_member or 1))
    if not with_as_many:
        return None
    most, beside_all = min(with_as_many), min(with_all, default=pods)
    if most >= pods or not most:
        return Fit(most)
    # A minimum that is already below the number of pods may go lower. One that equals it should keep doing so.
    is_enough = beside_all > 0 and (members < pods or beside_all == most)
    return Fit(beside_all) if is_enough else Fit(most, cuts_pods=True)


def ranks_field(gang: Gang, group: Group) -> str:
    """What to lower in place of the group's minimum, where its framework needs every pod. Otherwise empty."""
    demand = gang.demands.get(group.name)
    return demand.pod_sets[0].ranks_field if demand and len(demand.pod_sets) == 1 else ""


def minimum_field(gang: Gang) -> tuple[str, str]:
    """The field that sets a group's minimum, and the words that tell where an operator takes its value from."""
    return gang.gang_api.count_source or "minMember", f" ({gang.generated.count_source})" if gang.generated else ""


def shrinking(gang: Gang, charges: Sequence[Charge]) -> str:
    """The one change of a group that would fit at the least cost, as advice in lower case. Empty if there is none."""
    options = [
        (group.members - fit.members, fit, group)
        for group in gang.declaration.groups
        if group.members and not gang.gang_api.is_object and (fit := largest_fitting(group, charges)) and fit.members
    ]
    if not options:
        return ""
    cost, fit, group = min(options, key=lambda option: option[0])
    if gang.generated and SEPARATOR in group.name:  # no setting sizes one part of a role
        return ""
    if field := ranks_field(gang, group):
        return f"lower {field} to {fit.members}" + ("" if gang.generated else f", with minMember of {group.label}")
    if cost <= 0:
        return f"run at most {fit.members} pods of {group.label}"
    pods = " and its pods" if fit.cuts_pods else ""
    field, source = minimum_field(gang)
    return f"lower {field} of {group.label}{source}{pods} to {fit.members}"


def shrink_advice(gang: Gang, limits: list[Limit], otherwise: str) -> str:
    """The remediation for an ask that is over these limits: how to shrink it, or `otherwise`."""
    charges = [charge_of_ask(gang.declaration, limit) for limit in limits if gang.gang_api.has_placeholders]
    return sentence(f"{shrinking(gang, charges) or 'ask for less'}, or {otherwise}")
