from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import quote
from webhook.core.model.declaration import TASK_GROUPS, VOLCANO_JOB, Declaration
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    form = declaration.form
    outcome = "YuniKorn would wait for the last one only" if form is TASK_GROUPS else "Volcano rejects the job"
    seen = set()
    for group in declaration.groups:
        if group.name and group.name in seen:
            text = f"two {form.noun}s are named {quote(group.name)}; {outcome}"
            yield Problem((*group.path, "name"), text, "Rename one, or merge them")
        seen.add(group.name)


RULE = Rule(
    name="duplicate-task-group",
    severity="error",
    summary="Two task groups, or two tasks of a Volcano Job, share a name.",
    why="""YuniKorn reserves both groups but waits for the members of the last one only. Volcano rejects
    the job.""",
    example='[{"name": "workers", ...}, {"name": "workers", ...}]',
    instead='[{"name": "cpu-workers", ...}, {"name": "gpu-workers", ...}]',
    covers=(TASK_GROUPS, VOLCANO_JOB),
    voids_ask=True,
    on_declaration=check,
)
