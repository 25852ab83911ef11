"""The ways to declare a gang. A shared rule asks a GangApi what it can do, and takes its wording from it."""

from typing import NamedTuple


class Outcomes(NamedTuple):
    """What the scheduler would do, as messages say it."""

    unreadable: str
    negative: str
    bad_count: str = ""  # where a count fares otherwise than an amount
    negative_count: str = ""  # where only a negative count does
    empty: str = "a gang needs at least one member"
    duplicate: str = ""
    rejected: str = ""  # by its queue
    over_quota: str = "the gang could never be complete"


class GangApi(NamedTuple):
    scheduler: str  # as reports name it
    title: str  # the scheduler, as messages name it
    label: str  # the column of the coverage table
    noun: str  # what messages call a group
    outcomes: Outcomes
    count_source: str = ""  # the field that sets a group's minimum, where that is not minMember
    has_placeholders: bool = False  # pods made from the groups hold the room, and real pods replace them
    has_amounts: bool = True
    has_named_groups: bool = False
    has_queues: bool = False
    is_annotation: bool = False
    is_object: bool = False  # it states totals, and the pods of other objects join it by name
    knows_replicas: bool = False  # it stands on the workload whose pods must meet it
    creates_all_pods: bool = False  # its controller fails unless every replica can be created, whatever the minimum
    needs_members: bool = False  # a minimum of 0 is invalid
    is_gang_by_policy: bool = False  # its objects may also group pods that are no gang
    needs_leaf_queue: bool = False  # whatever the scheduler's plugins
    counts_in_millis: bool = False  # every resource but memory and pods, and not cpu alone
    bounds_whole_cores: bool = False  # it tests cpu for overflow before it counts the fractions
    role_key: str = ""  # the annotation or label that gives a pod its role, where the object does not
