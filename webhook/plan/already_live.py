"""Gangs in the files whose objects, or whose application, the cluster has already."""

from collections import Counter
from functools import cached_property
from math import inf
from typing import Final

from webhook.core.base.shapes import dig, mappings
from webhook.core.base.text import quote
from webhook.core.k8s.placement import host_ports
from webhook.core.model.mounts import claim_name
from webhook.core.model.scheduler_name import scheduler_of
from webhook.core.model.workload import Workload, is_suspended
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.shares import surplus
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import filled_groups, has_fixed_id, is_rerun, live_until
from webhook.core.schedulers.yunikorn.pods import queue_of, task_group_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.causes.table import of_rule
from webhook.diagnosis.diagnose import diagnose
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref
from webhook.plan import pod_security
from webhook.plan.new_pods import count_of
from webhook.plan.planned_gangs import PlannedGang, Submitted
from webhook.plan.proposal import ref_of

_TELLING_ANNOTATIONS = (
    *(keys.TASK_GROUPS, keys.TASK_GROUP_NAME, keys.GANG, keys.MIN_MEMBER),
    *(volcano_keys.GROUP_NAME, volcano_keys.QUEUE_NAME),
)
_TELLING_FIELDS = (
    *("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"),
    *("priorityClassName", "runtimeClassName", "schedulingGates", "nodeName", "resourceClaims"),
)


def _outline(workload: Workload, level: str) -> object:
    """Equal for two versions of a workload that ask a scheduler for the same, under this Pod Security level."""
    group = workload.pod_group
    return (
        group and (group.declaration.ask, group.queue or "default"),
        group and {role: count.value for role, count in group.roles.items()},
        [part.pod_group.declaration.ask for part in workload.parts],
        dig(workload.subject.written, "spec", "replicas") or 1,
        [
            (
                count_of(each),
                each.request,
                queue_of(each),
                [each.annotation(key) for key in _TELLING_ANNOTATIONS],
                [each.spec.get(field) or None for field in _TELLING_FIELDS],
                scheduler_of(each, workload),
                {claim_name(volume) for _, volume in mappings(each.spec.get("volumes"))} - {""},
                host_ports(each.spec),
                [list(scheduler.joined(each)) for scheduler in SCHEDULERS.values()],
                pod_security.forbidden(each.spec, level) if level else [],
            )
            for each in workload.pod_sets
        ],
    )


class AlreadyLive:
    def __init__(self, index: Index, submitted: Submitted) -> None:
        self._index: Final = index
        self._gangs: Final = submitted.gangs
        self._written: Final = {ref_of(each.subject): each for each in submitted.written}
        self._planned: Final[dict[str, tuple[Ref, Counter[str]]]] = {}  # by application id

    def is_live(self, ref: Ref) -> bool:
        """What starts runs is never live in this sense: its next run is still to come."""
        pod, stored = self._index.snapshot.pods.get(ref), self._index.snapshot.objects.get(ref)
        repeats = ref.registered is not None and ref.registered.run.repeats
        return bool(pod.is_live if pod else stored and not stored.has_finished and not repeats)

    def has_finished(self, planned: PlannedGang) -> bool:
        pod, stored = self._index.snapshot.pods.get(planned.ref), self._index.snapshot.objects.get(planned.ref)
        return bool(planned.refs) and bool(not pod.is_live if pod else stored and stored.has_finished)

    def pods_of(self, planned: PlannedGang) -> list[Pod]:
        roots = {self._index.root_owner(ref) for ref in planned.refs if self.is_live(ref)}
        return [pod for ref in sorted(roots) for pod in self._index.pods_of(ref) if pod.is_live]

    def is_unchanged(self, ref: Ref) -> bool:
        """A bare pod cannot be changed in any way that matters here."""
        written, live = self._written.get(ref), self._index.workloads([ref])
        if not self.is_live(ref) or written is None or ref.is_pod:
            return self.is_live(ref)
        is_resumed = self._index.snapshot.objects[ref].is_suspended != is_suspended(written.subject.written)
        level = pod_security.level_of(self._index.snapshot.namespace_labels.get(ref.namespace, {}))
        return bool(live) and _outline(live[0], level) == _outline(written, level) and not is_resumed

    def still_to_come(self, workload: Workload) -> Workload:
        """Without the pods for which a live one holds enough already."""
        ref = ref_of(workload.subject)
        present = [pod for pod in self._index.pods_of(ref) if pod.is_live] if self.is_live(ref) else []
        pod_sets = []
        for each in workload.pod_sets:
            enough = [pod.ref for pod in present if not surplus(each.request or {}, pod.template.request)]
            kept = set(enough[: count_of(each)])
            present = [pod for pod in present if pod.ref not in kept]
            if more := count_of(each) - len(kept):
                pod_sets.append(each._replace(replicas=more, initial_replicas=more))
        return workload._replace(pod_sets=pod_sets)

    def diagnosis(self, planned: PlannedGang) -> Diagnosis | None:
        """What `why` says of it, if the files leave it as it is."""
        refs = planned.refs
        if not refs or not all(map(self.is_unchanged, refs)):
            return None
        return next((self._diagnoses[ref] for ref in refs if ref in self._diagnoses), None)

    def waiting_since(self, planned: PlannedGang) -> float:
        """Infinite unless it waits already, and the files leave it as it is."""
        found = self.diagnosis(planned)
        return self._index.snapshot.now - found.waited if found and found.waited is not None else inf

    @cached_property
    def _diagnoses(self) -> dict[Ref, Diagnosis]:
        """Of several for one workload, the worst."""
        asked = [ref for each in self._gangs for ref in each.refs if self.is_live(ref)]
        namespaces = {ref.namespace for ref in asked}
        found = diagnose(self._index.snapshot, namespaces.pop() if len(namespaces) == 1 else None, asked)
        return {each.subject: each for each in reversed(found)}

    @cached_property
    def _by_application(self) -> dict[str, list[Pod]]:
        pods: dict[str, list[Pod]] = {}
        for pod in self._index.snapshot.pods.values():
            until = live_until(None if pod.is_live else pod.ended or 0, pod.reason)
            if pod.template.app_id and not pod.is_placeholder and until > self._index.snapshot.now:
                pods.setdefault(pod.template.app_id, []).append(pod)
        return pods

    def joins(self, planned: PlannedGang) -> tuple[Ref, Cause | None] | None:
        """The workload whose application it would join, live or earlier in the files. A second run has a cause too."""
        gang = planned.gang
        if not gang.gang_api.has_placeholders or not has_fixed_id(gang.declarers[0]):
            return None
        own = {pod.ref for pod in self.pods_of(planned)}
        others = [pod for pod in self._by_application.get(gang.app_id, ()) if pod.ref not in own]
        if others and gang.app_id not in self._planned:
            groups = Counter(pod.template.group_name for pod in others)
            self._planned[gang.app_id] = self._index.root_owner(others[0].ref), groups
        first, groups = self._planned.setdefault(gang.app_id, (planned.ref, Counter()))
        is_first = first == planned.ref and not others
        minimums = {each.name: each.members or 0 for each in gang.declaration.groups}
        needed, taken = set(map(task_group_of, planned.members)), filled_groups(minimums, groups.items())
        for each in planned.members:
            groups[task_group_of(each)] += count_of(each)
        if is_first or not is_rerun(needed, taken, first.namespace != planned.ref.namespace):
            return None if is_first else (first, None)
        fact = f"{first.label} has the application id {quote(gang.app_id)}, so it would join that and reserve nothing"
        return first, Cause(of_rule("reused-app-id"), fact, "Give each run an id of its own")
