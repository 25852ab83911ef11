"""What the operators that make PodGroups have in common."""

from collections.abc import Iterable, Sequence

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.base.text import listing, plain
from webhook.core.k8s.pods import pod_request
from webhook.core.k8s.resources import Resources, add, in_reading_order, kubernetes_name
from webhook.core.model.declaration import Amount, Count, Declaration, Group, read_amount, size_of
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import PodGroup
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys

# The name under which the chart of scheduler-plugins runs its scheduler.
COSCHEDULER_NAME = "scheduler-plugins-scheduler"
SPEC: Path = ("spec",)


def pod_group_of(
    name: str,
    gang_api: GangApi,
    minimum: Count,
    total: Resources | None,
    path: Path = SPEC,
    amounts: Sequence[Amount] = (),
) -> PodGroup:
    """Written `amounts` take the place of the operator's `total`. Their paths and the minimum's start at `path`."""
    size = size_of(list(amounts)) if amounts else total
    counts = [] if minimum.value is None else [minimum._replace(must_be_positive=gang_api.needs_members)]
    group = Group(gang_api.noun, name, (), minimum.value, list(amounts), counts, size=size or {}, is_total=True)
    templated = size is None or not counts or any(each.is_template for each in amounts)
    return PodGroup(Declaration(gang_api, [group], templated=templated), path)


def written_amounts(subject: Subject, holder: Json, *path: str) -> list[Amount]:
    return [
        read_amount(name, "0" if value is None else string(value) or str(value), (*path, name), subject.final)
        for name, value in mapping(dig(holder, *path)).items()
    ]


def sum_of(parts: Iterable[tuple[int | None, Resources | None]]) -> Resources | None:
    """The total request of these numbers of pods. None where a number or a request is unknown."""
    total: Resources = {}
    for count, request in parts:
        if count is None or request is None:
            return None
        if count:
            add(total, request, count)
    total.pop("pods", None)
    return total


def containers_request(spec: Json) -> Resources | None:
    """The pod's request without its init containers and overhead."""
    return pod_request({"containers": spec.get("containers")})


def stated_request(spec: Json) -> Resources | None:
    """The request as written, before the API server fills a missing request from its limit."""
    lists = {
        field: [_without_limits(each) for _, each in mappings(spec.get(field))]
        for field in ("containers", "initContainers")
    }
    return pod_request(_without_limits(spec) | lists)


def _without_limits(holder: Json) -> Json:
    return holder | {"resources": {"requests": dig(holder, "resources", "requests")}}


def limits_left_out(operator: str, total: Resources | None, pod_sets: Iterable[PodSet]) -> list[Problem]:
    """The resources that the pods state only as limits, and that are missing from the operator's total."""
    counted = {"pods", *(total or ())}
    for pod_set in pod_sets if total is not None else ():
        needed = (containers_request(pod_set.spec) or {}) if pod_set.replicas else {}
        lost = [name for name in in_reading_order(needed) if needed[name] and name not in counted]
        if lost:
            names = listing(plain(kubernetes_name(name)) for name in lost)
            text = f"{pod_set.label} has only a limit for {names}, which {operator} leaves out of minResources"
            outcome = "the gang would be admitted whether or not there is room for that"
            return [Problem(pod_set.path, text, "State the same under requests", on_key=True, outcome=outcome)]
    return []


def scheduler_names(pod_sets: Iterable[PodSet]) -> set[str]:
    return {string(each.spec.get("schedulerName")) for each in pod_sets} - {""}


def scheduler_name_for(gang_api: GangApi) -> str:
    return VOLCANO.scheduler_name if gang_api.scheduler == VOLCANO.name else COSCHEDULER_NAME


def scheduled_by(name: str, pod_set: PodSet) -> PodSet:
    return pod_set._replace(spec=pod_set.spec | {"schedulerName": name})


def joins_pod_group(pod_set: PodSet) -> bool:
    """Whether the pods name a PodGroup. Then the author writes that PodGroup, and expects none from the operator."""
    return bool(VOLCANO.joined(pod_set) or COSCHEDULING.joined(pod_set))


def has_task_groups(pod_set: PodSet) -> bool:
    return keys.TASK_GROUPS in pod_set.annotations or keys.GANG in pod_set.annotations
