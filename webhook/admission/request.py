"""Decoding an AdmissionReview."""

from typing import Any, Generic, Literal, TypedDict, TypeVar

import msgspec

from webhook.admission.podview import Metadata, PodView
from webhook.core.base import bounds
from webhook.core.base.shapes import Json
from webhook.core.base.text import clip, printable

T = TypeVar("T")

_QUICK_WORKLOAD_BYTES = 16 * 1024
_QUICK_WORKLOAD_VALUES = 350


class BadRequestError(ValueError):
    """The body is no AdmissionReview. A bad object inside a good review is a verdict, not this."""


class TooLargeError(BadRequestError):
    pass


class _Kind(msgspec.Struct, gc=False):
    kind: str
    group: str = ""


class _User(msgspec.Struct, gc=False, frozen=True):
    username: str = ""


class Request(msgspec.Struct, Generic[T], rename="camel", gc=False):
    uid: str
    kind: _Kind
    operation: str
    object: T
    old_object: msgspec.Raw = msgspec.Raw(b"null")
    name: str = ""
    namespace: str = ""
    sub_resource: str = ""
    user_info: _User = _User()
    dry_run: bool | None = None


class _RawRequest(Request[msgspec.Raw]):
    object: msgspec.Raw = msgspec.Raw(b"null")


class _Review(msgspec.Struct, Generic[T], rename="camel", gc=False):
    api_version: Literal["admission.k8s.io/v1"]
    kind: Literal["AdmissionReview"]
    request: T


class _ObjectMetadata(TypedDict, total=False):
    name: Any
    generateName: Any
    creationTimestamp: Any
    labels: Any
    annotations: Any
    ownerReferences: Any


class _ReviewedObject(TypedDict, total=False):
    """Leaves out status and managedFields, which are most of the bytes."""

    metadata: _ObjectMetadata | None
    spec: Any


class _Named(msgspec.Struct, gc=False):
    metadata: Metadata


_decode_pod_review = msgspec.json.Decoder(_Review[Request[PodView]]).decode
_decode_review = msgspec.json.Decoder(_Review[_RawRequest]).decode
_decode_object = msgspec.json.Decoder(_ReviewedObject).decode
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError)


def _refusal(what: str, error: Exception) -> BadRequestError:
    return BadRequestError(f"{what}: {printable(clip(str(error), 200))}")


def check_size(body: bytes) -> None:
    if body.count(b"{") + body.count(b"[") > bounds.REQUEST_COLLECTIONS:
        raise TooLargeError(f"the body opens over {bounds.REQUEST_COLLECTIONS:,} objects and lists")


def is_quick_workload(body: bytes) -> bool:
    """Few bytes are not enough: each of many tiny pod sets may be checked against each of as many groups."""
    if len(body) > _QUICK_WORKLOAD_BYTES:
        return False
    # Empty fields cost nothing, and managedFields is made of them.
    return body.count(b",") + body.count(b"{") - 2 * body.count(b'":{},"') <= _QUICK_WORKLOAD_VALUES


def decode_pod_creation(body: bytes) -> Request[PodView] | None:
    """The common request, in one pass. None for any other."""
    try:
        request = _decode_pod_review(body).request
    except _UNDECODABLE:
        return None
    kind = request.kind
    is_creation = request.operation == "CREATE" and not request.sub_resource
    return request if is_creation and kind.kind == "Pod" and not kind.group else None


def decode_request(body: bytes) -> Request[msgspec.Raw]:
    try:
        return _decode_review(body).request
    except _UNDECODABLE as error:
        raise _refusal("the body is not an admission.k8s.io/v1 AdmissionReview", error) from None


def decode_metadata(raw: msgspec.Raw) -> Metadata:
    """Empty where it is such as the API server would never send."""
    try:
        return msgspec.json.decode(raw, type=_Named).metadata
    except (*_UNDECODABLE, RecursionError):
        return Metadata()


def decode_object(raw: msgspec.Raw | bytes, request: Request[Any]) -> Json:
    try:
        decoded = _decode_object(raw)
    except _UNDECODABLE as error:
        raise _refusal("the review's object cannot be read", error) from None
    # Kinds are told apart by group alone.
    return {
        "apiVersion": f"{request.kind.group}/",
        "kind": request.kind.kind,
        **decoded,
    }
