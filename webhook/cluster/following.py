"""List, watch, and list again after any failure."""

import logging
import threading
import time
from collections.abc import Callable

from webhook.cluster.api import ApiError

log = logging.getLogger("gangcheck")

_RETRY_SECONDS = 1
_RETRY_REFUSED_SECONDS = 10


def keep_following(
    name: str, read: Callable[[], str], watch: Callable[[str], str], fail: Callable[[ApiError], None]
) -> None:
    """In a thread. `read` and `watch` each return the version to go on from."""

    def follow() -> None:
        version = read()
        while True:
            started = time.monotonic()
            version = watch(version)
            if time.monotonic() - started < _RETRY_SECONDS:
                raise ApiError(0, "the API server ends each watch at once")

    def run() -> None:
        while True:
            try:
                follow()
            except ApiError as error:
                fail(error)
                if error.status != 410:
                    time.sleep(_RETRY_REFUSED_SECONDS if error.status in (403, 404) else _RETRY_SECONDS)
            except Exception as error:  # a thread that died would leave old data in force
                log.exception("watch failed")
                fail(ApiError(0, type(error).__name__))
                time.sleep(_RETRY_REFUSED_SECONDS)

    threading.Thread(target=run, name=f"watch-{name}", daemon=True).start()
