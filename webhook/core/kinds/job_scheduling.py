"""A Job's `spec.scheduling`, from which Kubernetes' own controller makes a PodGroup."""

from webhook.core.base.patterns import Pattern
from webhook.core.base.shapes import dig, integer, string
from webhook.core.kinds import generated
from webhook.core.model.declaration import Count
from webhook.core.model.kind import Kind, hint
from webhook.core.model.workload import Workload
from webhook.core.schedulers import kubernetes

_POLICY = ("scheduling", "schedulingPolicy")


def with_scheduling(kind: Kind, spec: Pattern) -> Kind:
    """`spec` leads to the Job's."""
    return kind._replace(
        extract=lambda obj, subject, context: _with_pod_group(kind.extract(obj, subject, context), spec),
        schedulers=(*kind.schedulers, kubernetes.KUBERNETES),
        opt_in_fields=(hint(kubernetes.KUBERNETES, (*spec, _POLICY[0]), _POLICY[1]),),
    )


def _with_pod_group(workload: Workload, spec: Pattern) -> Workload:
    obj, path = workload.subject.written, (*spec, *_POLICY, "gang")
    gang, pod_set = dig(obj, *path), workload.pod_sets[0]
    # The controller leaves alone a Job whose pods name a PodGroup.
    if gang is None or workload.pod_group or kubernetes.KUBERNETES.joined(pod_set):
        return workload
    written = dig(gang, "minCount")
    # A Job that is paused at a parallelism of 0 has no gang to speak of.
    members = integer(written, integer(dig(obj, *spec, "parallelism"), 1) or None)
    minimum = Count("minCount", members, ("minCount",), string(written), available=pod_set.replicas or None)
    # A controller's Job was admitted with that controller's object, which also decides its size.
    minimum = minimum._replace(may_grow=workload.subject.is_controlled)
    return workload._replace(
        pod_group=generated.pod_group_of(workload.subject.name, kubernetes.POD_GROUP, minimum, {}, path)
    )
