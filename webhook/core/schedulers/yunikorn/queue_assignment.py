"""What YuniKorn's queues do with a gang."""

import json
import re

from webhook.core.base.shapes import Json, mapping
from webhook.core.base.subject import parts_of
from webhook.core.base.text import plain, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.resources import Resources, read_resources
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.queue_assignment import Limit, LimitKey, QueueAssignment, Rejection
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.access import User, read_user
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.placement_rules import (
    Submission,
    fallback,
    meant_instead,
    nearest_configured,
    place,
)
from webhook.core.schedulers.yunikorn.pods import queue_of
from webhook.core.schedulers.yunikorn.queues import Queue, QueueConfig, UserLimit, positive_or_none

_PREFIX = "yunikorn.apache.org/"
_NO_QUEUE_REMEDIATION = f"Set the label {keys.QUEUE} to a leaf queue that the submitter may use"
_UNCHECKED = Rejection(
    "", "YuniKorn's ConfigMap is invalid", "Have its owner correct it", "the gang was not checked against its queue"
)


def assignments(gang: Gang, context: Context) -> list[QueueAssignment] | None:
    yunikorn = yunikorn_in(context)
    config = yunikorn.queues
    is_gang = gang.gang_api.has_placeholders
    if yunikorn.gangs_disabled and is_gang:
        return None
    if config is None:
        return [QueueAssignment(None, _UNCHECKED)] if yunikorn.queues_are_refused and is_gang else None
    pod_set, namespace = gang.declarers[0], gang.subject.namespace
    annotations = context.namespaces.get(namespace or "")
    if annotations and not gang.subject.final and any(map(is_template, annotations.values())):
        annotations = None
    queue, user_info = queue_of(pod_set), pod_set.annotation(keys.USER_INFO)
    known = (
        None if pod_set.is_unknown(queue) or (pod_set.has_hidden_metadata and not queue) else queue,
        "" if pod_set.is_unknown(user_info) else user_info,
        None if pod_set.is_unknown(namespace) else namespace,
    )
    key = (known, None if annotations is None else tuple(annotations.items()))
    found = config.assignments.get(key)
    if found is None:
        found = _assignments(config, *known, annotations)
        config.assignments.put(key, found, 2048 * (len(found) + 1) + len(str(key)))
    if not is_gang:
        # A queue that is reached rejects only gangs, for not being FIFO.
        found = [each._replace(rejection=None) if each.queue else each for each in found]
    if yunikorn.queue_folders:
        folder = parts_of(gang.subject.provenance.folder)
        if not any(folder[: len(each)] == each for each in yunikorn.queue_folders):
            return [_doubted(each, gang) for each in found]
    return [_with_users_limits_doubted(each) for each in found] if yunikorn.queues_are_refused else found


def _with_users_limits_doubted(assignment: QueueAssignment) -> QueueAssignment:
    """Marks each user and group limit as doubtful. exceeds-quota also reports quotas, and those remain certain."""
    cause, doubt = "as last seen; YuniKorn's ConfigMap is invalid", "the queues that YuniKorn keeps"
    limits = tuple(
        each if each.rejects else each._replace(name=f"{each.name} [{cause}]", doubt=doubt)
        for each in assignment.limits
    )
    return assignment._replace(limits=limits)


def _doubted(assignment: QueueAssignment, gang: Gang) -> QueueAssignment:
    doubt, rejection = "the queues that it is deployed with", assignment.rejection
    if rejection and not rejection.doubtful_outcome:
        rejection = rejection._replace(
            doubtful_outcome=f"{gang.gang_api.outcomes.rejected}, unless {doubt} say otherwise"
        )
    limits = tuple(each._replace(doubt=each.doubt or doubt) for each in assignment.limits)
    return assignment._replace(rejection=rejection, limits=limits)


def _assignments(
    config: QueueConfig, queue: str | None, user_info: str, namespace: str | None, annotations: Json | None
) -> list[QueueAssignment]:
    parent_queue = None if annotations is None else annotations.get(_PREFIX + "parentqueue", "")
    submission = Submission(
        queue, read_user(user_info), {"namespace": namespace, "namespace.parentqueue": parent_queue}
    )
    results = place(config, submission) or []
    missed = fallback(config, submission, results)
    meant = meant_instead(config, submission) if all(isinstance(each, Rejection) for each in results) else None
    return [
        QueueAssignment(None, result._replace(remediation=f"Write {meant}" if meant else _NO_QUEUE_REMEDIATION))
        if isinstance(result, Rejection)
        else _assignment(result, config, annotations, submission.user)._replace(fallback=missed)
        for result in results
    ]


