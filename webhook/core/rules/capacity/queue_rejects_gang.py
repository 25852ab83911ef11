from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem
from webhook.core.k8s.resources import Resources, exceeded
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.headroom import shrink_advice
from webhook.core.model.queue_assignment import QueueAssignment
from webhook.core.model.start_order import least_request
from webhook.core.rules.rule import Rule, WorkloadView

_OUTGROWN = "this run's further pods would wait, and a new run would be rejected"


def check(gang: Gang, context: Context, noun: str = "the ask") -> Iterator[Problem]:
    if not gang.assignments or (ask := gang.new_reservation) is None:
        return
    problems = []
    # Where the user is unknown there are several ways it could go, and all must end badly.
    for assignment in gang.assignments:
        found = [*_rejected(gang, assignment), *_over_maximum(gang, ask, assignment, noun)]
        found = found or [*_pods_over(gang, assignment, context)]
        if not found:
            return
        problems.append(min(found, key=lambda problem: problem.doubtful))
    yield problems[0]._replace(doubtful=any(problem.doubtful for problem in problems))


def check_plain_pods(view: WorkloadView) -> Iterator[Problem]:
    for gang in view.plain_pods():
        for problem in check(gang, view.context, "one pod's request"):
            is_stated = gang.named_queue and view.scheduler.is_named_by(gang.members[0])
            if view.scheduler.adopts_pods and not is_stated and not problem.doubtful:
                yield problem.doubted("unless it gets another queue or scheduler")
            else:
                # Admission denies only what declares a gang.
                yield problem._replace(doubtful=True) if gang.subject.final else problem


def _rejected(gang: Gang, assignment: QueueAssignment) -> Iterator[Problem]:
    if assignment.rejection:
        queue, reason, remediation, doubtful_outcome, is_temporary = assignment.rejection
        unsure = "the gang would wait until that changes" if is_temporary else doubtful_outcome
        outcome, overrun = unsure or gang.gang_api.outcomes.rejected, Overrun((gang.app_id, "rejected", queue), {})
        yield Problem(gang.queue_path, reason, remediation, doubtful=bool(unsure), overrun=overrun, outcome=outcome)


def _pods_over(gang: Gang, assignment: QueueAssignment, context: Context) -> Iterator[Problem]:
    """A queue admits a PodGroup by what it states, and then binds its pods by what they request."""
    has_defaults = gang.pod_group is not None and gang.subject.namespace_key in context.limit_ranges
    if (gang.gang_api.is_object or has_defaults) and assignment.limits:
        noun = "the total request of its minimum pods" + ", with a LimitRange's defaults," * has_defaults
        for problem in _over_maximum(gang, least_request(gang), assignment, noun):
            # Smaller pods may join, and an operator's may differ from their template.
            yield problem._replace(doubtful=True)


def _over_maximum(gang: Gang, ask: Resources, assignment: QueueAssignment, noun: str) -> Iterator[Problem]:
    passed = [limit for limit in assignment.limits if limit.rejects and exceeded(ask, limit.maxima)]
    if not passed:
        return
    limit = min(passed, key=lambda each: bool(each.doubt))
    unless = f", unless {limit.doubt} say otherwise" if limit.doubt else ""
    has_started = gang.workload.has_started and gang.gang_api.has_placeholders and not gang.workload.is_idle
    outcome = _OUTGROWN if has_started else gang.gang_api.outcomes.rejected
    text = f"{noun} is over the maximum of {limit.name} ({limit.excess(ask)})"
    remediation = shrink_advice(gang, [each for each in assignment.limits if each.rejects], "use a larger queue")
    amounts = {key: over for each in passed for key, over in each.keyed_overrun(ask).items()}
    overrun = Overrun((gang.app_id, assignment.queue), amounts)
    is_doubtful = has_started or bool(limit.doubt)
    yield Problem(gang.paths[0], text, remediation, doubtful=is_doubtful, overrun=overrun, outcome=outcome + unless)


RULE: Rule = Rule(
    name="queue-rejects-gang",
    severity="error",
    summary="The gang has no usable queue, its queue is not FIFO, or its ask is over the queue's maximum.",
    why="""YuniKorn fails every pod of such a gang, and Volcano leaves it pending for good. A resource that the
    queue does not name is unlimited, and one that is set to 0 is forbidden. What the queue is using at present
    plays no part. lint also reports a pod without a gang if its queue is missing or could never hold it.

    The finding is only a warning if something that gangcheck cannot see may lift the limit, or if the workload
    would start by itself once its Volcano queue exists and is open.""",
    example='# root.ml has max: {vcore: 16}\n{"name": "workers", "minMember": 8, "minResource": {"cpu": "4"}}',
    instead='{"name": "workers", "minMember": 4, "minResource": {"cpu": "4"}}',
    covers=lambda gang_api: gang_api.has_queues,
    reads_cluster=True,
    on_gang=check,
    on_workload=check_plain_pods,
)
