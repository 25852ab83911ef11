from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain
from webhook.core.model.declaration import Declaration
from webhook.core.rules.rule import Rule
from webhook.core.schedulers.yunikorn.taskgroups import DROPPED


def check(declaration: Declaration) -> Iterator[Problem]:
    for group in declaration.groups:
        if len(group.size) == len(group.amounts) and "pods" not in group.size:
            continue
        seen: dict[str, str] = {}
        for amount in group.amounts:
            name = "vcore" if amount.name == "cpu" else amount.name
            if name == "pods":
                text = f"{group.cite(amount)} collides with the pod count that minMember gives; {DROPPED}"
                yield Problem(amount.path, text, "Remove pods", fix("remove", amount.path), on_key=True)
            elif seen.get(name) == amount.name and not amount.is_template:
                text = f"{group.label}: {plain(amount.name)} stands twice; YuniKorn silently keeps the last"
                yield Problem(amount.path, text, "Keep one", on_key=True)
            elif name == "vcore" and name in seen:
                path = (*amount.path[:-1], "vcore")
                text = f"{group.label}: cpu and vcore are one resource; {DROPPED}"
                yield Problem(path, text, "Keep cpu only", fix("remove", path), on_key=True)
            seen[name] = amount.name


RULE = Rule(
    name="resource-collision",
    severity="error",
    summary="minResource has cpu beside vcore, an explicit pods, or one resource twice.",
    why="""YuniKorn turns cpu into vcore and adds pods by itself. Newer versions drop a gang whose keys
    collide; older ones let one value overwrite the other at random.""",
    example='"minResource": {"cpu": "1", "vcore": "1", "pods": 1}',
    instead='"minResource": {"cpu": "1"}',
    voids_ask=True,
    on_declaration=check,
)
