"""Every gang of a snapshot, diagnosed as `why` does it, in words that its own namespace may read."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from webhook.core.k8s.resources import Resources, add
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.diagnose import Search
from webhook.diagnosis.podgroup.membership import pod_group_kinds
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import EVENTS, Ref, Snapshot, resource_name, worded_for

log = logging.getLogger("gangcheck")

_JOB, _RAY_CLUSTER, _TRAINER = ("batch", "Job"), ("ray.io", "RayCluster"), "trainer.kubeflow.org"
# The kinds that lead from a workload to its pods. Without them it would seem to have none.
_BETWEEN = {
    "Deployment": [("apps", "ReplicaSet")],
    "LeaderWorkerSet": [("apps", "StatefulSet")],
    "CronJob": [_JOB],
    "JobSet": [_JOB],
    "MPIJob": [_JOB],
    "TrainJob": [
        _JOB,
        ("jobset.x-k8s.io", "JobSet"),
        (_TRAINER, "TrainingRuntime"),
        (_TRAINER, "ClusterTrainingRuntime"),
    ],
    "RayJob": [_RAY_CLUSTER, _JOB],
    "RayService": [_RAY_CLUSTER],
    "SparkApplication": [_JOB],
}


@dataclass(frozen=True)
class Survey:
    index: Index
    gangs: Sequence[Diagnosis]
    idle: dict[tuple[str, str], Resources]  # what is reserved and does no work, by scheduler and queue
    unsure: int  # how many gangs are left out, since their own objects are not watched
    failed: frozenset[Ref]  # an object of each gang of which the diagnosis raised an error


def is_blind(snapshot: Snapshot) -> bool:
    """Without events, a gang that is lost would seem to run."""
    return "pods" in snapshot.unseen or EVENTS in snapshot.unseen


def survey(snapshot: Snapshot, known_failures: frozenset[Ref] = frozenset()) -> Survey:
    """An error is logged unless its workload is among the `known_failures`."""
    search, failed = Search(snapshot, None), dict[Ref, Sequence[Ref]]()

    @contextmanager
    def for_its_team(parts: Sequence[Ref]) -> Iterator[None]:
        try:
            with worded_for(parts[0].namespace):
                yield
        except Exception:  # one team's gang must not hide everyone's
            failed[parts[0]] = parts
            if parts[0] not in known_failures:
                log.exception("cannot diagnose a gang", extra={"fields": {"workload": parts[0].label}})

    index, found = search.index, search.diagnoses(for_its_team)
    # What is left of such a gang would pass for a workload that has none.
    undiagnosed = {ref for parts in failed.values() for ref in parts}
    found = [each for each in found if undiagnosed.isdisjoint(index.with_owners(each.subject))]
    gangs = [each for each in found if _is_in_sight(each, index)]
    return Survey(index, gangs, _idle_reservations(search), len(found) - len(gangs), frozenset(failed))


def _is_in_sight(gang: Diagnosis, index: Index) -> bool:
    snapshot = index.snapshot
    if not snapshot.unseen:
        return True
    refs = {each for ref in (gang.subject, *gang.workloads) for each in (ref, index.root_owner(ref))}
    kinds = [kind for ref in refs for kind in ((ref.group, ref.kind), *_BETWEEN.get(ref.kind, ()))]
    kinds += pod_group_kinds(SCHEDULERS[gang.scheduler])
    return snapshot.unseen.keys().isdisjoint(resource_name(*kind) for kind in kinds)


def _idle_reservations(search: Search) -> dict[tuple[str, str], Resources]:
    idle: dict[tuple[str, str], Resources] = {}
    for pod in search.index.snapshot.pods.values():
        if pod.is_placeholder and pod.occupies_node and pod.template.scheduler_name == YUNIKORN.scheduler_name:
            assignment = search.applications.assignment(search.applications.application_of(pod))
            add(idle.setdefault((YUNIKORN.name, (assignment and assignment.queue) or ""), {}), pod.template.request)
    for group in search.pod_groups.queues.ledger.scheduled_groups:
        if not group.bound:
            add(idle.setdefault((VOLCANO.name, group.queue), {}), group.claim.reserved_in_queue)
    return idle
