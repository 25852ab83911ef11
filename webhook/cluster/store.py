"""The objects of a cluster, kept small. A list, a dump or a watch fills it, and every command reads its snapshot."""

import sys
from collections.abc import Hashable
from functools import lru_cache
from math import inf
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from webhook.admission import podview
from webhook.cluster import autoscaler_status, extracts, reports
from webhook.config import configmaps
from webhook.core.base.shapes import Json, dig, grouped, integer, mapping, mappings, sequence, string
from webhook.core.k8s.names import group_and_kind
from webhook.core.k8s.node_pools import Autoscaling, read_node_pool
from webhook.core.k8s.resources import read_resources
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import LIMIT_RANGES, QUOTAS, ClusterKind, Context
from webhook.core.model.kind import Kind
from webhook.core.model.owner_tracing import Owner, controller_of
from webhook.core.model.workload import is_suspended
from webhook.core.prefilter import CONTAINER_FIELDS, POD_FIELDS, is_read, mentions_gang
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.core.schedulers.volcano.configuration import SchedulerConfig, read_scheduler_config
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.diagnosis.podgroup.membership import is_pod_group
from webhook.diagnosis.snapshot.kinds import DESCRIBING, EVENT
from webhook.diagnosis.snapshot.objects import (
    AUTOSCALER_STATUS,
    LEASE,
    NODE_POOL,
    QUEUES,
    ClusterEvent,
    Lease,
    LiveQuota,
    Pod,
    Ref,
    Report,
    Snapshot,
    StoredObject,
    Template,
    resource_name,
)
from webhook.diagnosis.yunikorn.events import GANG_EVENT, application_in
from webhook.yamltext.picking import Selection
from webhook.yamltext.values import first_document

# The events that are kept, beside every warning.
_EVENT_REASONS = frozenset(
    [
        *(GANG_EVENT, "Informational", "Unschedulable"),
        *("Evict", "Evicted", "Preempted", "TaintManagerEviction", "Suspended", "Resumed"),
        *("TriggeredScaleUp", "NotTriggerScaleUp", "Nominated"),
        *("FailedBinding", "ExternalProvisioning"),
    ]
)
NODE_LEASES = "kube-node-lease"
VOLCANO_CONFIG_KEY = "volcano-scheduler.conf"


def _only(*whole: str, **parts: Selection) -> Selection:
    return (dict.fromkeys(whole, True) | parts).get


@lru_cache(maxsize=4096)
def _is_read(key: str) -> bool:
    return key in (keys.PLACEHOLDER, extracts.VGPUS_OF_POD) or is_read(key)


_TYPE = ("apiVersion", "kind")
_IDENTITY = ("name", "namespace", "uid", "creationTimestamp")
POD_METADATA = (*_IDENTITY, "deletionTimestamp", "finalizers", "ownerReferences", "labels", "annotations")
_CONTAINER = _only(*CONTAINER_FIELDS)
# All that is read of the kinds that come in great numbers.
FIELDS = {
    "Pod": _only(
        *_TYPE,
        metadata=_only(*POD_METADATA, labels=lambda key: True, annotations=_is_read),
        spec=_only(
            *POD_FIELDS,
            "schedulingGates",
            containers=_CONTAINER,
            initContainers=_CONTAINER,
            volumes=_only("name", "persistentVolumeClaim", "ephemeral"),
        ),
        status=_only("phase", "reason", "message", "conditions", containerStatuses=_only("state")),
    ),
    "Node": _only(
        *_TYPE,
        "spec",
        metadata=_only(*_IDENTITY, "labels", annotations=_only(extracts.VGPUS_OF_NODE)),
        status=_only("allocatable", "conditions"),
    ),
    "Event": _only(
        *_TYPE,
        *("type", "reason", "action", "message", "note", "source", "deprecatedSource"),
        *("lastTimestamp", "eventTime", "series"),
        metadata=_only(*_IDENTITY, annotations=reports.is_report_key),
        involvedObject=_only(*_TYPE, "name", "uid"),
        regarding=_only(*_TYPE, "name", "uid"),
    ),
}

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_INTERVAL = "service.schedulingInterval"
_NO_NODE = msgspec.Raw(b"null")
_encode = msgspec.json.Encoder().encode
_decode_pod = msgspec.json.Decoder(podview.PodView).decode


