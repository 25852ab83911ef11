"""Every kind, and the way from an object to its Workload."""

from typing import Final

from webhook.core.base.records import changed
from webhook.core.base.shapes import Json, dig, mappings
from webhook.core.base.subject import Provenance, Subject
from webhook.core.k8s.names import group_and_kind
from webhook.core.kinds import (
    builtin,
    jobset,
    kubeflow,
    leaderworkerset,
    podgroups,
    ray,
    spark,
    spark_apache,
    stackable,
    trainer,
    volcano_job,
    volcano_queue,
)
from webhook.core.model.admitted import admitted
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind
from webhook.core.model.workload import Workload

_FAMILIES: Final = (
    builtin.KINDS,
    jobset.KINDS,
    spark.KINDS,
    spark_apache.KINDS,
    stackable.KINDS,
    ray.KINDS,
    kubeflow.KINDS,
    trainer.KINDS,
    leaderworkerset.KINDS,
    volcano_job.KINDS,
    volcano_queue.KINDS,
    podgroups.KINDS,
)
KINDS: Final = {(kind.group, kind.name): kind for family in _FAMILIES for kind in family}
_RECOGNIZERS: Final = [kind.recognize for kind in KINDS.values() if kind.recognize]


def kind_of(obj: Json) -> Kind | None:
    return KINDS.get(group_and_kind(obj))


def extract(obj: Json, provenance: Provenance, context: Context) -> Workload:
    """A kind that is not registered has no pods."""
    kind = kind_of(obj)
    if kind is None:
        return Workload(Subject(obj, provenance), [])
    workload = kind.extract(obj, Subject(obj, provenance, _joins_owner(obj, kind)), context)
    if kind.run.repeats:
        workload = workload._replace(repeats=True, is_training_runtime=kind.run.is_training_runtime)
    if workload.parts:
        parts = [part._replace(pod_set=admitted(part.pod_set, context)) for part in workload.parts]
        workload = workload._replace(parts=parts)
    pod_sets = [admitted(pod_set, context) for pod_set in workload.pod_sets]
    for recognize in _RECOGNIZERS:
        pod_sets = [recognize(pod_set) for pod_set in pod_sets]
    return workload if pod_sets == workload.pod_sets else changed(workload, pod_sets=pod_sets)


def _joins_owner(obj: Json, kind: Kind) -> bool:
    owners = [kind_of(owner) for _, owner in mappings(dig(obj, "metadata", "ownerReferences"))]
    return any((owner.shows_pods if kind.templates else owner.shows_pod_group) for owner in owners if owner)
