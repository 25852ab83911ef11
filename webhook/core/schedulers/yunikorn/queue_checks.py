"""What YuniKorn demands of a tree of queues and their limits. Each check raises QueueConfigError."""

import re
from typing import NamedTuple

from webhook.core.base.text import plain, quote
from webhook.core.k8s.resources import Resources, summed
from webhook.core.schedulers.yunikorn.access import NAME_PATTERNS
from webhook.core.schedulers.yunikorn.queue_schema import ACL_KEYS, LimitSpec, QueueSpec

QUEUE_NAME_RULE = "1 to 64 letters, digits and _:#/@-"


class _Allowance(NamedTuple):
    maxima: Resources
    applications: int


# By `users` or `groups`, and name.
_Allowances = dict[tuple[str, str], _Allowance]


def is_queue_name(name: str) -> bool:
    return re.fullmatch(r"[a-zA-Z0-9_:#/@-]{1,64}", name) is not None


def check_queues(root: QueueSpec) -> None:
    if root.name != "root":
        raise root.fields.fault("the root's name must be in lower case", "name")
    _check_tree(root, {})
    _check_resources(root, {})


def _check_tree(queue: QueueSpec, above: _Allowances) -> None:
    for key, acl in zip(ACL_KEYS, queue.acls, strict=True):
        if acl.count(" ") > 1 or len(acl.split()) > 2:
            raise queue.fields.fault(f"{key} {quote(acl)} has more than one space; write 'user,user group,group'", key)
    allowances = above | _check_limits(queue, above)
    names: set[str] = set()
    for child in queue.children:
        if not is_queue_name(child.name):
            raise child.fields.fault(f"the name {quote(child.name)} is not {QUEUE_NAME_RULE}", "name")
        if child.name.lower() in names:
            raise child.fields.fault("the name appears twice, ignoring letter case", "name")
        names.add(child.name.lower())
        if _loosens(child.applications, queue.applications):
            cause = f"maxapplications must be 1 to {queue.applications}, since its parent sets that many"
            raise child.fields.fault(cause, "maxapplications")
        _check_tree(child, allowances)


def _loosens(applications: int, bound: int) -> bool:
    """0 stands for no bound."""
    return bound != 0 and not 0 < applications <= bound


def _excess(amounts: Resources, maxima: Resources) -> str | None:
    return next((name for name, amount in amounts.items() if amount > maxima.get(name, amount)), None)


def _check_resources(queue: QueueSpec, above: Resources) -> Resources:
    """Returns what the queue takes of its parent's guarantee."""
    fault, maxima = queue.fields.fault, above | queue.maxima
    if (name := _excess(queue.guaranteed, queue.maxima)) is not None:
        raise fault(f"guaranteed {plain(name)} is over its max", "resources", "guaranteed", name)
    if (name := _excess(queue.maxima, above)) is not None:
        raise fault(f"max {plain(name)} is over that of a parent", "resources", "max", name)
    below = summed([_check_resources(child, maxima) for child in queue.children])
    for key, bound in (("guaranteed", queue.guaranteed), ("max", maxima)):
        if (name := _excess(below, bound)) is not None:
            raise fault(
                f"{key} {plain(name)} is less than its children are guaranteed together", "resources", key, name
            )
    return queue.guaranteed if any(queue.guaranteed.values()) else below


def _check_limits(queue: QueueSpec, above: _Allowances) -> _Allowances:
    """Returns what the queue allows to each user and group that it names."""
    own: _Allowances = {}
    names_a_group = False
    for limit in queue.limits:
        _check_amounts(limit, queue)
        for key, names in limit.names.items():
            for name in names:
                _check_name(limit, key, name, own)
                own[key, name] = _within_parents(limit, key, name, above)
        names_a_group = names_a_group or any(name != "*" for name in limit.names["groups"])
        if ("groups", "*") in own and not names_a_group:
            raise limit.fields.fault("the group '*' needs a limit for a named group before it", "groups")
    return own


def _check_amounts(limit: LimitSpec, queue: QueueSpec) -> None:
    fault = limit.fields.fault
    if not any(limit.names.values()):
        raise fault("it names no users and no groups")
    if not limit.maxima and not limit.applications:
        raise fault("it sets neither maxresources nor maxapplications")
    if limit.maxima and not any(limit.maxima.values()):
        raise fault("maxresources has no amount above 0", "maxresources")
    if 0 < queue.applications < limit.applications:
        raise fault(f"maxapplications is over the queue's {queue.applications}", "maxapplications")
    # YuniKorn tells the root by its name, and so spares a queue further down that has the same.
    if queue.name != "root" and (name := _excess(limit.maxima, queue.maxima)) is not None:
        raise fault(f"{plain(name)} is over the queue's max", "maxresources", name)


def _check_name(limit: LimitSpec, key: str, name: str, earlier: _Allowances) -> None:
    if name != "*" and not re.fullmatch(NAME_PATTERNS[key], name):
        raise limit.fields.fault(f"{quote(name)} is not a valid name in {key}", key)
    if (key, name) in earlier:
        raise limit.fields.fault(f"{quote(name)} appears twice among the queue's limited {key}", key)
    if (key, "*") in earlier:
        raise limit.fields.fault(f"{quote(name)} stands after '*', which must be the last of the {key}", key)


def _within_parents(limit: LimitSpec, key: str, name: str, above: _Allowances) -> _Allowance:
    bound = above.get((key, name), above.get((key, "*"), _Allowance({}, 0)))
    if (resource := _excess(limit.maxima, bound.maxima)) is not None:
        cause = f"{plain(resource)} is over what a parent queue allows {quote(name)}"
        raise limit.fields.fault(cause, "maxresources", resource)
    if _loosens(limit.applications, bound.applications):
        cause = f"maxapplications must be 1 to {bound.applications}, which a parent queue allows {quote(name)}"
        raise limit.fields.fault(cause, "maxapplications")
    # What came from the wildcard is not handed further down.
    return _Allowance(bound.maxima | limit.maxima if (key, name) in above else limit.maxima, limit.applications)
