"""How a workload replaces the pods of its gang."""

from typing import NamedTuple

from webhook.core.base.shapes import Path


class Rollout(NamedTuple):
    """A rolling update, in which the new pods form a gang of their own."""

    path: Path
    surge: int
    unavailable: int


class Upgrade(NamedTuple):
    """An update that starts a whole new gang, and ends the old one only once that runs."""

    otherwise: str  # how to do without it, as advice in lower case
    keeps_replicas: bool  # no autoscaler may shrink the old one to its minimum
