"""A workload as its pods will be once they have their automatic gang, so that every rule sees that gang."""

from webhook.core.base.problem import Problem
from webhook.core.base.records import changed
from webhook.core.base.shapes import grouped, mapping
from webhook.core.base.text import clip, printable
from webhook.core.derivation import obstacles
from webhook.core.derivation.defaulting import asks, defaulted, has_groups, names_no_scheduler, with_scheduler
from webhook.core.derivation.ownership import trace
from webhook.core.kinds.registry import KINDS, kind_of
from webhook.core.model.context import Context
from webhook.core.model.keys import IGNORE, OWN_PREFIX
from webhook.core.model.kind import Kind
from webhook.core.model.owner_tracing import controller_of
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys, unreservable
from webhook.core.schedulers.yunikorn.application import is_generated_id
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.core.schedulers.yunikorn.surroundings import in_surroundings

_WRITTEN_BY_GANGCHECK = frozenset((*keys.ASK_ANNOTATIONS, IGNORE, keys.DERIVED, keys.NOT_DERIVED))


def with_automatic_gang(workload: Workload, context: Context) -> Workload:
    if _traces_owner(workload):
        workload = changed(workload, is_derivable=True)
    if not _may_ask(workload):
        return workload
    faults = [problem for each in workload.pod_sets for problem in obstacles.in_settings(each)]
    notes = list(obstacles.misplaced(workload))
    if not faults and workload.subject.is_pod and workload.subject.final:
        if faults := _left_without(workload):
            # Other rules would name each thing that it lacks once more.
            workload = workload._replace(pod_sets=[with_scheduler(workload.pod_sets[0])._replace(has_own_app_id=True)])
    elif not faults and not _is_derived_with_owner(workload):
        notes += [problem for each in workload.pod_sets for problem in obstacles.without_effect(each)]
        notes += [problem for each in workload.pod_sets for problem in obstacles.bypassing(each)]
        workload, faults = _derived(workload, context)
    # Two roles may share one template.
    distinct = {(each.path, each.identity): each for each in faults + notes}
    return workload.noticing("underivable-gang", YUNIKORN.name, distinct.values())


def _controller_kind(workload: Workload) -> Kind | None:
    owner = controller_of(mapping(workload.subject.written.get("metadata")))
    return KINDS.get((owner.group, owner.kind)) if owner else None


def _traces_owner(workload: Workload) -> bool:
    subject = workload.subject
    if subject.is_pod and not subject.joins_owner:
        return False
    kind = _controller_kind(workload) if subject.is_pod else kind_of(subject.written)
    return kind is not None and kind.owner_tracing is not None


def _may_ask(workload: Workload) -> bool:
    for holder in workload.labels_and_annotations():
        for key in holder:
            if key.startswith(OWN_PREFIX) and key not in _WRITTEN_BY_GANGCHECK:
                return True
    return False


def _is_derived_with_owner(workload: Workload) -> bool:
    """Whether its gang is derived from its owner. A JobSet's Job, for one, shows only a part of the gang."""
    kind = _controller_kind(workload)
    is_part = kind is not None and kind.owner_tracing is not None and kind.shows_pods
    ownerships = [trace({"labels": each.labels}) for each in workload.pod_sets]
    return is_part or any(ownership and ownership.owner.kind != workload.subject.kind for ownership in ownerships)


def _derived(workload: Workload, context: Context) -> tuple[Workload, list[Problem]]:
    if not workload.is_derivable:
        for pod_set in filter(asks, workload.pod_sets):
            if pod_set.generated or not has_groups(pod_set):
                return workload, [obstacles.of_kind(workload, pod_set)]
    unreadable = [problem for each in workload.pod_sets for problem in obstacles.unreadable(each)]
    unreadable += [problem for each in workload.pod_sets for problem in obstacles.quoted_counts(each)]
    if unreadable:
        return workload, unreadable
    roles = [in_surroundings(each, context) for each in workload.pod_sets]
    pod_sets = defaulted(roles)
    derived = [role for role, given in zip(roles, pod_sets, strict=True) if given.generated and asks(role)]
    faults = _unreservable(workload, derived, context) or list(obstacles.too_large(pod_sets))
    return workload if faults else workload._replace(pod_sets=pod_sets), faults


def _unreservable(workload: Workload, roles: list[PodSet], context: Context) -> list[Problem]:
    """What a CronJob or the like makes is not refused for this, since that may have been admitted long before."""
    if workload.subject.is_owned:
        return []
    problems = [problem for each in roles for problem in unreservable.devices(each)]
    if not workload.has_started:
        problems += [problem for each in roles for problem in unreservable.volumes(each, context)]
        groups = grouped((task_group_of(role) or role.path, role) for role in roles)
        problems += [problem for each in groups.values() for problem in obstacles.unsplittable(each)]
    # unreserved-constraint warns of the others.
    return [each for each in problems if not each.doubtful]


def _left_without(workload: Workload) -> list[Problem]:
    """The problem of a pod that asks for a gang and has none. Mutation is over, so it will never get one."""
    pod_set, subject = workload.pod_sets[0], workload.subject
    has_id = app_id_of(pod_set) and not is_generated_id(app_id_of(pod_set), subject.namespace or "")
    if not asks(pod_set) or (has_groups(pod_set) and has_id and not names_no_scheduler(pod_set)):
        return []
    cause = pod_set.annotation(keys.NOT_DERIVED)
    if not (cause or has_groups(pod_set) or workload.is_derivable):
        return [obstacles.of_kind(workload, pod_set)]
    text = f"the pod asks for a gang and has none: {printable(clip(cause, 300)) or 'mutation did not give it one'}"
    remediation = "Its controller will try again; if this lasts, look at gangcheck's log and rights"
    return [Problem(pod_set.path_of(keys.GANG), text, remediation, on_key=True)]
