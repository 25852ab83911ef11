"""Pods, and Kubernetes' own controllers."""

import re
from collections.abc import Callable
from functools import partial

from webhook.core.base.patterns import Pattern
from webhook.core.base.problem import Advice, fix
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.kinds import status
from webhook.core.kinds.job_scheduling import with_scheduling
from webhook.core.kinds.layouts import with_own_claims
from webhook.core.kinds.podgroups import annotated_minimum
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, RunIdentity
from webhook.core.model.layout import MOST_POD_NAMES
from webhook.core.model.owner_tracing import Headcount, Ownership, OwnerTracing, count_at, from_controller
from webhook.core.model.podset import AT_ONCE, PodSet, StartOrder, pod_set_of
from webhook.core.model.rollouts import Rollout
from webhook.core.model.workload import Workload
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_JOB_TEMPLATE = ("spec", "jobTemplate")
_REVISION = "controller-revision-hash"

_IN_PARALLEL = Advice(
    "Set podManagementPolicy: Parallel, and create the StatefulSet anew",
    fix("set", ("spec", "podManagementPolicy"), "Parallel"),
)


def _pod(obj: Json, subject: Subject, context: Context) -> Workload:
    pod_set = pod_set_of(subject, (), obj, 1)
    if not subject.final and _is_spark_template(pod_set):
        pod_set = pod_set._replace(has_own_app_id=True)
    return Workload(subject, [pod_set])


def _is_spark_template(pod_set: PodSet) -> bool:
    """A file for spark-submit, which adds the image, the resources and an application id."""
    containers = [container for _, container in mappings(pod_set.spec.get("containers"))]
    return (
        not all(container.get("image") for container in containers)
        or any(string(container.get("name")).startswith("spark-kubernetes-") for container in containers)
        or (not pod_set.sized and (not containers or task_group_of(pod_set).startswith("spark")))
    )


def job_pod_count(spec: Json) -> int | None:
    parallelism = integer(spec.get("parallelism"), 1)
    completions = integer(spec.get("completions"), parallelism)
    return None if parallelism is None or completions is None else min(parallelism, completions)


def metadata_at(obj: Json, path: Path) -> tuple[Path, Json]:
    return (*path, "metadata"), mapping(dig(obj, *path, "metadata"))


def _replicas(spec: Json) -> int | None:
    """The number of replicas is unknown where none is written, since the nodes or an autoscaler then decide it."""
    return integer(spec.get("replicas"))


def _stateful_start(spec: Json) -> StartOrder:
    return StartOrder(one_by_one=spec.get("podManagementPolicy") in (None, "OrderedReady"), lift=_IN_PARALLEL)


def _ordinals(spec: Json) -> range:
    """`count` is set only by _as_one_revision, which leaves fewer replicas."""
    first = count_at(spec, "ordinals", "start")
    count = count_at(spec, "ordinals", "count") or integer(spec.get("replicas"), 1) or 0
    return range(first, first + min(count, MOST_POD_NAMES))


def _rollout(spec: Json) -> Rollout | None:
    strategy = mapping(spec.get("strategy"))
    written = mapping(strategy.get("rollingUpdate"))
    surge = _pods_of(written.get("maxSurge"), _replicas(spec), rounding=99)
    unavailable = _pods_of(written.get("maxUnavailable"), _replicas(spec), rounding=0)
    if strategy.get("type") not in (None, "RollingUpdate") or surge is None or unavailable is None:
        return None
    # Where both round to 0, Kubernetes lets one pod be unavailable.
    return Rollout(("spec", "strategy", "rollingUpdate"), surge, unavailable or int(not surge))


def _pods_of(written: object, replicas: int | None, rounding: int) -> int | None:
    """A number of pods, or a percentage of the replicas."""
    percent = re.fullmatch(r"([0-9]{1,10})%", "25%" if written is None else string(written))
    if percent is None:
        return integer(written)
    return None if replicas is None else (int(percent[1]) * replicas + rounding) // 100


def _pods_by_revision(stateful_set: Json, ownership: Ownership) -> tuple[int, int]:
    """Those of the pod's own revision, and those of others. The status leaves out the ones that terminate."""
    state = mapping(stateful_set.get("status"))
    counts = {
        string(state.get(f"{which}Revision")): count_at(state, field)
        for which, field in (("update", "updatedReplicas"), ("current", "currentReplicas"))
    }
    own = counts.pop(dict(ownership.run)[_REVISION], 0)
    return own, sum(counts.values())


def _as_one_revision(stateful_set: Json, ownership: Ownership) -> Json:
    """In a rollout the pods of other revisions keep their places, so no pods would come for a whole new gang."""
    spec, state = mapping(stateful_set.get("spec")), mapping(stateful_set.get("status"))
    current, revision = state.get("currentRevision"), dict(ownership.run)[_REVISION]
    if current is None or current == state.get("updateRevision") == revision:
        return stateful_set
    replicas = count_at(spec, "replicas")
    places = replicas - _pods_by_revision(stateful_set, ownership)[1]
    # Pods below the partition are made at the current revision, and the rest at the new one.
    if partition := count_at(spec, "updateStrategy", "rollingUpdate", "partition"):
        places = min(places, partition if revision == current else replicas - partition)
    ordinals = mapping(spec.get("ordinals")) | {"count": replicas}
    return stateful_set | {"spec": spec | {"replicas": places, "ordinals": ordinals}}


