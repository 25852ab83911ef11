"""Runs the rules over workloads."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from webhook.core.base import bounds
from webhook.core.base.problem import Problem
from webhook.core.base.subject import Subject
from webhook.core.model.context import Context
from webhook.core.model.declaration import FORMS, TASK_GROUPS
from webhook.core.model.finding import Finding, Severity
from webhook.core.model.fit import assess
from webhook.core.model.gang import Gang, assemble
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.rules import RULES

_ON_DECLARATION = {
    form: [(rule.name, rule.on_declaration) for rule in RULES.values() if rule.on_declaration and form in rule.covers]
    for form in FORMS
}
_BEFORE_ASK, _ON_GANG = (
    {
        form: [
            (rule.name, rule.on_gang)
            for rule in RULES.values()
            if rule.on_gang and form in rule.covers and rule.voids_ask == voids_ask
        ]
        for form in FORMS
    }
    for voids_ask in (True, False)
)
_ON_WORKLOAD = [(rule.name, rule.on_workload) for rule in RULES.values() if rule.on_workload]
_VOIDS_ASK = frozenset(rule.name for rule in RULES.values() if rule.voids_ask)

_Problems = list[tuple[str, Problem]]


class Report(NamedTuple):
    gangs: list[Gang]
    findings: list[Finding]


def check(
    workloads: Sequence[Workload], context: Context, policy: Policy, *, one_per_application: bool = False
) -> Report:
    findings: list[Finding] = []
    gangs_of: dict[Subject, list[Gang]] = {}
    for gang in assemble(workloads, one_per_application):
        gangs_of.setdefault(gang.subject, []).append(gang)
        problems = settle_ask(gang, context)
        gang.fit = assess(gang, context)
        problems += _run(_ON_GANG[gang.declaration.form], gang, context)
        if problems:
            findings += _judge(problems, gang.workload, policy)
    reported: list[Gang] = []
    for workload in workloads:
        gangs = gangs_of.get(workload.subject, [])
        if problems := _run(_ON_WORKLOAD, workload, gangs):
            findings += _judge(problems, workload, policy)
        reported += filter(_is_reported, gangs)
    return Report(reported, findings)


def settle_ask(gang: Gang, context: Context) -> _Problems:
    """Set the gang's ask, unless the scheduler would drop or miscount it. Policy has no say in that."""
    declaration = gang.declaration
    if declaration.problems is None:
        declaration.problems = _run(_ON_DECLARATION[declaration.form], declaration)
    problems = _run(_BEFORE_ASK[declaration.form], gang, context)
    if declaration.problems:
        problems[:0] = [(name, gang.anchor(problem)) for name, problem in declaration.problems]
    is_void = problems and any(name in _VOIDS_ASK for name, _ in problems)
    if declaration.ask and not declaration.templated and not is_void:
        gang.ask = declaration.ask
        gang.reserved = None if context.gangs_disabled and declaration.form is TASK_GROUPS else gang.ask
    return problems


def _run(checks: Sequence[tuple[str, Callable[..., Iterable[Problem]]]], *arguments: object) -> _Problems:
    problems: _Problems = []
    most = bounds.FINDINGS_PER_RULE
    for name, check_one in checks:
        for problem in check_one(*arguments):
            problems.append((name, problem))
            if len(problems) >= most and problems[-most][0] == name:
                break
    return problems


def _judge(problems: _Problems, workload: Workload, policy: Policy) -> list[Finding]:
    findings = []
    for name, problem in problems:
        rule = RULES[name]
        level = policy.severities.get(name, rule.severity)
        subject = problem.subject or workload.subject
        lenient = problem.doubtful or workload.scheduler_is_assumed or (rule.lenient_to_kuberay and workload.by_kuberay)
        if workload.by_kuberay and rule.kuberay_mend:
            problem = problem._replace(mend=rule.kuberay_mend)
        severity: Severity = "error" if level == "error" and not lenient else "warning"
        if level != "off" and (severity == "error" or name not in subject.ignored):
            findings.append(Finding(name, severity, subject, problem))
    return findings


def _is_reported(gang: Gang) -> bool:
    declaration = gang.declaration
    is_empty_list = declaration.whole and not declaration.groups and gang.pod_group is None
    return not is_empty_list and not gang.is_shadowed
