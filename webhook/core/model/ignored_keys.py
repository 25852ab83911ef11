"""The labels and annotations that were meant for a scheduler, and that it never reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, Path, mapping, string
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.gang import Gang
from webhook.core.model.key_spelling import Spelling, matches
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload

_FIELDS = ("annotations", "labels")


class LookAlike(NamedTuple):
    spelling: Spelling
    key: str
    value: str
    field: str
    path: Path
    pod_set: PodSet | None  # None where it stands on the pods' owner

    @property
    def is_in_place(self) -> bool:
        return self.field == self.spelling.field and (self.pod_set is None) == self.spelling.on_owner


def look_alikes(workload: Workload, spelling: Spelling) -> list[LookAlike]:
    """Every label or annotation that resembles the key, the key itself included. Those on pods come first."""
    found = [
        LookAlike(spelling, key, string(value), field, _path_of(pod_set, field, key), pod_set)
        for pod_set in workload.pod_sets
        for field, entries in zip(_FIELDS, (pod_set.annotations, pod_set.labels), strict=True)
        for key, value in entries.items()
        if spelling.resembles(key)
    ]
    return found + [
        LookAlike(spelling, key, string(value), field, (*path, field, key), None)
        for path, metadata in workload.outer_metadata
        for field in _FIELDS
        for key, value in mapping(metadata.get(field)).items()
        if spelling.resembles(key)
    ]


def _path_of(pod_set: PodSet, field: str, key: str) -> Path:
    return pod_set.path_of(key) if field == "annotations" else (*pod_set.metadata_path, field, key)


def ignored_keys(workload: Workload, spellings: Sequence[Spelling], peers: Sequence[Gang]) -> Iterator[LookAlike]:
    """The look-alikes that the scheduler ignores: one for each template that lacks the key, or one on the owner."""
    if workload.subject.joins_owner or not _has_any(workload, "|".join([each.look_alikes for each in spellings])):
        return
    for spelling in spellings:
        found = look_alikes(workload, spelling)
        if not found or _is_settled(workload, spelling):
            continue
        wanted = [each for each in spellings if each is spelling or each.joins]
        lost: dict[Path, LookAlike] = {}
        for each in found:
            pod_sets = [each.pod_set] if each.pod_set else workload.pod_sets
            if not any(_is_served(pod_set, wanted) or _is_read_anyway(each, pod_set, peers) for pod_set in pod_sets):
                if each.pod_set:
                    lost.setdefault(each.pod_set.path, each)
                elif not lost and not workload.operator:  # an operator may pass its object's keys on
                    lost[()] = each
        yield from lost.values()


def _has_any(workload: Workload, pattern: str) -> bool:
    """Whether any key matches. Most objects have no such key, so this one pass spares the rest of the search."""
    return any(matches(pattern, key) for entries in workload.labels_and_annotations() for key in entries)


def _is_settled(workload: Workload, spelling: Spelling) -> bool:
    """Whether the workload has a PodGroup of its own, on which the key would have no bearing."""
    pod_group = workload.pod_group
    if pod_group is None:
        return False
    if pod_group.declaration.gang_api.is_annotation:
        return spelling.on_owner
    return not (spelling.joins and pod_group.condition)


def _is_served(pod_set: PodSet, spellings: Sequence[Spelling]) -> bool:
    metadata: dict[str, Json] = {"annotations": pod_set.annotations, "labels": pod_set.labels}
    return pod_set.has_hidden_metadata or any(each.key in metadata[each.field] for each in spellings)


def _is_read_anyway(found: LookAlike, pod_set: PodSet, peers: Sequence[Gang]) -> bool:
    spelling = found.spelling
    if pod_set.spec.get("schedulerName") in spelling.also_read_by:
        return True
    former = (spelling.former_group, found.value)
    subjects = [gang.subject for gang in peers] if spelling.former_group else []
    subjects = list(filter(pod_set.subject.may_share_namespace, subjects))
    return any((group_and_kind(each.written)[0], each.name) == former for each in subjects)
