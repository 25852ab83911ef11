"""What Volcano's queues do with a gang."""

from webhook.core.base.shapes import Json
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, read_resources
from webhook.core.model import keys
from webhook.core.model.context import VOLCANO_QUEUES, Context
from webhook.core.model.devices import is_share
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Landing, Limit, Rejection

_PARENT_OUTCOME = (
    "it runs under Volcano's default plugins, but under the capacity plugin with hierarchy it would hang, "
    "and stall other queues"
)


def landings(gang: Gang, context: Context) -> list[Landing] | None:
    name = _queue_name(gang, context)
    if name is None:
        return None
    if name not in context.volcano_queues:
        # Volcano makes the default queue itself, as soon as it runs.
        is_missing = VOLCANO_QUEUES.field in context.complete and name != "default"
        missing = Rejection(f"queue {quote(name)} does not exist", "Create it, or name another")
        return [Landing(name, missing if is_missing else None, is_described=False)]
    rejection = _rejection(name, gang, context)
    is_sure = rejection is not None and not rejection.doubtful_outcome
    return [Landing(name, rejection, () if is_sure else _limits(name, gang, context))]


def _rejection(name: str, gang: Gang, context: Context) -> Rejection | None:
    queues = context.volcano_queues
    if queues[name]["state"] in ("Closed", "Closing"):
        return Rejection(f"queue {quote(name)} is {queues[name]['state']}", "Open it, or name another")
    if name == "root" or any(other["parent"] == name for other in queues.values()):
        outcome = "" if gang.form.needs_leaf_queue else _PARENT_OUTCOME
        return Rejection(f"queue {quote(name)} is a parent", "Name a leaf queue", outcome)
    return None


def _limits(name: str, gang: Gang, context: Context) -> tuple[Limit, ...]:
    queues, doubt = context.volcano_queues, ""
    if name == "default" and gang.subject.namespace not in context.namespaces and not gang.subject.final:
        doubt = "annotations on the Namespace"
    elif gang.pod_group and not gang.pod_group.ask_is_certain:
        doubt = "the tasks' priority classes"
    limits = {name: Limit(f"queue {plain(name)}", _capability(queues[name]), doubt)}
    parent = queues[name]["parent"]
    # Only the capacity plugin, with its hierarchy on, holds a gang to its queue's parents.
    while parent in queues and parent not in limits:
        limits[parent] = Limit(f"queue {plain(parent)}", _capability(queues[parent]), "Volcano's plugin settings")
        parent = queues[parent]["parent"]
    return tuple(limit for limit in limits.values() if limit.maxima)


def _queue_name(gang: Gang, context: Context) -> str | None:
    name = gang.named_queue or "default"
    if name == "default":
        # Volcano moves a PodGroup from the default queue to the one that its namespace names.
        annotations = context.namespaces.get(gang.subject.namespace or "")
        if annotations is None and gang.subject.final and not gang.form.is_object:
            return None
        name = (annotations or {}).get(keys.VOLCANO_QUEUE) or name
    return None if not gang.subject.final and is_template(name) else name


def _capability(queue: Json) -> Resources:
    try:
        capability = read_resources(queue["capability"])
    except QuantityError:
        return {}
    return {
        name: most
        for name, most in capability.items()
        if name != "pods" and not is_share(name) and (most > 0 if name in ("vcore", "memory") else most >= 0)
    }
