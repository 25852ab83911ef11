"""What is known of the cluster. Whatever is absent here is unknown, and gives no error."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from webhook.core.base.records import changed
from webhook.core.base.shapes import Json, dig, integer, mapping, sequence
from webhook.core.k8s.defaults import runtime_class_facts
from webhook.core.k8s.nodes import Nodes
from webhook.core.k8s.volumes import claim_facts, class_facts, volume_facts


class Context(NamedTuple):
    # Each of these maps a kind's objects to their facts: see ClusterKind.
    namespaces: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    limit_ranges: dict[str, dict[str, list[Any]]] = {}  # noqa: RUF012 (never mutated)
    quotas: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    runtime_classes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    priorities: dict[str, int | None] = {}  # noqa: RUF012 (never mutated)
    runtimes: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    cluster_runtimes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    # The webhook reads these four for one gang, when it has claims or host ports.
    claims: dict[str, dict[str, Json]] = {}  # noqa: RUF012 (never mutated)
    volumes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    storage_classes: dict[str, Json] = {}  # noqa: RUF012 (never mutated)
    port_holders: Sequence[Json] = ()  # bound pods: the namespace, labels, node and ports of each
    complete: frozenset[str] = frozenset()  # the fields that list every object in the cluster
    nodes: Nodes | None = None
    # What only one scheduler's own package looks into, such as its queues, under keys of that package's choosing.
    per_scheduler: dict[str, Any] = {}  # noqa: RUF012 (never mutated)

    def keeping(self, key: str, value: Any) -> "Context":
        return changed(self, per_scheduler=self.per_scheduler | {key: value})


class ClusterKind(NamedTuple):
    """A kind of object that describes the cluster."""

    field: str
    api_version: str
    kind: str
    namespaced: bool
    facts: Callable[[Json], Any]  # only what rules read, so that other changes to the object pass unnoticed

    def objects_in(self, context: Context) -> dict[str, Any]:
        """A scheduler's own kind has no field, and is kept under that name in `per_scheduler`."""
        objects: dict[str, Any] = getattr(context, self.field, None) or context.per_scheduler.get(self.field, {})
        return objects

    def with_objects(self, context: Context, objects: dict[str, Any]) -> Context:
        is_shared = self.field in context._fields
        return changed(context, **{self.field: objects}) if is_shared else context.keeping(self.field, objects)

    def arrange(self, facts: Iterable[tuple[tuple[str, str], Any]]) -> dict[str, Any]:
        """Its objects in a Context, from each object's (namespace, name) and facts."""
        if not self.namespaced:
            return {name: value for (_, name), value in facts}
        by_namespace: dict[str, Json] = {}
        for (namespace, name), value in facts:
            by_namespace.setdefault(namespace, {})[name] = value
        return by_namespace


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
