"""Fills a store from the API server, a part at a time, since no command needs all of it."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypedDict

import msgspec

from webhook.cluster import autoscaler_status
from webhook.cluster.api import Api, ApiError, Query, collection
from webhook.cluster.mirror import no_config_map
from webhook.cluster.store import NODE_LEASES, POD_METADATA, ObjectStore
from webhook.config import configmaps
from webhook.core.base.shapes import Json
from webhook.core.k8s.nodes import Nodes
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import ClusterKind, Context
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.diagnosis.podgroup.membership import is_pod_group, pod_group_kinds
from webhook.diagnosis.snapshot.kinds import DESCRIBING, EVENT
from webhook.diagnosis.snapshot.objects import (
    AUTOSCALER_STATUS,
    CLAIM,
    EVENTS,
    LEASE,
    NODE_CLAIM,
    NODE_POOL,
    NODES,
    OTHER_PODS,
    OTHER_WORKLOADS,
    QUEUES,
    STORAGE_CLASS,
    VOLCANO_CONFIG,
    VOLUME,
    Snapshot,
    resource_name,
)

# Each pod gets these, and they explain no wait. The API server reads every event for each list, so there are few lists.
_ROUTINE_EVENTS = (
    *("Scheduled", "Scheduling", "PodBindSuccessful", "TaskCompleted", "PodUnschedulable", "AddedInterface"),
    *("Pulling", "Pulled", "Created", "Started", "Killing", "SuccessfulCreate", "SuccessfulDelete"),
)
SELECTORS = {
    EVENT: ",".join(f"reason!={each}" for each in _ROUTINE_EVENTS),
    LEASE: f"metadata.namespace!={NODE_LEASES}",
}

_POD_METADATA = dict.fromkeys((*POD_METADATA, "resourceVersion"), Any)
_PodMetadata = TypedDict("_PodMetadata", _POD_METADATA, total=False)  # type: ignore[misc]  # not a literal


class _ListedPod(TypedDict, total=False):
    """Leaves out managedFields, on which a quarter of the time for a pod would be spent."""

    metadata: _PodMetadata
    spec: Any
    status: Any


_decode = msgspec.json.Decoder().decode
_decode_pod: Callable[[msgspec.Raw], Any] = msgspec.json.Decoder(_ListedPod).decode


def decode_object(api_version: str, kind: str, item: msgspec.Raw) -> Json:
    """The items of a list do not say what they are."""
    obj: Json = (_decode_pod if kind == "Pod" else _decode)(item)
    return obj | {"apiVersion": api_version, "kind": kind}


def served_versions(api: Api) -> dict[str, list[str]]:
    """By API group, with the preferred one first."""
    return {"": ["v1"]} | {
        group["name"]: [each["groupVersion"] for each in (group["preferredVersion"], *group["versions"])]
        for group in api.call("GET", "/apis")["groups"]
    }


def list_served(
    api: Api,
    api_versions: Iterable[str],
    kind: str,
    namespace: str | None,
    query: Query,
    take: Callable[[str, msgspec.Raw], None],
) -> tuple[str, str] | None:
    """Returns the first of these versions that serves the kind, and the version to watch from. None if none does."""
    for api_version in dict.fromkeys(api_versions):
        try:
            return api_version, api.list(collection(api_version, kind, namespace), partial(take, api_version), query)
        except ApiError as error:
            if error.status != 404:
                raise
    return None


class Lister:
    """What it may not list is noted in `refusals`, but for the pods in scope. Any other failure raises ApiError."""

    def __init__(self, api: Api, store: ObjectStore, base: Context, progress: Callable[[str], None]) -> None:
        self.refusals: dict[str, list[ApiError]] = {}  # by the name that the snapshot's `unseen` has for each
        self._api = api
        self._store = store
        self._base = base
        self._progress = progress
        self._count = 0
        self._listed: set[tuple[str, str]] = set()
        self._unserved: set[tuple[str, str]] = set()
        self._versions = served_versions(api)

    def list_workloads(self) -> None:
        # Pods come first: a pod whose PodGroup was created just after those were listed would seem to have none.
        self._list("", "Pod", self._store.namespace)
        for group, kind in KINDS:
            if kind != "Pod" and (group, kind) not in DESCRIBING:
                self._try(resource_name(group, kind), group, kind, self._store.namespace)

    def list_settings(self, namespaces: Collection[str], *, every_namespace_object: bool = False) -> None:
        """The queues, limits and classes that bear on these namespaces, or on all if none is given."""
        only = next(iter(namespaces)) if len(namespaces) == 1 else None
        for (group, name), kind in DESCRIBING.items():
            resource = resource_name(group, name)
            selector = f"metadata.name={only}" if only and kind is NAMESPACES and not every_namespace_object else ""
            self._try(resource, group, name, only if kind.namespaced else None, selector)
            if namespaces and resource in self.refusals and (kind is NAMESPACES or (kind.namespaced and not only)):
                self._read_each(group, kind, namespaces)
        for name in configmaps.NAMES if yunikorn_in(self._base).queues is None else ():
            self._try(QUEUES, "", "ConfigMap", self._store.yunikorn_namespace, f"metadata.name={name}")

    def list_events(self) -> None:
        self._try(EVENTS, "", "Event", self._store.namespace, SELECTORS[EVENT])

    def list_nodes(self) -> None:
        self._try(NODES, "", "Node", None)

    def list_other_namespaces(self) -> None:
        """Who else holds a queue, a node or an application id."""
        elsewhere = f"metadata.namespace!={self._store.namespace}"
        self._try(OTHER_PODS, "", "Pod", None, f"{elsewhere},status.phase!=Succeeded,status.phase!=Failed")
        for scheduler in SCHEDULERS.values():
            for group, kind in pod_group_kinds(scheduler) if any(api.has_queues for api in scheduler.gang_apis) else ():
                self._try(OTHER_PODS, group, kind, None, elsewhere)

    def list_obstacles(self) -> None:
        """What else may keep a gang waiting: storage, autoscalers, the schedulers' settings, and idle holders."""
        pods = self._store.pods.values()
        is_mounting = any(pod.is_pending and (pod.details.claims or pod.details.ephemeral_claims) for pod in pods)
        # The pods of an automatic gang are not created until their claim has a place.
        bodies = (each.body for each in self._store.objects.values() if each.mentions_gang and not each.has_finished)
        if is_mounting or any(b'"persistentVolumeClaim"' in body for body in bodies):
            self.list_storage()
        self._list_autoscalers()
        self._try(resource_name(*NODE_CLAIM), *NODE_CLAIM, None)
        self._try(resource_name(*LEASE), *LEASE, None, SELECTORS[LEASE])
        if "scheduling.volcano.sh" in self._versions:
            self._anywhere_or_in("volcano-system", VOLCANO_CONFIG, self._read_volcano_config)
        self._list_idle_holders()

    def list_storage(self) -> None:
        self._anywhere_or_in(self._store.namespace, resource_name(*CLAIM), self._read_claims)
        for key in (VOLUME, STORAGE_CLASS):
            self._try(resource_name(*key), *key, None)

    def _list_autoscalers(self) -> None:
        self._try(resource_name(*NODE_POOL), *NODE_POOL, None)
        self._anywhere_or_in("kube-system", AUTOSCALER_STATUS, self._read_autoscaler_status)

    def _read_claims(self, namespace: str | None) -> None:
        """Those of one namespace do not show that a claim of another's is missing."""
        (self._fetch if namespace else self._list)(*CLAIM, namespace, "")

    def _anywhere_or_in(self, usual_namespace: str | None, name: str, read: Callable[[str | None], None]) -> None:
        """A role may grant only the namespace in which it is usually installed."""
        with self._noting_refusal(name):
            read(None)
        if self.refusals.pop(name, None):
            with self._noting_refusal(name):
                read(usual_namespace)

    def _read_autoscaler_status(self, namespace: str | None) -> None:
        self._fetch("", "ConfigMap", namespace, f"metadata.name={autoscaler_status.NAME}")

    def _read_volcano_config(self, namespace: str | None) -> None:
        """Its name starts with that of the Helm release, so every ConfigMap is listed, without its data."""
        found = set()

        def note(item: msgspec.Raw) -> None:
            metadata = _decode(item)["metadata"]
            if metadata["name"].endswith("scheduler-configmap"):
                found.add((metadata["namespace"], metadata["name"]))

        self._api.list(collection("v1", "ConfigMap", namespace), note, only_metadata=True)
        for home, name in sorted(found):
            self._fetch("", "ConfigMap", home, f"metadata.name={name}")

    def _list_idle_holders(self) -> None:
        """A PodGroup with no bound pod may belong to a workload that has failed or is suspended."""
        running = {pod.owner for pod in self._store.pods.values() if pod.occupies_node}
        owners = {each.owner for ref, each in self._store.objects.items() if is_pod_group(ref)} - running
        idle = [each for each in owners if each and self._store.namespace not in (None, each.namespace)]
        for group, kind in sorted({(each.group, each.kind) for each in idle if each.registered and not each.is_pod}):
            with self._noting_refusal(OTHER_WORKLOADS):
                self._fetch(group, kind, None, f"metadata.namespace!={self._store.namespace}")

    def snapshot(self) -> Snapshot:
        unseen = dict.fromkeys(self.refusals, "not allowed to list")
        snapshot = self._store.snapshot(self._base, time.time(), frozenset(self._listed), unseen)
        namespace, context = self._store.namespace, snapshot.context
        if namespace and NAMESPACES.field in context.complete and namespace not in context.namespaces:
            raise ApiError(404, f"the cluster has no namespace '{namespace}'")
        return snapshot

    def read_context(self, namespaces: Collection[str], note: Callable[[str], None]) -> Context:
        """All that the rules check against, nodes included. Each part that is missing is noted."""
        self.list_settings(namespaces)
        self.list_nodes()
        self._list_autoscalers()
        snapshot = self.snapshot()
        # They change only the advice, and no finding.
        for name in (AUTOSCALER_STATUS, resource_name(*NODE_POOL)):
            self.refusals.pop(name, None)
        context, lack = snapshot.context, snapshot.unseen.get(QUEUES)
        for key, kind in DESCRIBING.items():
            for error in self.refusals.pop(resource_name(*key), ()):
                note(f"not checked against {kind.field.replace('_', ' ')}: {error}")
        if refused := self.refusals.pop(QUEUES, None):
            # Either ConfigMap may change what the other says.
            context, lack = with_yunikorn(configmaps.with_switches(context, []), queues=None), str(refused[-1])
        elif lack and not self._store.yunikorn_config_maps:
            lack = no_config_map(self._store.yunikorn_namespace)
        if lack:
            note(f"not checked against queues: {lack}")
        for error in self.refusals.pop(NODES, ()):
            note(f"not checked against nodes: {error}")
        # As in the webhook, a kind that the cluster does not serve proves nothing missing.
        unserved = {kind.field for key, kind in DESCRIBING.items() if key in self._unserved}
        return context._replace(nodes=Nodes(snapshot.nodes, snapshot.autoscaling), complete=context.complete - unserved)

    def _read_each(self, group: str, kind: ClusterKind, namespaces: Collection[str]) -> None:
        """A role within a namespace can grant these requests, though not a list of the whole cluster."""
        name = resource_name(group, kind.kind)
        del self.refusals[name]
        for namespace in sorted(namespaces):
            with self._noting_refusal(name, 404):
                if kind is NAMESPACES:
                    self._store.put(self._api.call("GET", f"{collection('v1', kind.kind)}/{namespace}"))
                else:
                    self._fetch(group, kind.kind, namespace, "")

    @contextmanager
    def _noting_refusal(self, name: str, *ignored: int) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.status == 403:
                self.refusals.setdefault(name, []).append(error)
            elif error.status not in ignored:
                raise

    def _try(self, name: str, group: str, kind: str, namespace: str | None, selector: str = "") -> None:
        with self._noting_refusal(name):
            self._list(group, kind, namespace, selector)

    def _list(self, group: str, kind: str, namespace: str | None, selector: str = "") -> None:
        self._fetch(group, kind, namespace, selector)
        self._listed.add((group, kind))

    def _fetch(self, group: str, kind: str, namespace: str | None, selector: str) -> None:
        """A group's preferred version need not serve each of its kinds, so the others are tried too."""
        self._progress(f"Reading {kind}s")
        query: Query = {"fieldSelector": selector} if selector else {}
        if not list_served(self._api, self._versions.get(group, ()), kind, namespace, query, partial(self._put, kind)):
            self._unserved.add((group, kind))

    def _put(self, kind: str, api_version: str, item: msgspec.Raw) -> None:
        self._store.put(decode_object(api_version, kind, item))
        self._count += 1
        if self._count % 250 == 0:
            self._progress(f"Reading {kind}s: {self._count:,} objects so far")
