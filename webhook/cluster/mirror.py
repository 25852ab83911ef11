"""The webhook's copy of the cluster's queues, namespaces and limits, from which each Context is made."""

import threading
from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from webhook.cluster.api import Api, ApiError
from webhook.cluster.feeds import Feed, ObjectsByName, config_map_feeds, feed_of, key_of
from webhook.cluster.following import Condition, condition_after, keep_following
from webhook.config import configmaps
from webhook.core.base import bounds
from webhook.core.model.context import Context
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.core.schedulers.yunikorn.queues import QueueConfig

QUEUES = "queues"

_NOT_READ: tuple[Condition, str] = ("stale", "not read yet")
_USABLE: tuple[Condition, str] = ("usable", "")
_ConfigMaps = dict[str, ObjectsByName | None]
# A new context copies all the objects of a kind. So the more there are, the longer changes gather for one copy.
_PUBLISHED_AT_ONCE = 100
_GATHERING_SECONDS_PER_OBJECT = 20e-6


def no_config_map(yunikorn_namespace: str) -> str:
    return (
        f"no ConfigMap {' or '.join(configmaps.NAMES)} in the namespace {yunikorn_namespace}, so "
        "YuniKorn's queue rules are off; if it runs elsewhere, set --yunikorn-namespace"
    )


