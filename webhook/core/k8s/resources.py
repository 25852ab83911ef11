"""Resource totals in the scheduler's units: `vcore` in millicores, the rest in whole units."""

import re
from collections.abc import Iterable
from typing import Any, Final

from webhook.core.base.shapes import mapping, string
from webhook.core.base.text import listing, plain
from webhook.core.k8s import quantity

Resources = dict[str, int]

MEBIBYTE: Final = 2**20
DEVICE_PREFIX = "huawei.com/Ascend"  # of the devices that can be shared between pods
_SUFFIXES: Final = sorted(
    [(2**exponent, suffix) for suffix, exponent in quantity.BINARY_EXPONENTS.items()]
    + [(10**exponent, suffix) for suffix, exponent in quantity.DECIMAL_EXPONENTS.items() if exponent > 3],
    reverse=True,
)


def canonical(name: str, nanos: int) -> tuple[str, int]:
    if name == "cpu":
        return "vcore", quantity.milli_units(nanos)
    return name, quantity.whole_units(nanos)


def kubernetes_name(name: str) -> str:
    return "cpu" if name == "vcore" else name


def read_resources(written: Any) -> Resources:
    """A Kubernetes resource list. Raises QuantityError."""
    resources = {}
    for name, value in mapping(written).items():
        resource, amount = canonical(name, 0 if value is None else quantity.parse(string(value)))
        resources[resource] = amount
    return resources


def readable_resources(written: Any) -> Resources:
    """As `read_resources`, but a list that holds an unreadable quantity counts as empty."""
    try:
        return read_resources(written)
    except quantity.QuantityError:
        return {}


def add(total: Resources, part: Resources, times: int = 1) -> None:
    for name, amount in part.items():
        total[name] = total.get(name, 0) + amount * times


def summed(parts: Iterable[Resources]) -> Resources:
    total: Resources = {}
    for part in parts:
        add(total, part)
    return total


def raise_to(peak: Resources, other: Resources) -> None:
    for name, amount in other.items():
        if name not in peak or peak[name] < amount:
            peak[name] = amount


def least_total(sizes: Iterable[tuple[Resources, int]], resource: str, wanted: int) -> int:
    """What the `wanted` smallest pods request of a resource. Each size comes with its number of pods."""
    total = 0
    for amount, count in sorted((size.get(resource, 0), count) for size, count in sizes):
        taken = min(count, wanted)
        total, wanted = total + amount * taken, wanted - taken
    return total


def exceeded(ask: Resources, maxima: Resources) -> list[str]:
    """The resources over their maximum. One that has no maximum is unlimited."""
    return [name for name, most in maxima.items() if ask.get(name, 0) > most]


def is_bytes(name: str) -> bool:
    return name in ("memory", "ephemeral-storage") or name.startswith("hugepages-")


def respelled(name: str, text: str) -> str | None:
    """What `4g`, `4GB` or `4 GiB` most likely meant."""
    found = re.fullmatch(r"\s*([0-9.]{1,20})\s*([kmgtp])i?b?\s*", text, re.IGNORECASE | re.ASCII)
    return f"{found[1]}{found[2].upper()}i" if found and is_bytes(name) and found[1].count(".") < 2 else None


def quantity_remediation(better: str | None) -> str:
    return f"Write {better}" if better else "Write a quantity such as 500m, 2 or 4Gi"


def spell(name: str, amount: int) -> str:
    """The exact amount, as one would type it."""
    if name == "vcore":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and is_bytes(name):
        for unit, suffix in _SUFFIXES:
            if amount % unit == 0:
                return f"{amount // unit}{suffix}"
    return str(amount)


def spell_enough(name: str, amount: int) -> str:
    """A tidy quantity that is no less than the amount."""
    if is_bytes(name) and amount > 16 * MEBIBYTE and amount % 10**6:
        amount = -(-amount // MEBIBYTE) * MEBIBYTE
    return spell(name, amount)


def as_min_resource(request: Resources) -> dict[str, str]:
    return {
        kubernetes_name(name): spell_enough(name, request[name]) for name in in_reading_order(request) if name != "pods"
    }


def in_reading_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == "pods", name != "vcore", name != "memory", name))


def describe(resources: Resources, most: int = 4) -> str:
    names = in_reading_order(resources)
    return listing((f"{plain(kubernetes_name(name))} {spell(name, resources[name])}" for name in names), most)


def is_device_share(resource: str) -> bool:
    """Whether this is a device's memory or cores, which queues and nodes do not count."""
    return resource.startswith(DEVICE_PREFIX) and resource.endswith(("-memory", "-core"))
