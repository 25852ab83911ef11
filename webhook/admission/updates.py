"""What an update may be denied for: only what it brings in, or makes worse."""

from collections import Counter
from collections.abc import Hashable

from webhook.core.base.problem import Overrun
from webhook.core.derivation.defaulting import asks, has_groups
from webhook.core.kinds.registry import kind_of
from webhook.core.model.finding import Finding
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn.pods import app_id_of, queue_of


def scales_down(new: Workload, old: Workload) -> bool:
    """The same roles in the same order of starting, with fewer pods, and a minimum that is no higher."""
    if [(each.name, each.start) for each in new.pod_sets] != [(each.name, each.start) for each in old.pod_sets]:
        return False
    changes = [(now.replicas or 0) - (was.replicas or 0) for now, was in zip(new.pod_sets, old.pod_sets, strict=True)]
    return any(changes) and max(changes) <= 0 and _minimum(new) <= _minimum(old)


def continues_automatic_gang(new: Workload, old: Workload) -> bool:
    """Whether only the number of pods changes. YuniKorn checks a gang against its queue only when its run begins."""
    kind = kind_of(new.subject.written)
    if kind is None or kind.run.restarts_to_resize or old.is_idle:
        return False
    is_derived = any(map(asks, new.pod_sets)) and not any(map(has_groups, (*new.pod_sets, *old.pod_sets)))
    return is_derived and _roles(new) == _roles(old)


def _roles(workload: Workload) -> list[tuple[object, ...]]:
    return [(each.name, each.request, queue_of(each), app_id_of(each), asks(each)) for each in workload.pod_sets]


def _minimum(workload: Workload) -> int:
    return workload.pod_group.declaration.ask.get("pods", 0) if workload.pod_group else 0


def findings_of_update(now: list[Finding], before: list[Finding], is_scale_down: bool) -> list[Finding]:
    """Errors that the object had already become warnings. Where nothing differs, there is nothing to say."""
    if list(map(_essence, now)) == list(map(_essence, before)):
        return []
    left = Counter((each.rule, each.problem.identity) for each in before)
    overruns: dict[Hashable, dict[Hashable, int]] = {}
    for finding in before:
        if overrun := finding.problem.overrun:
            overruns.setdefault((finding.rule, overrun.limit), {}).update(overrun.amounts)
    judged = []
    for finding in now:
        if overrun := finding.problem.overrun:
            is_old = _is_within(overrun, overruns.get((finding.rule, overrun.limit)))
        else:
            left[finding.rule, finding.problem.identity] -= 1
            is_old = left[finding.rule, finding.problem.identity] >= 0
        is_spared = is_old or (is_scale_down and finding.problem.at_start)
        judged.append(finding._replace(severity="warning") if is_spared else finding)
    return judged


def _essence(finding: Finding) -> tuple[str, Hashable, Overrun | None]:
    return finding.rule, finding.problem.identity, finding.problem.overrun


def _is_within(overrun: Overrun, earlier: dict[Hashable, int] | None) -> bool:
    return earlier is not None and all(amount <= earlier.get(name, -1) for name, amount in overrun.amounts.items())
