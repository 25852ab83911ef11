from collections.abc import Iterator

from webhook.core.base.problem import Edit, Fix, Problem
from webhook.core.base.shapes import Path
from webhook.core.base.text import listing, plain, quote
from webhook.core.model.admitted import is_admitted
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler_name import other_scheduler, scheduler_of
from webhook.core.model.workload import Workload
from webhook.core.rules.rule import Rule, WorkloadView, every_api

_FIELD = "schedulerName"


def check(view: WorkloadView) -> Iterator[Problem]:
    workload, scheduler = view.workload, view.scheduler
    elsewhere = [
        (pod_set, name)
        for pod_set in view.members()
        if (name := other_scheduler(pod_set, workload, scheduler, view.gang_schedulers))
    ]
    if elsewhere:
        yield _going_elsewhere(view, [pod_set for pod_set, _ in elsewhere], elsewhere[0][1])
    elif not scheduler.scheduler_name:
        for gang in view.gangs:
            yield from _mixed(gang, view)


def _going_elsewhere(view: WorkloadView, pod_sets: list[PodSet], name: str) -> Problem:
    workload, scheduler, first = view.workload, view.scheduler, pod_sets[0]
    own, paths = scheduler.scheduler_name, list(dict.fromkeys(_path_of_name(each, workload) for each in pod_sets))
    who = listing((plain(each.name) for each in pod_sets), 2)
    text = f"{f'the {who} pods go' if who else 'the pod goes'} to the scheduler {quote(name)}"
    part = "the gang" if len(pod_sets) == len(workload.pod_sets) else "that part of the gang"
    outcome = f"{scheduler.title} would never see {part}"
    if scheduler.adopts_pods and not is_admitted(first):
        outcome += ", unless its admission controller rewrites the name"
    if not own:
        remediation = "Name the scheduler that reads this PodGroup, or declare the gang to the other"
        return Problem(paths[0], text, remediation, outcome=outcome)
    # An operator may keep the field somewhere else than in a pod's spec.
    repair = None if workload.operator else Fix(tuple(Edit("set", path, own) for path in paths))
    return Problem(paths[0], text, f"Set {_FIELD}: {own}", repair, outcome=outcome)


def _path_of_name(pod_set: PodSet, workload: Workload) -> Path:
    if workload.pod_group and workload.chosen_scheduler and not pod_set.spec.get(_FIELD):
        return (*workload.pod_group.path, _FIELD)
    return (*pod_set.path, "spec", _FIELD)


def _mixed(gang: Gang, view: WorkloadView) -> Iterator[Problem]:
    """A plugin may run under any scheduler name, but all the pods of one gang must name the same."""
    names = dict.fromkeys(scheduler_of(each, gang.workload) for each in gang.members)
    if len(names) > 1 and "" not in names and names.keys().isdisjoint(view.gang_schedulers):
        text = f"its pods go to different schedulers ({listing(map(quote, names), 2)})"
        outcome = "the gang would never start"
        yield Problem(gang.paths[0], text, f"Give them all the same {_FIELD}", outcome=outcome)


RULE: Rule = Rule(
    name="wrong-scheduler",
    severity="warning",
    summary="The pods of a gang go to another scheduler than the one it is declared for.",
    why="""The pods then run one by one, or stay pending if no scheduler has that name. Volcano needs
    `schedulerName: volcano` on every pod. YuniKorn's admission controller overwrites the name, so a template is
    reported only if it misspells `yunikorn` or names Volcano; the pod itself is checked when it is created.
    Coscheduling and Kubernetes' own gangs work under any other name, as long as all their pods use the same
    one.""",
    example="schedulerName: yunikorn-scheduler",
    instead="schedulerName: yunikorn",
    covers=every_api,
    on_workload=check,
)
