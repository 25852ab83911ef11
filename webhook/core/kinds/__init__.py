"""Object -> Workload. One file per family of kinds; FAMILIES is the registry."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from webhook.core.base.shapes import Json, mapping, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.workload import Workload

Extractor = Callable[[Json, Subject, Context], Workload]


class Family(NamedTuple):
    group: str
    kinds: tuple[str, ...]
    extractor: str  # module.function, imported on first use to keep start-up short
    scheduler: str = "yunikorn"  # the chart's switch for it


FAMILIES = (
    Family("", ("Pod",), "builtin.pod"),
    Family("apps", ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "builtin.controller"),
    Family("batch", ("Job", "CronJob"), "builtin.controller"),
    Family("jobset.x-k8s.io", ("JobSet",), "jobset.job_set"),
    Family("sparkoperator.k8s.io", ("SparkApplication", "ScheduledSparkApplication"), "spark.application"),
    Family("spark.stackable.tech", ("SparkApplication",), "stackable.application"),
    Family("ray.io", ("RayCluster", "RayJob"), "ray.cluster"),
    Family(
        "kubeflow.org",
        ("PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob", "MXJob"),
        "kubeflow.training_job",
    ),
    Family("batch.volcano.sh", ("Job", "CronJob"), "volcano_job.job", "volcano"),
    Family("scheduling.volcano.sh", ("PodGroup",), "podgroups.volcano", "volcano"),
    Family("scheduling.x-k8s.io", ("PodGroup",), "podgroups.coscheduling", "coscheduling"),
    Family("scheduling.sigs.k8s.io", ("PodGroup",), "podgroups.coscheduling", "coscheduling"),
    Family("scheduling.k8s.io", ("PodGroup",), "podgroups.kubernetes", "kubernetes"),
)
KINDS = {(family.group, kind): family.extractor for family in FAMILIES for kind in family.kinds}
# What these own is a new application, and is judged as one.
_STARTERS = ("CronJob", "SparkApplication", "ScheduledSparkApplication", "PodGroup")
_CHECKED_OWNERS = {key for key in KINDS if key[1] not in _STARTERS}
_POD_GROUP_OWNERS = {key for key in _CHECKED_OWNERS if KINDS[key].startswith(("builtin.", "volcano_job."))}
_loaded: dict[str, Extractor] = {}


def group_and_kind(obj: Json) -> tuple[str, str]:
    return string(obj.get("apiVersion")).rpartition("/")[0], string(obj.get("kind"))


def identify(obj: Json, subject: Subject) -> Subject:
    metadata = mapping(obj.get("metadata"))
    subject.written = obj
    subject.kind = string(obj.get("kind"))
    subject.name = string(metadata.get("name") or metadata.get("generateName"))
    subject.namespace = string(metadata.get("namespace")) or subject.namespace
    if owners := metadata.get("ownerReferences"):
        # The PodGroup that an operator makes is the first sight of its Volcano gang.
        checked = _POD_GROUP_OWNERS if subject.kind == "PodGroup" else _CHECKED_OWNERS
        subject.joins_owner = any(group_and_kind(owner) in checked for _, owner in mappings(owners))
    if keys.IGNORE in (annotations := mapping(metadata.get("annotations"))):
        _ignore(subject, annotations)
    return subject


def _ignore(subject: Subject, annotations: Json) -> None:
    subject.ignored |= frozenset(string(annotations[keys.IGNORE]).replace(",", " ").split())


def extract(obj: Json, subject: Subject, context: Context) -> Workload | None:
    """None for a kind that is not registered."""
    name = KINDS.get(group_and_kind(obj))
    if name is None:
        return None
    if name not in _loaded:
        module, function = name.split(".")
        _loaded[name] = getattr(import_module(f"{__name__}.{module}"), function)
    workload = _loaded[name](obj, identify(obj, subject), context)
    subject.joins_application = subject.joins_owner
    for pod_set in workload.pod_sets:
        subject.joins_application |= subject.kind == "Pod" and pod_set.labels.get(keys.SPARK_ROLE) == "executor"
        if keys.IGNORE in pod_set.annotations:
            _ignore(subject, pod_set.annotations)
        # A RayJob's submitter gets the cluster's groups, but not the label.
        is_submitter = pod_set.group_name == "submittergroup" and "headgroup" in pod_set.annotation(keys.TASK_GROUPS)
        workload.by_kuberay |= is_submitter or keys.RAY_NODE in pod_set.labels
    return workload
