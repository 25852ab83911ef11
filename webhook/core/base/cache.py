"""A memo that is bounded in bytes and in entries."""

from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Starts afresh when full: a gang's pods arrive together, so old entries are worth little.

    Keeping them is also slower: a small memo reuses memory that is still in the processor's cache.
    """

    def __init__(self, capacity: int, most_entries: int) -> None:
        self._capacity = capacity
        self._most_entries = most_entries
        self._used = 0
        self._entries: dict[K, V] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets an empty one. Compiled, it could not be unpickled without this."""
        return Cache, (self._capacity, self._most_entries)

    def get(self, key: K) -> V | None:
        return self._entries.get(key)

    def put(self, key: K, value: V, size: int) -> None:
        if size > self._capacity:
            return
        if self._used + size > self._capacity or len(self._entries) >= self._most_entries:
            self._entries.clear()
            self._used = 0
        self._used += size
        self._entries[key] = value
