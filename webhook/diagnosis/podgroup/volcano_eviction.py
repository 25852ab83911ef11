"""Why a higher priority or a deserved share does not take the room back. It predicts no victims."""

from collections.abc import Iterator

from webhook.core.base.text import plain
from webhook.core.schedulers.volcano.configuration import PREEMPT, PROPORTION, RECLAIM, SchedulerConfig
from webhook.diagnosis.causes.cause import Contention
from webhook.diagnosis.podgroup.volcano_ledger import Ledger, VolcanoPodGroup


def why_nothing_is_evicted(
    group: VolcanoPodGroup, is_admitted: bool, contention: Contention, ledger: Ledger, config: SchedulerConfig | None
) -> Iterator[str]:
    """Each clause is about the largest holder that the gang's author would expect to make way."""
    holders = [found for each in contention.holders if (found := ledger.running_by_holder.get(each.ref))]
    if lower := next((each for each in holders if each.priority < group.priority), None):
        apart = "Volcano preempts only within a queue" if lower.queue != group.queue else ""
        if reason := _obstacle(PREEMPT, lower, is_admitted, config, apart):
            yield f"its higher priority does not help, as {reason}"
    resource, wanted = contention.uses[0].resource, contention.uses[0].wanted

    def unused(queue: str) -> float:
        is_dealt = config is not None and PROPORTION in config.allocating
        stated = ledger.queues[queue].deserved.get(resource, 0) if queue in ledger.queues else 0
        deserved = ledger.fair_shares(resource).get(queue, 0) if is_dealt else stated
        return deserved - ledger.book(queue).allocated.total.get(resource, 0)

    over = next((each for each in holders if each.queue != group.queue and unused(each.queue) < 0), None)
    if over and unused(group.queue) >= wanted:
        kept = "" if ledger.queues[over.queue].is_reclaimable else "that queue is not reclaimable"
        if reason := _obstacle(RECLAIM, over, is_admitted, config, kept):
            yield f"queue {plain(over.queue)} is over its deserved share, but {reason}"


def _obstacle(
    action: str, holder: VolcanoPodGroup, is_admitted: bool, config: SchedulerConfig | None, of_queues: str
) -> str:
    """Empty where the action may yet help, or where the objects do not show that it cannot."""
    if config and f"gang{action}" in config.actions:  # it evicts whole gangs, by other rules
        return ""
    if config and action not in config.actions:
        return f"{action} is not among Volcano's actions"
    if not is_admitted:
        return f"Volcano {action}s nothing for a group that it has not admitted"
    if not of_queues and config and action in config.shielded_from and len(holder.bound) <= holder.min_member:
        return f"{holder.holder.label} is at its minimum, where the gang plugin shields it from {action}"
    return of_queues
