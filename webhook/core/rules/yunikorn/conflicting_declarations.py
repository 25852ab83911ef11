from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import plain, quote
from webhook.core.model.context import Context
from webhook.core.model.gang import FirstDeclaration, Gang
from webhook.core.model.layout import SEPARATOR
from webhook.core.rules.rule import Rule
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.live_relation import application_of, relation
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.reruns import reruns_of


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    preceded_by = gang.preceded_by
    if relation(gang, context) == "conflicting" and not _continues_live_gang(gang, context):
        yield _conflict(gang, "the first pod")
    # Two whole runs conflict only because they share an id.
    if preceded_by is None or any(rerun.later.subject is gang.subject for rerun in reruns_of(gang)):
        return
    ours, theirs = gang.declaration, preceded_by.declaration
    if ours.templated or theirs.templated or ours.malformed or theirs.malformed:
        return
    if set(ours.outline()) == set(theirs.outline()) or _are_parts_of_one(gang, preceded_by):
        return
    first = preceded_by.declarer
    other = first.label if gang.is_shadowed else f"{plain(first.subject.kind)} {quote(first.subject.name)}"
    yield _conflict(gang, other)


def _are_parts_of_one(gang: Gang, preceded_by: FirstDeclaration) -> bool:
    """A replacement's derived groups count only the pods that were still to come, and releases derive differently."""
    marks = [each.annotation(keys.DERIVED) for each in (gang.declarers[0], preceded_by.declarer)]
    ours, theirs = gang.declaration.by_name, preceded_by.declaration.by_name
    if not all(keys.is_derived(each, keys.TASK_GROUPS) for each in marks):
        return False
    if all(keys.is_derived(each, keys.APP_ID) for each in marks):
        reserved = theirs.get(task_group_of(gang.declarers[0]))
        request = gang.declarers[0].request or {}
        return reserved is None or all(
            request[name] <= reserved.size.get(name, 0) for name in request if name != "pods"
        )
    return all(ours[name].size == theirs[name].size for name in ours if name in theirs)


def _continues_live_gang(gang: Gang, context: Context) -> bool:
    """Whether its derived groups are for the roles that the application's first pod named."""
    pod_set = gang.declarers[0]
    application = application_of(pod_set, context)
    if application is None or not keys.is_derived(pod_set.annotation(keys.DERIVED), keys.TASK_GROUPS):
        return False
    first = taskgroups.decode(application.task_groups or "[]", True).by_name
    return task_group_of(pod_set).partition(SEPARATOR)[0] in [name.partition(SEPARATOR)[0] for name in first]


def _conflict(gang: Gang, other: str) -> Problem:
    text = (
        f"{gang.declarers[0].label} declares other task groups than {other} of the same application; "
        f"{gang.gang_api.title} reads only the first pod's"
    )
    return Problem(gang.paths[0], text, "Declare all groups on the first pod, and the same or none on the rest")


RULE: Rule = Rule(
    name="conflicting-declarations",
    severity="warning",
    summary="Pods of one application declare different task groups.",
    why="""YuniKorn reads only the first pod of an application, so it never reserves groups that only later pods
    declare, such as Spark's executors. lint compares the objects within one file. The webhook compares each pod
    with the application that it joins.""",
    example='driver:   [{"name": "driver", ...}]\nexecutor: [{"name": "executor", ...}]',
    instead='driver:   [{"name": "driver", ...}, {"name": "executor", ...}]',
    on_gang=check,
)
