"""Reviews over HTTP, answered on the event loop without Flask."""

import asyncio
import logging
from contextlib import closing

from webhook.admission.request import BadRequestError
from webhook.admission.reviewer import Mode
from webhook.core.base import bounds
from webhook.server.app import INTERNAL_ERROR, TOO_LONG, status_of
from webhook.server.bodies import SMALL_BODY, BodyAllowance, NoRoomError, Receive, TooLongError, read_body
from webhook.server.dispatch import Dispatcher
from webhook.server.service import ROUTES, Service

log = logging.getLogger("gangcheck")

Headers = list[tuple[bytes, bytes]]

_JSON = b"application/json"
_AS_JSON = [(b"content-type", _JSON)]
_AS_TEXT = [(b"content-type", b"text/plain; charset=utf-8"), (b"x-content-type-options", b"nosniff")]


class Response:
    def __init__(self, status: int, body: bytes, is_early: bool = False) -> None:
        self.status = status
        self.body = body
        self.headers = [*(_AS_JSON if status == 200 else _AS_TEXT), (b"content-length", b"%d" % len(body))]
        self.is_early = is_early  # the request's body was not read to its end


def _refusal(status: int, cause: object, is_early: bool = False) -> Response:
    return Response(status, f"{cause}\n".encode(), is_early)


def mode_of(method: str, path: str, headers: Headers) -> Mode | None:
    """None for a request that is no review."""
    media_type = dict(headers).get(b"content-type", b"").partition(b";")[0].strip().lower()
    return ROUTES.get(path) if method == "POST" and media_type == _JSON else None


class FastPath:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._dispatcher = Dispatcher(service)
        self._held = dict.fromkeys((bounds.ORDINARY, bounds.LARGE), 0)

    async def answer(self, mode: Mode, length: int | None, receive: Receive) -> Response:
        """`length` is None for a chunked body."""
        if length and length > bounds.REQUEST_BYTES:
            return self._bad_request(413, TOO_LONG, is_early=True)
        message = await receive()
        body = message.get("body")
        if body is not None and len(body) <= SMALL_BODY and not message.get("more_body"):
            return await self._answer(mode, body)
        with closing(BodyAllowance(self._held)) as share:
            try:
                body = await read_body(message, length, receive, share)
            except TooLongError:
                return self._bad_request(413, TOO_LONG, is_early=True)
            except NoRoomError:
                return _refusal(503, "too many large requests at once", is_early=True)
            if body is None:
                return _refusal(408, "the body did not arrive", is_early=True)
            return await self._answer(mode, body)

    async def _answer(self, mode: Mode, body: bytes) -> Response:
        try:
            answer = await self._dispatcher.admit(mode, body)
        except BadRequestError as error:
            return self._bad_request(status_of(error), error)
        except Exception:
            log.exception("review failed")
            return _refusal(500, INTERNAL_ERROR)
        # Decide every waiting review before writing any: a system call in between cools the processor's caches.
        await asyncio.sleep(0)
        return Response(200, answer)

    def _bad_request(self, status: int, cause: object, is_early: bool = False) -> Response:
        self._service.metrics.bad_requests.inc()
        return _refusal(status, cause, is_early)
