"""Reads a snapshot from the API server in two steps, since many answers need only the first."""

import time
from collections.abc import Callable

import msgspec

from webhook.cluster.api import Api, ApiError, Query
from webhook.cluster.collector import DESCRIBING, EVENT_REASONS, Collector
from webhook.cluster.feeds import get_namespace
from webhook.cluster.served import Served
from webhook.config import configmaps
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import NAMESPACES, Context
from webhook.diagnosis.snapshot.objects import EVENTS, NODES, OTHER_PODS, QUEUES, Snapshot, resource_name

_NAMESPACES = resource_name("", NAMESPACES.kind)
_decode = msgspec.json.Decoder().decode


class Reading:
    """What it may not list is noted in the snapshot. Any other failure raises ApiError."""

    def __init__(self, api: Api, collector: Collector, base: Context, progress: Callable[[str], None]) -> None:
        self._api = api
        self._served = Served(api)
        self._collector = collector
        self._base = base
        self._progress = progress
        self._count = 0
        self._listed: set[tuple[str, str]] = set()
        self._unseen: dict[str, str] = {}

    def own_namespace(self) -> Snapshot:
        """The gangs themselves, and their queues and limits."""
        namespace = self._collector.namespace
        # Before their owners: a pod whose PodGroup came just after that was listed would seem to have none.
        self._list("", "Pod", namespace)
        is_namespaced = dict.fromkeys(KINDS, True) | {key: each.namespaced for key, each in DESCRIBING.items()}
        for group, kind in is_namespaced:
            if kind != "Pod":
                self._try(resource_name(group, kind), group, kind, namespace if is_namespaced[group, kind] else None)
        if namespace and _NAMESPACES in self._unseen:
            self._get_namespace(namespace)
        for selector in ("type=Warning", *(f"type!=Warning,reason={reason}" for reason in EVENT_REASONS)):
            self._try(EVENTS, "", "Event", namespace, {"fieldSelector": selector})
        for name in configmaps.NAMES if self._base.queues is None else ():
            query: Query = {"fieldSelector": f"metadata.name={name}"}
            self._try(QUEUES, "", "ConfigMap", self._collector.yunikorn_namespace, query)
        snapshot = self._snapshot()
        if namespace and NAMESPACES.field in snapshot.context.complete and namespace not in snapshot.context.namespaces:
            raise ApiError(404, f"the cluster has no namespace '{namespace}'")
        return snapshot

    def whole_cluster(self, with_nodes: bool) -> Snapshot:
        """Adds who else holds room, or an application id."""
        if with_nodes:
            self._try(NODES, "", "Node", None)
        if namespace := self._collector.namespace:
            elsewhere = f"metadata.namespace!={namespace}"
            self._try(
                OTHER_PODS,
                "",
                "Pod",
                None,
                {"fieldSelector": f"{elsewhere},status.phase!=Succeeded,status.phase!=Failed"},
            )
            for (group, name), kind in KINDS.items():
                if name == "PodGroup" and any(
                    gang_api.has_queues for each in kind.schedulers for gang_api in each.gang_apis
                ):
                    self._try(OTHER_PODS, group, name, None, {"fieldSelector": elsewhere})
        return self._snapshot()

    def _get_namespace(self, name: str) -> None:
        try:
            self._collector.take(get_namespace(self._api, name))
            del self._unseen[_NAMESPACES]
        except ApiError as error:
            if error.status != 403:
                raise

    def _snapshot(self) -> Snapshot:
        return self._collector.snapshot(self._base, time.time(), frozenset(self._listed), self._unseen)

    def _try(self, name: str, group: str, kind: str, namespace: str | None, query: Query | None = None) -> None:
        try:
            self._list(group, kind, namespace, query)
        except ApiError as error:
            if error.status != 403:
                raise
            self._unseen[name] = "not allowed to list"

    def _list(self, group: str, kind: str, namespace: str | None, query: Query | None = None) -> None:
        def take(api_version: str, item: msgspec.Raw) -> None:
            self._collector.take(_decode(item) | {"apiVersion": api_version, "kind": kind})
            self._count += 1
            if self._count % 250 == 0:
                self._progress(f"Reading {kind}s: {self._count:,} objects so far")

        self._progress(f"Reading {kind}s")
        self._served.list(group, kind, namespace, take, query)
        self._listed.add((group, kind))
