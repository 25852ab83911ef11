"""Feeds the live applications from YuniKorn's pods."""

import time
from collections.abc import Callable
from datetime import datetime

import msgspec

from webhook.admission.live_applications import LiveApplications, SeenPod
from webhook.admission.podview import Metadata
from webhook.cluster.api import Api, ApiError, Query, collection
from webhook.cluster.following import keep_following
from webhook.cluster.peers import FAILED_UNBOUND, UNFINISHED
from webhook.core.derivation.attempts import run_sharing_placeholders
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, effective_id
from webhook.core.schedulers.yunikorn.pods import written_app_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_PODS = collection("v1", "Pod")
_OURS = f"spec.schedulerName={YUNIKORN.scheduler_name}"
_UNFINISHED: Query = {"fieldSelector": f"{_OURS},{UNFINISHED}"}
_FINISHED: Query = {"fieldSelector": f"{_OURS},status.phase!=Pending,status.phase!=Running,status.phase!=Unknown"}
# Metadata does not say why a pod left. YuniKorn fails only pods that have no node, and those are few.
_FAILED_UNBOUND: Query = {"fieldSelector": f"{_OURS},{FAILED_UNBOUND}"}


class _PodMetadata(Metadata):
    namespace: str = ""
    resource_version: str = ""
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None


class _ManagedFieldsEntry(msgspec.Struct, gc=False):
    time: datetime | None = None


class _WrittenMetadata(_PodMetadata):
    managed_fields: list[_ManagedFieldsEntry] | None = None


class _FinishedPod(msgspec.Struct, gc=False):
    metadata: _WrittenMetadata


class _PodStatus(msgspec.Struct, gc=False, frozen=True):
    reason: str = ""


class _WatchedPod(msgspec.Struct, gc=False):
    metadata: _PodMetadata
    status: _PodStatus = _PodStatus()


_decode = msgspec.json.Decoder(_WatchedPod).decode
_decode_finished = msgspec.json.Decoder(_FinishedPod).decode


def _seen(metadata: _PodMetadata) -> SeenPod:
    annotations, controller = metadata.annotations or {}, metadata.controller
    app_id = written_app_id(metadata.labels or {}, annotations)
    is_placeholder = annotations.get(keys.PLACEHOLDER) == "true"
    return SeenPod(
        metadata.uid,
        effective_id(app_id, metadata.namespace, uid=metadata.uid),
        metadata.namespace,
        metadata.creation_timestamp.timestamp() if metadata.creation_timestamp else 0,
        controller.uid if controller else "",
        annotations.get(keys.TASK_GROUPS, ""),
        "" if is_placeholder else annotations.get(keys.TASK_GROUP_NAME, ""),
        controller is not None and controller.kind == "Pod",
        run_sharing_placeholders(msgspec.to_builtins(metadata)) if keys.GANG in annotations else "",
        metadata.deletion_timestamp is not None,
        metadata.name,
        is_placeholder,
    )


class PodWatch:
    def __init__(self, api: Api, applications: LiveApplications, report: Callable[[ApiError | None], None]) -> None:
        """`report` hears None after each list, and else the cause of each break."""
        self._api = api
        self._applications = applications
        self._report = report

    def follow(self) -> None:
        keep_following("pods", self._list, self._watch, self._fail)
        # While only this one is broken, a failed application keeps its id as long as a finished one does.
        keep_following("failed-pods", self._list_failed, self._watch_failed, lambda _: None)

    def _list(self) -> str:
        with self._applications.listing() as take:
            version = self._api.list(
                _PODS, lambda item: take(_seen(_decode(item).metadata)), _UNFINISHED, only_metadata=True
            )
            self._api.list(_PODS, self._take_finished, _FINISHED, only_metadata=True)
        self._report(None)
        return version

    def _take_finished(self, item: msgspec.Raw) -> None:
        """Metadata has no time of a pod's end, but that is the last write to it. Times are cut to whole seconds."""
        metadata = _decode_finished(item).metadata
        written = max((each.time.timestamp() + 1 for each in metadata.managed_fields or () if each.time), default=0)
        self._applications.add_finished(_seen(metadata), time.time() - written)

    def _watch(self, version: str) -> str:
        for change, item in self._api.watch(_PODS, version, _UNFINISHED, only_metadata=True):
            metadata = _decode(item).metadata
            version = metadata.resource_version
            if change == "ADDED":
                self._applications.add(_seen(metadata))
            elif change == "DELETED":  # or finished
                self._applications.end(metadata.uid)
            elif metadata.deletion_timestamp:
                self._applications.terminate(metadata.uid)
        return version

    def _fail(self, error: ApiError) -> None:
        self._applications.lose_track()
        self._report(error)

    def _list_failed(self) -> str:
        return self._api.list(_PODS, lambda item: self._note_failure(_decode(item)), _FAILED_UNBOUND)

    def _watch_failed(self, version: str) -> str:
        for change, item in self._api.watch(_PODS, version, _FAILED_UNBOUND):
            pod = _decode(item)
            version = pod.metadata.resource_version
            if change == "ADDED":
                self._note_failure(pod)
        return version

    def _note_failure(self, pod: _WatchedPod) -> None:
        if pod.status.reason in FAILURE_REASONS:
            self._applications.fail(pod.metadata.uid)
