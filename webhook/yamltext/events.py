"""libyaml's events, by way of PyYAML's C parser.

Building PyYAML's own event objects takes three times as long as the parsing. The parser looks their classes up by name,
so it is given these, which mypyc compiles. That holds for the whole process: PyYAML's `load` and `dump` use no such
objects and are unchanged, but `parse` and `emit` must not be used with its C loaders and dumpers.
"""

from collections.abc import Iterator
from typing import Any, Final

from yaml import _yaml


class Event:
    start_mark: Any
    end_mark: Any
    anchor: str | None = None


class Scalar(Event):
    def __init__(
        self,
        anchor: str | None,
        tag: str | None,
        _plain: object,
        value: str,
        start: Any,
        end: Any,
        style: str | None,
    ) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor
        self.tag: Final = tag
        self.value: Final = value
        self.style: Final = style  # empty where it is not quoted


class Alias(Event):
    def __init__(self, anchor: str, start: Any, end: Any) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor


class Start(Event):
    def __init__(self, anchor: str | None, _tag: object, _plain: object, start: Any, end: Any, _flow: object) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor


class MappingStart(Start):
    pass


class End(Event):
    def __init__(self, start: Any, end: Any) -> None:
        self.start_mark, self.end_mark = start, end


vars(_yaml).update(
    ScalarEvent=Scalar,
    AliasEvent=Alias,
    MappingStartEvent=MappingStart,
    SequenceStartEvent=Start,
    MappingEndEvent=End,
    SequenceEndEvent=End,
)


def for_parser(text: str) -> bytes:
    """Bytes that were not UTF-8 become '?', one for one, so that positions hold."""
    return text.encode(errors="replace")


def events_in(text: str) -> Iterator[object]:
    """Those of the stream and its documents are PyYAML's own. Raises YAMLError as it goes."""
    parser: Any = _yaml.CParser(for_parser(text))
    return iter(parser.get_event, None)
