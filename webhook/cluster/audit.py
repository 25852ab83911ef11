"""Lints what is live in a cluster, one application at a time."""

import json
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import grouped
from webhook.core.base.text import plain
from webhook.core.k8s.resources import Resources, add
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.pods import app_id_of
from webhook.diagnosis.snapshot.objects import Ref, Snapshot, workload_of
from webhook.diagnosis.yunikorn.applications import application_key
from webhook.report.results import GangSummary, Results, report_finding, summarize

_UNKNOWN_QUEUE = "(unknown)"


class _CountedGang(NamedTuple):
    ref: Ref
    summary: GangSummary
    queue: str | None  # None while it asks for nothing


class _Audited:
    """The unfinished objects of a snapshot that have to do with gangs."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.pods = {ref: pod for ref, pod in snapshot.pods.items() if pod.is_live and pod.template.concerns_gang}
        stored = {**snapshot.objects, **snapshot.settings}
        self._others = {ref: each for ref, each in stored.items() if each.mentions_gang and not each.has_finished}

    def owners(self, ref: Ref) -> list[Ref]:
        """Upwards, as far as the first that is not audited."""
        owners: list[Ref] = []
        while (known := self.pods.get(ref) or self._others.get(ref)) and known.owner and known.owner not in owners:
            owners.append(ref := known.owner)
        return owners

    def workload(self, ref: Ref, context: Context) -> Workload:
        if ref.is_pod:
            return self.pods[ref].template.workload(ref, context)
        obj = json.loads(self._others[ref].body)
        # The rest was added by the API server and the controllers, and was not submitted.
        metadata = {key: obj["metadata"].get(key) for key in ("labels", "annotations", "ownerReferences")}
        return workload_of(obj | {"metadata": metadata, "status": None}, ref, context)

    def batches(self) -> Iterator[list[Ref]]:
        """Workloads that belong together, then what they own, then each application's pods."""
        together: dict[Hashable, list[Ref]] = {}
        for ref in sorted(self._others, key=lambda each: len(self.owners(each))):
            owner = self._others[ref].owner
            is_owned = owner in self._snapshot.objects or owner in self._snapshot.pods
            together.setdefault(ref if is_owned else self._batch_key(ref), []).append(ref)
        yield from together.values()
        applications = grouped((self.application(ref, pod.template.app_id), pod) for ref, pod in self.pods.items())
        for pods in applications.values():
            # Placeholders repeat the real pods' declaration, and would pass for members of just the right size.
            real = [pod for pod in pods if not pod.is_placeholder] or pods
            yield [pod.ref for pod in sorted(real, key=lambda pod: pod.order)]

    def _batch_key(self, ref: Ref) -> Hashable:
        pod_sets = self.workload(ref, Context()).pod_sets
        joined = [name for each in pod_sets for scheduler in SCHEDULERS.values() for name in scheduler.joined(each)]
        if joined or not pod_sets:
            return ref.namespace, joined[0] if joined else ref.name
        return self.application(ref, app_id_of(pod_sets[0]))

    def application(self, ref: Ref, app_id: str) -> Hashable:
        """A workload with no id stands alone, since its pods may still be given one."""
        return application_key(app_id, ref, self._snapshot.context) if app_id or ref.is_pod else ref

    def workloads(self, batch: list[Ref]) -> list[Workload]:
        """Oldest first. Of pods that look alike the first stands for all, but each bare driver is a run of its own."""
        distinct: dict[Hashable, Ref] = {}
        for ref in batch if batch[0].is_pod else sorted(batch, key=lambda each: (self._others[each].created, each[2:])):
            pod = self.pods.get(ref)
            is_member = pod and (pod.owner or not pod.template.is_driver)
            distinct.setdefault((ref.namespace, pod.template) if pod and is_member else ref, ref)
        return [self.workload(ref, self._snapshot.context) for ref in distinct.values()]


def audit(snapshot: Snapshot, namespace: str | None, policy: Policy, progress: Callable[[str], None]) -> Results:
    audited, results = _Audited(snapshot), Results("object")
    listed = (*snapshot.pods, *snapshot.objects, *snapshot.settings)
    results.checked = sum(namespace in (None, ref.namespace) for ref in listed)
    reporters: dict[Hashable, int] = {}
    gangs: dict[Hashable, _CountedGang] = {}
    owners: set[Ref] = set()
    automatic = [ref for ref, pod in audited.pods.items() if pod.template.is_automatic]
    started = {ref for pod in automatic for ref in (pod, *audited.owners(pod))}
    for number, batch in enumerate(audited.batches()):
        if number % 250 == 0:
            progress(f"Checking: {number:,} applications so far")
        workloads = [each._replace(has_started=each.subject.origin in started) for each in audited.workloads(batch)]
        workloads.sort(key=lambda each: each.is_idle)
        report = engine.check(workloads, snapshot.context, policy, one_per_application=True)
        for finding in map(_on_the_pod_at_fault, report.findings):
            ref = finding.subject.origin
            # A Job and its pods have the same mistakes. Owners come first, as that is where to correct them.
            mistake = ([ref, *audited.owners(ref)][-1], finding.rule, finding.severity)
            if reporters.setdefault(mistake, number) == number:
                results.findings.append(report_finding(finding, _label(ref)))
        for gang in report.gangs:
            _count(gangs, gang, audited)
        if report.gangs:
            owners.update(owner for ref in batch for owner in audited.owners(ref))
    # What an object makes is counted in its place. But a leader or a driver is itself a member of its gang.
    counted = [gang for gang in gangs.values() if gang.ref not in owners or gang.ref.is_pod]
    results.gangs = [gang.summary for gang in counted]
    results.queues = _asks_per_queue(counted)
    results.findings.sort(key=lambda each: each.file)
    return results


def _label(ref: Ref) -> str:
    return f"{ref.namespace}/{ref.kind}/{ref.name}"


def _on_the_pod_at_fault(finding: Finding) -> Finding:
    """A file is corrected where the groups are written. Among live pods, the one to look at is the one that differs."""
    member = finding.problem.member
    if member is None or member is finding.subject or not member.is_pod:
        return finding
    problem = finding.problem.with_aside(f"the groups are those of {plain(finding.subject.name)}")
    return finding._replace(subject=member, problem=problem._replace(path=("spec",)))


def _count(gangs: dict[Hashable, _CountedGang], gang: Gang, audited: _Audited) -> None:
    """Later batches are nearer to what runs, and take the place of earlier ones."""
    if gang.preceded_by is None:
        ref = gang.subject.origin
        key = (ref.namespace, audited.application(ref, gang.app_id)) if gang.declarers else ref
        queue = None if gang.workload.is_idle else gang.queue or gang.named_queue.lower() or _UNKNOWN_QUEUE
        if queue or key not in gangs:
            gangs[key] = _CountedGang(ref, summarize(gang, _label(ref)), queue)


def _asks_per_queue(gangs: list[_CountedGang]) -> dict[str, tuple[int, Resources]]:
    queues: dict[str, tuple[int, Resources]] = {}
    for _, summary, queue in gangs:
        if summary.ask and queue:
            count, total = queues.get(queue, (0, {}))
            add(total, summary.ask)
            queues[queue] = (count + 1, total)
    return queues
