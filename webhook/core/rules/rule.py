"""What a rule is made of."""

from collections.abc import Callable, Collection, Iterable
from typing import Final, NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.finding import Severity
from webhook.core.model.gang import Gang
from webhook.core.model.gang_api import GangApi
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload


class WorkloadView:
    """One workload, as one scheduler would see it."""

    def __init__(
        self,
        workload: Workload,
        scheduler: Scheduler,
        gangs: list[Gang],
        context: Context,
        gang_schedulers: Collection[str],
        peers: list[Gang],
        joined: list[Gang],
    ) -> None:
        self.workload: Final = workload
        self.scheduler: Final = scheduler
        self.gangs: Final = gangs  # those that it declares to this scheduler
        self.context: Final = context
        self.gang_schedulers: Final = gang_schedulers  # every name in a pod's spec that is known to be one's
        self.peers: Final = peers  # all of this scheduler's that are checked together
        self.joined: Final = joined  # those of other objects that its pods are members of

    def members(self) -> list[PodSet]:
        """Those of its pods that are in a gang of this scheduler."""
        scheduler, pod_sets = self.scheduler, self.workload.pod_sets
        if scheduler.is_member:
            return [each for each in pod_sets if scheduler.is_member(each, self.gangs)]
        may_be_gang = bool(self.joined) or not scheduler.gang_apis[0].is_gang_by_policy
        return [each for each in pod_sets if self.gangs or (may_be_gang and scheduler.joined(each))]

    def plain_pods(self) -> list[Gang]:
        """Each of its pod sets that is in no gang, as a gang of one with its queue.

        Pods that join an application are left out, since they run in its queue, whichever they name.
        """
        scheduler = self.scheduler
        implied = scheduler.imply(self.workload)
        if not implied:
            return implied
        joining = {each.path for gang in self.joined for each in gang.members if each.subject is self.workload.subject}
        return [
            gang._replace(assignments=scheduler.assign_queue(gang, self.context))
            for gang in implied
            if gang.members[0].path not in joining and not scheduler.joins_live(gang, self.context)
        ]

    def qualify(self, problem: Problem) -> Problem:
        return self.gangs[0].qualify(problem) if self.gangs else problem

    def noticed(self, rule: str) -> list[Problem]:
        noticed, ours = self.workload.noticed, ("", self.scheduler.name)
        return [each.problem for each in noticed if each.rule == rule and each.scheduler in ours] if noticed else []


def every_api(gang_api: GangApi) -> bool:
    return True


class Rule(NamedTuple):
    name: str
    severity: Severity
    summary: str
    why: str
    example: str
    instead: str
    covers: Callable[[GangApi], bool] = lambda gang_api: gang_api.has_placeholders
    voids_ask: bool = False  # the scheduler would reserve nothing, or a wrong amount
    reads_cluster: bool = False  # its errors rest on what the cluster holds at present
    # Runs once per declaration, however many pods carry it. Its paths start at the declaration.
    on_declaration: Callable[[Declaration], Iterable[Problem]] | None = None
    # The paths of these two start at the object; Gang.anchor leads there from the declaration.
    on_gang: Callable[[Gang, Context], Iterable[Problem]] | None = None
    on_workload: Callable[[WorkloadView], Iterable[Problem]] | None = None  # once for each scheduler that it covers
    # Like on_workload, for what may go wrong later. That is no reason why a live gang waits now, so `why` skips it.
    foresee: Callable[[WorkloadView], Iterable[Problem]] | None = None


Problems = list[tuple[Rule, Problem]]
ProblemsByWorkload = list[tuple[Workload, Problems]]
