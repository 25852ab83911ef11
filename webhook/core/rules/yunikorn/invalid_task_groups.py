from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.k8s.resources import as_min_resource, describe
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    yield from declaration.malformed
    outcome = declaration.gang_api.outcomes.unreadable
    for group in declaration.groups:
        if group.fields.get("name", "") == "":
            yield Problem(group.path, f"{group.label} has no name", 'Add "name"').dropping_gang(outcome)
        if "minMember" not in group.fields:
            yield Problem(group.path, f"{group.label} has no minMember", 'Add "minMember"').dropping_gang(outcome)


def check_sizes(gang: Gang, context: Context) -> Iterator[Problem]:
    outcome = gang.gang_api.outcomes.unreadable
    for group in gang.declaration.groups:
        if "minResource" in group.fields:
            continue
        demand = gang.demands.get(group.name)
        remediation, repair = 'Add "minResource" with what one pod requests', None
        if demand and demand.sized:
            remediation = f'Add "minResource" with {describe({k: v for k, v in demand.largest.items() if k != "pods"})}'
            if not any(path[:-1] == group.path for path, _ in gang.declaration.ignored_fields):
                repair = fix("set", (*group.path, "minResource"), as_min_resource(demand.largest))
        yield gang.anchor(
            Problem(group.path, f"{group.label} has no minResource", remediation, repair).dropping_gang(outcome)
        )


RULE: Rule = Rule(
    name="invalid-task-groups",
    severity="error",
    summary="task-groups is not JSON, has a wrong type or a repeated field, or lacks a required field.",
    why="""YuniKorn drops an invalid list whole and leaves only an event. The application then runs
    without a gang, even if its style is Hard. Every group needs name, minMember and minResource. A repeated
    field does not lose the gang: the last value counts, whichever the author meant.""",
    example='[{"name": "workers", "minMember": "4"}]',
    instead='[{"name": "workers", "minMember": 4, "minResource": {"cpu": "1"}}]',
    voids_ask=True,
    on_declaration=check,
    on_gang=check_sizes,
)
