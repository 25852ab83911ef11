"""What each limit charges a gang. A queue charges the ask, and a ResourceQuota charges every pod that exists."""

from collections.abc import Mapping
from typing import NamedTuple

from webhook.core.k8s.resources import Resources, add, least_total, raise_to
from webhook.core.model.admitted import admitted_limit, placeholder_limit, placeholder_request
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration, Group
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import MUST_BE_STATED, QuotaLimit, resource_quotas
from webhook.core.model.podset import PodSet
from webhook.core.model.queue_assignment import Limit
from webhook.core.model.quota_scopes import ScopeFacts, placeholder_traits

_ONE_POD = {"pods": 1}


class GroupCharge(NamedTuple):
    """The part of a charge that goes with one group's size."""

    per_member: Resources
    per_pod: Resources = {}  # noqa: RUF012 (never mutated)
    pods: int = 0  # the real pods, where they count apart from the members


class Charge(NamedTuple):
    limit: Limit
    amounts: Resources
    shares: Mapping[str, GroupCharge]  # by group name
    # Set for a ResourceQuota: what must fit before any member runs.
    at_outset: Resources | None = None
    only: str = ""  # "placeholders" or "pods", where a quota's scopes leave the others out

    @property
    def is_over(self) -> bool:
        return bool(self.limit.overrun(self.amounts))


def charge_of_ask(declaration: Declaration, limit: Limit) -> Charge:
    return Charge(
        limit, declaration.ask, {group.name: GroupCharge(group.size | _ONE_POD) for group in declaration.groups}
    )


def charges_of(gang: Gang, context: Context) -> list[Charge]:
    """The charges under its queue's limits, and then under its namespace's quotas. The gang must have an ask."""
    assignment = gang.assignment
    charges = [_on_queue(gang, limit, context) for limit in (assignment.limits if assignment else ())]
    for quota in resource_quotas(gang, context):
        meter = _QuotaMeter(quota, context)
        charge = _with_placeholders(gang, meter) if gang.gang_api.has_placeholders else _of_pods(gang, meter)
        if not quota.scopes or any(charge.amounts.values()):
            charges.append(charge)
    return charges


def charges_in_upgrade(gang: Gang, context: Context, keeps_replicas: bool) -> list[Charge]:
    """A new gang's minimum, beside the pods of the old one. Those are its replicas, or at least its minimum."""
    assignment = gang.assignment
    on_queue = [QuotaLimit(limit, False, ()) for limit in (assignment.limits if assignment else ()) if not limit.doubt]
    charges = []
    for quota in on_queue + resource_quotas(gang, context):
        meter = _QuotaMeter(quota, context)
        minimum = meter.least(gang.ask or {}) if meter.counts_all(gang) else {}
        amounts: Resources = {}
        for member in gang.members if keeps_replicas else ():
            add(amounts, meter.pod(member), _count(member))
        raise_to(amounts, minimum)
        add(amounts, minimum)
        charges.append(Charge(quota.limit, amounts, {}))
    return charges


def _on_queue(gang: Gang, limit: Limit, context: Context) -> Charge:
    if not (gang.gang_api.has_placeholders and context.limit_ranges):
        return charge_of_ask(gang.declaration, limit)
    # The ask is what the declaration says, but the placeholders are placed with their defaults.
    amounts: Resources = {}
    shares = {}
    for group in gang.declaration.groups:
        shares[group.name] = GroupCharge(placeholder_request(group, gang.subject, context) | _ONE_POD)
        add(amounts, shares[group.name].per_member, group.members or 0)
    return Charge(limit, amounts, shares)


class _QuotaMeter(NamedTuple):
    """Measures pods as one quota counts them. A pod outside the quota's scopes counts as nothing."""

    quota: QuotaLimit
    context: Context

    def placeholder(self, group: Group, gang: Gang) -> Resources:
        return self.member(group, gang) if self.quota.counts_placeholder(group, gang, self.context) else {}

    def unseen_pod(self, group: Group, gang: Gang) -> Resources:
        """The size of a pod that is not among the objects. All that is known of it is what its group declares."""
        scopes = self.quota.scopes
        if scopes and not ScopeFacts(placeholder_traits(group, gang, self.context).is_best_effort).meet(scopes):
            return {}
        return self.member(group, gang)

    def member(self, group: Group, gang: Gang) -> Resources:
        size_of = placeholder_limit if self.quota.counts_limits else placeholder_request
        return size_of(group, gang.subject, self.context) | _ONE_POD

    def counts_all(self, gang: Gang) -> bool:
        quota, members = self.quota, gang.members
        return not quota.scopes or (bool(members) and all(quota.counts_pod(each, self.context) for each in members))

    def pod(self, pod_set: PodSet) -> Resources:
        if not self.quota.counts_pod(pod_set, self.context):
            return {}
        size = self.least(pod_set.request or {}) | _ONE_POD
        if self.quota.counts_limits:
            raise_to(size, admitted_limit(pod_set, self.context))
        return size

    def least(self, request: Resources) -> Resources:
        """The quota takes a pod only with a limit, and that is no less than its request."""
        if self.quota.counts_limits:
            return {name: amount for name, amount in request.items() if name in MUST_BE_STATED}
        return dict(request)


