"""Keeps the service on the cluster's present queues and limits."""

import logging
import threading

from webhook.cluster.mirror import Mirror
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

    service.is_watching = service.awaits_watches = True
    timer = threading.Timer(FIRST_READING_SECONDS, stop_waiting)
    timer.daemon = True
    timer.start()
    mirror.follow(on_change)
