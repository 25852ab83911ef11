from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import closest, listing, plain, quote
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import Rule
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.taskgroup_json import mirroring_group

_OUTCOME = "it would replace no placeholder, and need room of its own"


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    declared = gang.declaration.by_name
    if not declared or len(declared) < len(gang.declaration.groups) or not gang.declaration.whole:
        return
    for pod_set in gang.members:
        name = task_group_of(pod_set)
        if name in declared or pod_set.is_unknown(name) or (pod_set.generated is None and gang.generated):
            continue
        if name:
            yield _undeclared(gang, pod_set, list(declared))
        # A pod of another object that has no gang annotation at all is simply no member.
        elif pod_set.subject is gang.subject and not pod_set.has_hidden_metadata:
            text = f"{pod_set.label} has no task-group-name"
            # The group of another role would be bad advice.
            free = [each for each in declared if each not in gang.demands]
            remediation = f"Annotate it with {keys.TASK_GROUP_NAME}: {' or '.join(map(plain, free[:2]))}"
            remediation = remediation if free else f"Declare a group for it, and name that in {keys.TASK_GROUP_NAME}"
            path = pod_set.path_of(keys.TASK_GROUPS if pod_set in gang.declarers else keys.TASK_GROUP_NAME)
            yield Problem(path, text, remediation, on_key=True, outcome=_OUTCOME)


def _undeclared(gang: Gang, pod_set: PodSet, declared: list[str]) -> Problem:
    name, path = task_group_of(pod_set), pod_set.path_of(keys.TASK_GROUP_NAME)
    text = f"{pod_set.label} names group {quote(name)}, which is not among {listing(map(quote, declared), 3)}"
    unused = [each for each in declared if each not in gang.demands]
    alike = closest(name, unused[:100])
    guess = alike or (unused[0] if len(declared) == 1 and unused else None)
    # An operator derives some names from other fields, and those are not ours to rewrite.
    is_written = str(path[-1]).endswith(keys.TASK_GROUP_NAME)
    if alike and is_written:
        return Problem(
            path, text, f"Write {quote(alike)}", fix("set", path, alike), subject=pod_set.subject, outcome=_OUTCOME
        )
    if guess and is_written:
        return Problem(
            path, text, f"Write {quote(guess)}, or declare {quote(name)}", subject=pod_set.subject, outcome=_OUTCOME
        )
    repair = None
    demand = gang.demands[name]
    if not guess and demand.replicas and demand.sized and all(each.subject is gang.subject for each in gang.members):
        group = mirroring_group(name, demand.replicas, demand.largest, pod_set, gang.members)
        repair = gang.anchor(Problem((), "", "", fix("add", (len(declared),), group))).fix
    return Problem(
        path, text, "Declare that group, or name a declared one", repair, subject=pod_set.subject, outcome=_OUTCOME
    )


RULE: Rule = Rule(
    name="unknown-task-group",
    severity="warning",
    summary="A pod's task-group-name is missing, or names no declared group.",
    why="""Such a pod waits for the placeholders, and then replaces none of them. It needs free capacity of its own,
    while the placeholders keep theirs until they time out.""",
    example='yunikorn.apache.org/task-group-name: worker   # the group is "workers"',
    instead="yunikorn.apache.org/task-group-name: workers",
    on_gang=check,
)
