"""Why a pod set that has the annotation gets no gang."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from webhook.core.base import bounds
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import dig, mapping, string
from webhook.core.base.text import closest, plain, plural, quote
from webhook.core.derivation.defaulting import asks, has_groups
from webhook.core.derivation.groups import staged, stated_minimum
from webhook.core.derivation.subsets import why_not_split
from webhook.core.k8s.pods import resource_lists
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import quantity_remediation, read_resources, respelled
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import STORAGE_CLASSES, Context
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.layout import MOST_SUBSETS
from webhook.core.model.mounts import Mount, common_mounts, knows_every_claim
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.core.schedulers.yunikorn.unreservable import OR_NO_GANG

SETTINGS = (keys.GANG, keys.MIN_MEMBER)
_COUNTS = (("parallelism",), ("completions",), ("replicas",), ("size",), ("trainer", "numNodes"))

_MARK_BYTES = 256  # for what is written beside the groups


def in_settings(pod_set: PodSet) -> Iterator[Problem]:
    """Faults in the two annotations, which keep any kind from its gang."""
    value, minimum = pod_set.annotations.get(keys.GANG), pod_set.annotations.get(keys.MIN_MEMBER)
    path = pod_set.path_of(keys.GANG)
    if keys.GANG in pod_set.annotations and not asks(pod_set) and not pod_set.is_unknown(value):
        repair = fix("set", path, keys.AUTO) if string(value).strip().lower() == keys.AUTO else None
        text = f"{keys.GANG} is {quote('' if value is None else value)}, and the only value is {keys.AUTO}"
        yield Problem(path, text, f"Write {keys.AUTO}, or remove the annotation", repair)
    if not asks(pod_set):
        return
    if minimum is not None and not pod_set.is_unknown(minimum):
        where = pod_set.path_of(keys.MIN_MEMBER)
        if stated_minimum(pod_set) is None:
            text = f"{keys.MIN_MEMBER} is {quote(minimum)}, not a number of pods"
            yield Problem(where, text, 'Write a whole number of 1 or more, such as "6"')
        elif type(minimum) is not str:
            text = f"{keys.MIN_MEMBER} is a YAML number, not a string, so kubectl refuses it"
            yield Problem(where, text, f'Write "{minimum}" in quotes', fix("set", where, str(minimum)))
    named = pod_set.spec.get("schedulerName")
    for other in SCHEDULERS.values():
        if named and named == other.scheduler_name and other is not YUNIKORN:
            text = f"{pod_set.label} goes to {other.title}, and only {YUNIKORN.title}'s gangs are derived"
            yield Problem(path, text, "Remove the annotation; `gangcheck suggest` shows what to write in its place")


def without_effect(pod_set: PodSet) -> Iterator[Problem]:
    """A minimum that is not used as written. The gang is no worse for it, so these are warnings."""
    stated, pods = stated_minimum(pod_set), pod_set.initial_replicas
    if stated is None:
        return
    path = pod_set.path_of(keys.MIN_MEMBER)
    if keys.GANG not in pod_set.annotations:
        if keys.GANG not in pod_set.labels:
            text = f"{keys.MIN_MEMBER} does nothing by itself"
            yield Problem(path, text, f"Add {keys.GANG}: {keys.AUTO} beside it", on_key=True, doubtful=True)
    elif has_groups(pod_set):
        text = f"{keys.MIN_MEMBER} does nothing beside task groups of your own"
        yield Problem(path, text, "Remove one of the two", on_key=True, doubtful=True)
    elif pods and stated > pods:
        text = f"{keys.MIN_MEMBER} is {stated}, but there will be {plural(pods, 'pod')}, and no more are reserved"
        yield Problem(path, text, f"Write at most {pods}", doubtful=True)


def bypassing(pod_set: PodSet) -> Iterator[Problem]:
    """A nodeName in a template. A pod's own shows nothing, since every pod has one once it is bound."""
    if asks(pod_set) and pod_set.spec.get("nodeName") and not pod_set.subject.is_pod:
        text = f"nodeName takes {pod_set.label} past the scheduler"
        outcome = "it would start without waiting for its gang"
        remediation = "Select the node with a nodeSelector on kubernetes.io/hostname"
        yield Problem(
            (*pod_set.path, "spec", "nodeName"), text, remediation, on_key=True, doubtful=True, outcome=outcome
        )


def misplaced(workload: Workload) -> Iterator[Problem]:
    for pod_set in workload.pod_sets:
        for key in SETTINGS:
            if key in pod_set.labels and key not in pod_set.annotations:
                path = (*pod_set.metadata_path, "labels", key)
                text = f"{key} is a label, and is read only as an annotation"
                yield Problem(path, text, "Move it to the annotations", on_key=True)
        for key in pod_set.annotations:
            if key.startswith(OWN_PREFIX) and (meant := _setting_meant(key)):
                path, text = pod_set.path_of(key), f"gangcheck ignores the annotation {quote(key)}"
                yield Problem(path, text, f"Write {meant}", on_key=True, doubtful=True)
    unused = [key for key in SETTINGS if not any(key in each.annotations for each in workload.pod_sets)]
    # What an operator makes may carry a copy of its own object's annotations.
    for where, metadata in () if workload.subject.joins_owner else workload.outer_metadata:
        for field in ("annotations", "labels"):
            for key in [key for key in unused if key in mapping(metadata.get(field))][:1]:
                text = f"{key} is on the {plain(workload.subject.kind)}, and never reaches a pod"
                yield Problem((*where, field, key), text, "Move it to the pod template's annotations", on_key=True)


def _setting_meant(key: str) -> str | None:
    name, by_name = key.removeprefix(OWN_PREFIX), {each.removeprefix(OWN_PREFIX): each for each in SETTINGS}
    return None if name in by_name else by_name.get(closest(name, by_name) or "")


