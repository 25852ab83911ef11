"""Kubeflow's training jobs, which all keep their roles under `spec.*ReplicaSpecs`."""

from functools import partial

from webhook.core.base.patterns import EACH_VALUE, find
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings
from webhook.core.base.subject import Subject
from webhook.core.base.text import plain
from webhook.core.kinds import status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.generated import COSCHEDULER_NAME
from webhook.core.kinds.kubeflow_podgroup import POLICY, with_pod_group
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, hint
from webhook.core.model.owner_tracing import (
    Headcount,
    Owner,
    Ownership,
    OwnerTracing,
    count_at,
    from_controller,
    label_of,
)
from webhook.core.model.podset import PodSet, StartOrder, pod_set_of, with_container
from webhook.core.model.workload import Release, Workload
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_API_VERSION = "kubeflow.org/v1"
_INIT_PYTORCH: Json = {
    "name": "init-pytorch",
    "resources": {"requests": {"cpu": "50m", "memory": "10Mi"}, "limits": {"cpu": "100m", "memory": "20Mi"}},
}
_KUBECTL_DELIVERY: Json = {
    "name": "kubectl-delivery",
    "resources": {"limits": {"cpu": "100m", "memory": "512Mi", "ephemeral-storage": "5Gi"}},
}


def _pod_set(subject: Subject, spec: Json, path: Path, role: Json) -> PodSet:
    name = str(path[-1])
    waits = name == "Launcher" and spec.get("launcherCreationPolicy") == "WaitForWorkersReady"
    start = StartOrder(after=("Worker",) if waits else ())
    replicas = integer(role.get("replicas"), 0 if (subject.kind, name) == ("MPIJob", "Worker") else 1)
    pod_set = pod_set_of(subject, (*path, "template"), mapping(role.get("template")), replicas, name, start)
    if name == "Worker" and spec.get("elasticPolicy"):
        return pod_set._replace(replicas=integer(dig(spec, "elasticPolicy", "maxReplicas"), replicas))
    is_elastic = spec.get("enableDynamicWorker") is True or name == "Evaluator"
    return pod_set if is_elastic else pod_set._replace(ranks_field=f"the replicas of {plain(name)}")


def _with_init_container(pod_set: PodSet, obj: Json) -> PodSet:
    """The training operator adds one to the pods that wait for others. The MPI operator does not."""
    kind = pod_set.subject.kind
    if (kind, pod_set.name) == ("PyTorchJob", "Worker") and dig(obj, "spec", "pytorchReplicaSpecs", "Master"):
        return with_container(pod_set, "initContainers", _INIT_PYTORCH)
    if (kind, pod_set.name) == ("MPIJob", "Launcher") and obj.get("apiVersion") == _API_VERSION:
        return with_container(pod_set, "initContainers", _KUBECTL_DELIVERY)
    return pod_set


def _trace(kind: str, metadata: Json) -> Ownership | None:
    name, replica_type, job_role = [
        label_of(metadata, f"training.kubeflow.org/{key}") for key in ("job-name", "replica-type", "job-role")
    ]
    ownership = from_controller("kubeflow.org", kind, metadata, replica_type or job_role)
    # The MPI operator runs its launcher as a Job.
    if ownership is None and kind == "MPIJob" and name and job_role == "launcher":
        return Ownership(Owner("kubeflow.org/v2beta1", kind, name, ""), job_role)
    return ownership


def _headcounts(obj: Json, controller: Json, ownership: Ownership) -> dict[str, Headcount]:
    """Both operators count a pod as active only while it is Running."""
    conditions = mappings(dig(obj, "status", "conditions"))
    # Resuming makes every pod anew, also those that had succeeded, before it writes the status.
    if any(each.get("type") == "Suspended" and each.get("status") == "True" for _, each in conditions):
        return {}
    counts: dict[str, Headcount] = {}
    for path, state in find(obj, ("status", "replicaStatuses", EACH_VALUE)):
        active = count_at(state, "active")
        counts[str(path[-1]).lower()] = Headcount(count_at(state, "succeeded"), active, active > 0)
    return counts


def _training_job(name: str, framework: str) -> Kind:
    roles = ("spec", f"{framework}ReplicaSpecs", EACH_VALUE)

    def extract(obj: Json, subject: Subject, context: Context) -> Workload:
        pod_sets = [_pod_set(subject, mapping(obj.get("spec")), path, role) for path, role in find(obj, roles)]
        # Each of the two operators serves its own versions of MPIJob.
        is_mpi_operator = name == "MPIJob" and obj.get("apiVersion") != _API_VERSION
        workload = with_pod_group(
            Workload(subject, pod_sets, outer_metadata=[metadata_at(obj, ())]), context, is_mpi_operator
        )
        pod_sets = [_with_init_container(each, obj) for each in workload.pod_sets]
        if name == "PyTorchJob" and pod_sets != workload.pod_sets:
            other = Release(
                "a training operator with an init container of your own",
                workload.pod_sets,
                workload.pod_group,
                has_smaller_pods=True,
            )
            workload = workload._replace(other_releases=[*workload.other_releases, other])
        return workload._replace(pod_sets=pod_sets)

    pods = (*roles, "template", "spec")
    return Kind(
        _API_VERSION,
        name,
        extract,
        (YUNIKORN, VOLCANO, COSCHEDULING),
        templates=((*roles, "template", "metadata"),),
        opt_in_fields=(
            *(hint(each, POLICY[:-1], POLICY[-1]) for each in (VOLCANO, COSCHEDULING)),
            hint(VOLCANO, pods, "schedulerName", VOLCANO.scheduler_name),
            hint(COSCHEDULING, pods, "schedulerName", COSCHEDULER_NAME),
            *([hint(VOLCANO, ("metadata", "annotations"), volcano_keys.QUEUE_NAME)] if name == "MPIJob" else []),
        ),
        owner_tracing=OwnerTracing(
            partial(_trace, name),
            is_indirect=name == "MPIJob",
            headcounts=_headcounts,
            peer_labels=lambda obj, ownership: {"training.kubeflow.org/job-name": ownership.owner.name},
        ),
        has_finished=status.by_conditions,
    )


KINDS: tuple[Kind, ...] = (
    _training_job("PyTorchJob", "pytorch"),
    _training_job("TFJob", "tf"),
    _training_job("MPIJob", "mpi"),
    _training_job("XGBoostJob", "xgb"),
    _training_job("PaddleJob", "paddle"),
    _training_job("JAXJob", "jax"),
    _training_job("MXJob", "mx"),
)
