from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem
from webhook.core.base.text import plain, quote
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import Rule
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import has_fixed_id
from webhook.core.schedulers.yunikorn.live_applications import Relation
from webhook.core.schedulers.yunikorn.live_relation import relation
from webhook.core.schedulers.yunikorn.pods import app_id_path
from webhook.core.schedulers.yunikorn.reruns import filled_by, reruns_of


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if gang.reserved is None and not gang.declaration.templated:
        return
    if (to_live := relation(gang, context)) in ("foreign", "rerun", "enlarged"):
        yield _under_live_id(gang, to_live)
    elif cause := _why_it_runs_again(gang):
        text = f"{cause} has the application id {quote(gang.app_id)}"
        yield _at_id(gang, gang.declarers[0], text, "a run that starts within 30 s of another's last pod")
    for later, first in reruns_of(gang):
        other = first.subject
        where = f" in namespace {quote(other.namespace)}" if other.namespace != later.subject.namespace else ""
        text = (
            f"{plain(other.kind)} {quote(other.name)}{where if other.namespace else ''} has the application id "
            f"{quote(gang.app_id)} too"
        )
        yield _at_id(gang, later, text, "while one runs, the other")


def _under_live_id(gang: Gang, to_live: Relation | None) -> Problem:
    pod_set, app_id = gang.declarers[0], quote(gang.app_id)
    if to_live == "foreign":
        return _at_id(gang, pod_set, f"the application id {app_id} is taken in another namespace", "this run")
    if to_live == "rerun":
        text = f"the application id {app_id} is live until 30 s after its last pod ends"
        return _at_id(gang, pod_set, text, "this run")
    problem = _at_id(gang, pod_set, f"the application id {app_id} is live with a smaller gang", "the new pods")
    return problem._replace(
        remediation="Change the id with the task groups", overrun=Overrun(gang.app_id, gang.ask or {})
    )


def _why_it_runs_again(gang: Gang) -> str:
    subject = gang.subject
    is_generated = subject.has_generated_name and not subject.is_owned
    is_scheduled = gang.workload.repeats and not gang.workload.is_training_runtime
    if not (is_scheduled or is_generated) or gang.is_shadowed or not has_fixed_id(gang.declarers[0]):
        return ""
    if is_scheduled:
        return f"every run of the {plain(subject.kind)}"
    # Several such objects may be meant to make up one gang.
    is_whole_run = filled_by(gang, [each for each in gang.members if each.subject is subject])
    return f"every {plain(subject.kind)} made from this generateName" if is_whole_run else ""


def _at_id(gang: Gang, pod_set: PodSet, text: str, who: str) -> Problem:
    remediation = "Give each run an id of its own"
    if gang.workload.is_derivable:
        remediation += f": annotate the pods with {keys.GANG}: {keys.AUTO}, and remove this one"
    outcome = f"{who} would join that application and reserve nothing"
    return Problem(app_id_path(pod_set), text, remediation, subject=pod_set.subject, outcome=outcome)


RULE: Rule = Rule(
    name="reused-app-id",
    severity="warning",
    summary="A run would join an application that is still live, and so reserve nothing.",
    why="""An application id is shared by all namespaces, and stays in use until 30 s after its last pod ends. Pods
    that arrive in that time join the old application, in its queue, and get no placeholders. `concurrencyPolicy:
    Forbid` does not prevent that.

    lint reports a fixed id on a CronJob or with `generateName`, and two workloads that use the same id. It does not
    compare two workloads in different folders that may be overlays of each other, such as `train-dev` and
    `train-prod`, or that name no namespace. The webhook also reports a new run whose id is in use in the
    cluster.""",
    example="kind: CronJob\n# ... and in its pod template:\nlabels: {yunikorn.apache.org/app-id: nightly}",
    instead="kind: CronJob\n# ... and in its pod template:\nannotations: {gangcheck.io/gang: auto}",
    on_gang=check,
)
