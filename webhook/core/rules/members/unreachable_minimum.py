from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem
from webhook.core.base.text import plain, plural
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    for owner, count in declaration.counts:
        if count.value is not None and count.available is not None and count.value > count.available >= 0:
            text = f"{count.cite(owner)} is {plain(count.value)}, above the {plural(count.available, 'replica')} in all"
            mend = f"Lower it to {count.available}, or add replicas"
            text += f"; {declaration.form.title} would never start the gang"
            # Fewer replicas do not make it worse, since it is out of reach already.
            overrun = Overrun(count.path, {"pods": count.value})
            yield Problem(count.path, text, mend, doubtful=count.may_grow, overrun=overrun)


RULE = Rule(
    name="unreachable-minimum",
    severity="error",
    summary="A Volcano minimum is above the replicas that exist.",
    why="""The gang can never be complete. Volcano rejects such a Job, and leaves the pods of a built-in
    workload pending for good.""",
    example="minAvailable: 5\ntasks: [{name: worker, replicas: 4}]",
    instead="minAvailable: 4\ntasks: [{name: worker, replicas: 4}]",
    covers=lambda form: form.knows_replicas,
    voids_ask=True,
    on_declaration=check,
)
