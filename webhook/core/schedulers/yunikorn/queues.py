"""A tree of queues, with the rules that say who lands where."""

from collections.abc import Hashable
from typing import NamedTuple

from webhook.core.base.cache import Cache
from webhook.core.k8s.resources import Resources
from webhook.core.model.queue_assignment import QueueAssignment


class Acl(NamedTuple):
    everyone: bool
    users: frozenset[str]
    groups: frozenset[str]


class Filter(NamedTuple):
    allow: bool
    users: list[str]
    groups: list[str]


class UserLimit(NamedTuple):
    users: list[str]
    groups: list[str]
    maxima: Resources
    applications: int


class ChildTemplate(NamedTuple):
    sort_policy: str = ""
    maxima: Resources | None = None
    applications: int = 0


class Queue(NamedTuple):
    path: str
    parent: "Queue | None"
    is_leaf: bool
    acls: tuple[Acl, ...]
    maxima: Resources | None
    applications: int  # the most that may run at once; 0 is any number
    sort_policy: str
    template: ChildTemplate  # for the leaves that are created below it
    user_limits: list[UserLimit]

    def with_ancestors(self) -> list["Queue"]:
        return [self, *(self.parent.with_ancestors() if self.parent else ())]


class PlacementRule(NamedTuple):
    name: str
    value: str
    create: bool
    filter: Filter
    parent: "PlacementRule | None"


class QueueConfig(NamedTuple):
    queues: dict[str, Queue]
    rules: list[PlacementRule]
    assignments: Cache[Hashable, list[QueueAssignment]]  # a memo: many gangs come from few users, namespaces and queues


def positive_or_none(maxima: Resources) -> Resources | None:
    """YuniKorn discards a maximum whole unless one value is positive and none is negative."""
    return maxima if maxima and min(maxima.values()) >= 0 < max(maxima.values()) else None