class Mirror:
    """Data that is missing, unreadable or stale is left out of the context, which switches its rules off.

    Only YuniKorn's queues stay, marked as stale or as the last good ones, so that a gang that it would reject does not
    pass in silence.
    """

    def __init__(self, api: Api, schedulers: Iterable[str], yunikorn_namespace: str, base: Context) -> None:
        kinds = dict.fromkeys(kind for scheduler in schedulers for kind in SCHEDULERS[scheduler].watches)
        self._feeds = [feed_of(kind, None) for kind in kinds]
        if any(SCHEDULERS[scheduler].config_maps for scheduler in schedulers) and yunikorn_in(base).queues is None:
            self._feeds += config_map_feeds(yunikorn_namespace)
        self._api = api
        self._yunikorn_namespace = yunikorn_namespace
        self._lock = threading.RLock()
        self._gathering: dict[str, threading.Timer] = {}  # by feed
        self._last_good_queues: QueueConfig | None = None
        self._config_maps: _ConfigMaps = dict.fromkeys(configmaps.NAMES)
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

    def read_ahead(self, namespace: str) -> Context | None:
        """A context for this namespace alone, from new lists. None if the watches have the same. Raises ApiError."""

        def read(feed: Feed) -> ObjectsByName:
            objects: ObjectsByName = {}
            feed.read(self._api, objects, bounds.REREAD_SECONDS)
            return objects

        with self._lock:
            watched, config_maps = self.context, dict(self._config_maps)
        context = watched
        for kind in [feed.kind for feed in self._feeds if feed.kind and feed.name in watched.complete]:
            held, listed = kind.objects_in(watched), kind.arrange(read(feed_of(kind, namespace)).items())
            is_narrowed = kind.namespaced or kind is NAMESPACES
            if held.get(namespace) != listed.get(namespace) if is_narrowed else held != listed:
                context = kind.with_objects(context, listed)
        if None not in config_maps.values():
            present: _ConfigMaps = {feed.name: read(feed) for feed in self._feeds if not feed.kind}
            if present != config_maps:
                context, _ = self._with_queues(context, _USABLE, present)
        return None if context is watched else context

    def add_source(self, name: str) -> Callable[[ApiError | None], None]:
        """For data that is kept elsewhere, but whose condition is shown with the rest. Returns how to report it."""
        self.conditions[name] = _NOT_READ

        def report(error: ApiError | None) -> None:
            with self._lock:
                self._publish(name, self.context, condition_after(error))

        return report

    def follow(self, on_change: Callable[["Mirror"], None]) -> None:
        self._on_change = on_change
        on_change(self)
        for feed in self._feeds:
            objects: ObjectsByName = {}
            read, watch = partial(self._list, feed, objects), partial(self._watch, feed, objects)
            keep_following(feed.name, read, watch, partial(self._fail, feed))

    def _list(self, feed: Feed, objects: ObjectsByName) -> str:
        objects.clear()
        version = feed.read(self._api, objects)
        self._update(feed, objects, _USABLE)
        return version

    def _watch(self, feed: Feed, objects: ObjectsByName, version: str) -> str:
        for change, item in self._api.watch(feed.path, version, feed.query):
            obj = msgspec.json.decode(item)
            version = obj["metadata"]["resourceVersion"]
            with self._lock:
                if change == "DELETED":
                    objects.pop(key_of(obj), None)
                elif change != "BOOKMARK" and objects.get(key_of(obj), ...) != (new := feed.project(obj)):
                    objects[key_of(obj)] = new
                else:
                    continue  # such as a ResourceQuota's usage, which changes with every pod
                self._update_soon(feed, objects)
        return version

    def _update_soon(self, feed: Feed, objects: ObjectsByName) -> None:
        if len(objects) <= _PUBLISHED_AT_ONCE:
            self._update(feed, objects, _USABLE)
        elif feed.name not in self._gathering:
            timer = threading.Timer(len(objects) * _GATHERING_SECONDS_PER_OBJECT, self._end_gathering, (feed, objects))
            timer.name, timer.daemon = f"publish-{feed.name}", True
            self._gathering[feed.name] = timer
            timer.start()

    def _end_gathering(self, feed: Feed, objects: ObjectsByName) -> None:
        with self._lock:
            if self._gathering.get(feed.name) is threading.current_thread():  # else the watch may have broken since
                self._update(feed, objects, _USABLE)

    def _fail(self, feed: Feed, error: ApiError) -> None:
        self._update(feed, None, condition_after(error))

    def _update(self, feed: Feed, objects: ObjectsByName | None, condition: tuple[Condition, str]) -> None:
        with self._lock:
            name, context = feed.name, self.context
            self._gathering.pop(name, None)
            if feed.kind:
                complete = context.complete - {name} if objects is None else context.complete | {name}
                context = feed.kind.with_objects(context, feed.kind.arrange((objects or {}).items()))
                context = context._replace(complete=complete)
            else:
                self._config_maps[name] = None if objects is None else dict(objects)
                name = QUEUES
                context, condition = self._with_queues(context, condition, self._config_maps)
                if None not in self._config_maps.values():
                    self._last_good_queues = yunikorn_in(context).queues
            self._publish(name, context, condition)

    def _publish(self, name: str, context: Context, condition: tuple[Condition, str]) -> None:
        # The first cause of a state is kept, so that retries do not fill the log.
        was = self.conditions[name]
        if was is _NOT_READ or was[0] != condition[0] or condition[0] == "unreadable":
            self.conditions[name] = condition
        if (was, self.context) != (self.conditions[name], context):
            self.context = context
            self._on_change(self)

    def _with_queues(
        self, context: Context, condition: tuple[Condition, str], config_maps: _ConfigMaps
    ) -> tuple[Context, tuple[Condition, str]]:
        held, context = context, with_yunikorn(context, queues=None, queues_are_stale=False, queues_are_refused=False)
        if None in config_maps.values():
            condition = self.conditions[QUEUES] if condition[0] == "usable" else condition
            if condition[0] == "stale":
                context = with_yunikorn(held, queues_are_stale=yunikorn_in(held).queues is not None)
            return context, condition
        found = [config_map for objects in config_maps.values() for config_map in (objects or {}).values()]
        # This holds even where the queues cannot be read, and stays as last seen while they are stale.
        context = configmaps.with_switches(context, found)
        # YuniKorn has defaults for this case, but it may as well live in another namespace.
        if not found:
            return context, ("absent", no_config_map(self._yunikorn_namespace))
        try:
            return with_yunikorn(context, queues=configmaps.queues(found)), condition
        except configmaps.ConfigMapError as error:
            # YuniKorn refuses it whole, and keeps the queues that it has.
            return with_yunikorn(context, queues=self._last_good_queues, queues_are_refused=True), (
                "unreadable",
                str(error),
            )
