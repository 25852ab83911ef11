"""Writes Kubernetes Events."""

import hashlib
import time

from webhook.admission.recipient import Recipient
from webhook.admission.verdict import EventNote
from webhook.cluster.api import Api, ApiError, collection
from webhook.core.base.shapes import Json
from webhook.core.k8s.names import is_namespace


def event_name(topic: str, *identity: str) -> str:
    """Every replica chooses the same name, so the API server keeps only the first."""
    return f"gangcheck.{topic}.{hashlib.sha256('/'.join(identity).encode()).hexdigest()[:20]}"


def warning(recipient: Recipient, metadata: Json, reason: str, message: str, component: str, at: float) -> Json:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
    return {
        "metadata": metadata,
        "involvedObject": {
            "namespace": recipient.namespace,
            "apiVersion": recipient.api_version,
            "kind": recipient.kind,
            "name": recipient.name,
            "uid": recipient.uid,
        },
        "type": "Warning",
        "reason": reason,
        "message": message,
        "source": {"component": component},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }


def _events_beside(event: Json) -> str:
    namespace = event["involvedObject"]["namespace"]
    if not is_namespace(namespace):  # it becomes part of a path
        raise ApiError(400, "the review names no valid namespace")
    return collection("v1", "Event", namespace)


def create(api: Api, event: Json) -> bool:
    """False where one of its name exists. Raises ApiError."""
    try:
        api.call("POST", _events_beside(event), event)
    except ApiError as error:
        if error.status != 409:
            raise
        return False
    return True


def renew(api: Api, event: Json, count: int) -> bool:
    """Each write starts the hour anew for which the API server keeps it. One that has expired is created again."""
    patch = {field: event[field] for field in ("metadata", "message", "lastTimestamp")} | {"count": count}
    path = f"{_events_beside(event)}/{event['metadata']['name']}"
    try:
        api.call("PATCH", path, patch, content_type="application/merge-patch+json")
    except ApiError as error:
        if error.status != 404:
            raise
        return create(api, event)
    return True


def record(api: Api, recipient: Recipient, note: EventNote) -> None:
    """For a finding of the webhook's. Raises ApiError."""
    metadata, reason = {"name": event_name(note.rule, *recipient)}, note.rule.title().replace("-", "")
    create(api, warning(recipient, metadata, reason, note.message, "gangcheck", time.time()))
