"""What --queues names: a queues.yaml, YuniKorn's ConfigMaps, or its Helm values."""

from typing import Any, NamedTuple

from webhook.config import configmaps
from webhook.config.queue_text import offset_of, read_queue_text
from webhook.core.base.shapes import Path, dig, mapping, sequence
from webhook.core.model.context import Context
from webhook.core.prefilter import HELM_VALUE
from webhook.core.schedulers.yunikorn.context import with_yunikorn
from webhook.yamltext.values import ParseError


class _Located(NamedTuple):
    value: Any
    ordinal: int  # of its document
    path: Path  # for Helm values, it leads to the ConfigMap's data


def read_queue_file(text: str, documents: list[Any]) -> Context:
    """Raises ParseError."""
    objects = [each for ordinal, document in enumerate(documents) for each in _objects(document, ordinal)]
    config_maps = configmaps.among([each.value for each in objects])
    if not config_maps:
        if documents and dig(documents[0], "kind"):
            raise ParseError("it has no partitions; expected a queues.yaml, or YuniKorn's ConfigMap or Helm values", 0)
        return with_yunikorn(Context(), queues=read_queue_text(text))
    try:
        return configmaps.with_switches(with_yunikorn(Context(), queues=configmaps.queues(config_maps)), config_maps)
    except configmaps.ConfigMapError as error:
        _, ordinal, path = next(each for each in objects if each.value is error.config_map)
        path += error.path[1:] if path[-1:] == (HELM_VALUE,) else error.path
        raise ParseError(str(error), offset_of(path, text, documents[ordinal], ordinal)) from None


def _objects(document: Any, ordinal: int) -> list[_Located]:
    if (path := helm_value_in(mapping(document))) is not None:
        return [_Located(configmaps.from_helm_values(mapping(dig(document, *path))), ordinal, path)]
    items = [_Located(item, ordinal, ("items", index)) for index, item in enumerate(sequence(dig(document, "items")))]
    return items or [_Located(document, ordinal, ())]


def helm_value_in(values: dict[str, Any]) -> Path | None:
    """At the top, under a subchart's name, or where Flux and Argo CD keep a release's values."""
    if HELM_VALUE in values:
        return (HELM_VALUE,)
    for key, inner in values.items():
        if type(inner) is dict and (path := helm_value_in(inner)):
            return (key, *path)
    return None