def _assignment(path: str, config: QueueConfig, annotations: Json | None, user: User | None) -> QueueAssignment:
    queue = nearest_configured(path, config)
    limits = [
        Limit(LimitKey("queue", each.path), f"queue {each.path}", each.maxima or {}, applications=each.applications)
        for each in queue.with_ancestors()
    ]
    sort_policy = queue.sort_policy
    if queue.path != path:
        if queue.is_leaf:
            return QueueAssignment(
                None,
                Rejection(path, f"{plain(path)} cannot be created below the leaf {queue.path}", _NO_QUEUE_REMEDIATION),
            )
        sort_policy = queue.template.sort_policy
        maxima = queue.template.maxima if annotations is None else _dynamic_maxima(queue, annotations)
        doubt = "quota annotations on the Namespace" if annotations is None else ""
        applications = _dynamic_applications(queue, annotations or {})
        limits.insert(
            0, Limit(LimitKey("queue", path), f"queue {plain(path)}", maxima or {}, doubt, True, applications)
        )
    rejection = None
    if sort_policy == "fair":
        rejection = Rejection(
            path,
            f"queue {plain(path)} has the sort policy fair, and gangs need FIFO",
            "Use a queue whose application.sort.policy is fifo",
        )
    limits += _user_limits(queue, user)
    return QueueAssignment(path, rejection, tuple(limit for limit in limits if limit.maxima or limit.applications))


def _dynamic_applications(parent: Queue, annotations: Json) -> int:
    text = annotations.get(_PREFIX + "namespace.maxApps", "")
    return (int(text) if re.fullmatch(r"[0-9]{1,18}", text) else 0) or parent.template.applications


def _dynamic_maxima(parent: Queue, annotations: Json) -> Resources | None:
    quota = annotations.get(_PREFIX + "namespace.quota") or json.dumps(
        {name: value for name in ("cpu", "memory") if (value := annotations.get(f"{_PREFIX}namespace.max.{name}"))}
    )
    maxima = _annotated(quota)
    return (
        maxima
        if maxima or _annotated(annotations.get(_PREFIX + "namespace.guaranteed", ""))
        else parent.template.maxima
    )


def _annotated(text: str) -> Resources | None:
    """A JSON map of quantity strings. YuniKorn ignores one that it cannot read."""
    try:
        written = mapping(json.loads(text))
        return (
            positive_or_none(read_resources(written)) if all(type(each) is str for each in written.values()) else None
        )
    except (ValueError, RecursionError):
        return None


def _user_limits(leaf: Queue, user: User | None) -> tuple[Limit, ...]:
    """The limits that surely apply to this user."""
    limits = []
    for queue in leaf.with_ancestors():
        named = [each for each in queue.user_limits if user and user.name in each.users]
        names_anyone = any(name != "*" for each in queue.user_limits for name in each.users)
        wildcard = [each for each in queue.user_limits if "*" in each.users and (user or not names_anyone)]
        who = f"user {quote(user.name)}" if user else "each user"
        key = LimitKey("user", user.name if user else "", queue.path)
        limits += [_user_limit(key, who, each) for each in (named or wildcard)[:1]]
    if group := _tracked_group(leaf, user) if user else None:
        for queue in leaf.with_ancestors():
            key, who = LimitKey("group", group, queue.path), f"group {quote(group)}"
            limits += [_user_limit(key, who, each) for each in queue.user_limits if group in each.groups]
    return tuple(limits)


def _user_limit(key: LimitKey, who: str, limit: UserLimit) -> Limit:
    name = f"the limit for {who} in {key.queue}"
    return Limit(key, name, limit.maxima, rejects=False, applications=limit.applications)


def _tracked_group(leaf: Queue, user: User) -> str | None:
    """YuniKorn charges an application to one group: the first with a limit, from the leaf upwards."""
    for queue in leaf.with_ancestors():
        configured = [group for limit in queue.user_limits for group in limit.groups]
        group = next((each for each in configured if each in user.groups), "*" if "*" in configured else None)
        if group and user.groups:
            return group
    return None
