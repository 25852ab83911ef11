"""The task groups that a workload's pods call for."""

import re
from typing import NamedTuple

from webhook.core.base.shapes import Json
from webhook.core.k8s.resources import as_min_resource
from webhook.core.model.groupjson import generated_group
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload


class Role(NamedTuple):
    pod_set: PodSet
    group: Json


def derive(workload: Workload) -> list[Role]:
    prefix = workload.operator.group_prefix if workload.operator else ""
    members = [each for each in workload.pod_sets if each.replicas != 0 and not each.is_outsider]
    roles: dict[str, Role] = {}
    for index, pod_set in enumerate(members):
        name = pod_set.group_name or slug(prefix + pod_set.name, 40) or "workers"
        name = f"{name}-{index}" if name in roles else name
        request = pod_set.request or {}
        group = generated_group(name, pod_set.initial_replicas or 1, request, pod_set.spec)
        roles[name] = Role(pod_set, group | {"minResource": as_min_resource(request)})
    return list(roles.values())


def slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-")
