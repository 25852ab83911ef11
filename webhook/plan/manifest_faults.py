"""What keeps a gang from starting however much room there is: its manifest, and what admission does with its pods."""

from collections.abc import Iterator, Sequence

from webhook.core.base.shapes import string
from webhook.core.base.text import listing, quote
from webhook.core.k8s.names import is_namespace
from webhook.core.model.context import PRIORITIES, RUNTIME_CLASSES
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.queue_assignment import Rejection
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import PODS_REFUSED, of_rule
from webhook.diagnosis.snapshot.objects import Snapshot
from webhook.plan import pod_security

# After these warnings the pods hang, or run without their gang.
_FATAL_WARNINGS = ("wrong-scheduler", "pod-exceeds-placeholder", "unreachable-minimum")
# These change nothing about the start, or a plan works out their subject by itself. Any other leaves the start open.
_HARMLESS_WARNINGS = (
    *("queue-rejects-gang", "unknown-queue", "exceeds-quota", "member-count", "reused-app-id", "rollout-deadlock"),
    *("ineffective-minimum", "oversized-minimum", "oversized-placeholder", "suspicious-unit"),
    *("invalid-policy-parameter", "unknown-key", "misplaced-annotation", "overridden-declaration"),
)


def cause_from(finding: Finding) -> Cause:
    """Unlike a live gang's, it keeps what the rule says would happen."""
    return Cause(of_rule(finding.rule), finding.problem.text, finding.problem.remediation)


def refuses_pods(finding: Finding) -> bool:
    """Each of its pods or placeholders, and not only those past some total."""
    overrun = finding.problem.overrun
    if finding.rule == "exceeds-quota":
        return not (overrun and overrun.amounts)
    return finding.rule == "exceeds-limit-range" and overrun is None


def fatal(findings: Sequence[Finding]) -> Finding | None:
    found = [
        each for each in findings if each.severity == "error" or each.rule in _FATAL_WARNINGS or refuses_pods(each)
    ]
    return min(found, key=lambda each: each.severity != "error", default=None)


def is_harmless(finding: Finding) -> bool:
    return finding.rule in _HARMLESS_WARNINGS


def rejections(gang: Gang) -> list[Rejection]:
    """The sure ones, among the ways in which its queue may take it."""
    return [each.rejection for each in gang.assignments or () if each.rejection and not each.rejection.doubtful_outcome]


def cause_from_rejection(rejection: Rejection, lead: str = "") -> Cause:
    return Cause(of_rule("queue-rejects-gang"), lead + rejection.reason, rejection.remediation)


def refusal_of(pod_sets: Sequence[PodSet], snapshot: Snapshot) -> Cause | None:
    """By the API server's own admission plugins."""
    return next((cause for each in pod_sets for cause in _refusals(each, snapshot)), None)


def _refusals(pod_set: PodSet, snapshot: Snapshot) -> Iterator[Cause]:
    context, namespace = snapshot.context, pod_set.subject.namespace_key
    if NAMESPACES.field in context.complete and is_namespace(namespace) and namespace not in context.namespaces:
        yield Cause(PODS_REFUSED, f"the namespace {quote(namespace)} does not exist", "Create it, or name another")
    for kind, field in ((PRIORITIES, "priorityClassName"), (RUNTIME_CLASSES, "runtimeClassName")):
        name = string(pod_set.spec.get(field))
        if name and kind.field in context.complete and name not in kind.objects_in(context):
            fact = f"its pods would be refused: the {kind.kind} {quote(name)} does not exist"
            yield Cause(PODS_REFUSED, fact, "Create it, or name another")
    level = pod_security.level_of(snapshot.namespace_labels.get(namespace, {}))
    if level and not is_completed_later(pod_set) and (parts := pod_security.forbidden(pod_set.spec, level)):
        fact = f"its pods would be refused: the namespace enforces the {level} Pod Security level, which forbids"
        yield Cause(PODS_REFUSED, f"{fact} {listing(parts, 3)}", "Change the pods, or use another namespace")


def is_completed_later(pod_set: PodSet) -> bool:
    """Whether an operator writes much of the pod."""
    return pod_set.starts_others or pod_set.has_hidden_metadata or not pod_set.spec.get("containers")
