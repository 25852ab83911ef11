"""What gangcheck must know of a scheduler."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from webhook.core.model.context import ClusterKind, Context
from webhook.core.model.declaration import SubgroupPolicy
from webhook.core.model.gang import Gang
from webhook.core.model.gang_api import GangApi
from webhook.core.model.key_spelling import Spelling, matches
from webhook.core.model.podset import PodSet
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.model.start_order import InitialPods
from webhook.core.model.workload import Workload

# "last good" are those that a scheduler keeps while it refuses its configuration.
QueueState = Literal["current", "stale", "last good"]


class Keys(NamedTuple):
    """A scheduler's labels and annotations."""

    declaring: tuple[str, ...] = ()  # annotations that state a gang, which can be wrong enough to deny
    on_pods: tuple[str, ...] = ()  # gang annotations that it reads from pods alone
    on_owners: tuple[str, ...] = ()  # gang annotations that it reads from a pod's owner alone
    spellings: tuple[Spelling, ...] = ()  # keys that are easily misspelt or misplaced, which earns a warning at most
    also_read: tuple[str, ...] = ()  # they can change a verdict, but do not mark an object as a gang
    near_miss: str = ""  # matches misspellings of `on_pods` from their start, in Python and in RE2
    meant_by: Callable[[str, Any], str] = lambda key, value: key  # the key that a near miss with this value stands for
    placeholder_mark: str = ""  # the annotation that is "true" on the pods which it creates itself

    def resembles(self, key: str) -> bool:
        return bool(self.near_miss) and matches(self.near_miss, key)

    def includes(self, key: str) -> bool:
        """Whether it is a gang key, however spelt."""
        is_exact = key in self.declaring or key in self.on_pods or key in self.on_owners
        return is_exact or self.resembles(key) or any(each.resembles(key) for each in self.spellings)

    def is_near_miss(self, key: str) -> bool:
        return key not in self.on_pods and self.resembles(key)


class Scheduler(NamedTuple):
    name: str  # in reports, and its switch in the chart
    title: str  # in messages
    gang_apis: tuple[GangApi, ...]
    keys: Keys
    # The gangs among some workloads. With the flag, one for each application and not for each object.
    gather: Callable[[list[Workload], bool], list[Gang]]
    scheduler_name: str = ""  # in a pod's spec, where it is always the same
    adopts_pods: bool = False  # its own webhook may write that name on pods that have another
    joined: Callable[[PodSet], list[str]] = lambda pod_set: []  # the PodGroups that pods name
    # Whether pods belong to their workload's gangs, where it is not by naming a PodGroup.
    is_member: Callable[[PodSet, list[Gang]], bool] | None = None
    count_subgroups: Callable[[Sequence[SubgroupPolicy], InitialPods], list[int] | None] = lambda policies, pods: None
    # The one-pod gangs that it makes by itself for pods that declare none.
    imply: Callable[[Workload], list[Gang]] = lambda workload: []
    assign_queue: Callable[[Gang, Context], Sequence[QueueAssignment] | None] = lambda gang, context: None
    reserves: Callable[[Context], bool] = lambda context: True  # false where its gangs are switched off
    is_in_use: Callable[[Context], bool] = lambda context: False  # its own configuration is at hand
    queue_state: Callable[[Context], QueueState] = lambda context: "current"
    joins_live: Callable[[Gang, Context], bool] = lambda gang, context: False  # its pods join some that run
    # Gang.is_new, from the live pods and from what the object alone suggests.
    is_new: Callable[[Gang, Context, bool], bool | None] = lambda gang, context, seems_new: seems_new
    watches: tuple[ClusterKind, ...] = ()
    config_maps: tuple[str, ...] = ()  # that hold its queues; the later one wins
    words: tuple[str, ...] = ()  # in lower case; lint skips a file that holds none of these
    idle_words: tuple[str, ...] = ()  # these hold one of `words`, but also stand on workloads that are no gang
    joining_words: tuple[str, ...] = ()  # like `words`, for a file whose pods join the gang of another file

    def is_named_by(self, pod_set: PodSet) -> bool:
        return pod_set.spec.get("schedulerName") == self.scheduler_name or bool(self.joined(pod_set))
