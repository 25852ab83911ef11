"""Workloads as the rules see them, whatever their kind."""

import json
from typing import Any, NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, mapping, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import plain
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.pods import is_sized, pod_request
from webhook.core.k8s.resources import Resources
from webhook.core.model import keys
from webhook.core.model.declaration import Declaration


class Generated(NamedTuple):
    """Task groups that an operator writes."""

    operator: str
    count_source: str  # what the author sets in place of minMember
    groups: list[Json]
    origins: tuple[Path, ...]  # for each group, the part of the object that it comes from


class PodSet:
    """The pods made from one template."""

    __slots__ = (
        "annotation_paths",
        "annotations",
        "count",
        "generated",
        "has_hidden_metadata",
        "has_own_app_id",
        "initial_count",
        "labels",
        "metadata_path",
        "name",
        "path",
        "request",
        "sized",
        "spec",
        "subject",
    )

    def __init__(self, subject: Subject, path: Path, template: Json, count: int | None, name: str = "") -> None:
        metadata = mapping(template.get("metadata"))
        self.subject = subject
        self.path = path
        self.metadata_path: Path = (*path, "metadata")
        self.name = name  # its role in the workload, such as "executor"
        self.count = count  # the most that run at once; None where unknown
        self.initial_count = count
        self.labels = mapping(metadata.get("labels"))
        self.annotations = mapping(metadata.get("annotations"))
        self.annotation_paths: dict[str, Path] = {}  # for those written somewhere else
        self.spec = mapping(template.get("spec"))
        self.request: Resources | None = pod_request(self.spec)
        self.sized = is_sized(self.spec)  # otherwise `request` is only a lower bound
        self.has_own_app_id = False  # something gives the pods an application id later
        self.has_hidden_metadata = False  # labels and annotations may come from somewhere unseen
        self.generated: Generated | None = None

    @property
    def label(self) -> str:
        return f"the {plain(self.name)} pod" if self.name else "the pod"

    def annotation(self, key: str) -> str:
        return string(self.annotations.get(key))

    def path_of(self, key: str) -> Path:
        return self.annotation_paths.get(key) or (*self.metadata_path, "annotations", key)

    def path_of_setting(self, key: str, *older_labels: str) -> Path:
        """Where the application id or the queue is written, in YuniKorn's order of precedence."""
        if self.annotations.get(key) and not self.labels.get(key):
            return self.path_of(key)
        return (
            *self.metadata_path,
            "labels",
            next((each for each in (key, *older_labels) if each in self.labels), key),
        )

    def is_unknown(self, value: Any) -> bool:
        return not self.subject.final and is_template(string(value))

    @property
    def group_name(self) -> str:
        name = self.annotations.get(keys.TASK_GROUP_NAME)
        return name if type(name) is str else string(name)

    @property
    def app_id(self) -> str:
        labels = self.labels
        first, second = keys.APP_ID_LABELS
        return string(
            labels.get(keys.APP_ID) or self.annotations.get(keys.APP_ID) or labels.get(first) or labels.get(second)
        )

    @property
    def queue(self) -> str:
        labels = self.labels
        return string(labels.get(keys.QUEUE) or self.annotations.get(keys.QUEUE) or labels.get(keys.QUEUE_LABEL))

    def overwrite(self, key: str, value: Any, origin: Path) -> None:
        self.annotations = self.annotations | {key: value}
        self.annotation_paths[key] = origin


class PodGroup(NamedTuple):
    """A gang that the object itself declares, as opposed to one in its pods' annotations."""

    declaration: Declaration
    path: Path
    written: Any  # the fields it was read from: an update that keeps them is no new declaration
    queue: str = ""
    ask_is_certain: bool = True


class Workload:
    __slots__ = (
        "by_kuberay",
        "misspelt",
        "overridden",
        "pod_group",
        "pod_sets",
        "scheduler_is_assumed",
        "strays",
        "subject",
    )

    def __init__(self, subject: Subject, pod_sets: list[PodSet], pod_group: PodGroup | None = None) -> None:
        self.subject = subject
        self.pod_sets = pod_sets
        self.pod_group = pod_group
        self.strays: list[tuple[Path, Json]] = []  # metadata that never reaches a pod
        self.overridden: list[tuple[Path, str]] = []  # hand-written groups, and who overwrites them
        self.misspelt: list[Problem] = []  # sizes outside any declaration whose unit cannot be read
        self.by_kuberay = False
        self.scheduler_is_assumed = False  # it may be meant for another one, so nothing is an error

    def hand_over(self, operator: str, groups: Any, origin: Path, pod_sets: list[PodSet]) -> None:
        """Give pods the task groups that an operator puts on them: Generated ones, or an annotation's."""
        generated = groups if isinstance(groups, Generated) else None
        annotation = json.dumps(generated.groups) if generated else groups
        for pod_set in pod_sets:
            if pod_set.annotations.get(keys.TASK_GROUPS):
                self.overridden.append((pod_set.path_of(keys.TASK_GROUPS), operator))
            pod_set.overwrite(keys.TASK_GROUPS, annotation, origin)
            pod_set.generated = generated
