"""The live objects that have to do with gangs, kept small."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import msgspec

from webhook.admission import podview
from webhook.cluster import live_pods
from webhook.cluster.api import Api, ApiError
from webhook.cluster.served import Served
from webhook.core.base.subject import Provenance
from webhook.core.derivation.pods import has_derived_groups
from webhook.core.kinds.builtin import POD
from webhook.core.kinds.registry import KINDS, extract
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind
from webhook.core.model.workload import Workload
from webhook.core.prefilter import concerns_pod, mentions_gang
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import is_per_pod
from webhook.core.schedulers.yunikorn.pods import app_id_of


class _Metadata(msgspec.Struct, rename="camel"):
    name: str
    uid: str
    namespace: str = ""
    creation_timestamp: str | None = None
    labels: Any = None
    annotations: dict[str, str] | None = None
    owner_references: list[Any] = []


class _Object(msgspec.Struct):
    metadata: _Metadata
    spec: msgspec.Raw = msgspec.Raw(b"null")
    status: Any = None


class Item(NamedTuple):
    """Sorts the way that YuniKorn meets an application's pods."""

    is_placeholder: bool
    created: str
    has_owner_pod: bool
    namespace: str
    name: str
    uid: str
    api_version: str
    kind: str
    body: bytes

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}"

    def application(self, app_id: str) -> Hashable:
        """Pods with no id share their namespace's application. A workload's pods may still be given one."""
        is_shared = (app_id or self.kind == "Pod") and not is_per_pod(app_id)
        return (self.namespace, app_id) if is_shared else self.uid

    def workload(self, context: Context) -> Workload:
        obj = msgspec.json.decode(self.body) | {"apiVersion": self.api_version, "kind": self.kind}
        # The question is what would be denied if it were submitted now.
        return extract(obj, Provenance(True, self.namespace, self.name, "new", origin=self), context)


class Inventory:
    def __init__(
        self, api: Api, namespace: str | None, progress: Callable[[str], None], note: Callable[[str], None]
    ) -> None:
        self.applications: dict[Hashable, list[Item]] = {}
        self.others: list[Item] = []
        self.owner_of: dict[str, str] = {}
        self.seen: set[str] = set()
        self.automatic_pods: list[str] = []  # those with task groups that gangcheck derived
        self._bodies: dict[bytes, tuple[bytes, str, bool]] = {}
        self._progress = progress
        served = Served(api)
        for kind in KINDS.values():
            try:
                served.list(kind.group, kind.name, namespace, partial(self._take, kind))
            except ApiError as error:
                if error.status != 403 or kind is POD:
                    raise
                note(f"not checked: {error}")

    def _take(self, kind: Kind, api_version: str, raw: msgspec.Raw) -> None:
        obj = msgspec.json.decode(raw, type=_Object)
        metadata = obj.metadata
        if metadata.uid in self.seen:
            return
        self.seen.add(metadata.uid)
        if len(self.seen) % 250 == 0:
            self._progress(f"Reading {kind.name}s: {len(self.seen):,} objects so far")
        if kind.has_finished({"metadata": {"ownerReferences": metadata.owner_references}, "status": obj.status}):
            return
        if kind is POD:
            body = live_pods.project(msgspec.json.decode(raw, type=podview.PodView))
            is_relevant = concerns_pod([*(metadata.labels or ()), *(metadata.annotations or ())], body.decode())
        else:
            read = {
                "labels": metadata.labels,
                "annotations": metadata.annotations,
                "ownerReferences": metadata.owner_references,
            }
            body = msgspec.json.encode({"metadata": read, "spec": obj.spec})
            is_relevant = mentions_gang(f"{api_version} {kind.name} {body.decode()}")
        if not is_relevant:
            return
        if metadata.owner_references:
            self.owner_of[metadata.uid] = metadata.owner_references[0]["uid"]
        is_placeholder = (metadata.annotations or {}).get(keys.PLACEHOLDER) == "true"
        has_owner_pod = any(owner["kind"] == "Pod" for owner in metadata.owner_references)
        created = metadata.creation_timestamp or ""
        item = Item(
            is_placeholder,
            created,
            has_owner_pod,
            metadata.namespace,
            metadata.name,
            metadata.uid,
            api_version,
            kind.name,
            body,
        )
        if kind is POD:
            self._add_pod(item)
        else:
            self.others.append(item)

    def _add_pod(self, item: Item) -> None:
        # The pods of a gang look alike, and share one copy.
        if item.body not in self._bodies:
            pod_set = item.workload(Context()).pod_sets[0]
            self._bodies[item.body] = (item.body, app_id_of(pod_set), has_derived_groups(pod_set))
        body, app_id, is_automatic = self._bodies[item.body]
        if is_automatic:
            self.automatic_pods.append(item.uid)
        self.applications.setdefault(item.application(app_id), []).append(item._replace(body=body))

    def ancestors_of(self, uid: str) -> list[str]:
        ancestors: list[str] = []
        while (uid := self.owner_of.get(uid, "")) and uid not in ancestors:
            ancestors.append(uid)
        return ancestors

    def root_of(self, uid: str) -> str:
        return [uid, *self.ancestors_of(uid)][-1]
