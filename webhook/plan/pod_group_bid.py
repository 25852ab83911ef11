"""A gang under a PodGroup: the group is admitted, and then a minimum of its own pods must find nodes."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from webhook.core.base.shapes import Json, string
from webhook.core.base.text import plain
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.k8s.resources import describe, kubernetes_name, spell
from webhook.core.model.podset import PodSet
from webhook.core.model.start_order import initial_pods
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import keys, shares
from webhook.core.schedulers.volcano.configuration import PROPORTION
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, total_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import FAIR_SHARE
from webhook.diagnosis.podgroup.gates import Gates
from webhook.diagnosis.podgroup.membership import Membership, pod_group_kinds
from webhook.diagnosis.podgroup.state import minimum_of
from webhook.diagnosis.snapshot.objects import Pod, Ref
from webhook.plan.bid import Bid
from webhook.plan.new_pods import PodMaker, count_of, members_of, split
from webhook.plan.planned_gangs import PlannedGang
from webhook.plan.rehearsal import Rehearsal


class PodGroupBid(Bid):
    def __init__(self, planned: PlannedGang, rehearsal: Rehearsal, maker: PodMaker, key: str) -> None:
        super().__init__(planned, rehearsal)
        gang, owner = self.gang, self.owner
        self._scheduler: Final = SCHEDULERS[gang.gang_api.scheduler]
        name = gang.subject.name if gang.subject.kind == "PodGroup" else key
        self._ref: Final = Ref(*pod_group_kinds(self._scheduler)[0], owner.namespace, name)
        self._live: Final = rehearsal.snapshot.objects.get(self._ref)
        self._is_admitted = False
        joining = {keys.GROUP_NAME: name} if self._scheduler is VOLCANO else {}
        scheduler_name = self._scheduler.scheduler_name or DEFAULT_SCHEDULER
        initial = {id(each): count for each, count in initial_pods(gang).present}
        roles, early, late = self._role_minimums(), [], []
        for pod_set in sorted(planned.members, key=lambda each: sorted((each.request or {}).items())):
            pods = maker.pods(pod_set, owner, count_of(pod_set), scheduler_name, joining)
            present, held = split([pods], (initial[id(pod_set)] or pods.pods) if id(pod_set) in initial else 0)
            required, spare = split(present, roles[self._role(pod_set)])
            roles[self._role(pod_set)] -= pods.pods
            self.needed.extend(required)
            early += spare
            late += held
        self.minimum: Final = max(minimum_of(gang), 1)
        self.present: Final = sum(each.pods for each in (*self.needed, *early))
        # Where there are more pods than the minimum, the smallest may meet it.
        more, early = split(early, self.minimum - sum(each.pods for each in self.needed))
        # A driver does no work without an executor.
        starved, late = split(late, int(any(each.starts_others for each in planned.members)))
        self.needed.extend((*more, *starved))
        self.members.extend(self.needed)
        self.extra.extend((*early, *late))

    def _role_minimums(self) -> Counter[str]:
        pod_group = self.gang.pod_group
        if pod_group is None or minimum_of(self.gang) < pod_group.role_total:
            return Counter()
        return Counter({role: count.value or 0 for role, count in pod_group.roles.items()})

    def _role(self, pod_set: PodSet) -> str:
        key = self.gang.gang_api.role_key
        return string(pod_set.annotations.get(key) or pod_set.labels.get(key)) if key else pod_set.name

    def _as_object(self, phase: str) -> Json:
        ask = {kubernetes_name(name): spell(name, amount) for name, amount in (self.gang.ask or {}).items()}
        classes = [string(each.spec.get("priorityClassName")) for each in self.gang.members]
        spec = {
            "queue": self.gang.queue or self.gang.named_queue,
            "minMember": minimum_of(self.gang),
            "minResources": {name: amount for name, amount in ask.items() if name != "pods"},
            "priorityClassName": next(iter(classes), ""),
        }
        return {"spec": spec, "status": {"phase": phase}}

    def _enter(self, phase: str) -> None:
        self.rehearsal.set_pod_group(self._ref, self._as_object(phase), self.owner)

    def submit(self) -> None:
        self._enter("Pending")
        self.rehearsal.add(members_of([*self.needed, *self.extra]))

    def withdraw(self) -> None:
        self.rehearsal.remove(members_of([*self.needed, *self.extra]))
        self.rehearsal.set_pod_group(self._ref, self._live)

    def _gates(self, is_held: bool) -> Gates:
        membership = Membership(self._scheduler, self._ref.name, self._ref, (), ())
        rehearsal = self.rehearsal
        return Gates(membership, self.gang, self._as_object("Pending"), is_held, rehearsal.volcano, rehearsal.capacity)

    def shortages(self, demands: Sequence[PodDemand], lacks_nodes: bool) -> list[Shortage]:
        admission = self._gates(is_held=True)
        found = admission.shortages(admission.minimum, demands, {self.owner}, lacks_nodes)
        # A gate that rests on the sum of all nodes keeps quiet if the nodes say more, but still holds the group.
        self._is_admitted = not (found or admission.shortages(admission.minimum, demands, {self.owner}, False))
        if self._scheduler is not VOLCANO:
            return found
        later = self._gates(is_held=False).shortages(admission.minimum, demands, {self.owner}, lacks_nodes)
        found += [each for each in later if self._is_admitted or (each.admits < 0 and not each.cause.contention)]
        return found or self._at_the_edge_of_its_share(demands)

    def _at_the_edge_of_its_share(self, demands: Sequence[PodDemand]) -> list[Shortage]:
        """While other queues want more, proportion may stop a fraction short of a share that leaves nothing over."""
        volcano, queue = self.rehearsal.volcano, self.gang.queue or ""
        if volcano.config is None or PROPORTION not in volcano.config.allocating:
            return []
        ledger = self.rehearsal.ledger
        if not any(any(ledger.book(name).pending.values()) for name in ledger.queues if name != queue):
            return []
        for name, amount in shares.counted(total_of(demands)).items():
            dealt, wanted = ledger.fair_shares(name), ledger.book(queue).allocated.total.get(name, 0) + amount
            is_all_dealt = round(sum(dealt.values())) >= volcano.totals.allocatable.get(name, 0)
            # If another queue is dealt more for its weight, the dealing goes past what this one needs.
            unguaranteed = (each for each in dealt if dealt[each] > ledger.queues[each].guarantee.get(name, 0))
            level = max((dealt[each] / ledger.queues[each].weight for each in unguaranteed), default=0)
            if is_all_dealt and queue in dealt and round(level * ledger.queues[queue].weight) == wanted:
                fact = (
                    f"it needs all of the {describe({name: wanted})} that queue {plain(queue)} deserves, "
                    "and while other queues have demand, the proportion plugin may give it slightly less"
                )
                return [Shortage(Cause(FAIR_SHARE, fact, "Ask for a little less, or add a node"), 0, True)]
        return []

    def explained(self, cause: Cause) -> Cause:
        return self._gates(is_held=not self._is_admitted).with_eviction_notes(cause)

    def start(self, placed: Sequence[Pod]) -> None:
        self._enter("Running")
        self.rehearsal.bind(self.needed, placed, None)

    def grow(self, demands: Sequence[PodDemand], placed: Sequence[Pod]) -> None:
        self.rehearsal.bind(demands, placed, None)

    def wait(self) -> None:
        if self._is_admitted:
            self._enter("Inqueue")
        elif self.gang.gang_api.creates_all_pods:
            # Volcano's own controller creates no pods until then.
            self.rehearsal.remove(members_of([*self.needed, *self.extra]))
