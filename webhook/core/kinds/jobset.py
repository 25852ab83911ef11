"""JobSet."""

from webhook.core.base.patterns import EACH_ITEM, find
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, product, string
from webhook.core.base.subject import Subject
from webhook.core.kinds import layouts, status
from webhook.core.kinds.builtin import job_pod_count, metadata_at, without_finished_pods
from webhook.core.kinds.podgroups import annotated_minimum
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, RunIdentity
from webhook.core.model.owner_tracing import Headcount, Owner, Ownership, OwnerTracing, count_at, label_of
from webhook.core.model.podset import AT_ONCE, PodSet, StartOrder, pod_set_of
from webhook.core.model.workload import JobOfRole, Workload
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_API_VERSION = "jobset.x-k8s.io/v1alpha2"
_JOBS = ("spec", "replicatedJobs", EACH_ITEM)
_ATTEMPT = "jobset.sigs.k8s.io/restart-attempt"
RUN: RunIdentity = RunIdentity(
    (_ATTEMPT,),
    is_several=lambda obj: bool(dig(obj, "spec", "failurePolicy", "maxRestarts")),
)


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    found = roles(subject, obj)
    outer_metadata = [metadata_at(obj, ()), *find(obj, (*_JOBS, "template", "metadata"))]
    parts = [
        part
        for job, pod_set in found
        if (part := one_job(pod_set, job_pod_count(mapping(dig(job, "template", "spec"))), job_metadata(job, pod_set)))
    ]
    pod_sets = layouts.of_replicated_jobs(found, obj, ())
    return Workload(subject, pod_sets, outer_metadata=outer_metadata, parts=parts)


def job_metadata(replicated: Json, role: PodSet) -> tuple[Path, Json]:
    return (*role.path[:-2], "metadata"), mapping(dig(replicated, "template", "metadata"))


def one_job(role: PodSet, count: int | None, metadata: tuple[Path, Json]) -> JobOfRole | None:
    """Volcano reads its minimum from the pods' direct owner, so each Job is a gang by itself."""
    annotations = mapping(metadata[1].get("annotations"))
    if volcano_keys.GROUP_MIN_MEMBER not in annotations or VOLCANO.joined(role) or role.replicas == 0:
        return None
    pod_set = role._replace(replicas=count, initial_replicas=count, start=AT_ONCE)
    where = (*metadata[0], "annotations")
    return JobOfRole(pod_set, annotated_minimum(pod_set, annotations, where, is_scalable=False))


def roles(subject: Subject, obj: Json, root: Path = ()) -> list[tuple[Json, PodSet]]:
    """Each replicated job, with its pods. `root` is where the JobSet stands in the subject."""
    is_in_order = dig(obj, "spec", "startupPolicy", "startupPolicyOrder") == "InOrder"
    found: list[tuple[Json, PodSet]] = []
    for path, job in find(obj, _JOBS):
        spec = mapping(dig(job, "template", "spec"))
        replicas = product(integer(job.get("replicas"), 1), job_pod_count(spec))
        start = StartOrder(after=(found[-1][1].name,)) if is_in_order and found else _dependencies(job)
        where, name = (*root, *path, "template", "spec", "template"), string(job.get("name"))
        found.append((job, pod_set_of(subject, where, mapping(spec.get("template")), replicas, name, start)))
    return found


def _dependencies(job: Json) -> StartOrder:
    awaited = [
        (string(each.get("name")), each.get("status") == "Complete") for _, each in mappings(job.get("dependsOn"))
    ]
    return StartOrder(
        after=tuple(name for name, must_end in awaited if not must_end),
        after_finished=tuple(name for name, must_end in awaited if must_end),
    )


def _trace(metadata: Json) -> Ownership | None:
    """Releases before 0.9 write no uid."""
    name, uid, role = [
        label_of(metadata, f"jobset.sigs.k8s.io/{key}") for key in ("jobset-name", "jobset-uid", "replicatedjob-name")
    ]
    return Ownership(Owner(_API_VERSION, "JobSet", name, uid), role) if name and role else None


def _headcounts(obj: Json, job: Json, ownership: Ownership) -> dict[str, Headcount]:
    """Its status counts whole Jobs, so only `job`, which is one of them, shows single pods."""
    states = {string(each.get("name")): each for _, each in mappings(dig(obj, "status", "replicatedJobsStatus"))}
    restarts = count_at(obj, "status", "restarts")
    # A restart is recorded together with the counts of the attempt that failed.
    is_outdated = restarts > 0 and any(count_at(each, "failed") for each in states.values())
    if is_outdated or dict(ownership.run)[_ATTEMPT] != str(restarts):
        return {}
    of_job = _trace(metadata_at(job, ("spec", "template"))[1])
    counts: dict[str, Headcount] = {}
    for _, replicated in find(obj, _JOBS):
        name = string(replicated.get("name"))
        state, spec = states.get(name, {}), mapping(dig(replicated, "template", "spec"))
        each = job_pod_count(spec) or 0
        ended, present = count_at(state, "succeeded") * each, count_at(state, "active") * each
        # A Job is ready once `each` pods are ready or have succeeded. One of several waves then stays so with no pod.
        is_running = count_at(state, "ready") * each > 0 and count_at(spec, "completions") <= each
        if of_job and of_job.role == name:
            ended += each - max(job_pod_count(mapping(without_finished_pods(job, ownership).get("spec"))) or 0, 0)
            if active := count_at(job, "status", "active"):
                present = max(present - each, 0) + active
            is_running = is_running or count_at(job, "status", "ready") > 0
        counts[name.lower()] = Headcount(ended, present, is_running)
    return counts


KINDS: tuple[Kind, ...] = (
    Kind(
        _API_VERSION,
        "JobSet",
        _extract,
        (YUNIKORN, VOLCANO),
        templates=((*_JOBS, "template", "spec", "template", "metadata"),),
        outer_metadata=((*_JOBS, "template", "metadata"),),
        run=RUN,
        owner_tracing=OwnerTracing(
            _trace,
            is_indirect=True,
            headcounts=_headcounts,
            needs_controller=lambda obj: True,
            unshared_selectors=(layouts.NAMESPACED_JOB,),
            peer_labels=lambda obj, ownership: {"jobset.sigs.k8s.io/jobset-name": ownership.owner.name},
        ),
        has_finished=status.by_conditions,
    ),
)
