"""Runs the rules over workloads."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Final, NamedTuple

from webhook.core.base import bounds
from webhook.core.base.cache import Cache
from webhook.core.base.problem import Problem
from webhook.core.base.records import changed
from webhook.core.base.subject import Subject
from webhook.core.derivation.templates import with_automatic_gang
from webhook.core.k8s.names import LONGEST_KEY
from webhook.core.model.admitted import admitted
from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.gang_api import GangApi
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.scheduler_name import other_scheduler
from webhook.core.model.workload import Release, Workload
from webhook.core.policy import Policy, judge
from webhook.core.rules import caveats
from webhook.core.rules.registry import RULES
from webhook.core.rules.rule import Problems, ProblemsByWorkload, Rule, WorkloadView
from webhook.core.rules.yunikorn import pod_exceeds_placeholder
from webhook.core.schedulers.registry import GANG_APIS, SCHEDULERS

_Checks = list[tuple[Rule, Callable[..., Iterable[Problem]]]]


class _ApiChecks(NamedTuple):
    on_declaration: _Checks
    before_ask: _Checks
    after_ask: _Checks


def _checks_of(gang_api: GangApi) -> _ApiChecks:
    rules = [rule for rule in RULES.values() if rule.covers(gang_api)]
    return _ApiChecks(
        [(rule, rule.on_declaration) for rule in rules if rule.on_declaration],
        [(rule, rule.on_gang) for rule in rules if rule.on_gang and rule.voids_ask],
        [(rule, rule.on_gang) for rule in rules if rule.on_gang and not rule.voids_ask],
    )


def _workload_checks(scheduler: Scheduler, foresees: bool) -> _Checks:
    rules = [rule for rule in RULES.values() if any(map(rule.covers, scheduler.gang_apis))]
    return [(rule, each) for rule in rules for each in (rule.on_workload, rule.foresee if foresees else None) if each]


_BY_API: Final = {gang_api.label: _checks_of(gang_api) for gang_api in GANG_APIS}
_BY_SCHEDULER: Final = {name: _workload_checks(each, True) for name, each in SCHEDULERS.items()}
_WITHOUT_FORESIGHT: Final = {name: _workload_checks(each, False) for name, each in SCHEDULERS.items()}
_NAMES: Final = frozenset(each.scheduler_name for each in SCHEDULERS.values() if each.scheduler_name)
_declaration_problems: Final[Cache[Declaration, Problems]] = Cache(8 * 1024 * 1024, 32)


class CheckResult:
    def __init__(self, workloads: list[Workload], gangs: list[Gang], findings: list[Finding], context: Context) -> None:
        self.workloads: Final = workloads
        self.gangs: Final = gangs
        self.findings: Final = findings
        self.context: Final = context


def check(
    workloads: list[Workload],
    context: Context,
    policy: Policy,
    *,
    one_per_application: bool = False,
    foresees: bool = True,
) -> CheckResult:
    workloads = [with_automatic_gang(workload, context) for workload in workloads]
    gangs, found = _find(workloads, context, one_per_application, _BY_SCHEDULER if foresees else _WITHOUT_FORESIGHT)
    found = [(workload, _unless_releases_differ(workload, problems, context)) for workload, problems in found]
    return CheckResult(workloads, gangs, judge(caveats.referred(found), workloads, policy) if found else [], context)


def _find(
    workloads: list[Workload], context: Context, one_per_application: bool, on_workloads: dict[str, _Checks]
) -> tuple[list[Gang], ProblemsByWorkload]:
    declared: dict[Subject, list[Gang]] = {}
    joined: dict[Subject, list[Gang]] = {}
    found: ProblemsByWorkload = []
    peers: dict[str, list[Gang]] = {}
    for name, scheduler in SCHEDULERS.items():
        peers[name] = scheduler.gather(workloads, one_per_application)
        for gathered in peers[name]:
            gang, problems = _check_gang(gathered, scheduler, context)
            declared.setdefault(gang.subject, []).append(gang)
            for member in gang.members:
                if member.subject is not gang.subject:
                    joined.setdefault(member.subject, []).append(gang)
            if problems:
                found.append((gang.workload, problems))
    reported: list[Gang] = []
    for workload in workloads:
        gangs = declared.get(workload.subject, [])
        reported += [gang for gang in gangs if _is_reported(gang)]
        for scheduler in _concerned(workload, gangs, context):
            own = [gang for gang in gangs if gang.gang_api.scheduler == scheduler.name]
            others = [gang for gang in joined.get(workload.subject, []) if gang.gang_api.scheduler == scheduler.name]
            view = WorkloadView(workload, scheduler, own, context, _NAMES, peers[scheduler.name], others)
            if problems := _run(on_workloads[scheduler.name], view):
                found.append((workload, problems))
    return reported, [each for each in found if not each[0].scheduler_is_assumed or _is_any_in_use(context)]


def _is_any_in_use(context: Context) -> bool:
    return any(each.is_in_use(context) for each in SCHEDULERS.values())


def _concerned(workload: Workload, gangs: list[Gang], context: Context) -> list[Scheduler]:
    """A scheduler has nothing to say of a workload that neither names it nor has one of its keys or gangs.

    An operator's own settings may concern any, and known queues any pod.
    A rule that speaks on other grounds needs them added here.
    """
    if workload.operator or workload.chosen_scheduler:
        return list(SCHEDULERS.values())
    names = {gang.gang_api.scheduler for gang in gangs}
    for noticed in workload.noticed:
        names.add(noticed.scheduler)
    for entries in workload.labels_and_annotations():
        for key in entries:
            for name in _schedulers_of(key[:LONGEST_KEY]):
                names.add(name)
    return [
        each
        for name, each in SCHEDULERS.items()
        if name in names or each.is_in_use(context) or any(each.is_named_by(pods) for pods in workload.pod_sets)
    ]


@lru_cache(maxsize=4096)
def _schedulers_of(key: str) -> tuple[str, ...]:
    return tuple(name for name, each in SCHEDULERS.items() if key.startswith(OWN_PREFIX) or each.keys.includes(key))


def gangs_of(workload: Workload, context: Context) -> list[Gang]:
    """The workload's gangs with their asks. Only the rules that can void an ask are run."""
    return [
        _settle(gang, scheduler, context)[0]
        for scheduler in SCHEDULERS.values()
        for gang in scheduler.gather([workload], False)
    ]


