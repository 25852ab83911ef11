"""Whether a workload has the pods that it needs, whatever minimum it gave its scheduler."""

from collections.abc import Iterable, Sequence

from webhook.core.base.shapes import dig
from webhook.core.model.podset import PodSet
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Pod, Ref


def is_starved(pods: Sequence[Pod]) -> bool:
    """Whether a driver runs, and all its executors wait. It does no work until one of them is bound."""
    running = [pod for pod in pods if pod.occupies_node]
    is_waiting = any(pod.is_pending and not pod.template.is_driver for pod in pods)
    return bool(running) and is_waiting and all(pod.template.is_driver for pod in running)


def lacks_pods(declarers: Iterable[Ref], index: Index, only_initial: bool = False) -> bool:
    """For a gang below its minimum: whether pods are missing, or it has only been scaled down or is finishing.

    With `only_initial`, the pods that are created after others have started may still come.
    """
    return any(_lacks_pods(ref, index, only_initial) for ref in declarers)


def _lacks_pods(declarer: Ref, index: Index, only_initial: bool) -> bool:
    root_owner = index.root_owner(declarer)
    if root_owner.is_pod:
        # Nothing replaces a bare pod. A driver asks for executors as it needs them.
        return not only_initial and not any(pod.template.is_driver for pod in index.pods_of(root_owner))
    if any(dig(index.read(ref), "status", "succeeded") for ref in index.descendants(root_owner) if ref.kind == "Job"):
        return False
    pod_sets = [each for workload in index.workloads([declarer]) for each in workload.pod_sets if not each.is_outsider]
    planned = sum(_count(each, only_initial) for each in pod_sets if not each.start.waits)
    return planned > sum(not pod.is_placeholder and pod.phase != "Failed" for pod in index.pods_of(root_owner))


def _count(pod_set: PodSet, only_initial: bool) -> int:
    count = min(pod_set.initial_replicas or 0, pod_set.replicas or 0)
    first = 1 if pod_set.start.one_by_one else pod_set.start.leaders
    return min(count, first) if only_initial and first else count
