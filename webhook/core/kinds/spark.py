"""Kubeflow's SparkApplication and ScheduledSparkApplication."""

from functools import partial

from webhook.core.base.patterns import Pattern
from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.base.unrendered import UNKNOWN_VALUE
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds import spark_conf, spark_sizes, status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.operators import hand_over, named
from webhook.core.kinds.spark_conf import ROLES
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.groupjson import generated_group
from webhook.core.model.kind import Kind, Run, Switch
from webhook.core.model.podset import Generated, PodSet, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_MEMORY_FIELDS = ("memory", "memoryOverhead")
_OPERATOR = Operator("the Spark operator", "batchScheduler", group_prefix="spark-")
# The only sparkConf entries that the operator reads when it sizes its groups.
_READ_BY_OPERATOR = (
    "spark.executor.pyspark.memory",
    "spark.memory.offHeap.enabled",
    "spark.memory.offHeap.size",
)


def _extract(path: Pattern, obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(dig(obj, *path))
    written = mapping(spec.get("sparkConf"))
    from_fields = _conf_from_fields(spec, written)
    factor = (
        {}
        if spec.get("memoryOverheadFactor") is None
        else {"spark.kubernetes.memoryOverheadFactor": spec["memoryOverheadFactor"]}
    )
    conf = factor | written | from_fields
    labels = mapping(dig(obj, "metadata", "labels"))
    pod_sets = [_pod_set(subject, path, spec, conf, role, labels) for role in ROLES]
    chosen = string(spec.get("batchScheduler"))
    workload = Workload(subject, pod_sets, strays=[metadata_at(obj, ())], operator=_OPERATOR, chosen_scheduler=chosen)
    if chosen == YUNIKORN.name:
        # Memory that only sparkConf sets counts as none.
        seen = {f"spark.{role}.memory": 0 for role in ROLES if f"spark.{role}.memory" in written}
        seen |= {key: written[key] for key in _READ_BY_OPERATOR if key in written}
        workload = _generate(workload, spec, path, seen | factor | from_fields)
    if not any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets):
        return workload
    misspelt: list[Problem] = []
    for role in ROLES:
        misspelt += spark_sizes.misspelt_sizes(mapping(spec.get(role)), _MEMORY_FIELDS, (*path, role))
        names = (f"spark.{role}.{name}" for name in _MEMORY_FIELDS)
        misspelt += spark_sizes.misspelt_sizes(written, names, (*path, "sparkConf"))
    return workload._replace(misspelt=misspelt)


def _conf_from_fields(spec: Json, written: Json) -> Json:
    """The settings that the operator passes to spark-submit after sparkConf."""
    conf: Json = {}
    for role in ROLES:
        fields = mapping(spec.get(role))
        conf |= {f"spark.{role}.{name}": fields.get(name) for name in ("cores", *_MEMORY_FIELDS)}
        conf[f"spark.kubernetes.{role}.request.cores"] = fields.get("coreRequest")
    dynamic = mapping(spec.get("dynamicAllocation"))
    if dynamic.get("enabled") is True:
        conf |= {f"spark.dynamicAllocation.{name}": value for name, value in dynamic.items()}
    is_defaulted = "spark.executor.instances" not in written and dynamic.get("enabled") is not True
    conf["spark.executor.instances"] = mapping(spec.get("executor")).get("instances", 1 if is_defaulted else None)
    return {key: value for key, value in conf.items() if value is not None}


def _requests(spec: Json, conf: Json, role: str) -> Json:
    language = string(spec.get("type")) or "Scala"
    try:
        memory = f"{spark_sizes.memory_request(conf, role, language)}Mi"
    except spark_sizes.UnknownSizeError:
        memory = UNKNOWN_VALUE
    return {"cpu": spark_sizes.cpu_request(conf, role), "memory": memory}


def _placement(spec: Json, fields: Json) -> Json:
    selector = mapping(spec.get("nodeSelector")) | mapping(fields.get("nodeSelector"))
    return {
        "nodeSelector": selector,
        "tolerations": sequence(fields.get("tolerations")),
        "affinity": fields.get("affinity"),
    }


