"""Decodes task groups in one step where nothing is wrong with them, which is the common case."""

import json
from typing import Any

from webhook.core.base.shapes import Json
from webhook.core.schedulers.yunikorn import goschema


class _IllFormedError(Exception):
    pass


def well_formed_groups(text: str) -> list[Json] | None:
    """None unless each field is known, stands once and has its Go type, with no null and no escape anywhere."""
    try:
        groups: Any = json.loads(text)  # compiled code would raise here on any narrower type
        # Each key has one colon, so a key that appears twice leaves a colon over.
        is_whole = _count_keys(groups, [goschema.TASK_GROUP]) == text.count(":")
    except (ValueError, _IllFormedError):
        return None
    return groups if is_whole and "\\" not in text else None


def _count_keys(value: Any, kind: Any) -> int:
    """At any depth. Raises _IllFormedError."""
    keys, written = 0, type(value)
    if written is dict and type(kind) is goschema.Struct:
        for name, item in value.items():
            item_kind = kind.kinds.get(name)
            keys += 1 if item_kind is goschema.STRING and type(item) is str else 1 + _count_keys(item, item_kind)
    elif written is dict and (kind is goschema.STRING_MAP or kind is goschema.QUANTITIES):
        for item in value.values():
            if type(item) is not str:
                raise _IllFormedError
        keys = len(value)
    elif written is list and type(kind) is list:
        for item in value:
            keys += _count_keys(item, kind[0])
    elif not (kind is goschema.STRING if written is str else written is int and goschema.holds(kind, value)):
        raise _IllFormedError
    return keys
