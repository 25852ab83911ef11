"""A controller retries, so the pods of one run may have met YuniKorn several times. Only the last time counts."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from webhook.core.schedulers.yunikorn.application import FAILURE_REASONS, live_until
from webhook.diagnosis.snapshot.objects import Pod
from webhook.diagnosis.yunikorn.applications import Run


class LatestAttempt(NamedTuple):
    pods: Sequence[Pod]  # oldest first
    failed_pods: Sequence[Pod]  # those that YuniKorn failed, in this attempt or an earlier one
    has_failed: bool


def last_attempt(run: Run) -> LatestAttempt:
    failed_pods = [pod for pod in run.pods if pod.reason in FAILURE_REASONS]
    others = [pod for pod in run.pods if pod.reason not in FAILURE_REASONS]
    # YuniKorn fails the pods one at a time, so some may still be pending.
    if not others or (
        failed_pods and not run.placeholders and not any(_outlives(pod, failed_pods[-1]) for pod in others)
    ):
        return LatestAttempt(failed_pods, failed_pods, True)
    start = _last_start(others, run)
    return LatestAttempt([pod for pod in others if pod.is_live or pod.created >= start], failed_pods, False)


def _outlives(pod: Pod, failed: Pod) -> bool:
    return pod.occupies_node or pod.created > failed.created


def _last_start(pods: Sequence[Pod], run: Run) -> float:
    """The application starts anew with a pod that comes after it has expired, or that owns placeholders."""
    originators = {pod.owner for pod in run.placeholders}
    start = expiry = -inf
    for pod in pods:
        if pod.created > expiry or pod.ref in originators:
            start = pod.created
        expiry = max(expiry, live_until(pod.ended))
    return start
