"""The task groups that some pod sets call for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, grouped, total
from webhook.core.k8s.resources import Resources, raise_to
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.taskgroup_json import mirroring_group

# A placeholder that is given a sidecar outgrows the room that was counted for it.
_OPT_OUT_LABELS = {"kuma.io/sidecar-injection": "disabled", "sidecar.istio.io/inject": "false"}
_OPT_OUT_ANNOTATIONS = {
    "appmesh.k8s.aws/sidecarInjectorWebhook": "disabled",
    "consul.hashicorp.com/connect-inject": "false",
    "linkerd.io/inject": "disabled",
    "openservicemesh.io/sidecar-injection": "disabled",
    "sidecar.istio.io/inject": "false",
}


class DerivedGroup(NamedTuple):
    fields: Json
    pod_sets: Sequence[PodSet]  # several where the author gave them one task-group-name


def slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).lstrip("-")[:length].rstrip("-")


def staged(pod_sets: Sequence[PodSet]) -> list[PodSet]:
    """Roles that wait for the same others to end run together. A stage has a bit for each of those others."""
    indexes: dict[str, int] = {}
    result: list[PodSet] = []
    for pod_set in pod_sets:
        stage = 0
        for name in (*pod_set.start.after, *pod_set.start.after_finished):
            if (index := indexes.get(name)) is not None:
                stage |= result[index].stage | (1 << index if name in pod_set.start.after_finished else 0)
        indexes[pod_set.name] = len(result)
        result.append(pod_set._replace(stage=stage))
    return result


def by_stage(pod_sets: Sequence[PodSet]) -> list[list[PodSet]]:
    return list(grouped((each.stage, each) for each in pod_sets).values())


def stated_minimum(pod_set: PodSet) -> int | None:
    written = pod_set.annotation(keys.MIN_MEMBER)
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,8}", written) else None


def members_of(pod_set: PodSet) -> int | None:
    """None where the manifest does not tell."""
    pods, stated = pod_set.initial_replicas, stated_minimum(pod_set)
    if pod_set.is_unknown(pod_set.annotation(keys.MIN_MEMBER)):
        return None
    # A workload may be scaled below its stated minimum where no check sees it.
    return pods if stated is None else stated if pods is None else min(stated, pods)


def derive(pod_sets: Sequence[PodSet], prefix: str = "") -> list[DerivedGroup]:
    """For roles that run together. One that starts with no pods gets no group."""
    named: dict[str, list[PodSet]] = {}
    written = {task_group_of(each) for each in pod_sets}
    for index, pod_set in enumerate(pod_sets):
        name = task_group_of(pod_set)
        if not name:
            name = slug(prefix + pod_set.name, 40) or "workers"
            while name in named or name in written:
                name = f"{name}-{index}"
        named.setdefault(name, []).append(pod_set)
    groups = [DerivedGroup(_group(name, members, pod_sets), members) for name, members in named.items()]
    return [group for group in groups if group.fields["minMember"] != 0]


def _group(name: str, pod_sets: Sequence[PodSet], roles: Sequence[PodSet]) -> Json:
    largest: Resources = {}
    for pod_set in pod_sets:
        raise_to(largest, pod_set.request or {})
    is_readable = all(each.request is not None for each in pod_sets)
    members = total(map(members_of, pod_sets))
    group = mirroring_group(name, members, largest if is_readable else None, pod_sets[0], roles)
    labels, annotations = group.get("labels", {}), group.get("annotations", {})
    return group | {"labels": labels | _OPT_OUT_LABELS, "annotations": annotations | _OPT_OUT_ANNOTATIONS}
