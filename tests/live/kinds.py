"""The kinds of workload that can run here, and how each holds its pod templates."""

from collections.abc import Callable
from typing import NamedTuple

from tests.live.cluster.plane import resource

_MIN_MEMBER = "scheduling.volcano.sh/group-min-member"


def _workers(workload):
    return {"worker": workload.size}


def _led(workload):
    return {"leader": 1, "worker": workload.size - 1}


def _led_if_single(workload):
    return _led(workload) if workload.copies == 1 else {"worker": workload.pods}


def _job_spec(workload, size, template):
    return {"parallelism": size, "completions": size, "template": template} | workload.job


def _replicas(workload, templates):
    selector = {"matchLabels": {"app": workload.name}}
    return {"replicas": workload.size, "selector": selector, "template": templates["worker"]}


def _pods(workload, templates):
    template = templates["worker"]
    return [
        {"apiVersion": "v1", "kind": "Pod", **template, "metadata": template["metadata"] | {"name": name}}
        for name in (f"{workload.name}-{number}" for number in range(workload.size))
    ]


def _job(workload, templates):
    return [resource("batch/v1", "Job", workload.name, spec=_job_spec(workload, workload.size, templates["worker"]))]


def _cron_job(workload, templates):
    job = {"spec": _job_spec(workload, workload.size, templates["worker"])}
    spec = {"schedule": "0 0 1 1 *", "concurrencyPolicy": "Forbid", "jobTemplate": job}
    return [resource("batch/v1", "CronJob", workload.name, spec=spec)]


def _stateful_set(workload, templates):
    spec = _replicas(workload, templates) | {"serviceName": workload.name, "podManagementPolicy": "Parallel"}
    return [resource("apps/v1", "StatefulSet", workload.name, spec=spec)]


def _deployment(workload, templates):
    spec = _replicas(workload, templates) | {"strategy": {"type": "Recreate"}}
    return [resource("apps/v1", "Deployment", workload.name, spec=spec)]


def _job_set(workload, templates):
    sizes = _led(workload) if workload.copies == 1 else _workers(workload)
    jobs = [
        {"name": role, "replicas": workload.copies, "template": {"spec": _job_spec(workload, size, templates[role])}}
        for role, size in sizes.items()
    ]
    return [resource("jobset.x-k8s.io/v1alpha2", "JobSet", workload.name, spec={"replicatedJobs": jobs})]


def _leader_worker_set(workload, templates):
    group = {"size": workload.size, "leaderTemplate": templates["leader"], "workerTemplate": templates["worker"]}
    spec = {"replicas": workload.copies, "leaderWorkerTemplate": group}
    return [resource("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", workload.name, spec=spec)]


def _mpi_job(workload, templates):
    roles = {
        "Launcher": {"replicas": 1, "template": templates["leader"]},
        "Worker": {"replicas": workload.size - 1, "template": templates["worker"]},
    }
    return [resource("kubeflow.org/v2beta1", "MPIJob", workload.name, spec={"mpiReplicaSpecs": roles})]


def _pytorch_job(workload, templates):
    roles = {
        "Master": {"replicas": 1, "template": templates["leader"]},
        "Worker": {"replicas": workload.size - 1, "template": templates["worker"]},
    }
    return [resource("kubeflow.org/v1", "PyTorchJob", workload.name, spec={"pytorchReplicaSpecs": roles})]


def _volcano_job(workload, templates):
    tasks = [{"name": role, "replicas": size, "template": templates[role]} for role, size in _led(workload).items()]
    spec = {"schedulerName": "volcano", "tasks": tasks}
    return [resource("batch.volcano.sh/v1alpha1", "Job", workload.name, spec=spec)]


def _annotated_minimum(workload, queue):
    return {"metadata": {"annotations": {_MIN_MEMBER: str(workload.minimum or workload.size)}}}


def _annotated_jobs(workload, queue):
    return {"spec": {"jobTemplate": _annotated_minimum(workload, queue)}}


def _annotated_queue(workload, queue):
    return {"metadata": {"annotations": {"scheduling.volcano.sh/queue-name": queue}}}


def _scheduling_policy(workload, queue):
    return {"spec": {"runPolicy": {"schedulingPolicy": {"minAvailable": workload.minimum, "queue": queue}}}}


def _min_available(workload, queue):
    return {"spec": {"minAvailable": workload.minimum or workload.size, "queue": queue}}


class Kind(NamedTuple):
    """`generated_group` is the patch that has a controller make the PodGroup."""

    target: str
    build: Callable
    roles: Callable
    restart_policy: str
    generated_group: Callable | None = None


KINDS = {
    "Pod": Kind("pod/{}-0", _pods, _workers, "Never"),
    "Job": Kind("job/{}", _job, _workers, "Never", _annotated_minimum),
    "CronJob": Kind("cronjob/{}", _cron_job, _workers, "Never", _annotated_jobs),
    "StatefulSet": Kind("sts/{}", _stateful_set, _workers, "Always", _annotated_minimum),
    "Deployment": Kind("deploy/{}", _deployment, _workers, "Always", _annotated_minimum),
    "JobSet": Kind("jobset/{}", _job_set, _led_if_single, "Never"),
    "LeaderWorkerSet": Kind("lws/{}", _leader_worker_set, _led, "Always", _annotated_queue),
    "MPIJob": Kind("mpijob/{}", _mpi_job, _led, "Never", _scheduling_policy),
    "PyTorchJob": Kind("pytorchjob/{}", _pytorch_job, _led, "Never"),
    "VolcanoJob": Kind("vcjob/{}", _volcano_job, _led, "Never", _min_available),
}
_ANY = ("Pod", "Job", "CronJob", "StatefulSet", "Deployment", "JobSet")
# For each scheduler, the kinds whose gang is made for them, and those whose gang can be written by hand.
GANGS = {
    "yunikorn": {
        "auto": ("Job", "CronJob", "StatefulSet", "JobSet", "LeaderWorkerSet", "MPIJob"),
        "written": (*_ANY, "LeaderWorkerSet", "MPIJob"),
    },
    "volcano": {"auto": tuple(name for name, kind in KINDS.items() if kind.generated_group), "written": _ANY},
    "coscheduling": {"auto": ("MPIJob",), "written": (*_ANY, "LeaderWorkerSet")},
}
