"""What Volcano's queues do with a gang."""

from webhook.core.base.shapes import Json
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, read_resources
from webhook.core.model import keys
from webhook.core.model.context import VOLCANO_QUEUES, Context
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Landing, Limit
from webhook.core.schedulers.volcano.ascend import is_share


def landings(gang: Gang, context: Context) -> list[Landing]:
    name = _queue_name(gang, context)
    queues = context.volcano_queues
    if name is None:
        return []
    if name not in queues:
        # Volcano makes the default queue itself, as soon as it runs.
        is_missing = VOLCANO_QUEUES.field in context.complete and name != "default"
        return [
            Landing(
                name,
                (f"queue {quote(name)} does not exist", "Create it, or name another") if is_missing else None,
            )
        ]
    if queues[name]["state"] in ("Closed", "Closing"):
        return [Landing(name, (f"queue {quote(name)} is {queues[name]['state']}", "Open it, or name another"))]
    if name == "root" or any(other["parent"] == name for other in queues.values()):
        return [Landing(name, (f"queue {quote(name)} is a parent", "Name a leaf queue"))]
    doubt = ""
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
    return [Landing(name, None, tuple(limit for limit in limits.values() if limit.maxima))]


def _queue_name(gang: Gang, context: Context) -> str | None:
    name = gang.named_queue or "default"
    if name == "default":
        # Volcano moves a PodGroup from the default queue to the one that its namespace names.
        annotations = context.namespaces.get(gang.subject.namespace or "")
        if annotations is None and gang.subject.final and gang.subject.kind != "PodGroup":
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
