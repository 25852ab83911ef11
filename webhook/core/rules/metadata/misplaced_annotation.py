from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import mapping
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.declaration import TASK_GROUPS, VOLCANO_ANNOTATION
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.core.rules.rule import Rule


def check(workload: Workload, gangs: list[Gang]) -> Iterator[Problem]:
    kind = workload.subject.kind
    takes_pods_queue = workload.pod_group and workload.pod_group.declaration.form is VOLCANO_ANNOTATION
    for path, metadata in workload.strays:
        for key in mapping(metadata.get("annotations")):
            is_for_pods = key in keys.GANG_ANNOTATIONS or (key == keys.VOLCANO_QUEUE and takes_pods_queue)
            if is_for_pods and not any(key in each.annotations for each in workload.pod_sets):
                text = f"{key} is on the {kind}, and never reaches a pod, where the scheduler reads it"
                is_ray = kind in ("RayCluster", "RayJob") and key == keys.TASK_GROUPS
                mend = "Add the label ray.io/gang-scheduling-enabled" if is_ray else "Move it to the pods' annotations"
                yield Problem((*path, "annotations", key), text, mend, on_key=True)
    for pod_set in workload.pod_sets:
        for key in keys.GANG_ANNOTATIONS:
            if key in pod_set.labels and key not in pod_set.annotations:
                text = f"{key} is a label; YuniKorn reads it only as an annotation"
                yield Problem((*pod_set.metadata_path, "labels", key), text, "Move it to the annotations", on_key=True)
        if (
            keys.GROUP_MIN_MEMBER in pod_set.annotations
            and workload.pod_group is None
            and not workload.subject.joins_owner
        ):
            text = f"{keys.GROUP_MIN_MEMBER} is on the pod; Volcano reads it from the pod's owner, and takes 1"
            yield Problem(
                pod_set.path_of(keys.GROUP_MIN_MEMBER),
                text,
                "Move it to the workload's own annotations",
                on_key=True,
            )


def check_first_pod(gang: Gang, context: Context) -> Iterator[Problem]:
    if not gang.subject.kind.endswith("SparkApplication") or [each.name for each in gang.declarers] != ["executor"]:
        return
    if any(each.name == "driver" and not each.has_hidden_metadata for each in gang.members):
        text = (
            "the task groups are on the executors only; YuniKorn reads just the first pod, the driver, "
            "and reserves nothing"
        )
        yield Problem(gang.paths[0], text, "Move them to the driver", on_key=True)


RULE = Rule(
    name="misplaced-annotation",
    severity="warning",
    summary="A gang annotation stands where the scheduler never reads it.",
    why="""YuniKorn reads pods only, and a workload's own annotations are not copied to them. Volcano's
    group-min-member is the reverse: it belongs on the workload, not on the pod.""",
    example="kind: Job\nmetadata:\n  annotations: {yunikorn.apache.org/task-groups: ...}",
    instead="kind: Job\nspec:\n  template:\n    metadata:\n      annotations: {yunikorn.apache.org/task-groups: ...}",
    covers=(TASK_GROUPS, VOLCANO_ANNOTATION),
    voids_ask=True,
    on_gang=check_first_pod,
    on_workload=check,
)
