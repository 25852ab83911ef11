from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import closest, plain, plural
from webhook.core.k8s import names
from webhook.core.k8s.resources import Resources, add, kubernetes_name, spell, spell_enough
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    groups = [group for group in gang.declaration.groups if group.is_total and group.amounts]
    requested = _requested(gang) if groups and gang.ask else None
    if requested is None:
        return
    pods, outcome = plural(requested["pods"], "pod"), "the gang would wait for room that it never uses"
    for group in groups:
        for resource, minimum in group.size.items():
            amount, needed = group.amount_of(resource), requested.get(resource, 0)
            if amount is None or minimum <= 2 * needed or resource == "pods":
                continue
            name = plain(kubernetes_name(resource))
            stated = f"minResources has {name} {spell(resource, minimum)}"
            if needed:
                fact = f"{stated}, but the gang's {pods} would request {spell(resource, needed)} in all"
                remediation = f"Set it to {spell_enough(resource, needed)}"
            elif names.is_extended_resource(resource):  # a LimitRange may still give the pods cpu or memory
                fact, meant = f"{stated}, which none of the gang's pods requests", closest(resource, requested, 0.8)
                remediation = f"Write {plain(meant)}" if meant else "Request it in the pods, or remove it here"
            else:
                continue
            yield gang.anchor(Problem(amount.path, fact, remediation, outcome=outcome))


def _requested(gang: Gang) -> Resources | None:
    """By all of its pods, also those above the minimum. None where there may be more pods, or larger ones."""
    # A controller that made the PodGroup may know of pods that are still to come.
    if gang.gang_api.is_object and gang.subject.is_owned:
        return None
    requested: Resources = {}
    for pod_set in gang.members:
        has_unseen_pods = pod_set.subject.joins_owner or (pod_set.starts_others and pod_set.subject.is_pod)
        if pod_set.replicas is None or pod_set.request is None or not pod_set.sized or has_unseen_pods:
            return None
        add(requested, pod_set.request | {"pods": 1}, pod_set.replicas)
    return requested if requested.get("pods", 0) >= max(gang.declaration.ask.get("pods", 0), 1) else None


RULE: Rule = Rule(
    name="oversized-minimum",
    severity="warning",
    summary="A PodGroup's minResources is over twice what its pods request, or names a device that they do not.",
    why="""Volcano and the coscheduling plugin start no pod until minResources is free, whatever the pods need. The
    usual cause is a lost unit or a misspelt device. The rule needs the PodGroup together with its workloads, so the
    webhook can check it only where one object holds both.""",
    example='# 4 pods request cpu: 500m each\nminResources: {cpu: "2000"}',
    instead='minResources: {cpu: "2"}',
    covers=lambda gang_api: gang_api.has_amounts and not gang_api.has_placeholders,
    on_gang=check,
)
