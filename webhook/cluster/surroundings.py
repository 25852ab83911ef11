"""Reads what a gang's placement depends on beside its owner: claims, their volumes, and who holds its host ports.

They change too often to be watched for the few gangs that need them, and a watch may not yet show a claim that was
applied together with its workload.
"""

import itertools
import logging
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypedDict

import msgspec

from webhook.admission.automatic import Lookup, OwnerReading
from webhook.cluster.api import Api, ApiError, Query, collection
from webhook.cluster.peers import UNFINISHED, list_until
from webhook.core.base import bounds
from webhook.core.base.shapes import Json
from webhook.core.base.subject import Provenance
from webhook.core.base.text import clip
from webhook.core.derivation.defaulting import asks, has_groups
from webhook.core.k8s.names import is_namespace, is_subdomain
from webhook.core.k8s.placement import host_ports
from webhook.core.kinds.registry import extract
from webhook.core.model.context import CLAIMS, STORAGE_CLASSES, VOLUMES, ClusterKind, Context
from webhook.core.model.mounts import ClaimsToRead, wanted_by
from webhook.core.model.podset import PodSet

log = logging.getLogger("gangcheck")

_MOST_GETS = 32  # more objects than this are listed
_MOST_HOLDERS = 2000
_SURELY_READ = 500
_RUNNING: Query = {"fieldSelector": f"spec.nodeName!=,{UNFINISHED}"}


class _HolderContainer(TypedDict, total=False):
    ports: Any
    restartPolicy: Any


class _HolderSpec(TypedDict, total=False):
    nodeSelector: dict[str, str]
    hostNetwork: bool
    containers: list[_HolderContainer]
    initContainers: list[_HolderContainer]


class _HolderMetadata(TypedDict, total=False):
    namespace: str
    labels: dict[str, str]


class _PortHolder(TypedDict):
    metadata: _HolderMetadata
    spec: _HolderSpec


_decode_pod: Callable[[msgspec.Raw], Any] = msgspec.json.Decoder(_PortHolder).decode


def read_with_surroundings(api: Api, read_owner: Callable[[Lookup], OwnerReading], lookup: Lookup) -> OwnerReading:
    reader = _SurroundingsReader(api, lookup.namespace)
    reading = OwnerReading() if lookup.wanted else read_owner(lookup)
    if reading.failure or not is_namespace(lookup.namespace):
        return reading
    roles = [] if lookup.wanted else _roles(reading, lookup.namespace)
    try:
        if wanted := lookup.wanted or wanted_by(roles, lookup.claims):
            reader.read_storage(wanted)
        reading = reading._replace(lacks_volumes=reader.is_late)
        # The list is of the whole cluster, so it is made only for the pods that begin a reservation.
        begins = not (reading.attempt and reading.attempt.peer)
        if begins and (ports := {port for each in roles if not has_groups(each) for port in host_ports(each.spec)}):
            reader.read_port_holders(ports)
    except ApiError as error:
        return reading._replace(body=b"", failure=f"its claims or host ports were not looked up: {error}")
    if not reader.fields:
        return reading
    # A claim that is still to be bound must soon be read again, as an owner is that has no pods yet.
    is_settled = wanted is None or all(reader.is_bound(name) for name in wanted.claims)
    return reading._replace(surroundings=msgspec.json.encode(reader.fields), has_pods=reading.has_pods and is_settled)


def _roles(reading: OwnerReading, namespace: str) -> Sequence[PodSet]:
    """Those that ask for a gang. Where no template has the annotation, a policy adds it to the pods."""
    roles = extract(msgspec.json.decode(reading.body)[0], Provenance(True, namespace), Context()).pod_sets
    asking = list(filter(asks, roles)) or roles
    return [] if all(map(has_groups, asking)) else asking


class _SurroundingsReader:
    """What it has no right or no time to read stays unknown."""

    def __init__(self, api: Api, namespace: str) -> None:
        self.fields: Json = {}  # of a Context
        self.is_late = False  # some list was too long
        self._api = api
        self._namespace = namespace
        self._deadline = time.monotonic() + bounds.OWNER_READ_SECONDS * 0.6

    def is_bound(self, name: str) -> bool:
        claims = self.fields.get(CLAIMS.field)
        return claims is None or bool(claims.get(self._namespace, {}).get(name, {}).get("volume"))

    def read_storage(self, wanted: ClaimsToRead) -> None:
        claims = self._read(CLAIMS, wanted.claims, wanted.prefixes)
        if volumes := {each["volume"] for each in claims if each["volume"]}:
            self._read(VOLUMES, volumes)
        if CLAIMS.field in self.fields and (wanted.has_templates or not all(each["volume"] for each in claims)):
            self._read(STORAGE_CLASSES, (), ("",))

    def _read(self, kind: ClusterKind, names: Collection[str], prefixes: tuple[str, ...] = ()) -> list[Json]:
        path = collection(kind.api_version, kind.kind, self._namespace if kind.namespaced else None)
        found: dict[tuple[str, str], Json] = {}

        def keep(obj: Json | None) -> None:
            if obj and ((name := obj["metadata"]["name"]) in names or name.startswith(prefixes)):
                found[self._namespace, name] = kind.facts(obj)

        def read() -> bool:
            if prefixes or len(names) > _MOST_GETS:
                return self._list(path, lambda item: keep(msgspec.json.decode(item)))
            for name in filter(is_subdomain, names):  # the pod's author chose it, and it becomes a path
                keep(self._api.find(f"{path}/{name}"))
            return True

        if _if_allowed(read):
            self.fields[kind.field] = kind.arrange(found.items())
            self.fields.setdefault("complete", []).append(kind.field)
        return list(found.values())

    def read_port_holders(self, ports: set[tuple[int, str]]) -> None:
        holders: list[Json] = []

        def take(item: msgspec.Raw) -> None:
            pod = _decode_pod(item)
            if (held := ports & host_ports(pod["spec"])) and len(holders) < _MOST_HOLDERS:
                selector = pod["spec"].get("nodeSelector", {})
                holders.append({"labels": {}, **pod["metadata"], "selector": selector, "ports": sorted(held)})

        _if_allowed(partial(self._list, collection("v1", "Pod"), take, _RUNNING))
        if holders:
            self.fields["port_holders"] = holders

    def _list(self, path: str, take: Callable[[msgspec.Raw], None], query: Query | None = None) -> bool:
        """Returns whether it came to the end in time."""
        seen = itertools.count(1)

        def take_in_time(item: msgspec.Raw) -> bool:
            take(item)
            # A slow first page is the API server's passing trouble. A long list would be too long on every try.
            return next(seen) > _SURELY_READ and time.monotonic() > self._deadline

        is_cut = list_until(self._api, path, take_in_time, query)
        if is_cut:
            self.is_late = True
            fields = {"source": path.rpartition("/")[2], "namespace": clip(self._namespace)}
            log.warning("too many objects to read for one gang", extra={"fields": fields})
        return not is_cut


def _if_allowed(read: Callable[[], bool]) -> bool:
    try:
        return read()
    except ApiError as error:
        if error.status != 403:
            raise
        return False
