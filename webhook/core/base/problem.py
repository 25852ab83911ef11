"""What a check observes, and the edits that would mend it."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from webhook.core.base.shapes import Path
from webhook.core.base.subject import Subject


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


class Overrun(NamedTuple):
    """How far a gang is past a limit. An update that goes no further past the same one makes nothing worse."""

    limit: Hashable
    amounts: dict[str, int]


class Problem(NamedTuple):
    """A check's observation, before policy gives it a severity."""

    path: Path
    text: str
    mend: str
    fix: Fix | None = None
    on_key: bool = False  # the key is at fault, not its value
    doubtful: bool = False  # it rests on an assumption, so it is never an error
    overrun: Overrun | None = None
    subject: Subject | None = None  # set where it lies in another object than the gang's own
