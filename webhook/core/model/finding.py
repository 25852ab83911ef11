"""What rules report."""

from typing import Any, Literal, NamedTuple

from webhook.core.base.shapes import Json, Path

Severity = Literal["error", "warning"]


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


class Edit(NamedTuple):
    """`set` replaces, inserts or appends; `rename` changes the last key of the path."""

    action: Literal["set", "rename", "remove"]
    path: Path
    value: Any = None


class Fix(NamedTuple):
    edits: tuple[Edit, ...]
    safe: bool = False  # it changes no scheduling


def fix(action: Literal["set", "rename", "remove"], path: Path, value: Any = None, *, safe: bool = False) -> Fix:
    return Fix((Edit(action, path, value),), safe)


class Problem(NamedTuple):
    """A rule's observation, before policy gives it a severity."""

    path: Path
    text: str
    mend: str
    fix: Fix | None = None
    on_key: bool = False  # the key is at fault, not its value
    doubtful: bool = False  # it rests on an assumption, so it is never an error
    subject: Subject | None = None  # set where it lies in another object than the gang's own


class Finding(NamedTuple):
    rule: str
    severity: Severity
    subject: Subject
    problem: Problem

    @property
    def message(self) -> str:
        return spell_message(self.rule, self.problem.text, self.problem.mend)


def spell_message(rule: str, text: str, mend: str) -> str:
    return f"{rule}: {text}. {mend}."