def _is_new(gang: Gang, scheduler: Scheduler, context: Context) -> bool | None:
    subject = gang.subject
    if subject.provenance.application != "unknown":
        return subject.provenance.application == "new"
    seems_new = not (subject.joins_owner or (subject.is_pod and gang.workload.pod_sets[0].start.waits))
    return scheduler.is_new(gang, context, seems_new)


def _check_gang(gathered: Gang, scheduler: Scheduler, context: Context) -> tuple[Gang, Problems]:
    gang, problems = _settle(gathered, scheduler, context)
    problems += _run(_BY_API[gang.gang_api.label].after_ask, gang, context)
    if not problems:
        return gang, problems
    elsewhere, queues = _goes_elsewhere(gang, scheduler), scheduler.queue_state(context)
    is_later = gang.preceded_by is not None or (gang.subject.is_pod and scheduler.joins_live(gang, context))
    problems = [(rule, caveats.qualified(rule, each, gang, elsewhere, is_later)) for rule, each in problems]
    return gang, [(rule, caveats.unless_limits_differ(rule, each, gang, queues)) for rule, each in problems]


def _goes_elsewhere(gang: Gang, scheduler: Scheduler) -> bool:
    """A gang in annotations exists only if the scheduler gets a pod that carries it."""
    return gang.gang_api.is_annotation and all(
        other_scheduler(each, gang.workload, scheduler, _NAMES) for each in gang.declarers or gang.members
    )


def _unless_releases_differ(workload: Workload, problems: Problems, context: Context) -> Problems:
    """Makes a problem of size a warning, unless the gang would have it under every release of the operator."""
    for release in workload.other_releases:
        if not any(_rests_on(release, rule, problem) and not problem.doubtful for rule, problem in problems):
            break
        pod_sets = [admitted(each, context) for each in release.pod_sets]
        other = workload._replace(pod_sets=pod_sets, pod_group=release.pod_group, parts=release.parts)
        found = _find([with_automatic_gang(other, context)], context, False, _WITHOUT_FORESIGHT)[1]
        agreed = {rule.name for _, theirs in found for rule, problem in theirs if not problem.doubtful}
        caveat = f"except under {release.name}"
        problems = [
            (
                rule,
                caveats.doubted(each, caveat) if _rests_on(release, rule, each) and rule.name not in agreed else each,
            )
            for rule, each in problems
        ]
    return problems


def _rests_on(release: Release, rule: Rule, problem: Problem) -> bool:
    return problem.overrun is not None or (release.has_smaller_pods and rule is pod_exceeds_placeholder.RULE)


def _settle(gang: Gang, scheduler: Scheduler, context: Context) -> tuple[Gang, Problems]:
    """Fills in the gang's ask and queue. It has no ask where the scheduler would drop or miscount it."""
    declaration = gang.declaration
    problems = [(rule, gang.anchor(problem)) for rule, problem in _check_declaration(declaration)]
    problems += _run(_BY_API[gang.gang_api.label].before_ask, gang, context)
    is_void = declaration.templated or any(rule.voids_ask for rule, _ in problems)
    ask = None if is_void else declaration.ask or None
    settled = changed(
        gang,
        ask=ask,
        reserved=ask if scheduler.reserves(context) else None,
        is_unseen=gang.subject.is_pod and gang.subject.final and _goes_elsewhere(gang, scheduler),
        is_new=_is_new(gang, scheduler, context),
        assignments=scheduler.assign_queue(gang, context),
    )
    return settled, problems


def _check_declaration(declaration: Declaration) -> Problems:
    problems = _declaration_problems.get(declaration)
    if problems is None:
        problems = _run(_BY_API[declaration.gang_api.label].on_declaration, declaration)
        if declaration.weight:
            _declaration_problems.put(declaration, problems, declaration.weight)
    return problems


def _run(checks: _Checks, *arguments: object) -> Problems:
    problems: Problems = []
    most = bounds.FINDINGS_PER_RULE
    for rule, check_one in checks:
        for problem in check_one(*arguments):
            problems.append((rule, problem))
            if len(problems) >= most and problems[-most][0] is rule:
                break
    return problems


def _is_reported(gang: Gang) -> bool:
    declaration = gang.declaration
    is_empty_list = declaration.whole and not declaration.groups and gang.pod_group is None
    return not is_empty_list and not gang.is_shadowed
