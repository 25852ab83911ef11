"""A driver's and an executor's pod template, each in a file of its own, are one application."""

import os
import re
from collections.abc import Hashable

from webhook.core.base.shapes import grouped, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.kinds.registry import extract
from webhook.core.kinds.spark_conf import ROLE_LABEL, in_role
from webhook.core.kinds.spark_sizes import ROLES
from webhook.core.model.context import Context
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of

_DRIVER, _EXECUTOR = ROLES
_ROLE_IN_NAME = r"(?P<driver>driver)|(?P<executor>exec(?:utors?)?)"


def pairing_of(workload: Workload) -> Hashable:
    """Equal for the pods that may be paired. None for any other workload."""
    subject = workload.subject
    if not subject.is_pod or subject.is_owned or len(subject.origin.manifest.objects) > 1:
        return None
    pod_set = workload.pod_sets[0]
    is_member = task_group_of(pod_set) or _declares(workload)
    return (
        (subject.provenance.folder, app_id_of(pod_set))
        if is_member and (app_id_of(pod_set) or _role(workload))
        else None
    )


def paired(workloads: list[Workload], context: Context) -> list[Workload]:
    """The same workloads, with each such pod that has a partner marked as one of a pair."""
    candidates = grouped([(pairing, workload) for workload in workloads if (pairing := pairing_of(workload))])
    marked: dict[Subject, Workload] = {}
    for together in candidates.values():
        leaders = {_file_name(each): each for each in together if _leads(each)}
        by_stem = {re.sub(_ROLE_IN_NAME, "", name): each for name, each in leaders.items()}
        only = next(iter(leaders.values())) if len(leaders) == 1 else None
        for follower in together:
            leader = by_stem.get(re.sub(_ROLE_IN_NAME, "", _file_name(follower)), only)
            if leader and not _leads(follower) and _may_share_namespace(leader, follower):
                marked |= {each.subject: _marked(each, leader, context) for each in (leader, follower)}
    return [marked.get(each.subject, each) for each in workloads] if marked else workloads


def _declares(workload: Workload) -> bool:
    return bool(workload.pod_sets[0].annotations.get(keys.TASK_GROUPS))


def _leads(workload: Workload) -> bool:
    role = _role(workload)
    return role == _DRIVER if role else _declares(workload)


def _may_share_namespace(*workloads: Workload) -> bool:
    return len({each.subject.namespace for each in workloads} - {None}) <= 1


def _file_name(workload: Workload) -> str:
    return os.path.basename(workload.subject.provenance.scope).lower()


def _role(workload: Workload) -> str:
    """By Spark's label, its container's name, or the file's name."""
    pod_set = workload.pod_sets[0]
    containers = [string(each.get("name")) for _, each in mappings(pod_set.spec.get("containers"))]
    stated = [pod_set.labels.get(ROLE_LABEL), *(name.removeprefix("spark-kubernetes-") for name in containers)]
    in_name = {found.lastgroup or "" for found in re.finditer(_ROLE_IN_NAME, _file_name(workload))}
    return next((each for each in stated if each in ROLES), in_name.pop() if len(in_name) == 1 else "")


def _marked(workload: Workload, leader: Workload, context: Context) -> Workload:
    subject, role = workload.subject, _role(workload)
    again = extract(subject.written, subject.provenance._replace(pair=leader.subject.provenance.scope), context)
    return again._replace(pod_sets=[in_role(again.pod_sets[0], role)]) if role else again
