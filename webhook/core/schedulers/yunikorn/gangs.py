"""Pod sets, gathered into YuniKorn's applications and their gangs."""

from collections.abc import Hashable
from typing import Final

from webhook.core.base.subject import Subject
from webhook.core.base.unrendered import UNKNOWN_VALUE
from webhook.core.model.admitted import is_admitted
from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Demand, FirstDeclaration, Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.application import is_per_pod
from webhook.core.schedulers.yunikorn.pods import app_id_of, queue_of, queue_path, task_group_of
from webhook.core.schedulers.yunikorn.reruns import with_reruns


class _Draft:
    """A gang whose members are still being found."""

    def __init__(self, workload: Workload, declaration: Declaration, identity: Hashable) -> None:
        self.workload: Final = workload
        self.declaration: Final = declaration
        self.identity: Final = identity  # equal for the gangs of an application that declare the same
        self.members: Final[list[PodSet]] = []
        self.declarers: Final[list[PodSet]] = []


def gather(workloads: list[Workload], one_per_application: bool) -> list[Gang]:
    applications: dict[Hashable, list[tuple[Workload, PodSet]]] = {}
    for workload in workloads:
        for pod_set in workload.pod_sets:
            applications.setdefault(_application_of(pod_set), []).append((workload, pod_set))
    gangs = [gang for pods in applications.values() for gang in _gangs(_drafts(pods, one_per_application))]
    return with_reruns(gangs) if len(workloads) > 1 else gangs


def _application_of(pod_set: PodSet) -> Hashable:
    subject, app_id = pod_set.subject, app_id_of(pod_set)
    if subject.provenance.pair:
        return subject.provenance.pair
    # Live pods with no id do share one application. In a file, that would only repeat missing-app-id.
    is_shared = bool(app_id) or (subject.final and subject.is_pod)
    if is_shared and not is_per_pod(app_id) and not pod_set.is_unknown(app_id):
        # The same id in another namespace is the same application, but never the same gang: with_reruns reports it.
        return subject.provenance.scope, subject.namespace, app_id
    return subject, app_id, pod_set.has_own_app_id, pod_set.stage


def _drafts(pods: list[tuple[Workload, PodSet]], one_per_application: bool) -> list[_Draft]:
    drafts: dict[tuple[Hashable, Subject | None], _Draft] = {}
    decoded: dict[str, tuple[Declaration, Hashable]] = {}
    silent: list[PodSet] = []
    for workload, pod_set in pods:
        annotation = pod_set.annotations.get(keys.TASK_GROUPS)
        if annotation is None or annotation == "":
            silent.append(pod_set)
            continue
        # A hundred pod sets may carry one long annotation.
        text = annotation if type(annotation) is str else repr(annotation)
        if text not in decoded:
            # What an operator cannot work out, it reports itself: that stays unknown even at admission.
            is_partial = pod_set.generated is not None and UNKNOWN_VALUE in text
            declaration = taskgroups.decode(annotation, pod_set.subject.final and not is_partial)
            decoded[text] = (declaration, _identity(declaration, text) if len(pods) > 1 else None)
        declaration, identity = decoded[text]
        key = (identity, None if one_per_application else pod_set.subject)
        draft = drafts.get(key) or drafts.setdefault(key, _Draft(workload, declaration, identity))
        draft.members.append(pod_set)
        if pod_set.subject is draft.workload.subject:
            draft.declarers.append(pod_set)
    listed = list(drafts.values())
    if listed and silent:
        first_by_subject = {draft.workload.subject: draft for draft in listed[::-1]}
        for pod_set in silent:
            first_by_subject.get(pod_set.subject, listed[0]).members.append(pod_set)
    return listed


def _identity(declaration: Declaration, annotation: str) -> Hashable:
    # The outline shows only what could be read, so it cannot stand for a faulty or templated declaration.
    amounts = (amount for group in declaration.groups for amount in group.amounts)
    if declaration.malformed or declaration.ignored_fields or declaration.templated or any(a.error for a in amounts):
        return annotation
    return frozenset(enumerate(declaration.outline()))  # which, unlike a tuple, is hashed only once


def _gangs(drafts: list[_Draft]) -> list[Gang]:
    by_group: dict[Hashable, dict[str, list[PodSet]]] = {}
    for draft in drafts:
        named = by_group.setdefault(draft.identity, {})
        for pod_set in draft.members:
            named.setdefault(task_group_of(pod_set), []).append(pod_set)
    demands: dict[Hashable, dict[str, Demand]] = {
        identity: {name: Demand(pod_sets) for name, pod_sets in named.items()} for identity, named in by_group.items()
    }
    return [
        Gang(
            draft.workload,
            draft.declaration,
            [pod_set.path_of(keys.TASK_GROUPS) for pod_set in draft.declarers],
            draft.members,
            demands[draft.identity],
            draft.declarers,
            app_id=app_id_of(draft.declarers[0]),
            named_queue=queue_of(draft.declarers[0]),
            queue_path=queue_path(draft.declarers[0]),
            preceded_by=None
            if draft.identity == drafts[0].identity
            else FirstDeclaration(drafts[0].declaration, drafts[0].declarers[0]),
        )
        for draft in drafts
    ]


def is_member(pod_set: PodSet, gangs: list[Gang]) -> bool:
    """Whether these pods must name YuniKorn for their workload's gangs to work."""
    # An operator that writes the groups also writes the scheduler's name. An automatic gang keeps the author's.
    if any(gang.generated for gang in gangs) and not (is_admitted(pod_set) or keys.GANG in pod_set.annotations):
        return False
    return bool(task_group_of(pod_set)) or any(
        gang.declaration.groups and gang.declarers[0] is pod_set for gang in gangs
    )
