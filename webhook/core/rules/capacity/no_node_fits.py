from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import plural
from webhook.core.k8s.resources import describe, is_device_share, spell
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    nodes = context.nodes
    if nodes is None or not nodes.allocatable or gang.reserved is None or gang.is_shadowed:
        return
    outcome = "the gang would wait unless nodes are added"
    reachable: set[int] = set()
    fits = True
    for group in gang.declaration.groups:
        eligible = nodes.eligible(group.placement, group.size)
        reachable |= eligible
        if gang.gang_api.is_object or not group.members:
            continue
        size = {name: amount for name, amount in group.size.items() if name != "pods" and not is_device_share(name)}
        room = nodes.room(eligible, size, group.members)
        if room < group.members:
            fits = False
            if eligible:
                held = f"{room} of {plural(group.members, 'member')}"
                cause = (
                    f"the {plural(len(eligible), 'node')} that it can use would hold {held} ({describe(size, 3)} each)"
                )
            else:
                cause = "no node matches its selector, affinity and tolerations"
            remediation = (
                "Ask for less, or add nodes" if eligible else nodes.autoscaling.for_no_node(group.placement, size)
            )
            yield gang.anchor(Problem(group.path, f"{group.label}: {cause}", remediation, outcome=outcome))
    for name, amount in gang.reserved.items() if fits else ():
        if name != "pods" and not is_device_share(name) and amount > (total := nodes.total(reachable, name)):
            text = f"the gang asks for {describe({name: amount})}, but its nodes have {spell(name, total)} in all"
            yield Problem(gang.paths[0], text, "Ask for less, or add nodes", outcome=outcome)


RULE: Rule = Rule(
    name="no-node-fits",
    severity="warning",
    summary="The present nodes cannot hold the gang, even when empty.",
    why="""Only the commands that read a cluster check this. They compare each group with the allocatable resources,
    labels and taints of every node, cordoned and unready nodes included. It is a warning, since an autoscaler may
    add nodes. If no node matches, the advice names a Karpenter NodePool or an empty node group that may provide
    one.""",
    example='# the largest node has 32 cores\n"minResource": {"cpu": "48"}',
    instead='"minResource": {"cpu": "24"}',
    covers=lambda gang_api: gang_api.has_amounts,
    on_gang=check,
)
