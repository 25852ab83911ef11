"""Keeps the service's copy of the cluster's queues and limits current."""

import logging
import threading
from functools import partial

from webhook.cluster.api import ApiError
from webhook.cluster.mirror import Mirror
from webhook.core.k8s.names import is_namespace
from webhook.core.model.context import Context
from webhook.server.fresh_read import FreshRead
from webhook.server.service import Service

log = logging.getLogger("gangcheck")

# A replica without its watches still checks most things, which is better than no replica.
FIRST_READING_SECONDS = 30


def follow(mirror: Mirror, service: Service) -> None:
    logged = dict(mirror.conditions)

    def on_change(changed: Mirror) -> None:
        service.reviewer.set_context(changed.context)
        for source, (condition, cause) in changed.conditions.items():
            service.metrics.cluster_data.labels(source).state(condition)
            if logged[source] != (condition, cause):
                logged[source] = (condition, cause)
                fields = {"source": source, "state": condition, "cause": cause}
                log.log(
                    logging.WARNING if changed.is_amiss(source) else logging.INFO,
                    "cluster data",
                    extra={"fields": fields},
                )
        if not changed.stale_sources():
            service.awaits_watches = False

    def stop_waiting() -> None:
        if service.awaits_watches:
            log.warning("no longer waiting for cluster data", extra={"fields": {"sources": mirror.stale_sources()}})
            service.awaits_watches = False

    service.fresh_read = FreshRead(partial(_read_ahead, mirror))
    service.awaits_watches = True
    timer = threading.Timer(FIRST_READING_SECONDS, stop_waiting)
    timer.daemon = True
    timer.start()
    mirror.follow(on_change)


def _read_ahead(mirror: Mirror, namespace: str) -> Context | None:
    try:
        return mirror.read_ahead(namespace) if is_namespace(namespace) else None  # it becomes a path
    except Exception as error:  # a 500 in place of the denial would admit under the webhooks that fail open
        cause = str(error) if isinstance(error, ApiError) else type(error).__name__
        log.warning("a denial rests on the watches alone", extra={"fields": {"cause": cause}})
        return None
