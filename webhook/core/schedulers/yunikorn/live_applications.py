"""What the webhook knows of the applications that are live in the cluster."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Watch = Literal["usable", "broken", "off"]


class Application(NamedTuple):
    """A live application, as one object may see it. Of one in another namespace, only that it exists."""

    is_foreign: bool = False
    is_own: bool = False  # the object carries on the run that began it
    is_ending: bool = False  # its last pod has ended, but the scheduler still holds its id
    task_groups: str | None = None  # its first pod's: empty where that had none, None where they are not known
    started_groups: tuple[str, ...] = ()  # those that have had a real pod


class Live(NamedTuple):
    """All that one verdict takes from the watch on pods. It holds for as long as this stays equal."""

    watch: Watch
    applications: Mapping[str, Application | None]  # by each id under which the object's pods would run
    announced: frozenset[str] = frozenset()  # the ids among those whose workload has no pod yet


# What a gang is to the live application that it joins.
Relation = Literal[
    "member",  # a part of its run
    "foreign",  # it runs in another namespace
    "rerun",  # another run under the same id
    "enlarged",  # the same workload, which now asks for more
    "conflicting",  # a later pod of the run, with other groups than the first
]
