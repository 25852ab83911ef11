"""A survey as numbers. Whoever submits a workload chooses no label's value: each is one that the cluster defines."""

from collections import Counter
from typing import NamedTuple

from webhook.core.base.shapes import dig, mapping
from webhook.core.k8s.resources import kubernetes_name
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.causes.table import SCHEDULING_GATE, SUSPENDED
from webhook.diagnosis.snapshot.objects import Snapshot
from webhook.monitor.survey import Survey

Series = dict[tuple[str, ...], float]  # by the values of its labels


class Tally(NamedTuple):
    gangs: Series
    oldest_waits: Series
    idle: Series
    unreported: int


def tally(survey: Survey) -> Tally:
    snapshot = survey.index.snapshot
    gangs, waits = Counter[tuple[str, ...]](), Series()
    for gang in survey.gangs:
        cause = gang.status.cause
        place = (gang.subject.namespace, gang.scheduler, _queue_label(gang.scheduler, gang.queue or "", snapshot))
        gangs[(*place, gang.status.state, cause.type.name if cause else "")] += 1
        if cause and gang.waited is not None and cause.type not in (SCHEDULING_GATE, SUSPENDED):  # held on purpose
            waits[place] = max(waits.get(place, 0), gang.waited)
    return Tally(dict(gangs), waits, _idle(survey), survey.unsure + len(survey.failed))


def _idle(survey: Survey) -> Series:
    snapshot, idle = survey.index.snapshot, Series()
    offered = {name for node in snapshot.nodes for name in mapping(dig(node, "status", "allocatable"))}
    offered |= {"cpu", "memory"}
    for (scheduler, queue), resources in survey.idle.items():
        for name, amount in resources.items():
            resource = kubernetes_name(name)
            if amount > 0 and resource in offered:
                key = (scheduler, _queue_label(scheduler, queue, snapshot), resource)
                idle[key] = idle.get(key, 0) + (amount / 1000 if resource == "cpu" else amount)
    return idle


def _queue_label(scheduler: str, queue: str, snapshot: Snapshot) -> str:
    """YuniKorn makes queues on demand, under any name. Those count for their parent, unless named for a namespace."""
    if scheduler == VOLCANO.name:
        return queue if queue in snapshot.volcano_queues else ""
    config = yunikorn_in(snapshot.context).queues if scheduler == YUNIKORN.name else None
    configured = config.queues.keys() if config else {"root"}
    while queue and queue not in configured:
        parent, _, name = queue.rpartition(".")
        if parent in configured and name in snapshot.namespace_labels:
            break
        queue = parent
    return queue
