"""Columns, bars and colours, for a terminal."""

from collections.abc import Iterator

_BAR = 20
_COLOURS = {"error": "1;31", "warning": "1;33", "bold": "1", "dim": "2"}


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text


def table(rows: list[list[str]], indent: str = "  ") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield indent + "  ".join(map(str.ljust, row, widths)).rstrip()


def bar(share: float) -> str:
    return f"[{('#' * round(min(share, 1) * _BAR)).ljust(_BAR, '.')}]"
