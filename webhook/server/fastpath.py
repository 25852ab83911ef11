"""ASGI in front of the Flask app: answers admission POSTs itself, and passes on the rest."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from typing import Any

from a2wsgi import WSGIMiddleware

from webhook.admission.request import BadRequestError
from webhook.core.base import bounds
from webhook.server.app import create_app, status_of
from webhook.server.dispatch import Dispatcher
from webhook.server.service import ROUTES, Service

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

_SMALL_BODY = 64 * 1024
_JSON = (b"content-type", b"application/json")
_TEXT = [(b"content-type", b"text/plain; charset=utf-8"), (b"x-content-type-options", b"nosniff")]
_CLOSE = (b"connection", b"close")


class FastPath:
    """Each answer is sent in one piece, as the last thing done.

    A client that has its answer sends the next request, and gunicorn keeps only 64 KiB of that until this returns.
    """

    def __init__(self, service: Service) -> None:
        self._service = service
        self._dispatcher = Dispatcher(service)
        self._flask: Any = WSGIMiddleware(create_app(service), workers=4)  # type: ignore[arg-type]  # a2wsgi's own WSGI types
        self._held = dict.fromkeys((bounds.ORDINARY, bounds.LARGE), 0)  # the bytes of the bodies under way

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        headers = dict(scope["headers"])
        # With no stated length, a body may be as large as any.
        expected = int(headers.get(b"content-length", bounds.REQUEST_BYTES * (b"transfer-encoding" in headers)))
        if expected <= _SMALL_BODY:
            return await self._answer(scope, headers, expected, receive, send)
        size = bounds.size_class(expected)
        if expected > bounds.REQUEST_BYTES:
            await self._pass_on(scope, send, refused_length=expected)
        elif self._held[size] + expected > size.held_bytes:
            await _respond(send, 503, b"too many large requests at once\n", [*_TEXT, _CLOSE])
        else:
            self._held[size] += expected
            try:
                return await self._answer(scope, headers, expected, receive, send)
            finally:
                self._held[size] -= expected
        return await _discard(receive)

    async def _answer(
        self, scope: Message, headers: dict[bytes, bytes], expected: int, receive: Receive, send: Send
    ) -> None:
        message = await receive()
        body = message.get("body")
        if message.get("more_body"):
            body = await _read_rest(message["body"], expected, receive)
        if body is None:
            return await _respond(send, 408, b"the body did not arrive\n", [*_TEXT, _CLOSE])
        if len(body) > bounds.REQUEST_BYTES:
            await self._pass_on(scope, send, refused_length=len(body))
            return await _discard(receive)
        mode = ROUTES.get(scope["path"])
        media_type = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if not mode or scope["method"] != "POST" or media_type != _JSON[1]:
            return await self._pass_on(scope, send)
        try:
            answer = await self._dispatcher.admit(mode, body)
        except BadRequestError as error:
            self._service.metrics.bad_requests.inc()
            return await _respond(send, status_of(error), f"{error}\n".encode(), _TEXT)
        # Decide every waiting review before writing any: a system call in between cools the processor's caches.
        await asyncio.sleep(0)
        # Closing sends the API server to another replica while this one still answers.
        return await _respond(send, 200, answer, [_JSON, _CLOSE] if self._service.is_draining else [_JSON])

    async def _pass_on(self, scope: Message, send: Send, refused_length: int = 0) -> None:
        """Flask gets no body, so that no slow client holds its threads and no review runs outside a budget."""
        messages: list[Message] = []

        async def no_body() -> Message:
            return {"type": "http.request", "body": b""}

        async def collect(message: Message) -> None:
            messages.append(message)

        headers = [header for header in scope["headers"] if header[0] not in (b"content-length", b"transfer-encoding")]
        await self._flask(
            scope | {"headers": [*headers, (b"content-length", b"%d" % refused_length)]}, no_body, collect
        )
        start, *parts = messages
        await send(start | {"headers": [*start["headers"], _CLOSE]} if refused_length else start)
        await send({"type": "http.response.body", "body": b"".join(part["body"] for part in parts)})


async def _discard(receive: Receive) -> None:
    """Closing on unread data would reset the connection before the client reads the refusal."""
    while (await receive()).get("more_body"):
        pass


async def _read_rest(first: bytes, expected: int, receive: Receive) -> bytes | None:
    """Stops early past the limit. None where the client went away."""
    body = io.BytesIO(bytes(expected))  # growing would leave holes in the heap
    body.write(first)
    while body.tell() <= bounds.REQUEST_BYTES:
        message = await receive()
        if "body" not in message:
            return None
        body.write(message["body"])
        if not message.get("more_body"):
            break
    body.truncate()
    return body.getvalue()


async def _respond(send: Send, status: int, body: bytes, headers: Headers) -> None:
    length = (b"content-length", b"%d" % len(body))
    await send({"type": "http.response.start", "status": status, "headers": [*headers, length]})
    await send({"type": "http.response.body", "body": body})
