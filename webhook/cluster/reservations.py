"""Finds the reservations that would do harm: a second one for a running gang, and one that a quota would cut short."""

import logging
from collections import Counter

from webhook.admission import placeholders
from webhook.admission.placeholders import Refusal, Reservation
from webhook.admission.quotas import shortage
from webhook.admission.recipient import recipient_for
from webhook.cluster.api import Api, ApiError, collection
from webhook.cluster.peers import MOST_PODS, UNFINISHED, list_pods
from webhook.core.base import bounds
from webhook.core.base.shapes import Json, dig, mapping, mappings, string
from webhook.core.k8s.names import is_namespace, is_subdomain
from webhook.core.model.context import Context
from webhook.core.model.owner_tracing import Owner, controller_of
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import effective_id
from webhook.core.schedulers.yunikorn.pods import written_app_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

log = logging.getLogger("gangcheck")

_OURS = f"spec.schedulerName={YUNIKORN.scheduler_name},{UNFINISHED}"


def refusal_of(api: Api, context: Context, reservation: Reservation) -> Refusal | None:
    """None also where the pods cannot be read."""
    try:
        return _refusal(api, context, reservation)
    except ApiError as error:
        log.warning("placeholder admitted unchecked", extra={"fields": {"cause": str(error)}})
        return None


def _refusal(api: Api, context: Context, reservation: Reservation) -> Refusal | None:
    namespace, app_id, name, uid = reservation
    if not (is_namespace(namespace) and is_subdomain(name)):  # they become a path and a selector
        return None
    named = list_pods(api, namespace, {}, f"metadata.name={name},{_OURS}", lambda pod: pod["metadata"]["uid"] == uid)
    if not named:
        return None
    first, metadata = named[0], named[0]["metadata"]
    workload = recipient_for(namespace, controller_of(metadata) or Owner("v1", "Pod", name, uid))
    labels = mapping(metadata.get("labels"))
    shared = {key: app_id for key in (keys.APP_ID, *keys.APP_ID_LABELS) if labels.get(key) == app_id}
    if _already_runs(api, first, app_id, shared):
        return Refusal(workload, placeholders.already_running(reservation))
    is_derived = keys.is_derived(string(dig(metadata, "annotations", keys.DERIVED)), keys.TASK_GROUPS)
    if is_derived and keys.APP_ID in shared and namespace in context.quotas:
        lack = _quota_shortage(api, context, first, app_id)
        return Refusal(workload, placeholders.over_quota(reservation, lack)) if lack else None
    return None


def _already_runs(api: Api, first: Json, app_id: str, labels: Json) -> bool:
    """Whether YuniKorn has bound a real pod of this application, as it has when it reserves again after a restart.

    In a first reservation it binds none until all placeholders are. Pods of an earlier use of the id may still run,
    but those are older than the application's first pod. After a restart the first pod is the oldest.
    """
    namespace, began = first["metadata"]["namespace"], first["metadata"]["creationTimestamp"]

    def runs(pod: Json) -> bool:
        return _id_of(pod["metadata"]) == app_id and pod["metadata"]["creationTimestamp"] >= began and _runs(pod)

    return runs(first) or bool(labels and list_pods(api, namespace, labels, f"spec.nodeName!=,{_OURS}", runs))


def _quota_shortage(api: Api, context: Context, first: Json, app_id: str) -> str:
    """Only before the first placeholder, whose refusal does no harm.

    When a later one is refused, YuniKorn deletes the others. If one of those had no node yet, it is never counted as
    gone, and the real pods wait for ever to take its place.
    """
    namespace = first["metadata"]["namespace"]
    # Read before the pods, so that a pod which is made in between is never counted twice.
    quotas = api.call("GET", collection("v1", "ResourceQuota", namespace), seconds=bounds.OWNER_READ_SECONDS)["items"]
    pods = list_pods(api, namespace, {keys.APP_ID: app_id}, UNFINISHED, bool, MOST_PODS, only_metadata=True)
    annotations = [mapping(each["metadata"].get("annotations")) for each in pods]
    if len(pods) == MOST_PODS or any(keys.PLACEHOLDER in each for each in annotations):
        return ""
    return shortage(first, Counter(each.get(keys.TASK_GROUP_NAME, "") for each in annotations), quotas, context)


def _id_of(metadata: Json) -> str:
    written = written_app_id(mapping(metadata.get("labels")), mapping(metadata.get("annotations")))
    return effective_id(written, metadata["namespace"], uid=metadata["uid"])


def _runs(pod: Json) -> bool:
    metadata = pod["metadata"]
    is_real = dig(metadata, "annotations", keys.PLACEHOLDER) != "true"
    return is_real and "deletionTimestamp" not in metadata and _was_bound_by_scheduler(pod)


def _was_bound_by_scheduler(pod: Json) -> bool:
    """A nodeName that the pod's author wrote has a field manager, and one from a binding has none."""
    writes = [each for _, each in mappings(pod["metadata"].get("managedFields"))]
    is_written = any("f:nodeName" in mapping(dig(each, "fieldsV1", "f:spec")) for each in writes)
    return bool(dig(pod, "spec", "nodeName") and writes) and not is_written
