"""The Kubernetes objects in a document: itself, a List's items, and those embedded in other kinds."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from webhook.core.base import bounds
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings
from webhook.core.k8s.names import group_and_kind
from webhook.core.kinds.registry import KINDS
from webhook.core.kinds.unknown import holds_pods
from webhook.core.prefilter import mentions_gang
from webhook.core.schedulers.yunikorn.keys import TASK_GROUP_NAME, TASK_GROUPS
from webhook.yamltext.documents import embedded_documents
from webhook.yamltext.values import ParseError

# Argo's other actions take a partial object, or only a name.
_CREATING_ACTIONS = (None, "create", "apply", "replace")
_BY_LETTERS = {(group, kind.lower()): kind for group, kind in KINDS}
_SCHEMAS = ("openAPIV3Schema", "openAPISchema")  # their examples and defaults make no pods


class Found(NamedTuple):
    obj: Json
    path: Path
    host: Json | None = None  # the object of an unknown kind that holds it
    is_template: bool = False  # a bare pod template, not an object


class Unreadable(NamedTuple):
    path: Path
    error: ParseError
    text: str


def objects_in(value: Any, path: Path = (), host: Json | None = None) -> Iterator[Found | Unreadable]:
    if type(value) is list:
        for index, item in mappings(value):
            if "name" in item and _is_reference(item):
                yield from _inside(item, (*path, index), item, is_root=True)
            else:
                yield from objects_in(item, (*path, index), host)
    elif type(value) is dict:
        kind = group_and_kind(value)
        if kind[1].endswith("List") and type(value.get("items")) is list:
            # The API server leaves the kind out of a typed list's items.
            implied = {"apiVersion": value.get("apiVersion"), "kind": kind[1].removesuffix("List")}
            for index, item in mappings(value["items"]):
                yield from objects_in(
                    implied | item if implied.keys() - item.keys() else item, (*path, "items", index), host
                )
            return
        yield Found(value, path, host)
        if kind == ("", "ConfigMap"):
            yield from _in_config_map(value, path)
        elif kind not in KINDS and kind[1] != "CustomResourceDefinition":
            yield from _inside(value, path, value, is_root=True)


def kind_meant(obj: Json) -> str | None:
    """The known kind from which the object's differs only in letter case, width or punctuation."""
    group, kind = group_and_kind(obj)
    if (group, kind) in KINDS or not obj.get("apiVersion"):
        return None
    return _BY_LETTERS.get((group, "".join(filter(str.isalnum, normalize("NFKC", kind))).lower()))


def _is_reference(node: Json) -> bool:
    """It names an object or a kind, as a selector or a scaleTargetRef does, and has none of an object's content."""
    has_content = "spec" in node or "items" in node or dig(node, "metadata", "annotations")
    # Kyverno's `generate` has `data` beside a `name`. A ConfigMap has its name in its metadata.
    return "kind" in node and not has_content and ("name" in node or "data" not in node)


def is_cut_list(value: Any) -> bool:
    """kubectl writes a List's kind after its items."""
    return type(value) is dict and list(value) == ["apiVersion", "items"]


def _inside(node: Any, path: Path, host: Json, is_root: bool = False) -> Iterator[Found | Unreadable]:
    if len(path) > 2 * bounds.NESTING:
        return
    if type(node) is dict:
        if not is_root and "apiVersion" in node and "kind" in node and not _is_reference(node):
            yield from objects_in(node, path, host)
            return
        if holds_pods(node, is_root):
            yield Found(node, path, host, is_template=True)
            node = {key: value for key, value in node.items() if key != "metadata"}
        manifest = dig(node, "resource", "manifest")
        if type(manifest) is str and dig(node, "resource", "action") in _CREATING_ACTIONS:
            yield from _embedded(manifest, (*path, "resource", "manifest"), host)
    for key, child in node.items() if type(node) is dict else enumerate(node):
        if type(child) in (dict, list) and key not in _SCHEMAS and not (is_root and key in ("metadata", "status")):
            yield from _inside(child, (*path, key), host)


def _in_config_map(config_map: Json, path: Path) -> Iterator[Found]:
    """Spark's and Airflow's pod templates live here. So does text of every other sort, which may not parse."""
    for key, text in mapping(config_map.get("data")).items():
        if type(text) is str and (TASK_GROUPS in text or TASK_GROUP_NAME in text):
            yield from (each for each in _embedded(text, (*path, "data", key), config_map) if isinstance(each, Found))


def _embedded(manifest: str, path: Path, host: Json) -> Iterator[Found | Unreadable]:
    try:
        parsed = embedded_documents(manifest)
    except ParseError as error:
        if mentions_gang(manifest):
            yield Unreadable(path, error, manifest)
        return
    for index, document in enumerate(parsed):
        yield from objects_in(document.value, (*path, index), host)
