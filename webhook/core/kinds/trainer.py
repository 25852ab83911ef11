"""Kubeflow Trainer's runtimes, and the TrainJob that takes its pods from one."""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.core.base.patterns import EACH_ITEM, find
from webhook.core.base.problem import Advice, Problem
from webhook.core.base.shapes import Json, Path, dig, grouped, integer, mapping, mappings, product, string, total
from webhook.core.base.subject import Subject
from webhook.core.kinds import generated, jobset, layouts, status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.model.context import CLUSTER_RUNTIMES, RUNTIMES, ClusterKind, Context
from webhook.core.model.declaration import Count
from webhook.core.model.gang_api import GangApi
from webhook.core.model.kind import Kind, OptInField, RunIdentity, hint
from webhook.core.model.owner_tracing import OwnerTracing
from webhook.core.model.podset import PodSet, pod_set_of
from webhook.core.model.workload import JobOfRole, PodGroup, Release, RuntimeRef, Workload
from webhook.core.schedulers import coscheduling
from webhook.core.schedulers.volcano import gang_apis
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_SCHEDULERS = (YUNIKORN, VOLCANO, coscheduling.COSCHEDULING)
_STEP = "trainer.kubeflow.org/trainjob-ancestor-step"
_NODE = "node"  # the name of the trainer's container, and of MPI's workers
_REFERENCE = ("spec", "runtimeRef")
_PER_NODE = ("spec", "trainer", "resourcesPerNode")
_JOBS = ("spec", "template", "spec", "replicatedJobs", EACH_ITEM)
_PATCHED_SETS = ("spec", "runtimePatches", EACH_ITEM, "trainingRuntimeSpec", "template")
_PATCHED_JOBS = (*_PATCHED_SETS, "spec", "replicatedJobs", EACH_ITEM)
_TEMPLATE_OVERRIDES = ("spec", "podTemplateOverrides", EACH_ITEM)


class _TemplatePatch(NamedTuple):
    """What a TrainJob lays over the pod templates of some replicated jobs."""

    path: Path
    template: Json
    targets: list[str]


class _Sizing(NamedTuple):
    """What some releases do with a TrainJob's resourcesPerNode."""

    releases: str
    merges: bool = False  # otherwise it replaces the container's resources
    sizes_trainer: bool = True
    sizes_mpi_nodes: bool = True  # under runLauncherAsNode


_MERGING = _Sizing("Trainer 2.3 or later", merges=True)


def _runtime(obj: Json, subject: Subject, context: Context) -> Workload:
    # It runs nothing itself: it shares no application, and meets no limit until a TrainJob sizes and places it.
    scope = f"{subject.provenance.scope} {subject.kind} {subject.name}"
    subject = Subject(obj, subject.provenance._replace(application="accepted", scope=scope))
    spec = mapping(obj.get("spec"))
    pod_sets = _pod_sets(subject, spec, ("spec",), {})
    outer_metadata = [
        metadata_at(obj, ()),
        metadata_at(obj, ("spec", "template")),
        *find(obj, (*_JOBS, "template", "metadata")),
    ]
    return Workload(
        subject, pod_sets, _pod_group(spec, ("spec",), pod_sets, {}), outer_metadata, parts=_parts(spec, pod_sets, {})
    )


def _train_job(obj: Json, subject: Subject, context: Context) -> Workload:
    reference = mapping(dig(obj, *_REFERENCE))
    runtime_ref = RuntimeRef(
        string(reference.get("kind")) or CLUSTER_RUNTIMES.kind, string(reference.get("name")), _REFERENCE
    )
    known = (
        context.runtimes.get(subject.namespace_key, {})
        if runtime_ref.kind == RUNTIMES.kind
        else context.cluster_runtimes
    )
    runtime = known.get(runtime_ref.name)
    outer_metadata = [metadata_at(obj, ()), *find(obj, (*_PATCHED_JOBS, "template", "metadata"))]
    if runtime is None:
        alone = [
            pod_set_of(subject, each.path, each.template, None, "".join(each.targets[:1])) for each in _patches(obj)
        ]
        pod_sets = [each._replace(has_own_app_id=True, has_hidden_metadata=True) for each in alone if each.annotations]
        return Workload(subject, pod_sets, outer_metadata=outer_metadata, missing_runtime=runtime_ref)
    pod_sets = _pod_sets(subject, runtime, _REFERENCE, obj)
    pod_group, parts = _pod_group(runtime, _REFERENCE, pod_sets, obj), _parts(runtime, pod_sets, obj)
    workload = Workload(subject, pod_sets, pod_group, outer_metadata, runtime_ref=runtime_ref, parts=parts)
    if not (pod_group or parts):
        workload = workload.noticing("misplaced-annotation", VOLCANO.name, _misplaced_minimum(obj))
    return workload._replace(other_releases=list(_other_releases(subject, runtime, obj)))


