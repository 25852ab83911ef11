"""The PodGroup that Kubeflow's Spark operator makes. Its minMember is 1, so only minResources guards the whole."""

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, integer, mapping, string
from webhook.core.base.text import listing, plain, plural
from webhook.core.base.unrendered import is_template
from webhook.core.k8s import quantity
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.k8s.resources import (
    MEBIBYTE,
    Resources,
    as_min_resource,
    canonical,
    in_reading_order,
    kubernetes_name,
    spell,
)
from webhook.core.kinds import generated
from webhook.core.model.declaration import Count
from webhook.core.model.gang_api import GangApi
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers import coscheduling
from webhook.core.schedulers.volcano import gang_apis

# The operator takes any name of its --kube-scheduler-names. These are the usual ones.
_COSCHEDULERS = ("kube-scheduler", DEFAULT_SCHEDULER, generated.COSCHEDULER_NAME)
_OPTIONS = "batchSchedulerOptions"
_CPU_FIELDS = {"driver": ("cores", "coreLimit"), "executor": ("coreRequest", "cores", "coreLimit")}


def pod_group(workload: Workload, spec: Json, path: Path) -> PodGroup | None:
    chosen = workload.chosen_scheduler
    gang_api = (
        gang_apis.POD_GROUP if chosen == gang_apis.NAME else coscheduling.POD_GROUP if chosen in _COSCHEDULERS else None
    )
    has_options = gang_api is gang_apis.POD_GROUP
    pod_sets = workload.pod_sets[1:] if has_options and spec.get("mode") == "client" else workload.pod_sets
    if gang_api is None or (has_options and generated.joins_pod_group(pod_sets[0])):
        return None
    counts = {each.name: 1 if each.name == "driver" else _executors(spec) for each in pod_sets}
    reserved = _reserved(spec, counts)
    amounts = generated.written_amounts(workload.subject, spec, _OPTIONS, "resources") if has_options else []
    needed = generated.sum_of((each.initial_replicas, each.request) for each in pod_sets)
    return generated.pod_group_of(
        workload.subject.name, gang_api, Count("minMember", 1, ()), reserved, path, amounts
    )._replace(
        queue=string(dig(spec, _OPTIONS, "queue")) if has_options else "",
        queue_path=(*path, _OPTIONS, "queue"),
        condition=f"the Spark operator uses {gang_api.title}",
        gaps=[] if amounts or reserved is None or needed is None else _gaps(gang_api, reserved, needed, spec, path),
    )


def _executors(spec: Json) -> int | None:
    dynamic, instances = mapping(spec.get("dynamicAllocation")), dig(spec, "executor", "instances")
    if dynamic.get("enabled") is not True:
        return integer(instances, 2 if "spark.executor.instances" in mapping(spec.get("sparkConf")) else 1)
    counts = [integer(each, 0) for each in (instances, dynamic.get("initialExecutors"), dynamic.get("minExecutors"))]
    return None if None in counts else max(each or 0 for each in counts)


def _reserved(spec: Json, counts: dict[str, int | None]) -> Resources | None:
    """The operator reads Spark's sizes as Kubernetes quantities, and drops in silence what is none."""
    nanos: dict[str, int] = {}
    for role, count in counts.items():
        defaults = {} if f"spark.{role}.cores" in mapping(spec.get("sparkConf")) else {"cores": 1}
        fields = defaults | mapping(spec.get(role))
        written = [string(fields.get(name)) for name in (*_CPU_FIELDS[role], "memory", "memoryOverhead")]
        if count is None or any(map(is_template, written)):
            return None
        *cpus, memory, overhead = map(quantity.parse_or_none, written)
        parts = {
            "cpu": next((each for each in cpus if each is not None), 0),
            "memory": memory and memory + (overhead or 0),
        }
        for name, amount in parts.items():
            nanos[name] = nanos.get(name, 0) + (amount or 0) * max(count, 0)
    return dict(canonical(name, amount) for name, amount in nanos.items() if amount)


def _gaps(gang_api: GangApi, reserved: Resources, needed: Resources, spec: Json, path: Path) -> list[Problem]:
    # Spark's default overhead is always left out, and that alone is not worth a finding.
    short = [name for name in in_reading_order(needed) if reserved.get(name, 0) * 2 < needed[name]]
    if not short:
        return []
    name = short[0]
    held = reserved.get(name, 0)
    amount = "none" if not held else plural(held, "byte") if name == "memory" and held < MEBIBYTE else spell(name, held)
    text = f"minResources holds {amount} of the {spell(name, needed[name])} {plain(kubernetes_name(name))} needed"
    text += " (Spark's sizes are read as Kubernetes quantities)" if name == "memory" else ""
    text += "; executors may find no room"
    if gang_api is not gang_apis.POD_GROUP:
        remediation = "Set each role's cores and memory, in M or G (both Spark and Kubernetes read those)"
        return [Problem((*path, "batchScheduler"), text, remediation)]
    resources = as_min_resource(needed)
    remediation = (
        f"Set {_OPTIONS}.resources to {listing(f'{plain(name)}: {amount}' for name, amount in resources.items())}"
    )
    return [
        Problem((*path, "batchScheduler"), text, remediation, fix("set", (*path, _OPTIONS, "resources"), resources))
    ]
