"""YuniKorn's queues.yaml, from a mapping whose scalars are all strings."""

import re
from collections.abc import Iterable
from typing import Any

from webhook.core.base import bounds
from webhook.core.base.cache import Cache
from webhook.core.base.shapes import Json, mapping, string
from webhook.core.base.text import plain, quote
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import Resources, canonical
from webhook.core.model.queues import Filter, PlacementRule, Queue, QueueConfig, Template, UserLimit
from webhook.core.schedulers.yunikorn.access import read_acl

SORT_POLICY = "application.sort.policy"
_PLACEMENT_RULES = ("provided", "user", "fixed", "tag")

DEFAULT_SETTINGS = {
    "partitions": [
        {
            "name": "default",
            "placementrules": [{"name": "tag", "value": "namespace", "create": "true"}],
            "queues": [{"name": "root", "submitacl": "*"}],
        }
    ]
}


class QueueConfigError(ValueError):
    pass


def is_queue_name(name: str) -> bool:
    return re.fullmatch(r"[a-zA-Z0-9_:#/@-]{1,64}", name) is not None


def positive_or_none(maxima: Resources) -> Resources | None:
    """YuniKorn discards a maximum whole unless one value is positive and none is negative."""
    return maxima if maxima and min(maxima.values()) >= 0 < max(maxima.values()) else None


def read_queue_config(settings: Any) -> QueueConfig:
    partitions = _entries(mapping(settings), "partitions", "the configuration")
    if not partitions:
        raise QueueConfigError("it has no partitions")
    partition = next((each for each in partitions if string(each.get("name")).lower() == "default"), partitions[0])
    top = _entries(partition, "queues", "the partition")
    if not top:
        raise QueueConfigError("the partition has no queues")
    root = top[0] if len(top) == 1 and string(top[0].get("name")).lower() == "root" else {"name": "root", "queues": top}
    queues: dict[str, Queue] = {}
    _add_queue(queues, {"limits": partition.get("limits")} | root, None)
    rules = _entries(partition, "placementrules", "the partition") or [{"name": "provided"}]
    return QueueConfig(queues, [_placement_rule(rule) for rule in rules], Cache(2 * 1024 * 1024))


def _field(holder: Json, key: str, kind: type, where: str) -> Any:
    value = holder.get(key)
    if value is not None and type(value) is not kind:
        wanted = {"list": "a list", "dict": "a mapping"}.get(kind.__name__, "a single value")
        raise QueueConfigError(f"{key} of {where} is not {wanted}")
    return value or kind()


def _entries(holder: Json, key: str, where: str) -> list[Json]:
    entries: list[Json] = _field(holder, key, list, where)
    if not all(type(entry) is dict for entry in entries):
        raise QueueConfigError(f"{key} of {where} must be a list of mappings")
    return entries


def _strings(holder: Json, key: str, where: str) -> list[str]:
    return [string(entry) for entry in _field(holder, key, list, where)]


def _is_true(value: Any) -> bool:
    return string(value).lower() in ("true", "yes", "on", "y")


def _add_queue(queues: dict[str, Queue], settings: Json, parent: Queue | None) -> None:
    name = string(settings.get("name")).lower()
    path = f"{parent.path}.{name}" if parent else name
    where = f"queue {plain(path)}"
    if not is_queue_name(name) or path in queues:
        raise QueueConfigError(f"{where} has a name that is invalid or stands twice")
    children = _entries(settings, "queues", where)
    acls = [_field(settings, key, str, where) for key in ("submitacl", "adminacl")]
    if any(acl.count(" ") > 1 for acl in acls):
        raise QueueConfigError(f"an ACL of {where} has more than one space")
    inherited_policy = parent.sort_policy if parent else ""
    queue = queues[path] = Queue(
        path=path,
        parent=parent,
        is_leaf=bool(parent) and not children and not _is_true(settings.get("parent")),
        acls=tuple(map(read_acl, acls)),
        maxima=_maxima(settings, where) if parent else None,
        sort_policy=string(_field(settings, "properties", dict, where).get(SORT_POLICY, inherited_policy)),
        template=_template(_field(settings, "childtemplate", dict, where), where)
        or (parent.template if parent else Template()),
        user_limits=[
            UserLimit(
                _strings(limit, "users", where),
                _strings(limit, "groups", where),
                _resources(_field(limit, "maxresources", dict, where).items(), where),
            )
            for limit in _entries(settings, "limits", where)
        ],
    )
    for child in children:
        _add_queue(queues, child, queue)


def _template(settings: Json, where: str) -> Template | None:
    properties, resources = (
        _field(settings, "properties", dict, where),
        _field(settings, "resources", dict, where),
    )
    values = [
        *properties.values(),
        *(value for part in resources.values() for value in mapping(part).values()),
    ]
    if not any(values) and settings.get("maxapplications") in (None, "0"):
        return None
    return Template(string(properties.get(SORT_POLICY)), _maxima(settings, where))


def _maxima(holder: Json, where: str) -> Resources | None:
    resources = _field(holder, "resources", dict, where)
    return positive_or_none(_resources(_field(resources, "max", dict, where).items(), where))


def _resources(written: Iterable[tuple[str, Any]], where: str) -> Resources:
    resources = {}
    for name, value in written:
        found = re.fullmatch(r"\s*([0-9]{1,19})\s*([kMGTPE]|[KMGTPE]i|m|)\s*", string(value))
        if found and (found[2] != "m" or name == "vcore"):
            # `cpu` is an ordinary name here, which no ask holds.
            _, resources[name] = canonical("cpu" if name == "vcore" else "", quantity.parse(found[1] + found[2]))
        if resources.get(name, bounds.INT64_MAX + 1) > bounds.INT64_MAX:
            raise QueueConfigError(
                f"{where}: {plain(name)} {quote(value)} is not a whole number with a unit YuniKorn knows"
            )
    return resources


def _placement_rule(settings: Json) -> PlacementRule:
    name, value = string(settings.get("name")).lower(), string(settings.get("value")).lower()
    where = f"placement rule {quote(name)}"
    if name not in _PLACEMENT_RULES:
        raise QueueConfigError(f"{where} is not one of {', '.join(_PLACEMENT_RULES)}")
    if name in ("fixed", "tag") and not value:
        raise QueueConfigError(f"{where} has no value")
    written, parent = _field(settings, "filter", dict, where), _field(settings, "parent", dict, where)
    users, groups = _strings(written, "users", where), _strings(written, "groups", where)
    return PlacementRule(
        name,
        value,
        _is_true(settings.get("create")),
        Filter(written.get("type") != "deny", users, groups),
        _placement_rule(parent) if parent else None,
    )