def _ref(key: tuple[str, str], namespace: str, name: Any) -> Ref:
    return Ref(sys.intern(key[0]), sys.intern(key[1]), extracts.shared(namespace), string(name))


@lru_cache(maxsize=4096)
def _shared(owner: Owner, namespace: str) -> tuple[Ref, Owner]:
    """The pods of one owner keep one copy of its name."""
    return Ref(owner.group, owner.kind, namespace, owner.name), owner


def _owner(metadata: Json, namespace: str) -> tuple[Ref, Owner] | tuple[None, None]:
    owner = controller_of(metadata)
    return _shared(owner, namespace) if owner else (None, None)


def _identify(obj: Json) -> tuple[Ref, Json]:
    metadata = mapping(obj.get("metadata"))
    return _ref(group_and_kind(obj), string(metadata.get("namespace")), metadata.get("name")), metadata


class ObjectStore:
    def __init__(self, namespace: str | None, yunikorn_namespace: str, *, only_gangs: bool = False) -> None:
        """It keeps the manifests of this namespace's workloads, or with `only_gangs` of those that mention a gang."""
        self.namespace = namespace
        self.yunikorn_namespace = yunikorn_namespace
        self.newest = 0.0  # the latest time in any object
        self.kinds: set[tuple[str, str]] = set()  # of which it was given any object
        self._only_gangs = only_gangs
        self._templates: WeakValueDictionary[bytes, Template] = WeakValueDictionary()
        self._tables: list[dict[Any, Any]] = []
        self.pods: dict[Ref, Pod] = self._table()
        self.nodes: dict[Ref, Json] = self._table()
        self.objects: dict[Ref, StoredObject] = self._table()
        self._settings: dict[Ref, StoredObject] = self._table()
        self._events: dict[Hashable, ClusterEvent] = self._table()  # by uid, which both of their API groups share
        self._reports: dict[Hashable, Report] = self._table()  # the monitor's Events, by uid too
        self._config_maps: dict[Ref, Json] = self._table()
        self._descriptions: dict[ClusterKind, dict[Ref, Any]] = {kind: self._table() for kind in CLUSTER_KINDS}
        self._quotas: dict[Ref, LiveQuota] = self._table()
        self._limits_changed: dict[Ref, float] = self._table()
        self._volcano_queues: dict[Ref, Json] = self._table()
        self._volcano_configs: dict[Ref, SchedulerConfig | None] = self._table()
        self._autoscaler_statuses: dict[Ref, autoscaler_status.AutoscalerStatus] = self._table()
        self._leases: dict[Ref, Lease] = self._table()
        self._namespace_labels: dict[Ref, dict[str, str]] = self._table()
        self._infrastructure: dict[tuple[str, str], dict[Ref, Json]] = {
            key: self._table() for key in extracts.INFRASTRUCTURE
        }

    def _table(self) -> dict[Any, Any]:
        """`remove` clears an object from every table that was made here."""
        self._tables.append({})
        return self._tables[-1]

    def put(self, obj: Json) -> None:
        """Adds or updates it. Raises ValueError for a pod or a node that the API server would not have accepted."""
        ref, metadata = _identify(obj)
        key, created = (ref.group, ref.kind), self._time(metadata.get("creationTimestamp")) or 0
        self.kinds.add(key)
        if ref.is_pod:
            self._put_pod(obj, metadata, ref, created)
        elif key in (("", "Event"), ("events.k8s.io", "Event")):
            self._put_event(obj, ref.namespace, created)
        elif key == ("", "Node"):
            self._put_node(obj, ref)
        elif key == ("", "ConfigMap"):
            self._put_config_map(obj, ref)
        elif key == LEASE:
            self._put_lease(mapping(obj.get("spec")), ref)
        elif key in self._infrastructure:
            self._conditions(obj)  # their times count towards `newest`
            self._infrastructure[key][ref] = extracts.INFRASTRUCTURE[key](obj) | {"created": created}
        elif key in DESCRIBING:
            self._put_description(obj, ref, created, DESCRIBING[key])
        if key in KINDS and not ref.is_pod:
            (self._settings if key in DESCRIBING else self.objects)[ref] = self._stored(obj, ref, created, KINDS[key])

    def remove(self, obj: Json) -> None:
        ref, metadata = _identify(obj)
        for table in self._tables:
            table.pop(metadata.get("uid") if (ref.group, ref.kind) == EVENT else ref, None)

    def remove_all(self, kind: tuple[str, str], name: str = "") -> None:
        """Of this kind, and of this name if one is given."""
        for table in self._tables:
            if table is self._events or table is self._reports:
                gone = list(table) if kind == EVENT else []
            else:
                gone = [ref for ref in table if (ref.group, ref.kind) == kind and name in ("", ref.name)]
            for key in gone:
                del table[key]

    def empty_twin(self) -> "ObjectStore":
        """To be filled apart, and then given to `add_all`. Pods that look alike share a template across the two."""
        twin = ObjectStore(self.namespace, self.yunikorn_namespace, only_gangs=self._only_gangs)
        twin._templates = self._templates
        return twin

    def add_all(self, twin: "ObjectStore") -> None:
        for table, added in zip(self._tables, twin._tables, strict=True):
            table.update(added)

    def _time(self, text: Any) -> float | None:
        time = extracts.parse_time(text) if type(text) is str else None
        if time and time > self.newest:
            self.newest = time
        return time

    def _conditions(self, obj: Json) -> dict[str, tuple[Json, float | None]]:
        conditions = {}
        for _, condition in mappings(dig(obj, "status", "conditions")):
            self._time(condition.get("lastHeartbeatTime") or condition.get("lastUpdateTime"))
            conditions[string(condition.get("type"))] = (condition, self._time(condition.get("lastTransitionTime")))
        return conditions

    def _put_pod(self, obj: Json, metadata: Json, ref: Ref, created: float) -> None:
        spec, status = mapping(obj.get("spec")), mapping(obj.get("status"))
        view = _decode_pod(_encode({"metadata": metadata, "spec": spec}))
        # Without its node, so that the pods of a gang still look alike and share one template.
        view.spec = view.spec and msgspec.structs.replace(view.spec, nodeName=_NO_NODE)
        body = podview.project(view)
        template = self._templates.get(body) or self._templates.setdefault(body, Template(body))
        conditions, phase = self._conditions(obj), string(status.get("phase"))
        scheduled, decided = conditions.get("PodScheduled", ({}, None))
        said, ended = scheduled, None
        if phase in ("Succeeded", "Failed"):
            states = [dig(each, "state", "terminated") for each in sequence(status.get("containerStatuses"))]
            ends = filter(None, (self._time(dig(each, "finishedAt")) for each in states))
            said, ended = status, max(ends, default=conditions.get("Ready", ({}, None))[1])
        owner, owned_by = _owner(metadata, ref.namespace)
        self.pods[ref] = Pod(
            ref,
            owner,
            template,
            created,
            extracts.shared(string(spec.get("nodeName"))),
            sys.intern(phase),
            decided,
            ended,
            extracts.shared(string(said.get("reason"))),
            extracts.shared(string(said.get("message"))),
            dig(metadata, "annotations", keys.PLACEHOLDER) == "true",
            bool(metadata.get("deletionTimestamp")),
            string(metadata.get("uid")) if self.namespace in (None, ref.namespace) else "",
            extracts.labels_of(metadata),
            extracts.pod_details(metadata, spec),
            owned_by,
        )

    def _put_config_map(self, obj: Json, ref: Ref) -> None:
        data = mapping(obj.get("data"))
        self._volcano_configs.pop(ref, None)
        if ref.name in configmaps.NAMES:
            self._config_maps[ref] = obj
        elif ref.name == autoscaler_status.NAME:
            self._autoscaler_statuses[ref] = autoscaler_status.read_status(string(data.get("status")))
        elif VOLCANO_CONFIG_KEY in data:
            # Where Volcano cannot load it either, it goes on with one that the cluster no longer shows.
            self._volcano_configs[ref] = read_scheduler_config(first_document(string(data[VOLCANO_CONFIG_KEY])))

    def _put_lease(self, spec: Json, ref: Ref) -> None:
        renewed, seconds = self._time(spec.get("renewTime")), integer(spec.get("leaseDurationSeconds"))
        if ref.namespace != NODE_LEASES:
            self._leases[ref] = Lease(ref, string(spec.get("holderIdentity")), renewed or 0.0, seconds or 0)

    def _put_event(self, obj: Json, namespace: str, created: float) -> None:
        times = (obj.get("lastTimestamp"), obj.get("eventTime"), dig(obj, "series", "lastObservedTime"))
        time = max(created, 0, *filter(None, map(self._time, times)))
        if reports.COMPONENT in (dig(obj, "source", "component"), dig(obj, "deprecatedSource", "component")):
            if report := reports.read_report(obj, namespace):
                self._reports[string(dig(obj, "metadata", "uid")) or report] = report
            return
        is_warning = obj.get("type") == "Warning"
        is_telling = is_warning or string(obj.get("reason")) in _EVENT_REASONS
        # The webhook's own events repeat the rules.
        if is_telling and self.namespace in (None, namespace) and dig(obj, "source", "component") != "gangcheck":
            about = mapping(obj.get("involvedObject") or obj.get("regarding"))
            ref = _ref(group_and_kind(about), namespace, about.get("name"))
            said = (obj.get("reason"), obj.get("action"), obj.get("message") or obj.get("note"))
            reason, action, message = map(extracts.shared, map(string, said))
            uid = string(about.get("uid"))
            event = ClusterEvent(time, ref, reason, action, message, uid, application_in(message), is_warning)
            self._events[string(dig(obj, "metadata", "uid")) or event] = event

    def _put_node(self, obj: Json, ref: Ref) -> None:
        ready = self._conditions(obj).get("Ready")
        allocatable = dig(obj, "status", "allocatable")
        read_resources(allocatable)
        metadata = mapping(obj.get("metadata"))
        self.nodes[ref] = {
            "metadata": {"name": ref.name, "labels": extracts.labels_of(metadata)},
            "created": self._time(metadata.get("creationTimestamp")) or 0.0,
            "vgpus": string(dig(metadata, "annotations", extracts.VGPUS_OF_NODE)),
            "spec": {field: dig(obj, "spec", field) for field in ("taints", "unschedulable")},
            "status": {
                "allocatable": allocatable,
                "conditions": [{"type": "Ready", "status": ready[0].get("status")}] if ready else [],
            },
        }

    def _put_description(self, obj: Json, ref: Ref, created: float, kind: ClusterKind) -> None:
        kept = self._descriptions[kind][ref] = kind.facts(obj)
        if kind is QUOTAS or kind is LIMIT_RANGES:
            self._limits_changed[ref] = self._spec_changed(obj)
        if kind is QUOTAS:
            used = mapping(dig(obj, "status", "used"))
            self._quotas[ref] = LiveQuota(ref.name, created, kept["hard"], kept["scopes"], used)
        elif kind is NAMESPACES:
            self._namespace_labels[ref] = extracts.labels_of(mapping(obj.get("metadata")))
        elif kind is VOLCANO_QUEUES:
            self._volcano_queues[ref] = {part: mapping(obj.get(part)) for part in ("spec", "status")}

    def _spec_changed(self, obj: Json) -> float:
        """The controller that counts a quota's use writes only its status."""
        writers = [each for _, each in mappings(dig(obj, "metadata", "managedFields"))]
        times = [self._time(each.get("time")) for each in writers if "f:spec" in mapping(each.get("fieldsV1"))]
        return max((time or inf for time in times), default=inf)

    def _stored(self, obj: Json, ref: Ref, created: float, kind: Kind) -> StoredObject:
        self._conditions(obj)  # their times count towards `newest`
        metadata, body = mapping(obj.get("metadata")), b""
        is_in_scope = self.namespace in (None, ref.namespace)
        if is_in_scope or is_pod_group(ref):
            annotations = dict(mapping(metadata.get("annotations")))
            annotations.pop(_LAST_APPLIED, None)
            body = _encode(obj | {"metadata": metadata | {"annotations": annotations, "managedFields": None}})
        is_gang, uid = is_in_scope and mentions_gang(body.decode()), string(metadata.get("uid"))
        has_finished = kind.has_finished(obj)
        # A Deployment keeps ten ReplicaSets that have no pods, and nothing reads their manifests.
        if not is_gang and (self._only_gangs or (has_finished and ref.kind == "ReplicaSet")):
            body = b""
        state = extracts.failure_of(obj), is_suspended(obj)
        owner, owned_by = _owner(metadata, ref.namespace)
        runs = [self._time(dig(obj, "status", field)) or 0 for field in ("lastScheduleTime", "lastSuccessfulTime")]
        api_version = sys.intern(string(obj.get("apiVersion")))
        return StoredObject(owner, created, has_finished, is_gang, body, uid, *state, max(runs), api_version, owned_by)

    def snapshot(
        self, base: Context, now: float, listed: frozenset[tuple[str, str]], unseen: dict[str, str]
    ) -> Snapshot:
        """Later changes to the store do not show in it. `listed` are the kinds of which it was given every object."""
        for kind, kept in self._descriptions.items():
            if kept:
                base = kind.with_objects(base, kind.arrange(((ref.namespace, ref.name), kept[ref]) for ref in kept))
        complete = frozenset(kind.field for key, kind in DESCRIBING.items() if key in listed)
        context, lack = self._with_queues(base._replace(complete=complete))
        unseen = {QUEUES: lack} | unseen if lack else {name: unseen[name] for name in unseen if name != QUEUES}
        return Snapshot(
            now,
            context,
            dict(self.pods),
            dict(self.objects),
            dict(self._settings),
            grouped((event.about, event) for event in self._events.values()),
            list(self.nodes.values()),
            grouped((ref.namespace, quota) for ref, quota in self._quotas.items()),
            grouped((ref.namespace, (ref, time)) for ref, time in self._limits_changed.items()),
            listed,
            unseen,
            {string(dig(each, "data", _INTERVAL)) or "1s" for each in self.yunikorn_config_maps} == {"1s"},
            {ref.name: queue for ref, queue in self._volcano_queues.items()},
            dict(self._volcano_configs),
            self._autoscaling(now, unseen),
            list(self._leases.values()),
            {ref.name: labels for ref, labels in self._namespace_labels.items()},
            {
                key: {(ref.namespace, ref.name): each for ref, each in kept.items()}
                for key, kept in self._infrastructure.items()
            },
            grouped(((report.about.namespace, report.gang), report) for report in self._reports.values()),
        )

    def _autoscaling(self, now: float, unseen: dict[str, str]) -> Autoscaling:
        """A NodePool with replicas does not grow for pods."""
        statuses = [each for each in self._autoscaler_statuses.values() if each.is_current(now)]
        pools = [each for each in self._infrastructure[NODE_POOL].values() if each["spec"].get("replicas") is None]
        return Autoscaling(
            tuple(read_node_pool(each) for each in pools if not each["metadata"].get("deletionTimestamp")),
            tuple(group for each in statuses for group in each.groups),
            bool(statuses),
            AUTOSCALER_STATUS in unseen or resource_name(*NODE_POOL) in unseen,
        )

    @property
    def yunikorn_config_maps(self) -> list[Json]:
        """Those of any namespace will do, if only one has them."""
        found = grouped((ref.namespace, obj) for ref, obj in self._config_maps.items())
        anywhere = next(iter(found.values())) if len(found) == 1 else []
        return configmaps.among(found.get(self.yunikorn_namespace, anywhere))

    def _with_queues(self, context: Context) -> tuple[Context, str]:
        """Also returns why the queues are unknown, if they are."""
        found = self.yunikorn_config_maps
        if yunikorn_in(context).queues:
            return context, ""
        if not found:
            return context, f"no ConfigMap {configmaps.NAMES[-1]} in the namespace {self.yunikorn_namespace}"
        context = configmaps.with_switches(context, found)
        try:
            return with_yunikorn(context, queues=configmaps.queues(found)), ""
        except configmaps.ConfigMapError as error:
            return context, str(error)
