"""Writes a finding as a Kubernetes Event."""

import hashlib
import time

from webhook.admission.recipient import Recipient
from webhook.admission.verdict import EventNote
from webhook.cluster.api import Api, ApiError, collection
from webhook.core.k8s.names import is_namespace


def record(api: Api, recipient: Recipient, note: EventNote) -> None:
    """Raises ApiError."""
    if not is_namespace(recipient.namespace):  # it becomes part of a path
        raise ApiError(400, "the review names no valid namespace")
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    # Every replica chooses the same name, so the API server keeps only the first.
    digest = hashlib.sha256("/".join(recipient).encode()).hexdigest()[:20]
    event = {
        "metadata": {"name": f"gangcheck.{note.rule}.{digest}"},
        "involvedObject": {
            "namespace": recipient.namespace,
            "apiVersion": recipient.api_version,
            "kind": recipient.kind,
            "name": recipient.name,
            "uid": recipient.uid,
        },
        "type": "Warning",
        "reason": note.rule.title().replace("-", ""),
        "message": note.message,
        "source": {"component": "gangcheck"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        api.call("POST", collection("v1", "Event", recipient.namespace), event)
    except ApiError as error:
        if error.status != 409:
            raise