def _other_releases(subject: Subject, runtime: Json, job: Json) -> Iterator[Release]:
    if not dig(job, *_PER_NODE):
        return
    sizings = [_Sizing("Trainer 2.2 or earlier")]
    if runtime.get("mlPolicy") is None:
        sizings.append(_MERGING._replace(sizes_trainer=False))
    # 2.0 has no podGroupPolicy for Volcano.
    elif dig(runtime, "mlPolicy", "mpi") and dig(runtime, "podGroupPolicy", VOLCANO.name) is None:
        sizings.append(_Sizing("Trainer 2.0", sizes_mpi_nodes=False))
    for sizing in sizings:
        pod_sets = _pod_sets(subject, runtime, _REFERENCE, job, sizing)
        pod_group = _pod_group(runtime, _REFERENCE, pod_sets, job)
        yield Release(sizing.releases, pod_sets, pod_group, _parts(runtime, pod_sets, job))


def _parts(runtime: Json, pod_sets: list[PodSet], job: Json) -> list[JobOfRole]:
    """The Jobs that have Volcano's group-min-member. Under its podGroupPolicy, their pods name a PodGroup instead."""
    if dig(runtime, "podGroupPolicy", VOLCANO.name) is not None:
        return []
    patched = {
        string(patch.get("name")): ((*path, "template", "metadata"), mapping(dig(patch, "template", "metadata")))
        for path, patch in find(job, _PATCHED_JOBS)
        if dig(patch, "template", "metadata", "annotations", volcano_keys.GROUP_MIN_MEMBER) is not None
    }
    policy, parts = mapping(runtime.get("mlPolicy")), []
    for (_, replicated), role in zip(find(runtime, _JOBS[1:]), pod_sets, strict=True):
        count = None if not job and _takes_nodes(replicated, policy) else _count(replicated, policy, job)
        if part := jobset.one_job(role, count, patched.get(role.name) or jobset.job_metadata(replicated, role)):
            condition = _condition(gang_apis.POD_GROUP, [role])
            parts.append(JobOfRole(part.pod_set, part.pod_group._replace(condition=condition)))
    return parts


def _misplaced_minimum(job: Json) -> list[Problem]:
    key = volcano_keys.GROUP_MIN_MEMBER
    for path, holder in [metadata_at(job, ()), *_job_set_metadata(job)]:
        if key in mapping(holder.get("annotations")):
            text = f"{key} never reaches a Job; {VOLCANO.title} reads it from the pod's direct owner, and takes 1"
            remediation = "Give the runtime a podGroupPolicy instead"
            return [Problem((*path, "annotations", key), text, remediation, on_key=True)]
    return []


def _job_set_metadata(job: Json) -> list[tuple[Path, Json]]:
    """Where a TrainJob annotates its JobSet."""
    return [*find(job, ("spec",)), *find(job, (*_PATCHED_SETS, "metadata"))]


def _targets(override: Json) -> list[str]:
    return [string(each.get("name")) for _, each in mappings(override.get("targetJobs"))]


