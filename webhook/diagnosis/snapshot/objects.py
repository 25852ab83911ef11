"""One moment of a cluster, kept small. Times are in seconds since 1970."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, dig, mappings, string
from webhook.core.base.subject import Provenance
from webhook.core.base.text import printable
from webhook.core.derivation.pods import has_derived_groups
from webhook.core.k8s.names import plural_of
from webhook.core.k8s.node_pools import Autoscaling
from webhook.core.k8s.placement import host_ports, repelling_terms
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.resources import Resources
from webhook.core.kinds.registry import KINDS, extract
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.quota_scopes import ScopeFacts, pod_traits
from webhook.core.model.workload import Workload
from webhook.core.prefilter import concerns_pod
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano.configuration import SchedulerConfig
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import pod_order
from webhook.core.schedulers.yunikorn.pods import app_id_of, queue_of, task_group_of

# What a snapshot may lack, beside the kinds of workloads and those that describe the cluster.
NODES = "nodes"
EVENTS = "events"
OTHER_PODS = "pods of other namespaces"
QUEUES = "YuniKorn's queues"
VOLCANO_CONFIG = "Volcano's scheduler configuration"
AUTOSCALER_STATUS = "the cluster autoscaler's status"
OTHER_WORKLOADS = "workloads of other namespaces"

# The groups and kinds that are read only to explain a wait.
CLAIM = ("", "PersistentVolumeClaim")
VOLUME = ("", "PersistentVolume")
STORAGE_CLASS = ("storage.k8s.io", "StorageClass")
NODE_POOL = ("karpenter.sh", "NodePool")
NODE_CLAIM = ("karpenter.sh", "NodeClaim")
LEASE = ("coordination.k8s.io", "Lease")


def resource_name(group: str, kind: str) -> str:
    """As kubectl and RBAC spell a resource."""
    return ".".join(filter(None, (plural_of(kind), group)))


_READER: ContextVar[str | None] = ContextVar("reader", default=None)


@contextmanager
def worded_for(namespace: str | None) -> Iterator[None]:
    """Within it, objects of other namespaces have no names. With None, the reader may know every name."""
    token = _READER.set(namespace)
    try:
        yield
    finally:
        _READER.reset(token)


class Ref(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    @property
    def is_hidden(self) -> bool:
        """Whether the text that is being worded must not name it."""
        return bool(self.namespace) and _READER.get() not in (None, self.namespace)

    @property
    def label(self) -> str:
        """How a text names it. Text that holds a label must not be kept from one gang for the next."""
        maker = "Volcano " if self.group == "batch.volcano.sh" else ""  # its kinds have the names of Kubernetes' own
        if self.is_hidden:
            return printable(f"another namespace's {maker}{self.kind}")
        return printable(f"{maker}{self.kind} {self.namespace}/{self.name}")

    @property
    def registered(self) -> Kind | None:
        return KINDS.get((self.group, self.kind))

    @property
    def is_pod(self) -> bool:
        return (self.group, self.kind) == ("", "Pod")


def workload_of(obj: Json, ref: Ref, context: Context) -> Workload:
    """Judged as if it were submitted now."""
    return extract(obj, Provenance(True, ref.namespace, ref.name, "new", origin=ref), context)


class Neighbourhood(NamedTuple):
    """What a pod requires of the pods around it."""

    attracting: list[Json]
    repelling: list[Json]
    spreads: list[Json]
    host_ports: set[tuple[int, str]]
    host_addresses: set[str]  # empty where a port is taken on every address

    @property
    def is_empty(self) -> bool:
        return not any(self)

    def shares_address(self, other: "Neighbourhood") -> bool:
        return not (
            self.host_addresses and other.host_addresses and self.host_addresses.isdisjoint(other.host_addresses)
        )


_NO_NEIGHBOURHOOD = Neighbourhood([], [], [], set(), set())


def _neighbourhood(spec: Json) -> Neighbourhood:
    ports = [port for _, each in mappings(spec.get("containers")) for _, port in mappings(each.get("ports"))]
    addresses = {string(port.get("hostIP")) for port in ports if port.get("hostPort")}
    found = Neighbourhood(
        [term for _, term in mappings(dig(spec, "affinity", "podAffinity", REQUIRED))],
        repelling_terms(spec),
        [
            each
            for _, each in mappings(spec.get("topologySpreadConstraints"))
            if each.get("whenUnsatisfiable") == "DoNotSchedule"
        ],
        host_ports(spec),
        addresses if addresses.isdisjoint(("", "0.0.0.0")) else set(),
    )
    return _NO_NEIGHBOURHOOD if found.is_empty else found


class Template:
    """What the rules read of a pod. Pods that look alike share one."""

    def __init__(self, body: bytes) -> None:
        self._body: Final = body
        pod_set = self.workload(Ref("", "Pod", "", ""), Context()).pod_sets[0]
        self.request: Final[Resources] = pod_set.request or {}
        self.neighbourhood: Final = _neighbourhood(pod_set.spec)
        self.traits: Final[ScopeFacts] = pod_traits(pod_set, Context())
        self.scheduler_name: Final[str] = str(pod_set.spec.get("schedulerName") or DEFAULT_SCHEDULER)
        self.app_id: Final[str] = app_id_of(pod_set)
        self.group_name: Final[str] = task_group_of(pod_set)
        self.declares: Final[bool] = bool(pod_set.annotations.get(keys.TASK_GROUPS))
        self.concerns_gang: Final[bool] = concerns_pod([*pod_set.labels, *pod_set.annotations], body.decode())
        self.is_automatic: Final[bool] = has_derived_groups(pod_set)
        self.is_driver: Final[bool] = pod_set.starts_others and not pod_set.start.waits
        # With the namespace, this decides the queue of its application.
        self.submission: Final[tuple[str, str]] = (queue_of(pod_set), pod_set.annotation(keys.USER_INFO))
        self.joined: Final[tuple[str, str] | None] = next(
            ((scheduler.name, name) for scheduler in SCHEDULERS.values() for name in scheduler.joined(pod_set)), None
        )

    def workload(self, ref: Ref, context: Context) -> Workload:
        return workload_of(json.loads(self._body) | {"apiVersion": "v1", "kind": "Pod"}, ref, context)


class PodDetails(NamedTuple):
    """What few pods have, or many have alike. Equal ones are shared."""

    claims: tuple[str, ...] = ()  # the PersistentVolumeClaims that it mounts
    ephemeral_claims: tuple[str, ...] = ()  # those that are made for it
    gates: tuple[str, ...] = ()
    deletion: float | None = None  # when its grace period ends
    finalizers: tuple[str, ...] = ()  # only while it terminates
    vgpus: str = ""  # the parts of cards that Volcano gave it, as its annotation has them


class Pod(NamedTuple):
    ref: Ref
    owner: Ref | None
    template: Template
    created: float
    node: str
    phase: str
    decided: float | None  # when a scheduler bound it, or first reported it unschedulable
    ended: float | None
    reason: str  # of its failure, or of its wait
    message: str
    is_placeholder: bool
    is_terminating: bool
    uid: str
    labels: Mapping[str, str]
    details: PodDetails
    owned_by: Owner | None = None  # the reference to its owner, as written

    @property
    def order(self) -> tuple[tuple[float, bool, bool], Ref]:
        """Sorts pods as YuniKorn met them."""
        return pod_order(self.created, self.owner is not None and self.owner.is_pod, self.template.declares), self.ref

    @property
    def is_live(self) -> bool:
        return self.phase not in ("Succeeded", "Failed")

    @property
    def is_pending(self) -> bool:
        return self.is_live and not self.node

    @property
    def occupies_node(self) -> bool:
        return self.is_live and bool(self.node)


class StoredObject(NamedTuple):
    """An object of a known kind, other than a pod."""

    owner: Ref | None
    created: float
    has_finished: bool
    mentions_gang: bool
    body: bytes  # empty where only its owner matters
    uid: str
    failure: str  # the words in which its status says that it has failed; empty if it has not
    is_suspended: bool
    last_run: float  # when a CronJob last started a Job, or saw one succeed. Otherwise 0
    api_version: str = ""
    owned_by: Owner | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self.failure)


class ClusterEvent(NamedTuple):
    time: float
    about: Ref
    reason: str
    action: str
    message: str
    uid: str  # of what it is about
    application: str  # the id of the YuniKorn application that its message names, if any
    is_warning: bool


class Report(NamedTuple):
    """What the monitor has said of a gang, in an Event."""

    about: Ref
    uid: str  # of what it is about
    gang: str
    state: str
    cause: str
    fact: str
    remediation: str
    changed: float  # as in the diagnosis that it was made from
    is_lasting: bool
    time: float  # when it was last seen to be true
    renewals: int = 1  # the Event's count


class Lease(NamedTuple):
    ref: Ref
    holder: str
    renewed: float
    seconds: int  # for which a renewal holds


class LiveQuota(NamedTuple):
    name: str
    created: float
    hard: Json
    scopes: Sequence[Json]
    used: Json


class Snapshot(NamedTuple):
    now: float
    context: Context  # without its nodes
    pods: Mapping[Ref, Pod]
    objects: Mapping[Ref, StoredObject]
    settings: Mapping[Ref, StoredObject]  # the objects in the context that rules also check, such as Volcano's Queues
    events: Mapping[Ref, list[ClusterEvent]]
    nodes: list[Json]
    quotas: Mapping[str, list[LiveQuota]]  # by namespace
    # By namespace: when each quota and LimitRange was last changed. Infinite where that is not told.
    limits_changed: Mapping[str, list[tuple[Ref, float]]]
    listed: frozenset[tuple[str, str]]  # the groups and kinds of which it surely holds every object
    unseen: Mapping[str, str]  # what it lacks, and why
    has_default_pace: bool  # YuniKorn's settings were seen, and leave its scheduling interval at a second
    volcano_queues: Mapping[str, Json]  # by name, each with its spec and status
    volcano_configs: Mapping[Ref, SchedulerConfig | None]
    autoscaling: Autoscaling
    leases: Sequence[Lease]  # other than those of nodes
    namespace_labels: Mapping[str, Mapping[str, str]]
    # Claims, volumes, storage classes, NodePools and NodeClaims: by group and kind, then by namespace and name.
    infrastructure: Mapping[tuple[str, str], Mapping[tuple[str, str], Json]]
    reports: Mapping[tuple[str, str], Sequence[Report]]  # by namespace and gang
