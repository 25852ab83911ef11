"""A copy of the cluster's queues, namespaces and limits, from which each Context is made."""

import threading
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal, NamedTuple

import msgspec

from webhook.cluster.api import Api, ApiError, Query, collection
from webhook.cluster.following import keep_following
from webhook.config import configmaps
from webhook.core.base.shapes import Json
from webhook.core.model.context import NAMESPACES, ClusterKind, Context
from webhook.core.schedulers.registry import SCHEDULERS

Condition = Literal["usable", "absent", "unreadable", "stale"]
QUEUES = "queues"

_NOT_READ: tuple[Condition, str] = ("stale", "not read yet")
_USABLE: tuple[Condition, str] = ("usable", "")
_Facts = dict[tuple[str, str], Any]


class Feed(NamedTuple):
    name: str
    path: str
    query: Query
    facts: Callable[[Json], Any]
    kind: ClusterKind | None  # None for YuniKorn's ConfigMaps


def _named(name: str) -> Query:
    return {"fieldSelector": f"metadata.name={name}"}


def _feed_of(kind: ClusterKind, namespace: str | None) -> Feed:
    path = collection(kind.api_version, kind.kind, namespace if kind.namespaced else None)
    return Feed(kind.field, path, _named(namespace) if namespace and kind is NAMESPACES else {}, kind.facts, kind)


def _config_map_facts(config_map: Json) -> Json:
    return {field: config_map.get(field) for field in ("data", "binaryData")}


def _key(obj: Json) -> tuple[str, str]:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


def _condition_after(error: ApiError | None) -> tuple[Condition, str]:
    if error is None:
        return _USABLE
    return "absent" if error.status == 404 else "unreadable" if error.status == 403 else "stale", str(error)


