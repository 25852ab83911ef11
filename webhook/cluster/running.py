"""Tells a reservation that a restarted YuniKorn makes for a running gang from that gang's first one."""

import logging

from webhook.admission.placeholders import Reservation
from webhook.admission.recipient import Recipient, recipient_for
from webhook.cluster.api import Api, ApiError
from webhook.cluster.peers import UNFINISHED, list_pods
from webhook.core.base.shapes import Json, dig, mapping, mappings
from webhook.core.k8s.names import is_namespace, is_subdomain
from webhook.core.model.owner_tracing import Owner, controller_of
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import effective_id
from webhook.core.schedulers.yunikorn.pods import written_app_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

log = logging.getLogger("gangcheck")

_OURS = f"spec.schedulerName={YUNIKORN.scheduler_name},{UNFINISHED}"


def running_workload(api: Api, reservation: Reservation) -> Recipient | None:
    """None where the pods cannot be read."""
    try:
        return _running_workload(api, reservation)
    except ApiError as error:
        log.warning("placeholder admitted unchecked", extra={"fields": {"cause": str(error)}})
        return None


def _running_workload(api: Api, reservation: Reservation) -> Recipient | None:
    """None unless YuniKorn has already bound a real pod of this application.

    In a first reservation it binds none until all placeholders are. Pods of an earlier use of the id may still run,
    but those are older than the application's first pod. After a restart the first pod is the oldest.
    """
    namespace, app_id, name, uid = reservation
    if not (is_namespace(namespace) and is_subdomain(name)):  # they become a path and a selector
        return None
    named = list_pods(api, namespace, {}, f"metadata.name={name},{_OURS}", lambda pod: pod["metadata"]["uid"] == uid)
    if not named:
        return None
    first = named[0]["metadata"]

    def runs(pod: Json) -> bool:
        metadata = pod["metadata"]
        return _id_of(metadata) == app_id and metadata["creationTimestamp"] >= first["creationTimestamp"] and _runs(pod)

    labels = mapping(first.get("labels"))
    shared = {key: app_id for key in (keys.APP_ID, *keys.APP_ID_LABELS) if labels.get(key) == app_id}
    if runs(named[0]) or (shared and list_pods(api, namespace, shared, f"spec.nodeName!=,{_OURS}", runs)):
        return recipient_for(namespace, controller_of(first) or Owner("v1", "Pod", name, uid))
    return None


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
