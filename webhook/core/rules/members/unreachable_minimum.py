from collections import Counter
from collections.abc import Iterator

from webhook.core.base.problem import Advice, Overrun, Problem, fix
from webhook.core.base.shapes import string
from webhook.core.base.text import listing, plain, plural, quote
from webhook.core.model.declaration import Count, Declaration
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.scheduler_name import is_bypassed, scheduler_of
from webhook.core.model.start_order import InitialPods, initial_pods
from webhook.core.model.workload import PodGroup
from webhook.core.rules.rule import Rule, WorkloadView


def check_replicas(declaration: Declaration) -> Iterator[Problem]:
    for owner, count in declaration.counts:
        if count.is_above_available:
            replicas = plural(count.available or 0, "replica")
            text = f"{count.cite(owner)} is {plain(count.value)}, above the {replicas} in all"
            remediation = f"Lower it to {count.available}, or add replicas"
            outcome = f"{declaration.gang_api.title} would never start the gang"
            problem = Problem(count.path, text, remediation, doubtful=count.may_grow, overrun=_overrun(count))
            # The minimum of a PodGroup that is made for the object never stops its scale-down.
            yield problem._replace(outcome=outcome, at_start=declaration.gang_api.is_object)


def _overrun(count: Count) -> Overrun:
    """Only a higher minimum makes it worse. Fewer replicas do not, since the minimum is out of reach already."""
    return Overrun(count.path, {"pods": count.value or 0})


def check_start(view: WorkloadView) -> Iterator[Problem]:
    for gang in view.gangs:
        pod_group, minimum = gang.pod_group, gang.minimum
        if pod_group is None or gang.subject.joins_owner:
            continue
        if pod_group.refusal:
            yield pod_group.refusal._replace(at_start=True)
        if pod_group.refusal or minimum is None or is_bypassed(gang):
            continue
        initial = initial_pods(gang)
        problems = (
            list(_held_subgroups(gang, pod_group, initial))
            or list(_too_few(gang, pod_group, minimum, initial))
            or list(_missing_roles(gang, pod_group, minimum, initial))
            or list(_missing_subgroups(gang, pod_group, initial, view.scheduler))
        )
        for problem in problems:
            is_doubtful = problem.doubtful or _may_start_otherwise(gang, view.scheduler)
            yield gang.qualify(problem._replace(doubtful=is_doubtful, at_start=True))


def _may_start_otherwise(gang: Gang, scheduler: Scheduler) -> bool:
    """Another scheduler may take the pods. And what a controller makes was admitted with that controller's object."""
    name = scheduler.scheduler_name
    names = [scheduler_of(each, gang.workload) for each in gang.workload.pod_sets]
    return gang.subject.is_controlled or (bool(name) and any(each != name for each in names))


def _hang(gang: Gang, count: Count, text: str, advice: Advice, rests_on_members: bool = True) -> Problem:
    """The advice's paths start at the object."""
    outcome = f"{gang.gang_api.title} would never start the gang"
    # Pods that are not among the files may join a PodGroup too.
    doubtful = rests_on_members and not gang.workload.pod_sets
    path = gang.paths[0] + count.path
    return Problem(
        path, text, advice.remediation, advice.fix, doubtful=doubtful, overrun=_overrun(count), outcome=outcome
    )


def _held_subgroups(gang: Gang, pod_group: PodGroup, initial: InitialPods) -> Iterator[Problem]:
    """Unlike a role's minimum, its subgroups are required however low the gang's minimum is."""
    held = {each.name: each for each in initial.held}
    for policy in [each for each in pod_group.subgroups if each.role and each.role in held][:1]:
        field = str(policy.path[-1])
        text = f"{_why_held(gang, held[policy.role])}, but its {field} is always enforced"
        advice = Advice(f"Remove its {field}, or let it start with the others")
        yield _hang(gang, Count(field, policy.least, policy.path), text, advice)


def _too_few(gang: Gang, pod_group: PodGroup, minimum: Count, initial: InitialPods) -> Iterator[Problem]:
    size = initial.size
    starts_others = any(each.starts_others for each, _ in initial.present)
    if size is None or size >= (minimum.value or 0) or not (initial.held or starts_others):
        return
    exist = f"only {plural(size, 'pod')} {'exists' if size == 1 else 'exist'}" if size else "no pod exists"
    cause = _why_held(gang, initial.held[0]) if initial.held else "a running pod starts the others"
    text = f"{plain(minimum.field)} is {minimum.value}, but {exist} before any runs: {cause}"
    yield _hang(gang, minimum, text, _advice(gang, pod_group, minimum, size, initial))


def _why_held(gang: Gang, held: PodSet) -> str:
    start, subject = held.start, held.subject
    whose = "" if subject is gang.subject else f" of {plain(subject.kind)} {quote(subject.name)}"
    if start.waits and not subject.is_pod:
        return f"{quote(held.name)}{whose} waits for {listing(map(quote, start.after + start.after_finished), 2)}"
    return f"the other pods{whose} wait for the first"


