from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import plain
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule, every_api


def check(declaration: Declaration) -> Iterator[Problem]:
    outcomes = declaration.gang_api.outcomes
    for group in declaration.groups:
        for amount in group.amounts:
            if amount.nanos is not None and amount.nanos < 0:
                text = f"{group.cite(amount)} is negative"
                yield Problem(amount.path, text, "Write 0 or more").dropping_gang(outcomes.negative)
    for owner, count in declaration.counts:
        if count.value is not None and count.value < 0:
            result = outcomes.bad_count or outcomes.negative_count or outcomes.negative
            text = f"{count.cite(owner)} {plain(count.value)} is negative"
            yield Problem(count.path, text, "Write 1 or more").dropping_gang(result)


RULE: Rule = Rule(
    name="negative-amount",
    severity="error",
    summary="A member count or a resource is negative.",
    why="""YuniKorn drops the gang, or up to release 1.9.0 passes the negative total on. A negative amount in a
    PodGroup's minResources crashes Volcano's scheduler on every start, so Volcano schedules nothing until the
    PodGroup is deleted.""",
    example='"minResource": {"cpu": "-1"}',
    instead='"minResource": {"cpu": "1"}',
    covers=every_api,
    voids_ask=True,
    on_declaration=check,
)
