"""Users' text, made safe to put in a message."""

from collections.abc import Iterable
from functools import lru_cache

_QUOTED_CHARACTERS = 64


def printable(text: str) -> str:
    """Escape control characters, direction overrides and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clip(text: str, characters: int = _QUOTED_CHARACTERS) -> str:
    return text if len(text) <= characters else text[: characters - 3] + "..."


def plain(text: object) -> str:
    return printable(clip(str(text)))


def quote(text: object) -> str:
    return f"'{plain(text)}'"


def listing(words: Iterable[str], most: int = 4, separator: str = ", ") -> str:
    shown = list(words)
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return separator.join(shown[:most]) + more


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known word that `word` was most likely meant to be."""
    return _closest(clip(word, 100).lower(), tuple(known), cutoff)


@lru_cache(maxsize=64)  # one typo tends to be copied into many files
def _closest(word: str, known: tuple[str, ...], cutoff: float) -> str | None:
    from difflib import get_close_matches  # only mistakes pay for this import

    by_lower_case = {clip(candidate, 100).lower(): candidate for candidate in known}
    matches = get_close_matches(word, by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None
