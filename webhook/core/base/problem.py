"""What a check observes, and the edits that would mend it."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from webhook.core.base.shapes import Path
from webhook.core.base.subject import Subject

Action = Literal["set", "add", "rename", "move", "remove"]


class Edit(NamedTuple):
    """One change to what the author wrote.

    `set` replaces a single value, or adds it. `add` never replaces. `rename` changes the last key of the path.
    `move` takes a pair of paths, from and to, that go on from `path`. `remove` is for what is said elsewhere too.
    """

    action: Action
    path: Path
    value: Any = None

    @property
    def source(self) -> Path:
        return (*self.path, *self.value[0]) if self.action == "move" else self.path

    @property
    def target(self) -> Path:
        if self.action == "rename":
            return (*self.path[:-1], self.value)
        return (*self.path, *self.value[1]) if self.action == "move" else self.path


class Fix(NamedTuple):
    edits: tuple[Edit, ...]
    safe: bool = False  # it changes no scheduling


def fix(action: Action, path: Path, value: Any = None, *, safe: bool = False) -> Fix:
    return Fix((Edit(action, path, value),), safe)


class Advice(NamedTuple):
    """A mend that only the object's kind can word. Its paths start at the object."""

    remediation: str
    fix: Fix | None = None


class Overrun(NamedTuple):
    """How far a gang is past a limit. An update that goes no further past the same one makes nothing worse."""

    limit: Hashable
    amounts: dict[str, int]


class Problem(NamedTuple):
    """A check's observation, before policy gives it a severity."""

    path: Path
    text: str
    remediation: str
    fix: Fix | None = None
    on_key: bool = False  # the key is at fault, not its value
    doubtful: bool = False  # it rests on an assumption, so it is never an error
    overrun: Overrun | None = None
    subject: Subject | None = None  # set where it lies in another object than the gang's own
    at_start: bool = False  # it holds back only a first start, so it never stands in the way of scaling down
    member: Subject | None = None  # the pods that are at odds with the declaration, though the path leads to that
