"""YuniKorn's part of the context: its configuration, and its live applications."""

from typing import Any, Final, NamedTuple

from webhook.core.base.records import changed
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn.live_applications import Live
from webhook.core.schedulers.yunikorn.queues import QueueConfig


class YuniKornContext(NamedTuple):
    queues: QueueConfig | None = None
    gangs_disabled: bool = False  # service.disableGangScheduling
    unique_app_ids: bool = False  # generateUniqueAppId: a pod with no id is an application of its own
    queue_folders: tuple[tuple[str, ...], ...] = ()  # if any, the queues may be only for the gangs in or below these
    queues_are_stale: bool = False  # they are as last read, and good for a warning at most
    queues_are_refused: bool = False  # the ConfigMap is invalid: `queues` are the last good ones, if any
    live: Live | None = None  # only in the webhook, for the object under review


_UNKNOWN: Final = YuniKornContext()


def yunikorn_in(context: Context) -> YuniKornContext:
    known: YuniKornContext = context.per_scheduler.get("yunikorn", _UNKNOWN)
    return known


def with_yunikorn(context: Context, **fields: Any) -> Context:
    return context.keeping("yunikorn", changed(yunikorn_in(context), **fields))
