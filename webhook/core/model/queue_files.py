"""The Queues that stand in linted files, and which of them is deployed with a gang."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from webhook.core.base.shapes import Json, shared_depth
from webhook.core.base.subject import Arrival


class WrittenQueue(NamedTuple):
    facts: Json
    scope: str = ""  # of its file, as in Arrival
    file: str = ""  # as reports name it
    folder: tuple[str, ...] = ()
    has_own_workloads: bool = False  # its folder may be a whole of its own, such as an example or an overlay

    def is_above(self, folder: tuple[str, ...]) -> bool:
        return folder[: len(self.folder)] == self.folder


def parts_of(folder: str) -> tuple[str, ...]:
    return tuple(part for part in folder.replace("\\", "/").split("/") if part not in ("", "."))


def _nearness(arrival: Arrival, folder: tuple[str, ...], queue: WrittenQueue) -> tuple[bool, int, bool]:
    return queue.scope == arrival.scope, shared_depth(folder, queue.folder), queue.is_above(folder)


def nearest(versions: Sequence[WrittenQueue], arrival: Arrival, must_be_above: bool) -> WrittenQueue | None:
    """In the same file, else the same folder, else the nearest one. None where those equally near disagree."""
    folder = parts_of(arrival.folder)
    nearness = partial(_nearness, arrival, folder)
    eligible = [each for each in versions if not must_be_above or each.is_above(folder)]
    best = max(eligible, key=nearness, default=None)
    if best is None or any(each.facts != best.facts and nearness(each) == nearness(best) for each in eligible):
        return None
    return best
