from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain
from webhook.core.k8s.quantity import NANO
from webhook.core.model.declaration import Amount, Declaration, Group
from webhook.core.rules.rule import Rule


def check(declaration: Declaration) -> Iterator[Problem]:
    title, outcome = declaration.gang_api.title, declaration.gang_api.outcomes.unreadable
    for group in declaration.groups:
        if len(group.size) == len(group.amounts) and "pods" not in group.size:
            continue
        seen: dict[str, str] = {}
        for amount in group.amounts:
            name = "vcore" if amount.name == "cpu" else amount.name
            if name == "pods":
                yield _surplus_pods(group, amount).dropping_gang(outcome)
            elif seen.get(name) == amount.name and not amount.is_template:
                text = f"{group.label}: {plain(amount.name)} appears twice; {title} silently keeps the last"
                yield Problem(amount.path, text, "Keep one", on_key=True)
            elif name == "vcore" and seen.get(name, amount.name) != amount.name:
                yield _surplus_vcore(group).dropping_gang(outcome)
            seen[name] = amount.name


def _surplus_pods(group: Group, amount: Amount) -> Problem:
    pods, text = group.by_name["pods"], f"{group.cite(amount)} collides with the pod count that minMember gives"
    # One for each member, or the members' total: either way minMember says it already.
    if "minMember" in group.fields and pods.nanos in (NANO, (group.members or 1) * NANO):
        return Problem(pods.path, text, "Remove pods", fix("remove", pods.path), on_key=True)
    return Problem(pods.path, text, "Put the number of pods in minMember, and remove pods", on_key=True)


def _surplus_vcore(group: Group) -> Problem:
    cpu, vcore = group.by_name["cpu"], group.by_name["vcore"]
    text = f"{group.label}: cpu and vcore are one resource"
    # People write vcore in cores, and the scheduler counts it in thousandths.
    if cpu.nanos is not None and vcore.nanos in (cpu.nanos, cpu.nanos * 1000):
        return Problem(vcore.path, text, "Keep cpu only", fix("remove", vcore.path), on_key=True)
    return Problem(vcore.path, text, "Keep cpu only, with whichever of the two amounts you mean", on_key=True)


RULE: Rule = Rule(
    name="resource-collision",
    severity="error",
    summary="minResource has cpu beside vcore, an explicit pods, or one resource twice.",
    why="""YuniKorn renames cpu to vcore, and adds pods by itself. If keys collide, releases up to 1.9.0 keep one of
    the values at random, and later versions drop the gang. If the same key is written twice, the last value counts
    and the gang runs, but it may not be the value that was meant.""",
    example='"minResource": {"cpu": "1", "vcore": "1", "pods": 1}',
    instead='"minResource": {"cpu": "1"}',
    voids_ask=True,
    on_declaration=check,
)
