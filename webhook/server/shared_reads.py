"""One read serves all the reviews that need it. It runs off the event loop, and no review waits long for it."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from webhook.core.base import bounds

Question = TypeVar("Question", bound=Hashable)
Reading = TypeVar("Reading")

_READERS = 16


class SharedReads(ABC, Generic[Question, Reading]):
    def __init__(
        self, name: str, read: Callable[[Question], Reading], seconds: float, too_slow: Reading, too_many: Reading
    ) -> None:
        self._read = read  # it may block
        self._seconds = seconds
        self._too_slow = too_slow
        self._too_many = too_many
        self._pool = ThreadPoolExecutor(_READERS, name)  # starts its threads at the first read, after any fork
        self._lock = threading.Lock()
        self._under_way: dict[Question, Future[Reading]] = {}

    @abstractmethod
    def _keep(self, key: Question, answer: Reading) -> None:
        """Called under the lock."""

    @abstractmethod
    def _recall(self, key: Question) -> tuple[Reading] | None:
        """Called under the lock."""

    def _key(self, question: Question) -> Question:
        return question

    async def reading(self, question: Question) -> Reading:
        found = self._find(question)
        if isinstance(found, tuple):
            return found[0]
        # Not wait_for, which would cancel the read for the other pods that await it.
        done, _ = await asyncio.wait([asyncio.wrap_future(found)], timeout=self._seconds)
        return found.result() if done else self._too_slow

    def reading_blocking(self, question: Question) -> Reading:
        found = self._find(question)
        try:
            return found[0] if isinstance(found, tuple) else found.result(self._seconds)
        except TimeoutError:
            return self._too_slow

    def _find(self, question: Question) -> tuple[Reading] | Future[Reading]:
        key = self._key(question)
        with self._lock:
            if kept := self._recall(key):
                return kept
            if key not in self._under_way:
                if len(self._under_way) >= bounds.OWNER_READS_WAITING:
                    return (self._too_many,)
                self._under_way[key] = self._pool.submit(self._fetch, key, question)
            return self._under_way[key]

    def _fetch(self, key: Question, question: Question) -> Reading:
        try:
            answer = self._read(question)
            with self._lock:
                self._keep(key, answer)
            return answer
        finally:
            with self._lock:
                del self._under_way[key]
