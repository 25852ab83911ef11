"""The arithmetic of the plugins proportion, capacity and overcommit."""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from webhook.core.base.shapes import Json, dig, integer, string
from webhook.core.k8s.resources import Resources, add, is_bytes, is_device_share, readable_resources, summed

ROOT: Final = "root"
_NOT_RESOURCES = ("count/", "requests.", "limits.", "volcano.sh/vgpu-memory-percentage")


class QueueSettings(NamedTuple):
    parent: str  # empty for the root
    weight: int
    capability: Resources
    guarantee: Resources
    deserved: Resources
    is_reclaimable: bool


class Commitment(NamedTuple):
    """What one PodGroup counts for when another asks to be admitted."""

    running: Resources  # its bound pods up to its minimum. Its queue takes the rest to be elastic
    reserved_in_queue: Resources
    reserved_in_cluster: Resources


def capability_of(written: Any) -> Resources:
    return {
        name: most
        for name, most in readable_resources(written).items()
        if name != "pods" and not is_device_share(name) and (most > 0 if name in ("vcore", "memory") else most >= 0)
    }


def counted(resources: Resources) -> Resources:
    """Those that Volcano compares. It ignores the number of pods, and a name that no resource could have."""
    return {
        name: amount
        for name, amount in resources.items()
        if amount > 0
        and (name == "vcore" or is_bytes(name) or "/" in name)
        and not (name.startswith(_NOT_RESOURCES) or is_device_share(name))
    }


def minimum_of(pod_group: Json) -> Resources:
    return counted(readable_resources(dig(pod_group, "spec", "minResources")))


def settings_of(name: str, queue: Json) -> QueueSettings:
    return QueueSettings(
        "" if name == ROOT else string(dig(queue, "spec", "parent")) or ROOT,
        max(integer(dig(queue, "spec", "weight")) or 1, 1),
        capability_of(dig(queue, "spec", "capability")),
        counted(readable_resources(dig(queue, "spec", "guarantee", "resource"))),
        counted(readable_resources(dig(queue, "spec", "deserved"))),
        dig(queue, "spec", "reclaimable") is not False,
    )


def reported_allocation(queue: Json) -> Resources:
    return counted(readable_resources(dig(queue, "status", "allocated")))


def surplus(resources: Resources, less: Resources) -> Resources:
    return {name: amount - less.get(name, 0) for name, amount in resources.items() if amount > less.get(name, 0)}


def claim_of(phase: str, minimum: Resources, allocated: Resources, gated: Resources, is_whole: bool) -> Commitment:
    """`gated` is what its pods behind scheduling gates request. With `is_whole`, minMember pods are bound."""
    running = {name: min(amount, allocated[name]) for name, amount in minimum.items() if name in allocated}
    outstanding = surplus(surplus(minimum, allocated), gated)
    if phase == "Inqueue":
        return Commitment(running, outstanding, surplus(minimum, gated))
    return (
        Commitment(running, outstanding, outstanding)
        if phase == "Running" and is_whole
        else Commitment(running, {}, {})
    )


def path_to_root(name: str, queues: Mapping[str, QueueSettings]) -> list[str]:
    """The queue, and then its ancestors."""
    path: dict[str, None] = {}
    while name in queues and name not in path:
        path[name] = None
        name = queues[name].parent
    return list(path)


def _capped(available: Resources, guaranteed: Resources, queue: QueueSettings) -> Resources:
    left = {
        name: max(amount - guaranteed.get(name, 0), 0) + queue.guarantee.get(name, 0)
        for name, amount in available.items()
    }
    return left | {name: min(most, left.get(name, most)) for name, most in queue.capability.items()}


def real_capabilities(queues: Mapping[str, QueueSettings], total: Resources) -> dict[str, Resources]:
    """Each queue's capability, or the total less the other queues' guarantees if that is less."""
    guaranteed = summed(queue.guarantee for queue in queues.values())
    return {name: _capped(total, guaranteed, queue) for name, queue in queues.items()}


def real_capabilities_in_hierarchy(queues: Mapping[str, QueueSettings]) -> dict[str, Resources]:
    """Siblings' guarantees come out of their parent's. The cluster's total is no limit here."""
    guaranteed: dict[str, Resources] = {}
    for queue in queues.values():
        add(guaranteed.setdefault(queue.parent, {}), queue.guarantee)
    real: dict[str, Resources] = {}
    for name in queues:
        for level in reversed(path_to_root(name, queues)):
            if level not in real:
                queue = queues[level]
                real[level] = _capped(real.get(queue.parent, {}), guaranteed[queue.parent], queue)
    return real


class QueueDemand(NamedTuple):
    """A queue that has a PodGroup, as proportion sees it in one resource."""

    weight: int
    most: int  # the lesser of its real capability and what its pods request, bound or not
    guarantee: int


def fair_shares(total: int, contenders: Mapping[str, QueueDemand]) -> dict[str, float]:
    """What each queue deserves of one resource.

    Volcano deals out all resources at once, and takes back what a queue cannot use. This is where that ends.
    """
    shares = dict.fromkeys(contenders, 0.0)
    unmet, remaining = dict(contenders), float(total)
    for _ in range(len(contenders) + 1):  # a round that satisfies no queue leaves nothing to deal out
        weights = sum(each.weight for each in unmet.values())
        for name, each in unmet.items():
            offered = shares[name] + remaining * each.weight / weights
            shares[name] = max(min(offered, float(each.most)), float(each.guarantee))
        unmet = {name: each for name, each in unmet.items() if shares[name] < each.most}
        remaining = total - sum(shares.values(), 0.0)
        if remaining <= 0 or not unmet:
            break
    return shares
