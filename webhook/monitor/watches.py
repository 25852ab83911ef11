"""Keeps one store current, with a watch for each kind. What is not being watched is not in the store."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import NamedTuple

import msgspec

from webhook.cluster import autoscaler_status
from webhook.cluster.api import Api, ApiError, Query, collection
from webhook.cluster.following import Condition, condition_after, keep_following
from webhook.cluster.listing import SELECTORS, decode_object, list_served, served_versions
from webhook.cluster.store import ObjectStore
from webhook.config import configmaps
from webhook.core.base.shapes import Json
from webhook.core.model.context import Context
from webhook.diagnosis.snapshot.kinds import CONFIG_MAP, WATCHED_KINDS
from webhook.diagnosis.snapshot.objects import AUTOSCALER_STATUS, QUEUES, VOLCANO_CONFIG, Snapshot, resource_name

log = logging.getLogger("gangcheck")

_DISCOVERY_SECONDS = 9  # a little under the pause after which a kind that is absent is tried again
_RELISTING_SECONDS = 15  # most breaks are over by then, and so need not show as a gap in the metrics
_STARTING_SECONDS = 60  # an API server that is starting forbids everything until it has read the roles
_WHY_UNSEEN = {"unreadable": "not allowed to watch", "stale": "its watch is broken"}


class WatchSpec(NamedTuple):
    name: str  # in metrics and logs
    unseen_as: str  # in a snapshot that lacks it
    kind: tuple[str, str]
    namespace: str | None = None
    only: str = ""  # the name of its one object

    @property
    def query(self) -> Query:
        selector = f"metadata.name={self.only}" if self.only else SELECTORS.get(self.kind)
        return {"fieldSelector": selector} if selector else {}


def sources(yunikorn_namespace: str, volcano: tuple[str, str], autoscaler: tuple[str, str]) -> list[WatchSpec]:
    """The last two are the namespace and the name of a ConfigMap."""
    return [
        *(WatchSpec(resource_name(*kind), resource_name(*kind), kind) for kind in WATCHED_KINDS),
        *(WatchSpec(name, QUEUES, CONFIG_MAP, yunikorn_namespace, name) for name in configmaps.NAMES),
        WatchSpec("volcano-configmap", VOLCANO_CONFIG, CONFIG_MAP, *volcano),
        WatchSpec("autoscaler-configmap", AUTOSCALER_STATUS, CONFIG_MAP, *autoscaler),
    ]


class Watches:
    def __init__(
        self, api: Api, store: ObjectStore, watched: Sequence[WatchSpec], on_error: Callable[[], None]
    ) -> None:
        """`on_error` hears of each object that the store cannot take."""
        self.conditions: dict[WatchSpec, Condition] = dict.fromkeys(watched, "stale")
        self._api = api
        self._store = store
        self._on_error = on_error
        self._changed = threading.Condition()  # also guards the store
        self._stale_since = dict.fromkeys(watched, inf)  # infinite until its first list has ended
        self._last_break: dict[WatchSpec, float] = {}
        self._api_versions: dict[WatchSpec, str] = {}  # as last served
        self._discovering = threading.Lock()
        self._served: dict[str, list[str]] = {}
        self._discovered = -inf

    def start(self) -> None:
        for source in self.conditions:
            read, watch = partial(self._list, source), partial(self._watch, source)
            keep_following(source.name, read, watch, partial(self._fail, source), is_urgent=False)

    def snapshot(self) -> tuple[Snapshot, set[str]]:
        """Waits for the first lists, and briefly for those after a break. Also returns which of `unseen` are broken."""
        with self._changed:
            self._changed.wait_for(lambda: inf not in self._stale_since.values())
            deadline = max(self._stale_since.values(), default=-inf) + _RELISTING_SECONDS
            awaited = [each for each, since in self._stale_since.items() if _is_within(_RELISTING_SECONDS, since)]
            self._changed.wait_for(lambda: self._stale_since.keys().isdisjoint(awaited), deadline - time.monotonic())
            amiss = {source: condition for source, condition in self.conditions.items() if condition in _WHY_UNSEEN}
            unseen = {source.unseen_as: _WHY_UNSEEN[condition] for source, condition in amiss.items()}
            listed = frozenset(source.kind for source in self.conditions.keys() - amiss.keys() if not source.only)
            in_doubt = [each for each in amiss if _is_within(_STARTING_SECONDS, self._last_break.get(each, -inf))]
            broken = {source.unseen_as for source in (*self._stale_since, *in_doubt)}
            return self._store.snapshot(Context(), time.time(), listed, unseen), broken

    def _versions_of(self, group: str) -> list[str]:
        """One request serves all the kinds that wait for their CRD."""
        with self._discovering:
            if time.monotonic() - self._discovered > _DISCOVERY_SECONDS:
                self._served, self._discovered = served_versions(self._api), time.monotonic()
            return self._served.get(group, [])

    def _list(self, source: WatchSpec) -> str:
        """Into a store of its own, so that no snapshot has a part of a list."""
        listed, (group, kind) = self._store.empty_twin(), source.kind

        def take(api_version: str, item: msgspec.Raw) -> None:
            self._put(listed, source, decode_object(api_version, kind, item))

        # An API server that is starting leaves CRDs out of its discovery for a moment.
        versions = [*filter(None, [self._api_versions.get(source)]), *self._versions_of(group)]
        served = list_served(self._api, versions, kind, source.namespace, source.query, take)
        if served is None:
            self._api_versions.pop(source, None)
            raise ApiError(404, "the cluster does not serve this kind")
        self._api_versions[source], version = served
        with self._changed:
            self._store.add_all(listed)
            self._note(source, "absent" if source.only and not listed.kinds else "usable")
        return version

    def _watch(self, source: WatchSpec, version: str) -> str:
        api_version, kind = self._api_versions[source], source.kind[1]
        for change, item in self._api.watch(collection(api_version, kind, source.namespace), version, source.query):
            obj = decode_object(api_version, kind, item)
            version = obj["metadata"]["resourceVersion"]
            if change == "BOOKMARK":
                continue
            with self._changed:
                if change == "DELETED":
                    self._store.remove(_as_stored(source, obj))
                else:
                    self._put(self._store, source, obj)
                if source.only:
                    self._note(source, "absent" if change == "DELETED" else "usable")
        return version

    def _put(self, store: ObjectStore, source: WatchSpec, obj: Json) -> None:
        try:
            store.put(_as_stored(source, obj))
        except Exception:  # one team's object must not end the watch of everyone's
            store.remove(obj)
            self._on_error()
            fields = {"source": source.name} | {key: obj["metadata"].get(key) for key in ("namespace", "name")}
            log.exception("cannot read an object", extra={"fields": fields})

    def _fail(self, source: WatchSpec, error: ApiError) -> None:
        with self._changed:
            if self.conditions[source] == "usable":
                self._store.remove_all(source.kind, _stored_name(source))
            self._note(source, *condition_after(error))

    def _note(self, source: WatchSpec, condition: Condition, cause: str = "") -> None:
        is_first = self._stale_since.get(source) == inf
        if condition == "stale":
            self._last_break[source] = time.monotonic()
        if condition == self.conditions[source] and not is_first:
            return
        self.conditions[source] = condition
        self._stale_since.pop(source, None)
        if condition == "stale":
            self._stale_since[source] = time.monotonic()
        self._changed.notify_all()
        if condition in _WHY_UNSEEN or not is_first:
            fields = {"source": source.name, "state": condition, "cause": cause}
            log.log(logging.WARNING if condition in _WHY_UNSEEN else logging.INFO, "watch", extra={"fields": fields})


def _is_within(seconds: float, since: float) -> bool:
    return time.monotonic() - since < seconds


def _stored_name(source: WatchSpec) -> str:
    """The store knows the autoscaler's status by its default name."""
    return autoscaler_status.NAME if source.unseen_as == AUTOSCALER_STATUS else source.only


def _as_stored(source: WatchSpec, obj: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | {"name": _stored_name(source)}} if source.only else obj
