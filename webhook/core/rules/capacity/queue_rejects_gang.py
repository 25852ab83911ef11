from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.k8s.resources import Resources, exceeded
from webhook.core.model import keys
from webhook.core.model.context import Context
from webhook.core.model.declaration import TASK_GROUPS, VOLCANO_FORMS
from webhook.core.model.fit import shrink_advice
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Landing
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if gang.fit is None or (ask := gang.new_reservation) is None:
        return
    problems = []
    # Where the user is unknown there are several ways it could go, and all must end badly.
    for landing in gang.fit.landings:
        if not landing.refusal and not any(exceeded(ask, limit.maxima) for limit in landing.limits):
            return
        problems.append(_problem(gang, ask, landing))
    if problems:
        yield problems[0]._replace(doubtful=any(problem.doubtful for problem in problems))


def _problem(gang: Gang, ask: Resources, landing: Landing) -> Problem:
    is_yunikorn = gang.declaration.form is TASK_GROUPS
    outcome = (
        "YuniKorn would reject the application and fail its pods"
        if is_yunikorn
        else "Volcano would never start the gang"
    )
    if landing.refusal:
        reason, mend = landing.refusal
        path = (
            gang.declarers[0].path_of_setting(keys.QUEUE, keys.QUEUE_LABEL)
            if is_yunikorn
            else (*gang.paths[0], "queue")
        )
        return Problem(path, f"{reason}; {outcome}", mend)
    limit = min((each for each in landing.limits if each.excess(ask)), key=lambda each: each.doubt)
    unless = f", unless {limit.doubt} say otherwise" if limit.doubt else ""
    text = f"the ask is over the maximum of {limit.name} ({limit.excess(ask)}); {outcome}{unless}"
    mend = shrink_advice(gang, list(landing.limits), "use a larger queue")
    return Problem(gang.paths[0], text, mend, doubtful=bool(limit.doubt))


RULE = Rule(
    name="queue-rejects-gang",
    severity="error",
    summary="The gang has no usable queue, its queue is not FIFO, or its ask is over the queue's maximum.",
    why="""YuniKorn fails every pod of such an application, and Volcano leaves the gang pending for good.
    A resource that the queue does not name is unlimited, and one set to 0 is forbidden. Usage and
    cluster size play no part. Where the limit may be lifted by something unseen, this is a warning.""",
    example='# root.ml has max: {vcore: 16}\n{"name": "workers", "minMember": 8, "minResource": {"cpu": "4"}}',
    instead='{"name": "workers", "minMember": 4, "minResource": {"cpu": "4"}}',
    covers=(TASK_GROUPS, *VOLCANO_FORMS),
    on_gang=check,
)
