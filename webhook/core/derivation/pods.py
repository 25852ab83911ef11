"""What mutation writes on a pod that asks for an automatic gang."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, string
from webhook.core.base.subject import Provenance
from webhook.core.base.text import quote
from webhook.core.base.unrendered import UNKNOWN_VALUE
from webhook.core.derivation import obstacles
from webhook.core.derivation.attempts import Attempt, digest, run_id
from webhook.core.derivation.defaulting import asks, defaulted, has_groups
from webhook.core.derivation.groups import staged
from webhook.core.derivation.injection import as_injected
from webhook.core.derivation.ownership import owner_tracing_of, tracing_of
from webhook.core.derivation.subsets import for_run, pod_labels
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.model.mounts import as_mounted_by
from webhook.core.model.owner_tracing import Headcount, Ownership, count_at
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.application import attempt_of, is_generated_id
from webhook.core.schedulers.yunikorn.host_ports import NOT_RESERVED, why_not_reserved
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of
from webhook.core.schedulers.yunikorn.surroundings import in_surroundings

_GROUP_KEYS = (keys.TASK_GROUPS, keys.TASK_GROUP_NAME)
# YuniKorn's admission controller copies the first to the second, and YuniKorn refuses a pod on which they differ.
_ID_LABELS = (keys.APP_ID, keys.APP_ID_LABELS[0])
_ID_KEYS = (keys.APP_ID, *keys.APP_ID_LABELS)
# Further marks in the DERIVED annotation: the groups were sized from this pod, as one of a run or as a gang by itself.
_SIZED, _ALONE = "sized", "alone"
_TOO_MANY_VOLUMES = "there are too many claims or volumes to find the gang's own in time"


class NoGangError(Exception):
    """The message completes 'the pod asks for a gang and has none: ...'."""


class Mutation(NamedTuple):
    labels: dict[str, str]
    annotations: dict[str, str | None]  # None removes one
    scheduler_name: str = ""


def is_derivable(pod: PodSet) -> bool:
    return asks(pod) and not any(obstacles.in_settings(pod))


def needs_owner(pod: PodSet, ownership: Ownership) -> bool:
    """Whether the owner must be read. One with a single role adds nothing to task groups that the author wrote."""
    return bool(ownership.role) or not ownership.owner.uid or not has_groups(_as_authored(pod))


def lacks_id(pod: PodSet) -> bool:
    return not app_id_of(pod._replace(labels=_without_generated_ids(pod)))


def beside_own_groups(pod: PodSet, ownership: Ownership, attempt: Attempt | None = None) -> Mutation:
    """For a pod whose owner is not read. What it has counts as its own, as when it is restored from a backup."""
    kept = pod._replace(labels=_without_generated_ids(pod))
    if not has_groups(kept):
        return Mutation({}, {})
    app_id = app_id_of(kept) or run_id(ownership, ownership.owner.uid, 0, attempt.name if attempt else "")
    # A copy without its run's id, as kubectl debug makes, would reserve that whole run again.
    if has_derived_groups(pod) and (not app_id_of(kept) or _ALONE in _marks(pod)):
        authored = _as_authored(pod)
        return _towards(defaulted([authored])[0], pod, authored, app_id, _ALONE)
    return _towards(defaulted([kept])[0], pod, kept, app_id)


def has_derived_groups(pod: PodSet) -> bool:
    return _is_ours(pod, keys.TASK_GROUPS, pod.annotation(keys.TASK_GROUPS))


def has_outgrown_its_group(pod: PodSet) -> bool:
    """Whether a pod, after mutation, requests more than the task group that was derived from it."""
    if not (pod.subject.is_owned and _SIZED in _marks(pod) and has_derived_groups(pod)):
        return False
    group = taskgroups.decode(pod.annotation(keys.TASK_GROUPS), True).by_name.get(task_group_of(pod))
    request = pod.request or {}
    return group is not None and any(request[name] > group.size.get(name, 0) for name in request if name != "pods")


def from_owner(
    pod: PodSet,
    ownership: Ownership,
    owner: Json,
    controller: Json,
    context: Context,
    former: Ownership | None,
    attempt: Attempt | None,
    lacks_volumes: bool,
) -> Mutation:
    """`former` is set where the owner has outlived the workload that made it. Raises NoGangError."""
    named, uid = f"{ownership.owner.kind} {quote(ownership.owner.name)}", string(dig(owner, "metadata", "uid"))
    owner_tracing = owner_tracing_of(owner)
    narrowed = owner_tracing.narrow(owner, ownership)
    roles = extract(narrowed, Provenance(True, pod.subject.namespace), context).pod_sets
    if former:
        roles = [_without_present_pods(each, owner)._replace(name=former.role) for each in roles]
    matching = (index for index, each in enumerate(roles) if each.name.lower() == ownership.role.lower())
    index = next(matching, 0 if len(roles) == 1 else None)  # a leader with no template of its own is as the workers
    if index is None:
        raise NoGangError(f"its {named} has no role {quote(ownership.role)}")
    if not asks(roles[index]):  # a policy has added the annotation, and will to the other roles' pods too
        roles = [each.annotated({keys.GANG: keys.AUTO}, {}) for each in roles]
    # A StatefulSet's status may still count the pods of the attempt before.
    is_status_outdated = attempt is not None and not attempt.peer and tracing_of(ownership).replaces_at_once
    attempt = attempt or Attempt()
    if not former and not is_status_outdated:
        counts = owner_tracing.headcounts(narrowed, controller, ownership)
        # A Job's status counts no active pods while it backs off, and no status tells that unready ones run.
        for name, pods in attempt.ungrouped:
            count = counts.get(name, Headcount())
            counts = counts | {name: Headcount(count.ended, max(count.present, pods), True)}
        roles = _still_to_come(roles, index, counts)
    elif attempt.places is not None and attempt.places < (roles[index].initial_replicas or 0):
        roles[index] = roles[index]._replace(initial_replicas=attempt.places)
    authored = _as_authored(pod)
    roles[index] = as_mounted_by(authored, roles[index], context)
    roles = as_injected(roles, roles[index], authored, owner_tracing.unshared_selectors, context)
    roles = [in_surroundings(each, context, attempt.groups) for each in roles]
    unreserved = why_not_reserved(list(filter(asks, roles)), context.port_holders)
    unreserved = _TOO_MANY_VOLUMES if lacks_volumes else unreserved
    roles[index] = _standing_for(roles[index], authored).annotated({NOT_RESERVED: unreserved}, {})
    role = defaulted(roles)[index]
    if role.generated and any(UNKNOWN_VALUE in each.values() for each in role.generated.groups):
        raise NoGangError(f"its {named} has a count or a size that cannot be read")
    if former and former.owner.uid:  # it can still join the pods that run
        ownership, uid = former, former.owner.uid
    app_id = app_id_of(role) or run_id(
        ownership, uid, role.stage, _attempt_of(pod, ownership, uid, role.stage, attempt)
    )
    mutation = _towards(role, pod, authored, app_id, _SIZED if role.generated else "")
    # Mutation serves both modes. In warn mode the pod keeps its gang, and enforcement holds it back by this mark.
    awaited = obstacles.awaited_claim(roles, index, context) if role.generated else ""
    marks = {keys.AWAITED_CLAIM: awaited or None, NOT_RESERVED: (unreserved or None) if role.generated else None}
    return mutation._replace(annotations=mutation.annotations | marks)


def refusal(pod: PodSet, cause: str) -> Mutation:
    """Records why the pod gets no gang. Groups from an earlier invocation are removed: the pod may have grown."""
    earlier: dict[str, str | None] = {key: None for key in _GROUP_KEYS if _is_ours(pod, key, pod.annotation(key))}
    return Mutation({}, earlier | {keys.NOT_DERIVED: cause, keys.AWAITED_CLAIM: None})


def _still_to_come(roles: Sequence[PodSet], own: int, counts: dict[str, Headcount]) -> list[PodSet]:
    """A replacement may be its application's first pod, and no others would come for the rest of a whole gang.

    Pods that are merely present may be the first of a normal start, or those of a gang that has just timed out.
    """
    stages = [each.stage for each in staged(roles)]
    heads = [counts.get(each.name.lower(), Headcount()) for each in roles]
    has_started = any(
        heads[at].is_running and stages[at] == stages[own] and asks(each) for at, each in enumerate(roles)
    )
    result: list[PodSet] = []
    for role, count in zip(roles, heads, strict=True):
        pods, taken = role.initial_replicas, count.ended + (count.present if has_started else 0)
        result.append(role._replace(initial_replicas=max(pods - taken, 0)) if pods and taken > 0 else role)
    return result


def _without_present_pods(role: PodSet, owner: Json) -> PodSet:
    """Leaves out the pods that exist. They may run under another id, and would never replace a placeholder."""
    present = max([count_at(owner, "status", field) for field in ("active", "ready", "replicas")])
    return role._replace(initial_replicas=(role.initial_replicas or 0) - present)


def _standing_for(role: PodSet, pod: PodSet) -> PodSet:
    """The role with this pod's metadata, and at least one pod: the owner may have been scaled down since."""
    labels = {key: value for key, value in role.labels.items() if key not in _ID_KEYS} | pod.labels
    pods = 1 if role.initial_replicas is not None and role.initial_replicas < 1 else role.initial_replicas
    return role._replace(labels=labels, annotations=pod.annotations, initial_replicas=pods)