def _count(pod_set: PodSet) -> int:
    """The number of pods at the start, without those that an autoscaler may add."""
    count = pod_set.replicas if pod_set.initial_replicas is None else pod_set.initial_replicas
    return 1 if count is None else max(count, 0)


def _with_placeholders(gang: Gang, meter: _QuotaMeter) -> Charge:
    """Real pods wait beside the placeholders, and each is counted from its creation."""
    amounts: Resources = {}
    at_outset: Resources = {}
    shares = {}
    for name, outside in gang.demands.items():
        if name not in gang.declaration.by_name:
            for pod_set in outside.pod_sets:
                add(amounts, meter.pod(pod_set), 0 if pod_set.is_outsider else _count(pod_set))
    for group in gang.declaration.groups:
        placeholder, members = meter.placeholder(group, gang), group.members or 0
        add(amounts, placeholder, members)
        add(at_outset, placeholder, members)
        demand = gang.demands.get(group.name)
        pod_sets = demand.pod_sets if demand else ()
        largest: Resources = {} if pod_sets else meter.unseen_pod(group, gang)
        pods = 0
        for pod_set in pod_sets:
            size = meter.pod(pod_set)
            if size and not pod_set.sized:
                raise_to(size, meter.member(group, gang))
            count = _beside_placeholders(pod_set, members)
            add(amounts, size, count)
            add(at_outset, size, 0 if pod_set.start.waits else count)
            raise_to(largest, size)
            pods += count
        is_gradual = any(each.start.one_by_one or each.start.after_finished for each in pod_sets)
        # A group with more members than known pods is taken to get the rest from workloads that are not in sight.
        if not is_gradual and not (demand and demand.replicas) and pods < members:
            add(amounts, largest, members - pods)
            if pod_sets and not any(each.start.waits for each in pod_sets):
                add(at_outset, largest, members - pods)
            pods = members
        shares[group.name] = GroupCharge(placeholder) if is_gradual else GroupCharge(placeholder, largest, pods)
    charge = Charge(meter.quota.limit, amounts, shares, at_outset)
    return _in_scope(charge, gang) if meter.quota.scopes else charge


def _in_scope(charge: Charge, gang: Gang) -> Charge:
    placeholders = sum(group.members or 0 for group in gang.declaration.groups if charge.shares[group.name].per_member)
    if not placeholders:
        return charge._replace(at_outset={}, only="pods")
    return charge._replace(only="placeholders") if placeholders == charge.amounts.get("pods") else charge


def _beside_placeholders(pod_set: PodSet, members: int) -> int:
    count = _count(pod_set)
    if pod_set.start.one_by_one:
        # Each has replaced a placeholder before the next is created.
        return min(count, max(count - members, 1))
    # Pods that wait for others to finish come only after those have given their quota back.
    return 0 if pod_set.start.after_finished else count


def _of_pods(gang: Gang, meter: _QuotaMeter) -> Charge:
    """The pods that the gang cannot do without."""
    ask, groups = gang.ask or {}, gang.declaration.groups
    sizes = [(meter.pod(each), _count(each)) for each in gang.members]
    amounts = meter.least(ask) if meter.counts_all(gang) else {}
    shares = {}
    if gang.gang_api.creates_all_pods:
        amounts = {}
        for member, (size, count) in zip(gang.members, sizes, strict=True):
            add(amounts, size, count)
            shares[member.name] = GroupCharge({}, size, count)
    elif len(groups) == len(sizes) == 1 and not gang.gang_api.is_object:
        shares[groups[0].name] = GroupCharge(sizes[0][0])
        raise_to(amounts, {name: amount * ask["pods"] for name, amount in sizes[0][0].items()})
    else:
        raise_to(amounts, {name: least_total(sizes, name, ask["pods"]) for name in meter.quota.limit.maxima})
    return Charge(meter.quota.limit, amounts, shares, amounts)
