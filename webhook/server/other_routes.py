"""The Flask app under ASGI, for every request that is no review."""

from collections.abc import Awaitable, Callable
from typing import Any

from a2wsgi import WSGIMiddleware

from webhook.server.app import create_app
from webhook.server.bodies import Message, Receive
from webhook.server.service import Service

Send = Callable[[Message], Awaitable[None]]

_FRAMING = (b"content-length", b"transfer-encoding")


class OtherRoutes:
    """Flask gets no body, so that no slow client holds its threads and no review runs outside a budget."""

    def __init__(self, service: Service) -> None:
        self._flask: Any = WSGIMiddleware(create_app(service), workers=4)  # type: ignore[arg-type]  # a2wsgi's own WSGI types

    async def __call__(self, scope: Message, _receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        messages: list[Message] = []

        async def no_body() -> Message:
            return {"type": "http.request", "body": b""}

        async def collect(message: Message) -> None:
            messages.append(message)

        headers = [header for header in scope["headers"] if header[0] not in _FRAMING]
        await self._flask(scope | {"headers": headers}, no_body, collect)
        start, *parts = messages
        await send(start)
        # In one piece, so that the connection is done with this request by the time that the client has its answer.
        return await send({"type": "http.response.body", "body": b"".join(part["body"] for part in parts)})
