"""Paths that stand for every entry of a list or a mapping."""

from typing import Any, Final

from webhook.core.base.shapes import Json, Path, mapping, mappings

EACH_ITEM: Final = "[*]"
EACH_VALUE: Final = "*"

Pattern = tuple[str, ...]


def find(value: Any, pattern: Pattern) -> list[tuple[Path, Json]]:
    """Each mapping that the pattern leads to, with its path. One that is absent reads as empty."""
    found: list[tuple[Path, Json]] = [((), mapping(value))]
    for step, key in enumerate(pattern):
        if key == EACH_VALUE:
            found = [((*path, name), mapping(child)) for path, node in found for name, child in node.items()]
        elif pattern[step + 1 : step + 2] == (EACH_ITEM,):
            found = [((*path, key, index), item) for path, node in found for index, item in mappings(node.get(key))]
        elif key != EACH_ITEM:
            found = [((*path, key), mapping(node.get(key))) for path, node in found]
    return found
