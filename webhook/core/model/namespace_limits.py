"""ResourceQuotas and LimitRanges, as limits on a gang."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, mappings
from webhook.core.base.text import quote
from webhook.core.k8s.defaults import range_amounts
from webhook.core.k8s.resources import Resources, is_bytes, readable_resources
from webhook.core.model.admitted import placeholder_limit, placeholder_request
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.queue_assignment import Limit, LimitKey
from webhook.core.model.quota_scopes import placeholder_traits, pod_traits

# Where a quota names one of these, every container must state it.
MUST_BE_STATED = ("vcore", "memory")


class QuotaLimit(NamedTuple):
    """What one ResourceQuota allows of the pods' requests, or of their limits."""

    limit: Limit
    counts_limits: bool
    scopes: Sequence[Json]

    def counts_pod(self, pod_set: PodSet, context: Context) -> bool:
        return not self.scopes or pod_traits(pod_set, context).meet(self.scopes)

    def counts_placeholder(self, group: Group, gang: Gang, context: Context) -> bool:
        return not self.scopes or placeholder_traits(group, gang, context).meet(self.scopes)


def resource_quotas(gang: Gang, context: Context) -> list[QuotaLimit]:
    quotas = []
    for name, facts in context.quotas.get(gang.subject.namespace_key, {}).items():
        for counts_limits, title in ((False, "ResourceQuota"), (True, "the limits.* of ResourceQuota")):
            if maxima := _maxima(facts["hard"], counts_limits):
                key = LimitKey("quota-limits" if counts_limits else "quota-requests", name)
                limit = Limit(key, f"{title} {quote(name)}", maxima, rejects=False)
                quotas.append(QuotaLimit(limit, counts_limits, facts["scopes"]))
    return quotas


def unstated(group: Group, gang: Gang, context: Context) -> dict[str, Limit]:
    """The resources for whose absence a quota refuses the group's placeholders, each with that quota."""
    lacking: dict[str, Limit] = {}
    for quota in resource_quotas(gang, context) if gang.gang_api.has_placeholders else ():
        if quota.counts_placeholder(group, gang, context):
            size = (placeholder_limit if quota.counts_limits else placeholder_request)(group, gang.subject, context)
            lacking |= {name: quota.limit for name in MUST_BE_STATED if name in quota.limit.maxima and name not in size}
    return lacking


def _maxima(hard: Json, of_limits: bool) -> Resources:
    maxima: Resources = {}
    for key, value in hard.items():
        resource = _limited_resource(key) if of_limits else _requested_resource(key)
        for canonical, most in readable_resources({resource: value} if resource else {}).items():
            maxima[canonical] = min(most, maxima.get(canonical, most))
    # The API server refuses a quota with a negative amount, so such a quota limits nothing.
    return maxima if min(maxima.values(), default=0) >= 0 else {}


def _requested_resource(key: str) -> str | None:
    if key in ("pods", "count/pods"):
        return "pods"
    if key.startswith("requests.") and key != "requests.storage":
        return key.removeprefix("requests.")
    return key if key == "cpu" or is_bytes(key) else None


def _limited_resource(key: str) -> str | None:
    return key.removeprefix("limits.") if key in ("limits.cpu", "limits.memory", "limits.ephemeral-storage") else None


def range_items(gang: Gang, context: Context) -> list[tuple[str, Json]]:
    """What the namespace's LimitRanges say of pods and containers, each item with its LimitRange's name."""
    ranges = context.limit_ranges.get(gang.subject.namespace_key, {}) if gang.gang_api.has_placeholders else {}
    return [
        (name, item)
        for name, listed in ranges.items()
        for _, item in mappings(listed)
        if item.get("type") in ("Container", "Pod")
    ]


def placeholder_limits(gang: Gang, context: Context) -> list[Limit]:
    return [
        Limit(LimitKey("limit-range", name), f"LimitRange {quote(name)}", range_amounts(item, "max"))
        for name, item in range_items(gang, context)
    ]
