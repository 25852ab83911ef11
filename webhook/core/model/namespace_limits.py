"""ResourceQuotas and LimitRanges, as limits on a gang."""

from webhook.core.base.shapes import Json, mappings
from webhook.core.base.text import quote
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, is_bytes, read_resources
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Limit


def resource_quotas(gang: Gang, context: Context) -> list[Limit]:
    limits = []
    for name, hard in context.quotas.get(gang.subject.home, {}).items():
        maxima: Resources = {}
        for key, value in hard.items():
            # Only placeholders are sure to have limits equal to their requests.
            resource = _counted_resource(key, limits_too=gang.form.has_placeholders)
            try:
                for canonical, most in read_resources({resource: value} if resource else {}).items():
                    maxima[canonical] = min(most, maxima.get(canonical, most))
            except QuantityError:
                continue
        if maxima:
            limits.append(Limit(f"ResourceQuota {quote(name)}", maxima, rejects=False))
    return limits


def limits_on(gang: Gang, context: Context) -> list[Limit]:
    """Those of its queue, and then those of its namespace."""
    landing = gang.landing
    return [*(landing.limits if landing else ()), *resource_quotas(gang, context)]


def range_items(gang: Gang, context: Context) -> list[tuple[str, Json]]:
    """What the namespace's LimitRanges say of pods and containers, each item with its LimitRange's name."""
    ranges = context.limit_ranges.get(gang.subject.home, {}) if gang.form.has_placeholders else {}
    return [
        (name, item)
        for name, listed in ranges.items()
        for _, item in mappings(listed)
        if item.get("type") in ("Container", "Pod")
    ]


def range_amounts(item: Json, field: str) -> Resources:
    try:
        return read_resources(item.get(field))
    except QuantityError:
        return {}


def placeholder_limits(gang: Gang, context: Context) -> list[Limit]:
    return [Limit(f"LimitRange {quote(name)}", range_amounts(item, "max")) for name, item in range_items(gang, context)]


def _counted_resource(key: str, limits_too: bool) -> str | None:
    if key in ("pods", "count/pods"):
        return "pods"
    if key.startswith("requests.") and key != "requests.storage":
        return key.removeprefix("requests.")
    name = key.removeprefix("limits.") if limits_too else key
    return name if name == "cpu" or is_bytes(name) else None
