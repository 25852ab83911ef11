"""Runs a function in a forked process, with a budget of memory and time.

A thread would do neither: it cannot be stopped, and it keeps the interpreter through each long call into C.
"""

import asyncio
import gc
import os
import pickle
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

from webhook.core.base.bounds import Budget

T = TypeVar("T")


class OverBudgetError(Exception):
    pass


class ForkPool:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._places = asyncio.Semaphore(budget.at_once)

    async def run(self, work: Callable[[], T]) -> T:
        """`work` must take no lock, not even by logging: the thread that holds one does not survive the fork."""
        async with self._places:
            ours, theirs = socket.socketpair()
            with ours:
                with theirs:
                    child = os.fork()
                    if child == 0:
                        ours.close()
                        _work_and_exit(work, self._budget, theirs)
                try:
                    reply = await _read_all(ours)
                except BaseException:  # the client has gone
                    os.kill(child, signal.SIGKILL)
                    raise
                finally:
                    _, status = os.waitpid(child, 0)
        if status != 0:
            raise OverBudgetError
        result: T
        result, failure = pickle.loads(reply)
        if failure:
            raise RuntimeError(f"a forked review failed:\n{failure}")
        return result


async def _read_all(channel: socket.socket) -> bytes:
    channel.setblocking(False)
    chunks = []
    while chunk := await asyncio.get_running_loop().sock_recv(channel, 64 * 1024):
        chunks.append(chunk)
    return b"".join(chunks)


def _work_and_exit(work: Callable[[], object], budget: Budget, channel: socket.socket) -> NoReturn:
    try:
        _confine(budget)
        reply: tuple[object, str]
        try:
            reply = (work(), "")
        except MemoryError:
            raise
        except Exception:
            reply = (None, traceback.format_exc())
        channel.sendall(pickle.dumps(reply))
        os._exit(0)
    finally:
        os._exit(1)


def _confine(budget: Budget) -> None:
    gc.disable()  # a collection would copy the pages that are shared with the worker
    signal.set_wakeup_fd(-1)  # or the worker would take this process's signals for its own
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the key
    signal.setitimer(signal.ITIMER_PROF, budget.cpu_seconds)
    if sys.platform == "linux":
        inherited = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (inherited + budget.memory_bytes,) * 2)
