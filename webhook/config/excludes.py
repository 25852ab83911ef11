"""The patterns under `exclude`: those of .gitignore, read a little more widely."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product

from pathspec import PathSpec

_ANY_FOLDERS = "\0"  # stands for git's `**/`, so that stars which meet are not taken for it
_SPELLINGS = {"**": ("*", f"*/{_ANY_FOLDERS}*"), "**/": ("", f"*/{_ANY_FOLDERS}")}


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a relative path, with forward slashes, is excluded."""
    spec = PathSpec.from_lines("gitignore", [])
    for pattern in patterns:
        # A name that holds brackets, a backslash or a last space needs no escaping.
        for reading in dict.fromkeys((re.sub(r"[\\\[\] ]", r"\\\g<0>", pattern), pattern)):
            with suppress(ValueError, re.error):  # such as `[2024-01]`, which is a name and no range
                spec += PathSpec.from_lines("gitignore", list(_lines(reading)))
    return spec.match_file


def _lines(pattern: str) -> Iterator[str]:
    trimmed = pattern.rstrip("/")
    lead = "/" if "/" in trimmed else "**/"
    for spelled in _crossing_folders(trimmed.removeprefix("./").lstrip("/")):
        yield f"{lead}{spelled}/**"  # a folder takes its files along, however they were named
        if not pattern.endswith("/"):
            yield lead + spelled


def _crossing_folders(pattern: str) -> Iterator[str]:
    """Here `**` crosses folders even as part of a name, where git reads it as `*`."""
    pieces = re.split(r"(\*\*/?)", pattern)
    for chosen in product(*(_SPELLINGS.get(piece, (piece,)) for piece in pieces)):
        yield re.sub(r"\*+", "*", "".join(chosen)).replace(_ANY_FOLDERS, "**/")
