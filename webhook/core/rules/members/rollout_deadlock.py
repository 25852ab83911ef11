from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain, plural
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Limit
from webhook.core.model.minimums import Rollout
from webhook.core.model.namespace_limits import resource_quotas
from webhook.core.model.routing import is_bypassed
from webhook.core.rules.rule import Rule

_RECREATE = "strategy.type: Recreate"


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    rollout, minimum = gang.workload.rollout, gang.minimum
    if rollout is None or minimum is None or is_bypassed(gang):
        return
    needed = minimum.value or 0
    if needed < 2 or gang.members[0].replicas == 0:
        return
    said = f"{plain(minimum.field)} is {needed}"
    outcome = "the next update would hang"
    full = _limit_in_the_way(gang, rollout, needed, context)
    created = rollout.surge + rollout.unavailable
    if created < needed:
        text = f"{said}, but a rolling update creates only {plural(created, 'new pod')} before any runs; {outcome}"
        if full:
            yield Problem(gang.paths[0], text, f"Use {_RECREATE}")
        else:
            repair = fix("set", (*rollout.path, "maxSurge"), "100%")
            yield Problem(gang.paths[0], text, f"Set maxSurge: 100%, or use {_RECREATE}", repair)
    elif full:
        text = f"{said}, but {full.name} cannot hold that many new pods beside the old ones; {outcome}"
        yield Problem(gang.paths[0], text, f"Use {_RECREATE}, or raise that limit")


def _limit_in_the_way(gang: Gang, rollout: Rollout, needed: int, context: Context) -> Limit | None:
    """One that holds the gang, but not together with the old pods that must stay."""
    landing, pod_set = gang.landing, gang.members[0]
    pods = max((pod_set.replicas or 0) - rollout.unavailable, 0) + needed
    both = {name: amount * pods for name, amount in (pod_set.request or {}).items()}
    limits = [limit for limit in landing.limits if not limit.doubt] if landing else []
    limits += [quota.limit for quota in resource_quotas(gang, context) if not quota.counts_limits]
    return next((limit for limit in limits if limit.overrun(both) and not limit.overrun(gang.ask or {})), None)


RULE: Rule = Rule(
    name="rollout-deadlock",
    severity="warning",
    summary="A rolling update can never gather the minimum.",
    why="""Each ReplicaSet of a Deployment is a gang of its own. An update creates maxSurge (rounded up) plus
    maxUnavailable (rounded down) new pods, and no more until those run. The first rollout works, and the
    next one hangs. So does one whose queue or ResourceQuota cannot hold the new gang beside the old pods.""",
    example='# group-min-member is "4"\nreplicas: 4',
    instead="replicas: 4\nstrategy: {rollingUpdate: {maxSurge: 100%}}",
    covers=lambda form: form.is_annotation and not form.has_placeholders,
    on_gang=check,
)
