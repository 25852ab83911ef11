"""One gang's try for room. A wait rests on a sure shortage, and a start on a node for each pod."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import sequence
from webhook.core.base.text import listing, plain
from webhook.diagnosis.capacity.usage import PodDemand, Shortage
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL, POD_CONSTRAINT
from webhook.diagnosis.snapshot.objects import Pod
from webhook.plan.answers import Verdict
from webhook.plan.bid import Bid
from webhook.plan.new_pods import members_of, split
from webhook.plan.quota_room import QuotaRoom


class Outcome(NamedTuple):
    verdict: Verdict
    cause: Cause | None = None
    starting: int = 0
    room: int | None = None
    left_open: Sequence[str] = ()


def attempt(bid: Bid, quotas: QuotaRoom, of_quotas: Sequence[Shortage], stays: bool) -> Outcome:
    """If it `stays`, the rehearsal keeps what the gang would take or hold."""
    bid.submit()
    nodes, needed = bid.rehearsal.capacity.nodes, _tolerating_devices(bid.needed)
    of_nodes = nodes.shortage(needed, needed, {bid.owner})
    of_pods = _of_real_pods(bid) if bid.gang.gang_api.has_placeholders and not of_nodes else None
    found = [*filter(None, (of_nodes, of_pods)), *of_quotas, *bid.shortages(bid.needed, of_nodes is not None)]
    if sure := [each for each in found if not each.is_doubtful]:
        outcome = _held_back(bid, sure)
        is_created = all(each.is_doubtful for each in of_quotas)
        (bid.wait if stays and is_created else bid.withdraw)()
        return outcome
    placed = nodes.placer.place(bid.needed)
    left_open = [
        *(f"whether this would hold it back: {each.cause.text}" for each in found),
        *_doubts_on_nodes(bid, placed),
    ]
    if len(placed) < len(members_of(bid.needed)):
        (bid.wait if stays else bid.withdraw)()
        return Outcome("open", left_open=left_open)
    extra, _ = split(bid.extra, _extra_allowed(bid, quotas))
    if stays:
        bid.start(placed)
        bid.grow(extra, more := nodes.placer.place(extra))
    else:
        more = nodes.placer.place(bid.needed, extra)[len(placed) :]
        bid.withdraw()
    return Outcome("open" if left_open else "start", None, len(members_of(bid.members)) + len(more), None, left_open)


def _tolerating_devices(demands: Sequence[PodDemand]) -> list[PodDemand]:
    """As the admission plugin ExtendedResourceToleration would leave them. Nothing shows whether it is on."""
    tolerant = []
    for each in demands:
        spec = each.placement or {}
        added = [{"key": name, "operator": "Exists", "effect": "NoSchedule"} for name in each.request if "/" in name]
        tolerant.append(each._replace(placement=spec | {"tolerations": [*sequence(spec.get("tolerations")), *added]}))
    return tolerant


def _of_real_pods(bid: Bid) -> Shortage | None:
    """A pod takes its placeholder's node with few checks, but an automatic gang's placeholders make them all."""
    members = _tolerating_devices(bid.members)
    found = bid.rehearsal.capacity.nodes.shortage(members, members, {bid.owner})
    is_unchecked = found and found.cause.type in (NODES_FULL, POD_CONSTRAINT) and not bid.gang.generated
    return found._replace(is_doubtful=True) if found and is_unchecked else found


def _held_back(bid: Bid, shortages: Sequence[Shortage]) -> Outcome:
    def is_lasting(shortage: Shortage) -> bool:
        return shortage.admits < 0 and shortage.cause.contention is None

    # YuniKorn stops at the limit that lets the fewest placeholders through. Other schedulers bind all or none.
    by_count = bid.gang.gang_api.has_placeholders
    worst = min(shortages, key=lambda each: (not is_lasting(each), each.admits * by_count, each.cause.type.rank))
    rehearsal, needed = bid.rehearsal, _tolerating_devices(bid.needed)
    cause = rehearsal.capacity.with_autoscaler(bid.explained(worst.cause), needed, members_of(needed))
    if not is_lasting(worst):
        return Outcome("wait", cause, room=min(max(each.admits, 0) for each in shortages))
    if any(each.cause.type is not NO_NODE_FITS for each in shortages if is_lasting(each)):
        return Outcome("never", cause)
    autoscaling = rehearsal.snapshot.autoscaling
    if autoscaling.has_cluster_autoscaler or any(
        autoscaling.pools_for(each.placement, each.request) for each in needed
    ):
        return Outcome("wait", cause, left_open=["whether the autoscaler would add nodes that hold it"])
    return Outcome("never", cause, left_open=["whether an autoscaler would add nodes"] * autoscaling.is_unseen)


def _doubts_on_nodes(bid: Bid, placed: Sequence[Pod]) -> list[str]:
    rehearsal, wanted = bid.rehearsal, len(members_of(bid.needed))
    placer = rehearsal.placer
    if not rehearsal.snapshot.nodes:
        return []
    if len(placed) < wanted:
        if len(placer.place(_tolerating_devices(bid.needed))) < wanted:
            return [f"whether its pods fit together: nodes were found for only {len(placed):,} of {wanted:,}"]
        devices = listing(sorted({plain(name) for each in bid.needed for name in each.request if "/" in name}))
        return [f"whether the API server gives its pods a toleration for {devices}, without which they do not fit"]
    if not placer.fits_in_any_order(bid.needed):
        return ["whether the scheduler would find the room: it fits only if pods of different sizes land well"]
    if bid.gang.gang_api.has_placeholders and not placer.fits_in_any_order(bid.needed, rehearsal.reserving):
        return ["whether YuniKorn holds the nodes that it needs for larger pods that are pending already"]
    return []


def _extra_allowed(bid: Bid, quotas: QuotaRoom) -> int:
    """How many of the pods beyond its minimum its queue and its quotas would let through."""

    def is_too_many(count: int) -> bool:
        extra, _ = split(bid.extra, count)
        return bool(bid.shortages([*bid.needed, *extra], False)) or not quotas.holds([*bid.members, *extra])

    return bisect_left(range(1, len(members_of(bid.extra)) + 1), True, key=is_too_many)
