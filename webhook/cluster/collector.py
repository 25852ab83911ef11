"""Live objects -> the snapshot that a diagnosis is made from. They come from the API server or from a file."""

import sys
from datetime import datetime
from functools import lru_cache
from math import inf
from typing import Any

import msgspec

from webhook.admission import podview
from webhook.cluster import live_pods
from webhook.config import configmaps
from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.k8s.names import group_and_kind
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, read_resources
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import LIMIT_RANGES, QUOTAS, ClusterKind, Context
from webhook.core.model.kind import Kind
from webhook.core.model.owner_tracing import controller_of
from webhook.core.prefilter import CONTAINER_FIELDS, POD_FIELDS, is_read, mentions_gang
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn import keys
from webhook.diagnosis.podgroup.membership import is_pod_group
from webhook.diagnosis.snapshot.objects import (
    QUEUES,
    ClusterEvent,
    LiveQuota,
    Pod,
    Ref,
    Snapshot,
    StoredObject,
    Template,
)
from webhook.diagnosis.yunikorn.events import application_in
from webhook.yamltext.picking import Selection

# Beside every warning.
EVENT_REASONS = ("GangScheduling", "Informational", "Unschedulable")


def _only(*whole: str, **parts: Selection) -> Selection:
    return (dict.fromkeys(whole, True) | parts).get


@lru_cache(maxsize=4096)
def _is_read(key: str) -> bool:
    return key == keys.PLACEHOLDER or is_read(key)


_TYPE = ("apiVersion", "kind")
_IDENTITY = ("name", "namespace", "uid", "creationTimestamp")
_CONTAINER = _only(*CONTAINER_FIELDS)
# All that is read of the kinds that come in great numbers.
FIELDS = {
    "Pod": _only(
        *_TYPE,
        metadata=_only(*_IDENTITY, "deletionTimestamp", "ownerReferences", labels=_is_read, annotations=_is_read),
        spec=_only(*POD_FIELDS, containers=_CONTAINER, initContainers=_CONTAINER),
        status=_only("phase", "reason", "message", "conditions", containerStatuses=_only("state")),
    ),
    "Node": _only(*_TYPE, "spec", metadata=_only(*_IDENTITY, "labels"), status=_only("allocatable", "conditions")),
    "Event": _only(
        *_TYPE,
        *("type", "reason", "action", "message", "note", "source", "lastTimestamp", "eventTime", "series"),
        metadata=_only(*_IDENTITY),
        involvedObject=_only(*_TYPE, "name", "uid"),
        regarding=_only(*_TYPE, "name", "uid"),
    ),
}

DESCRIBING = {(each.api_version.rpartition("/")[0], each.kind): each for each in CLUSTER_KINDS}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_INTERVAL = "service.schedulingInterval"
_encode = msgspec.json.Encoder().encode
_decode_pod = msgspec.json.Decoder(podview.PodView).decode


