"""The only place that reads the words of YuniKorn's events."""

from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS
from webhook.diagnosis.causes.table import QUEUE_FULL, TIMED_OUT, USER_LIMIT, CauseType, of_rule
from webhook.diagnosis.snapshot.objects import ClusterEvent

GANG_EVENT = "GangScheduling"  # the reason of the events that have the actions below
RESERVING = "CreatingPlaceholders"
ALLOCATED = "PlaceholderAllocated"
COMPLETE = "GangReservationComplete"
MATCHED = "TaskGroupMatch"  # a real pod was submitted for scheduling
UNREADABLE_GROUPS = "TaskGroupsError"
PLACEHOLDER_REFUSED = "PlaceholderCreateFailed"
GAVE_UP = "GangSchedulingFailed"  # a Soft gang timed out
PLACEHOLDER_EXPIRED = "PlaceholderTimeOut"

_STEPS = (RESERVING, ALLOCATED, COMPLETE, PLACEHOLDER_REFUSED, GAVE_UP)
_FAILURES = dict(zip(FAILURE_REASONS, (of_rule("queue-rejects-gang"), TIMED_OUT), strict=True))
_SHORTAGES = {"exceeds the available user quota": USER_LIMIT, "does not fit in queue": QUEUE_FULL}


def application_in(message: str) -> str:
    return message.split(" ")[1] if message.startswith("Application ") else ""


def failure_in(event: ClusterEvent) -> CauseType | None:
    found = (cause for reason, cause in _FAILURES.items() if reason in event.message)
    return next(found, None) if event.reason == "ApplicationFailed" else None


def shortage_in(message: str) -> CauseType | None:
    return next((cause for words, cause in _SHORTAGES.items() if words in message), None)


def step_of(event: ClusterEvent) -> int:
    """Orders an application's events within one second. It is -1 for one that shows no step, or gives no reason."""
    return len(_STEPS) if failure_in(event) else _STEPS.index(event.action) if event.action in _STEPS else -1
