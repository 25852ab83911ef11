"""Reads the workload that a pod's automatic gang is derived from."""

from datetime import UTC, datetime, timedelta

import msgspec

from webhook.admission.automatic import Lookup, OwnerReading
from webhook.cluster.api import Api, ApiError, collection
from webhook.cluster.peers import Peers
from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.text import quote
from webhook.core.derivation.ownership import owner_tracing_of
from webhook.core.k8s.names import is_namespace, is_subdomain
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.workload import is_suspended
from webhook.core.schedulers.yunikorn.application import LINGER_SECONDS

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def read_owner(api: Api, lookup: Lookup, peers: Peers | None = None) -> OwnerReading:
    return _read(api, lookup, peers)._replace(kind=lookup.owner.kind)


def _read(api: Api, lookup: Lookup, peers: Peers | None) -> OwnerReading:
    obj = _get(api, lookup.namespace, lookup.owner)
    if isinstance(obj, OwnerReading):
        return obj
    controller: Json = {}
    if lookup.controller and owner_tracing_of(obj).needs_controller(obj) and not _has_just_started(obj):
        found = _get(api, lookup.namespace, lookup.controller)
        if not isinstance(found, OwnerReading):
            controller = found
        elif not found.is_gone:
            return found
    body = msgspec.json.encode([obj, controller])
    reading = OwnerReading(body, has_pods=_counts_pods(obj.get("status")), is_suspended=is_suspended(obj))
    if not (peers and lookup.attempts_of):
        return reading
    is_new = _has_just_started(obj) and not reading.has_pods
    try:
        return reading._replace(attempt=peers.attempt(obj, lookup.attempts_of, is_new))
    except ApiError as error:
        # Without the right, no replica tells attempts apart. After any other failure a guess could split the gang.
        return reading if error.status == 403 else OwnerReading(failure=f"its run's pods were not read: {error}")


def _get(api: Api, namespace: str, owner: Owner) -> Json | OwnerReading:
    """The object, or the failure."""
    named = f"its {owner.kind} {quote(owner.name)}"
    # The pod's author chose these, and they become a path.
    version = owner.api_version.rpartition("/")[2]
    if not (is_namespace(namespace) and is_subdomain(owner.name) and is_subdomain(version)):
        return OwnerReading(failure=f"{named} cannot exist under that name and version")
    path = f"{collection(owner.api_version, owner.kind, namespace)}/{owner.name}"
    try:
        obj = api.call("GET", path, seconds=bounds.OWNER_READ_SECONDS)
    except ApiError as error:
        if error.status == 404:
            return OwnerReading(failure=f"{named} was not found", is_gone=True)
        return OwnerReading(failure=f"{named} was not read: {error}")
    metadata = mapping(obj.get("metadata"))
    if owner.uid not in ("", metadata.get("uid")):
        return OwnerReading(failure=f"{named} is gone, and another has taken the name", is_gone=True)
    metadata.pop("managedFields", None)
    mapping(metadata.get("annotations")).pop(_LAST_APPLIED, None)
    return obj


def _has_just_started(obj: Json) -> bool:
    """Then its application cannot have ended yet, and a second read would be wasted."""
    created = string(dig(obj, "metadata", "creationTimestamp"))
    return created > f"{datetime.now(UTC) - timedelta(seconds=LINGER_SECONDS):%Y-%m-%dT%H:%M:%SZ}"


def _counts_pods(written: object) -> bool:
    """In the status of the whole, or of one of its roles."""
    status = mapping(written)
    jobs = [each for _, each in mappings(status.get("replicatedJobsStatus"))]
    holders = [status, *jobs, *map(mapping, mapping(status.get("replicaStatuses")).values())]
    return any(each.get("active") or each.get("replicas") for each in holders)
