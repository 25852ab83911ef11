"""Gives each gang its turn in the rehearsal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Final

from webhook.core.base.shapes import dig
from webhook.core.base.text import plural
from webhook.core.model.scheduler_name import scheduler_of
from webhook.core.model.workload import Workload, is_suspended
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.common import expired_lease, scheduling_gate
from webhook.diagnosis.causes.table import SUSPENDED, of_rule
from webhook.diagnosis.podgroup.membership import is_pod_group, pod_group_kinds
from webhook.diagnosis.podgroup.volcano_ledger import VolcanoPodGroup
from webhook.diagnosis.snapshot.objects import Pod, Ref, Snapshot
from webhook.plan.ahead import admit_first, let_go_first
from webhook.plan.attempt import Outcome, attempt
from webhook.plan.bid import Bid
from webhook.plan.new_pods import PodMaker, UnreadablePodError, count_of, members_of
from webhook.plan.open_questions import UNREADABLE
from webhook.plan.placeholder_bid import PlaceholderBid
from webhook.plan.planned_gangs import PlannedGang
from webhook.plan.pod_group_bid import PodGroupBid
from webhook.plan.proposal import ref_of
from webhook.plan.quota_room import QuotaRoom
from webhook.plan.rehearsal import ChargedApplication, Rehearsal, volcano_group_of

_MOST_WAITING_COPIES = 100  # of one gang. Further ones are taken to fare as the last did


class Turns:
    def __init__(
        self, snapshot: Snapshot, maker: PodMaker, plain: Sequence[Workload], replaced: set[Ref], retried_before: float
    ) -> None:
        """`plain` are the new workloads that are no gang, and go first. `replaced` is what will make way."""
        self._snapshot: Final = snapshot
        self._maker: Final = maker
        self._names: Final = (f"planned gang {number}" for number in count(1))
        arrivals = [each for workload in plain for each in self._pods_of(workload)]
        self._rehearsal: Final = Rehearsal(snapshot, [pod for pods, _ in arrivals for pod in pods])
        for (pod, *_), queue in arrivals:
            if ref := volcano_group_of(pod):
                self._rehearsal.set_pod_group(ref, {"spec": {"queue": queue, "minMember": 1}}, pod.owner)
        self._rehearsal.created.update({ref_of(each.subject) for each in plain} - snapshot.objects.keys())
        admit_first(self._rehearsal, replaced, retried_before, self._pods_for)
        let_go_first(self._rehearsal, replaced, retried_before)

    def _pods_for(self, group: VolcanoPodGroup) -> list[Pod]:
        """Those that the workload of a live PodGroup is still to create."""
        pods, joining = list[Pod](), {volcano_keys.GROUP_NAME: group.ref.name}
        for workload in self._rehearsal.index.workloads([group.holder]):
            if not (workload.is_idle or workload.parts or self._snapshot.objects[group.holder].has_finished):
                for each in workload.pod_sets:
                    with suppress(UnreadablePodError):
                        pods += self._maker.pods(
                            each, group.holder, count_of(each), VOLCANO.scheduler_name, joining
                        ).members
        return pods

    def _pods_of(self, workload: Workload) -> Iterator[tuple[Sequence[Pod], str]]:
        """Each template's, with the queue of the PodGroup that Volcano would make for them."""
        for pod_set in filter(count_of, workload.pod_sets):
            name = scheduler_of(pod_set, workload)
            joining = {volcano_keys.GROUP_NAME: next(self._names)} if name == VOLCANO.scheduler_name else {}
            # The API server would create none that cannot be read.
            with suppress(UnreadablePodError):
                pods = self._maker.pods(pod_set, ref_of(workload.subject), count_of(pod_set), name, joining)
                yield pods.members, pod_set.annotation(volcano_keys.QUEUE_NAME)

    def take(self, planned: PlannedGang, old_pods: Sequence[Pod], old_objects: Sequence[Ref]) -> list[Outcome]:
        """One for each of its copies. Its present pods and PodGroups make way, unless the new ones could not start."""
        rehearsal = self._rehearsal
        present: dict[str, tuple[ChargedApplication | None, list[Pod]]] = {}
        for pod in (pod for pod in old_pods if pod.ref in rehearsal.snapshot.pods):
            application = rehearsal.application_of(pod)
            present.setdefault(application.key if application else "", (application, []))[1].append(pod)
        groups = [each for ref in old_objects for each in rehearsal.index.descendants(ref) if is_pod_group(each)]
        for application, pods in present.values():
            rehearsal.remove(pods, application)
        for ref in groups:
            rehearsal.set_pod_group(ref, None)
        outcomes = list(self._of_each_copy(planned))
        if any(pod.node for pod in old_pods) and not any(each.verdict in ("start", "open") for each in outcomes):
            for application, pods in present.values():
                rehearsal.add([pod for pod in pods if pod.node], application)
            for ref in groups:
                rehearsal.set_pod_group(ref, self._snapshot.objects.get(ref))
        return outcomes

    def _of_each_copy(self, planned: PlannedGang) -> Iterator[Outcome]:
        held_back = 0
        for _ in range(planned.copies):
            if held_back < _MOST_WAITING_COPIES:
                outcome = self._try(planned)
                held_back += not outcome.starting
            yield outcome

    def _try(self, planned: PlannedGang) -> Outcome:
        gang, rehearsal = planned.gang, self._rehearsal
        quotas = QuotaRoom(gang, rehearsal)
        name = next(self._names)
        new = self._new_objects(planned, name)
        of_quotas = [*quotas.of_objects(new), *(quotas.shortages() if gang.ask else ())]
        rehearsal.created.update(new)
        make = PlaceholderBid if gang.gang_api.has_placeholders else PodGroupBid
        try:
            bid = make(planned, rehearsal, self._maker, name)
        except UnreadablePodError:
            return Outcome("open", left_open=[UNREADABLE])
        if isinstance(bid, PodGroupBid) and bid.present < bid.minimum:
            fact = f"it needs {plural(bid.minimum, 'pod')}, but the files and the cluster have {bid.present or 'none'}"
            remediation = "Add the workloads that join it, or lower the minimum"
            return Outcome("wait", Cause(of_rule("member-count"), fact, remediation))
        pause = self._pause(planned, bid)
        outcome = attempt(bid, quotas, of_quotas, stays=not (pause or planned.is_later_stage))
        if pause is None or outcome.verdict == "never":
            return outcome
        details = [f"besides, {outcome.cause.text}"] if outcome.cause else []
        details += ["there is room for it now"] * (outcome.verdict == "start")
        return Outcome("wait", pause._replace(details=tuple(details)))

    def _new_objects(self, planned: PlannedGang, name: str) -> list[Ref]:
        """Those in the files, a CronJob's Job, and the PodGroup that a controller makes, under this `name`."""
        owner, gang = planned.owner, planned.gang
        new = [ref for ref in dict.fromkeys((*planned.refs, owner)) if ref not in self._snapshot.objects]
        if owner in new and gang.pod_group and gang.subject.kind != "PodGroup":
            new.append(Ref(*pod_group_kinds(SCHEDULERS[gang.gang_api.scheduler])[0], owner.namespace, name))
        return new

    def _pause(self, planned: PlannedGang, bid: Bid) -> Cause | None:
        """What keeps its scheduler from looking at it."""
        if any(is_suspended(each.written) for each in planned.subjects):
            return Cause(SUSPENDED, "it is suspended", "Resume it, or leave that to the queueing system that holds it")
        if any(each.kind == "Deployment" and dig(each.written, "spec", "paused") is True for each in planned.subjects):
            return Cause(SUSPENDED, "its rollout is paused", "Resume it")
        gate, gang = scheduling_gate(members_of(bid.members)), planned.gang
        names = {scheduler_of(each, gang.workload) for each in planned.members}
        names.add(SCHEDULERS[gang.gang_api.scheduler].scheduler_name)
        # A doubtful gate is one that Volcano lifts by itself.
        return gate if gate and not gate.is_doubtful else expired_lease(names, self._snapshot)
