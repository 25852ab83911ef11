"""The part of a pod that rules read. The pods of one gang look alike through it."""

from typing import Any, TypedDict

import msgspec
from msgspec import Raw

from webhook.core.base.shapes import Json, mappings
from webhook.core.kinds.layouts import SUBSET_LABELS
from webhook.core.model.mounts import is_claiming
from webhook.core.model.owner_tracing import Owner, controller_of
from webhook.core.prefilter import CONTAINER_FIELDS, POD_FIELDS, READ_KEYS, is_read
from webhook.core.schedulers.yunikorn import keys

_ABSENT = Raw(b"null")


class _View(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    pass


class _Reference(TypedDict, total=False):
    apiVersion: str
    kind: str
    name: str
    uid: str
    controller: bool | None


class Metadata(_View):
    name: str = ""
    generate_name: str = ""
    uid: str = ""
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    owner_references: list[_Reference] | None = None

    @property
    def controller(self) -> Owner | None:
        return controller_of({"ownerReferences": self.owner_references}) if self.owner_references else None


def _unparsed(names: tuple[str, ...]) -> list[tuple[str, Any, Any]]:
    return [(name, Raw, _ABSENT) for name in names]


_Container = msgspec.defstruct("_Container", _unparsed(CONTAINER_FIELDS), bases=(_View,))
_CONTAINERS = [(name, list[_Container] | None, None) for name in ("containers", "initContainers")]  # type: ignore[valid-type]  # made above
_Spec = msgspec.defstruct("_Spec", [*_CONTAINERS, *_unparsed(POD_FIELDS)], bases=(_View,))


class PodView(_View):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    spec: _Spec | None = None  # type: ignore[valid-type]  # made above


_encode = msgspec.json.Encoder().encode


def _read(entries: dict[str, str] | None, selectors: str = "") -> dict[str, str] | None:
    if not entries or entries.keys() <= READ_KEYS:
        return entries
    return {key: value for key, value in entries.items() if is_read(key) or key in selectors}


def _selectors(pod: PodView) -> str:
    """The text that names further labels which matter: in an affinity, the pod's or a task group's, or for a subset."""
    spec: Any = pod.spec
    own = bytes(spec.affinity).decode() if spec else ""
    annotations = pod.metadata.annotations or {}
    groups = annotations.get(keys.TASK_GROUPS, "")
    text = (own if "AntiAffinity" in own or "podAffinity" in own else "") + (groups if "AntiAffinity" in groups else "")
    if keys.GANG in annotations:
        text += " ".join([label for key, label in SUBSET_LABELS.items() if key in annotations])
    return text


def claiming_volumes(pod: PodView) -> list[Json]:
    """Other volumes differ from pod to pod. Only an automatic gang reads any."""
    spec: Any = pod.spec
    if spec is None or keys.GANG not in (pod.metadata.annotations or ()):
        return []
    return [each for _, each in mappings(msgspec.json.decode(spec.volumes)) if is_claiming(each)]


def _with_claims_only(pod: PodView) -> Any:
    spec: Any = pod.spec
    if spec is None or spec.volumes == _ABSENT:
        return spec
    kept = claiming_volumes(pod)
    return msgspec.structs.replace(spec, volumes=Raw(_encode(kept)) if kept else _ABSENT)


def project(pod: PodView) -> bytes:
    """The pod as JSON. The engine reads nothing else of it, so a verdict can be cached under this."""
    metadata = pod.metadata
    read = Metadata(
        generate_name="" if metadata.owner_references else metadata.generate_name,
        labels=_read(metadata.labels, _selectors(pod)),
        annotations=_read(metadata.annotations),
        owner_references=[
            {"apiVersion": each.get("apiVersion", ""), "kind": each.get("kind", "")}
            for each in metadata.owner_references or ()
        ],
    )
    return _encode(PodView(read, _with_claims_only(pod)))
