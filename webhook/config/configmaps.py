"""YuniKorn's ConfigMaps -> its queues."""

import binascii
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from webhook.config.queue_text import offset_of, read_queue_text
from webhook.core.base import bounds
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping, string
from webhook.core.base.text import closest, plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.kinds import limit_typos
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn.context import with_yunikorn
from webhook.core.schedulers.yunikorn.queue_config import DEFAULT_SETTINGS, read_queue_config
from webhook.core.schedulers.yunikorn.queues import QueueConfig
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.yamltext import values
from webhook.yamltext.values import ParseError

# The later one wins, key by key.
NAMES = YUNIKORN.config_maps
# As kustomize's configMapGenerator makes it, with any prefix and suffix.
_HASHED_NAME = rf".{{0,100}}({'|'.join(NAMES)}).{{0,100}}-[24-9bcdfghkmt]{{10}}"
_NO_QUEUES = "none of these queues and limits would apply"


class ConfigMapError(ValueError):
    """`path` leads to the fault from the top of `config_map`."""

    def __init__(self, message: str, config_map: Json, path: Path) -> None:
        super().__init__(message)
        self.config_map = config_map
        self.path = path


class _Setting(NamedTuple):
    value: Any
    config_map: Json
    field: str
    key: str


def among(objects: list[Any]) -> list[Json]:
    """YuniKorn's own ConfigMaps, lowest precedence first; else any that holds a queues.yaml."""
    config_maps = [each for each in objects if dig(each, "kind") == "ConfigMap"]
    named = [each for name in NAMES for each in config_maps if dig(each, "metadata", "name") == name]
    return named or [each for each in config_maps if "queues.yaml" in _entries(each)]


def from_helm_values(defaults: Json) -> Json:
    """The ConfigMap that YuniKorn's chart makes of its value `yunikornDefaults`. It quotes each setting."""
    data = {key: str(value).lower() if type(value) is bool else value for key, value in defaults.items()}
    return {"kind": "ConfigMap", "metadata": {"name": NAMES[0]}, "data": data}


def with_switches(context: Context, config_maps: list[Json]) -> Context:
    return with_yunikorn(
        context,
        gangs_disabled=_is_on(config_maps, "service.disableGangScheduling"),
        unique_app_ids=_is_on(config_maps, "admissionController.filtering.generateUniqueAppId"),
    )


def _is_on(config_maps: list[Json], key: str) -> bool:
    settings = [dig(each, "data", key) for each in config_maps]
    return next(filter(None, reversed(settings)), "") in ("1", "t", "T", "true", "True", "TRUE")


def queues(config_maps: list[Json]) -> QueueConfig:
    """Raises ConfigMapError."""
    entry = _queue_entry(config_maps)
    if entry is None or not (text := _text(entry)):
        return read_queue_config(DEFAULT_SETTINGS)
    try:
        return read_queue_text(text)
    except ParseError as error:
        offset = min(error.offset, len(text) - 1)
        line = text.count("\n", 0, offset) + 1
        inside: Path = (range(offset, offset + 1),) if entry.field == "data" else ()
        message = f"{error} (line {line} of {plain(entry.key)})"
        raise ConfigMapError(message, entry.config_map, (entry.field, entry.key, *inside)) from None


def queue_text(config_maps: list[Json]) -> str:
    """Empty where they state no queues. Raises ConfigMapError."""
    entry = _queue_entry(config_maps)
    return _text(entry) if entry else ""


def typos(config_map: Json) -> Iterator[Problem]:
    """What YuniKorn would load without a word, and what then limits nothing."""
    if among([config_map]):
        if hashed := re.fullmatch(_HASHED_NAME, string(dig(config_map, "metadata", "name"))):
            fact = f"YuniKorn reads the ConfigMap {quote(hashed[1])}, and ignores {quote(hashed[0])}"
            remediation = "Set disableNameSuffixHash: true in kustomize's options for this generator"
            yield Problem(("metadata", "name"), fact, remediation, outcome=_NO_QUEUES)
        yield from typos_in_settings(mapping(config_map.get("data")), ("data",), _entries(config_map))


def typos_in_settings(settings: Json, path: Path, packed: Collection[str] = ()) -> Iterator[Problem]:
    """`packed` has the keys that stand elsewhere in the ConfigMap."""
    read = f"{string(settings.get('service.policyGroup')) or 'queues'}.yaml"
    if read not in settings and read not in packed and not is_template(read):
        # The other ConfigMap may name another policy group, so only a near miss counts.
        for key in [each for each in settings if closest(each, (read,), 0.7) and each.lower()[:3] == read[:3]][:1]:
            fact = f"YuniKorn reads its queues from {quote(read)}, and ignores {quote(key)}"
            where = (*path, key)
            yield Problem(where, fact, f"Write {plain(read)}", fix("rename", where, read), True, outcome=_NO_QUEUES)
    text = string(settings.get(read))
    try:
        documents = values.load(text, strings_only=True)
    except ParseError:
        return  # it is reported where the queues are read
    for document in documents[:1]:
        for problem in limit_typos.in_queues(document):
            start = offset_of(problem.path, text, document)
            marked = range(start, start + len(str(problem.path[-1])))
            yield problem._replace(path=(*path, read, marked), fix=None, on_key=False)


def _queue_entry(config_maps: list[Json]) -> _Setting | None:
    entries = {name: entry for config_map in config_maps for name, entry in _entries(config_map).items()}
    group = _text(entries["service.policyGroup"]) if "service.policyGroup" in entries else ""
    return entries.get(f"{group or 'queues'}.yaml")


def _entries(config_map: Json) -> dict[str, _Setting]:
    """By the name that YuniKorn knows each under. A compressed one wins."""
    entries = {key: _Setting(value, config_map, "data", key) for key, value in mapping(config_map.get("data")).items()}
    for key, value in mapping(config_map.get("binaryData")).items():
        if key.lower().endswith(".gz"):
            entries[key[:-3]] = _Setting(value, config_map, "binaryData", key)
    return entries


def _text(entry: _Setting) -> str:
    if entry.value and type(entry.value) is not str:
        raise _fault(entry, "is not a string; write it after `|`")
    if entry.field == "data":
        return string(entry.value)
    try:
        packed = io.BytesIO(binascii.a2b_base64(string(entry.value)))
        data = gzip.GzipFile(fileobj=packed).read(bounds.QUEUE_CONFIG_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise _fault(entry, f"is not gzip in base64: {error}") from None
    if len(data) > bounds.QUEUE_CONFIG_BYTES:
        raise _fault(entry, f"unpacks to over {bounds.QUEUE_CONFIG_BYTES >> 20} MiB")
    return data.decode("utf-8-sig", errors="replace")


def _fault(entry: _Setting, cause: str) -> ConfigMapError:
    return ConfigMapError(f"{plain(entry.key)} {cause}", entry.config_map, (entry.field, entry.key))
