"""What an autoscaler would have to add for a gang, and what it has said of that."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json
from webhook.core.k8s.resources import Resources
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import CauseType
from webhook.diagnosis.snapshot.objects import ClusterEvent, Ref

ARRIVAL_SECONDS = 15 * 60  # after which both autoscalers give up on a node


class Unplaced(NamedTuple):
    """Pods that look alike, and that the present nodes have no room for."""

    pods: int
    request: Resources
    placement: Json | None
    has_such_nodes: bool  # one of the present nodes would hold such a pod, if it were idle


class Shortfall(NamedTuple):
    cause: Cause  # as it would be without an autoscaler
    unplaced: Sequence[Unplaced]
    events: Sequence[ClusterEvent]  # of its pending pods, oldest first
    now: float
    is_visible: bool  # one of its pods is marked unschedulable, which is all that an autoscaler acts on

    def latest(self, is_wanted: Callable[[ClusterEvent], bool]) -> list[ClusterEvent]:
        """The last such event of each pod, newest first."""
        by_pod: dict[Ref, ClusterEvent] = {event.about: event for event in self.events if is_wanted(event)}
        return sorted(by_pod.values(), reverse=True)

    def explained(self, cause_type: CauseType, fact: str, remediation: str) -> Cause:
        details = (f"at present {self.cause.text}",)
        return Cause(cause_type, fact, remediation, self.cause.contention, details=details)


class Outlook(NamedTuple):
    """What one autoscaler can do for the gang."""

    coming: Cause | None = None
    limit: Cause | None = None
    may_grow: str = ""  # its name, if it may have a pool that could still add nodes for the gang
    remark: str = ""
