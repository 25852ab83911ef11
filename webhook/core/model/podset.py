"""The pods that one template makes."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from webhook.core.base.problem import Advice
from webhook.core.base.shapes import Json, Path, mapping, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import plain
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.pods import is_sized, pod_request
from webhook.core.k8s.resources import Resources
from webhook.core.model.layout import NO_LAYOUT, Layout


class StartOrder(NamedTuple):
    """When a role's pods are created. By default, all at once and at the outset."""

    after: tuple[str, ...] = ()  # the roles that must be running first
    after_any: bool = False  # one of those is enough
    after_finished: tuple[str, ...] = ()  # the roles that must have ended, and so never run beside it
    one_by_one: bool = False  # each pod waits for the one before it
    leaders: int = 0  # where set, so many pods come first, and the others wait for those
    lift: Advice | None = None  # how to have them created at the outset, where that is the better remediation

    @property
    def waits(self) -> bool:
        return bool(self.after or self.after_finished)


AT_ONCE = StartOrder()


class OperatorQuirks(NamedTuple):
    """Faults that an operator writes by default, and with which its workloads run today."""

    rules: frozenset[str]  # these warn at most
    remediations: Mapping[str, str]  # by rule, in place of the usual one


class GeneratedGroups(NamedTuple):
    """Task groups that an operator writes."""

    operator: str
    count_source: str  # what the author sets in place of minMember
    groups: list[Json]
    origins: tuple[Path, ...]  # for each group, the part of the object that it comes from
    single: tuple[str, ...]  # the groups that always have one member


class PodSet(NamedTuple):
    subject: Subject
    path: Path
    metadata_path: Path
    name: str  # its role in the workload, such as "executor"
    replicas: int | None  # the most that run at once; None where unknown
    initial_replicas: int | None
    labels: Json
    annotations: Json
    spec: Json
    request: Resources | None
    sized: bool  # otherwise `request` is only a lower bound
    start: StartOrder = AT_ONCE
    annotation_paths: Mapping[str, Path] = MappingProxyType({})  # for those written somewhere else
    has_own_app_id: bool = False  # something gives the pods an application id later
    stage: int = 0  # the roles of one stage run together, and are given one such id
    has_hidden_metadata: bool = False  # labels and annotations may come from somewhere unseen
    starts_others: bool = False  # these pods create further members themselves
    is_outsider: bool = False  # it only submits the application, and is no part of it
    generated: GeneratedGroups | None = None
    quirks: OperatorQuirks | None = None
    layout: Layout = NO_LAYOUT
    ranks_field: str = ""  # where its framework starts only once every pod runs, the field that sets their number

    @property
    def noun(self) -> str:
        return f"{plain(self.name)} pod" if self.name else "pod"

    @property
    def label(self) -> str:
        return f"the {self.noun}"

    def annotation(self, key: str) -> str:
        return string(self.annotations.get(key))

    def path_of(self, key: str) -> Path:
        return self.annotation_paths.get(key) or (*self.metadata_path, "annotations", key)

    def is_unknown(self, value: Any) -> bool:
        return not self.subject.final and is_template(string(value))

    def holds_unknown(self, value: Any) -> bool:
        """Whether a template stands anywhere inside the value."""
        return not self.subject.final and is_template(repr(value))

    def annotated(self, annotations: Json, origins: Mapping[str, Path]) -> "PodSet":
        """Adds annotations that the author wrote somewhere else. `origins` has the path of each."""
        return self._replace(
            annotations=self.annotations | annotations, annotation_paths={**self.annotation_paths, **origins}
        )


def pod_set_of(
    subject: Subject, path: Path, template: Json, replicas: int | None, name: str = "", start: StartOrder = AT_ONCE
) -> PodSet:
    metadata, spec = mapping(template.get("metadata")), mapping(template.get("spec"))
    labels, annotations = mapping(metadata.get("labels")), mapping(metadata.get("annotations"))
    request, sized = pod_request(spec), is_sized(spec)
    return PodSet(
        subject, path, (*path, "metadata"), name, replicas, replicas, labels, annotations, spec, request, sized, start
    )


def with_container(pod_set: PodSet, field: str, container: Json) -> PodSet:
    """With a container that its operator adds."""
    spec = pod_set.spec | {field: [*sequence(pod_set.spec.get(field)), container]}
    return pod_set._replace(spec=spec, request=pod_request(spec))
