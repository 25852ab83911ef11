"""Pods, and Kubernetes' own controllers."""

from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.workload import PodSet, Workload


def pod(obj: Json, subject: Subject, context: Context) -> Workload:
    pod_set = PodSet(subject, (), obj, 1)
    pod_set.has_own_app_id = not subject.final and _is_spark_template(pod_set)
    return Workload(subject, [pod_set])


def _is_spark_template(pod_set: PodSet) -> bool:
    """A file for spark-submit, which adds the image, the resources and an application id."""
    containers = [container for _, container in mappings(pod_set.spec.get("containers"))]
    return (
        not all(container.get("image") for container in containers)
        or any(string(container.get("name")).startswith("spark-kubernetes-") for container in containers)
        or (not pod_set.sized and (not containers or pod_set.group_name.startswith("spark")))
    )


def job_pod_count(spec: Json) -> int | None:
    parallelism = integer(spec.get("parallelism"), 1)
    completions = integer(spec.get("completions"), parallelism)
    return None if parallelism is None or completions is None else min(parallelism, completions)


def metadata_at(obj: Json, path: Path) -> tuple[Path, Json]:
    return (*path, "metadata"), mapping(dig(obj, *path, "metadata"))


def controller(obj: Json, subject: Subject, context: Context) -> Workload:
    owner: Path = ("spec", "jobTemplate") if subject.kind == "CronJob" else ()
    spec = mapping(dig(obj, *owner, "spec"))
    # Where there are no replicas, the nodes or an autoscaler decide.
    count = job_pod_count(spec) if subject.kind in ("Job", "CronJob") else integer(spec.get("replicas"))
    pod_set = PodSet(subject, (*owner, "spec", "template"), mapping(spec.get("template")), count)
    workload = Workload(subject, [pod_set])
    workload.strays = [metadata_at(obj, path) for path in dict.fromkeys(((), owner))]
    annotations = mapping(dig(obj, *owner, "metadata", "annotations"))
    # Volcano makes no PodGroup for pods that already name one.
    if keys.GROUP_MIN_MEMBER in annotations and pod_set.annotations.keys().isdisjoint(keys.VOLCANO_GROUP_NAMES):
        from webhook.core.kinds.podgroups import annotated_minimum  # rare, and start-up counts

        workload.pod_group = annotated_minimum(pod_set, annotations, (*owner, "metadata", "annotations"))
    return workload
