"""What one PodGroup has and needs: its workloads, its pods, and what the unbound ones are short of."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from webhook.core.base.shapes import dig, string
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, cheapest_demands, demand, demands_of, total_of
from webhook.diagnosis.causes.cause import Cause, cause_of
from webhook.diagnosis.causes.status import Progress
from webhook.diagnosis.causes.table import NO_NODE_FITS, NODES_FULL
from webhook.diagnosis.podgroup import volcano_events
from webhook.diagnosis.podgroup.gates import Gates
from webhook.diagnosis.podgroup.membership import Membership, PodGroups
from webhook.diagnosis.snapshot.index import Index, last_words, one_line
from webhook.diagnosis.snapshot.objects import Pod

_NOT_ADMITTED = "Pending"  # a phase: no pod is bound, and an operator may create none, until the queue admits it


class PodGroupState:
    def __init__(self, membership: Membership, pod_groups: PodGroups, capacity: ClusterCapacity) -> None:
        self.membership: Final = membership
        self.pod_groups: Final = pod_groups
        self.capacity: Final = capacity
        self.index = index = capacity.index
        self.snapshot: Final = index.snapshot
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
        # Volcano also counts the pods that succeeded in an earlier wave or run. Coscheduling counts none that ended.
        first = next((pod for pod in membership.pods if pod.is_live), None)
        self.bound_in_this_run: Final = [pod for pod in self.bound if not (first and _ended_before(pod, first))]
        counted = [pod for pod in self.bound if pod.is_live or membership.scheduler is not COSCHEDULING]
        self.present: Final = len(counted) + len(self.pending)
        self.has_too_few: Final = self.present < self.needed

    @property
    def has_ended(self) -> bool:
        membership, objects = self.membership, self.snapshot.objects
        if any(pod.is_live for pod in membership.pods):
            return False
        finished = {ref for ref in membership.sources if ref not in objects or objects[ref].has_finished}
        # A PodGroup's own phase counts only if it has no workload: coscheduling sets it from any namespace's pods.
        is_over = bool(finished) and finished >= set(membership.declarers)
        return is_over or bool(self.bound_in_this_run)

    @property
    def start(self) -> float:
        """When its present wait began."""
        if self.bound and self.pending:
            return self.pending[0].created
        stored = self.snapshot.objects.get(self.membership.sources[0])
        return min([pod.created for pod in self.membership.pods] + [stored.created if stored else self.snapshot.now])

    @property
    def was_seen(self) -> bool:
        """Whether a scheduler has bound, or tried to bind, any of its pods."""
        return any(pod.node or pod.decided for pod in self.membership.pods)

    @property
    def is_held_by_queue(self) -> bool:
        has_queues = self.gang is not None and self.gang.gang_api.has_queues
        return has_queues and dig(self._pod_group, "status", "phase") == _NOT_ADMITTED

    def shortage(self) -> Cause | None:
        """What waiting cannot cure comes first, then what is sure, and then the table of causes decides."""
        own, missing = set(self.root_owners), max(self.needed - len(self.bound), 1)
        if len(self.pending) >= missing:
            demands = cheapest_demands(self.pending, missing, self.snapshot.context)
        else:
            demands = self.planned_demands(missing)
        queues = self.pod_groups.queues
        gates = Gates(self.membership, self.gang, self._pod_group, self.is_held_by_queue, queues, self.capacity)
        # Below its minimum, the gang's own pods keep their room, so waiting frees none of that.
        staying = [pod for pod in self.bound if pod.occupies_node and len(self.bound) < self.needed]
        of_nodes = self.capacity.nodes.shortage(demands, [*demands, *demands_of(staying, self.snapshot.context)], own)
        of_gates = gates.shortages(gates.minimum, demands, own, of_nodes is not None)
        if of_gates and (finding := self.review.first("oversized-minimum")):
            requested = total_of(demands)
            trimmed = {
                name: min(amount, requested[name]) for name, amount in gates.minimum.items() if name in requested
            }
            if _severity(gates.shortages(trimmed, demands, own, of_nodes is not None)) < _severity(of_gates):
                return cause_of(finding)
        found = [*filter(None, [of_nodes]), *of_gates]
        if not found:
            return gates.refused_by_quota()
        worst = min(found, key=lambda each: (each.admits >= 0, each.is_doubtful, each.cause.type.rank))
        # New nodes would not admit a group that its queue holds back.
        kinds = {each.cause.type for each in of_gates}
        lacks_cluster = self.is_held_by_queue and kinds <= {NO_NODE_FITS, NODES_FULL}
        return self.capacity.with_autoscaler(
            gates.with_eviction_notes(worst.cause), demands, self.pending, lacks_cluster
        )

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
        pod_set = pod.template.workload(pod.ref, self.snapshot.context).pod_sets[0]
        key = self.gang.gang_api.role_key if self.gang else ""
        return string(pod_set.annotations.get(key) or pod_set.labels.get(key))

    def last_words(self) -> str:
        index = self.index
        if len(self.bound) + len(self.pending) < self.needed and (refusal := index.failed_create(self.root_owners)):
            return refusal
        events = index.events_about(filter(None, [self.membership.pod_group]))
        if self.is_held_by_queue:
            # Its pods cannot exist before it is admitted, so a count of them tells nothing.
            return last_words([each for each in events if not volcano_events.only_counts_pods(each)], ())
        said = volcano_events.unschedulable_messages(self._pod_group)
        if origin := volcano_events.last_messages(self._pod_group, events, is_admitted=True).origin:
            said = [origin]  # the counts before it would crowd it out
        events += index.events_about(pod.ref for pod in self.pending)
        return (one_line(said[-1]) if said else last_words(events, self.pending)) if self.pending else ""


def _ended_before(pod: Pod, first: Pod) -> bool:
    """Times are in whole seconds, and a pod may not say when it ended."""
    return not pod.is_live and pod.created < first.created and (pod.ended or 0) <= first.created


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


def _severity(shortages: Sequence[Shortage]) -> int:
    """0 for none, 1 where others hold the room, and 2 where there could never be enough."""
    return max((1 if each.cause.contention else 2 for each in shortages), default=0)


def minimum_of(gang: Gang | None) -> int:
    return max(gang.declaration.ask.get("pods", 0), 0) if gang else 0


def _row(name: str, bound: int, existing: int, needed: int) -> Progress:
    return Progress(name, bound, needed, existing=existing if existing < needed else None)
