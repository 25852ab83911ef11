"""What a check finds, and the edits that would correct it."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from webhook.core.base.shapes import Path
from webhook.core.base.subject import Subject

Action = Literal["set", "add", "rename", "move", "remove"]
_CAVEAT_FORMATS = {"preface": "{words}, {text}", "condition": "{text}, {words}", "aside": "{text} ({words})"}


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


def setting(path: Path, value: Any) -> Fix | None:
    """A fix that writes the value, if one could be worked out."""
    return fix("set", path, value) if value else None


class Advice(NamedTuple):
    """A remediation that depends on the object's kind. The paths of its fix start at the object."""

    remediation: str
    fix: Fix | None = None


class Overrun(NamedTuple):
    """How far a gang is past a limit. An update that goes no further past the same limit makes nothing worse."""

    limit: Hashable
    amounts: dict[Any, int]  # by resource, or by a limit's key and resource


class Caveat(NamedTuple):
    """Something that the engine adds to what a rule found."""

    kind: Literal["preface", "condition", "aside"]
    words: str


class Problem(NamedTuple):
    """What a check found, before the policy gives it a severity. It stays data until `text` is asked for."""

    path: Path
    fact: str  # what is true of the object
    remediation: str
    fix: Fix | None = None
    on_key: bool = False  # the key is at fault, not its value
    doubtful: bool = False  # it rests on an assumption, so it is never an error
    overrun: Overrun | None = None
    subject: Subject | None = None  # set where it lies in another object than the gang's own
    at_start: bool = False  # it only keeps the gang from starting, so it never stands in the way of scaling down
    member: Subject | None = None  # the pods that disagree with the declaration, where the path leads to the latter
    outcome: str = ""  # what would happen if the object were applied
    drops_gang: bool = False  # that outcome is that the pods run with no gang at all
    caveats: tuple[Caveat, ...] = ()
    is_fatal: bool = False  # an error by default, though its rule's other problems are warnings

    @property
    def identity(self) -> Hashable:
        """Equal for two problems that state the same, wherever in the object each stands."""
        return self.fact, self.outcome, self.caveats

    @property
    def text(self) -> str:
        text = f"{self.fact}; {self.outcome}" if self.outcome else self.fact
        for kind, words in self.caveats:
            text = _CAVEAT_FORMATS[kind].format(text=text, words=words)
        return text

    def with_caveat(self, caveat: Caveat) -> "Problem":
        return self._replace(caveats=(*self.caveats, caveat))

    def with_aside(self, words: str) -> "Problem":
        return self.with_caveat(Caveat("aside", words))

    def dropping_gang(self, outcome: str) -> "Problem":
        return self._replace(outcome=outcome, drops_gang=True)

    def doubted(self, condition: str) -> "Problem":
        return self.with_caveat(Caveat("condition", condition))._replace(doubtful=True)
