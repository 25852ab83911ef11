from collections.abc import Iterator

from webhook.core.base.problem import Problem, setting
from webhook.core.base.text import plain, plural
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import MEBIBYTE
from webhook.core.model.declaration import Amount, Declaration
from webhook.core.rules.rule import Rule

# No container runs in less, and kubectl's own `1181116006400m` is far above it.
_LEAST_BYTES = MEBIBYTE


def is_suspicious(amount: Amount) -> bool:
    if amount.nanos is None:
        return False
    if amount.nanos == 0:
        return amount.text != "null" and not any(map(str.isdigit, amount.text))
    return 0 < amount.nanos < _LEAST_BYTES * quantity.NANO and amount.name in ("memory", "ephemeral-storage")


def check(declaration: Declaration) -> Iterator[Problem]:
    for group in declaration.groups:
        for amount in filter(is_suspicious, group.amounts):
            if not amount.nanos:
                yield Problem(amount.path, f"{group.cite(amount)} has no digits, so it means 0", "Put the number in")
                continue
            size = plural(quantity.whole_units(amount.nanos), "byte")
            text = amount.text.strip()
            meant = f"{text[:-1]}Mi" if text.endswith("m") else None
            why = " (m is a thousandth in Kubernetes)" if meant else ""
            yield Problem(
                amount.path,
                f"{group.cite(amount)} is {size}{why}, so next to nothing is reserved",
                f"Write {plain(meant)}" if meant else "Give it a unit such as Mi or Gi",
                setting(amount.path, meant),
            )


RULE: Rule = Rule(
    name="suspicious-unit",
    severity="warning",
    summary="Memory or storage comes to under 1Mi, a quantity has no digits, or a Spark size has a wrong unit.",
    why="""In Spark `512m` means 512 MiB, but in Kubernetes it means half a byte. A bare `Gi`, which an empty
    template value leaves behind, means 0. Spark does not accept `1.5g`, and before release 4.2 it does not accept
    `2Gi`.""",
    example='"minResource": {"memory": "8192m"}',
    instead='"minResource": {"memory": "8192Mi"}',
    covers=lambda gang_api: gang_api.has_amounts,
    on_declaration=check,
    on_workload=lambda view: view.noticed("suspicious-unit") if view.gangs else (),
)
