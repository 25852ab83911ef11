"""What there is to say of one gang, as data."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from webhook.core.base.shapes import shared_depth
from webhook.core.k8s.resources import Resources, in_reading_order
from webhook.core.model.admitted import placeholder_limit
from webhook.core.model.charges import Charge, charges_of
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.headroom import Fit, largest_fitting
from webhook.core.model.namespace_limits import placeholder_limits, unstated
from webhook.core.model.queue_assignment import Limit
from webhook.core.schedulers.volcano.devices import device_requests
from webhook.core.schedulers.volcano.scheduler import VOLCANO

_CONTRARY = frozenset(
    (
        "exceeds-quota",
        "invalid-device-request",
        "invalid-placeholder",
        "member-count",
        "no-node-fits",
        "pod-exceeds-placeholder",
        "queue-rejects-gang",
        "reused-app-id",
        "rollout-deadlock",
        "unknown-task-group",
        "unreachable-minimum",
        "unreserved-constraint",
        "wrong-scheduler",
    )
)


class Usage(NamedTuple):
    """One resource against one limit."""

    resource: str
    amount: int
    most: int

    @property
    def share(self) -> float:
        if self.amount > self.most:
            return max(self.amount / self.most, 1.000001) if self.most else float("inf")
        return self.amount / self.most if self.most else 0


class Gauge(NamedTuple):
    limit: Limit
    usages: list[Usage]
    group: Group | None = None  # set where the limit is on one of its placeholders, and not on the ask
    counted: str = ""  # where that is more than the ask


class Devices(NamedTuple):
    name: str
    number: int
    megabytes: int | None  # of each; None where the scheduler misreads them


class Explanation(NamedTuple):
    gang: Gang
    devices: list[Devices]
    rejection: str  # why no queue takes it, whatever its size
    gauges: list[Gauge]
    refuser: str  # what refuses the placeholders, however few
    binding: tuple[Limit, Usage] | None  # the fullest of the limits on the ask
    largest: list[tuple[Group, Fit]]  # the most members that each group could have
    is_contradicted: bool = False  # a finding says that it would not run as a gang, whatever its limits


def explain(gang: Gang, context: Context, broken_rules: Collection[str] = ()) -> Explanation:
    ask = gang.reserved
    if ask is None:
        return Explanation(gang, [], "", [], "", None, [])
    charges, assignments = charges_of(gang, context), gang.assignments or ()
    rejections = [
        each.rejection.reason for each in assignments if each.rejection and not each.rejection.doubtful_outcome
    ]
    on_ask = [
        Gauge(charge.limit, _usages(charge.limit, charge.amounts), counted=_counted(gang, charge)) for charge in charges
    ]
    on_placeholders = [
        Gauge(limit, _usages(limit, placeholder_limit(group, gang.subject, context)), group)
        for limit in placeholder_limits(gang, context)
        for group in gang.declaration.groups
    ]
    single = gang.generated.single if gang.generated else ()
    adjustable = [
        group for group in gang.declaration.groups if not gang.gang_api.is_object and group.name not in single
    ]
    usages = [(gauge.limit, usage) for gauge in on_ask for usage in gauge.usages]
    return Explanation(
        gang,
        _devices(gang) if gang.gang_api.scheduler == VOLCANO.name else [],
        rejections[0] if rejections and len(rejections) == len(assignments) else "",
        [gauge for gauge in on_ask + on_placeholders if gauge.usages],
        _refuser(gang, context, broken_rules),
        max(usages, key=lambda pair: pair[1].share, default=None),
        [(group, fit) for group in adjustable if (fit := largest_fitting(group, charges)) is not None],
        not _CONTRARY.isdisjoint(broken_rules),
    )


def concerned(finding: Finding, gangs: list[Gang]) -> list[Gang]:
    """Of one object's gangs, those whose declaration or pods are written nearest to the finding."""
    path = finding.problem.path

    def nearness(gang: Gang) -> int:
        places = [*gang.paths, *(member.path for member in gang.members if member.subject is gang.subject)]
        return max((shared_depth(place, path) for place in places), default=0)

    depths = list(map(nearness, gangs))
    deepest = max(depths)
    return [gang for gang, depth in zip(gangs, depths, strict=True) if depth == deepest]


def _counted(gang: Gang, charge: Charge) -> str:
    if charge.at_outset is None:
        return ""
    if charge.only:
        return f"{charge.only} only"
    return (
        "placeholders and pods together"
        if gang.gang_api.has_placeholders
        else "all replicas"
        if gang.gang_api.creates_all_pods
        else ""
    )


def _refuser(gang: Gang, context: Context, broken_rules: Collection[str]) -> str:
    if "exceeds-limit-range" in broken_rules:
        return "a LimitRange"
    return "a ResourceQuota" if any(unstated(group, gang, context) for group in gang.declaration.groups) else ""


def _usages(limit: Limit, amounts: Resources) -> list[Usage]:
    names = in_reading_order(limit.maxima.keys() & amounts.keys())
    return [Usage(name, amounts[name], limit.maxima[name]) for name in names]


def _devices(gang: Gang) -> list[Devices]:
    counts = [member.replicas for member in gang.members]
    if not gang.gang_api.is_object:
        counts = [group.members for group in gang.declaration.groups]
    devices: Counter[tuple[str, int | None]] = Counter()
    for member, count in zip(gang.members, counts, strict=True):
        for request in device_requests(member):
            devices[request.name, request.granted_memory] += request.devices * (count or 0)
    return [Devices(name, number, megabytes) for (name, megabytes), number in devices.items() if number]
