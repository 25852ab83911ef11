"""The cluster autoscaler: its node groups' sizes, and its events on pods."""

import re
from collections.abc import Sequence

from webhook.core.base.text import listing, quote
from webhook.core.k8s.node_pools import Autoscaling, NodeGroup
from webhook.diagnosis.autoscalers.shortfall import ARRIVAL_SECONDS, Outlook, Shortfall
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import AUTOSCALER_LIMIT, NODES_COMING
from webhook.diagnosis.snapshot.index import one_line
from webhook.diagnosis.snapshot.objects import ClusterEvent

_TRIGGERED, _NOT_TRIGGERED = "TriggeredScaleUp", "NotTriggerScaleUp"
_NAME = "the cluster autoscaler"
_RAISE_MAXIMUM = "Raise that maximum, or wait for other work to end"
_CHECK_CLOUD = "Check the cloud's quota and capacity; the autoscaler tries again by itself"


def outlook(shortfall: Shortfall, autoscaling: Autoscaling) -> Outlook:
    events, groups = shortfall.latest(lambda event: event.reason in (_TRIGGERED, _NOT_TRIGGERED)), autoscaling.groups
    refusal = next((each.message for each in events if each.reason == _NOT_TRIGGERED), "")
    triggers = [each for each in events if each.reason == _TRIGGERED]
    names = list(dict.fromkeys(name for each in triggers for name in re.findall(r"\{(\S+) \d+->\d+", each.message)))
    chosen = [group for group in groups if group.name in names]
    limit = _limit(shortfall, refusal, chosen, groups)
    can_grow = not groups or any(not each.is_at_maximum for each in groups)
    growing = listing((quote(each.name) for each in groups if each.scale_up == "InProgress"), 2)
    hint = f"{_NAME} is adding nodes to {growing}, which may be for other pods" * bool(growing)
    return Outlook(
        None if refusal or not triggers else _coming(shortfall, triggers[0], names, chosen),
        shortfall.explained(AUTOSCALER_LIMIT, *limit) if limit else None,
        _NAME * (autoscaling.has_cluster_autoscaler and can_grow),
        f"{_NAME} says: {one_line(refusal)}" if refusal else hint,
    )


def _coming(
    shortfall: Shortfall, trigger: ClusterEvent, names: Sequence[str], chosen: Sequence[NodeGroup]
) -> Cause | None:
    age = shortfall.now - trigger.time
    # Its status is written a moment after the event, and is all that tells when the nodes have come.
    is_growing = any(each.scale_up == "InProgress" for each in chosen)
    is_failing = any(each.scale_up == "Backoff" for each in chosen)
    if is_growing or (not is_failing and age < (60 if any(each.scale_up for each in chosen) else ARRIVAL_SECONDS)):
        where = f" to the node group {listing(map(quote, names), 2)}" * bool(names)
        return shortfall.explained(NODES_COMING, f"{_NAME} is adding nodes{where}", "Wait for those nodes")
    return None


def _limit(
    shortfall: Shortfall, refusal: str, chosen: Sequence[NodeGroup], groups: Sequence[NodeGroup]
) -> tuple[str, str] | None:
    """The fact and the remediation. It skips a full group before it checks whether the group suits the pod."""
    said = f"{_NAME} says: {one_line(refusal)}"
    was_skipped = "in backoff" in refusal
    is_stalled = (
        shortfall.is_visible
        and not refusal
        and all(each.is_at_maximum or each.scale_up == "Backoff" for each in groups)
    )
    suspects = chosen or (groups if was_skipped or is_stalled else [])
    if failing := [each for each in suspects if each.scale_up == "Backoff"]:
        error = f": {one_line(failing[0].error)}" * bool(failing[0].error)
        return f"{_NAME} backs off from the node group {quote(failing[0].name)}{error}", _CHECK_CLOUD
    if was_skipped:
        return said, _CHECK_CLOUD
    if re.search("max cluster|max total nodes|cluster node count limit|exceeded quota", refusal):
        return said, "Raise the autoscaler's limit on the whole cluster, or wait for other work to end"
    # A group at its maximum has nodes, so it would serve the gang only if one of the present nodes could.
    if not all(each.has_such_nodes for each in shortfall.unplaced):
        return None
    full = [each for each in groups if each.is_at_maximum]
    is_growing = any(each.scale_up == "InProgress" for each in full)
    if "max node group size reached" in refusal or (
        shortfall.unplaced and full and len(full) == len(groups) and not is_growing
    ):
        names = listing((f"{quote(each.name)} ({each.target:,} of {each.max_size:,})" for each in full), 2)
        return f"{_NAME}'s node group {names} is at its maximum" if full else said, _RAISE_MAXIMUM
    return None
