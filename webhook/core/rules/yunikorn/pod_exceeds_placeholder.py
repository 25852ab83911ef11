from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import mapping
from webhook.core.base.text import plain
from webhook.core.k8s.pods import pod_request
from webhook.core.k8s.resources import kubernetes_name, spell, spell_enough
from webhook.core.model.admitted import placeholder_request
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Demand, Gang
from webhook.core.model.namespace_limits import unstated
from webhook.core.rules.declaration.suspicious_unit import is_suspicious
from webhook.core.rules.rule import Rule
from webhook.core.rules.yunikorn.invalid_placeholder import meant_resource
from webhook.core.schedulers.yunikorn import keys


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    for group in gang.declaration.groups:
        demand = gang.demands.get(group.name)
        if demand is None or not group.name or type(group.fields.get("minResource")) is not list:
            continue
        size = placeholder_request(group, gang.subject, context)
        # Where a quota refuses the placeholders for omitting a resource, exceeds-quota reports that instead.
        refused = unstated(group, gang, context) if context.quotas and gang.new_reservation else ()
        for resource, needed in demand.largest.items():
            reserved = size.get(resource, 0)
            if (
                needed > reserved
                and resource != "pods"
                and resource not in refused
                and _is_plainly_short(group, resource)
            ):
                name, enough = kubernetes_name(resource), spell_enough(resource, needed)
                has = spell(resource, reserved) if resource in size else "none"
                has += " by a LimitRange's default" if resource in size and resource not in group.size else ""
                text = (
                    f"{demand.largest_in(resource).label} requests {plain(name)} {spell(resource, needed)}"
                    f"{_growth(demand, resource)}, "
                    f"but {group.label} reserves {has}"
                )
                outcome = f"{gang.gang_api.title} would release the group's placeholders"
                path = (*group.path, "minResource", name)
                lead = "Write the task groups by hand, with" if gang.generated else "Set"
                remediation = f'{lead} "{plain(name)}": "{enough}"'
                if gang.workload.is_derivable and keys.DERIVED not in gang.declarers[0].annotations:
                    remediation += f", or replace the task groups with {keys.GANG}: {keys.AUTO}"
                repair = fix("set" if name in group.by_name else "add", path, enough)
                yield gang.anchor(
                    Problem(
                        path, text, remediation, repair, member=demand.largest_in(resource).subject, outcome=outcome
                    )
                )


def _growth(demand: Demand, resource: str) -> str:
    """The words for a request that is more than the containers state."""
    pod_set = demand.largest_in(resource)
    if (pod_request(pod_set.spec) or {}).get(resource, 0) < demand.largest[resource]:
        return " with a LimitRange's defaults"
    return " with its overhead" if kubernetes_name(resource) in mapping(pod_set.spec.get("overhead")) else ""


def _is_plainly_short(group: Group, resource: str) -> bool:
    """False where the amount is unknown, or where another rule names the real mistake."""
    if resource == "vcore" and resource in group.by_name:
        return False
    amount = group.amount_of(resource)
    if any(meant_resource(each.name) == kubernetes_name(resource) for each in group.amounts):
        return False
    if amount is None:
        return not any(each.is_template and "$_" in each.name for each in group.amounts)
    return amount.nanos is not None and amount.nanos >= 0 and not is_suspicious(amount)


RULE: Rule = Rule(
    name="pod-exceeds-placeholder",
    severity="warning",
    summary="The real pod requests more than its group reserves.",
    why="""If a pod is larger than its placeholder in any resource, YuniKorn releases all the placeholders of that
    group, and the reservation is lost. A resource that the group leaves out counts as 0. A Spark pod requests its
    memory plus overhead, so a Python executor with `memory: 2g` needs 2867Mi. A LimitRange's defaults apply to each
    container and to the placeholder, but a RuntimeClass's overhead applies only to the real pod.""",
    example='# the pod requests memory: 2867Mi\n"minResource": {"cpu": "1", "memory": "2Gi"}',
    instead='"minResource": {"cpu": "1", "memory": "2867Mi"}',
    on_gang=check,
)
