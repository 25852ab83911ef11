"""Apache's SparkApplication, whose pods Spark's own builder makes from sparkConf."""

from webhook.core.base.shapes import Json, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.kinds import spark_conf, spark_sizes
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.spark_sizes import ROLES
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, RunIdentity
from webhook.core.model.podset import PodSet, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_OPERATOR = Operator("Apache's Spark operator", group_prefix="spark-")
_CONF = ("spec", "sparkConf")
_TEMPLATES = {role: ("spec", f"{role}Spec", "podTemplateSpec") for role in ROLES}
# A run that has succeeded or failed may still be restarted. These are the states that follow the last.
_ENDED = ("ResourceReleased", "TerminatedWithoutReleaseResources")


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    release = spark_sizes.release_of(dig(obj, "spec", "runtimeVersions", "sparkVersion"))
    conf = spark_sizes.as_read_by(release, mapping(dig(obj, *_CONF)))
    pod_sets = [_pod_set(obj, subject, conf, role) for role in ROLES]
    misspelt = spark_sizes.misspelt_sizes(conf, spark_sizes.SIZE_SETTINGS, _CONF)
    workload = Workload(subject, pod_sets, outer_metadata=[metadata_at(obj, ())], operator=_OPERATOR)
    return workload.noticing("suspicious-unit", "", misspelt)


def _language(spec: Json) -> str:
    if spec.get("jars"):
        return "Scala"
    if spec.get("pyFiles") or spec.get("mainClass") == "org.apache.spark.deploy.PythonRunner":
        return "Python"
    return "R" if spec.get("sparkRFiles") else "Scala"


def _pod_set(obj: Json, subject: Subject, conf: Json, role: str) -> PodSet:
    path = _TEMPLATES[role]
    template = mapping(dig(obj, *path))
    requests = spark_sizes.requests(conf, role, _language(mapping(obj.get("spec"))))
    spec = spark_conf.sized(mapping(template.get("spec")), role, requests | spark_sizes.device_requests(conf, role))
    pod_set = spark_conf.with_spark_conf(pod_set_of(subject, path, {"spec": spec}, 1, role), conf, _CONF)
    return spark_conf.over_template(pod_set, template, path, conf)


KINDS: tuple[Kind, ...] = (
    Kind(
        "spark.apache.org/v1",
        "SparkApplication",
        _extract,
        (YUNIKORN,),
        templates=tuple((*path, "metadata") for path in _TEMPLATES.values()),
        settings=(_CONF,),
        setting_prefixes=spark_conf.ANNOTATION_PREFIXES,
        run=RunIdentity(("spark-app-selector",)),
        has_finished=lambda obj: dig(obj, "status", "currentState", "currentStateSummary") in _ENDED,
        shows_pods=False,
    ),
)
