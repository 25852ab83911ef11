"""A gang on YuniKorn: its placeholders find nodes, and its pods then take their places."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from webhook.core.base.text import quote
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.access import User, read_user
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.placement_rules import nearest_configured
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.usage import PodDemand, Shortage
from webhook.diagnosis.snapshot.objects import Pod
from webhook.plan.ahead import take_what_is_free
from webhook.plan.bid import Bid
from webhook.plan.new_pods import PodMaker, count_of, members_of, split
from webhook.plan.planned_gangs import PlannedGang, user_info
from webhook.plan.rehearsal import ChargedApplication, Rehearsal


class PlaceholderBid(Bid):
    def __init__(self, planned: PlannedGang, rehearsal: Rehearsal, maker: PodMaker, key: str) -> None:
        super().__init__(planned, rehearsal)
        gang, owner = self.gang, self.owner
        self.needed.extend(maker.placeholders(each, gang, owner) for each in gang.declaration.groups if each.members)
        places = Counter({each.name: each.members or 0 for each in gang.declaration.groups})
        for pod_set in planned.members:
            pods = maker.pods(pod_set, owner, count_of(pod_set), YUNIKORN.scheduler_name, {})
            within, beyond = split([pods], places[task_group_of(pod_set)])
            places[task_group_of(pod_set)] -= pods.pods
            self.members.extend(within)
            self.extra.extend(beyond)
        placed = [each for each in gang.assignments or () if each.queue and not each.rejection]
        self._application: Final = ChargedApplication(key, placed[0] if placed else None)
        self._possible: Final = [("", each) for each in placed] + self._by_user(placed)

    def _by_user(self, placed: Sequence[QueueAssignment]) -> list[tuple[str, QueueAssignment]]:
        """Where its user is unknown, it may meet any limit on a user or a group, and share it with anyone's pods."""
        declarer, context = self.gang.declarers[0], self.rehearsal.snapshot.context
        config = yunikorn_in(context).queues
        if config is None or read_user(declarer.annotation(keys.USER_INFO)):
            return []
        queues = [queue for each in placed for queue in nearest_configured(each.queue or "", config).with_ancestors()]
        limits = [limit for queue in queues for limit in queue.user_limits]
        users = {User(name, ()): f"user {quote(name)}" for limit in limits for name in limit.users if name != "*"}
        users |= {User("-", (name,)): f"the group {quote(name)}" for limit in limits for name in limit.groups}
        users |= {user: f"user {quote(user.name)}" for user in (self.rehearsal.users if limits else ())}
        return [
            (who, each)
            for user, who in users.items()
            for each in YUNIKORN.assign_queue(
                self.gang._replace(declarers=[declarer.annotated({keys.USER_INFO: user_info(user)}, {})]), context
            )
            or ()
            if each.queue and not each.rejection
        ]

    def submit(self) -> None:
        self.rehearsal.add(members_of([*self.needed, *self.members, *self.extra]))

    def withdraw(self) -> None:
        self.rehearsal.remove(members_of([*self.needed, *self.members, *self.extra]))

    def shortages(self, demands: Sequence[PodDemand], lacks_nodes: bool) -> list[Shortage]:
        usage, key = self.rehearsal.queue_usage, self._application.key
        found = [(who, usage.shortages(each, key, demands, demands, {self.owner})) for who, each in self._possible]
        if all(shortages for _, shortages in found):
            return found[0][1] if found else []
        return [
            Shortage(
                each.cause._replace(fact=f"if {who or 'a certain user'} submits it, {each.cause.fact}"),
                each.admits,
                True,
            )
            for who, shortages in found
            for each in shortages
        ][:1]

    def start(self, placed: Sequence[Pod]) -> None:
        """Later gangs meet the real pods, which may be smaller, and the placeholders that no pod has replaced."""
        unreplaced: dict[str, list[Pod]] = {}
        for pod in placed:
            unreplaced.setdefault(pod.template.group_name, []).append(pod)
        bound, gone = [], []
        for each in self.members:
            for pod in each.members:
                if places := unreplaced.get(pod.template.group_name):
                    gone.append(places.pop())
                    bound.append(pod._replace(node=gone[-1].node))
        self.rehearsal.remove([pod._replace(node="") for pod in gone])
        spare = [pod for pods in unreplaced.values() for pod in pods]
        self.rehearsal.bind([*self.needed, *self.members], [*bound, *spare], self._application)

    def grow(self, demands: Sequence[PodDemand], placed: Sequence[Pod]) -> None:
        self.rehearsal.bind(demands, placed, self._application)

    def wait(self) -> None:
        take_what_is_free(self.rehearsal, self.needed, self._application, binds=True)
