"""Stackable's SparkApplication."""

from array import array
from typing import Any

from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import MEBIBYTE
from webhook.core.kinds import spark_sizes, status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.spark_conf import ANNOTATION_PREFIXES, with_spark_conf
from webhook.core.kinds.spark_sizes import ROLES
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, RunIdentity
from webhook.core.model.podset import PodSet, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_ALL_ROLES = ("job", *ROLES)
_OPERATOR = Operator("Stackable's operator", group_prefix="spark-")
_MAIN_CONTAINERS = ("spark", "spark-submit")
_VECTOR_AGENT = {"resources": {"requests": {"cpu": "250m", "memory": "128Mi"}}}
_LEAST_OVERHEAD = 384
_EXACT_CPU_SINCE = (24, 7)


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    pod_sets = [_pod_set(subject, spec, role) for role in _ALL_ROLES if role in spec]
    return Workload(subject, pod_sets, outer_metadata=[metadata_at(obj, ())], operator=_OPERATOR)


def _pod_set(subject: Subject, spec: Json, role: str) -> PodSet:
    fields, conf = mapping(spec.get(role)), _conf(spec)
    overrides = mapping(fields.get("podOverrides"))
    requests = _requests(spec, conf, role)
    stated = {name: value for name, value in requests.items() if value is not None}
    containers = [{"resources": {"requests": stated}}]
    containers += [
        each for _, each in mappings(dig(overrides, "spec", "containers")) if each.get("name") not in _MAIN_CONTAINERS
    ]
    if dig(fields, "config", "logging", "enableVectorAgent") is True:
        containers.append(_VECTOR_AGENT)
    template = overrides | {"spec": mapping(overrides.get("spec")) | {"containers": containers}}
    pod_set = pod_set_of(subject, ("spec", role, "podOverrides"), template, 1, role)
    # The operator has defaults of its own.
    sized = pod_set.sized and stated == requests
    pod_set = pod_set._replace(sized=sized, is_outsider=role not in ROLES)
    if pod_set.is_outsider:
        return pod_set
    # Without replicas, Spark's own default holds.
    counted = {} if fields.get("replicas") is None else {"spark.executor.instances": fields["replicas"]}
    return with_spark_conf(pod_set, counted | conf, ("spec", "sparkConf"))


def _conf(spec: Json) -> Json:
    release = spark_sizes.release_of(dig(spec, "sparkImage", "productVersion"))
    return spark_sizes.as_read_by(release, mapping(spec.get("sparkConf")))


def _requests(spec: Json, conf: Json, role: str) -> Json:
    resources, image = dig(spec, role, "config", "resources"), mapping(spec.get("sparkImage"))
    cpu, limit = dig(resources, "cpu", "min"), dig(resources, "memory", "limit")
    if role not in ROLES:
        return {"cpu": cpu, "memory": limit}
    platform = spark_sizes.release_of(
        image.get("stackableVersion") or string(image.get("custom")).partition("-stackable")[2]
    )
    # Builds of the main branch are numbered 0.0.0.
    if platform and (0, 0) < platform < _EXACT_CPU_SINCE and (nanos := quantity.parse_or_none(string(cpu))):
        cpu = quantity.whole_units(nanos)
    return {
        "cpu": conf.get(f"spark.kubernetes.{role}.request.cores") or cpu,
        "memory": _memory(spec, conf, role, limit),
    }


def _memory(spec: Json, conf: Json, role: str, limit: Any) -> Any:
    """The operator takes an overhead off the limit to get the heap. Spark adds back only its least one, as the
    operator sets the factor to 0.
    """
    is_java, nanos = bool(spec.get("mainClass")), quantity.parse_or_none(string(limit))
    language = "Java" if is_java else "Python"
    derived: Json = {"spark.kubernetes.memoryOverheadFactor": 0}
    whole = quantity.whole_units(nanos or 0) // MEBIBYTE
    if 0 < whole < 2**32:  # the operator holds it in 32 bits
        overhead = max(_LEAST_OVERHEAD, whole - _without_overhead(whole, 0.1 if is_java else 0.4))
        derived[f"spark.{role}.memory"] = whole if whole < _LEAST_OVERHEAD else whole - overhead
    elif f"spark.{role}.memory" not in conf:
        return limit
    return spark_sizes.requests(derived | conf, role, language)["memory"]


def _without_overhead(mebibytes: int, factor: float) -> int:
    return int(_single(mebibytes * _single(1 / _single(1 + _single(factor)))))


def _single(number: float) -> float:
    """The operator reckons in single precision."""
    return array("f", [number])[0]


KINDS: tuple[Kind, ...] = (
    Kind(
        "spark.stackable.tech/v1alpha1",
        "SparkApplication",
        _extract,
        (YUNIKORN,),
        templates=tuple(("spec", role, "podOverrides", "metadata") for role in _ALL_ROLES),
        settings=(("spec", "sparkConf"),),
        setting_prefixes=ANNOTATION_PREFIXES,
        run=RunIdentity(("spark-app-selector",)),
        has_finished=status.by_state("phase"),
        shows_pods=False,
    ),
)
