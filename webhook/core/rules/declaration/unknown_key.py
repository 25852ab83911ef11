from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain, quote
from webhook.core.k8s.misspellings import resource_meant
from webhook.core.k8s.resources import describe
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.ignored_keys import ignored_keys
from webhook.core.rules.rule import Rule, WorkloadView, every_api


def check_keys(view: WorkloadView) -> Iterator[Problem]:
    if view.scheduler.keys.near_miss:
        yield from _near_misses(view)
    if view.scheduler.keys.spellings:
        yield from _look_alikes(view)
    yield from view.noticed(RULE.name)


def check_limits(gang: Gang, context: Context) -> Iterator[Problem]:
    """A gang that a misspelt limit was meant to stop. Volcano's Queue is an object, and gets the finding itself."""
    if not gang.assignments or not gang.gang_api.has_placeholders or (ask := gang.new_reservation) is None:
        return
    for limit in gang.assignments[0].limits:
        for name in [each for each in limit.maxima if each not in ask]:
            meant = "vcore" if resource_meant(name) == "cpu" else resource_meant(name) or ""
            most = limit.maxima[name] * (1000 if meant == "vcore" else 1)
            if meant not in limit.maxima and ask.get(meant, 0) > most:
                fact = f"{limit.name} caps {quote(name)}, a name that its scheduler does not count"
                outcome = f"nothing would stop this ask of {describe({meant: ask[meant]})}"
                yield Problem(gang.paths[0], fact, f"Have its owner write {plain(meant)}", outcome=outcome)


def _look_alikes(view: WorkloadView) -> Iterator[Problem]:
    for lost in ignored_keys(view.workload, view.scheduler.keys.spellings, view.peers):
        spelling = lost.spelling
        if lost.key != spelling.key:
            text = f"{view.scheduler.title} ignores the {lost.field[:-1]} {quote(lost.key)}; {spelling.loss}"
            remediation = f"Write {spelling.key}"
            if spelling.remediation or not lost.is_in_place:
                yield Problem(
                    lost.path, text, spelling.remediation or f"{remediation} in {spelling.place}", on_key=True
                )
            else:
                repair = fix("rename", lost.path, str(lost.path[-1]).replace(lost.key, spelling.key))
                yield Problem(lost.path, text, remediation, repair, on_key=True)


def _near_misses(view: WorkloadView) -> Iterator[Problem]:
    for pod_set in view.workload.pod_sets:
        for key in pod_set.annotations:
            if view.scheduler.keys.is_near_miss(key):
                meant = view.scheduler.keys.meant_by(key, pod_set.annotations[key])
                path = pod_set.path_of(key)
                is_free = meant not in pod_set.annotations
                repair = fix("rename", path, str(path[-1]).replace(key, meant)) if is_free else None
                remediation = f"Write {meant}" if is_free else f"Keep one of the two; {meant} is set already"
                text = f"{view.scheduler.title} ignores the annotation {quote(key)}"
                yield Problem(path, text, remediation, repair, on_key=True)


RULE: Rule = Rule(
    name="unknown-key",
    severity="warning",
    summary="A key, a resource in a limit, or a PodGroup's name is misspelt, so the scheduler ignores it.",
    why="""A scheduler silently skips what it does not know, so a typo loses one setting or the whole gang. The rule
    checks the fields of task groups, and the labels and annotations of gangs. Fields named comment, description or
    note, or starting with `_`, `/` or `#`, are taken for comments.

    A typo in a limit removes that limit. The rule finds such typos in YuniKorn's queues, in a Namespace's quota
    annotations, in ResourceQuotas and in Volcano's Queues. It also finds pods that name a PodGroup which cannot
    exist, or which is spelt slightly differently in the same folder.""",
    example='{"name": "workers", "nodeSelectors": {"pool": "gpu"}, ...}',
    instead='{"name": "workers", "nodeSelector": {"pool": "gpu"}, ...}',
    covers=every_api,
    on_gang=check_limits,
    on_workload=check_keys,
)
