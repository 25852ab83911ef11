"""Reads the limits again before a denial, since the watches may not yet show a change that came with the gang."""

import asyncio
from collections.abc import Callable

from webhook.core.base import bounds
from webhook.core.model.context import Context

# For a change that is sent at the same time as the gang. Between reads, it spares the API server a storm of denials.
_PAUSE_SECONDS = 0.25


class FreshRead:
    def __init__(self, read: Callable[[str], Context | None]) -> None:
        """`read` takes a namespace, and may block."""
        self._read = read
        self._turn = asyncio.Lock()
        self._not_begun: dict[str, asyncio.Task[Context | None]] = {}

    async def context(self, namespace: str) -> Context | None:
        """From a read that began after this call. None leaves the decision to the watches."""
        await asyncio.sleep(_PAUSE_SECONDS)
        if namespace not in self._not_begun:
            if len(self._not_begun) >= bounds.REREADS_WAITING:
                return None
            self._not_begun[namespace] = asyncio.create_task(self._read_in_turn(namespace))
        # Not wait_for, which would cancel the read for the other reviews that await it.
        done, _ = await asyncio.wait([self._not_begun[namespace]], timeout=bounds.REREAD_SECONDS)
        return done.pop().result() if done else None

    async def _read_in_turn(self, namespace: str) -> Context | None:
        await self._turn.acquire()
        del self._not_begun[namespace]
        try:
            return await asyncio.to_thread(self._read, namespace)
        finally:
            asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._turn.release)
