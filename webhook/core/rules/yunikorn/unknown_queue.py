from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import listing, plain
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule, WorkloadView


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    fallbacks = [
        assignment.fallback for assignment in gang.assignments or () if assignment.fallback and assignment.queue
    ]
    if not fallbacks or gang.new_reservation is None:
        return
    (reason, meant), path = fallbacks[0], gang.queue_path
    queues = dict.fromkeys(plain(assignment.queue) for assignment in gang.assignments or () if assignment.queue)
    noun = "gang" if gang.gang_api.has_placeholders else "pod"
    outcome = f"{gang.gang_api.title} would silently run the {noun} in {listing(queues, 2, ' or ')}"
    # An operator takes the queue from fields of its own.
    repair = fix("set", path, meant) if meant and not gang.workload.operator else None
    yield Problem(
        path,
        reason,
        f"Write {meant}" if meant else "Name a leaf queue that the submitter may use",
        repair,
        outcome=outcome,
    )


def check_plain_pods(view: WorkloadView) -> Iterator[Problem]:
    for gang in view.plain_pods():
        yield from check(gang, view.context)


RULE: Rule = Rule(
    name="unknown-queue",
    severity="warning",
    summary="The named queue is missing or unusable, so YuniKorn silently uses another.",
    why="""YuniKorn skips a queue that does not exist, is a parent, or is closed to the submitter. It tries the next
    placement rule, and finally `root.default`. The pods then run under other limits and priorities than their
    author chose. lint checks pods without a gang too.""",
    example="yunikorn.apache.org/queue: root.gpuu",
    instead="yunikorn.apache.org/queue: root.gpu",
    reads_cluster=True,
    on_gang=check,
    on_workload=check_plain_pods,
)
