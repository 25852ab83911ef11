"""What admission does for YuniKorn's placeholders: it makes them last, and refuses those that would do harm."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from webhook.admission.live_applications import LiveApplications
from webhook.admission.podview import PodView
from webhook.admission.recipient import Recipient
from webhook.admission.request import Request, decode_metadata
from webhook.admission.verdict import ADMITTED, EventNote, Operation, ReviewVerdict, denial
from webhook.core.base import bounds
from webhook.core.base.text import quote
from webhook.core.derivation.attempts import GARBAGE_COLLECTORS
from webhook.core.model.owner_tracing import Owner
from webhook.core.schedulers.yunikorn import keys


class Reservation(NamedTuple):
    """One making of an application's placeholders."""

    namespace: str
    app_id: str
    # Of the pod that YuniKorn took for the application's first.
    pod_name: str
    pod_uid: str


class Refusal(NamedTuple):
    workload: Recipient
    note: EventNote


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


def owners_to_add(
    request: Request[PodView], reservation: Reservation, applications: LiveApplications
) -> tuple[Owner, ...]:
    """From the stored pods of its application, and never from anything that the placeholder says."""
    if len(request.object.metadata.owner_references or ()) != 1:
        return ()
    return applications.peers_of(reservation.pod_uid, reservation.app_id, request.namespace)


def adoption(pods: Sequence[Owner]) -> list[Operation]:
    """The garbage collector waits for the last owner. The workload as one would keep them after all pods had gone."""
    fields = ("apiVersion", "kind", "name", "uid")
    return [
        {"op": "add", "path": f"/metadata/ownerReferences/{index}", "value": dict(zip(fields, pod, strict=True))}
        for index, pod in enumerate(pods, 1)
    ]


def on_deletion(request: Request[msgspec.Raw], applications: LiveApplications) -> ReviewVerdict:
    """A placeholder's owners are fixed when it is made, so all may go while a later pod of its gang still waits."""
    is_collected = request.user_info.username in GARBAGE_COLLECTORS
    if is_collected and applications.is_awaited(decode_metadata(request.old_object).uid):
        return denial("placeholder-kept: a pod of its gang still waits, and YuniKorn would not make it again")
    return ADMITTED


def already_running(reservation: Reservation) -> EventNote:
    message = (
        f"placeholder-refused: application {quote(reservation.app_id)} already runs, so its new placeholders were "
        "refused. YuniKorn makes them again after a restart, and could fail the running pods when they time out. "
        "Nothing needs to be done."
    )
    return EventNote("placeholder-refused", "error", message)


def over_quota(reservation: Reservation, shortage: str) -> EventNote:
    message = (
        f"exceeds-quota: {shortage}, so nothing is reserved for application {quote(reservation.app_id)}, and its pods "
        "start one by one. Raise the quota, or free some of it."
    )
    return EventNote("exceeds-quota", "error", message)
