"""Reading objects of any shape: a field of the wrong type reads as absent."""

from collections.abc import Iterable
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")
Json = dict[str, Any]
# Keys and indexes from an object's root. A path may go on into a string that holds JSON or YAML,
# and may end in a range of that string's characters.
Path = tuple[str | int | range, ...]


def dig(value: Any, *keys: str | int | range) -> Any:
    for key in keys:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def mapping(value: Any) -> Json:
    return value if type(value) is dict else {}


def sequence(value: Any) -> list[Any]:
    return value if type(value) is list else []


def mappings(value: Any) -> list[tuple[int, Json]]:
    """The mappings in a list, each with its index."""
    return [(index, item) for index, item in enumerate(sequence(value)) if type(item) is dict]


def string(value: Any) -> str:
    """A string, or a bare number as it would be typed."""
    if type(value) is str:
        return value
    return repr(value) if type(value) in (int, float) else ""


def integer(value: Any, default: int | None = None) -> int | None:
    """A whole number; the default where the field is absent; None where it is something else."""
    if value is None:
        return default
    return value if type(value) is int else None


def product(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left * right


def shared_depth(left: Path, right: Path) -> int:
    """How many steps two paths have in common before they part."""
    return sum(left[:end] == right[:end] for end in range(1, len(left) + 1))


def spell_path(path: Path) -> str:
    parts = [
        f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{key}]"
        for key in path
        if not isinstance(key, range)
    ]
    return "".join(parts).lstrip(".")


def total(counts: Iterable[int | None]) -> int | None:
    """The sum, unless a part is unknown."""
    result = 0
    for count in counts:
        if count is None:
            return None
        result += count
    return result


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values of each key, in the order in which they came."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
