"""What one PodGroup has and needs: its workloads, its pods, and the room that the rest are short of."""

from collections import Counter
from typing import Final

from webhook.core.base.shapes import dig, mappings, string
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.diagnosis import common
from webhook.diagnosis.facts import Pod
from webhook.diagnosis.index import Index, last_words, one_line
from webhook.diagnosis.podgroups import Party
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.tally import Need, need
from webhook.diagnosis.verdict import Cause, Progress, blame

_NOT_ADMITTED = "Pending"  # a phase: no pod is bound, and an operator may create none, until the queue admits it


class Roster:
    def __init__(self, party: Party, survey: Survey) -> None:
        index = survey.index
        self._party: Final = party
        self._survey: Final = survey
        self._snapshot: Final = index.snapshot
        self.pending: Final = [pod for pod in party.pods if pod.is_pending]
        self.bound: Final = [pod for pod in party.pods if pod.node and pod.phase != "Failed"]
        self._pod_group: Final = index.read(party.pod_group) if party.pod_group else {}
        self.sources: Final = [*filter(None, [party.pod_group]), *party.declarers]
        self.tops: Final = list(dict.fromkeys(map(index.top, self.sources)))
        self.workloads: Final = _workloads_of(party, index)
        self.review: Final = index.review(self.workloads)
        self.sees_owners: Final = all(index.has_body(top) or top in index.snapshot.pods for top in self.tops)
        gangs = [gang for gang in self.review.gangs if gang.gang_api.scheduler == party.scheduler.name]
        # The PodGroup says what the scheduler goes by, and the workload what pods there will be.
        self.gang: Final = next((gang for gang in gangs if party.pod_group in (None, gang.subject.origin)), None)
        self.planned: Final = next((gang for gang in gangs if gang.workload.pod_sets), None)
        self.needed: Final = minimum_of(self.gang)

    @property
    def is_held_by_queue(self) -> bool:
        has_queues = self.gang is not None and self.gang.gang_api.has_queues
        return has_queues and dig(self._pod_group, "status", "phase") == _NOT_ADMITTED

    def shortage(self) -> Cause | None:
        """What waiting cannot cure comes first, and then the queue, which admits a gang before nodes are tried."""
        gang, own, missing = self.gang, set(self.tops), max(self.needed - len(self.bound), 1)
        if len(self.pending) >= missing:
            # Where there are more pods than the minimum, any of them may meet it.
            cheapest = sorted(self.pending, key=lambda pod: sorted(pod.template.request.items()))
            needs = common.needs_of(cheapest[:missing], self._snapshot.context)
        else:
            needs = self.planned_needs(missing)
        # A queue admits a gang by its minResources, which may be more than its first pods ask for.
        asked = [need(1, gang.ask, None)] if gang and gang.ask and self.is_held_by_queue else needs
        ledger = self._survey.pod_groups.ledgers[self.is_held_by_queue]
        found = [self._survey.fleet.shortage(needs, needs, own)]
        for limit in gang.assignment.limits if gang and gang.assignment else ():
            reported = self._snapshot.allocated.get(limit.name.removeprefix("queue "), {})
            found.insert(len(found) if limit.doubt else 0, ledger.shortage(limit, asked, asked, own, reported))
        first = min(filter(None, found), key=lambda each: each.admits >= 0, default=None)
        return first.cause if first else self._over_all_nodes()

    def _over_all_nodes(self) -> Cause | None:
        index = self._survey.index
        context = self._snapshot.context._replace(nodes=self._survey.fleet.nodes)
        finding = index.review(index.workloads(filter(None, [self._party.pod_group])), context=context).first(
            "no-node-fits"
        )
        return blame(finding) if finding and self.is_held_by_queue else None

    def planned_needs(self, wanted: int) -> list[Need]:
        """From the templates, for pods that may not exist yet."""
        if self.planned and self.planned.gang_api.knows_replicas:
            roles = [(group.members or 0, group.size, group.placement) for group in self.planned.declaration.groups]
        else:
            pod_sets = [each for workload in self.workloads for each in workload.pod_sets if not each.is_outsider]
            roles = [(each.replicas or 0, each.request or {}, each.spec) for each in pod_sets]
        needs = []
        for pods, request, placement in sorted(roles, key=lambda role: sorted(role[1].items())):
            if (taken := min(pods, wanted)) > 0:
                needs.append(need(taken, request, placement))
                wanted -= taken
        return needs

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
        index = self._survey.index
        if len(self.bound) + len(self.pending) < self.needed and (refusal := index.refusal(self.tops)):
            return refusal
        events = index.events_about(filter(None, [self._party.pod_group]))
        if self.is_held_by_queue:
            # The rest only counts the pods that cannot exist yet.
            return last_words([each for each in events if "tasks in gang" not in each.message], ())
        conditions = [each for _, each in mappings(dig(self._pod_group, "status", "conditions"))]
        said = [string(each.get("message")) for each in conditions if each.get("type") == "Unschedulable"]
        events += index.events_about(pod.ref for pod in self.pending)
        return (one_line(said[-1]) if said else last_words(events, self.pending)) if self.pending else ""


def _workloads_of(party: Party, index: Index) -> list[Workload]:
    """A pod whose owner could not be read is left out: it says too little of its kin for the rules to count them."""
    workloads = index.workloads(filter(None, [party.pod_group]))
    # Subgroups go by labels that the pods' templates do not keep.
    is_hidden = any(each.pod_group and each.pod_group.subgroups for each in workloads)
    maker = index.declarer(party.pod_group) if party.pod_group else None
    for ref in party.declarers:
        workloads += index.as_made_for(ref, party.scheduler) if ref == maker else index.workloads([ref])
    for bare in index.as_workloads([pod for pod in party.pods if pod.is_live and index.top(pod.ref).is_pod]):
        workloads.append(bare._replace(pod_sets=[bare.pod_sets[0]._replace(has_hidden_metadata=is_hidden)]))
    owner = index.snapshot.objects[party.pod_group].owner if party.pod_group else None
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
