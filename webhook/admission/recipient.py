"""The object that gets an Event for a review's warnings, where a controller and not a person submitted it."""

from typing import Any, NamedTuple

from webhook.admission.podview import Metadata, PodView
from webhook.admission.request import Request, decode_metadata
from webhook.core.base.text import clip
from webhook.core.model.owner_tracing import Owner
from webhook.core.schedulers.yunikorn import keys


class Recipient(NamedTuple):
    """Always in the namespace of the reviewed object, whatever its owner reference says."""

    namespace: str
    api_version: str
    kind: str
    name: str
    uid: str


def recipient_of(request: Request[Any]) -> Recipient | None:
    """The owner of a new object, or a new pod that has none. None where the submitter is taken to read the answer."""
    if request.operation != "CREATE":
        return None
    metadata = _metadata(request)
    owner = metadata.controller
    if owner is None and request.kind.kind == "Pod":
        owner = Owner("v1", "Pod", metadata.name or metadata.generate_name, metadata.uid)
    return recipient_for(request.namespace, owner) if owner else None


def recipient_for(namespace: str, owner: Owner) -> Recipient:
    return Recipient(*(clip(each, 253) for each in (namespace, *owner)))


def is_worth_telling(request: Request[Any]) -> bool:
    """A dry run leaves no trace, and a placeholder only repeats the pod that it was made for."""
    return not request.dry_run and (_metadata(request).annotations or {}).get(keys.PLACEHOLDER) != "true"


def _metadata(request: Request[Any]) -> Metadata:
    return request.object.metadata if isinstance(request.object, PodView) else decode_metadata(request.object)
