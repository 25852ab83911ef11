"""libyaml's events, by way of PyYAML's C parser, and lighter classes for them that only the command line uses."""

from collections.abc import Iterator
from typing import Any, Final

import yaml
from yaml import _yaml


class _LightEvent:
    start_mark: object
    end_mark: object
    anchor: object = None


class _ScalarEvent(_LightEvent):
    def __init__(
        self, anchor: object, tag: object, _plain: object, value: object, start: object, end: object, style: object
    ) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor
        self.tag, self.value, self.style = tag, value, style


class _AliasEvent(_LightEvent):
    def __init__(self, anchor: object, start: object, end: object) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor


class _StartEvent(_LightEvent):
    def __init__(self, anchor: object, _tag: object, _plain: object, start: object, end: object, _flow: object) -> None:
        self.start_mark, self.end_mark, self.anchor = start, end, anchor


class _MappingStartEvent(_StartEvent):
    pass


class _EndEvent(_LightEvent):
    def __init__(self, start: object, end: object) -> None:
        self.start_mark, self.end_mark = start, end


SCALAR: Final = frozenset[object]({yaml.ScalarEvent, _ScalarEvent})
ALIAS: Final = frozenset[object]({yaml.AliasEvent, _AliasEvent})
MAPPING_START: Final = frozenset[object]({yaml.MappingStartEvent, _MappingStartEvent})
COLLECTION_START: Final = MAPPING_START | {yaml.SequenceStartEvent, _StartEvent}
COLLECTION_END: Final = frozenset[object]({yaml.MappingEndEvent, yaml.SequenceEndEvent, _EndEvent})


def use_light_events() -> None:
    """Has the C parser build the classes above, which saves the compiled lint a tenth of its time.

    This breaks `yaml.parse` and `yaml.emit` for the whole process, so only the `gangcheck` program itself may call it.
    """
    vars(_yaml).update(
        ScalarEvent=_ScalarEvent,
        AliasEvent=_AliasEvent,
        MappingStartEvent=_MappingStartEvent,
        SequenceStartEvent=_StartEvent,
        MappingEndEvent=_EndEvent,
        SequenceEndEvent=_EndEvent,
    )


def for_parser(text: str) -> bytes:
    """Bytes that were not UTF-8 become '?', one for one, so that positions hold."""
    return text.encode(errors="replace")


def events_in(text: str) -> Iterator[Any]:
    """Tell them apart by the sets of classes above. Raises YAMLError as it goes."""
    parser: Any = _yaml.CParser(for_parser(text))
    return iter(parser.get_event, None)
