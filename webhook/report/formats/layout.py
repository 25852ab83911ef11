"""Columns and bars, for a terminal."""

from collections.abc import Iterator

_BAR = 20


def table(rows: list[list[str]], indent: str = "  ") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield indent + "  ".join(map(str.ljust, row, widths)).rstrip()


def bar(share: float) -> str:
    return f"[{('#' * round(min(share, 1) * _BAR)).ljust(_BAR, '.')}]"
