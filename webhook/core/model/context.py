"""What is known of the cluster. Whatever is absent here is unknown, and gives no error."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from webhook.core.base.shapes import Json, dig, integer, mapping, sequence, string
from webhook.core.k8s.defaults import runtime_class_facts
from webhook.core.k8s.nodes import Nodes
from webhook.core.k8s.volumes import claim_facts, class_facts, volume_facts
from webhook.core.model.live_applications import Live

_READ_ON_NAMESPACES = ("yunikorn.apache.org/", "scheduling.volcano.sh/queue-name")


class Context(NamedTuple):
    queues: Any = None  # YuniKorn's QueueConfig, which only its own package looks into
    gangs_disabled: bool = False  # YuniKorn's service.disableGangScheduling
    unique_app_ids: bool = False  # its generateUniqueAppId: a pod with no id is an application of its own
    # Each of these maps a kind's objects to their facts: see ClusterKind.
    namespaces: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    limit_ranges: dict[str, dict[str, list[Any]]] = {}  # noqa: RUF012 (never mutated)
    quotas: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    runtime_classes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    priorities: dict[str, int | None] = {}  # noqa: RUF012 (never mutated)
    volcano_queues: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    runtimes: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    cluster_runtimes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    # The webhook reads these four for one gang, when it has claims or host ports.
    claims: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    volumes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    storage_classes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    port_holders: Sequence[Json] = ()  # bound pods: the namespace, labels, node and ports of each
    queue_files: dict[str, list[Any]] = {}  # noqa: RUF012 (never mutated)
    queue_children: dict[str, list[str]] = {}  # noqa: RUF012 (never mutated); by the parents that queue_files name
    queue_folders: tuple[tuple[str, ...], ...] = ()  # if any, the queues may be only for the gangs in or below these
    complete: frozenset[str] = frozenset()  # the fields that list every object in the cluster
    queues_are_stale: bool = False  # they are as last read, and good for a warning at most
    queues_are_refused: bool = False  # YuniKorn's ConfigMap is invalid: `queues` are the last good ones, if any
    nodes: Nodes | None = None
    live: Live | None = None  # only in the webhook, for the object under review


class ClusterKind(NamedTuple):
    """A kind of object that describes the cluster."""

    field: str
    api_version: str
    kind: str
    namespaced: bool
    facts: Callable[[Json], Any]  # only what rules read, so that other changes to the object pass unnoticed

    def arrange(self, facts: Iterable[tuple[tuple[str, str], Any]]) -> dict[str, Any]:
        """The Context field, from each object's (namespace, name) and facts."""
        if not self.namespaced:
            return {name: value for (_, name), value in facts}
        by_namespace: dict[str, Json] = {}
        for (namespace, name), value in facts:
            by_namespace.setdefault(namespace, {})[name] = value
        return by_namespace


def _scheduler_annotations(namespace: Json) -> Json:
    annotations = mapping(dig(namespace, "metadata", "annotations"))
    return {key: string(value) for key, value in annotations.items() if key.startswith(_READ_ON_NAMESPACES)}


def _quota(quota: Json) -> Json:
    """A pod counts if it meets all the scopes, in whichever field they are written."""
    spec = mapping(quota.get("spec"))
    scopes: list[Json] = [{"scopeName": name, "operator": "Exists"} for name in sequence(spec.get("scopes"))]
    expressions = dig(spec, "scopeSelector", "matchExpressions")
    scopes += [mapping(each) for each in sequence(expressions)]
    # Scopes that cannot be read, such as a template, may leave any pod out.
    is_unread = any(type(each) is str for each in (spec.get("scopes"), spec.get("scopeSelector"), expressions))
    return {"hard": {} if is_unread else mapping(spec.get("hard")), "scopes": scopes}


def _spec(obj: Json) -> Json:
    return mapping(obj.get("spec"))


NAMESPACES = ClusterKind("namespaces", "v1", "Namespace", False, _scheduler_annotations)
LIMIT_RANGES = ClusterKind("limit_ranges", "v1", "LimitRange", True, lambda obj: sequence(dig(obj, "spec", "limits")))
QUOTAS = ClusterKind("quotas", "v1", "ResourceQuota", True, _quota)
RUNTIME_CLASSES = ClusterKind("runtime_classes", "node.k8s.io/v1", "RuntimeClass", False, runtime_class_facts)
PRIORITIES = ClusterKind(
    "priorities", "scheduling.k8s.io/v1", "PriorityClass", False, lambda obj: integer(obj.get("value"))
)
RUNTIMES = ClusterKind("runtimes", "trainer.kubeflow.org/v1alpha1", "TrainingRuntime", True, _spec)
CLUSTER_RUNTIMES = ClusterKind("cluster_runtimes", RUNTIMES.api_version, "ClusterTrainingRuntime", False, _spec)
CLAIMS = ClusterKind("claims", "v1", "PersistentVolumeClaim", True, claim_facts)
VOLUMES = ClusterKind("volumes", "v1", "PersistentVolume", False, volume_facts)
STORAGE_CLASSES = ClusterKind("storage_classes", "storage.k8s.io/v1", "StorageClass", False, class_facts)
STORAGE_KINDS = (CLAIMS, VOLUMES, STORAGE_CLASSES)  # read when a gang needs them, and not watched
TRAINING_RUNTIMES = (RUNTIMES, CLUSTER_RUNTIMES)  # what other workloads take their pods from