def of_kind(workload: Workload, pod_set: PodSet) -> Problem:
    """The problem for a kind whose gang cannot be derived, and whose template has no task groups of its own."""
    subject, operator = workload.subject, workload.operator
    text = f"no gang can be derived for the kind {plain(subject.kind)}"
    remediation = "Use a Job or a StatefulSet, or write the task groups, as `gangcheck suggest` does"
    if operator and operator.opt_in:
        text += f"; {operator.name} writes its task groups"
        remediation = (
            f"Remove the annotation, and set {operator.opt_in} to {'true' if operator.label else YUNIKORN.name}"
        )
    elif subject.is_pod:
        text = "no gang can be derived for a pod that no Job, StatefulSet or training job owns"
    is_unknown_kind = not any(kind.name == subject.kind for kind in KINDS.values())
    if is_unknown_kind:
        text += ", unless it runs its pods as a Job or a StatefulSet"
    return Problem(pod_set.path_of(keys.GANG), text, remediation, on_key=True, doubtful=is_unknown_kind)


def unreadable(pod_set: PodSet) -> Iterator[Problem]:
    """Amounts that leave its placeholders without a size. A template may yet become one."""
    if pod_set.request is not None or not asks(pod_set) or has_groups(pod_set):
        return
    for path, amounts in resource_lists(pod_set.spec):
        for name, value in amounts.items():
            try:
                read_resources({name: value})
            except QuantityError as error:
                if not (pod_set.is_unknown(value) or pod_set.holds_unknown(value)):
                    text = f"{plain(name)} {quote(value)} {error}, so no gang can be derived"
                    remediation = quantity_remediation(respelled(name, string(value)))
                    yield Problem((*pod_set.path, "spec", *path, name), text, remediation)


def quoted_counts(pod_set: PodSet) -> Iterator[Problem]:
    """Digits in a string, on the way from the object to the template, which leave its pods without a number."""
    if pod_set.replicas is not None or not asks(pod_set) or has_groups(pod_set):
        return
    holder: Any = pod_set.subject.written
    for depth, step in enumerate(pod_set.path):
        for name in _COUNTS:
            value = dig(holder, *name)
            if type(value) is str and re.fullmatch("[0-9]{1,9}", value):
                path = (*pod_set.path[:depth], *name)
                text = f"{name[-1]} {quote(value)} is a string, so no gang can be derived"
                yield Problem(path, text, f"Write {int(value)}, without quotes", fix("set", path, int(value)))
        holder = holder[step] if type(holder) is list and type(step) is int else dig(holder, step)


def too_large(pod_sets: Sequence[PodSet]) -> Iterator[Problem]:
    """The first of these pod sets whose annotations, with the derived groups, are too large for Kubernetes."""
    for pod_set in filter(asks, pod_sets):
        taken = "".join([key + string(value) for key, value in pod_set.annotations.items()])
        if len(taken.encode(errors="replace")) + _MARK_BYTES > bounds.ANNOTATION_BYTES:
            text = f"with its task groups, {pod_set.label} would pass the 256 KiB that Kubernetes allows annotations"
            remediation = f"Give like roles one {keys.TASK_GROUP_NAME}, or shorten the other annotations"
            yield Problem(pod_set.path_of(keys.GANG), text, remediation, on_key=True)
            return


def unsplittable(pod_sets: Sequence[PodSet]) -> Iterator[Problem]:
    """For the roles of one group, before they are given it."""
    role, layout = pod_sets[0], pod_sets[0].layout
    path = layout.exclusive.path if layout.exclusive else role.path_of(keys.GANG)
    cause = "the volumes" if layout.claim_templates and not layout.exclusive else "the exclusive topology"
    if layout.has_nested_domains:
        text = "placeholders cannot keep both a group and its subgroups within a topology each"
        yield Problem(path, text, f"Keep one of the two exclusive topologies, {OR_NO_GANG}", on_key=True)
    elif len(layout.subsets) > MOST_SUBSETS:
        text = f"{cause} of {role.label}s would take more than {MOST_SUBSETS} task groups"
        yield Problem(path, text, f"Split the workload, {OR_NO_GANG}", on_key=True)
    elif setting := why_not_split(pod_sets):
        text = f"{cause} of {role.label}s calls for several task groups, but {plain(setting)} makes them one"
        yield Problem(path, text, "Remove it from the pod template, and gangcheck gives each pod its own", on_key=True)


def awaited_claim(roles: Sequence[PodSet], own: int, context: Context) -> str:
    """Why the gang's placeholders could stand out of reach of a shared volume, if one has no place so far."""
    if not knows_every_claim(context):
        return ""
    stages = [each.stage for each in staged(roles)]
    for at, role in enumerate(roles):
        is_reserved = stages[at] == stages[own] and asks(role) and role.initial_replicas != 0
        for mount in common_mounts(role, context) if is_reserved else ():
            if mount.is_shared and mount.claim is None:
                return f"the PersistentVolumeClaim {quote(mount.name)} does not exist yet"
            if mount.is_shared and mount.reach.state == "pre-made":
                return f"the PersistentVolumeClaim {quote(mount.name)} has no provisioner, and needs a volumeName"
            if mount.is_shared and (mount.may_land_anywhere or _awaits_any_volume(mount, context)):
                return f"the PersistentVolumeClaim {quote(mount.name)} is not bound yet"
    return ""


def _awaits_any_volume(mount: Mount, context: Context) -> bool:
    """With no class to make one, it takes whichever volume matches."""
    is_unbound = mount.claim is not None and not mount.claim["volume"]
    return is_unbound and mount.reach.state == "unknown" and STORAGE_CLASSES.field in context.complete
