"""Kubernetes quantities as exact integers, counted in billionths."""

import re
from functools import lru_cache
from typing import Final

from webhook.core.base import bounds

NANO: Final = 10**9

_QUANTITY: Final = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+)|([KMGTPE]i|[numkMGTPE]))?")
DECIMAL_EXPONENTS: Final = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
BINARY_EXPONENTS: Final = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
# What Go's strings.TrimSpace removes; str.strip would also take the ASCII separators.
_GO_SPACE: Final = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class QuantityError(ValueError):
    """The message completes the sentence 'The value ...'."""


def parse(text: str) -> int:
    """The quantity in billionths, rounded away from zero as Kubernetes does."""
    if len(text) > bounds.NUMBER_CHARACTERS:
        raise QuantityError(f"is over {bounds.NUMBER_CHARACTERS} characters long")
    return _parse(text)


def parse_or_none(text: str) -> int | None:
    try:
        return parse(text)
    except QuantityError:
        return None


@lru_cache(maxsize=4096)
def _parse(text: str) -> int:
    trimmed = text.strip(_GO_SPACE)
    found = _QUANTITY.fullmatch(trimmed)
    if not trimmed or found is None:
        raise QuantityError("is not a Kubernetes quantity")
    sign, whole, fraction, written_exponent, suffix = found.groups("")
    exponent = int(written_exponent) if written_exponent else DECIMAL_EXPONENTS.get(suffix, 0)
    if abs(exponent) > bounds.EXPONENT:
        raise QuantityError(f"has an exponent beyond +-{bounds.EXPONENT}")
    digits = whole + fraction
    # Kubernetes reads a missing number as 0, except where it takes its big-decimal route.
    if not digits and (suffix in ("Pi", "Ei") or exponent < -9):
        raise QuantityError("is not a Kubernetes quantity")
    mantissa = int(digits or "0") << BINARY_EXPONENTS.get(suffix, 0)
    scale = exponent + 9 - len(fraction)
    nanos: int = mantissa * 10**scale if scale >= 0 else -(-mantissa // 10**-scale)
    return -nanos if sign == "-" else nanos


def whole_units(nanos: int) -> int:
    return -(-nanos // NANO)


def milli_units(nanos: int) -> int:
    return -(-nanos // 1_000_000)
