"""Workloads in the files that are meant to be a gang, and would not be one."""

from collections.abc import Sequence

from webhook.core.base.text import quote
from webhook.core.model.finding import Finding
from webhook.core.model.workload import Workload
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import MISSING_POD_GROUP
from webhook.diagnosis.snapshot.index import RuleReport
from webhook.diagnosis.snapshot.objects import Snapshot, resource_name
from webhook.plan.answers import Forecast
from webhook.plan.manifest_faults import cause_from
from webhook.plan.new_pods import count_of
from webhook.plan.open_questions import not_seen
from webhook.plan.planned_gangs import pod_groups_named_by
from webhook.plan.proposal import file_of, ref_of

_LOSING_RULES = ("unknown-task-group", "underivable-gang")


def without_a_gang(workload: Workload, findings: Sequence[Finding], snapshot: Snapshot) -> Forecast | None:
    """None for one that is not meant to be a gang."""
    subject, runtime = workload.subject, workload.missing_runtime
    about = Forecast(ref_of(subject), file_of(subject), "", "open", members=sum(map(count_of, workload.pod_sets)))
    if runtime:
        return about._replace(left_open=[f"its pods: the {runtime.kind} {quote(runtime.name)} was not found"])
    errors = (each for each in findings if each.severity == "error")
    finding = next(errors, None) or RuleReport((), findings).first_losing_gang(*_LOSING_RULES)
    misspelt = (
        each for each in findings if each.rule == "unknown-key" and "group" in str(each.problem.path[-1:]).lower()
    )
    finding = finding or next(misspelt, None)
    if not about.members:
        return None
    if finding:
        return about._replace(verdict="never", cause=cause_from(finding))
    for candidates in pod_groups_named_by(workload):
        name = quote(candidates[0].name)
        questions = {resource_name(ref.group, ref.kind): f"whether its PodGroup {name} exists" for ref in candidates}
        if left_open := list(not_seen(questions, snapshot.unseen)):
            return about._replace(left_open=left_open)
        if snapshot.objects.keys().isdisjoint(candidates):
            fact = f"its pods name the PodGroup {name}, which is neither in the files nor in their namespace"
            return about._replace(verdict="wait", cause=Cause(MISSING_POD_GROUP, fact, "Add it, or name another"))
    return None
