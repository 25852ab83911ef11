"""The PodGroups of Volcano, of the coscheduling plugin and of Kubernetes itself."""

import re
from collections.abc import Callable, Iterable

from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, sequence, string
from webhook.core.base.subject import Subject
from webhook.core.base.unrendered import is_template
from webhook.core.kinds import status
from webhook.core.kinds.generated import written_amounts
from webhook.core.model.context import Context
from webhook.core.model.declaration import Count, Declaration, Group, SubgroupPolicy, size_of
from webhook.core.model.gang_api import GangApi
from webhook.core.model.kind import Kind, OptInField
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import PodGroup, Workload
from webhook.core.schedulers import coscheduling, kubernetes
from webhook.core.schedulers.volcano import gang_apis
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO

# Volcano's controller adds these for the quota check. They repeat the plain keys.
_QUOTA_KEYS = ("count/", "requests.", "limits.")


def counts_of(holder: Json, path: Path, fields: tuple[str, ...], final: bool) -> list[Count]:
    """The fields that are present, and no template."""
    return [
        Count(field, value if type(value) is int else None, (*path, field), str(value))
        for field in fields
        if (value := holder.get(field)) is not None and (final or not is_template(string(value)))
    ]


def _minimum(
    gang_api: GangApi, subject: Subject, spec: Json, holder_path: Path, field: str, more: Iterable[Count] = ()
) -> PodGroup:
    holder = mapping(dig(spec, *holder_path))
    counts = counts_of(holder, holder_path, (field,), subject.final)
    amounts = written_amounts(subject, spec, "minResources")
    group = Group(
        gang_api.noun,
        subject.name,
        (),
        integer(holder.get(field), 0),
        amounts,
        [*(count._replace(must_be_positive=gang_api.needs_members) for count in counts), *more],
        size=size_of([amount for amount in amounts if not amount.name.startswith(_QUOTA_KEYS)]),
        is_total=True,
    )
    templated = (holder.get(field) is not None and not counts) or any(each.is_template for each in amounts)
    declared = Declaration(gang_api, [group], templated=templated)
    minimum = Count(field, group.members, (*holder_path, field))
    return PodGroup(declared, ("spec",), string(spec.get("queue")), minimum=minimum)


def _volcano(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    by_task = mapping(spec.get("minTaskMember"))
    roles = {each.field: each for each in counts_of(by_task, ("minTaskMember",), tuple(by_task), subject.final)}
    counts = [count._replace(field=f"minTaskMember.{name}") for name, count in roles.items()]
    subgroups = []
    for index, policy in mappings(spec.get("subGroupPolicy")):
        counts += counts_of(policy, ("subGroupPolicy", index), ("subGroupSize", "minSubGroups"), subject.final)
        subgroups.append(_subgroups(policy, ("subGroupPolicy", index)))
    pod_group = _minimum(gang_apis.POD_GROUP, subject, spec, (), "minMember", counts)
    # A template among the roles leaves their sum unknown.
    known = roles if len(roles) == len(by_task) else {}
    return Workload(subject, [], pod_group._replace(roles=known, subgroups=subgroups))


def _subgroups(policy: Json, path: Path) -> SubgroupPolicy:
    written = policy.get("matchLabelKeys")
    return SubgroupPolicy(
        string(policy.get("name")),
        path,
        mapping(policy.get("labelSelector")),
        tuple(map(string, sequence(written))),
        integer(policy.get("subGroupSize"), 1),
        None if type(written) is str else integer(policy.get("minSubGroups"), 0),  # a template may render to keys
    )


def _coscheduling(obj: Json, subject: Subject, context: Context) -> Workload:
    return Workload(subject, [], _minimum(coscheduling.POD_GROUP, subject, mapping(obj.get("spec")), (), "minMember"))


def _kubernetes(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    if dig(spec, "schedulingPolicy", "gang") is None:
        return Workload(subject, [])
    return Workload(
        subject, [], _minimum(kubernetes.POD_GROUP, subject, spec, ("schedulingPolicy", "gang"), "minCount")
    )


def annotated_minimum(pod_set: PodSet, annotations: Json, path: Path, is_scalable: bool) -> PodGroup:
    """The PodGroup that Volcano makes for a built-in workload. Its paths start at the annotation."""
    subject, gang_api = pod_set.subject, gang_apis.ANNOTATION
    text = string(annotations[volcano_keys.GROUP_MIN_MEMBER])
    members = int(text) if re.fullmatch(r"[+-]?[0-9]{1,100}", text) else None
    # A workload may be scaled to zero, and a Deployment's ReplicaSets grow step by step.
    available = None if subject.joins_owner else pod_set.replicas or None
    # The API server writes 1 where the replicas are left to an autoscaler.
    may_grow = subject.final and available == 1 and is_scalable
    count = Count("group-min-member", members, (), text, available=available, may_grow=may_grow)
    counts = [] if pod_set.is_unknown(text) else [count]
    name = f"{subject.name}-{pod_set.name}" if pod_set.name else subject.name  # as a JobSet names its Jobs
    group = Group(gang_api.noun, name, (), members, [], counts, size=pod_set.request or {}, placement=pod_set.spec)
    declared = Declaration(gang_api, [group], templated=not counts or pod_set.request is None)
    queue, queue_path = pod_set.annotation(volcano_keys.QUEUE_NAME), pod_set.path_of(volcano_keys.QUEUE_NAME)
    return PodGroup(declared, (*path, volcano_keys.GROUP_MIN_MEMBER), queue, queue_path=queue_path)


def _pod_group(api_version: str, extract: Callable[[Json, Subject, Context], Workload], scheduler: Scheduler) -> Kind:
    return Kind(
        api_version,
        "PodGroup",
        extract,
        (scheduler,),
        opt_in_fields=(OptInField(scheduler, (), "spec", is_declaration=True),),
        is_gang=True,
        has_finished=status.by_state("phase"),
        shows_pods=False,
    )


KINDS: tuple[Kind, ...] = (
    _pod_group("scheduling.volcano.sh/v1beta1", _volcano, VOLCANO)._replace(fatal_amounts=("spec", "minResources")),
    _pod_group("scheduling.x-k8s.io/v1alpha1", _coscheduling, coscheduling.COSCHEDULING),
    _pod_group("scheduling.sigs.k8s.io/v1alpha1", _coscheduling, coscheduling.COSCHEDULING),
    _pod_group("scheduling.k8s.io/v1alpha2", _kubernetes, kubernetes.KUBERNETES),
)
