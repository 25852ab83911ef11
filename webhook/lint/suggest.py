"""The gang annotations for a workload that has none, or whose gang is automatic."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import Json, Path, dig, spell_path
from webhook.core.base.text import plain, printable
from webhook.core.base.unrendered import is_template
from webhook.core.derivation.defaulting import asks, has_groups, names_no_scheduler
from webhook.core.derivation.groups import by_stage, derive, members_of, slug, staged
from webhook.core.kinds.registry import extract, kind_of
from webhook.core.model.context import Context
from webhook.core.model.owner_tracing import Owner, Ownership
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.yamltext.merging import block_lines, merged, nested


class Addition(NamedTuple):
    path: Path  # of the mapping that takes the fields
    fields: Json
    notes: Sequence[str] = ()


class Suggestion(NamedTuple):
    workload: Workload
    additions: Sequence[Addition] = ()
    obstacle: str = ""  # why there are none
    offers_automatic: bool = False

    @property
    def is_automatic(self) -> bool:
        return any(map(asks, self.workload.pod_sets))

    @property
    def title(self) -> str:
        subject = self.workload.subject
        return f"{plain(subject.kind)} {plain(subject.name)} ({printable(subject.origin.manifest.source.label)})"


def suggest(workloads: Sequence[Workload], context: Context) -> Iterator[Suggestion]:
    taken = {app_id_of(each) for workload in workloads for each in workload.pod_sets}
    for workload in filter(_needs_gang, workloads):
        scheduler = _scheduler_of(workload)
        if scheduler is YUNIKORN:
            yield _for_yunikorn(workload, taken, context)
        elif scheduler is VOLCANO:
            yield _for_volcano(workload, context)


def render(suggestion: Suggestion) -> Iterator[str]:
    """YAML documents, one for each place that needs lines added."""
    title, object_path = suggestion.title, suggestion.workload.subject.path
    yield "---"
    if suggestion.offers_automatic:
        yield f"# {title}: with gangcheck's webhook, this annotation on each pod template is all it takes:"
        yield f"#   {keys.GANG}: {keys.AUTO}"
    if suggestion.obstacle:
        yield f"# {title}: {suggestion.obstacle}."
    for index, (path, fields, notes) in enumerate(suggestion.additions):
        if index:
            yield "---"
        lead = "Or, to keep the groups in the file," if suggestion.offers_automatic and not index else f"{title}:"
        yield f"# {lead} add under {printable(spell_path(object_path + path))}"
        yield from (f"# {note}." for note in notes)
        yield from block_lines(fields)


def _needs_gang(workload: Workload) -> bool:
    has_gang = (
        workload.pod_group
        or workload.parts
        or any(has_groups(each) or (keys.GANG in each.annotations and not asks(each)) for each in workload.pod_sets)
    )
    # A lone pod that names its group, as a Spark executor's template does, joins a gang declared elsewhere.
    is_member = workload.subject.is_pod and any(task_group_of(each) for each in workload.pod_sets)
    return bool(workload.pod_sets) and not (has_gang or is_member or workload.subject.joins_owner)


def _scheduler_of(workload: Workload) -> Scheduler | None:
    """None where it is meant for one that gets no suggestions, or has chosen its gang through its operator."""
    pod_sets = workload.pod_sets
    if workload.chosen_scheduler not in ("", YUNIKORN.name):
        return None
    if any(scheduler.joined(each) for scheduler in SCHEDULERS.values() for each in pod_sets):
        return None
    named = [each.spec["schedulerName"] for each in pod_sets if not names_no_scheduler(each)]
    if VOLCANO.scheduler_name in named:
        return VOLCANO
    is_foreign = any(name != YUNIKORN.scheduler_name and not pod_sets[0].is_unknown(name) for name in named)
    holders = [workload.subject.written.get("metadata"), *({"annotations": each.annotations} for each in pod_sets)]
    names_volcano_queue = any(dig(each, "annotations", volcano_keys.QUEUE_NAME) for each in holders)
    return None if is_foreign or (names_volcano_queue and not named) else YUNIKORN


def _for_volcano(workload: Workload, context: Context) -> Suggestion:
    """The annotation is tried first, since only some kinds pass it to Volcano, and it makes some of those hang."""
    replicas = workload.pod_sets[0].replicas
    if len(workload.pod_sets) == 1 and workload.outer_metadata and replicas:
        path, fields = workload.outer_metadata[-1][0], {"annotations": {volcano_keys.GROUP_MIN_MEMBER: str(replicas)}}
        trial = extract(merged(workload.subject.written, nested(path, fields)), workload.subject.provenance, context)
        if trial.pod_group:
            problems = [finding.problem for finding in engine.check([trial], context, DEFAULT_POLICY).findings]
            for problem in problems:
                if problem.path == trial.pod_group.path:
                    obstacle = (
                        f"it is not ready for {volcano_keys.GROUP_MIN_MEMBER}: {problem.text}. {problem.remediation}"
                    )
                    return Suggestion(workload, obstacle=obstacle)
            return Suggestion(workload, [Addition(path, fields)])
    return Suggestion(
        workload, obstacle="Volcano schedules it, so its gang is a PodGroup, from you or from its operator"
    )


def _for_yunikorn(workload: Workload, taken: set[str], context: Context) -> Suggestion:
    operator, kind = workload.operator, kind_of(workload.subject.written)
    if operator and operator.label:
        return _for_operator(workload, operator.name, operator.label, taken)
    is_automatic = any(map(asks, workload.pod_sets))
    offers_automatic = kind is not None and kind.owner_tracing is not None and not is_automatic
    if workload.runtime_ref or workload.is_training_runtime:
        obstacle = "the templates are a runtime's and the counts each job's, so no task groups can be written"
        return Suggestion(workload, (), obstacle, offers_automatic)
    members = [each for each in staged(_one_run(workload, context)) if members_of(each) != 0 and not each.is_outsider]
    members = [each for each in members if asks(each) or not is_automatic]
    if obstacle := _unknown_in(members):
        return Suggestion(workload, (), f"{obstacle}, so no task groups can be written", offers_automatic)
    stages = by_stage(members)
    app_id = next((app_id_of(each) for each in members if app_id_of(each)), "")
    if not app_id and len(stages) == 1 and not _runs_again(workload):
        app_id = _fresh_id(workload, taken)
    prefix = operator.group_prefix if operator else ""
    return Suggestion(
        workload, [each for stage in stages for each in _additions(stage, prefix, app_id)], "", offers_automatic
    )


def _for_operator(workload: Workload, operator: str, label: str, taken: set[str]) -> Suggestion:
    labels, notes = {label: "true"}, [f"{operator} writes the task groups, from each minReplicas"]
    if not app_id_of(workload.pod_sets[0]):
        if _runs_again(workload):
            return Suggestion(
                workload, obstacle=f"whatever creates it must label it {label}, with a {keys.APP_ID} for each run"
            )
        labels[keys.APP_ID] = _fresh_id(workload, taken)
    return Suggestion(workload, [Addition(("metadata",), {"labels": labels}, notes)])


def _one_run(workload: Workload, context: Context) -> Sequence[PodSet]:
    subject, kind = workload.subject, kind_of(workload.subject.written)
    if kind is None or kind.owner_tracing is None or not kind.run.is_several(subject.written):
        return workload.pod_sets
    any_run = Ownership(Owner(kind.api_version, kind.name, subject.name, ""))
    return extract(kind.owner_tracing.narrow(subject.written, any_run), subject.provenance, context).pod_sets


def _unknown_in(members: Iterable[PodSet]) -> str:
    for pod_set in members:
        if members_of(pod_set) is None:
            return f"the number of {pod_set.label}s is not stated"
        if not any(amount for name, amount in (pod_set.request or {}).items() if name != "pods"):
            return f"{pod_set.label} has no resource requests that can be read"
    return "" if members else "it runs no pods"


def _additions(stage: Sequence[PodSet], prefix: str, app_id: str) -> Iterator[Addition]:
    groups = derive(stage, prefix)
    text = json.dumps([group.fields for group in groups], indent=2, default=str)
    for group in groups:
        for pod_set in group.pod_sets:
            labels, annotations, notes = {}, {}, []
            if not pod_set.sized:
                notes.append("A container states no resources: check minResource")
            if keys.MIN_MEMBER in pod_set.annotations:
                notes.append(f"Remove {keys.MIN_MEMBER}, which the groups now state")
            if not app_id_of(pod_set) and not pod_set.has_own_app_id:
                if app_id:
                    labels[keys.APP_ID] = app_id
                elif asks(pod_set):
                    notes.append(f"It still needs gangcheck's webhook, or else a new {keys.APP_ID} for each run")
                else:
                    annotations[keys.GANG] = keys.AUTO
                    notes.append(
                        "A fixed application id would be reused, so gangcheck's webhook gives each run its own"
                    )
            if not task_group_of(pod_set):
                annotations[keys.TASK_GROUP_NAME] = group.fields["name"]
            # Only the first pod is read, and any may be the first unless another member creates it.
            if not any(each.starts_others and each.name in pod_set.start.after for each in stage):
                annotations[keys.TASK_GROUPS] = text
            fields = {name: value for name, value in (("labels", labels), ("annotations", annotations)) if value}
            if fields:
                yield Addition(pod_set.metadata_path, fields, notes)
            # The webhook has been setting this.
            if asks(pod_set) and names_no_scheduler(pod_set):
                yield Addition((*pod_set.metadata_path[:-1], "spec"), {"schedulerName": YUNIKORN.scheduler_name})


def _runs_again(workload: Workload) -> bool:
    subject, kind = workload.subject, kind_of(workload.subject.written)
    return workload.repeats or subject.has_generated_name or (kind is not None and kind.run.is_several(subject.written))


def _fresh_id(workload: Workload, taken: set[str]) -> str:
    """Ids are global, across namespaces."""
    subject = workload.subject
    if is_template(subject.name):
        return subject.name
    namespace = subject.namespace if subject.namespace and not is_template(subject.namespace) else ""
    app_id = stem = slug(f"{namespace}-{subject.name}", 56) or "app"
    number = 1
    while app_id in taken:
        number += 1
        app_id = f"{stem}-{number}"
    taken.add(app_id)
    return app_id
