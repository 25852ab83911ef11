"""Finds the attempt that a new pod of an automatic gang belongs to, from the pods that the API server holds now."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from webhook.admission.live_applications import LiveApplications
from webhook.cluster.api import Api, Query, collection
from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.derivation import attempts
from webhook.core.derivation.attempts import Attempt
from webhook.core.derivation.ownership import trace, tracing_of
from webhook.core.model.owner_tracing import Ownership, controller_of, count_at, label_of
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, attempt_of

UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
FAILED_UNBOUND = "status.phase=Failed,spec.nodeName="  # YuniKorn fails a waiting gang's pods before they have a node
MOST_PODS = 5000

_SUCCEEDED = "status.phase=Succeeded"
_SETTLING_SECONDS = 0.3
_ENOUGH_PEERS = 100
_ENOUGH_FAILURES = 1000


class _Peer(NamedTuple):
    created: str
    app_id: str  # empty unless gangcheck gave it
    uid: str
    task_groups: str
    ungrouped_role: str | None  # set where it asked for a gang and has none


class _EnoughError(Exception):
    """Ends a list before its next page."""


def list_until(
    api: Api, path: str, take: Callable[[msgspec.Raw], bool], query: Query | None = None, *, only_metadata: bool = False
) -> bool:
    """Stops when `take` returns True, and tells whether it did. Raises ApiError."""

    def take_or_stop(item: msgspec.Raw) -> None:
        if take(item):
            raise _EnoughError

    try:
        api.list(path, take_or_stop, query, only_metadata=only_metadata, seconds=bounds.OWNER_READ_SECONDS)
    except _EnoughError:
        return True
    return False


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

    def take(item: msgspec.Raw) -> bool:
        if wanted(pod := msgspec.json.decode(item)):
            found.append(pod)
        return len(found) == most

    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    query: Query = {"labelSelector": selector, "fieldSelector": fields}
    list_until(api, collection("v1", "Pod", namespace), take, query, only_metadata=only_metadata)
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
        if len(peers) == _ENOUGH_PEERS and any(each.ungrouped_role is not None for each in peers):
            peers = self._peers(owner, run, most=MOST_PODS)  # those must all be counted
        failures = self._failures(owner, run)

        def is_doomed(peer: _Peer) -> bool:
            """YuniKorn fails an application's pods one at a time, and never schedules one that joins meanwhile."""
            return peer.created < failures.get(peer.app_id, "") or self._applications.has_failed(peer.app_id)

        if joined := _joining([each for each in peers if not is_doomed(each)]):
            return joined
        # Placeholders go with their deleted pods, and are not made again. A pod that has succeeded still keeps them.
        if reserving:
            reserving -= {each.app_id for each in self._peers(owner, run, _SUCCEEDED)}
        name = attempts.first_unspent(name, set(map(attempt_of, [*failures, *reserving])))
        return Attempt(name, places=self._places(owner, run))

    def _places(self, owner: Json, run: Ownership) -> int | None:
        """A StatefulSet's status counts the pods of two revisions. Its other pods terminate, or are of a third."""
        status, replicas = mapping(owner.get("status")), count_at(owner, "spec", "replicas")
        counted = {
            status.get(f"{which}Revision"): count_at(status, field)
            for which, field in (("update", "updatedReplicas"), ("current", "currentReplicas"))
        }
        if not tracing_of(run).replaces_at_once or count_at(status, "replicas") <= sum(counted.values()):
            return None

        def stays(pod: Json) -> bool:
            metadata = pod["metadata"]
            is_own = controller_of(metadata) == run.owner and "deletionTimestamp" not in metadata
            return is_own and not attempts.is_of_run(metadata, run)

        namespace, labels = owner["metadata"]["namespace"], mapping(dig(owner, "spec", "selector", "matchLabels"))
        return replicas - len(list_pods(self._api, namespace, labels, UNFINISHED, stays, replicas, only_metadata=True))

    def _peers(self, owner: Json, run: Ownership, fields: str = UNFINISHED, most: int = _ENOUGH_PEERS) -> list[_Peer]:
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
        pods = list_pods(self._api, namespace, labels, fields, is_peer, most, only_metadata=True)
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
    annotations = mapping(metadata.get("annotations"))
    app_id = label_of(metadata, keys.APP_ID) * keys.is_derived(annotations.get(keys.DERIVED, ""), keys.APP_ID)
    groups = annotations.get(keys.TASK_GROUPS, "")
    ownership = trace(metadata) if keys.GANG in annotations and not groups else None
    role = ownership.role.lower() if ownership else None
    return _Peer(metadata["creationTimestamp"], app_id, metadata["uid"], groups, role)


def _joining(peers: Sequence[_Peer]) -> Attempt | None:
    """Pods that started without gangcheck count as the first attempt."""
    if not peers:
        return None
    newest = max(peers, key=lambda each: (bool(each.app_id), each))
    oldest = min(each for each in peers if each.app_id == newest.app_id)
    groups = frozenset(taskgroups.decode(oldest.task_groups or "[]", True).by_name)
    ungrouped = Counter(each.ungrouped_role for each in peers if each.ungrouped_role is not None)
    return Attempt(attempt_of(newest.app_id), newest.uid, groups, tuple(ungrouped.items()))
