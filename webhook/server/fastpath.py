"""ASGI in front of the Flask app: answers well-formed admission POSTs itself, and passes on the rest."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2wsgi import WSGIMiddleware

from webhook.admission.request import BadRequestError
from webhook.admission.reviewer import Mode, WouldBlockError
from webhook.core.base import bounds
from webhook.server.app import create_app
from webhook.server.service import ROUTES, Service, WatchLagError

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_SMALL_BODY = 64 * 1024
_WATCH_LAG_SECONDS = 0.25
_JSON = (b"content-type", b"application/json")
_CLOSE = (b"connection", b"close")


class FastPath:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._flask: Any = WSGIMiddleware(create_app(service), workers=4)  # type: ignore[arg-type]  # a2wsgi's own WSGI types
        # Large reviews take turns off the event loop, so that the small ones keep flowing.
        self._large = ThreadPoolExecutor(1, "large-review")
        self._held = 0  # the bytes of the large bodies under way

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        headers = dict(scope["headers"])
        # With no stated length, a body may be as large as any.
        expected = int(headers.get(b"content-length", bounds.REQUEST_BYTES * (b"transfer-encoding" in headers)))
        if expected <= _SMALL_BODY:
            return await self._answer(scope, headers, receive, send)
        if expected > bounds.REQUEST_BYTES:
            await self._pass_on(scope, b"", expected, send)
        elif self._held + expected > bounds.HELD_REQUEST_BYTES:
            await _respond(send, 503, b"too many large requests at once\n", [_CLOSE])
        else:
            self._held += expected
            try:
                return await self._answer(scope, headers, receive, send)
            finally:
                self._held -= expected
        return await _discard(receive)

    async def _answer(self, scope: Message, headers: dict[bytes, bytes], receive: Receive, send: Send) -> None:
        message = await receive()
        body = message.get("body")
        if message.get("more_body"):
            body = await _read_rest(message["body"], receive)
        if body is None:
            return await _respond(send, 408, b"the body did not arrive\n", [_CLOSE])
        if len(body) > bounds.REQUEST_BYTES:
            await self._pass_on(scope, b"", len(body), send)
            return await _discard(receive)
        mode = ROUTES.get(scope["path"])
        if mode and scope["method"] == "POST" and headers.get(b"content-type", b"").partition(b";")[0] == _JSON[1]:
            answer = await self._admit(mode, body, self._service.is_watching)
            if answer is not None:
                # Decide every waiting review before writing any: a system call in between cools the processor's caches.
                await asyncio.sleep(0)
                # Closing sends the API server to another replica while this one still answers.
                return await _respond(send, 200, answer, [_JSON, _CLOSE] if self._service.is_draining else [_JSON])
        return await self._pass_on(scope, body, len(body), send)

    async def _admit(self, mode: Mode, body: bytes, may_wait: bool) -> bytes | None:
        admit = self._service.admit
        try:
            try:
                return admit(mode, body, True, may_wait)
            except WouldBlockError:
                return await asyncio.get_running_loop().run_in_executor(self._large, admit, mode, body, False, may_wait)
        except WatchLagError:
            await asyncio.sleep(_WATCH_LAG_SECONDS)
            return await self._admit(mode, body, False)
        except BadRequestError:
            return None

    async def _pass_on(self, scope: Message, body: bytes, length: int, send: Send) -> None:
        """The body is whole by now, so a slow client never holds one of Flask's threads."""

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        headers = [header for header in scope["headers"] if header[0] not in (b"content-length", b"transfer-encoding")]
        await self._flask(scope | {"headers": [*headers, (b"content-length", b"%d" % length)]}, replay, send)


async def _discard(receive: Receive) -> None:
    """Closing on unread data would reset the connection before the client reads the refusal."""
    while (await receive()).get("more_body"):
        pass


async def _read_rest(first: bytes, receive: Receive) -> bytes | None:
    """Stops early past the limit. None where the client went away."""
    chunks, size = [first], len(first)
    while size <= bounds.REQUEST_BYTES:
        message = await receive()
        if "body" not in message:
            return None
        chunks.append(message["body"])
        size += len(message["body"])
        if not message.get("more_body"):
            break
    return b"".join(chunks)


async def _respond(send: Send, status: int, body: bytes, headers: list[tuple[bytes, bytes]]) -> None:
    headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