class Mirror:
    """Data that is missing, unreadable or stale is left out of the context, which switches its rules off.

    Only YuniKorn's stale queues stay, marked as such, so that a gang that it would reject does not pass in silence.
    """

    def __init__(
        self,
        api: Api,
        schedulers: Collection[str],
        yunikorn_namespace: str,
        base: Context,
        namespace: str | None = None,
    ) -> None:
        self.narrowed_to: Callable[[str], Mirror] = partial(Mirror, api, schedulers, yunikorn_namespace, base)
        kinds = dict.fromkeys(kind for scheduler in schedulers for kind in SCHEDULERS[scheduler].watches)
        self._feeds = [_feed_of(kind, namespace) for kind in kinds]
        if any(SCHEDULERS[scheduler].config_maps for scheduler in schedulers) and base.queues is None:
            path = collection("v1", "ConfigMap", yunikorn_namespace)
            # One feed per name, so that RBAC can grant just these two.
            self._feeds += [Feed(name, path, _named(name), _config_map_facts, None) for name in configmaps.NAMES]
        self._api = api
        self._yunikorn_namespace = yunikorn_namespace
        self._lock = threading.Lock()
        self._config_maps: dict[str, _Facts | None] = dict.fromkeys(configmaps.NAMES)
        self._on_change: Callable[[Mirror], None] = lambda _: None
        self.context = base
        self.conditions: dict[str, tuple[Condition, str]] = {
            feed.name if feed.kind else QUEUES: _NOT_READ for feed in self._feeds
        }

    def stale_sources(self) -> list[str]:
        return [source for source, (condition, _) in self.conditions.items() if condition == "stale"]

    def is_amiss(self, source: str) -> bool:
        """Whether rules are skipped that may have applied. A kind that the cluster lacks sets no limits."""
        condition, _ = self.conditions[source]
        return condition != "usable" and (condition != "absent" or source == QUEUES)

    def load(self) -> None:
        """Read everything once. Raises ApiError only where the API server is away."""
        for feed in self._feeds:
            try:
                self._list(feed, {})
            except ApiError as error:
                if error.status not in (403, 404):
                    raise
                self._fail(feed, error)

    def add_source(self, name: str) -> Callable[[ApiError | None], None]:
        """For data that is kept elsewhere, but whose condition is shown with the rest. Returns how to report it."""
        self.conditions[name] = _NOT_READ

        def report(error: ApiError | None) -> None:
            with self._lock:
                self._publish(name, self.context, _condition_after(error))

        return report

    def follow(self, on_change: Callable[["Mirror"], None]) -> None:
        self._on_change = on_change
        on_change(self)
        for feed in self._feeds:
            facts: _Facts = {}
            read, watch = partial(self._list, feed, facts), partial(self._watch, feed, facts)
            keep_following(feed.name, read, watch, partial(self._fail, feed))

    def _list(self, feed: Feed, facts: _Facts) -> str:
        facts.clear()

        def take(item: msgspec.Raw) -> None:
            obj = msgspec.json.decode(item)
            facts[_key(obj)] = feed.facts(obj)

        version = self._api.list(feed.path, take, feed.query)
        self._update(feed, facts, _USABLE)
        return version

    def _watch(self, feed: Feed, facts: _Facts, version: str) -> str:
        for change, item in self._api.watch(feed.path, version, feed.query):
            obj = msgspec.json.decode(item)
            version = obj["metadata"]["resourceVersion"]
            if change == "DELETED":
                facts.pop(_key(obj), None)
            elif change != "BOOKMARK" and facts.get(_key(obj), ...) != (new := feed.facts(obj)):
                facts[_key(obj)] = new
            else:
                continue  # such as a ResourceQuota's usage, which changes with every pod
            self._update(feed, facts, _USABLE)
        return version

    def _fail(self, feed: Feed, error: ApiError) -> None:
        self._update(feed, None, _condition_after(error))

    def _update(self, feed: Feed, facts: _Facts | None, condition: tuple[Condition, str]) -> None:
        with self._lock:
            name, context = feed.name, self.context
            if feed.kind:
                complete = context.complete - {name} if facts is None else context.complete | {name}
                fields: dict[str, Any] = {
                    name: feed.kind.arrange((facts or {}).items()),
                    "complete": complete,
                }
                context = context._replace(**fields)
            else:
                self._config_maps[name] = None if facts is None else dict(facts)
                name = QUEUES
                context, condition = self._with_queues(context, condition)
            self._publish(name, context, condition)

    def _publish(self, name: str, context: Context, condition: tuple[Condition, str]) -> None:
        # The first cause of a state is kept, so that retries do not fill the log.
        was = self.conditions[name]
        if was is _NOT_READ or was[0] != condition[0] or condition[0] == "unreadable":
            self.conditions[name] = condition
        if (was, self.context) != (self.conditions[name], context):
            self.context = context
            self._on_change(self)

    def _with_queues(self, context: Context, condition: tuple[Condition, str]) -> tuple[Context, tuple[Condition, str]]:
        last_read, context = context.queues, context._replace(queues=None, queues_are_stale=False)
        if None in self._config_maps.values():
            condition = self.conditions[QUEUES] if condition[0] == "usable" else condition
            if last_read and condition[0] == "stale":
                context = context._replace(queues=last_read, queues_are_stale=True)
            return context, condition
        found = [config_map for facts in self._config_maps.values() for config_map in (facts or {}).values()]
        # This holds even where the queues cannot be read, and stays as last seen while they are stale.
        context = configmaps.with_switches(context, found)
        # YuniKorn has defaults for this case, but it may as well live in another namespace.
        if not found:
            return context, (
                "absent",
                f"no ConfigMap {' or '.join(configmaps.NAMES)} in the namespace {self._yunikorn_namespace}, so "
                "YuniKorn's queue rules are off; if it runs elsewhere, set --yunikorn-namespace",
            )
        try:
            return context._replace(queues=configmaps.queues(found)), condition
        except configmaps.ConfigMapError as error:
            return context, ("unreadable", str(error))