@lru_cache(maxsize=4096)
def _parse_time(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def _ref(key: tuple[str, str], namespace: str, name: Any) -> Ref:
    return Ref(sys.intern(key[0]), sys.intern(key[1]), sys.intern(namespace), string(name))


class Collector:
    def __init__(self, namespace: str | None, yunikorn_namespace: str) -> None:
        """Of other namespaces it keeps only what tells who holds room."""
        self.newest = 0.0
        self.kinds: set[tuple[str, str]] = set()  # of which it was given any object
        self.pods: dict[Ref, Pod] = {}
        self.nodes: dict[str, Json] = {}
        self.namespace = namespace
        self.yunikorn_namespace = yunikorn_namespace
        self._objects: dict[Ref, StoredObject] = {}
        self._events: dict[Ref, list[ClusterEvent]] = {}
        self._facts: dict[ClusterKind, dict[tuple[str, str], Any]] = {}
        self._config_maps: dict[str, list[Json]] = {}
        self._quotas: dict[str, list[LiveQuota]] = {}
        self._limits_changed: dict[str, dict[Ref, float]] = {}
        self._allocated: dict[str, Resources] = {}
        self._templates: dict[bytes, Template] = {}
        self._owners: dict[Ref, Ref] = {}

    def take(self, obj: Json) -> None:
        """Raises ValueError for a pod or a node that the API server would not have accepted."""
        key, metadata = group_and_kind(obj), mapping(obj.get("metadata"))
        self.kinds.add(key)
        ref = _ref(key, string(metadata.get("namespace")), metadata.get("name"))
        created = self._time(metadata.get("creationTimestamp")) or 0
        if ref.is_pod:
            self._take_pod(obj, ref, created)
        elif key in (("", "Event"), ("events.k8s.io", "Event")):
            self._take_event(obj, ref.namespace, created)
        elif key == ("", "Node"):
            self._take_node(obj, ref.name)
        elif key == ("", "ConfigMap") and ref.name in configmaps.NAMES:
            self._config_maps.setdefault(ref.namespace, []).append(obj)
        elif key in DESCRIBING:
            self._take_description(obj, ref, created, DESCRIBING[key])
        if key in KINDS and key not in DESCRIBING and not ref.is_pod:
            self._take_workload(obj, ref, created, KINDS[key])

    def _time(self, text: Any) -> float | None:
        time = _parse_time(text) if type(text) is str else None
        if time and time > self.newest:
            self.newest = time
        return time

    def _conditions(self, obj: Json) -> dict[str, tuple[Json, float | None]]:
        conditions = {}
        for _, condition in mappings(dig(obj, "status", "conditions")):
            self._time(condition.get("lastHeartbeatTime") or condition.get("lastUpdateTime"))
            conditions[string(condition.get("type"))] = (condition, self._time(condition.get("lastTransitionTime")))
        return conditions

    def _owner(self, metadata: Json, namespace: str) -> Ref | None:
        owner = controller_of(metadata)
        if owner is None:
            return None
        ref = Ref(owner.group, owner.kind, namespace, owner.name)
        return self._owners.setdefault(ref, ref)

    def _take_pod(self, obj: Json, ref: Ref, created: float) -> None:
        metadata, spec, status = (mapping(obj.get(field)) for field in ("metadata", "spec", "status"))
        body = live_pods.project(_decode_pod(_encode({"metadata": metadata, "spec": spec})))
        if body not in self._templates:
            self._templates[body] = Template(body)
        conditions, phase = self._conditions(obj), string(status.get("phase"))
        scheduled, decided = conditions.get("PodScheduled", ({}, None))
        said, ended = scheduled, None
        if phase in ("Succeeded", "Failed"):
            ends = [
                dig(each, "state", "terminated", "finishedAt") for each in sequence(status.get("containerStatuses"))
            ]
            said, ended = (
                status,
                max(filter(None, map(self._time, ends)), default=conditions.get("Ready", ({}, None))[1]),
            )
        self.pods[ref] = Pod(
            ref,
            self._owner(metadata, ref.namespace),
            self._templates[body],
            created,
            sys.intern(string(spec.get("nodeName"))),
            sys.intern(phase),
            decided,
            ended,
            sys.intern(string(said.get("reason"))),
            sys.intern(string(said.get("message"))),
            dig(metadata, "annotations", keys.PLACEHOLDER) == "true",
            bool(metadata.get("deletionTimestamp")),
            string(metadata.get("uid")) if self.namespace in (None, ref.namespace) else "",
        )

    def _take_event(self, obj: Json, namespace: str, created: float) -> None:
        times = (obj.get("lastTimestamp"), obj.get("eventTime"), dig(obj, "series", "lastObservedTime"))
        time = max(created, 0, *filter(None, map(self._time, times)))
        is_telling = obj.get("type") == "Warning" or obj.get("reason") in EVENT_REASONS
        # The webhook's own events repeat the rules.
        if is_telling and self.namespace in (None, namespace) and dig(obj, "source", "component") != "gangcheck":
            about = mapping(obj.get("involvedObject") or obj.get("regarding"))
            ref = _ref(group_and_kind(about), namespace, about.get("name"))
            said = (obj.get("reason"), obj.get("action"), obj.get("message") or obj.get("note"))
            reason, action, message = map(sys.intern, map(string, said))
            self._events.setdefault(ref, []).append(
                ClusterEvent(time, ref, reason, action, message, string(about.get("uid")), application_in(message))
            )

    def _take_node(self, obj: Json, name: str) -> None:
        ready = self._conditions(obj).get("Ready")
        allocatable = dig(obj, "status", "allocatable")
        read_resources(allocatable)
        labels = mapping(dig(obj, "metadata", "labels"))
        self.nodes[name] = {
            "metadata": {"name": name, "labels": {sys.intern(key): sys.intern(string(labels[key])) for key in labels}},
            "spec": {field: dig(obj, "spec", field) for field in ("taints", "unschedulable")},
            "status": {
                "allocatable": allocatable,
                "conditions": [{"type": "Ready", "status": ready[0].get("status")}] if ready else [],
            },
        }

    def _take_description(self, obj: Json, ref: Ref, created: float, kind: ClusterKind) -> None:
        facts = self._facts.setdefault(kind, {})[ref.namespace, ref.name] = kind.facts(obj)
        if kind is QUOTAS or kind is LIMIT_RANGES:
            self._limits_changed.setdefault(ref.namespace, {})[ref] = self._spec_changed(obj)
        if kind is QUOTAS:
            quota = LiveQuota(ref.name, created, facts["hard"], facts["scopes"], mapping(dig(obj, "status", "used")))
            self._quotas.setdefault(ref.namespace, []).append(quota)
        elif kind is VOLCANO_QUEUES:
            try:
                self._allocated[ref.name] = read_resources(dig(obj, "status", "allocated"))
            except QuantityError:
                self._allocated[ref.name] = {}

    def _spec_changed(self, obj: Json) -> float:
        """The controller that counts a quota's use writes only its status."""
        writers = [each for _, each in mappings(dig(obj, "metadata", "managedFields"))]
        times = [self._time(each.get("time")) for each in writers if "f:spec" in mapping(each.get("fieldsV1"))]
        return max((time or inf for time in times), default=inf)

    def _take_workload(self, obj: Json, ref: Ref, created: float, kind: Kind) -> None:
        self._conditions(obj)
        metadata, body = mapping(obj.get("metadata")), b""
        is_in_scope = self.namespace in (None, ref.namespace)
        if is_in_scope or is_pod_group(ref):
            annotations = {
                key: value for key, value in mapping(metadata.get("annotations")).items() if key != _LAST_APPLIED
            }
            body = _encode(obj | {"metadata": metadata | {"annotations": annotations, "managedFields": None}})
        owner = self._owner(metadata, ref.namespace)
        is_gang, uid = is_in_scope and mentions_gang(body.decode()), string(metadata.get("uid"))
        self._objects[ref] = StoredObject(owner, created, kind.has_finished(obj), is_gang, body, uid)

    def snapshot(
        self, base: Context, now: float, listed: frozenset[tuple[str, str]], unseen: dict[str, str]
    ) -> Snapshot:
        """`listed` are the kinds of which it was given every object."""
        fields: dict[str, Any] = {kind.field: kind.arrange(facts.items()) for kind, facts in self._facts.items()}
        complete = frozenset(kind.field for key, kind in DESCRIBING.items() if key in listed)
        context, lack = self._with_queues(base._replace(complete=complete, **fields))
        unseen = ({QUEUES: lack} if lack else {}) | {
            name: why for name, why in unseen.items() if lack or name != QUEUES
        }
        nodes = list(self.nodes.values())
        intervals = {string(dig(each, "data", _INTERVAL)) or "1s" for each in self._settings}
        return Snapshot(
            now,
            context,
            self.pods,
            self._objects,
            self._events,
            nodes,
            self._quotas,
            self._limits_changed,
            self._allocated,
            listed,
            unseen,
            intervals == {"1s"},
        )

    @property
    def _settings(self) -> list[Json]:
        anywhere = next(iter(self._config_maps.values())) if len(self._config_maps) == 1 else []
        return configmaps.among(self._config_maps.get(self.yunikorn_namespace, anywhere))

    def _with_queues(self, context: Context) -> tuple[Context, str]:
        """And why they are unknown, if they are."""
        found = self._settings
        if context.queues:
            return context, ""
        if not found:
            return context, f"no ConfigMap {configmaps.NAMES[-1]} in the namespace {self.yunikorn_namespace}"
        context = configmaps.with_switches(context, found)
        try:
            return context._replace(queues=configmaps.queues(found)), ""
        except configmaps.ConfigMapError as error:
            return context, str(error)