def _advice(gang: Gang, pod_group: PodGroup, minimum: Count, most: int, initial: InitialPods) -> Advice:
    if initial.held and (lift := initial.held[0].start.lift):
        return lift if initial.held[0].subject is gang.subject else Advice(lift.remediation)
    if not most:
        return Advice("Remove a dependency, so that some pods wait for nothing")
    if pod_group.lower:
        return pod_group.lower(most)
    # An operator's minimum need not be written anywhere.
    repair = None if gang.workload.pod_sets else fix("set", gang.paths[0] + minimum.path, most)
    rest = "or let the pods start together"
    if any(each.starts_others for each, _ in initial.present):
        rest = "and count the later pods in minResources" if gang.gang_api.has_amounts else "as the others come later"
    return Advice(f"Lower {plain(minimum.field)} to {most}, {rest}", repair)


def _missing_roles(gang: Gang, pod_group: PodGroup, minimum: Count, initial: InitialPods) -> Iterator[Problem]:
    key = gang.gang_api.role_key
    if not pod_group.roles or (minimum.value or 0) < pod_group.role_total or not _shows_members(gang, initial):
        return
    if key and any(each.has_hidden_metadata or each.is_unknown(_role_of(each, key)) for each in gang.members):
        return
    present: Counter[str] = Counter()
    for pod_set, count in initial.present:
        present[_role_of(pod_set, key)] += count or 0
    short = [name for name, count in pod_group.roles.items() if present[name] < (count.value or 0)]
    if not short:
        return
    name = short[0]
    needed = pod_group.roles[name]
    if held := [each for each in initial.held if _role_of(each, key) == name]:
        most = min(pod_group.role_total - 1, initial.size or 0)
        advice = _advice(gang, pod_group, minimum, most, InitialPods(initial.present, held))
        yield _hang(gang, needed, f"{_why_held(gang, held[0])}, but its own minimum is enforced", advice)
    else:
        text = f"role {quote(name)} needs {plural(needed.value or 0, 'pod')}, but {key} gives it {present[name]}"
        yield _hang(gang, needed, text, Advice(f"Annotate the pods of {listing(map(quote, short))} with {key}"))


def _role_of(pod_set: PodSet, key: str) -> str:
    return string(pod_set.annotations.get(key) or pod_set.labels.get(key)) if key else pod_set.name


def _shows_members(gang: Gang, initial: InitialPods) -> bool:
    """Where the pods are too few in all, the rest may stand in other files: member-count says so."""
    size = initial.size
    return bool(size) and (bool(initial.held) or (size or 0) >= gang.declaration.ask.get("pods", 0))


def _missing_subgroups(
    gang: Gang, pod_group: PodGroup, initial: InitialPods, scheduler: Scheduler
) -> Iterator[Problem]:
    policies = [each for each in pod_group.subgroups if not each.role]
    formed = scheduler.count_subgroups(policies, initial) if policies and _shows_members(gang, initial) else None
    for index, policy in enumerate(policies):
        count = Count("minSubGroups", policy.least, (*policy.path, "minSubGroups"))
        text = f"policy {quote(policy.name)} needs {plural(policy.least or 0, 'subgroup')}"
        if policy.least and not policy.keys:
            advice = Advice("Name the labels that tell its subgroups apart in matchLabelKeys")
            yield _hang(gang, count, f"{text}, but matches no pod without matchLabelKeys", advice, False)
        elif policy.least and formed and formed[index] < policy.least:
            text += f" of {plural(policy.size or 1, 'pod')}, but the pods form {formed[index] or 'none'}"
            yield _hang(gang, count, text, Advice("Match its selector, keys and size to the pods' labels"))


RULE: Rule = Rule(
    name="unreachable-minimum",
    severity="error",
    summary="A PodGroup's minimum can never be met, so the gang hangs.",
    why="""The scheduler binds no pod until it can place the minimum. That never happens if the minimum is above the
    replicas, or if it counts pods that are created only after others run, as with dependsOn or an OrderedReady
    StatefulSet. It also never happens if the PodGroup needs roles or subgroups that no pod has. The rule also
    reports a Volcano Job that would get no pods: one with no tasks, with a broken dependsOn, or without the task
    that its ray or mpi plugin needs.

    These are warnings if pods that gangcheck cannot see may join the PodGroup. Two more cases are always warnings.
    Under coscheduling, a Job's last wave can be smaller than the minimum. Under Volcano, a task with a
    `DoNotSchedule` topology spread can hang on idle nodes.""",
    example="tasks:\n- {name: worker, replicas: 2}\n- {name: leader, replicas: 1, dependsOn: {name: [worker]}}",
    instead="minAvailable: 2\nminSuccess: 3\ntasks: ...",
    covers=lambda gang_api: not gang_api.has_placeholders,
    on_declaration=check_replicas,
    on_workload=check_start,
)
