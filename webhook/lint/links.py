"""Which objects bear on each other's findings, and so must be checked together."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Protocol, TypeVar

from webhook.core.base.shapes import grouped
from webhook.core.model.ignored_keys import look_alikes
from webhook.core.model.workload import Workload
from webhook.core.schedulers.registry import CLUSTER_KINDS, SCHEDULERS
from webhook.core.schedulers.yunikorn.pods import app_id_of
from webhook.core.schedulers.yunikorn.reruns import id_scopes
from webhook.lint.siblings import pairing_of

_FORMER_SPELLINGS = [
    each for scheduler in SCHEDULERS.values() for each in scheduler.keys.spellings if each.former_group
]
_CLUSTER_KINDS = frozenset(each.kind for each in CLUSTER_KINDS)


class Linked(Protocol):
    @property
    def links(self) -> Sequence[Hashable]: ...


T = TypeVar("T")
R = TypeVar("R", bound=Linked)


def links_of(workload: Workload) -> tuple[Hashable, ...]:
    """No rule may compare two workloads that share none of these. Sharing one needlessly costs only time."""
    subject = workload.subject
    links: list[Hashable] = []
    pod_groups: list[str] = []
    for pod_set in workload.pod_sets:
        if app_id_of(pod_set):
            links += id_scopes(pod_set)
        pod_groups += [name for each in SCHEDULERS.values() for name in each.joined(pod_set)]
    for spelling in _FORMER_SPELLINGS:
        pod_groups += [each.value for each in look_alikes(workload, spelling)]
    if workload.pod_group:
        pod_groups.append(subject.name)
    for name in pod_groups:
        digits = "".join(filter(str.isdigit, name))  # names that differ in their letters alone may be a typo
        links += [("PodGroup", subject.namespace, name), ("PodGroup in folder", subject.provenance.folder, digits)]
    if workload.runtime_ref:
        links.append(("runtime", workload.runtime_ref.kind, workload.runtime_ref.name))
    if subject.kind in _CLUSTER_KINDS:
        links.append(("runtime", subject.kind, subject.name))
    if pairing := pairing_of(workload):
        links.append(pairing)
    return tuple(dict.fromkeys(links))


def linked_groups(reports: Sequence[Linked]) -> list[list[int]]:
    """The indexes of those that share a link, directly or through others."""
    leaders = list(range(len(reports)))

    def leader_of(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[Hashable, int] = {}
    for index, report in enumerate(reports):
        for link in report.links:
            if (first := first_with.setdefault(link, index)) != index:
                leaders[leader_of(index)] = leader_of(first)
    return list(grouped([(leader_of(index), index) for index in range(len(reports))]).values())


def packed(groups: Iterable[list[int]], size: int) -> list[list[int]]:
    """Batches of about that size, which tear no group apart."""
    batches: list[list[int]] = []
    for group in groups:
        if not batches or len(batches[-1]) + len(group) > size:
            batches.append([])
        batches[-1] += group
    return list(map(sorted, batches))


def in_batches(items: list[T], size: int, check_each: Callable[[list[list[T]]], Iterable[list[R]]]) -> list[R]:
    """A report on each item, as if all had been checked at once.

    Links are known only afterwards. Few of them cross from one batch to another, and those items are checked again.
    """
    reports = list(chain.from_iterable(check_each([items[at : at + size] for at in range(0, len(items), size)])))
    if len(items) > size:
        torn = packed((group for group in linked_groups(reports) if group[0] // size != group[-1] // size), size)
        again = check_each([[items[index] for index in batch] for batch in torn])
        for index, report in zip(chain.from_iterable(torn), chain.from_iterable(again), strict=True):
            reports[index] = report
    return reports
