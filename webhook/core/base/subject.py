"""The object that a check is about."""

from typing import Any, Final, Literal, NamedTuple

from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, string


class Provenance(NamedTuple):
    """What a front knows of an object, beyond its text."""

    final: bool  # the API server has it: no value is a template
    namespace: str | None = None  # for an object that names none
    name: str = ""  # likewise
    application: Literal["new", "accepted", "unknown"] = "unknown"  # whether the scheduler has accepted it already
    origin: Any = None  # the front's own handle on where the object came from
    path: Path = ()  # where the object stands in its document
    scope: str = ""  # pods form one application only within one scope
    pair: str = ""  # equal for a driver's and an executor's template in two files, which are one application
    folder: str = ""  # objects with no namespace share one if they share a folder
    host: Json | None = None  # the object that holds this one, and whose operator renders and creates it
    is_update: bool = False


class Subject:
    """One Kubernetes object under check. Two subjects are equal only if they are the same one."""

    def __init__(self, obj: Json, provenance: Provenance, joins_owner: bool = False) -> None:
        metadata = mapping(obj.get("metadata"))
        outer = mapping(provenance.host.get("metadata")).get("namespace") if provenance.host else None
        self.written: Final = obj
        self.provenance: Final = provenance
        self.final: Final = provenance.final
        self.origin: Final = provenance.origin
        self.path: Final = provenance.path
        self.kind: Final = string(obj.get("kind"))
        self.is_pod: Final = self.kind == "Pod"
        self.name: Final = string(metadata.get("name") or metadata.get("generateName")) or provenance.name
        self.namespace: Final = string(metadata.get("namespace") or outer) or provenance.namespace
        self.has_generated_name: Final = bool(metadata.get("generateName"))
        self.is_owned: Final = bool(metadata.get("ownerReferences"))
        self.joins_owner: Final = joins_owner  # it is part of a gang that was judged when its owner was applied

    @property
    def namespace_key(self) -> str:
        """The namespace, or a stand-in that no real namespace can equal."""
        return self.namespace or f"/{self.provenance.folder}"

    def may_share_namespace(self, other: "Subject") -> bool:
        """An object with no namespace may be given that of the other objects in its folder, as kustomize does."""
        if self.namespace == other.namespace:
            return True
        return not (self.namespace and other.namespace) and self.provenance.folder == other.provenance.folder

    @property
    def is_controlled(self) -> bool:
        return any(owner.get("controller") for _, owner in mappings(dig(self.written, "metadata", "ownerReferences")))


def parts_of(folder: str) -> tuple[str, ...]:
    return tuple(part for part in folder.replace("\\", "/").split("/") if part not in ("", "."))
