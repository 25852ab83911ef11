"""Which members of a gang exist while none of them runs. A PodGroup's minimum must be met by these alone."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import total
from webhook.core.base.subject import Subject
from webhook.core.k8s.resources import Resources, least_total
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet


class InitialPods(NamedTuple):
    present: list[tuple[PodSet, int | None]]  # each with its number of pods, where that is known
    held: list[PodSet]  # some or all of their pods come only once a member runs

    @property
    def size(self) -> int | None:
        return total([count for _, count in self.present])


def initial_pods(gang: Gang) -> InitialPods:
    members = [each for each in gang.members if each.replicas != 0]
    waiting = _waiting(members, gang.bystanders) if any(each.start.waits for each in members) else set()
    has_starter = any(each.starts_others and not each.start.waits for each in members)
    present: list[tuple[PodSet, int | None]] = []
    held = []
    for index, member in enumerate(members):
        is_lone_follower = member.subject.is_pod and member.start.waits  # one of many that another pod starts
        if index in waiting or (is_lone_follower and has_starter):
            held.append(member)
        elif (first := member.start.leaders or int(member.start.one_by_one)) and member.replicas != first:
            present.append((member, first))
            held.append(member)
        else:
            present.append((member, None if is_lone_follower else member.replicas))
    return InitialPods(present, held)


def _waiting(members: Sequence[PodSet], bystanders: Sequence[PodSet]) -> set[int]:
    """The members that wait for a member, also through bystanders. A role with no pods holds nobody up."""
    roles = [*members, *(each for each in bystanders if each.replicas != 0)]
    known = {(role.subject, role.name) for role in roles}
    dependents: dict[tuple[Subject, str], list[int]] = {}
    unmet = []
    for index, role in enumerate(roles):
        names = {*role.start.after, *role.start.after_finished}
        awaited = [(role.subject, name) for name in names if (role.subject, name) in known]
        unmet.append(int(len(awaited) == len(names) > 0) if role.start.after_any else len(awaited))
        for key in awaited:
            dependents.setdefault(key, []).append(index)
    running = [index for index in range(len(members), len(roles)) if not unmet[index]]
    while running:
        role = roles[running.pop()]
        for index in dependents.pop((role.subject, role.name), ()):
            unmet[index] -= 1
            if unmet[index] == 0 and index >= len(members):
                running.append(index)
    return {index for index in range(len(members)) if unmet[index] > 0}


def least_request(gang: Gang) -> Resources:
    """What the pods that meet the minimum request, at the least: for each resource, the smallest of them count."""
    needed = gang.declaration.ask.get("pods", 0)
    sizes = [(each.request or {}, max(count or needed, 0)) for each, count in initial_pods(gang).present]
    names = dict.fromkeys(name for size, _ in sizes for name in size)
    return {name: least_total(sizes, name, needed) for name in names}
