"""The PodGroups of Volcano, of the coscheduling plugin and of Kubernetes itself."""

import re
from collections.abc import Iterable
from typing import Any

from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, string
from webhook.core.base.subject import Subject
from webhook.core.base.unrendered import is_template
from webhook.core.model import declaration, keys
from webhook.core.model.context import Context
from webhook.core.model.declaration import Count, Declaration, Form, Group, read_amount
from webhook.core.model.workload import PodGroup, PodSet, Workload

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
    form: Form, subject: Subject, spec: Json, holder_path: Path, field: str, more: Iterable[Count] = ()
) -> Declaration:
    holder = mapping(dig(spec, *holder_path))
    counts = counts_of(holder, holder_path, (field,), subject.final)
    amounts = [
        read_amount(name, "0" if value is None else string(value) or str(value), ("minResources", name), subject.final)
        for name, value in mapping(spec.get("minResources")).items()
    ]
    group = Group(form.noun, subject.name, (), counts[0].value if counts else 0, amounts)
    group.counts = [count._replace(must_be_positive=form is not declaration.VOLCANO_POD_GROUP) for count in counts]
    group.counts += more
    group.size = {name: amount for name, amount in group.size.items() if not name.startswith(_QUOTA_KEYS)}
    group.times = 1
    declared = Declaration(form, [group])
    declared.templated = (holder.get(field) is not None and not counts) or any(each.is_template for each in amounts)
    return declared


def _workload(subject: Subject, declared: Declaration, spec: Json, *fields: str) -> Workload:
    written = [spec.get(field) for field in fields]
    return Workload(subject, [], PodGroup(declared, ("spec",), written, string(spec.get("queue"))))


def volcano(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    counts = []
    by_task = mapping(spec.get("minTaskMember"))
    for count in counts_of(by_task, ("minTaskMember",), tuple(by_task), subject.final):
        counts.append(count._replace(field=f"minTaskMember.{count.field}"))
    for index, policy in mappings(spec.get("subGroupPolicy")):
        counts += counts_of(policy, ("subGroupPolicy", index), ("subGroupSize", "minSubGroups"), subject.final)
    declared = _minimum(declaration.VOLCANO_POD_GROUP, subject, spec, (), "minMember", counts)
    return _workload(subject, declared, spec, "minMember", "minTaskMember", "minResources", "subGroupPolicy", "queue")


def coscheduling(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    declared = _minimum(declaration.COSCHEDULING, subject, spec, (), "minMember")
    return _workload(subject, declared, spec, "minMember", "minResources")


def kubernetes(obj: Json, subject: Subject, context: Context) -> Workload:
    spec = mapping(obj.get("spec"))
    if dig(spec, "schedulingPolicy", "gang") is None:
        return Workload(subject, [])
    declared = _minimum(declaration.KUBERNETES, subject, spec, ("schedulingPolicy", "gang"), "minCount")
    return _workload(subject, declared, spec, "schedulingPolicy")


def annotated_minimum(pod_set: PodSet, annotations: Json, path: Path) -> PodGroup:
    """The PodGroup that Volcano makes for a built-in workload. Its paths start at the annotation."""
    subject = pod_set.subject
    written: Any = annotations[keys.GROUP_MIN_MEMBER]
    text = string(written)
    members = int(text) if re.fullmatch(r"[+-]?[0-9]{1,100}", text) else None
    group = Group(declaration.VOLCANO_ANNOTATION.noun, subject.name, (), members, [])
    group.size = pod_set.request or {}
    # A workload may be scaled to zero, and a Deployment's ReplicaSets grow step by step.
    available = None if subject.joins_owner else pod_set.count or None
    if not pod_set.is_unknown(text):
        # The API server writes 1 where the replicas are left to an autoscaler.
        may_grow = subject.final and available == 1 and subject.kind not in ("Job", "CronJob")
        group.counts.append(Count("group-min-member", members, (), text, available=available, may_grow=may_grow))
    declared = Declaration(declaration.VOLCANO_ANNOTATION, [group])
    declared.templated = not group.counts or pod_set.request is None
    queue = pod_set.annotation(keys.VOLCANO_QUEUE)
    return PodGroup(declared, (*path, keys.GROUP_MIN_MEMBER), (written, queue), queue)