def _revision_headcount(stateful_set: Json, controller: Json, ownership: Ownership) -> dict[str, Headcount]:
    own, others = _pods_by_revision(stateful_set, ownership)
    return {"": Headcount(0, own, count_at(stateful_set, "status", "readyReplicas") > others)}


def _job_headcount(job: Json, controller: Json, ownership: Ownership) -> dict[str, Headcount]:
    return {"": Headcount(0, count_at(job, "status", "active"), count_at(job, "status", "ready") > 0)}


def without_finished_pods(job: Json, ownership: Ownership) -> Json:
    """A late replacement may start the application anew, and no pods would come for the rest of a whole gang."""
    spec, state = mapping(job.get("spec")), mapping(job.get("status"))
    completions = integer(spec.get("completions"))
    if completions is None:
        return job
    finished = count_at(state, "succeeded") + len(sequence(dig(state, "uncountedTerminatedPods", "succeeded")))
    for interval in re.finditer(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", string(state.get("failedIndexes"))):
        finished += int(interval[2] or interval[1]) - int(interval[1]) + 1
    return job | {"spec": spec | {"completions": completions - finished}}


def _is_retired(replica_set: Json) -> bool:
    return bool(dig(replica_set, "metadata", "ownerReferences")) and not dig(replica_set, "status", "replicas")


def _controller(
    api_version: str,
    name: str,
    count: Callable[[Json], int | None] = _replicas,
    start: Callable[[Json], StartOrder] = lambda spec: AT_ONCE,
    owner: Pattern = (),
    rollout: Callable[[Json], Rollout | None] = lambda spec: None,
) -> Kind:
    """`owner` leads to what becomes the pods' direct owner."""

    def extract(obj: Json, subject: Subject, context: Context) -> Workload:
        spec = mapping(dig(obj, *owner, "spec"))
        template = mapping(spec.get("template"))
        pod_set = pod_set_of(subject, (*owner, "spec", "template"), template, count(spec), start=start(spec))
        if name == "StatefulSet" and spec.get("replicas") is None and keys.GANG in pod_set.annotations:
            pod_set = pod_set._replace(initial_replicas=1)  # the API server's default, which sizes its gang
        if name == "StatefulSet" and "volumeClaimTemplates" in spec:
            pod_set = with_own_claims(pod_set, obj, ("spec",), [f"{subject.name}-{each}" for each in _ordinals(spec)])
        outer_metadata = [metadata_at(obj, path) for path in dict.fromkeys(((), owner))]
        annotations, pod_group = mapping(dig(obj, *owner, "metadata", "annotations")), None
        # Volcano makes no PodGroup for pods that already name one.
        if volcano_keys.GROUP_MIN_MEMBER in annotations and not VOLCANO.joined(pod_set):
            where = (*owner, "metadata", "annotations")
            pod_group = annotated_minimum(pod_set, annotations, where, is_scalable=count is _replicas)
        return Workload(subject, [pod_set], pod_group, outer_metadata, rollout=rollout(spec) if pod_group else None)

    return Kind(
        api_version,
        name,
        extract,
        (YUNIKORN, VOLCANO),
        templates=((*owner, "spec", "template", "metadata"),),
        outer_metadata=((*owner, "metadata"),) if owner else (),
        shows_pod_group=True,
    )


POD = Kind(
    "v1",
    "Pod",
    _pod,
    (YUNIKORN, VOLCANO),
    templates=(("metadata",),),
    has_finished=status.by_state("phase"),
    shows_pod_group=True,
)
KINDS: tuple[Kind, ...] = (
    POD,
    _controller("apps/v1", "Deployment", rollout=_rollout)._replace(run=RunIdentity(("pod-template-hash",))),
    _controller("apps/v1", "ReplicaSet")._replace(has_finished=_is_retired),
    _controller("apps/v1", "StatefulSet", start=_stateful_start)._replace(
        run=RunIdentity((_REVISION,)),
        owner_tracing=OwnerTracing(
            partial(from_controller, "apps", "StatefulSet"),
            narrow=_as_one_revision,
            headcounts=_revision_headcount,
            peer_labels=lambda obj, ownership: {_REVISION: dict(ownership.run)[_REVISION]},
            replaces_at_once=True,
        ),
    ),
    _controller("apps/v1", "DaemonSet"),
    with_scheduling(_controller("batch/v1", "Job", job_pod_count), ("spec",))._replace(
        owner_tracing=OwnerTracing(
            partial(from_controller, "batch", "Job"),
            narrow=without_finished_pods,
            headcounts=_job_headcount,
            peer_labels=lambda obj, ownership: mapping(dig(obj, "spec", "selector", "matchLabels")),
        ),
        has_finished=status.by_conditions,
    ),
    with_scheduling(
        _controller("batch/v1", "CronJob", job_pod_count, owner=_JOB_TEMPLATE), (*_JOB_TEMPLATE, "spec")
    )._replace(run=RunIdentity(repeats=True), owner_tracing=OwnerTracing(), shows_pods=False, shows_pod_group=False),
)
