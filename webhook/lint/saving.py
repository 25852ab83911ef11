"""Puts a fixed text in its file: whole or not at all, and with the same owner, group and mode."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from webhook.yamltext.source import Source

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")]


def save(before: Source, after: Source) -> None:
    """Goes through any symbolic link. Raises OSError."""
    target = os.path.realpath(before.name)
    if not os.path.isfile(target) or not os.access(target, os.W_OK):
        raise OSError("it is not a writable file")
    with open(target, "rb") as file:
        if file.read() != before.data:
            raise OSError("it changed while it was being checked")
    with _stop_deferred():
        try:
            _replace(target, after.data)
        except PermissionError:
            # A new file cannot be given to someone else, or made in a folder that is closed to us.
            try:
                _overwrite(target, after.data)
            except OSError:
                _overwrite(target, before.data)  # which needs no more room than the file has
                raise


@contextmanager
def _stop_deferred() -> Iterator[None]:
    received: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _: received.append(number)) for each in _STOP_SIGNALS}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in received:
            signal.raise_signal(number)


def _replace(target: str, data: bytes) -> None:
    descriptor, scratch = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".gangcheck-")
    try:
        with open(descriptor, "wb") as file:
            _copy_owner(target, scratch)
            shutil.copystat(target, scratch)  # with the access list, and before the write that sets the time
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(scratch, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)


def _copy_owner(target: str, scratch: str) -> None:
    wanted, present = ((status.st_uid, status.st_gid) for status in map(os.stat, (target, scratch)))
    try:
        if wanted != present:
            os.chown(scratch, *wanted)
    except OSError as error:  # EINVAL too, for an owner that a container does not map
        raise PermissionError(error.strerror) from None


def _overwrite(target: str, data: bytes) -> None:
    with open(target, "r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
