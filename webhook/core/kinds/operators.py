"""What the operators that write task groups have in common."""

import json
from typing import Any

from webhook.core.base.shapes import Path
from webhook.core.model.podset import GeneratedGroups, PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys


def named(pod_set: PodSet, group: str) -> PodSet:
    return pod_set.annotated({keys.TASK_GROUP_NAME: group}, {keys.TASK_GROUP_NAME: pod_set.path})


def hand_over(workload: Workload, groups: Any, origin: Path, first: int | None = None) -> Workload:
    """With the task groups that the operator puts on its pod sets, or the first few: generated, or an annotation."""
    generated = groups if isinstance(groups, GeneratedGroups) else None
    annotation = {keys.TASK_GROUPS: json.dumps(generated.groups) if generated else groups}
    chosen = workload.pod_sets[:first]
    given = [each.annotated(annotation, {keys.TASK_GROUPS: origin})._replace(generated=generated) for each in chosen]
    return workload._replace(
        pod_sets=[*given, *workload.pod_sets[len(given) :]],
        overridden=[each.path_of(keys.TASK_GROUPS) for each in chosen if each.annotations.get(keys.TASK_GROUPS)],
    )
