"""The verdicts on new pods, kept for the other pods of their gang and for its later runs."""

import re
from collections.abc import Hashable
from typing import Final

from webhook.admission.joined_application import declared_characters
from webhook.admission.verdict import ReviewVerdict
from webhook.core.base.cache import Cache
from webhook.core.base.shapes import Json
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.live_applications import Live
from webhook.core.schedulers.yunikorn.pods import written_app_id

Verdicts = Cache[Hashable, tuple[ReviewVerdict, Live | None]]

_ID_KEYS: Final = (keys.APP_ID, *keys.APP_ID_LABELS)
# Valid wherever YuniKorn puts it, and none of the ids that it generates.
_PLAIN_ID: Final = re.compile(r"(?!yunikorn-)[a-z0-9][-a-z0-9]{0,61}[a-z0-9]")


def no_verdicts() -> Verdicts:
    return Cache(8 * 1024 * 1024, 256)


def remember(cache: Verdicts, key: Hashable, key_size: int, verdict: ReviewVerdict, basis: Live | None) -> None:
    cache.put(key, (verdict, basis), 1024 + key_size + verdict.weight + (declared_characters(basis) if basis else 0))


def interchangeable_id(labels: Json, annotations: Json, view: bytes) -> str:
    """The pod's application id, if no rule can tell it from another such id. Otherwise empty.

    It must stand nowhere else in the pod's projection, as it would in a selector.
    """
    app_id = written_app_id(labels, annotations)
    if not _PLAIN_ID.fullmatch(app_id) or app_id.endswith(keys.UNIQUE_ID_SUFFIX):
        return ""
    places = int(annotations.get(keys.APP_ID) == app_id)
    for key in _ID_KEYS:
        places += labels.get(key) == app_id
    return app_id if view.count(app_id.encode()) == places else ""