def _attempt_of(pod: PodSet, ownership: Ownership, uid: str, stage: int, attempt: Attempt) -> str:
    """A pod keeps the attempt that an earlier invocation gave it."""
    given = app_id_of(pod)
    is_of_run = given == run_id(ownership, uid, stage, attempt_of(given))
    return attempt_of(given) if is_of_run else attempt.name


def _mark(key: str, value: str) -> str:
    """Marks a value as gangcheck's.

    The mark holds a digest, so a value that is changed later counts as the author's.
    """
    return keys.mark_prefix(key) + digest(value)[:8]


def _marks(pod: PodSet) -> list[str]:
    return pod.annotation(keys.DERIVED).split(",")


def _is_ours(pod: PodSet, key: str, value: str) -> bool:
    return bool(value) and _mark(key, value) in _marks(pod)


def _without_generated_ids(pod: PodSet) -> Json:
    namespace = pod.subject.namespace or ""
    return {
        key: value for key, value in pod.labels.items() if not (key in _ID_LABELS and is_generated_id(value, namespace))
    }


def _as_authored(pod: PodSet) -> PodSet:
    """Without what gangcheck, on an earlier invocation, or YuniKorn's admission controller wrote."""
    labels = {
        key: value
        for key, value in _without_generated_ids(pod).items()
        if not (key in _ID_LABELS and _is_ours(pod, keys.APP_ID, value))
    }
    annotations = {
        key: value for key, value in pod.annotations.items() if not (key in _GROUP_KEYS and _is_ours(pod, key, value))
    }
    return pod._replace(labels=labels, annotations=annotations)


def _towards(role: PodSet, pod: PodSet, authored: PodSet, app_id: str, manner: str = "") -> Mutation:
    """What turns the pod into one of the role."""
    role = for_run(role, app_id)
    given = {key: role.annotation(key) for key in _GROUP_KEYS if role.annotation(key) != authored.annotation(key)}
    labels = {key: app_id for key in _ID_LABELS if key in pod.labels and key not in authored.labels}
    labels |= pod_labels(role)
    if not app_id_of(authored):
        labels[keys.APP_ID] = app_id
    written = given | ({} if app_id_of(authored) else {keys.APP_ID: app_id})
    annotations: dict[str, str | None] = {keys.NOT_DERIVED: None, keys.AWAITED_CLAIM: None, **given}
    if written:
        marks = [_mark(key, value) for key, value in written.items()]
        annotations[keys.DERIVED] = ",".join([*marks, manner] if manner else marks)
    return Mutation(labels, annotations, string(role.spec.get("schedulerName")))
