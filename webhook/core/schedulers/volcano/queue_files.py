"""The Queues that stand in linted files, and which of them is deployed with a gang."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, grouped
from webhook.core.base.subject import Provenance, parts_of
from webhook.core.model.context import Context

_KEY = "volcano_queue_files"


class WrittenQueue(NamedTuple):
    facts: Json
    scope: str = ""  # of its file, as in Provenance
    file: str = ""  # as reports name it
    folder: tuple[str, ...] = ()
    has_own_workloads: bool = False  # its folder may be a whole of its own, such as an example or an overlay
    agrees_until: int = 0  # the index of the next version with other facts, once they are arranged

    def is_above(self, folder: tuple[str, ...]) -> bool:
        return folder[: len(self.folder)] == self.folder


class QueueFiles(NamedTuple):
    versions: dict[str, list[WrittenQueue]]  # by the queue's name
    children: dict[str, list[str]]  # by the parent's


def _place(queue: WrittenQueue) -> tuple[tuple[str, ...], str]:
    return queue.folder, queue.scope


def with_queue_files(context: Context, written: dict[str, list[WrittenQueue]]) -> Context:
    parents = {name: {each.facts["parent"] for each in versions} for name, versions in written.items()}
    children = grouped((parent, name) for name in parents for parent in parents[name])
    return context.keeping(_KEY, QueueFiles({name: arranged(each) for name, each in written.items()}, children))


def queue_files_in(context: Context) -> QueueFiles:
    files: QueueFiles = context.per_scheduler.get(_KEY) or QueueFiles({}, {})
    return files


def arranged(versions: Iterable[WrittenQueue]) -> list[WrittenQueue]:
    """For `nearest`: those of one file, of one folder, and below one folder each stand together."""
    ordered = sorted(versions, key=_place)
    end = len(ordered)
    for index in reversed(range(end)):
        if index + 1 < len(ordered) and ordered[index].facts != ordered[index + 1].facts:
            end = index + 1
        ordered[index] = ordered[index]._replace(agrees_until=end)
    return ordered


def nearest(versions: Sequence[WrittenQueue], provenance: Provenance, must_be_above: bool) -> WrittenQueue | None:
    """In the same file, else the same folder, else the nearest one. None where those equally near disagree."""
    for start, end in _ever_farther(versions, provenance, must_be_above):
        if start < end:
            return versions[start] if versions[start].agrees_until >= end else None
    return None


def _ever_farther(
    versions: Sequence[WrittenQueue], provenance: Provenance, must_be_above: bool
) -> Iterator[tuple[int, int]]:
    folder = parts_of(provenance.folder)
    own = (folder, provenance.scope)
    yield bisect_left(versions, own, key=_place), bisect_right(versions, own, key=_place)
    for depth in reversed(range(len(folder) + 1)):
        above = folder[:depth]
        start = bisect_left(versions, (above, ""), key=_place)
        yield start, bisect_left(versions, ((*above, ""), ""), key=_place)  # no part of a folder is empty
        if not must_be_above:
            yield start, _end_of_tree(versions, above)


def _end_of_tree(versions: Sequence[WrittenQueue], folder: tuple[str, ...]) -> int:
    return bisect_right(versions, folder, key=lambda each: each.folder[: len(folder)])
