"""The object that a check is about."""

from typing import Any

from webhook.core.base.shapes import Json, Path


class Subject:
    """One Kubernetes object under check. Two subjects are equal only if they are the same one."""

    __slots__ = (
        "final",
        "ignored",
        "is_embedded",
        "joins_application",
        "joins_owner",
        "kind",
        "name",
        "namespace",
        "origin",
        "path",
        "place",
        "scope",
        "written",
    )

    def __init__(self, *, final: bool, origin: Any = None, path: Path = (), scope: str = "", place: str = "") -> None:
        self.final = final  # the API server has it: no value is a template
        self.origin = origin  # the front's own handle on where the object came from
        self.path = path  # where the object stands in its document
        self.scope = scope  # pods form one application only within one scope
        self.place = place  # objects with no namespace share one if they share a place
        self.joins_application = False  # its application was accepted earlier, under the limits of that time
        self.is_embedded = False  # an operator renders and creates it
        self.written: Json = {}
        self.kind = ""
        self.name = ""
        self.namespace: str | None = None
        self.joins_owner = False  # it is part of a gang that was judged when its owner was applied
        self.ignored: frozenset[str] = frozenset()

    @property
    def home(self) -> str:
        """The namespace, or a stand-in that no real namespace can equal."""
        return self.namespace or f"/{self.place}"
