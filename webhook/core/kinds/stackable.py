"""Stackable's SparkApplication."""

from webhook.core.base.shapes import Json, dig, mapping, mappings
from webhook.core.base.subject import Subject
from webhook.core.kinds import status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.spark_conf import ANNOTATION_PREFIXES, ROLES, with_spark_conf
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, Run
from webhook.core.model.podset import PodSet, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_ALL_ROLES = ("job", *ROLES)
_OPERATOR = Operator("Stackable's operator", group_prefix="spark-")
_MAIN_CONTAINERS = ("spark", "spark-submit")
_VECTOR_AGENT = {"resources": {"requests": {"cpu": "250m", "memory": "128Mi"}}}


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    pod_sets = [_pod_set(subject, spec, role) for role in _ALL_ROLES if role in spec]
    return Workload(subject, pod_sets, strays=[metadata_at(obj, ())], operator=_OPERATOR)


def _pod_set(subject: Subject, spec: Json, role: str) -> PodSet:
    fields, conf = mapping(spec.get(role)), mapping(spec.get("sparkConf"))
    overrides = mapping(fields.get("podOverrides"))
    requests = {
        "cpu": conf.get(f"spark.kubernetes.{role}.request.cores") or dig(fields, "config", "resources", "cpu", "min"),
        "memory": dig(fields, "config", "resources", "memory", "limit"),
    }
    stated = {name: value for name, value in requests.items() if value is not None}
    containers = [{"resources": {"requests": stated}}]
    containers += [
        each for _, each in mappings(dig(overrides, "spec", "containers")) if each.get("name") not in _MAIN_CONTAINERS
    ]
    if dig(fields, "config", "logging", "enableVectorAgent") is True:
        containers.append(_VECTOR_AGENT)
    template = overrides | {"spec": mapping(overrides.get("spec")) | {"containers": containers}}
    pod_set = pod_set_of(subject, ("spec", role, "podOverrides"), template, 1, role)
    # The operator has defaults of its own, and sparkConf overrides what it derives from the limit.
    sized = pod_set.sized and stated == requests and f"spark.{role}.memory" not in conf
    pod_set = pod_set._replace(sized=sized, is_outsider=role not in ROLES)
    if pod_set.is_outsider:
        return pod_set
    return with_spark_conf(
        pod_set, {"spark.executor.instances": fields.get("replicas", 1)} | conf, ("spec", "sparkConf")
    )


KINDS = (
    Kind(
        "spark.stackable.tech/v1alpha1",
        "SparkApplication",
        _extract,
        (YUNIKORN,),
        templates=tuple(("spec", role, "podOverrides", "metadata") for role in _ALL_ROLES),
        settings=(("spec", "sparkConf"),),
        setting_prefixes=ANNOTATION_PREFIXES,
        run=Run(("spark-app-selector",)),
        has_finished=status.by_state("phase"),
        shows_pods=False,
    ),
)
