"""Whether an autoscaler changes the answer for a gang that lacks nodes."""

from webhook.diagnosis.autoscalers import cluster_autoscaler, karpenter
from webhook.diagnosis.autoscalers.shortfall import Shortfall
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import AUTOSCALER_BLIND, POD_CONSTRAINT
from webhook.diagnosis.snapshot.objects import Snapshot

_WAY_OUT = "Scale the pool up by hand, or with plain pods of the same size and placement"
# What hides a gang: the fact, and the remediation.
NOT_ADMITTED = (
    "Volcano admits a gang only against the present nodes, and until then none of its pods is marked unschedulable",
    f"{_WAY_OUT}; or let Volcano admit it, by taking enqueue out of its actions",
)
MARKED_SCHEDULABLE = (
    "Volcano marks the pods that would fit as Schedulable, and the others would fit on the present nodes by themselves",
    _WAY_OUT,
)


def verdict(shortfall: Shortfall, hidden_by: tuple[str, str] | None, snapshot: Snapshot) -> Cause:
    outlooks = [karpenter.outlook(shortfall, snapshot), cluster_autoscaler.outlook(shortfall, snapshot.autoscaling)]
    if coming := next((each.coming for each in outlooks if each.coming), None):
        return coming
    growing = next((each.may_grow for each in outlooks if each.may_grow), "")
    if hidden_by and growing:
        fact = f"{growing} cannot see what it needs: {hidden_by[0]}"
        return shortfall.explained(AUTOSCALER_BLIND, fact, hidden_by[1])
    limit = next((each.limit for each in outlooks if each.limit), None)
    # More nodes need not meet a pod's constraints.
    if limit and shortfall.cause.type is not POD_CONSTRAINT:
        return limit
    remarks = [each.remark for each in outlooks if each.remark]
    return shortfall.cause._replace(details=(*shortfall.cause.details, *remarks))
