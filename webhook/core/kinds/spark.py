"""Kubeflow's SparkApplication and ScheduledSparkApplication."""

from collections.abc import Iterator
from functools import partial

from webhook.core.base.patterns import Pattern
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import quote
from webhook.core.k8s.pods import pod_request
from webhook.core.kinds import generated, spark_conf, spark_podgroup, spark_sizes, status
from webhook.core.kinds.builtin import metadata_at
from webhook.core.kinds.operators import hand_over, named
from webhook.core.kinds.spark_sizes import MEMORY_FIELDS, ROLES
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, OptInField, RunIdentity, hint
from webhook.core.model.podset import AT_ONCE, GeneratedGroups, PodSet, pod_set_of
from webhook.core.model.workload import Operator, Workload
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.core.schedulers.yunikorn.taskgroup_json import generated_group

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
    release = spark_sizes.release_of(spec.get("sparkVersion"))
    conf = spark_sizes.as_read_by(release, factor | written | from_fields)
    labels = mapping(dig(obj, "metadata", "labels"))
    pod_sets = [_pod_set(subject, path, spec, conf, role, labels) for role in ROLES]
    chosen = string(spec.get("batchScheduler"))
    workload = Workload(
        subject, pod_sets, outer_metadata=[metadata_at(obj, ())], operator=_OPERATOR, chosen_scheduler=chosen
    )
    if chosen == YUNIKORN.name:
        # Memory that only sparkConf sets counts as none.
        seen = {f"spark.{role}.memory": 0 for role in ROLES if f"spark.{role}.memory" in written}
        seen |= {key: written[key] for key in _READ_BY_OPERATOR if key in written}
        workload = _generate(workload, spec, path, seen | factor | from_fields)
    workload = workload._replace(pod_group=spark_podgroup.pod_group(workload, spec, path))
    if not any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets):
        return workload
    return workload.noticing("suspicious-unit", "", _misspelt(spec, path, release, chosen == YUNIKORN.name))


def _misspelt(spec: Json, path: Path, release: spark_sizes.Release | None, is_generated: bool) -> Iterator[Problem]:
    conf = spark_sizes.as_read_by(release, mapping(spec.get("sparkConf")))
    yield from spark_sizes.misspelt_sizes(conf, spark_sizes.SIZE_SETTINGS, (*path, "sparkConf"))
    for role in ROLES:
        # To size its groups the operator reads these itself: it takes no Gi under any release, and no bare number.
        fields = spark_sizes.as_read_by(None if is_generated else release, mapping(spec.get(role)))
        yield from spark_sizes.misspelt_sizes(fields, MEMORY_FIELDS, (*path, role))
        for name in MEMORY_FIELDS if is_generated else ():
            if (text := string(fields.get(name))).isdecimal():
                where, fault = (*path, role, name), f"{name} {quote(text)} has no unit"
                outcome = f"{_OPERATOR.name} would fail to submit the application"
                yield Problem(where, fault, "Add m, for MiB", fix("set", where, f"{text}m"), outcome=outcome)


def _conf_from_fields(spec: Json, written: Json) -> Json:
    """The settings that the operator passes to spark-submit after sparkConf."""
    conf: Json = {}
    for role in ROLES:
        fields = mapping(spec.get(role))
        conf |= {f"spark.{role}.{name}": fields.get(name) for name in ("cores", *MEMORY_FIELDS)}
        conf[f"spark.kubernetes.{role}.request.cores"] = fields.get("coreRequest")
    dynamic = mapping(spec.get("dynamicAllocation"))
    if dynamic.get("enabled") is True:
        conf |= {f"spark.dynamicAllocation.{name}": value for name, value in dynamic.items()}
    is_defaulted = "spark.executor.instances" not in written and dynamic.get("enabled") is not True
    conf["spark.executor.instances"] = mapping(spec.get("executor")).get("instances", 1 if is_defaulted else None)
    return {key: value for key, value in conf.items() if value is not None}


def _requests(spec: Json, conf: Json, role: str) -> Json:
    return spark_sizes.requests(conf, role, string(spec.get("type")) or "Scala")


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
    base, placement = spark_conf.sized(base, role, requests), _placement(spec, fields)
    return base | {
        "containers": base["containers"] + sequence(fields.get("sidecars")),
        "initContainers": sequence(base.get("initContainers")) + sequence(fields.get("initContainers")),
        "nodeSelector": mapping(base.get("nodeSelector")) | mapping(spec.get("nodeSelector")),
        "tolerations": sequence(base.get("tolerations")) + placement["tolerations"],
        "affinity": base.get("affinity") or placement["affinity"],
        "priorityClassName": fields.get("priorityClassName") or base.get("priorityClassName"),
    }


def _pod_set(subject: Subject, path: Path, spec: Json, conf: Json, role: str, labels: Json) -> PodSet:
    fields, where = mapping(spec.get(role)), (*path, role)
    pod_set = pod_set_of(subject, where, {"metadata": fields, "spec": _pod_spec(spec, conf, role)}, 1, role)
    pod_set = pod_set._replace(metadata_path=where, labels=labels | pod_set.labels)
    pod_set = spark_conf.with_spark_conf(pod_set, conf, (*path, "sparkConf"))
    # The operator's webhook sets the role's own last, over Spark's settings, which go over the template.
    selector = pod_set.spec["nodeSelector"] | mapping(fields.get("nodeSelector"))
    pod_set = pod_set._replace(spec=pod_set.spec | {"nodeSelector": selector})
    if scheduler := string(spec.get("batchScheduler") or fields.get("schedulerName")):
        pod_set = generated.scheduled_by(scheduler, pod_set)
    if spec.get("mode") == "client":
        pod_set = pod_set._replace(start=AT_ONCE)
    return spark_conf.over_template(pod_set, mapping(fields.get("template")), (*where, "template"), conf)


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
    written = GeneratedGroups(_OPERATOR.name, "the initial executors", groups, origins, (groups[0]["name"],))
    return hand_over(workload._replace(pod_sets=pod_sets), written, path, first=1)


def _kind(name: str, spec: Pattern) -> Kind:
    return Kind(
        "sparkoperator.k8s.io/v1beta2",
        name,
        partial(_extract, spec),
        (YUNIKORN, VOLCANO, COSCHEDULING),
        templates=tuple((*spec, role, *inner) for role in ROLES for inner in ((), ("template", "metadata"))),
        settings=((*spec, "sparkConf"),),
        setting_prefixes=spark_conf.ANNOTATION_PREFIXES,
        opt_in_fields=(
            OptInField(YUNIKORN, spec, "batchScheduler", YUNIKORN.name),
            hint(VOLCANO, spec, "batchScheduler", VOLCANO.name),
            hint(COSCHEDULING, spec, "batchScheduler"),
        ),
        shows_pods=False,
    )


KINDS: tuple[Kind, ...] = (
    _kind("SparkApplication", ("spec",))._replace(
        run=RunIdentity(("spark-app-selector",)),
        has_finished=status.by_state("applicationState", "state"),
        recognize=spark_conf.recognize,
        recognized_by=(spark_conf.ROLE_LABEL,),
    ),
    _kind("ScheduledSparkApplication", ("spec", "template"))._replace(run=RunIdentity(repeats=True)),
)
