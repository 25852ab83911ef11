"""Keeps the worker's certificate current, in the background."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from webhook.pki.keeper import ConflictError, Keeper
from webhook.server.service import Service
from webhook.server.tls import Tls

log = logging.getLogger("gangcheck")

_INTERVAL_SECONDS = 2
_MOST_STEPS = 10


def keep_certificate(job: Callable[[], None], service: Service) -> None:
    """A failure leaves the present certificate in use, and is logged once until its cause changes."""

    def run() -> None:
        last = ""
        while True:
            try:
                job()
                last = ""
            except Exception as error:  # this thread must outlive any failure
                service.metrics.certificate_failures.inc()
                if type(error).__name__ + str(error)[:40] != last:
                    last = type(error).__name__ + str(error)[:40]
                    log.warning("keeping the present certificate", extra={"fields": {"cause": str(error)}})
            time.sleep(_INTERVAL_SECONDS)

    threading.Thread(target=run, name="certificates", daemon=True).start()


def load_files(tls: Tls, cert: str, key: str) -> None:
    tls.use(Path(cert).read_bytes() + b"\n" + Path(key).read_bytes())


def reconcile(keeper: Keeper) -> None:
    for _ in range(_MOST_STEPS):
        try:
            step = keeper.step(time.time())
        except ConflictError:
            continue
        if step is None:
            return
        log.info(step.value)
