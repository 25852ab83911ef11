from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    outcome = declaration.gang_api.outcomes.empty
    for owner, count in declaration.counts:
        if count.value == 0 and count.must_be_positive:
            text = f"{count.cite(owner)} is 0"
            yield Problem(count.path, text, "Write 1 or more, or remove the group").dropping_gang(outcome)


RULE: Rule = Rule(
    name="empty-task-group",
    severity="error",
    summary="minMember is 0.",
    why="""YuniKorn reads 0 as a missing minMember and drops every group. KubeRay generates 0 for a worker
    group without minReplicas, and those clusters run today, so there this is a warning.""",
    example='{"name": "workers", "minMember": 0, "minResource": {"cpu": "1"}}',
    instead='{"name": "workers", "minMember": 1, "minResource": {"cpu": "1"}}',
    covers=lambda gang_api: gang_api.needs_members,
    voids_ask=True,
    on_declaration=check,
)
