"""The lists that a Mirror is made from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from webhook.cluster.api import LIST_SECONDS, Api, Query, collection
from webhook.config import configmaps
from webhook.core.base.shapes import Json
from webhook.core.model.context import ClusterKind
from webhook.core.schedulers.namespaces import NAMESPACES

ObjectsByName = dict[tuple[str, str], Any]  # by namespace and name


class Feed(NamedTuple):
    name: str
    path: str
    query: Query
    project: Callable[[Json], Any]  # keeps what the rules read of an object
    kind: ClusterKind | None  # None for YuniKorn's ConfigMaps

    def read(self, api: Api, objects: ObjectsByName, seconds: int = LIST_SECONDS) -> str:
        """Returns the version to watch from."""

        def take(item: msgspec.Raw) -> None:
            obj = msgspec.json.decode(item)
            objects[key_of(obj)] = self.project(obj)

        return api.list(self.path, take, self.query, seconds=seconds)


def key_of(obj: Json) -> tuple[str, str]:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def feed_of(kind: ClusterKind, namespace: str | None) -> Feed:
    """With a namespace, only what can bear on its objects."""
    path = collection(kind.api_version, kind.kind, namespace if kind.namespaced else None)
    return Feed(kind.field, path, _named(namespace) if namespace and kind is NAMESPACES else {}, kind.facts, kind)


def config_map_feeds(yunikorn_namespace: str) -> list[Feed]:
    """One for each name, so that RBAC can grant just these two."""
    path = collection("v1", "ConfigMap", yunikorn_namespace)
    return [Feed(name, path, _named(name), _config_map_data, None) for name in configmaps.NAMES]


def _named(name: str) -> Query:
    return {"fieldSelector": f"metadata.name={name}"}


def _config_map_data(config_map: Json) -> Json:
    return {field: config_map.get(field) for field in ("data", "binaryData")}
