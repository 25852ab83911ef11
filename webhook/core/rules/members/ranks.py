"""A training job that is not elastic needs every rank, so a minimum below its pods guards too little."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import total
from webhook.core.base.text import plain
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Demand, Gang
from webhook.core.model.layout import SEPARATOR
from webhook.core.model.start_order import initial_pods

_STUCK = "those that start could wait for the others without end"


def check(gang: Gang) -> Iterator[Problem]:
    for name, demand in gang.demands.items():
        if demand.pod_sets[0].ranks_field and (group := gang.declaration.by_name.get(name)):
            yield from _too_few(gang, group, demand)
    if gang.pod_group and gang.workload.pod_sets and all(each.ranks_field for each in gang.workload.pod_sets):
        yield from _below_the_ranks(gang)


def _too_few(gang: Gang, group: Group, demand: Demand) -> Iterator[Problem]:
    role, pods, members = demand.pod_sets[0], demand.replicas, group.members
    if gang.generated and len(role.layout.subsets) > 1:
        base = group.name.partition(SEPARATOR)[0]
        members = total([each.members for each in gang.declaration.groups if each.name.partition(SEPARATOR)[0] == base])
    if not (pods and members and 0 < members < pods and all(each.ranks_field for each in demand.pod_sets)):
        return
    text = f"{group.label} reserves {members} of {pods} pods, but the {plain(role.subject.kind)} needs every rank"
    remediation = f"or lower {role.ranks_field}"
    if gang.generated:
        setting = gang.generated.count_source
        yield Problem(role.path_of(setting), text, f"Remove {setting}, {remediation}", on_key=True, outcome=_STUCK)
    elif group.counts:
        path = group.counts[0].path
        yield gang.anchor(
            Problem(path, text, f"Set minMember to {pods}, {remediation}", fix("set", path, pods), outcome=_STUCK)
        )


def _below_the_ranks(gang: Gang) -> Iterator[Problem]:
    minimum, pods = gang.minimum, initial_pods(gang).size
    if minimum and minimum.value and pods and minimum.value < pods:
        field = plain(minimum.field)
        text = f"{field} is {minimum.value} of {pods} pods, but the {plain(gang.subject.kind)} needs every rank"
        yield gang.anchor(Problem(minimum.path, text, f"Set {field} to {pods}, or run fewer replicas", outcome=_STUCK))
