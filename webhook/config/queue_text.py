"""The text of a queues.yaml -> its queues. YuniKorn reads YAML otherwise than kubectl does."""

from typing import Any

from webhook.core.base.shapes import Json, Path
from webhook.core.base.text import quote
from webhook.core.schedulers.yunikorn.queue_config import read_queue_config
from webhook.core.schedulers.yunikorn.queue_fields import QueueConfigError, Unquoted
from webhook.core.schedulers.yunikorn.queues import QueueConfig
from webhook.yamltext import locate, values
from webhook.yamltext.causes import unseen_cause
from webhook.yamltext.documents import Document
from webhook.yamltext.nodes import Node, yaml_nodes
from webhook.yamltext.values import ParseError


def read_queue_text(text: str) -> QueueConfig:
    """Only the first document counts. Raises ParseError."""
    try:
        values.load(text)  # for its bounds on depth and aliases
    except ParseError as error:
        raise ParseError(f"it does not parse: {error}{unseen_cause(text, error.offset)}", error.offset) from None
    settings = next(map(_value, yaml_nodes(text)), None)
    try:
        return read_queue_config(settings)
    except QueueConfigError as error:
        raise ParseError(str(error), offset_of(error.path, text, settings)) from None


def offset_of(path: Path, text: str, root: Any, ordinal: int = 0) -> int:
    """Where the path leads from the root of that document."""
    cursor = locate.find(locate.Layer(text), Document(root, 0, len(text), False, ordinal), (), path, {})
    return cursor.stretch_to_mark(on_key=True).start


def _value(node: Node) -> Any:
    if node.text is None:
        return _mapping(node) if node.is_mapping else [_value(item) for item in node.items]
    if node.is_quoted:
        return node.text
    value = values.resolve(node.text)
    return None if value is None else Unquoted(node.text, value)


def _mapping(node: Node) -> Json:
    """A key may not repeat, and it wins over a merge wherever it stands."""
    own: Json = {}
    merged: Json = {}
    seen: set[str | None] = set()
    for key, value in zip(node.items[::2], node.items[1::2], strict=True):
        if key.text in seen:
            raise ParseError(f"the key {quote(key.text)} appears twice in one mapping", key.start)
        seen.add(key.text)
        if key.is_merge_key:
            for source in [value] if value.is_mapping else reversed(value.items):
                merged |= _mapping(source)
        else:
            own[str(key.text)] = _value(value)
    return merged | own
