from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, mapping
from webhook.core.base.text import plain
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule, Scene


def check(scene: Scene) -> Iterator[Problem]:
    workload, scheduler = scene.workload, scene.scheduler
    if scheduler.name in workload.stranded:
        yield workload.stranded[scheduler.name]
    for path, metadata in workload.strays:
        yield from _on_owner(scene, path, mapping(metadata.get("annotations")))
    for pod_set in workload.pod_sets:
        for key in scheduler.keys.on_pods:
            if key in pod_set.labels and key not in pod_set.annotations:
                text = f"{key} is a label; {scheduler.title} reads it only as an annotation"
                yield Problem((*pod_set.metadata_path, "labels", key), text, "Move it to the annotations", on_key=True)
        for key in scheduler.keys.on_owners:
            if key in pod_set.annotations and workload.pod_group is None and not workload.subject.joins_owner:
                text = f"{key} is on the pod; {scheduler.title} reads it from the pod's owner, and takes 1"
                yield Problem(pod_set.path_of(key), text, "Move it to the workload's own annotations", on_key=True)


def _on_owner(scene: Scene, path: Path, annotations: Json) -> Iterator[Problem]:
    workload, known = scene.workload, scene.scheduler.keys
    is_annotated = any(gang.form.is_annotation for gang in scene.gangs)
    for key in annotations:
        is_for_pods = key in known.on_pods or (key in known.on_members and is_annotated)
        if is_for_pods and not any(key in each.annotations for each in workload.pod_sets):
            text = f"{key} is on the {workload.subject.kind}, and never reaches a pod, where the scheduler reads it"
            label = workload.operator.label if workload.operator and key in known.declaring else ""
            mend = f"Add the label {label}" if label else "Move it to the pods' annotations"
            yield Problem((*path, "annotations", key), text, mend, on_key=True)


def check_first_pod(gang: Gang, context: Context) -> Iterator[Problem]:
    if len(gang.declarers) != 1 or not (late := gang.declarers[0]).start.after:
        return
    for first in gang.members:
        is_together = first.subject is late.subject or bool(first.subject.arrival.pair)
        if is_together and first.name in late.start.after and not first.has_hidden_metadata:
            text = (
                f"the task groups are on the {plain(late.name)}s only; {gang.form.title} reads just the first pod, "
                f"the {plain(first.name)}, and reserves nothing"
            )
            yield Problem(gang.paths[0], text, f"Move them to the {plain(first.name)}", on_key=True)
            return


RULE = Rule(
    name="misplaced-annotation",
    severity="warning",
    summary="A gang annotation stands where the scheduler never reads it.",
    why="""YuniKorn reads pods only, and a workload's own annotations are not copied to them. Volcano's
    group-min-member is the reverse: it belongs on the workload, not on the pod. lint also finds a gang under a
    misspelt or misindented `annotations`.""",
    example="kind: Job\nmetadata:\n  annotations: {yunikorn.apache.org/task-groups: ...}",
    instead="kind: Job\nspec:\n  template:\n    metadata:\n      annotations: {yunikorn.apache.org/task-groups: ...}",
    covers=lambda form: form.is_annotation,
    voids_ask=True,
    on_gang=check_first_pod,
    on_workload=check,
)
