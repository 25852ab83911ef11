"""What one PodGroup has and needs: its workloads, its pods, and what the unbound ones are short of."""

from collections import Counter
from typing import Final

from webhook.core.base.shapes import dig, string
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import PodDemand, demand, demands_of
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.status import Progress
from webhook.diagnosis.podgroup import volcano_events
from webhook.diagnosis.podgroup.membership import Membership, PodGroups
from webhook.diagnosis.snapshot.index import Index, last_words, one_line
from webhook.diagnosis.snapshot.objects import Pod

_NOT_ADMITTED = "Pending"  # a phase: no pod is bound, and an operator may create none, until the queue admits it


class PodGroupState:
    def __init__(self, membership: Membership, pod_groups: PodGroups, capacity: ClusterCapacity) -> None:
        index = capacity.index
        self._membership: Final = membership
        self._pod_groups: Final = pod_groups
        self._capacity: Final = capacity
        self._snapshot: Final = index.snapshot
        self.pending: Final = [pod for pod in membership.pods if pod.is_pending]
        self.bound: Final = [pod for pod in membership.pods if pod.node and pod.phase != "Failed"]
        self._pod_group: Final = index.read(membership.pod_group) if membership.pod_group else {}
        self.root_owners: Final = list(dict.fromkeys(map(index.root_owner, membership.sources)))
        self.workloads: Final = _workloads_of(membership, index)
        self.review: Final = index.review(self.workloads)
        self.sees_owners: Final = all(index.has_body(ref) or ref in index.snapshot.pods for ref in self.root_owners)
        gangs = [gang for gang in self.review.gangs if gang.gang_api.scheduler == membership.scheduler.name]
        # The PodGroup says what the scheduler goes by, and the workload what pods there will be.
        self.gang: Final = next((gang for gang in gangs if membership.pod_group in (None, gang.subject.origin)), None)
        self.planned: Final = next((gang for gang in gangs if gang.workload.pod_sets), None)
        self.needed: Final = minimum_of(self.gang)

    @property
    def is_held_by_queue(self) -> bool:
        has_queues = self.gang is not None and self.gang.gang_api.has_queues
        return has_queues and dig(self._pod_group, "status", "phase") == _NOT_ADMITTED

    def shortage(self) -> Cause | None:
        """What waiting cannot cure comes first, then what is sure, and then the table of causes decides."""
        gang, own, missing = self.gang, set(self.root_owners), max(self.needed - len(self.bound), 1)
        if len(self.pending) >= missing:
            # Where there are more pods than the minimum, any of them may meet it.
            cheapest = sorted(self.pending, key=lambda pod: sorted(pod.template.request.items()))
            demands = demands_of(cheapest[:missing], self._snapshot.context)
        else:
            demands = self.planned_demands(missing)
        found = [self._capacity.nodes.shortage(demands, demands, own)]
        if gang and gang.assignment and gang.assignment.limits:
            found += self._pod_groups.queues.shortages(gang, demands, own, not self.is_held_by_queue)
        ranked = sorted(filter(None, found), key=lambda one: (one.admits >= 0, one.is_doubtful, one.cause.type.rank))
        return ranked[0].cause if ranked else self._over_all_nodes()

    def _over_all_nodes(self) -> Cause | None:
        index = self._capacity.index
        context = self._snapshot.context._replace(nodes=self._capacity.nodes.matcher)
        workloads = index.workloads(filter(None, [self._membership.pod_group]))
        finding = index.review(workloads, context=context).first("no-node-fits")
        return cause_of(finding) if finding and self.is_held_by_queue else None

    def planned_demands(self, wanted: int) -> list[PodDemand]:
        """From the templates, for pods that may not exist yet."""
        if self.planned and self.planned.gang_api.knows_replicas:
            roles = [(group.members or 0, group.size, group.placement) for group in self.planned.declaration.groups]
        else:
            pod_sets = [each for workload in self.workloads for each in workload.pod_sets if not each.is_outsider]
            roles = [(each.replicas or 0, each.request or {}, each.spec) for each in pod_sets]
        demands = []
        for pods, request, placement in sorted(roles, key=lambda role: sorted(role[1].items())):
            if (taken := min(pods, wanted)) > 0:
                demands.append(demand(taken, request, placement))
                wanted -= taken
        return demands

    def progress(self) -> list[Progress]:
        present = [*self.bound, *self.pending]
        rows = [_row("pods", len(self.bound), len(present), self.needed)] if self.needed else []
        roles = self.gang.pod_group.roles if self.gang and self.gang.pod_group else {}
        if len(roles) > 1:
            role_of = {template: self._role(pod) for template, pod in {pod.template: pod for pod in present}.items()}
            bound, existing = (Counter(role_of[pod.template] for pod in pods) for pods in (self.bound, present))
            rows += [
                _row(role, bound[role], existing[role], count.value)._replace(is_role=True)
                for role, count in roles.items()
                if count.value and count.value > 0
            ]
        return rows

    def _role(self, pod: Pod) -> str:
        pod_set = pod.template.workload(pod.ref, self._snapshot.context).pod_sets[0]
        key = self.gang.gang_api.role_key if self.gang else ""
        return string(pod_set.annotations.get(key) or pod_set.labels.get(key))

    def last_words(self) -> str:
        index = self._capacity.index
        if len(self.bound) + len(self.pending) < self.needed and (refusal := index.failed_create(self.root_owners)):
            return refusal
        events = index.events_about(filter(None, [self._membership.pod_group]))
        if self.is_held_by_queue:
            # Its pods cannot exist before it is admitted, so a count of them tells nothing.
            return last_words([each for each in events if not volcano_events.only_counts_pods(each)], ())
        said = volcano_events.unschedulable_messages(self._pod_group)
        events += index.events_about(pod.ref for pod in self.pending)
        return (one_line(said[-1]) if said else last_words(events, self.pending)) if self.pending else ""


def _workloads_of(membership: Membership, index: Index) -> list[Workload]:
    """A pod whose owner could not be read is left out: the rules could not tell how many more there will be."""
    workloads = index.workloads(filter(None, [membership.pod_group]))
    # Subgroups go by labels that the pods' templates do not keep.
    is_hidden = any(each.pod_group and each.pod_group.subgroups for each in workloads)
    maker = index.declarer(membership.pod_group) if membership.pod_group else None
    for ref in membership.declarers:
        workloads += index.as_made_for(ref, membership.scheduler) if ref == maker else index.workloads([ref])
    unowned = [pod for pod in membership.pods if pod.is_live and index.root_owner(pod.ref).is_pod]
    for bare in index.as_workloads(unowned):
        workloads.append(bare._replace(pod_sets=[bare.pod_sets[0]._replace(has_hidden_metadata=is_hidden)]))
    owner = index.snapshot.objects[membership.pod_group].owner if membership.pod_group else None
    return [_part_named(owner.name, each) for each in workloads] if owner else workloads


def _part_named(name: str, workload: Workload) -> Workload:
    """Its other parts have PodGroups of their own. A part is named after the whole, its role and its index."""
    for part in workload.parts:
        if name.rpartition("-")[0] == f"{workload.subject.name}-{part.pod_set.name}":
            return workload.narrowed_to(part)
    return workload._replace(parts=())


def minimum_of(gang: Gang | None) -> int:
    return max(gang.declaration.ask.get("pods", 0), 0) if gang else 0


def _row(name: str, bound: int, existing: int, needed: int) -> Progress:
    return Progress(name, bound, needed, existing=existing if existing < needed else None)
