"""The PodGroup that KubeRay makes, if it runs with Volcano or with scheduler-plugins."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, integer, product, string, total
from webhook.core.base.text import plural, quote
from webhook.core.kinds import generated
from webhook.core.model.declaration import Count
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import PodGroup

QUEUE_LABEL = "volcano.sh/queue-name"


class Scale(NamedTuple):
    """A worker group's numbers. Each is None where it is unknown."""

    least: int | None
    written: int | None
    desired: int | None  # the written number, held between the least and the most
    hosts: int | None


ONE = Scale(1, 1, 1, 1)


class Role(NamedTuple):
    pod_set: PodSet
    spec: Json  # as KubeRay sizes it, which is before it adds the autoscaler
    scale: Scale = ONE
    is_suspended: bool = False


def scale_of(group: Json) -> Scale:
    least, written = integer(group.get("minReplicas"), 0), integer(group.get("replicas"), 0)
    most = integer(group.get("maxReplicas"), written)
    desired = None if least is None or written is None or most is None else max(least, min(written, most))
    return Scale(least, written, desired, integer(group.get("numOfHosts"), 1))


def pod_group(gang_api: GangApi, roles: Sequence[Role], path: Path, labels: Json, by_minimums: bool) -> PodGroup:
    active = [role for role in roles if not role.is_suspended]
    # The submitter comes only once the cluster is up, so it counts in the resources alone.
    members = total(
        product(scale.least if by_minimums else scale.desired, scale.hosts)
        for pod_set, _, scale, _ in active
        if not pod_set.start.waits
    )
    resources = generated.sum_of(
        (product(scale.least if by_minimums else scale.written, scale.hosts), generated.containers_request(spec))
        for _, spec, scale, _ in active
    )
    return generated.pod_group_of(
        roles[0].pod_set.subject.name, gang_api, Count("minMember", members, ()), resources, path
    )._replace(
        queue=string(labels.get(QUEUE_LABEL)) if gang_api.has_queues else "",
        queue_path=("metadata", "labels", QUEUE_LABEL),
        condition=f"KubeRay uses {gang_api.title}",
        gaps=[] if by_minimums else [_miscount(role) for role in active if _is_miscounted(role.scale)],
    )


def _is_miscounted(scale: Scale) -> bool:
    return scale.desired is not None and scale.desired != scale.written


def _miscount(role: Role) -> Problem:
    path, (_, written, desired, _) = (*role.pod_set.path[:-1], "replicas"), role.scale
    text = (
        f"group {quote(role.pod_set.name)} runs {plural(desired or 0, 'replica')}, held between minReplicas and "
        f"maxReplicas, but minResources counts {written}"
    )
    return Problem(path, text, f"Set replicas to {desired}", fix("set", path, desired))
