"""YuniKorn's live applications, and the runs that they consist of."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from functools import cached_property
from math import inf
from typing import Final, NamedTuple

from webhook.core.base.shapes import grouped
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Gang
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.schedulers.yunikorn.application import (
    effective_id,
    is_rerun,
    live_until,
    shared_id,
)
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.cluster import ClusterCapacity
from webhook.diagnosis.capacity.queues import QueueUsage
from webhook.diagnosis.capacity.usage import PodDemand, Shortage
from webhook.diagnosis.snapshot.objects import ClusterEvent, Pod, Ref
from webhook.diagnosis.yunikorn import events


class Run(NamedTuple):
    """The pods that expect one reservation."""

    application: str
    app_id: str
    root_owners: Sequence[Ref]
    pods: Sequence[Pod]  # in the order that YuniKorn met them
    placeholders: Sequence[Pod] = ()
    joins: Ref | None = None  # the earlier run whose application was still live
    follows: Ref | None = None  # the run before it under the same id, live or not


def application_key(app_id: str, ref: Ref, context: Context) -> str:
    """The object's own name stands in for a uid, which a snapshot does not keep for every pod."""
    return effective_id(app_id, ref.namespace, yunikorn_in(context).unique_app_ids, "/".join(ref))


class Applications:
    def __init__(self, capacity: ClusterCapacity) -> None:
        index = capacity.index
        self.capacity: Final = capacity
        self.index: Final = index
        self._pods: Final[dict[str, list[Pod]]] = {}
        self._assignments: Final[dict[Hashable, QueueAssignment | None]] = {}
        for pod in index.snapshot.pods.values():
            template = pod.template
            if template.scheduler_name == YUNIKORN.scheduler_name or template.declares or template.group_name:
                self._pods.setdefault(self.application_of(pod), []).append(pod)
        for pods in self._pods.values():
            pods.sort(key=lambda pod: pod.order)

    def application_of(self, pod: Pod) -> str:
        snapshot = self.index.snapshot
        first = (snapshot.pods.get(pod.owner) if pod.is_placeholder and pod.owner else None) or pod
        return application_key(first.template.app_id, first.ref, snapshot.context)

    def assignment(self, application: str) -> QueueAssignment | None:
        """The application's first pod decides its queue."""
        pods = self._pods[application]
        pod = next((each for each in pods if each.is_live and not each.is_placeholder), pods[0])
        key = (pod.ref.namespace, pod.template.submission)
        if key not in self._assignments:
            context = self.index.snapshot.context
            workload = pod.template.workload(pod.ref, context)
            gang = Gang(workload, Declaration(TASK_GROUPS, []), [], workload.pod_sets, {}, workload.pod_sets)
            self._assignments[key] = gang._replace(assignments=YUNIKORN.assign_queue(gang, context)).assignment
        return self._assignments[key]

    @cached_property
    def queue_usage(self) -> QueueUsage:
        queue_usage = QueueUsage()
        for application, pods in self._pods.items():
            holding = [
                pod for pod in pods if pod.occupies_node and pod.template.scheduler_name == YUNIKORN.scheduler_name
            ]
            assignment = self.assignment(application) if holding else None
            for pod in holding:
                queue_usage.count(assignment, application, self.index.root_owner(pod.ref), pod.template.request)
        return queue_usage

    def shortage(
        self, application: str, demands: Sequence[PodDemand], whole: Sequence[PodDemand], own: Set[Ref]
    ) -> Shortage | None:
        """What lets the fewest pods through. The table of causes breaks a tie."""
        found = [
            *self.queue_usage.shortages(self.assignment(application), application, demands, whole, own),
            self.capacity.nodes.shortage(demands, whole, own),
        ]
        return min(filter(None, found), key=lambda each: (each.admits, each.cause.type.rank), default=None)

    @cached_property
    def _events(self) -> dict[tuple[str, str], list[ClusterEvent]]:
        of_pods = (event for ref, about_it in self.index.snapshot.events.items() if ref.is_pod for event in about_it)
        return grouped(((event.about.namespace, event.application), event) for event in of_pods if event.application)

    def history(self, namespace: str, app_id: str) -> list[ClusterEvent]:
        """The events that name the application, on whichever pod. Oldest first."""
        return sorted(self._events.get((namespace, app_id), ()))

    def events_of_deleted_pods(self, namespace: str, app_id: str, since: float) -> list[ClusterEvent]:
        pods = self.index.snapshot.pods
        return [each for each in self.history(namespace, app_id) if each.time >= since and each.about not in pods]

    def runs(self, namespace: str | None) -> list[Run]:
        """The runs that declare a gang. One that has ended is left out if its workload has tried again."""
        runs = [
            run
            for application, pods in self._pods.items()
            if any(pod.template.declares and namespace in (None, pod.ref.namespace) for pod in pods)
            for run in self._runs(application, pods)
            if namespace in (None, run.root_owners[0].namespace) and any(pod.template.declares for pod in run.pods)
        ]
        latest = {run.root_owners[0]: run for run in sorted(runs, key=lambda run: run.pods[0].created)}
        return [run for run in runs if run is latest[run.root_owners[0]] or any(pod.is_live for pod in run.pods)]

    def _runs(self, application: str, pods: list[Pod]) -> list[Run]:
        placeholders = [pod for pod in pods if pod.is_placeholder and pod.is_live and not pod.is_terminating]
        originators = {pod.owner for pod in placeholders}
        parts = sorted(self._parts(pods), key=lambda part: self._precedence(part, originators))
        runs: list[Run] = []
        lead, spare, expiry = 0, Counter[str](), -inf
        for part in parts:
            app_id = part[0].template.app_id or shared_id(part[0].ref.namespace)
            run = Run(application, app_id, [self.index.root_owner(part[0].ref)], part)
            run = run._replace(follows=runs[-1].root_owners[0] if runs else None)
            if part[0].template.scheduler_name != YUNIKORN.scheduler_name:
                runs.append(run)
                continue
            if part[0].created > expiry or self._has_reserved(part, originators):
                lead, spare = len(runs), self.minimums(part[0]) if len(parts) > 1 else Counter()
                runs.append(run)
            elif not _is_rerun(part, runs[lead], spare):
                runs[lead] = runs[lead]._replace(
                    root_owners=[*runs[lead].root_owners, *run.root_owners], pods=[*runs[lead].pods, *part]
                )
            else:
                runs.append(run._replace(joins=runs[lead].root_owners[0]))
            spare.subtract(pod.template.group_name for pod in part)
            expiry = max(expiry, *map(_keeps_id_until, part))
        if runs:
            runs[lead] = runs[lead]._replace(placeholders=placeholders)
        staying = [run._replace(pods=[pod for pod in run.pods if not pod.is_terminating]) for run in runs]
        return [run for run in staying if run.pods]

    def _parts(self, pods: list[Pod]) -> list[list[Pod]]:
        """By workload. Bare pods belong together, but a driver and the pods that it starts are a run of their own."""
        real = [pod for pod in pods if not pod.is_placeholder]
        drivers = {pod.owner for pod in real} | {pod.ref for pod in real if pod.template.is_driver}
        parts: dict[Hashable, list[Pod]] = {}
        for pod in real:
            root_owner = self.index.root_owner(pod.ref)
            parts.setdefault(
                root_owner.namespace if root_owner.is_pod and root_owner not in drivers else root_owner, []
            ).append(pod)
        return list(parts.values())

    def _has_reserved(self, part: list[Pod], originators: set[Ref | None]) -> bool:
        seen = self.index.events_about(pod.ref for pod in part)
        return any(pod.ref in originators for pod in part) or any(event.action == events.RESERVING for event in seen)

    def _precedence(self, part: list[Pod], originators: set[Ref | None]) -> tuple[float, bool, float]:
        """Creation times are in whole seconds, so ties go to the part that has reserved, or was bound first."""
        first_bound = min((pod.decided for pod in part if pod.node and pod.decided), default=inf)
        return part[0].created, not self._has_reserved(part, originators), first_bound

    def minimums(self, pod: Pod) -> Counter[str]:
        """Of the task groups that this pod carries."""
        gangs = YUNIKORN.gather([pod.template.workload(pod.ref, self.index.snapshot.context)], True)
        return Counter({group.name: group.members or 0 for gang in gangs for group in gang.declaration.groups})


def _is_rerun(part: list[Pod], lead: Run, spare: Counter[str]) -> bool:
    needed = {pod.template.group_name for pod in part}
    is_elsewhere = part[0].ref.namespace != lead.root_owners[0].namespace
    return is_rerun(needed, (group for group in needed if spare[group] <= 0), is_elsewhere)


def _keeps_id_until(pod: Pod) -> float:
    """A pod that has finished at an unknown time is taken to have done so long ago."""
    return live_until(None if pod.is_live else pod.ended or -inf, pod.reason)
