from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import plain, quote
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    rival = gang.rival
    if gang.relation == "rival":
        yield _conflict(gang, "the first pod")
    # Two whole runs conflict only because they share an id.
    if rival is None or any(rerun.later.subject is gang.subject for rerun in gang.reruns):
        return
    ours, theirs = gang.declaration, rival.declaration
    if ours.templated or theirs.templated or ours.malformed or theirs.malformed:
        return
    if set(ours.outline()) == set(theirs.outline()):
        return
    first = rival.declarer
    other = first.label if gang.is_shadowed else f"{plain(first.subject.kind)} {quote(first.subject.name)}"
    yield _conflict(gang, other)


def _conflict(gang: Gang, other: str) -> Problem:
    text = (
        f"{gang.declarers[0].label} declares other task groups than {other} of the same application; "
        f"{gang.form.title} reads only the first pod's"
    )
    return Problem(gang.paths[0], text, "Declare all groups on the first pod, and the same or none on the rest")


RULE: Rule = Rule(
    name="conflicting-declarations",
    severity="warning",
    summary="Pods of one application declare different task groups.",
    why="""YuniKorn reads only the first pod of an application. Groups that stand only on later pods, such
    as Spark executors, are never reserved. The linter compares the objects of one file, and the
    webhook a pod with its live application.""",
    example='driver:   [{"name": "driver", ...}]\nexecutor: [{"name": "executor", ...}]',
    instead='driver:   [{"name": "driver", ...}, {"name": "executor", ...}]',
    on_gang=check,
)
