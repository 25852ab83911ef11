"""Lints what is live in a cluster, one application at a time."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from webhook.cluster.inventory import Inventory, Item
from webhook.core import engine
from webhook.core.base.text import plain
from webhook.core.k8s.resources import Resources, add
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.pods import app_id_of
from webhook.report.results import GangSummary, Results, report_finding, summarize

_UNKNOWN_QUEUE = "(unknown)"


class _Tally(NamedTuple):
    uid: str
    summary: GangSummary
    queue: str | None  # None while it asks for nothing


def audit(inventory: Inventory, context: Context, policy: Policy, progress: Callable[[str], None]) -> Results:
    results = Results("object")
    results.checked = len(inventory.seen)
    reporters: dict[Hashable, int] = {}
    tallies: dict[Hashable, _Tally] = {}
    owners: set[str] = set()
    started = {uid for pod in inventory.automatic_pods for uid in (pod, *inventory.ancestors_of(pod))}
    for number, batch in enumerate(_batches(inventory)):
        if number % 250 == 0:
            progress(f"Checking: {number:,} applications so far")
        # Of the pods that look alike, the first stands for all.
        distinct = {item.body if item.kind == "Pod" else item.uid: item for item in reversed(batch)}
        workloads = [item.workload(context)._replace(has_started=item.uid in started) for item in distinct.values()]
        report = engine.check(sorted(workloads, key=_order), context, policy, one_per_application=True)
        for finding in map(_on_the_pod_at_fault, report.findings):
            item = finding.subject.origin
            # A Job and its pods have the same mistakes. Owners come first, as that is where to mend them.
            # Past a limit, each is given a mend in its own terms.
            remediation = "" if finding.problem.overrun else finding.problem.remediation
            mistake = (inventory.root_of(item.uid), finding.rule, finding.severity, remediation)
            if reporters.setdefault(mistake, number) == number:
                results.findings.append(report_finding(finding, item.label))
        for gang in report.gangs:
            _tally(tallies, gang)
        if report.gangs:
            owners.update(owner for item in batch for owner in inventory.ancestors_of(item.uid))
    # What an object makes is counted in its place. But a leader or a driver is itself a member of its gang.
    owners -= {pod.uid for pods in inventory.applications.values() for pod in pods}
    counted = [tally for tally in tallies.values() if tally.uid not in owners]
    results.gangs = [tally.summary for tally in counted]
    results.queues = _asks_per_queue(counted)
    results.findings.sort(key=lambda each: each.file)
    return results


def _on_the_pod_at_fault(finding: Finding) -> Finding:
    """A file is mended where the groups are written. Among live pods, the one to look at is the one that differs."""
    member = finding.problem.member
    if member is None or member is finding.subject or not member.is_pod:
        return finding
    problem = finding.problem.with_aside(f"the groups are those of {plain(finding.subject.name)}")
    return finding._replace(subject=member, problem=problem._replace(path=("spec",)))


def _batches(inventory: Inventory) -> Iterator[list[Item]]:
    """Workloads that belong together, then what they own, then each application's pods."""
    together: dict[Hashable, list[Item]] = {}
    for item in sorted(inventory.others, key=lambda each: len(inventory.ancestors_of(each.uid))):
        is_owned = inventory.owner_of.get(item.uid) in inventory.seen
        together.setdefault(item.uid if is_owned else _companions(item), []).append(item)
    yield from together.values()
    for pods in inventory.applications.values():
        # Placeholders repeat the real pods' declaration, and would pass for members of just the right size.
        yield sorted([pod for pod in pods if not pod.is_placeholder] or pods)


def _companions(item: Item) -> Hashable:
    pod_sets = item.workload(Context()).pod_sets
    joined = [name for pod_set in pod_sets for scheduler in SCHEDULERS.values() for name in scheduler.joined(pod_set)]
    if joined or not pod_sets:
        return item.namespace, "PodGroup", joined[0] if joined else item.name
    return item.application(app_id_of(pod_sets[0]))


def _order(workload: Workload) -> tuple[bool, Item]:
    return workload.is_idle, workload.subject.origin


def _tally(tallies: dict[Hashable, _Tally], gang: Gang) -> None:
    """Later batches are nearer to what runs, and take the place of earlier ones."""
    if gang.preceded_by is None:
        item = gang.subject.origin
        key = item.application(gang.app_id) if gang.declarers else (item.uid, "PodGroup")
        queue = None if gang.workload.is_idle else gang.queue or gang.named_queue.lower() or _UNKNOWN_QUEUE
        if queue or key not in tallies:
            tallies[key] = _Tally(item.uid, summarize(gang, item.label), queue)


def _asks_per_queue(tallies: list[_Tally]) -> dict[str, tuple[int, Resources]]:
    queues: dict[str, tuple[int, Resources]] = {}
    for _, summary, queue in tallies:
        if summary.ask and queue:
            count, total = queues.get(queue, (0, {}))
            add(total, summary.ask)
            queues[queue] = (count + 1, total)
    return queues
