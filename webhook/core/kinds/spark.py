"""Kubeflow's SparkApplication and ScheduledSparkApplication."""

from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds import spark_sizes
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.generated import generated_group
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.workload import Generated, PodSet, Workload
from webhook.core.schedulers.yunikorn.taskgroups import UNKNOWN_VALUE

ROLES = ("driver", "executor")
_MEMORY_FIELDS = ("memory", "memoryOverhead")
_SOME_APP_ID = "spark-0000"
_OPERATOR = "the Spark operator"
# The only sparkConf entries that the operator reads when it sizes its groups.
_READ_BY_OPERATOR = (
    "spark.executor.pyspark.memory",
    "spark.memory.offHeap.enabled",
    "spark.memory.offHeap.size",
)


def application(obj: Json, subject: Subject, context: Context) -> Workload:
    path: Path = ("spec", "template") if subject.kind == "ScheduledSparkApplication" else ("spec",)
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
    workload = Workload(subject, [_pod_set(subject, path, spec, conf, role, labels) for role in ROLES])
    workload.strays.append(metadata_at(obj, ()))
    if spec.get("batchScheduler") == "yunikorn":
        # Memory that only sparkConf sets counts as none.
        seen = {f"spark.{role}.memory": 0 for role in ROLES if f"spark.{role}.memory" in written}
        seen |= {key: written[key] for key in _READ_BY_OPERATOR if key in written}
        _generate(workload, spec, path, seen | factor | from_fields)
    if any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets):
        for role in ROLES:
            workload.misspelt += spark_sizes.misspelt_sizes(mapping(spec.get(role)), _MEMORY_FIELDS, (*path, role))
            names = (f"spark.{role}.{name}" for name in _MEMORY_FIELDS)
            workload.misspelt += spark_sizes.misspelt_sizes(written, names, (*path, "sparkConf"))
    return workload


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


def with_prefix(conf: Json, prefix: str) -> Json:
    return {key[len(prefix) :]: value for key, value in conf.items() if key.startswith(prefix)}


def apply_spark_conf(pod_set: PodSet, conf: Json, conf_path: Path) -> None:
    """Add what Spark itself puts on a driver or executor pod."""
    prefix = f"spark.kubernetes.{pod_set.name}."
    pod_set.has_own_app_id = True
    if pod_set.name == "executor":
        pod_set.count = spark_sizes.executor_count(conf, at_most=True)
        pod_set.initial_count = spark_sizes.executor_count(conf)
    pod_set.labels = with_prefix(conf, prefix + "label.") | pod_set.labels
    for key, value in with_prefix(conf, prefix + "annotation.").items():
        if key not in pod_set.annotations:
            pod_set.overwrite(key, value, (*conf_path, f"{prefix}annotation.{key}"))
    selector = with_prefix(conf, "spark.kubernetes.node.selector.") | with_prefix(conf, prefix + "node.selector.")
    pod_set.spec = pod_set.spec | {"nodeSelector": selector | mapping(pod_set.spec.get("nodeSelector"))}
    pod_set.labels, pod_set.annotations = _with_ids(pod_set.labels), _with_ids(pod_set.annotations)
    if pod_set.app_id == _SOME_APP_ID:
        # That is the id which Spark gives anyway, and no other application has it.
        pod_set.labels = pod_set.labels | dict.fromkeys((keys.APP_ID, *keys.APP_ID_LABELS))
        pod_set.annotations = pod_set.annotations | {keys.APP_ID: None}


def _with_ids(values: Json) -> Json:
    """Spark fills these in itself, after admission has seen the application. The lengths stay, and so do positions."""
    return {
        key: value.replace("{{APP_ID}}", _SOME_APP_ID).replace("{{EXECUTOR_ID}}", "0" * 15)
        if type(value) is str
        else value
        for key, value in values.items()
    }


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
    fields = mapping(spec.get(role))
    pod_set = PodSet(subject, (*path, role), {"metadata": fields, "spec": _pod_spec(spec, conf, role)}, 1, role)
    pod_set.metadata_path = pod_set.path
    pod_set.labels = labels | pod_set.labels
    apply_spark_conf(pod_set, conf, (*path, "sparkConf"))
    inherited = mapping(dig(fields, "template", "metadata"))
    pod_set.labels = mapping(inherited.get("labels")) | pod_set.labels
    for key, value in mapping(inherited.get("annotations")).items():
        if key not in pod_set.annotations:
            pod_set.overwrite(key, value, (*pod_set.path, "template", "metadata", "annotations", key))
    if f"spark.kubernetes.{role}.podTemplateFile" in conf:
        pod_set.sized = False
        pod_set.has_hidden_metadata = True
    return pod_set


def _generate(workload: Workload, spec: Json, path: Path, conf: Json) -> None:
    groups = []
    for pod_set in workload.pod_sets:
        role, name = pod_set.name, f"spark-{pod_set.name}"
        members = 1 if role == "driver" else spark_sizes.executor_count(conf)
        if members is None or members > 0:
            request = pod_request({"containers": [{"resources": {"requests": _requests(spec, conf, role)}}]})
            groups.append(generated_group(name, members, request, _placement(spec, mapping(spec.get(role)))))
        pod_set.overwrite(keys.TASK_GROUP_NAME, name, pod_set.path)
        if queue := dig(spec, "batchSchedulerOptions", "queue"):
            pod_set.labels = pod_set.labels | {keys.QUEUE_LABEL: queue}
    generated = Generated(
        _OPERATOR, "the initial executors", groups, tuple(pod_set.path for pod_set in workload.pod_sets)
    )
    workload.hand_over(_OPERATOR, generated, path, workload.pod_sets[:1])
