from collections.abc import Iterable, Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain, plural
from webhook.core.model.charges import charges_in_upgrade, charges_of
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import resource_quotas
from webhook.core.model.queue_assignment import Limit
from webhook.core.model.rollouts import Rollout, Upgrade
from webhook.core.model.scheduler_name import is_bypassed
from webhook.core.rules.rule import Rule

_RECREATE = "strategy.type: Recreate"


def check(gang: Gang, context: Context) -> Iterable[Problem]:
    rollout = gang.workload.rollout
    if rollout is None:
        return ()
    return _upgrade(gang, rollout, context) if isinstance(rollout, Upgrade) else _rolling(gang, rollout, context)


def _upgrade(gang: Gang, upgrade: Upgrade, context: Context) -> Iterator[Problem]:
    # A gang that does not fit once has a finding of its own.
    if gang.reserved is None or gang.is_shadowed or any(charge.is_over for charge in charges_of(gang, context)):
        return
    for charge in [each for each in charges_in_upgrade(gang, context, upgrade.keeps_replicas) if each.is_over][:1]:
        limit = charge.limit
        text = f"an upgrade runs a second gang beside the first, over {limit.name} ({limit.excess(charge.amounts)})"
        remediation = f"Raise that limit, or {upgrade.otherwise}"
        yield Problem(gang.paths[0], text, remediation, doubtful=True, outcome="it would hang")


def _rolling(gang: Gang, rollout: Rollout, context: Context) -> Iterator[Problem]:
    minimum = gang.minimum
    if minimum is None or is_bypassed(gang):
        return
    needed = minimum.value or 0
    if needed < 2 or gang.members[0].replicas == 0:
        return
    said = f"{plain(minimum.field)} is {needed}"
    outcome = "the next update would hang"
    full = _limit_in_the_way(gang, rollout, needed, context)
    created = rollout.surge + rollout.unavailable
    surging = f"Set maxSurge: 100%, or use {_RECREATE}"
    repair = fix("set", (*rollout.path, "maxSurge"), "100%")
    if created < needed:
        text = f"{said}, but a rolling update creates only {plural(created, 'new pod')} before any runs"
        if full:
            yield Problem(gang.paths[0], text, f"Use {_RECREATE}", outcome=outcome)
        else:
            yield Problem(gang.paths[0], text, surging, repair, outcome=outcome)
    elif full:
        text = f"{said}, but {full.name} cannot hold that many new pods beside the old ones"
        yield Problem(gang.paths[0], text, f"Use {_RECREATE}, or raise that limit", outcome=outcome)
    elif not rollout.surge:
        text = f"with no surge the new ReplicaSet starts empty, and {gang.gang_api.title} may delete its PodGroup"
        yield Problem((*rollout.path, "maxSurge"), f"{text}; an update could hang", surging, repair, doubtful=True)


def _limit_in_the_way(gang: Gang, rollout: Rollout, needed: int, context: Context) -> Limit | None:
    """A limit that has room for the new gang, but not together with the old pods that must stay."""
    assignment, pod_set = gang.assignment, gang.members[0]
    pods = max((pod_set.replicas or 0) - rollout.unavailable, 0) + needed
    both = {name: amount * pods for name, amount in (pod_set.request or {}).items()}
    limits = [limit for limit in assignment.limits if not limit.doubt] if assignment else []
    quotas = resource_quotas(gang, context)
    limits += [each.limit for each in quotas if not each.counts_limits and each.counts_pod(pod_set, context)]
    return next((limit for limit in limits if limit.overrun(both) and not limit.overrun(gang.ask or {})), None)


RULE: Rule = Rule(
    name="rollout-deadlock",
    severity="warning",
    summary="The first rollout works, but a rolling update or an upgrade would hang.",
    why="""Each ReplicaSet of a Deployment is a gang of its own. An update creates only maxSurge plus maxUnavailable
    new pods until those run, so it hangs if the minimum is higher. It also hangs if the queue or a ResourceQuota
    cannot hold the new gang beside the old pods. With `maxSurge: 0`, Volcano sometimes deletes the new PodGroup.
    The upgrade of a RayService needs room for two clusters.""",
    example='# group-min-member is "4"\nreplicas: 4',
    instead="replicas: 4\nstrategy: {rollingUpdate: {maxSurge: 100%}}",
    covers=lambda gang_api: gang_api.has_amounts and not gang_api.creates_all_pods,
    on_gang=check,
)
