"""The caveats that any rule's problem gets where its outcome is not sure, or where it lies in another object."""

from collections.abc import Hashable

from webhook.core.base.problem import Caveat, Problem
from webhook.core.base.shapes import Path
from webhook.core.model.gang import Gang
from webhook.core.model.scheduler import QueueState
from webhook.core.rules.rule import ProblemsByWorkload, Rule

_QUEUE_RULES = ("queue-rejects-gang", "unknown-queue")


def doubted(problem: Problem, caveat: str) -> Problem:
    return problem if problem.doubtful else problem.doubted(caveat)


def qualified(rule: Rule, problem: Problem, gang: Gang, goes_elsewhere: bool, is_later: bool) -> Problem:
    """Says so where the outcome rests on which scheduler gets the pods, or on which pod comes first."""
    problem = gang.qualify(problem)
    if rule.reads_cluster and goes_elsewhere and not problem.doubtful:
        return doubted(problem, f"if {gang.gang_api.title} gets the pods")
    if problem.drops_gang and is_later and not problem.caveats:
        return problem.with_caveat(Caveat("condition", "if this pod were its first"))
    return problem


def unless_limits_differ(rule: Rule, problem: Problem, gang: Gang, queues: QueueState) -> Problem:
    if queues == "last good" and rule.name in _QUEUE_RULES:
        # The cause comes first, since a long admission warning loses its end.
        preface = Caveat("preface", f"{gang.gang_api.title}'s ConfigMap is invalid; by its last good queues")
        return problem.with_caveat(preface)._replace(doubtful=True)
    if rule.reads_cluster and queues == "stale":
        return doubted(problem, "unless the limits have changed since they were last read")
    if rule.reads_cluster and gang.is_new is None:
        return doubted(problem, "unless it joins a live application")
    return problem


def referred(found: ProblemsByWorkload) -> ProblemsByWorkload:
    """What lies in a training runtime is reported on the reference to it, unless the runtime has that finding too."""
    if not any(workload.runtime_ref for workload, _ in found):
        return found
    own = {
        (each.subject.kind, each.subject.name, _mistake(rule, problem, ("spec",)))
        for each, problems in found
        for rule, problem in problems
    }
    kept_by_workload = []
    for workload, problems in found:
        kept = problems
        if ref := workload.runtime_ref:
            kept = [
                (rule, ref.refer(problem))
                for rule, problem in problems
                if not ref.holds(problem.path) or (ref.kind, ref.name, _mistake(rule, problem, ref.path)) not in own
            ]
        kept_by_workload.append((workload, kept))
    return kept_by_workload


def _mistake(rule: Rule, problem: Problem, root: Path) -> Hashable:
    """Two problems are one mistake if they stand at one place in the runtime, and their fixes write the same."""
    values = [edit.value for edit in problem.fix.edits] if problem.fix else []
    return rule.name, problem.path[len(root) :], problem.doubtful, repr(values)
