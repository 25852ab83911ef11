"""What admission does for YuniKorn's placeholders: it gives them owners that last, and refuses needless ones."""

from typing import NamedTuple

from webhook.admission.live_applications import LiveApplications
from webhook.admission.podview import PodView
from webhook.admission.request import Request
from webhook.admission.verdict import EventNote, Operation, ReviewVerdict, denial
from webhook.core.base import bounds
from webhook.core.base.text import quote
from webhook.core.derivation.attempts import LastingOwner
from webhook.core.schedulers.yunikorn import keys


class Reservation(NamedTuple):
    """One making of an application's placeholders."""

    namespace: str
    app_id: str
    # Of the pod that YuniKorn took for the application's first.
    pod_name: str
    pod_uid: str


def reservation_of(request: Request[PodView]) -> Reservation | None:
    """None for any pod but a placeholder."""
    metadata = request.object.metadata
    if (metadata.annotations or {}).get(keys.PLACEHOLDER) != "true":
        return None
    app_id, first = (metadata.labels or {}).get(keys.APP_ID), metadata.controller
    if not app_id or first is None or (first.api_version, first.kind) != ("v1", "Pod"):
        return None
    if max(map(len, (app_id, *first))) > bounds.LIVE_NAME_CHARACTERS:
        return None
    return Reservation(request.namespace, app_id, first.name, first.uid)


def owner_to_add(
    request: Request[PodView], reservation: Reservation, applications: LiveApplications
) -> LastingOwner | None:
    """From the stored pods of its application, and never from anything that the placeholder says."""
    if len(request.object.metadata.owner_references or ()) != 1:
        return None
    pods = applications.peers_of(reservation.pod_uid, reservation.app_id, request.namespace)
    return LastingOwner(pods) if pods else None


def adoption(lasting: LastingOwner) -> list[Operation]:
    """The garbage collector waits for the last owner. The workload as one would keep them after all pods had gone."""
    fields = ("apiVersion", "kind", "name", "uid")
    return [
        {"op": "add", "path": f"/metadata/ownerReferences/{index}", "value": dict(zip(fields, pod, strict=True))}
        for index, pod in enumerate(lasting.pods, 1)
    ]


def refusal(reservation: Reservation) -> tuple[ReviewVerdict, EventNote]:
    message = (
        f"placeholder-refused: application {quote(reservation.app_id)} already runs, so its new placeholders were "
        "refused. YuniKorn makes them again after a restart, and could fail the running pods when they time out. "
        "Nothing needs to be done."
    )
    return denial(message), EventNote("placeholder-refused", "error", message)
