"""What each role of an automatic gang is given. What the author wrote wins."""

import json
from collections.abc import Sequence

from webhook.core.base.shapes import Json
from webhook.core.derivation.groups import by_stage, derive, slug, staged
from webhook.core.derivation.subsets import split
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.model.podset import GeneratedGroups, PodSet
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.pods import app_id_of, app_id_path, task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

# Sorted, since a pod and a custom kind's template list the same fields in different orders.
_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=str).encode


def asks(pod_set: PodSet) -> bool:
    return pod_set.annotations.get(keys.GANG) == keys.AUTO


def has_groups(pod_set: PodSet) -> bool:
    return bool(pod_set.annotations.get(keys.TASK_GROUPS))


def names_no_scheduler(pod_set: PodSet) -> bool:
    """The API server fills in the default before any webhook runs."""
    return pod_set.spec.get("schedulerName") in (None, "", DEFAULT_SCHEDULER)


def defaulted(pod_sets: Sequence[PodSet]) -> list[PodSet]:
    """The same roles, those that ask as mutation leaves them. Where it will give an id, `has_own_app_id` is set."""
    roles = staged(pod_sets)
    if _is_declared_across_stages(roles):
        roles = list(pod_sets)
    given = {
        (each.path, each.name): each
        for stage in by_stage([each for each in roles if asks(each)])
        for each in _default_stage(stage)
    }
    return [given.get((each.path, each.name), each) for each in pod_sets]


def _declared_names(pod_set: PodSet) -> list[str]:
    return list(taskgroups.decode(pod_set.annotations[keys.TASK_GROUPS], pod_set.subject.final).by_name)


def _is_declared_across_stages(roles: Sequence[PodSet]) -> bool:
    """Whether the author's groups name roles of several stages. Then those are meant to be one application."""
    declarers = [each for each in roles if has_groups(each)]
    if not declarers:
        return False
    names = set(_declared_names(declarers[0]))
    return len({each.stage for each in roles if task_group_of(each) in names}) > 1


def _default_stage(roles: list[PodSet]) -> list[PodSet]:
    declarer = next(filter(has_groups, roles), None)
    identified = next((each for each in roles if app_id_of(each)), None)
    grouped = _share_groups(roles, declarer) if declarer else _derive_groups(roles)
    return [with_scheduler(_with_id(each, identified)) for each in grouped]


def _derive_groups(roles: list[PodSet]) -> list[PodSet]:
    groups = split(derive(roles), roles)
    fields = [part for _, parts, _ in groups for part in parts]
    origins = tuple(pod_sets[0].path_of(keys.GANG) for pod_sets, parts, _ in groups for _ in parts)
    generated = GeneratedGroups("gangcheck", keys.MIN_MEMBER, fields, origins, ())
    text = _compact(fields)
    return [
        _give(each, {keys.TASK_GROUPS: text, keys.TASK_GROUP_NAME: name})._replace(generated=generated)
        for pod_sets, _, name in groups
        for each in pod_sets
    ]


def _share_groups(roles: list[PodSet], declarer: PodSet) -> list[PodSet]:
    """Any pod may come first, so each carries the author's groups."""
    names = _declared_names(declarer)
    by_slug = {slug(name, 40): name for name in names}
    only = names[0] if len(names) == 1 else ""
    groups = {keys.TASK_GROUPS: declarer.annotations[keys.TASK_GROUPS]}
    origin = {keys.TASK_GROUPS: declarer.path_of(keys.TASK_GROUPS)}
    shared = [each if has_groups(each) else each.annotated(groups, origin) for each in roles]
    return [_give(each, {keys.TASK_GROUP_NAME: by_slug.get(slug(each.name, 40), only)}) for each in shared]


def _give(pod_set: PodSet, annotations: Json) -> PodSet:
    lacking = {key: value for key, value in annotations.items() if value and not pod_set.annotations.get(key)}
    return pod_set.annotated(lacking, dict.fromkeys(lacking, pod_set.path_of(keys.GANG)))


def _with_id(pod_set: PodSet, identified: PodSet | None) -> PodSet:
    if identified is None:
        return pod_set._replace(has_own_app_id=True)
    if app_id_of(pod_set):
        return pod_set
    origin = app_id_path(identified)
    return pod_set.annotated({keys.APP_ID: app_id_of(identified)}, {keys.APP_ID: origin})


def with_scheduler(pod_set: PodSet) -> PodSet:
    if not names_no_scheduler(pod_set):
        return pod_set
    return pod_set._replace(spec=pod_set.spec | {"schedulerName": YUNIKORN.scheduler_name})
