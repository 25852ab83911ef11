"""Stackable's SparkApplication."""

from webhook.core.base.shapes import Json, dig, mapping, mappings
from webhook.core.base.subject import Subject
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.spark import ROLES, apply_spark_conf
from webhook.core.model.context import Context
from webhook.core.model.workload import PodSet, Workload

_MAIN_CONTAINERS = ("spark", "spark-submit")
_VECTOR_AGENT = {"resources": {"requests": {"cpu": "250m", "memory": "128Mi"}}}


def application(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    workload = Workload(subject, [_pod_set(subject, spec, role) for role in ("job", *ROLES) if role in spec])
    workload.strays.append(metadata_at(obj, ()))
    return workload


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
    pod_set = PodSet(subject, ("spec", role, "podOverrides"), template, 1, role)
    # The operator has defaults of its own, and sparkConf overrides what it derives from the limit.
    pod_set.sized = pod_set.sized and stated == requests and f"spark.{role}.memory" not in conf
    if role in ROLES:
        apply_spark_conf(pod_set, {"spark.executor.instances": fields.get("replicas", 1)} | conf, ("spec", "sparkConf"))
    return pod_set
