"""The usual ways for an object to say that it has finished."""

from collections.abc import Callable

from webhook.core.base.shapes import Json, dig, mappings

_FINISHED = frozenset(("succeeded", "failed", "complete", "completed", "terminated", "aborted"))


def by_state(*path: str) -> Callable[[Json], bool]:
    return lambda obj: str(dig(obj, "status", *path)).lower() in _FINISHED


def by_conditions(obj: Json) -> bool:
    holding = [
        each.get("type") for _, each in mappings(dig(obj, "status", "conditions")) if each.get("status") == "True"
    ]
    return any(str(condition).lower() in _FINISHED for condition in holding)
