"""The coscheduling plugin counts no pod that has succeeded, so each wave of pods must meet the minimum by itself."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import total
from webhook.core.base.text import plural, quote
from webhook.core.model.podset import PodSet
from webhook.core.rules.members.cohorts import Cohort, cohorts, waves_of
from webhook.core.rules.rule import WorkloadView


def check(view: WorkloadView) -> Iterator[Problem]:
    if view.scheduler.name != "coscheduling":
        return
    outcome = f"{view.scheduler.title} does not count the pods that have succeeded, so those left could hang"
    for cohort in cohorts(view):
        for problem in [*_last_completions(cohort), *_later_jobs(cohort)][:1]:
            yield view.qualify(problem._replace(outcome=outcome, doubtful=True))


def _beside(pod_set: PodSet, cohort: Cohort) -> int | None:
    """The most other members that can run at the same time."""
    members = cohort.gang.members if cohort.gang else cohort.pod_sets
    others = [each for each in members if each is not pod_set]
    ended = pod_set.start.after_finished
    return total(each.replicas for each in others if each.subject is not pod_set.subject or each.name not in ended)


def _last_completions(cohort: Cohort) -> Iterator[Problem]:
    for pod_set in cohort.pod_sets:
        waves = waves_of(pod_set)
        if waves is None or not waves.completions % waves.parallelism or (others := _beside(pod_set, cohort)) is None:
            continue
        jobs = (pod_set.replicas or 0) // waves.parallelism
        left = waves.completions % waves.parallelism * jobs + others
        if cohort.minimum is None or left < cohort.minimum:
            fact = f"the last wave has only {plural(left, 'pod')}"
            remediation = f"Make completions a multiple of {waves.parallelism}, or keep minMember at {left} or below"
            path = (*pod_set.path[:-1], "completions")
            if cohort.minimum:
                yield Problem(path, f"minMember is {cohort.minimum}, but {fact}", remediation)
            else:
                yield Problem(path, fact, remediation).doubted("if minMember is higher")


def _later_jobs(cohort: Cohort) -> Iterator[Problem]:
    for pod_set in cohort.pod_sets:
        if cohort.minimum and pod_set.start.after_finished and pod_set.replicas:
            others = _beside(pod_set, cohort)
            if others is not None and (left := pod_set.replicas + others) < cohort.minimum:
                fact = f"minMember is {cohort.minimum}, but {quote(pod_set.name)} runs last, with {plural(left, 'pod')}"
                yield Problem(pod_set.path, fact, "Give that job a PodGroup of its own, or none", on_key=True)
