"""How many pods fit a node's cards under Volcano's vGPU sharing. Each vGPU of a container needs a card of its own."""

from collections.abc import Iterable
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, mappings
from webhook.core.k8s.resources import read_resources
from webhook.diagnosis.snapshot.objects import Pod

NUMBER = "volcano.sh/vgpu-number"
_MEMORY, _PERCENTAGE, _CORES = (f"volcano.sh/vgpu-{part}" for part in ("memory", "memory-percentage", "cores"))
SHARES = (_MEMORY, _PERCENTAGE, _CORES)  # these are parts of one card, and not amounts of a node


class VgpuRequest(NamedTuple):
    """Of one container."""

    cards: int
    memory: int
    percentage: int
    cores: int


def requests_of(spec: Json) -> list[VgpuRequest]:
    limits = [read_resources(dig(each, "resources", "limits")) for _, each in mappings(spec.get("containers"))]
    return [VgpuRequest(*(each.get(name, 0) for name in (NUMBER, *SHARES))) for each in limits if each.get(NUMBER)]


def _records(annotation: str, *numeric: int) -> list[tuple[str, int, int]]:
    """Each record's card, and two of its numbers."""
    first, second = numeric
    rows = [each.split(",") for each in annotation.replace(";", ":").split(":")]
    whole = [
        row for row in rows if len(row) > second and all(row[at].isdecimal() and len(row[at]) < 19 for at in numeric)
    ]
    return [(row[0], int(row[first]), int(row[second])) for row in whole]


def card_count(registered: str) -> int:
    return len(_records(registered, 1, 2))


def room(registered: str, staying: Iterable[Pod], requests: Iterable[VgpuRequest], wanted: int) -> int:
    """At most this many. A node that lists no cards may have any."""
    cards = _records(registered, 1, 2)
    used = [record for pod in staying for record in _records(pod.details.vgpus, 2, 3)]
    for request in requests if cards else ():
        slots = []
        for card, splits, memory in cards:
            taken = [(held, cores) for name, held, cores in used if name == card]
            each = memory * request.percentage // 100 or request.memory
            by_memory = (memory - sum(held for held, _ in taken)) // each if each else splits
            by_cores = (100 - sum(cores for _, cores in taken)) // min(request.cores, 100) if request.cores else splits
            slots.append(max(min(splits - len(taken), by_memory, by_cores), 0))
        wanted = min(wanted, sum(slots))
        while sum(min(each, wanted) for each in slots) < wanted * request.cards:
            wanted -= 1
    return wanted
