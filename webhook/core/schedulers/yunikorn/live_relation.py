"""Which live application a gang would join, and whether it would be a member, a rerun or in conflict with it."""

from webhook.core.model.context import Context
from webhook.core.model.declaration import Declaration
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.application import (
    effective_id,
    is_rerun,
    shared_id,
)
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.gang_api import TASK_GROUPS
from webhook.core.schedulers.yunikorn.live_applications import Application, Relation
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of
from webhook.core.schedulers.yunikorn.reruns import filled_by


def application_id(pod_set: PodSet, context: Context) -> str:
    """The id under which the pods would run. Empty where they cannot join an application that exists."""
    subject, written = pod_set.subject, app_id_of(pod_set)
    if subject.is_pod and (pod_set.spec.get("schedulerName") or TASK_GROUPS.scheduler) != TASK_GROUPS.scheduler:
        return ""
    if pod_set.has_own_app_id and not written:
        return ""
    return effective_id(written, subject.namespace or "", yunikorn_in(context).unique_app_ids)


def application_of(pod_set: PodSet, context: Context) -> Application | None:
    live = yunikorn_in(context).live
    return live.applications.get(application_id(pod_set, context)) if live and live.watch == "usable" else None


def relation(gang: Gang, context: Context) -> Relation | None:
    """What the gang is to the live application that it joins. None where it joins none."""
    subject, pod_set = gang.subject, gang.declarers[0]
    application = application_of(pod_set, context)
    if application is None:
        return None
    is_shared = application_id(pod_set, context) == shared_id(subject.namespace or "")
    # Each of these was judged elsewhere, or has its mistake named by another rule.
    if subject.provenance.application == "accepted" or is_shared or gang.is_shadowed or gang.reserved is None:
        return "member"
    if application.is_foreign:
        return "foreign"
    if subject.is_pod:
        return _of_pod(gang, application)
    if application.is_own:
        return "enlarged" if _asks_for_more(gang, application) else "member"
    if subject.joins_owner:
        return "member"
    if not application.is_ending and _declares_other_roles(gang, application):
        return "conflicting"
    if application.is_ending or _declares_otherwise(gang, application):
        return "rerun"
    return "rerun" if is_rerun(filled_by(gang, gang.members), application.started_groups) else "member"


def joins_live(gang: Gang, context: Context) -> bool:
    return application_of(gang.declarers[0], context) is not None


def is_new(gang: Gang, context: Context, seems_new: bool) -> bool | None:
    live = yunikorn_in(context).live
    if live is None:
        return seems_new
    if live.watch == "usable":
        return not joins_live(gang, context) or gang.app_id in live.announced
    return True if seems_new and (live.watch == "off" or not live.applications) else None


def _of_pod(gang: Gang, application: Application) -> Relation:
    """The relation of one pod. A further pod is not by itself a rerun: a gang may have more than its minimum."""
    pod_set = gang.declarers[0]
    is_driver = pod_set.starts_others and not pod_set.start.waits
    if is_driver and is_rerun({task_group_of(pod_set)}, application.started_groups):
        return "rerun"
    # A derived id is that of one run, whose pods may each declare only what was still to come.
    if application.is_own or keys.is_derived(pod_set.annotation(keys.DERIVED), keys.APP_ID):
        return "member"
    if not pod_set.start.waits:
        if gang.subject.joins_owner:
            return "enlarged" if _asks_for_more(gang, application) else "member"
        if application.is_ending:
            return "rerun"
    return "conflicting" if _declares_otherwise(gang, application) else "member"


def _first_declaration(application: Application) -> Declaration | None:
    return None if application.task_groups is None else taskgroups.decode(application.task_groups or "[]", True)


def _declares_otherwise(gang: Gang, application: Application) -> bool:
    first = _first_declaration(application)
    return first is not None and set(first.outline()) != set(gang.declaration.outline())


def _declares_other_roles(gang: Gang, application: Application) -> bool:
    """Whether it shares no task group with the first pod. Then it is a further part of the run, not a rerun."""
    first = _first_declaration(application)
    return first is not None and bool(first.by_name) and first.by_name.keys().isdisjoint(gang.declaration.by_name)


def _asks_for_more(gang: Gang, application: Application) -> bool:
    first = _first_declaration(application)
    return first is not None and any(amount > first.ask.get(name, 0) for name, amount in gang.declaration.ask.items())
