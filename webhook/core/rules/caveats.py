"""What is added to any rule's problem where its outcome is not sure, or lies in another object."""

from webhook.core.base.problem import Problem
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Found, Rule

_QUEUE_RULES = ("queue-rejects-gang", "unknown-queue")


def doubted(problem: Problem, caveat: str) -> Problem:
    return problem if problem.doubtful else problem._replace(text=f"{problem.text}, {caveat}", doubtful=True)


def qualified(rule: Rule, problem: Problem, gang: Gang, goes_elsewhere: bool) -> Problem:
    """Says so where the outcome rests on which scheduler gets the pods, or on which pod comes first."""
    problem = gang.qualify(problem)
    if rule.reads_cluster and goes_elsewhere and not problem.doubtful:
        return doubted(problem, f"if {gang.gang_api.title} gets the pods")
    is_later = gang.preceded_by is not None or (gang.relation is not None and gang.subject.is_pod)
    if rule.voids_ask and is_later and problem.text.endswith("gang"):
        return problem._replace(text=f"{problem.text}, if this pod were its first")
    return problem


def unless_limits_differ(rule: Rule, problem: Problem, gang: Gang, context: Context) -> Problem:
    if context.queues_are_refused and context.queues and rule.name in _QUEUE_RULES and gang.gang_api.has_placeholders:
        # The cause comes first, since a long admission warning loses its end.
        text = f"YuniKorn's ConfigMap is invalid; by its last good queues, {problem.text}"
        return problem._replace(text=text, doubtful=True)
    if rule.reads_cluster and context.queues_are_stale and gang.gang_api.has_placeholders:
        return doubted(problem, "unless the limits have changed since they were last read")
    if rule.reads_cluster and gang.is_new is None:
        return doubted(problem, "unless it joins a live application")
    return problem


def referred(found: Found) -> Found:
    """What lies in a blueprint is reported on the reference to it, unless the blueprint has that finding itself."""
    if not any(workload.runtime_ref for workload, _ in found):
        return found
    own = {(each.subject.kind, each.subject.name, _gist(*pair)) for each, problems in found for pair in problems}
    kept_by_workload = []
    for workload, problems in found:
        kept = problems
        if runtime_ref := workload.runtime_ref:
            kept = [
                (rule, runtime_ref.refer(problem))
                for rule, problem in problems
                if not runtime_ref.holds(problem.path)
                or (runtime_ref.kind, runtime_ref.name, _gist(rule, problem)) not in own
            ]
        kept_by_workload.append((workload, kept))
    return kept_by_workload


def _gist(rule: Rule, problem: Problem) -> tuple[str, str, bool]:
    """One mistake has one mend, whatever the numbers in its text."""
    return rule.name, problem.remediation, problem.doubtful
