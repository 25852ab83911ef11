"""The only place that reads the words of Volcano's events and conditions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, mappings, string
from webhook.diagnosis.snapshot.objects import ClusterEvent

_ORIGIN = re.compile(r"Origin reason is(?: \S+)?: (.*)", re.DOTALL)
_SCHEDULABLE = re.compile(r"\b([0-9]{1,9}) Schedulable")


class VolcanoMessages(NamedTuple):
    """What the scheduler last said of a PodGroup."""

    refusal: str = ""  # why it was not admitted
    origin: str = ""  # why no node took one of its pods
    schedulable: int = 0  # the pods that had found a node by then

    @property
    def blames_queue(self) -> bool:
        return self.refusal.startswith("queue resource quota insufficient")

    @property
    def blames_overcommit(self) -> bool:
        return self.refusal.startswith("resource in cluster is overused")

    @property
    def blames_quota(self) -> bool:
        return self.refusal.startswith("resource quota insufficient")


def only_counts_pods(event: ClusterEvent) -> bool:
    return "tasks in gang" in event.message


def unschedulable_messages(pod_group: Json) -> list[str]:
    conditions = mappings(dig(pod_group, "status", "conditions"))
    return [string(each.get("message")) for _, each in conditions if each.get("type") == "Unschedulable"]


def last_messages(pod_group: Json, events: Sequence[ClusterEvent], is_admitted: bool) -> VolcanoMessages:
    """What was said in the other phase is out of date."""
    if not is_admitted:
        refusals = [each.message for each in events if each.reason == "Unschedulable" and not only_counts_pods(each)]
        return VolcanoMessages(refusals[-1] if refusals else "")
    message = "".join(unschedulable_messages(pod_group)[-1:])
    origin, schedulable = _ORIGIN.search(message), _SCHEDULABLE.search(message)
    return VolcanoMessages("", origin[1] if origin else "", int(schedulable[1]) if schedulable else 0)
