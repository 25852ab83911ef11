from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import mapping
from webhook.core.base.text import plain
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule, WorkloadView
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import is_per_pod, is_shared_id
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.pods import app_id_of, app_id_path, task_group_of


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    pod_set, app_id = gang.declarers[0], gang.app_id
    # The scheduler's own webhook may have filled in the shared id already.
    is_shared = is_shared_id(app_id, gang.subject.namespace)
    is_unique = is_per_pod(app_id, yunikorn_in(context).unique_app_ids)
    if (
        (app_id and not (is_shared or is_unique))
        or pod_set.has_own_app_id
        or not gang.declaration.groups
        or gang.is_shadowed
    ):
        return
    text = (
        "the pods have no application id, so they would share the namespace's one application, "
        "whose first pod sets the gang"
    )
    outcome = ""
    if is_unique:
        if gang.declaration.ask.get("pods") == 1:
            return
        text = "the pods have no application id, so under generateUniqueAppId each is an application of its own"
        outcome = "every pod would reserve the whole gang"
    is_passed_on = bool(gang.workload.operator and gang.workload.operator.label)
    remediation = f"Label the {gang.subject.kind if is_passed_on else 'pods'} with {keys.APP_ID}"
    remediation += ", anew for each run" if gang.workload.repeats else ""
    if gang.workload.is_derivable:
        remediation += f", or annotate them with {keys.GANG}: {keys.AUTO}"
    path = ("metadata", "labels") if is_passed_on else (*pod_set.metadata_path, "labels")
    for outer_path, metadata in gang.workload.outer_metadata:
        for field in ("labels", "annotations"):
            for key in (keys.APP_ID, keys.APP_ID_LABELS[0]):
                if key in mapping(metadata.get(field)) and not is_passed_on:
                    path, remediation = (
                        (*outer_path, field, key),
                        f"Move {key} from the {plain(gang.subject.kind)} to its pods' labels",
                    )
    yield Problem(path, text, remediation, on_key=True, outcome=outcome)


def check_roles(view: WorkloadView) -> Iterator[Problem]:
    workload, gangs = view.workload, view.gangs
    if len(workload.pod_sets) < 2 or not gangs:
        return
    members = {member.path for gang in gangs for member in gang.members if member.subject is workload.subject}
    declarer = gangs[0].declarers[0]
    for pod_set in workload.pod_sets:
        is_unknown = pod_set.has_hidden_metadata or pod_set.is_unknown(app_id_of(pod_set) + app_id_of(declarer))
        if pod_set.path not in members and task_group_of(pod_set) in gangs[0].declaration.by_name and not is_unknown:
            text = f"{pod_set.label} lacks the application id of {declarer.label}"
            path = app_id_path(pod_set)
            yield Problem(path, text, "Give every role the same id", outcome="it would replace no placeholder")


RULE: Rule = Rule(
    name="missing-app-id",
    severity="warning",
    summary="The pods have no application id, or the roles of one workload do not share theirs.",
    why="""All such pods in a namespace form one application, and YuniKorn reads task groups only from an
    application's first pod. An id on the Job or JobSet itself does not reach its pods. Where
    YuniKorn's ConfigMap sets `generateUniqueAppId`, every pod reserves the whole gang instead.""",
    example="kind: Job\nmetadata:\n  labels: {yunikorn.apache.org/app-id: train}",
    instead="kind: Job\nspec:\n  template:\n    metadata:\n      labels: {yunikorn.apache.org/app-id: train}",
    on_gang=check,
    on_workload=check_roles,
)
