from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.rules.rule import Rule, WorkloadView


def check(view: WorkloadView) -> Iterator[Problem]:
    if operator := view.workload.operator:
        for path in view.workload.overridden:
            text = (
                f"{operator.name} overwrites these task groups, so they have no effect; "
                "the ones it writes were checked instead"
            )
            yield Problem(path, text, f"Remove them, or remove {operator.opt_in} to keep them", on_key=True)


RULE: Rule = Rule(
    name="overridden-declaration",
    severity="warning",
    summary="An operator overwrites the hand-written task groups.",
    why="""With `batchScheduler: yunikorn` the Spark operator writes its own groups, and so does KubeRay
    with `ray.io/gang-scheduling-enabled`. Sizes and placement in the hand-written ones are lost.""",
    example="batchScheduler: yunikorn\ndriver:\n  annotations: {yunikorn.apache.org/task-groups: ...}",
    instead="batchScheduler: yunikorn\ndriver: {}",
    on_workload=check,
)
