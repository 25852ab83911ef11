"""Replacements -> a unified diff. Comparing two whole texts is quadratic, so only the lines they touch are compared."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

from webhook.yamltext.edits import Replacement, replaced

# Each round's replacements are in order, and count their offsets in what the round before it left.
Rounds = Sequence[Sequence[Replacement]]


def hunks(text: str, rounds: Rounds, prefix: str = "") -> Iterator[str]:
    """`prefix` stands before the text in its file."""
    old = _lines(prefix + text)
    origins: list[int | None] = list(range(text.count("\n") + 1))
    for taken in rounds:
        origins, text = _origins_after(text, taken, origins), replaced(text, taken)
    new = _lines(prefix + text)
    for group in _Matcher(_matches(old, new, origins)).get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            yield from ("+" + line for line in new[new_start:new_end] if tag != "equal")


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last + "\n\\ No newline at end of file\n"] if last else [])


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _origins_after(text: str, taken: Sequence[Replacement], origins: list[int | None]) -> list[int | None]:
    """For each line, which one it was at first. None if a replacement has touched it."""
    after = origins[:1]
    line = offset = 0
    for start, end, added in taken:
        first = line + text.count("\n", offset, start)
        after += origins[line + 1 : first + 1]
        after[-1:] = [None] * (added.count("\n") + 1)
        line, offset = first + text.count("\n", start, end), end
    return after + origins[line + 1 :]


def _matches(old: list[str], new: list[str], origins: list[int | None]) -> list[Match]:
    kept = [(was, now) for now, was in enumerate(origins[: len(new)]) if was is not None]
    blocks = [Match(0, 0, 0)]

    def add(was: int, now: int, size: int) -> None:
        last = blocks[-1]
        if (last.a + last.size, last.b + last.size) == (was, now):
            blocks[-1] = Match(last.a, last.b, last.size + size)
        elif size:
            blocks.append(Match(was, now, size))

    old_at = new_at = 0
    for was, now in [*kept, (len(old), len(new))]:
        if was > old_at and now > new_at:
            for each in SequenceMatcher(None, old[old_at:was], new[new_at:now]).get_matching_blocks():
                add(old_at + each.a, new_at + each.b, each.size)
        add(was, now, int(was < len(old)))
        old_at, new_at = was + 1, now + 1
    return [*blocks, Match(len(old), len(new), 0)]


class _Matcher(SequenceMatcher[str]):
    """Groups matches that are known already."""

    def __init__(self, matches: list[Match]) -> None:
        super().__init__()
        self._matches = matches

    def get_matching_blocks(self) -> list[Match]:
        return self._matches
