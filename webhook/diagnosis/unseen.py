"""What a diagnosis leaves open, because a part of the cluster could not be read."""

from webhook.core.base.text import listing
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.diagnosis.causes import table
from webhook.diagnosis.causes.reports import with_reported_cause
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.podgroup.membership import pod_group_kinds
from webhook.diagnosis.snapshot.objects import (
    AUTOSCALER_STATUS,
    CLAIM,
    EVENTS,
    NODE_CLAIM,
    NODE_POOL,
    NODES,
    OTHER_PODS,
    OTHER_WORKLOADS,
    QUEUES,
    STORAGE_CLASS,
    VOLCANO_CONFIG,
    VOLUME,
    Snapshot,
    resource_name,
)

_LEFT_OPEN = {
    "pods": "whether it has any",
    NODES: "whether the nodes are full, unavailable or too small",
    OTHER_PODS: "who else holds its queue, its nodes or its application id",
    QUEUES: "whether its queue or its user is at a limit",
    EVENTS: "what the scheduler said, and whether a started gang kept its reservation",
    "queues.scheduling.volcano.sh": "whether its queue exists, is open and has room",
    "resourcequotas": "whether a quota refused its pods",
    "limitranges": "whether a LimitRange refused its placeholders",
    VOLCANO_CONFIG: "which of Volcano's gates are on",
    OTHER_WORKLOADS: "whether a holder has failed or is suspended",
    **dict.fromkeys((AUTOSCALER_STATUS, resource_name(*NODE_POOL)), "whether an autoscaler can add nodes"),
    resource_name(*NODE_CLAIM): "whether nodes are coming",
    resource_name(*CLAIM): "whether its claims exist and are bound",
    resource_name(*VOLUME): "which nodes its volumes can be reached from",
    resource_name(*STORAGE_CLASS): "whether an unbound claim holds it back",
    "namespaces": "which queue, and which maximum, its namespace sets",
}
_FOR_WANT_OF_NODES = (table.NO_NODE_FITS, table.NODES_FULL, table.NODES_UNAVAILABLE, table.AUTOSCALER_BLIND)
# What matters only to some causes.
_BEARS_ON = {
    **dict.fromkeys((AUTOSCALER_STATUS, resource_name(*NODE_POOL), resource_name(*NODE_CLAIM)), _FOR_WANT_OF_NODES),
    **{resource_name(*kind): (table.UNKNOWN, table.VOLUME) for kind in (CLAIM, VOLUME, STORAGE_CLASS)},
}
_START_UNSEEN = (
    "the events of its start (they expire after an hour), which leaves open whether it started as a gang: "
    "a placeholder that a webhook refused leaves no other trace"
)


def gaps_in(diagnosis: Diagnosis, snapshot: Snapshot) -> dict[str, str]:
    """Each thing that was not seen and bears on the answer, with what it leaves open."""
    status, scheduler, subject = diagnosis.status, SCHEDULERS[diagnosis.scheduler], diagnosis.subject
    bearing = [] if status.is_confirmed else [OTHER_PODS, EVENTS]
    if status.cause:
        bearing = ["pods", NODES, OTHER_PODS, *[QUEUES] * bool(scheduler.config_maps), EVENTS]
        bearing += [resource_name(each.api_version.rpartition("/")[0], each.kind) for each in scheduler.watches]
        bearing += [VOLCANO_CONFIG, OTHER_WORKLOADS] * ("queues.scheduling.volcano.sh" in bearing)
        bearing += [name for name, causes in _BEARS_ON.items() if status.cause.type in causes]
    open_by_name = {name: _LEFT_OPEN[name] for name in bearing if name in _LEFT_OPEN}
    for kind in ((subject.group, subject.kind), *pod_group_kinds(scheduler)) if status.cause else ():
        open_by_name[resource_name(*kind)] = "whether the manifest is to blame"
    return {name: what for name, what in open_by_name.items() if name in snapshot.unseen}


def with_left_open(diagnosis: Diagnosis, snapshot: Snapshot) -> Diagnosis:
    """The monitor may have seen what this snapshot lacks. Otherwise it says what that leaves open."""
    unseen, missing = snapshot.unseen, gaps_in(diagnosis, snapshot)
    if missing and (reported := with_reported_cause(diagnosis, snapshot)) is not diagnosis:
        return reported._replace(left_open=[f"{listing(missing, 8)}, so the cause is as the monitor saw it"])
    gaps = [f"{name} ({unseen[name]}), which leaves open {what}" for name, what in missing.items()]
    if not diagnosis.status.is_confirmed and EVENTS not in unseen:
        gaps.append(_START_UNSEEN)
    return diagnosis._replace(left_open=gaps)
