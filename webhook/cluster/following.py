"""List, watch, and list again after any failure."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

from webhook.cluster.api import ApiError

log = logging.getLogger("gangcheck")

_RETRY_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 10

Condition = Literal["usable", "absent", "unreadable", "stale"]


def condition_after(error: ApiError | None) -> tuple[Condition, str]:
    """What has become of a source, and why."""
    if error is None:
        return "usable", ""
    return "absent" if error.status == 404 else "unreadable" if error.status == 403 else "stale", str(error)


def keep_following(
    name: str,
    read: Callable[[], str],
    watch: Callable[[str], str],
    fail: Callable[[ApiError], None],
    *,
    is_urgent: bool = True,
) -> None:
    """In a thread. `read` and `watch` each return the version to go on from.

    With `is_urgent`, it does not back off from an API server that gives no list.
    """

    def follow(version: str) -> None:
        while True:
            started = time.monotonic()
            version = watch(version)
            if time.monotonic() - started < _RETRY_SECONDS:
                raise ApiError(0, "the API server ends each watch at once")

    def run() -> None:
        backoff = 0  # lists cost the API server much, so those that lead to no lasting watch grow rarer
        while True:
            listed_at = None
            try:
                version = read()
                listed_at = time.monotonic()
                follow(version)
            except ApiError as error:
                fail(error)
                if error.status in (403, 404):
                    time.sleep(_LONGEST_PAUSE_SECONDS)
                elif is_urgent and listed_at is None and error.status != 410:
                    time.sleep(_RETRY_SECONDS)
                else:
                    if listed_at is not None and time.monotonic() - listed_at >= _LONGEST_PAUSE_SECONDS:
                        backoff = 0
                    pause = backoff if error.status == 410 else max(backoff, _RETRY_SECONDS)
                    time.sleep(pause)
                    backoff = min(2 * pause or _RETRY_SECONDS, _LONGEST_PAUSE_SECONDS)
            except Exception as error:  # a thread that died would leave old data in force
                log.exception("watch failed")
                fail(ApiError(0, type(error).__name__))
                time.sleep(_LONGEST_PAUSE_SECONDS)

    threading.Thread(target=run, name=f"watch-{name}", daemon=True).start()
