"""YuniKorn's ConfigMaps -> its queues."""

import binascii
import gzip
import io
import zlib
from typing import Any

from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mapping, sequence, string
from webhook.core.base.text import plain
from webhook.core.model.queues import QueueConfig
from webhook.core.schedulers.yunikorn.queue_config import DEFAULT_SETTINGS, QueueConfigError, read_queue_config
from webhook.yamltext import values

# The later one wins, key by key.
NAMES = ("yunikorn-defaults", "yunikorn-configs")


def among(documents: list[Any]) -> list[Json]:
    """YuniKorn's own ConfigMaps, lowest precedence first; else any that holds a queues.yaml."""
    objects = [item for document in documents for item in sequence(dig(document, "items")) or [document]]
    config_maps = [each for each in objects if dig(each, "kind") == "ConfigMap"]
    named = [each for name in NAMES for each in config_maps if dig(each, "metadata", "name") == name]
    return named or [each for each in config_maps if "queues.yaml" in _entries(each)]


def disables_gangs(config_maps: list[Json]) -> bool:
    settings = [dig(each, "data", "service.disableGangScheduling") for each in config_maps]
    return next(filter(None, reversed(settings)), "") in ("1", "t", "T", "true", "True", "TRUE")


def queues(config_maps: list[Json]) -> QueueConfig:
    """Raises QueueConfigError."""
    entries: Json = {}
    for config_map in config_maps:
        entries |= _entries(config_map)
    key = (string(entries.get("service.policyGroup")) or "queues") + ".yaml"
    if entries.get(key) and type(entries[key]) is not str:
        raise QueueConfigError(f"{plain(key)} is not a string; write it after `|`")
    try:
        documents = values.load(string(entries.get(key)), strings_only=True)
    except values.ParseError as error:
        raise QueueConfigError(f"{plain(key)} does not parse: {error}") from None
    return read_queue_config(documents[0] if documents else DEFAULT_SETTINGS)


def _entries(config_map: Json) -> Json:
    compressed = {
        key: value for key, value in mapping(config_map.get("binaryData")).items() if key.lower().endswith(".gz")
    }
    return mapping(config_map.get("data")) | {
        key[:-3]: _inflate(key, string(value)) for key, value in compressed.items()
    }


def _inflate(key: str, encoded: str) -> str:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(binascii.a2b_base64(encoded))).read(bounds.QUEUE_CONFIG_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise QueueConfigError(f"{plain(key)} is not gzip in base64: {error}") from None
    if len(data) > bounds.QUEUE_CONFIG_BYTES:
        raise QueueConfigError(f"{plain(key)} unpacks to over {bounds.QUEUE_CONFIG_BYTES >> 20} MiB")
    return data.decode(errors="replace")
