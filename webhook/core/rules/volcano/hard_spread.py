"""Volcano remembers each node that a task's pod could not take, though a spread opens it again as others fill."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, integer, mappings, total
from webhook.core.base.text import plain
from webhook.core.model.podset import PodSet
from webhook.core.rules.members.cohorts import Cohort, cohorts
from webhook.core.rules.rule import WorkloadView
from webhook.core.schedulers.volcano import gang_apis
from webhook.core.schedulers.volcano.subgroups import may_select

_FIELD = "topologySpreadConstraints"
_REMEDIATION = "Use ScheduleAnyway, or set Volcano's predicateErrorCacheEnable to false"


def check(view: WorkloadView) -> Iterator[Problem]:
    if view.scheduler.name != gang_apis.NAME or not any(_FIELD in each.spec for each in view.workload.pod_sets):
        return
    for cohort in cohorts(view):
        for pod_set in filter(_has_role, cohort.pod_sets):
            spreads = [each for each in mappings(pod_set.spec.get(_FIELD)) if _closes_nodes(each[1], pod_set, cohort)]
            for index, spread in spreads[:1]:
                path = (*pod_set.path, "spec", _FIELD, index, "whenUnsatisfiable")
                fact = f"Volcano never retries a node that the spread over {plain(spread.get('topologyKey'))} ruled out"
                outcome, repair = "the gang could hang on idle nodes", fix("set", path, "ScheduleAnyway")
                yield view.qualify(Problem(path, fact, _REMEDIATION, repair, doubtful=True, outcome=outcome))


def _has_role(pod_set: PodSet) -> bool:
    """Volcano remembers nothing for pods without a role. Its own controller and the training operator give one."""
    key, api_version = gang_apis.POD_GROUP.role_key, str(pod_set.subject.written.get("apiVersion"))
    is_given = api_version.startswith("batch.volcano.sh/") or api_version == "kubeflow.org/v1"
    return is_given or key in pod_set.annotations or key in pod_set.labels


def _closes_nodes(spread: Json, pod_set: PodSet, cohort: Cohort) -> bool:
    """Of two domains, one takes maxSkew pods and the other twice as many before both have been closed."""
    skew, selector = integer(spread.get("maxSkew")), spread.get("labelSelector")
    if spread.get("whenUnsatisfiable") != "DoNotSchedule" or skew is None or type(selector) is not dict:
        return False
    # Volcano forgets between passes, and one pass need place only the minimum.
    others = total(each.replicas for each in cohort.gang.members if each is not pod_set) if cohort.gang else 0
    replicas = pod_set.replicas or 0
    needed = 0 if others is None else min((cohort.minimum or replicas) - others, replicas)
    return needed > 3 * skew and may_select(selector, pod_set)
