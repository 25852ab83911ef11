"""Request bodies, as ASGI hands them over in parts, and the room that they take."""

import io
from collections.abc import Awaitable, Callable
from typing import Any

from webhook.core.base import bounds

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Held = dict[bounds.SizeClass, int]  # the bytes of the bodies under way

SMALL_BODY = 64 * 1024


class TooLongError(Exception):
    pass


class NoRoomError(Exception):
    pass


class BodyAllowance:
    """One body's part of what may be held at once."""

    def __init__(self, held: Held) -> None:
        self._held = held
        self.size = 0

    def grow_to(self, size: int) -> None:
        """Raises NoRoomError."""
        self.close()
        size_class = bounds.size_class(size)
        if self._held[size_class] + size > size_class.held_bytes:
            raise NoRoomError
        self._held[size_class] += size
        self.size = size

    def close(self) -> None:
        self._held[bounds.size_class(self.size)] -= self.size
        self.size = 0


async def read_body(message: Message, length: int | None, receive: Receive, share: BodyAllowance) -> bytes | None:
    """From its first message on. None where the client went away. Raises TooLongError and NoRoomError.

    A body takes a share only once it has proved not to be small: its stated length, or else what has arrived.
    """
    body = io.BytesIO()
    while "body" in message:
        arrived = body.tell() + len(message["body"])
        if arrived > bounds.REQUEST_BYTES:
            raise TooLongError
        if arrived > max(SMALL_BODY, share.size):
            share.grow_to(length or arrived)
            if length:
                start, body = body.getvalue(), io.BytesIO(bytes(length))  # growing would leave holes in the heap
                body.write(start)
        body.write(message["body"])
        if not message.get("more_body"):
            return body.getvalue()
        message = await receive()
    return None
