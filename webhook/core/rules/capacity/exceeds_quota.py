from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem, setting
from webhook.core.base.text import plural
from webhook.core.k8s.resources import Resources, describe, kubernetes_name, spell_enough
from webhook.core.model.charges import Charge, charges_of
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.headroom import shrinking
from webhook.core.model.namespace_limits import unstated
from webhook.core.rules.rule import Rule, every_api


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if not _has_limits(gang, context) or (ask := gang.new_reservation) is None or not _is_first(gang):
        return
    yield from _unstated(gang, context)
    charges = charges_of(gang, context)
    # An ask that is over a queue's maximum is reported by queue-rejects-gang.
    passed = [
        charge for charge in charges if charge.is_over and not (charge.limit.rejects and charge.limit.overrun(ask))
    ]
    if passed:
        yield _too_large(gang, passed, charges)


def _has_limits(gang: Gang, context: Context) -> bool:
    """Whether any limit applies beside a queue's maximum on the declared ask, which another rule checks."""
    if gang.subject.namespace_key in context.quotas or gang.subject.namespace_key in context.limit_ranges:
        return True
    return any(not limit.rejects for assignment in gang.assignments or () for limit in assignment.limits)


def _is_first(gang: Gang) -> bool:
    """Several objects may repeat one application's declaration. Only the first is charged for it."""
    first = next(iter(gang.demands.values()), None)
    return first is None or first.pod_sets[0].subject is gang.subject


def _unstated(gang: Gang, context: Context) -> Iterator[Problem]:
    for group in gang.declaration.groups:
        demand = gang.demands.get(group.name)
        for resource, quota in unstated(group, gang, context).items():
            name, needed = kubernetes_name(resource), demand.largest.get(resource) if demand else None
            text = f"{group.label} has no {name}, which every pod must state under {quota.name}"
            outcome = gang.gang_api.outcomes.over_quota
            path, enough = (*group.path, "minResource", name), spell_enough(resource, needed) if needed else None
            remediation = f'Set "{name}": "{enough}"' if enough else f"Add {name} to minResource, and to the pods"
            overrun = Overrun((gang.app_id, group.name, resource), {})
            yield gang.anchor(
                Problem(
                    path,
                    text,
                    remediation,
                    setting(path, enough),
                    overrun=overrun,
                    outcome=outcome,
                )
            )


def _too_large(gang: Gang, passed: list[Charge], charges: list[Charge]) -> Problem:
    charge = max(passed, key=lambda each: (bool(each.limit.overrun(each.at_outset or {})), _fullness(each)))
    limit, others = charge.limit, len(passed) - 1
    counted, outcome = _words(gang, charge)
    more = f" and {plural(others, 'more limit')}" if others else ""
    text = f"{counted} over {limit.name} ({limit.excess(charge.amounts)}){more}"
    needed: Resources = {name: charge.amounts[name] for name in limit.overrun(charge.amounts)}
    raised = "Raise each" if others else f"Raise it to {describe(needed, 2)}"
    amounts = {key: over for each in passed for key, over in each.limit.keyed_overrun(each.amounts).items()}
    remediation = f"{raised}, or {shrinking(gang, charges) or 'ask for less'}"
    is_doubtful = all(each.limit.doubt for each in passed)
    problem = Problem(
        gang.paths[0], text, remediation, doubtful=is_doubtful, overrun=Overrun(gang.app_id, amounts), outcome=outcome
    )
    if limit.overrun(charge.at_outset or {}) and _is_new_automatic_gang(gang):
        return problem._replace(remediation=f"{remediation}, or run it without a gang", is_fatal=True)
    return problem


def _is_new_automatic_gang(gang: Gang) -> bool:
    """What a controller makes is left out, since its workload may have been admitted long before."""
    workload, subject = gang.workload, gang.subject
    return bool(gang.generated) and workload.is_derivable and not (subject.is_owned or workload.has_started)


def _fullness(charge: Charge) -> int:
    """In percent, of its fullest resource."""
    return max(100 * charge.amounts.get(name, 0) // (most or 1) for name, most in charge.limit.maxima.items())


def _words(gang: Gang, charge: Charge) -> tuple[str, str]:
    """What is counted, and what would come of it."""
    gang_api = gang.gang_api
    if charge.at_outset is None:
        counted = "the ask is" if charge.amounts == gang.ask else "with a LimitRange's defaults, the placeholders are"
        return counted, "the gang could never be complete"
    if not gang_api.has_placeholders:
        return (
            "all the replicas together are" if gang_api.creates_all_pods else "the minimum is",
            gang_api.outcomes.over_quota,
        )
    if charge.only == "pods":
        return "the pods are", "some of them would be refused"
    is_lost = charge.limit.overrun(charge.at_outset)
    outcome = (
        gang_api.outcomes.over_quota if is_lost else "later pods would be refused while placeholders hold the quota"
    )
    return "the placeholders are" if charge.only else "placeholders and pods together are", outcome


RULE: Rule = Rule(
    name="exceeds-quota",
    severity="warning",
    summary="The gang's pods are over a ResourceQuota, or its ask is over a YuniKorn user or group limit.",
    why="""A ResourceQuota counts YuniKorn's placeholders and the waiting real pods together, so a gang needs
    about twice its ask. It also refuses a placeholder that omits the cpu or memory which it names. One
    refused placeholder drops the gang at once, even if Hard. A Volcano Job creates all its replicas,
    whatever its minimum, and is terminated if it cannot. Under a user or group limit the gang gets part
    of its members and times out. Present usage is not counted. A quota with scopes counts only the
    pods and placeholders that are sure to meet them. For an automatic gang that the quota could never
    hold beside its placeholders, this is an error unless you set the rule's severity. A quota that names
    cpu or memory, or their limits, also refuses every container that does not state them.""",
    example='# the quota has pods: 10, and the Job parallelism: 8\n{"name": "workers", "minMember": 8, ...}',
    instead='# the Job has parallelism: 5\n{"name": "workers", "minMember": 5, ...}',
    covers=every_api,
    reads_cluster=True,
    on_gang=check,
)
