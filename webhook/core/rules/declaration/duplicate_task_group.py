from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import quote
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    gang_api = declaration.gang_api
    seen = set()
    for group in declaration.groups:
        if group.name and group.name in seen:
            text = f"two {gang_api.noun}s are named {quote(group.name)}"
            outcome = gang_api.outcomes.duplicate
            yield Problem((*group.path, "name"), text, "Rename one, or merge them", outcome=outcome)
        seen.add(group.name)


RULE: Rule = Rule(
    name="duplicate-task-group",
    severity="error",
    summary="Two task groups, or two tasks of a Volcano Job, share a name.",
    why="""YuniKorn reserves both groups but waits for the members of the last one only. Volcano rejects
    the job.""",
    example='[{"name": "workers", ...}, {"name": "workers", ...}]',
    instead='[{"name": "cpu-workers", ...}, {"name": "gpu-workers", ...}]',
    covers=lambda gang_api: gang_api.has_named_groups,
    voids_ask=True,
    on_declaration=check,
)
