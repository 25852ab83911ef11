"""A gang that would start only because it comes before another one in the files."""

from collections.abc import Sequence

from webhook.diagnosis.causes.table import FAIR_SHARE
from webhook.diagnosis.snapshot.objects import Ref
from webhook.plan.answers import Forecast


def with_rivals(answers: Sequence[tuple[Ref, Forecast]]) -> list[Forecast]:
    """Each answer comes with the owner of its gang's pods."""
    # One waiting gang stands for all that lack the same room from the same queue.
    waiting: dict[object, tuple[Ref, Forecast]] = {}
    for owner, each in answers:
        if each.verdict == "wait" and each.cause:
            contention = each.cause.contention
            room = contention and (id(contention.by_holder), contention.uses[0].resource)
            waiting.setdefault((each.scheduler, each.queue, each.cause.type, room), (owner, each))
    return [
        _marked(
            each, [later for other, later in waiting.values() if other != owner and _is_kept_out(later, owner, each)]
        )
        if each.verdict == "start"
        else each
        for owner, each in answers
    ]


def _is_kept_out(later: Forecast, owner: Ref, started: Forecast) -> bool:
    contention = later.cause and later.cause.contention
    if later.cause and later.cause.type is FAIR_SHARE:
        return started.scheduler == later.scheduler
    return bool(contention and any(contention.by_holder.get(owner, {}).get(use.resource) for use in contention.uses))


def _marked(forecast: Forecast, rivals: Sequence[Forecast]) -> Forecast:
    """Gangs of one queue take turns. Those of different queues may each get a part, or a share that is too small."""
    for rival in rivals:
        if (rival.scheduler, rival.queue) != (forecast.scheduler, forecast.queue):
            question = (
                f"whether it comes before {rival.subject.label}: they compete from different queues, "
                "and may block each other if they are applied together"
            )
            return forecast._replace(verdict="open", starting=0, left_open=[question])
    notes = [
        f"it competes with {rival.subject.label}, which may come first if they are applied together"
        for rival in rivals[:1]
    ]
    return forecast._replace(notes=[*forecast.notes, *notes])