def _patches(job: Json) -> Iterator[_TemplatePatch]:
    """The TrainJob's overrides of pod templates. Each release of Trainer keeps them in another field."""
    for path, override in find(job, ("spec", "podSpecOverrides", EACH_ITEM)):
        yield _TemplatePatch(path, {"spec": override}, _targets(override))
    for path, override in find(job, _TEMPLATE_OVERRIDES):
        yield _TemplatePatch(path, override, _targets(override))
    for path, patch in find(job, _PATCHED_JOBS):
        inner = ("template", "spec", "template")
        yield _TemplatePatch((*path, *inner), mapping(dig(patch, *inner)), [string(patch.get("name"))])


def _pod_sets(subject: Subject, runtime: Json, root: Path, job: Json, sizing: _Sizing = _MERGING) -> list[PodSet]:
    patches = grouped((target, patch) for patch in _patches(job) for target in dict.fromkeys(patch.targets))
    policy, roles = mapping(runtime.get("mlPolicy")), []
    sizes_nodes = sizing.sizes_mpi_nodes and dig(policy, "mpi", "runLauncherAsNode") is True
    for replicated, written in jobset.roles(subject, mapping(runtime.get("template")), (*root, "template")):
        is_resized = (sizing.sizes_trainer and _is_trainer(replicated)) or (sizes_nodes and written.name == _NODE)
        count = product(_count(replicated, policy, job), integer(replicated.get("replicas"), 1))
        template = mapping(dig(replicated, "template", "spec", "template"))
        if is_resized and (resources := mapping(dig(job, *_PER_NODE))):
            template = _resized(template, resources, sizing.merges)
        pod_set = pod_set_of(subject, written.path, template, count, written.name, written.start)
        if _takes_nodes(replicated, policy) and _needs_every_node(policy):
            pod_set = pod_set._replace(ranks_field="numNodes")
        roles.append((replicated, _patched(pod_set, patches.get(written.name, []))))
    return layouts.of_replicated_jobs(roles, mapping(runtime.get("template")), (*root, "template"))


def _needs_every_node(policy: Json) -> bool:
    frameworks = ("torch", "mpi", "jax", "xgboost")
    return any(policy.get(each) is not None for each in frameworks) and not dig(policy, "torch", "elasticPolicy")


def _is_trainer(replicated: Json) -> bool:
    return bool(dig(replicated, "template", "metadata", "labels", _STEP) == "trainer")


def _takes_nodes(replicated: Json, policy: Json) -> bool:
    """Whether a TrainJob's numNodes sizes it."""
    return _is_trainer(replicated) if policy.get("mpi") is None else string(replicated.get("name")) == _NODE


def _count(replicated: Json, policy: Json, job: Json) -> int | None:
    """The pods of one Job, which is all that Trainer's sums count of a replicated job."""
    asked = dig(job, "spec", "trainer", "numNodes")
    if asked is not None and _takes_nodes(replicated, policy):
        nodes = integer(asked)
        return max(nodes - 1, 1) if nodes is not None and dig(policy, "mpi", "runLauncherAsNode") is True else nodes
    if policy and _is_trainer(replicated):
        return integer(policy.get("numNodes"), 1)
    return integer(dig(replicated, "template", "spec", "parallelism"), 1)


def _resized(template: Json, resources: Json, merges: bool) -> Json:
    spec = mapping(template.get("spec"))
    containers = [
        each | {"resources": _merged(mapping(each.get("resources")), resources) if merges else resources}
        if each.get("name") == _NODE
        else each
        for _, each in mappings(spec.get("containers"))
    ]
    return template | {"spec": spec | {"containers": containers}}


def _merged(base: Json, patch: Json) -> Json:
    """Mappings merge key by key. The lists that bear on scheduling are replaced whole."""
    return base | {
        key: _merged(mapping(base.get(key)), value) if type(value) is dict else value
        for key, value in patch.items()
        if value is not None
    }


def _patched(pod_set: PodSet, patches: list[_TemplatePatch]) -> PodSet:
    labels, annotations, spec = dict(pod_set.labels), dict(pod_set.annotations), pod_set.spec
    origins: dict[str, Path] = {}
    for path, template, _ in patches:
        labels.update(mapping(dig(template, "metadata", "labels")))
        for key, value in mapping(dig(template, "metadata", "annotations")).items():
            annotations[key], origins[key] = value, (*path, "metadata", "annotations", key)
        spec = _merged(spec, {key: dig(template, "spec", key) for key in ("nodeSelector", "affinity", "tolerations")})
    return pod_set._replace(labels=labels, annotations=annotations, annotation_paths=origins, spec=spec)


