"""Request bodies, as ASGI hands them over in parts."""

import io
from collections.abc import Awaitable, Callable
from typing import Any

from webhook.core.base import bounds

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]


async def read_rest(first: bytes, expected: int, receive: Receive) -> bytes | None:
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
