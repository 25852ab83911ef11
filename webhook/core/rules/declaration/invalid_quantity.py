from collections.abc import Iterator

from webhook.core.base.problem import Problem, setting
from webhook.core.base.text import quote
from webhook.core.k8s.resources import quantity_remediation, respelled
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule, every_api


def check(declaration: Declaration) -> Iterator[Problem]:
    outcomes = declaration.gang_api.outcomes
    for group in declaration.groups:
        for amount in group.amounts:
            if amount.error:
                better = respelled(amount.name, amount.text)
                text, repair = f"{group.cite(amount)} {amount.error}", setting(amount.path, better)
                problem = Problem(amount.path, text, quantity_remediation(better), repair)
                yield problem.dropping_gang(outcomes.unreadable)
    for owner, count in declaration.counts:
        if count.value is None:
            result = outcomes.bad_count or outcomes.unreadable
            text = f"{count.cite(owner)} {quote(count.text)} is not a whole number"
            yield Problem(count.path, text, "Write a whole number").dropping_gang(result)


RULE: Rule = Rule(
    name="invalid-quantity",
    severity="error",
    summary="An amount is not a Kubernetes quantity, or a PodGroup's count is not a whole number.",
    why="""One unreadable amount makes the scheduler drop the whole gang. A common cause is a Spark size such as
    `4g`, which Kubernetes writes as `4Gi`. gangcheck also refuses a quantity of over 100 characters, or with an
    exponent beyond 100, since the schedulers' parser misreads such a number or stalls on it.""",
    example='"minResource": {"memory": "4GB"}',
    instead='"minResource": {"memory": "4Gi"}',
    covers=every_api,
    voids_ask=True,
    on_declaration=check,
)
