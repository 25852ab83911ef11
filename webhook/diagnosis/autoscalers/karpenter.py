"""Karpenter: its NodePools' limits, its NodeClaims, and its events on pods."""

import re
from collections.abc import Mapping, Sequence

from webhook.core.base.shapes import Json, dig, mappings, string
from webhook.core.base.text import listing, plain, plural, quote
from webhook.core.k8s.node_pools import POOL_LABEL, NodePool
from webhook.core.k8s.resources import kubernetes_name, spell
from webhook.diagnosis.autoscalers.shortfall import ARRIVAL_SECONDS, Outlook, Shortfall, Unplaced
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import AUTOSCALER_LIMIT, NODES_COMING
from webhook.diagnosis.snapshot.index import one_line
from webhook.diagnosis.snapshot.objects import NODE_CLAIM, NODE_POOL, ClusterEvent, Snapshot

_REFUSAL = "Failed to schedule pod"
_AT_LIMIT = re.compile("exceed limits for nodepool|limits have been exhausted for nodepool")
_RAISE_LIMITS = "Raise spec.limits of that NodePool, or wait for its other work to end"


def _is_karpenters(event: ClusterEvent) -> bool:
    return event.reason == "Nominated" or (event.reason == "FailedScheduling" and event.message.startswith(_REFUSAL))


def outlook(shortfall: Shortfall, snapshot: Snapshot) -> Outlook:
    events, autoscaling = shortfall.latest(_is_karpenters), snapshot.autoscaling
    serving = [(each, autoscaling.pools_for(each.placement, each.request)) for each in shortfall.unplaced]
    refusal = next((each.message for each in events if each.is_warning), "")
    claims = _starting_claims(events, {pool.name for _, pools in serving for pool in pools}, snapshot)
    failure = next(filter(None, (_launch_failure(name, claim) for name, claim in claims.items())), "")
    limit = next(filter(None, (_limit(each, pools, refusal, bool(claims)) for each, pools in serving)), None)
    if not limit and NODE_POOL not in snapshot.listed and _AT_LIMIT.search(refusal):
        limit = f"the autoscaler Karpenter says: {one_line(refusal)}", _RAISE_LIMITS
    if not limit and failure:
        limit = failure, "Check the cloud's quota and capacity, or allow the NodePool more instance types and zones"
    is_served = bool(serving) and all(pools for _, pools in serving)
    unserved = "no NodePool of Karpenter's matches it" * bool(autoscaling.pools and serving and not is_served)
    return Outlook(
        None if refusal or limit else _coming(shortfall, claims, events, snapshot),
        shortfall.explained(AUTOSCALER_LIMIT, *limit) if limit else None,
        "the autoscaler Karpenter" * (is_served and not limit),
        f"Karpenter says: {one_line(refusal)}" if refusal else unserved,
    )


def _condition(claim: Json, name: str) -> Json:
    return next((each for _, each in mappings(dig(claim, "status", "conditions")) if each.get("type") == name), {})


def _nominated(events: Sequence[ClusterEvent]) -> set[str]:
    """Karpenter also nominates nodes that are there already."""
    return {name for each in events if not each.is_warning for name in re.findall(r"nodeclaim/([\w.-]+)", each.message)}


def _starting_claims(events: Sequence[ClusterEvent], pools: set[str], snapshot: Snapshot) -> dict[str, Json]:
    """Those that its pods were nominated for. Where events do not tell, any of the pools that would serve it."""
    starting = {
        name: claim
        for (_, name), claim in snapshot.infrastructure[NODE_CLAIM].items()
        if _condition(claim, "Initialized").get("status") != "True" and not dig(claim, "metadata", "deletionTimestamp")
    }
    nominated = {name: starting[name] for name in sorted(_nominated(events) & starting.keys())}
    return nominated or {
        name: each for name, each in starting.items() if dig(each, "metadata", "labels", POOL_LABEL) in pools
    }


def _launch_failure(name: str, claim: Json) -> str:
    launched = _condition(claim, "Launched")
    if launched.get("status") in (None, "True") or launched.get("reason") in (None, "AwaitingReconciliation"):
        return ""
    said = one_line(string(launched.get("message") or launched.get("reason")))
    return f"the autoscaler Karpenter cannot launch the NodeClaim {quote(name)}: {said}"


def _coming(
    shortfall: Shortfall, claims: Mapping[str, Json], events: Sequence[ClusterEvent], snapshot: Snapshot
) -> Cause | None:
    names = [name for name, claim in claims.items() if shortfall.now - claim["created"] < ARRIVAL_SECONDS]
    if not shortfall.is_visible:
        return None
    if NODE_CLAIM not in snapshot.listed:
        recent = [
            each for each in events if shortfall.now - each.time < ARRIVAL_SECONDS and " node/" not in each.message
        ]
        names = sorted(_nominated(recent))
    fact = (
        f"the autoscaler Karpenter is starting {plural(len(names), 'node')} (NodeClaim {listing(map(plain, names), 2)})"
    )
    return shortfall.explained(NODES_COMING, fact, "Wait for those nodes") if names else None


def _limit(unplaced: Unplaced, pools: Sequence[NodePool], refusal: str, is_growing: bool) -> tuple[str, str] | None:
    """The fact and the remediation, if the pools that would serve these pods cannot."""
    ready = [pool for pool in pools if not pool.fault]
    if not ready:
        if not pools:
            return None
        fact = f"the autoscaler Karpenter's NodePool {quote(pools[0].name)} is not ready: {one_line(pools[0].fault)}"
        return fact, "Repair that NodePool, or its node class"
    if not all(pool.limits for pool in ready):
        return None
    rooms = [min(_rooms(pool, unplaced)) for pool in ready]
    # What a pool uses includes the nodes that are starting, and those may be for these pods.
    is_short = not is_growing and sum(room for room, _ in rooms) < unplaced.pods
    # It checks a pool's limits before it checks whether the pool suits the pod.
    refused = " ".join(part for part in refusal.split(";") if _AT_LIMIT.search(part))
    if not is_short and not all(re.search(rf"(?<![\w.-]){re.escape(pool.name)}(?![\w.-])", refused) for pool in ready):
        return None
    pool, name = ready[0], rooms[0][1]
    use = f"{plain(kubernetes_name(name))} {spell(name, pool.used.get(name, 0))} of {spell(name, pool.limits[name])}"
    return (
        f"the autoscaler Karpenter's NodePool {quote(pool.name)} has too little left under its limits ({use})",
        _RAISE_LIMITS,
    )


def _rooms(pool: NodePool, unplaced: Unplaced) -> list[tuple[int, str]]:
    """How many of the pods each limit allows at most."""
    rooms = []
    for name, most in pool.limits.items():
        left, each = most - pool.used.get(name, 0), unplaced.request.get(name, 0)
        is_used_up = left < 0 or (left == 0 and name in ("vcore", "memory", "nodes"))
        rooms.append((0 if is_used_up else left // each if each else unplaced.pods, name))
    return rooms
