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
from webhook.core.model.headroom import largest_fitting
from webhook.core.model.namespace_limits import placeholder_limits, unstated
from webhook.core.model.queue_assignment import Limit
from webhook.core.schedulers.volcano.devices import device_requests
from webhook.core.schedulers.volcano.scheduler import VOLCANO

# A gang that breaks one of these would not run as a gang, even if it is within its limits.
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


class Explanation:
    """For a gang that reserves something. `broken_rules` are those with a finding on it."""

    def __init__(self, gang: Gang, context: Context, broken_rules: Collection[str] = ()) -> None:
        charges, groups = charges_of(gang, context), gang.declaration.groups
        on_ask = [
            Gauge(each.limit, _usages(each.limit, each.amounts), counted=_counted(gang, each)) for each in charges
        ]
        on_placeholders = [
            Gauge(limit, _usages(limit, placeholder_limit(group, gang.subject, context)), group)
            for limit in placeholder_limits(gang, context)
            for group in groups
        ]
        self.gauges = [gauge for gauge in on_ask + on_placeholders if gauge.usages]
        usages = [(gauge.limit, usage) for gauge in on_ask for usage in gauge.usages]
        self.tightest = max(usages, key=lambda pair: pair[1].share, default=None)
        single = gang.generated.single if gang.generated else ()
        adjustable = [group for group in groups if not gang.gang_api.is_object and group.name not in single]
        self.largest_fits = [(group, fit) for group in adjustable if (fit := largest_fitting(group, charges))]
        self.devices = _devices(gang) if gang.gang_api.scheduler == VOLCANO.name else {}
        rejections = [each.rejection for each in gang.assignments or ()]
        reasons = [each.reason for each in rejections if each and not each.doubtful_outcome]
        # Why no queue takes it, and what refuses its placeholders, whatever its size.
        self.rejection = reasons[0] if reasons and len(reasons) == len(rejections) else ""
        self.refuser = _refuser(gang, context, broken_rules)
        self.is_contradicted = not _CONTRARY.isdisjoint(broken_rules)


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
    if gang.gang_api.has_placeholders:
        return "placeholders and pods together"
    return "all replicas" if gang.gang_api.creates_all_pods else ""


def _refuser(gang: Gang, context: Context, broken_rules: Collection[str]) -> str:
    if "exceeds-limit-range" in broken_rules:
        return "a LimitRange"
    return "a ResourceQuota" if any(unstated(group, gang, context) for group in gang.declaration.groups) else ""


def _usages(limit: Limit, amounts: Resources) -> list[Usage]:
    names = in_reading_order(limit.maxima.keys() & amounts.keys())
    return [Usage(name, amounts[name], limit.maxima[name]) for name in names]


def _devices(gang: Gang) -> dict[tuple[str, int | None], int]:
    """Their number, by name and by the megabytes of each. Those are None where the scheduler misreads them."""
    counts = [member.replicas for member in gang.members]
    if not gang.gang_api.is_object:
        counts = [group.members for group in gang.declaration.groups]
    devices: Counter[tuple[str, int | None]] = Counter()
    for member, count in zip(gang.members, counts, strict=True):
        for request in device_requests(member):
            devices[request.name, request.granted_memory] += request.devices * (count or 0)
    return {kind: number for kind, number in devices.items() if number}
