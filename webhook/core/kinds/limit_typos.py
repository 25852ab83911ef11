"""Typos that silently lift a limit: every scheduler, and Kubernetes too, takes any name for a resource."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings
from webhook.core.base.text import closest, plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.misspellings import resource_meant
from webhook.core.k8s.names import is_extended_resource
from webhook.core.k8s.resources import read_resources

_NAMESPACE = "yunikorn.apache.org/namespace."
_QUOTA_VERBS = {_NAMESPACE + "quota": "caps", _NAMESPACE + "guaranteed": "guarantees"}
_OTHER_NAMESPACE_KEYS = ("max.cpu", "max.memory", "maxApps", "enableYuniKorn", "generateAppId")
_NAMESPACE_KEYS = (*_QUOTA_VERBS, *(_NAMESPACE + each for each in _OTHER_NAMESPACE_KEYS))
_QUEUE_LISTS: dict[Path, str] = {
    (*holder, "resources", key): verb
    for holder in ((), ("childtemplate",))
    for key, verb in (("max", "caps"), ("guaranteed", "guarantees"))
}


def misspelt_resources(
    resources: Json, path: Path, verb: str, key_meant: Callable[[str], str | None] = resource_meant
) -> Iterator[Problem]:
    for name in resources:
        meant = key_meant(name)
        if meant == name or is_template(name):
            continue
        text, where = f"{quote(name)} is not a name that counts here, so this {verb} nothing", (*path, name)
        if meant is None:
            yield Problem(where, text, "Write the name that pods request", on_key=True)
        elif meant in resources:
            yield Problem(where, text, f"Remove it; {quote(meant)} is set already", on_key=True)
        else:
            yield Problem(where, text, f"Write {quote(meant)}", fix("rename", where, meant), on_key=True)


def in_queues(settings: Any) -> Iterator[Problem]:
    """In YuniKorn's queues.yaml."""
    for index, partition in mappings(dig(settings, "partitions")):
        yield from _in_queue(partition, ("partitions", index))


def _in_queue(queue: Json, path: Path) -> Iterator[Problem]:
    for where, verb in _QUEUE_LISTS.items():
        yield from misspelt_resources(mapping(dig(queue, *where)), (*path, *where), verb, _queue_key_meant)
    for index, limit in mappings(queue.get("limits")):
        where = (*path, "limits", index, "maxresources")
        yield from misspelt_resources(mapping(limit.get("maxresources")), where, "caps", _queue_key_meant)
    for index, child in mappings(queue.get("queues")):
        yield from _in_queue(child, (*path, "queues", index))


def _queue_key_meant(name: str) -> str | None:
    meant = resource_meant(name)
    return "vcore" if meant == "cpu" else meant


def in_resource_quota(quota: Json) -> Iterator[Problem]:
    hard = mapping(dig(quota, "spec", "hard"))
    # Many quotas repeat a device under `limits.`, which does no harm.
    unmatched = {name: amount for name, amount in hard.items() if _quota_key_meant(name) not in hard}
    return misspelt_resources(unmatched, ("spec", "hard"), "caps", _quota_key_meant)


def _quota_key_meant(name: str) -> str:
    """A device counts only under `requests.`. The API server itself refuses an unknown name that has no slash."""
    is_device = is_extended_resource(name) and not name.startswith("count/") and "k8s.io/" not in name
    return f"requests.{resource_meant(name)}" if is_device else name


def in_namespace(namespace: Json) -> Iterator[Problem]:
    """In the annotations from which YuniKorn sizes the namespace's queue."""
    annotations = mapping(dig(namespace, "metadata", "annotations"))
    for key, text in annotations.items():
        path: Path = ("metadata", "annotations", key)
        if key in _QUOTA_VERBS and type(text) is str:
            yield from _in_namespace_quota(text, path, _QUOTA_VERBS[key])
        elif key not in _NAMESPACE_KEYS and (meant := closest(key, _NAMESPACE_KEYS, 0.92)):
            repair = None if meant in annotations else fix("rename", path, meant)
            yield Problem(path, f"YuniKorn ignores the annotation {quote(key)}", f"Write {meant}", repair, on_key=True)


def _in_namespace_quota(text: str, path: Path, verb: str) -> Iterator[Problem]:
    try:
        written = json.loads(text)
        read_resources(written)
    except (ValueError, RecursionError):
        written = None
    if type(written) is dict and all(type(each) is str for each in written.values()):
        yield from misspelt_resources(written, path, verb, _annotation_key_meant)
    elif text and not is_template(text):
        fact = f"YuniKorn cannot read {plain(path[-1])}, so this {verb} nothing"
        yield Problem(path, fact, 'Write a JSON map of quoted quantities, such as {"cpu": "8", "memory": "32Gi"}')


def _annotation_key_meant(name: str) -> str | None:
    """`vcore` does count there, in thousandths of a core."""
    return name if name == "vcore" else resource_meant(name)
