"""A controller retries, so the pods of one run may have met YuniKorn several times. Only the last time counts."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, LINGER_SECONDS
from webhook.diagnosis.applications import Run
from webhook.diagnosis.facts import Pod


class Attempt(NamedTuple):
    pods: Sequence[Pod]  # oldest first
    given_up: Sequence[Pod]  # those that YuniKorn failed, in this attempt or an earlier one
    has_failed: bool


def last_attempt(run: Run) -> Attempt:
    given_up = [pod for pod in run.pods if pod.reason in FAILURE_REASONS]
    others = [pod for pod in run.pods if pod.reason not in FAILURE_REASONS]
    # YuniKorn fails the pods one at a time, so some may still be pending.
    if not others or (given_up and not run.placeholders and not any(_outlives(pod, given_up[-1]) for pod in others)):
        return Attempt(given_up, given_up, True)
    start = _last_start(others, run)
    return Attempt([pod for pod in others if pod.is_live or pod.created >= start], given_up, False)


def _outlives(pod: Pod, given_up: Pod) -> bool:
    return pod.holds_room or pod.created > given_up.created


def _last_start(pods: Sequence[Pod], run: Run) -> float:
    """A pod that finds the id fresh, or that placeholders were made for, starts the application anew."""
    originators = {pod.owner for pod in run.placeholders}
    start = live_until = float("-inf")
    for pod in pods:
        if pod.created > live_until or pod.ref in originators:
            start = pod.created
        live_until = max(live_until, float("inf") if pod.ended is None else pod.ended + LINGER_SECONDS)
    return start
