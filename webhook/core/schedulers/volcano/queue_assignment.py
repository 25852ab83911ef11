"""What Volcano's queues do with a gang."""

from typing import NamedTuple

from webhook.core.base.shapes import Json
from webhook.core.base.subject import Subject, parts_of
from webhook.core.base.text import plain, printable, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.queue_assignment import Limit, LimitKey, QueueAssignment, Rejection
from webhook.core.schedulers.volcano import keys
from webhook.core.schedulers.volcano.queue_files import nearest, queue_files_in
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.volcano.shares import capability_of

_PARENT_OUTCOME = (
    "it runs under Volcano's default plugins, but under the capacity plugin with hierarchy it would hang, "
    "and stall other queues"
)
# Volcano's own webhooks refuse to create these unless their queue is open. Any other object waits for that.
_NEED_OPEN_QUEUE = (("batch.volcano.sh", "Job"), ("scheduling.volcano.sh", "PodGroup"))


class _FoundQueue(NamedTuple):
    name: str
    facts: Json
    where: str = ""  # names its file, if that is not the gang's
    doubt: str = ""


def assignments(gang: Gang, context: Context) -> list[QueueAssignment] | None:
    name = gang.named_queue or "default"
    if not gang.subject.final and is_template(name):
        return None
    queue = _find(name, gang.subject, context)
    if queue is None:
        # Volcano makes the default queue itself, as soon as it runs.
        is_known = name == "default" or name in queue_files_in(context).versions
        is_missing = VOLCANO_QUEUES.field in context.complete and not is_known
        reason = f"queue {quote(name)} does not exist"
        missing = Rejection(name, reason, "Create it, or name another", "", _can_wait(gang))
        return [QueueAssignment(name, missing if is_missing else None, is_described=False)]
    if name == "default" and _may_be_moved(gang.subject, context):
        queue = queue._replace(doubt="annotations on the Namespace")
    rejection = _rejection(queue, gang, context)
    is_final = rejection is not None and not (rejection.doubtful_outcome or rejection.is_temporary)
    return [QueueAssignment(name, rejection, () if is_final else _limits(queue, gang, context))]


def _can_wait(gang: Gang) -> bool:
    return gang.subject.provenance.is_update or group_and_kind(gang.subject.written) not in _NEED_OPEN_QUEUE


def _may_be_moved(subject: Subject, context: Context) -> bool:
    """From the default queue to its namespace's, by a webhook that Volcano's chart leaves off since 1.12."""
    if subject.final and subject.kind == "PodGroup":  # it is past that webhook
        return False
    annotations = context.namespaces.get(subject.namespace or "")
    return annotations is None or annotations.get(keys.QUEUE_NAME, "default") != "default"


def _find(name: str, subject: Subject, context: Context) -> _FoundQueue | None:
    versions = None if subject.final else queue_files_in(context).versions.get(name)
    if not versions:
        facts = VOLCANO_QUEUES.objects_in(context).get(name)
        return None if facts is None else _FoundQueue(name, facts)
    # Every cluster has these two, so their names tie no gang to a file in some other folder.
    written = nearest(versions, subject.provenance, must_be_above=name in ("default", "root"))
    if written is None:
        return None
    is_apart = written.has_own_workloads and not written.is_above(parts_of(subject.provenance.folder))
    where = "" if written.scope == subject.provenance.scope else f" in {printable(written.file)}"
    return _FoundQueue(name, written.facts, where, "the Queues that it is deployed with" if is_apart else "")


def _child_of(name: str, subject: Subject, context: Context) -> _FoundQueue | None:
    names = [child for child, facts in VOLCANO_QUEUES.objects_in(context).items() if facts["parent"] == name]
    names += queue_files_in(context).children.get(name, [])
    children = [child for each in names if (child := _find(each, subject, context)) and child.facts["parent"] == name]
    return min(children, key=lambda child: bool(child.doubt), default=None)


def _rejection(queue: _FoundQueue, gang: Gang, context: Context) -> Rejection | None:
    named, state = f"queue {quote(queue.name)}", queue.facts["state"]
    if state in ("Closed", "Closing"):
        reason = f"{named}{queue.where} is {state}"
        return Rejection(queue.name, reason, "Open it, or name another", _unless(queue.doubt, gang), _can_wait(gang))
    child = queue if queue.name == "root" else _child_of(queue.name, gang.subject, context)
    if child is None:
        return None
    outcome = _unless(queue.doubt or child.doubt, gang) if gang.gang_api.needs_leaf_queue else _PARENT_OUTCOME
    of = "" if child is queue else f" of {quote(child.name)}{child.where}"
    return Rejection(queue.name, f"{named} is a parent{of}", "Name a leaf queue", outcome)


def _unless(doubt: str, gang: Gang) -> str:
    return f"{gang.gang_api.outcomes.rejected}, unless {doubt} say otherwise" if doubt else ""


def _limits(queue: _FoundQueue, gang: Gang, context: Context) -> tuple[Limit, ...]:
    doubt = queue.doubt
    if gang.pod_group and not gang.pod_group.ask_is_certain:
        doubt = "the tasks' priority classes"
    limits: dict[str, Limit] = {}
    level: _FoundQueue | None = queue
    while level and level.name not in limits:
        named = f"queue {plain(level.name)}{level.where}"
        capability = capability_of(level.facts["capability"])
        limits[level.name] = Limit(LimitKey("queue", level.name), named, capability, doubt)
        # Only the capacity plugin, with its hierarchy on, holds a gang to its queue's parents.
        level, doubt = _find(level.facts["parent"], gang.subject, context), "Volcano's plugin settings"
    return tuple(limit for limit in limits.values() if limit.maxima)