def _pod_spec(spec: Json, conf: Json, role: str) -> Json:
    fields = mapping(spec.get(role))
    base = mapping(dig(fields, "template", "spec"))
    requests = _requests(spec, conf, role) | spark_sizes.device_requests(conf, role)
    if gpu := string(dig(fields, "gpu", "name")):
        requests[gpu] = dig(fields, "gpu", "quantity")
    containers = [container for _, container in mappings(base.get("containers"))]
    # Spark takes over the container of its own name, else the first.
    main = next(
        (each for each in containers if each.get("name") == f"spark-kubernetes-{role}"),
        (containers or [{}])[0],
    )
    resources = mapping(main.get("resources"))
    placement = _placement(spec, fields)
    return base | {
        "containers": [
            {"resources": resources | {"requests": mapping(resources.get("requests")) | requests}},
            *(container for container in containers if container is not main),
            *sequence(fields.get("sidecars")),
        ],
        "initContainers": sequence(base.get("initContainers")) + sequence(fields.get("initContainers")),
        "nodeSelector": mapping(base.get("nodeSelector")) | placement["nodeSelector"],
        "tolerations": sequence(base.get("tolerations")) + placement["tolerations"],
        "affinity": base.get("affinity") or placement["affinity"],
    }


def _pod_set(subject: Subject, path: Path, spec: Json, conf: Json, role: str, labels: Json) -> PodSet:
    fields, where = mapping(spec.get(role)), (*path, role)
    pod_set = pod_set_of(subject, where, {"metadata": fields, "spec": _pod_spec(spec, conf, role)}, 1, role)
    pod_set = pod_set._replace(metadata_path=where, labels=labels | pod_set.labels)
    pod_set = spark_conf.with_spark_conf(pod_set, conf, (*path, "sparkConf"))
    inherited, holder = mapping(dig(fields, "template", "metadata")), (*where, "template", "metadata", "annotations")
    pod_set = spark_conf.with_defaults(pod_set, mapping(inherited.get("annotations")), holder)
    has_file = f"spark.kubernetes.{role}.podTemplateFile" in conf
    return pod_set._replace(
        labels=mapping(inherited.get("labels")) | pod_set.labels,
        sized=pod_set.sized and not has_file,
        has_hidden_metadata=has_file,
    )


def _generate(workload: Workload, spec: Json, path: Path, conf: Json) -> Workload:
    queue = dig(spec, "batchSchedulerOptions", "queue")
    groups, pod_sets = [], []
    for pod_set in workload.pod_sets:
        role, name = pod_set.name, _OPERATOR.group_prefix + pod_set.name
        members = 1 if role == "driver" else spark_sizes.executor_count(conf)
        if members is None or members > 0:
            request = pod_request({"containers": [{"resources": {"requests": _requests(spec, conf, role)}}]})
            groups.append(generated_group(name, members, request, _placement(spec, mapping(spec.get(role)))))
        labels = pod_set.labels | ({keys.QUEUE_LABEL: queue} if queue else {})
        pod_sets.append(named(pod_set, name)._replace(labels=labels))
    origins = tuple(pod_set.path for pod_set in pod_sets)
    generated = Generated(_OPERATOR.name, "the initial executors", groups, origins, (groups[0]["name"],))
    return hand_over(workload._replace(pod_sets=pod_sets), generated, path, first=1)


def _kind(name: str, spec: Pattern) -> Kind:
    return Kind(
        "sparkoperator.k8s.io/v1beta2",
        name,
        partial(_extract, spec),
        (YUNIKORN,),
        templates=tuple((*spec, role, *inner) for role in ROLES for inner in ((), ("template", "metadata"))),
        settings=((*spec, "sparkConf"),),
        setting_prefixes=spark_conf.ANNOTATION_PREFIXES,
        switches=(Switch(YUNIKORN, spec, "batchScheduler", YUNIKORN.name),),
        shows_pods=False,
    )


KINDS = (
    _kind("SparkApplication", ("spec",))._replace(
        run=Run(("spark-app-selector",)),
        has_finished=status.by_state("applicationState", "state"),
        recognize=spark_conf.recognize,
        recognized_by=(spark_conf.ROLE_LABEL,),
    ),
    _kind("ScheduledSparkApplication", ("spec", "template"))._replace(run=Run(repeats=True)),
)
