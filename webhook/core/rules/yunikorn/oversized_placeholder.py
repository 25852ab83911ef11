from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain
from webhook.core.k8s import names
from webhook.core.k8s.resources import kubernetes_name, spell, spell_enough
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if gang.ask is None and not gang.declaration.templated:
        return
    for group in gang.declaration.groups:
        demand = gang.demands.get(group.name)
        if demand is None or not demand.sized or not group.name:
            continue
        for resource, reserved in group.size.items():
            needed = demand.largest.get(resource, 0)
            # A LimitRange may still give the pod cpu or memory, but hardly a device.
            if reserved > 2 * needed and (needed or names.is_extended_resource(resource)):
                name, enough = kubernetes_name(resource), spell_enough(resource, needed)
                text = (
                    f"{group.label} reserves {plain(name)} {spell(resource, reserved)}, but its pods request "
                    f"{spell(resource, needed)}"
                )
                outcome = "the gang would wait for room that it never uses"
                path = (*group.path, "minResource", name)
                if needed:
                    problem = Problem(
                        path, text, f'Set "{plain(name)}": "{enough}"', fix("set", path, enough), outcome=outcome
                    )
                else:  # as likely, it is the pods that lack the device
                    problem = Problem(
                        path, text, "Request it in the pods, or remove it from the group", outcome=outcome
                    )
                yield gang.anchor(problem)


RULE: Rule = Rule(
    name="oversized-placeholder",
    severity="warning",
    summary="A group reserves over twice what its real pods request.",
    why="""The gang waits for capacity that it will never use, and may make an autoscaler add nodes for it.
    This usually comes from copying another job's annotation.""",
    example='# the pod requests memory: 896Mi\n"minResource": {"memory": "14Gi"}',
    instead='"minResource": {"memory": "896Mi"}',
    on_gang=check,
)
