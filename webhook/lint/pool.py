"""The standard process pool, with workers that never outlast the command."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing.context import BaseContext
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_START_METHOD = "fork" if sys.platform == "linux" else None

_work: Callable[[Any], Any]  # given to each worker once: what it holds may be far larger than an item


def map_in_pool(work: Callable[[T], R], items: list[T], processes: int) -> list[R] | None:
    """None where the system allows no pool, as without /dev/shm, or has killed a worker."""
    context = multiprocessing.get_context(_START_METHOD)
    if context.get_start_method() == "fork":
        # A fork has every item without a copy, so it is sent only positions. Any other worker is sent its own items.
        return _map(context, lambda index: work(items[index]), range(len(items)), processes)
    return _map(context, work, items, processes)


def _map(context: BaseContext, work: Callable[[T], R], items: Iterable[T], processes: int) -> list[R] | None:
    try:
        pool = ProcessPoolExecutor(processes, mp_context=context, initializer=_start_worker, initargs=(work,))
        try:
            return list(pool.map(_do, items))
        finally:
            pool.shutdown(cancel_futures=True)
    except (OSError, NotImplementedError, BrokenExecutor):
        # Workers that did start would wait for work, and Python for them.
        for worker in multiprocessing.active_children():
            worker.kill()
        return None


def _do(item: Any) -> Any:
    return _work(item)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.disable()  # as in the command, whose setting only a fork inherits
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker left behind by a killed command would hold its output open, and a CI step with it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
