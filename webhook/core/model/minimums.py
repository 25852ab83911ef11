"""What a PodGroup requires beside its one minimum, and how a workload replaces its pods."""

from typing import NamedTuple

from webhook.core.base.shapes import Json, Path


class Subgroups(NamedTuple):
    """One policy that splits a gang's pods by their labels."""

    name: str
    path: Path  # from the declaration
    selector: Json
    keys: tuple[str, ...]  # pods that agree in these labels form one subgroup
    size: int | None
    least: int | None  # the whole subgroups that the gang needs
    role: str = ""  # set where it splits the pods of one role, whatever their labels


class Rollout(NamedTuple):
    """A rolling update, in which the new pods form a gang of their own."""

    path: Path
    surge: int
    unavailable: int


class Upgrade(NamedTuple):
    """An update that starts a whole new gang, and ends the old one only once that runs."""

    otherwise: str  # how to do without it, as advice in lower case
    keeps_replicas: bool  # no autoscaler may shrink the old one to its minimum
