"""The gangs that Volcano starts in part, whatever their minimum."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import dig, integer, mappings, total
from webhook.core.base.text import listing, plain, quote
from webhook.core.model.podset import PodSet
from webhook.core.rules.members.cohorts import Cohort, cohorts, waves_of
from webhook.core.rules.rule import WorkloadView
from webhook.core.schedulers.volcano import gang_apis, keys

_DAY = 24 * 60 * 60
_CONSTRAINTS = ("nodeSelector", "affinity", "topologySpreadConstraints", "hostNetwork", "resourceClaims")
_COUNTED = "Volcano counts pods that have succeeded towards the minimum"


def check(view: WorkloadView) -> Iterator[Problem]:
    if view.scheduler.name != gang_apis.NAME:
        return
    for cohort in cohorts(view):
        for problem in (*_without_requests(cohort), *_later_runs(cohort, view), *_later_waves(cohort)):
            yield view.qualify(problem)


def _without_requests(cohort: Cohort) -> Iterator[Problem]:
    """One such pod, as an MPI launcher often is, leaves the others a gang."""
    empty = [each for each in cohort.pod_sets if _requests_nothing(each)]
    if (total(each.replicas for each in empty) or 0) > 1 and any(map(_may_be_held_back, cohort.pod_sets)):
        who = listing(plain(each.name) for each in empty if each.name)
        fact = f"the {who} pods request nothing" if who else "the pods request nothing"
        outcome = "Volcano binds such pods one by one, whatever the minimum"
        yield Problem(empty[0].path, fact, "Request some cpu or memory for them", on_key=True, outcome=outcome)


def _may_be_held_back(pod_set: PodSet) -> bool:
    """Pods that need nothing at all fit on any node, so they start together even without a gang."""
    spec = pod_set.spec
    has_port = any(
        dig(port, "hostPort") for _, each in mappings(spec.get("containers")) for _, port in mappings(each.get("ports"))
    )
    return has_port or any(map(spec.get, _CONSTRAINTS)) or not _requests_nothing(pod_set)


def _requests_nothing(pod_set: PodSet) -> bool:
    is_whole = pod_set.spec.get("containers") and not pod_set.has_hidden_metadata and not pod_set.starts_others
    if not is_whole or pod_set.request is None or pod_set.holds_unknown(_resources_of(pod_set)):
        return False
    return not any(amount for name, amount in pod_set.request.items() if name != "pods")


def _resources_of(pod_set: PodSet) -> list[object]:
    containers = pod_set.spec["containers"]
    return [dig(each, "resources") for each in containers] if type(containers) is list else [containers]


def _later_runs(cohort: Cohort, view: WorkloadView) -> Iterator[Problem]:
    workload = view.workload
    if not workload.repeats or workload.operator or view.gangs:
        return
    pod_set, spec = cohort.pod_sets[0], dig(workload.subject.written, "spec")
    name = pod_set.annotation(keys.GROUP_NAME)
    # The pods of a run that has been cleaned up count no more.
    kept_seconds = integer(dig(spec, "jobTemplate", "spec", "ttlSecondsAfterFinished"), _DAY) or 0
    is_kept = dig(spec, "successfulJobsHistoryLimit") != 0 and kept_seconds >= _DAY
    if is_kept and (pod_set.replicas or 0) > 1:
        fact = f"every run joins the PodGroup {quote(name)}, and {_COUNTED}"
        remediation = f"Remove it, and put {keys.GROUP_MIN_MEMBER} on the jobTemplate"
        yield Problem(pod_set.path_of(keys.GROUP_NAME), fact, remediation, outcome="later runs would be no gang")


def _later_waves(cohort: Cohort) -> Iterator[Problem]:
    for pod_set in cohort.pod_sets:
        waves = waves_of(pod_set)
        if waves and min(waves.parallelism, waves.completions - waves.parallelism) > 1:
            fact = f"{waves.completions} completions take several waves of {waves.parallelism} pods, and {_COUNTED}"
            remediation = f"Set completions to {waves.parallelism}, and run a Job for each wave"
            path = (*pod_set.path[:-1], "completions")
            yield Problem(path, fact, remediation, outcome="later waves would be no gang")
