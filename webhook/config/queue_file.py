"""What --queues names: a queues.yaml, or YuniKorn's ConfigMaps."""

from typing import Any, NamedTuple

from webhook.config import configmaps
from webhook.config.queue_text import offset_of, read_queue_text
from webhook.core.base.shapes import Path, dig, sequence
from webhook.core.model.context import Context
from webhook.yamltext.values import ParseError


class _Object(NamedTuple):
    value: Any
    ordinal: int  # of its document
    path: Path


def read_queue_file(text: str, documents: list[Any]) -> Context:
    """Raises ParseError."""
    objects = [each for ordinal, document in enumerate(documents) for each in _objects(document, ordinal)]
    config_maps = configmaps.among([each.value for each in objects])
    if not config_maps:
        if documents and dig(documents[0], "kind"):
            raise ParseError("it has no partitions; expected a queues.yaml, or YuniKorn's ConfigMap", 0)
        return Context(read_queue_text(text))
    try:
        return configmaps.with_switches(Context(configmaps.queues(config_maps)), config_maps)
    except configmaps.ConfigMapError as error:
        _, ordinal, path = next(each for each in objects if each.value is error.config_map)
        raise ParseError(str(error), offset_of(path + error.path, text, documents[ordinal], ordinal)) from None


def _objects(document: Any, ordinal: int) -> list[_Object]:
    items = [_Object(item, ordinal, ("items", index)) for index, item in enumerate(sequence(dig(document, "items")))]
    return items or [_Object(document, ordinal, ())]
