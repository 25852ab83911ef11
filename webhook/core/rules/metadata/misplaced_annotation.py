from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, mapping, spell_path
from webhook.core.base.text import plain, quote
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.ignored_keys import ignored_keys, look_alikes
from webhook.core.rules.rule import Rule, WorkloadView


def check(view: WorkloadView) -> Iterator[Problem]:
    workload, scheduler = view.workload, view.scheduler
    yield from view.noticed(RULE.name)[:1]
    if scheduler.keys.spellings:
        yield from _out_of_place(view)
        yield from _unread_queue(view)
        yield from _queue_beside_pod_group(view)
        yield from _above_the_owner(view)
    for path, metadata in workload.outer_metadata:
        yield from _on_owner(view, path, mapping(metadata.get("annotations")))
    for pod_set in workload.pod_sets:
        for key in scheduler.keys.on_pods:
            if key in pod_set.labels and key not in pod_set.annotations:
                text = f"{key} is a label; {scheduler.title} reads it only as an annotation"
                yield Problem((*pod_set.metadata_path, "labels", key), text, "Move it to the annotations", on_key=True)
        for key in scheduler.keys.on_owners:
            if key in pod_set.annotations and workload.pod_group is None and not workload.subject.joins_owner:
                text = (
                    f"{key} is on the pod; {scheduler.title} reads it from the pod's owner, so the minimum would be 1"
                )
                yield Problem(pod_set.path_of(key), text, "Move it to the workload's own annotations", on_key=True)


def _out_of_place(view: WorkloadView) -> Iterator[Problem]:
    for lost in ignored_keys(view.workload, view.scheduler.keys.spellings, view.peers):
        spelling = lost.spelling
        if lost.key == spelling.key and not lost.is_in_place:
            holder = "pod" if lost.pod_set else plain(view.workload.subject.kind)
            text = f"{lost.key} is in the {holder}'s {lost.field}, where {view.scheduler.title} does not read it"
            yield Problem(lost.path, f"{text}; {spelling.loss}", f"Move it to {spelling.place}", on_key=True)


def _above_the_owner(view: WorkloadView) -> Iterator[Problem]:
    """The pods of a CronJob or a JobSet are owned by its Jobs, which get none of its annotations."""
    workload = view.workload
    if len(workload.outer_metadata) < 2 or workload.operator or workload.pod_group:
        return
    direct = {(*each.path[:-2], "metadata") for each in workload.pod_sets}
    owners = [each for each in workload.outer_metadata if each[0] in direct]
    for key in view.scheduler.keys.on_owners:
        is_elsewhere = any(key in mapping(each.get("annotations")) for _, each in owners) or any(
            key in each.annotations or view.scheduler.joined(each) for each in workload.pod_sets
        )
        above = [path for path, each in workload.outer_metadata if key in mapping(each.get("annotations"))]
        if above and owners and not is_elsewhere:
            path, kind, title = above[0], plain(workload.subject.kind), view.scheduler.title
            where = f"on the {kind}" if path == ("metadata",) else f"in {spell_path(path)}"
            text = f"{key} is {where}; {title} reads it from the pod's direct owner, so the minimum would be 1"
            remediation = f"Move it to {spell_path((*owners[0][0], 'annotations'))}"
            yield Problem((*path, "annotations", key), text, remediation, on_key=True)


def _unread_queue(view: WorkloadView) -> Iterator[Problem]:
    """A PodGroup that a controller makes takes its queue from one place."""
    for gang in view.gangs:
        if gang.gang_api.is_annotation or gang.named_queue not in ("", "default") or gang.subject.joins_owner:
            continue
        spellings = [each for each in view.scheduler.keys.spellings if each.names_queue]
        found = [each for spelling in spellings for each in look_alikes(view.workload, spelling)]
        for lost in [each for each in found if each.value not in ("", "default")][:1]:
            kind = plain(gang.subject.kind)
            text = f"{plain(lost.key)} is not where a {kind} names its queue; {lost.spelling.loss}"
            yield gang.qualify(Problem(lost.path, text, f"Write it in {spell_path(gang.queue_path)}", on_key=True))


def _queue_beside_pod_group(view: WorkloadView) -> Iterator[Problem]:
    """Pods that join a PodGroup run in its queue, whichever they name themselves."""
    if not view.joined or view.workload.subject.joins_owner:
        return
    queues = {gang.named_queue or "default" for gang in view.joined}
    pod_set, gang = view.workload.pod_sets[0], view.joined[0]
    for spelling in [each for each in view.scheduler.keys.spellings if each.names_queue]:
        for lost in look_alikes(view.workload, spelling)[:1]:
            is_known = not any(map(pod_set.is_unknown, (lost.value, *queues)))
            if (
                lost.value
                and lost.value not in queues
                and is_known
                and (not lost.pod_set or view.scheduler.joined(lost.pod_set))
            ):
                text = f"the pods name the queue {quote(lost.value)}, but only that of their PodGroup counts"
                outcome = f"they would run in {quote(gang.named_queue or 'default')}"
                remediation = f"Write it in spec.queue of PodGroup {quote(gang.subject.name)}"
                yield Problem(lost.path, text, remediation, on_key=True, outcome=outcome)


def _on_owner(view: WorkloadView, path: Path, annotations: Json) -> Iterator[Problem]:
    workload, known = view.workload, view.scheduler.keys
    for key in annotations:
        if key in known.on_pods and not any(key in each.annotations for each in workload.pod_sets):
            text = f"{key} is on the {workload.subject.kind}, and never reaches a pod, where the scheduler reads it"
            label = workload.operator.label if workload.operator and key in known.declaring else ""
            remediation = f"Add the label {label}" if label else "Move it to the pods' annotations"
            yield Problem((*path, "annotations", key), text, remediation, on_key=True)


def check_first_pod(gang: Gang, context: Context) -> Iterator[Problem]:
    if len(gang.declarers) != 1 or not (late := gang.declarers[0]).start.after:
        return
    for first in gang.members:
        is_together = first.subject is late.subject or bool(first.subject.provenance.pair)
        if is_together and first.name in late.start.after and not first.has_hidden_metadata:
            text = (
                f"the task groups are on the {plain(late.name)}s only; {gang.gang_api.title} reads just the first pod, "
                f"the {plain(first.name)}, and reserves nothing"
            )
            yield Problem(gang.paths[0], text, f"Move them to the {plain(first.name)}", on_key=True)
            return


RULE: Rule = Rule(
    name="misplaced-annotation",
    severity="warning",
    summary="A gang's annotation or label is in a place where the scheduler does not read it.",
    why="""YuniKorn reads only pods, and a workload's own annotations are not copied to them. Volcano's
    group-min-member is the reverse: it belongs on the workload, and not on the pods. Pods that join a PodGroup run
    in its queue, whichever they name themselves, and the pods of a Volcano Job cannot join another PodGroup. lint
    also finds a gang under a misspelt or wrongly indented `annotations`.""",
    example="kind: Job\nmetadata:\n  annotations: {yunikorn.apache.org/task-groups: ...}",
    instead="kind: Job\nspec:\n  template:\n    metadata:\n      annotations: {yunikorn.apache.org/task-groups: ...}",
    covers=lambda gang_api: gang_api.has_amounts,
    voids_ask=True,
    on_gang=check_first_pod,
    on_workload=check,
)
