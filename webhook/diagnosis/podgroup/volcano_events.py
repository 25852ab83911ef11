"""The only place that reads the words of Volcano's events and conditions."""

from webhook.core.base.shapes import Json, dig, mappings, string
from webhook.diagnosis.snapshot.objects import ClusterEvent


def only_counts_pods(event: ClusterEvent) -> bool:
    return "tasks in gang" in event.message


def unschedulable_messages(pod_group: Json) -> list[str]:
    conditions = mappings(dig(pod_group, "status", "conditions"))
    return [string(each.get("message")) for _, each in conditions if each.get("type") == "Unschedulable"]