def _pod_group(runtime: Json, root: Path, pod_sets: list[PodSet], job: Json) -> PodGroup | None:
    chosen = [
        gang_api
        for gang_api in (gang_apis.POD_GROUP, coscheduling.POD_GROUP)
        if dig(runtime, "podGroupPolicy", gang_api.scheduler) is not None
    ]
    if not chosen or not pod_sets:
        return None
    counts = [_count(each, mapping(runtime.get("mlPolicy")), job) for _, each in find(runtime, _JOBS[1:])]
    resources = generated.sum_of(zip(counts, [generated.stated_request(each.spec) for each in pod_sets], strict=True))
    minimum = Count("minMember", total(counts), ())
    gaps = generated.limits_left_out("Trainer", resources, pod_sets)
    if dig(job, *_PER_NODE, "limits"):
        gaps = [each._replace(path=(*_PER_NODE, "limits")) for each in gaps]
    queue, queue_path = _queue(runtime, root, job) if chosen[0].has_queues else ("", ())
    return generated.pod_group_of(
        pod_sets[0].subject.name, chosen[0], minimum, resources, (*root, "podGroupPolicy")
    )._replace(
        queue=queue,
        queue_path=queue_path,
        condition=_condition(chosen[0], pod_sets),
        gaps=gaps,
        lower=lambda most: Advice("Remove podGroupPolicy from the runtime, or let its jobs start together"),
    )


def _condition(gang_api: GangApi, pod_sets: list[PodSet]) -> str:
    """Trainer never sets schedulerName, and a PodGroup holds back only the pods of its own scheduler."""
    name = generated.scheduler_name_for(gang_api)
    return (
        ""
        if all(each.spec.get("schedulerName") == name for each in pod_sets)
        else f"{gang_api.title} schedules the pods"
    )


def _queue(runtime: Json, root: Path, job: Json) -> tuple[str, Path]:
    """From the JobSet's annotations, where the last to name one wins."""
    holders: list[tuple[Path, Json]] = [
        ((*root, "template", "metadata"), mapping(dig(runtime, "template", "metadata"))),
        *_job_set_metadata(job),
    ]
    for path, holder in reversed(holders):
        if queue := string(dig(holder, "annotations", volcano_keys.QUEUE_NAME)):
            return queue, (*path, "annotations", volcano_keys.QUEUE_NAME)
    return "", root


def _runtime_kind(kind: ClusterKind) -> Kind:
    return Kind(
        kind.api_version,
        kind.kind,
        _runtime,
        _SCHEDULERS,
        templates=((*_JOBS, "template", "spec", "template", "metadata"),),
        outer_metadata=(("spec", "template", "metadata"), (*_JOBS, "template", "metadata")),
        opt_in_fields=tuple(
            OptInField(each, ("spec",), "podGroupPolicy", is_declaration=True) for each in _SCHEDULERS[1:]
        ),
        run=RunIdentity(repeats=True, is_training_runtime=True),
        owner_tracing=OwnerTracing(),
        shows_pods=False,
    )


KINDS: tuple[Kind, ...] = (
    Kind(
        RUNTIMES.api_version,
        "TrainJob",
        _train_job,
        _SCHEDULERS,
        templates=((*_TEMPLATE_OVERRIDES, "metadata"),),
        # Only its runtime tells whether it is a gang.
        opt_in_fields=tuple(hint(each, ("spec",), "runtimeRef") for each in _SCHEDULERS),
        run=jobset.RUN,
        owner_tracing=OwnerTracing(),  # its pods lead to its JobSet, in which all is resolved
        has_finished=status.by_conditions,
        shows_pods=False,
    ),
    _runtime_kind(RUNTIMES),
    _runtime_kind(CLUSTER_RUNTIMES),
)
