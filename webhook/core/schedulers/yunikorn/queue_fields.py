"""Reads the fields of a queues.yaml as strictly as YuniKorn's YAML decoder does."""

import re
from typing import Any, NamedTuple

from webhook.core.base import bounds
from webhook.core.base.shapes import Json, Path, string
from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import Resources, canonical

# The decoder takes these for booleans even in quotes, which it does not for true and false.
_FLAG_WORDS = {
    spelling: value
    for value, words in ((True, "y yes on"), (False, "n no off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_QUANTITY = r"0*([0-9]{1,19})[ \t\n\f\r]*([kMGTPE]|[KMGTPE]i|m|)"


class QueueConfigError(ValueError):
    """`path` leads to the fault from the top of the configuration."""

    def __init__(self, message: str, path: Path = ()) -> None:
        super().__init__(message)
        self.path = path


class Unquoted(NamedTuple):
    """A scalar that is its text where a string is wanted, and its value elsewhere."""

    text: str
    value: Any


class Fields:
    """One mapping. A field that is absent or null reads as empty."""

    def __init__(self, written: Any, path: Path, label: str) -> None:
        if written is not None and type(written) is not dict:
            raise QueueConfigError(f"{label} is not a mapping", path)
        self._written: Json = written or {}
        self.path = path
        self.label = label

    def only(self, *known: str) -> "Fields":
        for key in self._written:
            if key not in known:
                guess = closest(key, known, 0.6)
                hint = f"did you mean '{guess}'?" if guess else f"the keys there are {', '.join(known)}"
                raise self.fault(f"unknown key {quote(key)}; {hint}", key)
        return self

    def labelled(self, label: str) -> "Fields":
        return Fields(self._written, self.path, label)

    def fault(self, cause: str, *keys: str) -> QueueConfigError:
        return QueueConfigError(f"{self.label}: {cause}", (*self.path, *keys))

    def has(self, key: str) -> bool:
        return self._written.get(key) is not None

    def written_keys(self) -> list[str]:
        return list(self._written)

    def mapping(self, key: str) -> "Fields":
        return Fields(self._written.get(key), (*self.path, key), f"{key} of {self.label}")

    def mappings(self, key: str) -> list["Fields"]:
        label = f"an entry in {key} of {self.label}"
        return [Fields(entry, (*self.path, key, index), label) for index, entry in self._entries(key)]

    def text(self, key: str) -> str:
        return self._as_text(self._written.get(key), key)

    def texts(self, key: str) -> list[str]:
        return [self._as_text(entry, key) for _, entry in self._entries(key)]

    def table(self) -> dict[str, str]:
        return {key: self.text(key) for key in self._written}

    def flag(self, key: str) -> bool:
        value = self._value(key, False)
        if type(value) is not bool and string(value) not in _FLAG_WORDS:
            raise self._mistyped(key, "true or false")
        return value if type(value) is bool else _FLAG_WORDS[value]

    def number(self, key: str) -> int | float:
        value = self._value(key, 0)
        if type(value) not in (int, float) or value < 0:
            raise self._mistyped(key, "a number of 0 or more")
        number: int | float = value
        return number

    def count(self, key: str) -> int:
        count = int(self.number(key))
        if count > 2**64:
            raise self._mistyped(key, "a number that fits 64 bits")
        return count

    def amounts(self) -> Resources:
        amounts = {}
        for name, text in self.table().items():
            found = re.fullmatch(_QUANTITY, text.strip())
            if found and (found[2] != "m" or name == "vcore"):
                # `cpu` is an ordinary name here, which no ask holds.
                _, amounts[name] = canonical("cpu" if name == "vcore" else "", quantity.parse(found[1] + found[2]))
            if amounts.get(name, bounds.INT64_MAX + 1) > bounds.INT64_MAX:
                raise self.fault(f"{plain(name)} {quote(text)} is not a whole number with a unit YuniKorn knows", name)
        return amounts

    def _entries(self, key: str) -> list[tuple[int, Any]]:
        """The decoder drops null entries."""
        if self.has(key) and type(self._written[key]) is not list:
            raise self.fault(f"{key} is not a list", key)
        return [(index, entry) for index, entry in enumerate(self._written.get(key) or []) if entry is not None]

    def _as_text(self, value: Any, key: str) -> str:
        if type(value) in (dict, list):
            raise self.fault(f"{plain(key)} holds a mapping or a list where a single value belongs", key)
        return value.text if isinstance(value, Unquoted) else string(value)

    def _value(self, key: str, default: Any) -> Any:
        value = self._written.get(key)
        return default if value is None else value.value if isinstance(value, Unquoted) else value

    def _mistyped(self, key: str, wanted: str) -> QueueConfigError:
        quotes = ", without quotes" if type(self._written[key]) is str else ""
        return self.fault(f"{plain(key)} {quote(self.text(key))} must be {wanted}{quotes}", key)
