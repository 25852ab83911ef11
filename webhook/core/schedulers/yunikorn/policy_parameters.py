"""The schedulingPolicyParameters annotation, as YuniKorn reads it."""

import re
from typing import Final, NamedTuple

from webhook.core.base import bounds

TIMEOUT: Final = "placeholderTimeoutInSeconds"
STYLE: Final = "gangSchedulingStyle"
LONGEST_TIMEOUT: Final = bounds.INT64_MAX // 10**9  # Go counts a duration in nanoseconds
_DEFAULT_TIMEOUT: Final = 15 * 60


class Parameter(NamedTuple):
    word: str
    start: int  # the word's offset in the annotation
    key: str
    value: str

    @property
    def is_pair(self) -> bool:
        """YuniKorn skips any other word."""
        return self.word.count("=") == 1


class SchedulingPolicy(NamedTuple):
    timeout_seconds: int
    is_hard: bool


def split(annotation: str) -> list[Parameter]:
    """YuniKorn splits at single spaces only, so a comma or a line break stays inside a word."""
    return [Parameter(word[0], word.start(), *word[0].partition("=")[::2]) for word in re.finditer("[^ ]+", annotation)]


def timeout_seconds(value: str) -> int | None:
    """None where YuniKorn falls back to its default."""
    return int(value) if re.fullmatch(r"\+?[0-9]{1,19}", value) and 0 < int(value) <= LONGEST_TIMEOUT else None


def read(annotation: str) -> SchedulingPolicy:
    values = {each.key: each.value for each in split(annotation) if each.is_pair}
    return SchedulingPolicy(timeout_seconds(values.get(TIMEOUT, "")) or _DEFAULT_TIMEOUT, values.get(STYLE) == "Hard")
