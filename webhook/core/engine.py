"""Runs the rules over workloads."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from webhook.core.base import bounds
from webhook.core.base.cache import Cache
from webhook.core.base.problem import Problem
from webhook.core.base.subject import Subject
from webhook.core.derivation.templates import with_automatic_gang
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.finding import Finding, Severity
from webhook.core.model.form import Form
from webhook.core.model.gang import Gang
from webhook.core.model.routing import other_scheduler
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.rules.registry import RULES
from webhook.core.rules.rule import Rule, Scene
from webhook.core.schedulers.registry import FORMS, SCHEDULERS

_Problems = list[tuple[Rule, Problem]]
_Checks = list[tuple[Rule, Callable[..., Iterable[Problem]]]]


class _FormChecks(NamedTuple):
    on_declaration: _Checks
    before_ask: _Checks
    after_ask: _Checks


def _checks_of(form: Form) -> _FormChecks:
    rules = [rule for rule in RULES.values() if rule.covers(form)]
    return _FormChecks(
        [(rule, rule.on_declaration) for rule in rules if rule.on_declaration],
        [(rule, rule.on_gang) for rule in rules if rule.on_gang and rule.voids_ask],
        [(rule, rule.on_gang) for rule in rules if rule.on_gang and not rule.voids_ask],
    )


_BY_FORM = {form.label: _checks_of(form) for form in FORMS}
_BY_SCHEDULER: dict[str, _Checks] = {
    name: [
        (rule, rule.on_workload) for rule in RULES.values() if rule.on_workload and any(map(rule.covers, each.forms))
    ]
    for name, each in SCHEDULERS.items()
}
_NAMES = frozenset(each.scheduler_name for each in SCHEDULERS.values() if each.scheduler_name)
_declaration_problems: Cache[Declaration, _Problems] = Cache(8 * 1024 * 1024)


class Report(NamedTuple):
    gangs: list[Gang]
    findings: list[Finding]
    context: Context


def check(
    workloads: Sequence[Workload], context: Context, policy: Policy, *, one_per_application: bool = False
) -> Report:
    workloads = [with_automatic_gang(workload) for workload in workloads]
    declared: dict[tuple[Subject, str], list[Gang]] = {}
    found: list[tuple[Workload, _Problems]] = []
    peers: dict[str, list[Gang]] = {}
    for scheduler in SCHEDULERS.values():
        peers[scheduler.name] = scheduler.gather(workloads, one_per_application)
        for gathered in peers[scheduler.name]:
            gang, problems = _check_gang(gathered, scheduler, context)
            declared.setdefault((gang.subject, scheduler.name), []).append(gang)
            problems = _unless_older(gang, problems, scheduler, context)
            if doubt := _doubt_of_limits(gang, context):
                problems = [(rule, _unless(each, doubt) if rule.reads_cluster else each) for rule, each in problems]
            found.append((gang.workload, problems))
    reported: list[Gang] = []
    for workload in workloads:
        for name, scheduler in SCHEDULERS.items():
            gangs = declared.get((workload.subject, name), [])
            reported += filter(_is_reported, gangs)
            if _BY_SCHEDULER[name]:
                scene = Scene(workload, scheduler, gangs, context, _NAMES, peers[name])
                found.append((workload, _run(_BY_SCHEDULER[name], scene)))
    # The scheduler's own configuration shows that it is in use.
    found = [each for each in found if each[1] and (context.queues or not each[0].scheduler_is_assumed)]
    return Report(reported, _judge(_referred(found), workloads, policy), context)


def gangs_of(workload: Workload, context: Context) -> list[Gang]:
    """With their asks, and with no more rules run than that takes."""
    return [
        _settle(gang, scheduler, context)[0]
        for scheduler in SCHEDULERS.values()
        for gang in scheduler.gather([workload], False)
    ]


def is_new_application(gang: Gang, context: Context) -> bool | None:
    """False where the scheduler accepted it earlier, under the limits of that time. None where that cannot be told."""
    subject, live = gang.subject, context.live
    if subject.arrival.application != "unknown":
        return subject.arrival.application == "new"
    seems_new = not (subject.joins_owner or (subject.is_pod and gang.workload.pod_sets[0].start.waits))
    if live is None or not gang.form.has_placeholders:
        return seems_new
    if live.watch == "usable":
        return gang.relation is None or gang.app_id in live.announced
    return True if seems_new and (live.watch == "off" or not live.applications) else None


def _doubt_of_limits(gang: Gang, context: Context) -> str:
    if context.queues_are_stale and gang.form.has_placeholders:
        return "the limits have changed since they were last read"
    return "it joins a live application" if gang.is_new is None else ""


def _unless(problem: Problem, doubt: str) -> Problem:
    return problem if problem.doubtful else problem._replace(text=f"{problem.text}, unless {doubt}", doubtful=True)


def _check_gang(gathered: Gang, scheduler: Scheduler, context: Context) -> tuple[Gang, _Problems]:
    gang, problems = _settle(gathered, scheduler, context)
    problems += _run(_BY_FORM[gang.form.label].after_ask, gang, context)
    return gang, [(rule, _qualified(rule, gang.qualify(problem), gang, scheduler)) for rule, problem in problems]


def _qualified(rule: Rule, problem: Problem, gang: Gang, scheduler: Scheduler) -> Problem:
    """Says so where the outcome rests on which scheduler gets the pods, or on which pod comes first."""
    if rule.reads_cluster and not problem.doubtful and _goes_elsewhere(gang, scheduler):
        return problem._replace(text=f"{problem.text}, if {scheduler.title} gets the pods", doubtful=True)
    is_later = gang.rival is not None or (gang.relation is not None and gang.subject.is_pod)
    if rule.voids_ask and is_later and problem.text.endswith("gang"):
        return problem._replace(text=f"{problem.text}, if this pod were its first")
    return problem


def _goes_elsewhere(gang: Gang, scheduler: Scheduler) -> bool:
    """A gang in annotations exists only if the scheduler gets a pod that carries it."""
    return gang.form.is_annotation and all(
        other_scheduler(each, gang.workload, scheduler, _NAMES) for each in gang.declarers or gang.members
    )


def _unless_older(gang: Gang, problems: _Problems, scheduler: Scheduler, context: Context) -> _Problems:
    """A limit is surely passed only if the gang of every release of the operator passes it."""
    older = gang.workload.older_release
    if older is None or not gang.declarers or not any(problem.overrun for _, problem in problems):
        return problems
    gangs = scheduler.gather([gang.workload._replace(pod_sets=older.pod_sets)], False)
    agreed = {
        rule.name
        for each in gangs
        for rule, problem in _check_gang(each, scheduler, context)[1]
        if not problem.doubtful
    }
    return [
        (rule, problem._replace(text=f"{problem.text}, except under {older.name}", doubtful=True))
        if problem.overrun and not problem.doubtful and rule.name not in agreed
        else (rule, problem)
        for rule, problem in problems
    ]


def _settle(gang: Gang, scheduler: Scheduler, context: Context) -> tuple[Gang, _Problems]:
    """It gets an ask unless the scheduler would drop or miscount it. Policy has no say in that."""
    declaration = gang.declaration
    problems = [(rule, gang.anchor(problem)) for rule, problem in _check_declaration(declaration)]
    problems += _run(_BY_FORM[gang.form.label].before_ask, gang, context)
    is_void = declaration.templated or any(rule.voids_ask for rule, _ in problems)
    ask = None if is_void else declaration.ask or None
    settled = gang._replace(
        ask=ask,
        reserved=ask if scheduler.reserves(context) else None,
        is_unseen=gang.subject.is_pod and gang.subject.final and _goes_elsewhere(gang, scheduler),
        landings=scheduler.land(gang, context),
    )
    if relation := scheduler.relate(settled, context):
        settled = settled._replace(relation=relation)
    is_new = is_new_application(settled, context)
    return settled if is_new else settled._replace(is_new=is_new), problems


def _check_declaration(declaration: Declaration) -> _Problems:
    problems = _declaration_problems.get(declaration)
    if problems is None:
        problems = _run(_BY_FORM[declaration.form.label].on_declaration, declaration)
        if declaration.weight:
            _declaration_problems.put(declaration, problems, declaration.weight)
    return problems


def _run(checks: _Checks, *arguments: object) -> _Problems:
    problems: _Problems = []
    most = bounds.FINDINGS_PER_RULE
    for rule, check_one in checks:
        for problem in check_one(*arguments):
            problems.append((rule, problem))
            if len(problems) >= most and problems[-most][0] is rule:
                break
    return problems


def _referred(found: list[tuple[Workload, _Problems]]) -> list[tuple[Workload, _Problems]]:
    """What lies in a blueprint is reported on the reference to it, unless the blueprint has that finding itself."""
    if not any(workload.blueprint for workload, _ in found):
        return found
    own = {(each.subject.kind, each.subject.name, _gist(*pair)) for each, problems in found for pair in problems}
    referred = []
    for workload, problems in found:
        kept = problems
        if blueprint := workload.blueprint:
            kept = [
                (rule, blueprint.refer(problem))
                for rule, problem in problems
                if not blueprint.holds(problem.path)
                or (blueprint.kind, blueprint.name, _gist(rule, problem)) not in own
            ]
        referred.append((workload, kept))
    return referred


def _gist(rule: Rule, problem: Problem) -> tuple[str, str, bool]:
    """One mistake has one mend, whatever the numbers in its text."""
    return rule.name, problem.mend, problem.doubtful


def _judge(found: list[tuple[Workload, _Problems]], workloads: Sequence[Workload], policy: Policy) -> list[Finding]:
    ignored = {workload.subject: workload.ignored_rules for workload in workloads if found}
    findings = []
    for workload, problems in found:
        leniency = workload.leniency
        for rule, problem in problems:
            name, subject = rule.name, problem.subject or workload.subject
            level = policy.severities.get(name, rule.severity)
            is_lenient = problem.doubtful or workload.scheduler_is_assumed or (leniency and name in leniency.rules)
            if leniency and name in leniency.mends:
                problem = problem._replace(mend=leniency.mends[name])
            severity: Severity = "error" if level == "error" and not is_lenient else "warning"
            if level != "off" and (severity == "error" or name not in ignored[subject]):
                findings.append(Finding(name, severity, subject, problem))
    return findings


def _is_reported(gang: Gang) -> bool:
    declaration = gang.declaration
    is_empty_list = declaration.whole and not declaration.groups and gang.pod_group is None
    return not is_empty_list and not gang.is_shadowed
