"""How far the task groups of one run are bound, when they time out, and what the rest are short of."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Final

from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.schedulers.yunikorn import keys, policy_parameters
from webhook.diagnosis.capacity.usage import PodDemand, demand, demands_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.status import Progress, Timeout
from webhook.diagnosis.snapshot.objects import Pod
from webhook.diagnosis.yunikorn.applications import Applications, Run


class TaskGroups:
    def __init__(self, run: Run, pods: Sequence[Pod], gang: Gang | None, applications: Applications) -> None:
        self._run: Final = run
        self.pods: Final = pods
        self._gang: Final = gang
        self._applications: Final = applications
        self.snapshot: Final = applications.index.snapshot
        self.declared: Final[Sequence[Group]] = list(gang.declaration.by_name.values()) if gang else []

    @cached_property
    def progress(self) -> list[Progress]:
        real = Counter(pod.template.group_name for pod in self.pods if pod.node and pod.phase != "Failed")
        held = Counter(pod.template.group_name for pod in self._run.placeholders if pod.node)
        return [
            Progress(group.name, real[group.name] + held[group.name], group.members, held[group.name])
            for group in self.declared
            if group.members and group.members > 0
        ]

    @cached_property
    def short(self) -> set[str]:
        """The groups with too few real pods bound."""
        return {each.group for each in self.progress if each.bound - each.placeholders < each.needed}

    @property
    def is_complete(self) -> bool:
        """Whether each group has its minimum bound, if placeholders are counted too."""
        return all(each.bound >= each.needed for each in self.progress)

    @cached_property
    def timeout(self) -> Timeout:
        text = self._gang.declarers[0].annotation(keys.POLICY_PARAMETERS) if self._gang else ""
        policy = policy_parameters.read(text)
        started = min((pod.decided or pod.created for pod in self._run.placeholders if pod.node), default=None)
        left = None if started is None else max(started + policy.timeout_seconds - self.snapshot.now, 0)
        return Timeout(policy.timeout_seconds, left, policy.is_hard)

    def demands(self, bound: dict[str, int]) -> list[PodDemand]:
        """A placeholder that exists shows what admission has added to its group."""
        examples: dict[str, Pod] = {pod.template.group_name: pod for pod in self._run.placeholders}
        demands = []
        for group in self.declared:
            missing = (group.members or 0) - bound.get(group.name, 0)
            if missing > 0 and group.name in examples:
                demands += demands_of([examples[group.name]] * missing, self.snapshot.context)
            elif missing > 0:
                demands.append(demand(missing, group.size, group.placement))
        return demands

    def shortage(self, demands: list[PodDemand]) -> Cause | None:
        own = {self._applications.index.root_owner(pod.ref) for pod in (*self.pods, *self._run.placeholders)}
        shortage = self._applications.shortage(self._run.application, demands, self.demands({}) or demands, own)
        return shortage.cause if shortage else None

    @property
    def rest(self) -> list[PodDemand]:
        """What is left to bind."""
        return self.demands({each.group: each.bound for each in self.progress})
