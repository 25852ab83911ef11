"""YuniKorn's live applications, and the runs that they consist of."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Gang
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, LINGER_SECONDS, is_per_pod, shared_id
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.facts import Event, Pod, Ref
from webhook.diagnosis.index import Index
from webhook.diagnosis.queues import Ledger

GANG_EVENT = "GangScheduling"
RESERVING = "CreatingPlaceholders"


class Run(NamedTuple):
    """The pods that expect one reservation."""

    application: Hashable
    app_id: str
    tops: Sequence[Ref]
    pods: Sequence[Pod]  # in the order that YuniKorn met them
    placeholders: Sequence[Pod] = ()
    joins: Ref | None = None  # the earlier run whose application was still live
    follows: Ref | None = None  # the run before it under the same id, live or not


def _app_id(pod: Pod) -> str:
    return pod.template.app_id or shared_id(pod.ref.namespace)


def _arrival(pod: Pod) -> tuple[float, bool, Ref]:
    return pod.created, pod.owner is not None and pod.owner.is_pod, pod.ref


class Applications:
    def __init__(self, index: Index) -> None:
        self._index: Final = index
        self._pods: Final[dict[Hashable, list[Pod]]] = {}
        self._assignments: Final[dict[Hashable, QueueAssignment | None]] = {}
        for pod in index.snapshot.pods.values():
            template = pod.template
            if template.scheduler_name == YUNIKORN.scheduler_name or template.declares or template.group_name:
                self._pods.setdefault(self._application_of(pod), []).append(pod)
        for pods in self._pods.values():
            pods.sort(key=_arrival)

    def _application_of(self, pod: Pod) -> Hashable:
        originator = self._index.snapshot.pods.get(pod.owner) if pod.is_placeholder and pod.owner else None
        first = originator or pod
        app_id = first.template.app_id
        is_own = is_per_pod(app_id) if app_id else self._index.snapshot.context.unique_app_ids
        return first.ref if is_own else _app_id(first)

    def assignment(self, application: Hashable) -> QueueAssignment | None:
        """The first pod decides, for all that follow."""
        pods = self._pods[application]
        pod = next((each for each in pods if each.is_live and not each.is_placeholder), pods[0])
        key = (pod.ref.namespace, pod.template.submission)
        if key not in self._assignments:
            context = self._index.snapshot.context
            workload = pod.template.workload(pod.ref, context)
            gang = Gang(workload, Declaration(TASK_GROUPS, []), [], workload.pod_sets, {}, workload.pod_sets)
            self._assignments[key] = gang._replace(assignments=YUNIKORN.assign_queue(gang, context)).assignment
        return self._assignments[key]

    @cached_property
    def ledger(self) -> Ledger:
        ledger = Ledger()
        for application, pods in self._pods.items():
            holding = [pod for pod in pods if pod.holds_room and pod.template.scheduler_name == YUNIKORN.scheduler_name]
            assignment = self.assignment(application) if holding else None
            for pod in holding:
                ledger.count(assignment, application, self._index.top(pod.ref), pod.template.request)
        return ledger

    @cached_property
    def _orphaned_events(self) -> dict[tuple[str, str], list[Event]]:
        """Those on pods that are gone, by the application that they name."""
        snapshot = self._index.snapshot
        found: dict[tuple[str, str], list[Event]] = {}
        for ref, events in snapshot.events.items():
            for event in events if ref.is_pod and ref not in snapshot.pods else ():
                if event.application:
                    found.setdefault((ref.namespace, event.application), []).append(event)
        return found

    def events_of_the_gone(self, namespace: str, app_id: str, since: float) -> list[Event]:
        return sorted(each for each in self._orphaned_events.get((namespace, app_id), ()) if each.time >= since)

    def runs(self, namespace: str | None) -> list[Run]:
        """Those that declare a gang."""
        return [
            run
            for application, pods in self._pods.items()
            if any(pod.template.declares and namespace in (None, pod.ref.namespace) for pod in pods)
            for run in self._runs(application, pods)
            if namespace in (None, run.tops[0].namespace) and any(pod.template.declares for pod in run.pods)
        ]

    def _runs(self, application: Hashable, pods: list[Pod]) -> list[Run]:
        placeholders = [pod for pod in pods if pod.is_placeholder and pod.is_live and not pod.is_terminating]
        originators = {pod.owner for pod in placeholders}
        parts = sorted(self._parts(pods), key=lambda part: self._precedence(part, originators))
        runs: list[Run] = []
        lead, spare, live_until = 0, Counter[str](), float("-inf")
        for part in parts:
            run = Run(application, _app_id(part[0]), [self._index.top(part[0].ref)], part)
            run = run._replace(follows=runs[-1].tops[0] if runs else None)
            if part[0].template.scheduler_name != YUNIKORN.scheduler_name:
                runs.append(run)
                continue
            if part[0].created > live_until or self._has_reserved(part, originators):
                lead, spare = len(runs), self._minimums(part[0]) if len(parts) > 1 else Counter()
                runs.append(run)
            elif _takes_placeholders(part, runs[lead], spare):
                runs[lead] = runs[lead]._replace(tops=[*runs[lead].tops, *run.tops], pods=[*runs[lead].pods, *part])
            else:
                runs.append(run._replace(joins=runs[lead].tops[0]))
            spare.subtract(pod.template.group_name for pod in part)
            live_until = max(live_until, *map(_keeps_id_until, part))
        if runs:
            runs[lead] = runs[lead]._replace(placeholders=placeholders)
        staying = [run._replace(pods=[pod for pod in run.pods if not pod.is_terminating]) for run in runs]
        return [run for run in staying if run.pods]

    def _parts(self, pods: list[Pod]) -> list[list[Pod]]:
        """By workload. Bare pods belong together, but a driver and the pods that it starts are a run of their own."""
        real = [pod for pod in pods if not pod.is_placeholder]
        starters = {pod.owner for pod in real}
        parts: dict[Hashable, list[Pod]] = {}
        for pod in real:
            top = self._index.top(pod.ref)
            parts.setdefault(top.namespace if top.is_pod and top not in starters else top, []).append(pod)
        return list(parts.values())

    def _has_reserved(self, part: list[Pod], originators: set[Ref | None]) -> bool:
        events = self._index.events_about(pod.ref for pod in part)
        return any(pod.ref in originators for pod in part) or any(event.action == RESERVING for event in events)

    def _precedence(self, part: list[Pod], originators: set[Ref | None]) -> tuple[float, bool, float]:
        """Creation times are in whole seconds, so they often tie."""
        first_bound = min((pod.decided for pod in part if pod.node and pod.decided), default=float("inf"))
        return part[0].created, not self._has_reserved(part, originators), first_bound

    def _minimums(self, pod: Pod) -> Counter[str]:
        gangs = YUNIKORN.gather([pod.template.workload(pod.ref, self._index.snapshot.context)], True)
        return Counter({group.name: group.members or 0 for gang in gangs for group in gang.declaration.groups})


def _takes_placeholders(part: list[Pod], lead: Run, spare: Counter[str]) -> bool:
    """Workloads may share one gang, each with its own groups or a part of one."""
    is_beside = part[0].ref.namespace == lead.tops[0].namespace
    return is_beside and all(spare[pod.template.group_name] > 0 for pod in part)


def _keeps_id_until(pod: Pod) -> float:
    if pod.is_live:
        return float("inf")
    return float("-inf") if pod.reason in FAILURE_REASONS or pod.ended is None else pod.ended + LINGER_SECONDS
