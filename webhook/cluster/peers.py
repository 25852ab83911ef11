"""Finds the attempt that a new pod of an automatic gang belongs to, from the pods that the API server holds now."""

import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

import msgspec

from webhook.admission.live_applications import LiveApplications
from webhook.cluster.api import Api, collection
from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mappings, string
from webhook.core.derivation import attempts
from webhook.core.derivation.attempts import Attempt
from webhook.core.derivation.ownership import tracing_of
from webhook.core.model.owner_tracing import Ownership, controller_of, label_of
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, attempt_of

UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
FAILED_UNBOUND = "status.phase=Failed,spec.nodeName="  # YuniKorn fails a waiting gang's pods before they have a node

_SUCCEEDED = "status.phase=Succeeded"
_SETTLING_SECONDS = 0.3
_ENOUGH_PEERS = 100
_ENOUGH_FAILURES = 1000


class _Peer(NamedTuple):
    created: str
    app_id: str  # empty unless gangcheck gave it
    uid: str


class _EnoughError(Exception):
    """Ends a list before its next page."""


def list_pods(
    api: Api,
    namespace: str,
    labels: Json,
    fields: str,
    wanted: Callable[[Json], bool],
    most: int = 1,
    *,
    only_metadata: bool = False,
) -> list[Json]:
    """The first few pods that are wanted. Raises ApiError."""
    found: list[Json] = []

    def take(item: msgspec.Raw) -> None:
        if wanted(pod := msgspec.json.decode(item)):
            found.append(pod)
        if len(found) == most:
            raise _EnoughError

    selectors = {"labelSelector": ",".join(f"{key}={value}" for key, value in labels.items()), "fieldSelector": fields}
    with suppress(_EnoughError):
        path = collection("v1", "Pod", namespace)
        api.list(path, take, {**selectors}, only_metadata=only_metadata, seconds=bounds.OWNER_READ_SECONDS)
    return found


class Peers:
    """The watch may lag, and would then split a gang between two ids. So it is trusted only with what is long past."""

    def __init__(self, api: Api, applications: LiveApplications, pause: Callable[[float], None] = time.sleep) -> None:
        self._api = api
        self._applications = applications
        self._pause = pause

    def attempt(self, owner: Json, run: Ownership, is_new: bool) -> Attempt:
        """`owner` must have been read before this call. `is_new` says that it is young and counts no pods.

        Raises ApiError.
        """
        has_had_pods = self._applications.remembers(attempts.run_id(run, string(dig(owner, "metadata", "uid")), 0))
        if tracing_of(run).follows_a_leader:
            if run.role != "leader":
                return _joining(self._peers(owner, run)) or Attempt()
            if not has_had_pods:
                return Attempt()
            # Its workers learn its attempt from this list. If that is forbidden, the leader must fall back as they do.
            self._peers(owner, run)
            return Attempt(attempts.attempt_named(uuid.uuid4().hex))  # no other pod exists yet that has to agree
        name = attempts.next_attempt(owner, run, has_had_pods)
        if is_new and not (name or has_had_pods):
            return Attempt()
        # Asked before the lists, so that an attempt which another replica begins meanwhile is not taken for a lost one.
        reserving = self._applications.reserving_ids(
            string(dig(owner, "metadata", "namespace")), attempts.run_digest(run)
        )
        if reserving or (tracing_of(run).replaces_at_once and dig(owner, "status", "currentRevision")):
            self._pause(_SETTLING_SECONDS)
        peers = self._peers(owner, run)
        failures = self._failures(owner, run)

        def is_doomed(peer: _Peer) -> bool:
            """YuniKorn fails an application's pods one at a time, and never schedules one that joins meanwhile."""
            return peer.created < failures.get(peer.app_id, "") or self._applications.has_failed(peer.app_id)

        if joined := _joining(filterfalse(is_doomed, peers)):
            return joined
        # Placeholders go with their deleted pods, and are not made again. A pod that has succeeded still keeps them.
        if reserving:
            reserving -= {each.app_id for each in self._peers(owner, run, _SUCCEEDED)}
        return Attempt(attempts.first_unspent(name, set(map(attempt_of, [*failures, *reserving]))))

    def _peers(self, owner: Json, run: Ownership, fields: str = UNFINISHED) -> list[_Peer]:
        """Pods that are older than the owner are those of an earlier one of its name, unless it has adopted them."""
        namespace, born, uid = (
            string(dig(owner, "metadata", key)) for key in ("namespace", "creationTimestamp", "uid")
        )

        def is_peer(pod: Json) -> bool:
            metadata = pod["metadata"]
            controller = controller_of(metadata)
            is_own = metadata["creationTimestamp"] >= born or (controller is not None and controller.uid == uid)
            return is_own and "deletionTimestamp" not in metadata and attempts.is_of_run(metadata, run)

        labels = tracing_of(run).peer_labels(owner, run)
        pods = list_pods(self._api, namespace, labels, fields, is_peer, _ENOUGH_PEERS, only_metadata=True)
        return [_peer(pod["metadata"]) for pod in pods]

    def _failures(self, owner: Json, run: Ownership) -> dict[str, str]:
        """When YuniKorn last failed a pod, by application id."""

        def was_given_up(pod: Json) -> bool:
            return dig(pod, "status", "reason") in FAILURE_REASONS and attempts.is_of_run(pod["metadata"], run)

        namespace, labels = string(dig(owner, "metadata", "namespace")), tracing_of(run).peer_labels(owner, run)
        failures: dict[str, str] = {}
        for pod in list_pods(self._api, namespace, labels, FAILED_UNBOUND, was_given_up, _ENOUGH_FAILURES):
            app_id, writes = label_of(pod["metadata"], keys.APP_ID), mappings(pod["metadata"].get("managedFields"))
            times = [string(each.get("time")) for _, each in writes if each.get("subresource") == "status"]
            failures[app_id] = max([failures.get(app_id, ""), *times])
        return failures


def _peer(metadata: Json) -> _Peer:
    is_derived = keys.is_derived(string(dig(metadata, "annotations", keys.DERIVED)), keys.APP_ID)
    return _Peer(metadata["creationTimestamp"], label_of(metadata, keys.APP_ID) * is_derived, metadata["uid"])


def _joining(peers: Iterable[_Peer]) -> Attempt | None:
    """Pods that started without gangcheck count as the first attempt."""
    newest = max(peers, key=lambda each: (bool(each.app_id), each), default=None)
    return Attempt(attempt_of(newest.app_id), newest.uid) if newest else None
