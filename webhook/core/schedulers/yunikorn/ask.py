"""The ask annotations."""

import json

from webhook.core.model.gang import Gang
from webhook.core.schedulers.yunikorn import keys

_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False).encode


def ask_annotations(gang: Gang | None) -> dict[str, str]:
    """What a pod of this gang carries, the most important first."""
    if gang is None or gang.ask is None:
        return {}
    return {
        keys.PLACEHOLDER_ASK: _compact(gang.ask),
        keys.TASK_GROUP_ASKS: _compact({group.name: group.ask() for group in gang.declaration.groups}),
    }
