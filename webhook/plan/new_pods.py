"""Pods and placeholders that do not exist yet, as the snapshot would hold them."""

from collections.abc import Sequence
from itertools import count
from typing import Final

from webhook.cluster.store import ObjectStore
from webhook.core.base.shapes import Json, mapping, mappings, sequence, string
from webhook.core.k8s.names import group_and_kind
from webhook.core.k8s.resources import Resources, kubernetes_name, spell
from webhook.core.k8s.volumes import restricted
from webhook.core.model.admitted import admitted_limit, placeholder_limit, placeholder_request
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.mounts import claim_name, template_name
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity.usage import PodDemand, demand
from webhook.diagnosis.snapshot.objects import CLAIM, Pod, Ref, Snapshot

MOST_PODS = 150_000  # in a Kubernetes cluster
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_COPIED = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "hostNetwork", "schedulingGates")
_COPIED_FOR_QUOTAS = ("priorityClassName", "activeDeadlineSeconds")


class UnreadablePodError(Exception):
    """A field of the template has a type that no pod's has, as where it is still to be rendered."""


def count_of(pod_set: PodSet) -> int:
    """At the outset. The API server's default is one replica."""
    counts = (pod_set.initial_replicas, pod_set.replicas, 1)
    return min(max(next(each for each in counts if each is not None), 0), MOST_PODS)


def labels_of(pod_set: PodSet) -> Json:
    """With those that a Job's controller adds."""
    is_job = group_and_kind(pod_set.subject.written) == ("batch", "Job")
    return dict.fromkeys(_JOB_NAME_LABELS if is_job else (), pod_set.subject.name) | pod_set.labels


def split(demands: Sequence[PodDemand], pods: int) -> tuple[list[PodDemand], list[PodDemand]]:
    """The first so many of their pods, and the rest."""
    taken, rest = [], []
    for each in demands:
        part = max(min(each.pods, pods), 0)
        taken += [each._replace(pods=part, members=each.members[:part])] * (part > 0)
        rest += [each._replace(pods=each.pods - part, members=each.members[part:])] * (part < each.pods)
        pods -= part
    return taken, rest


def members_of(demands: Sequence[PodDemand]) -> list[Pod]:
    return [pod for each in demands for pod in each.members]


class PodMaker:
    def __init__(self, snapshot: Snapshot, new_claims: set[tuple[str, str]]) -> None:
        self._snapshot: Final = snapshot
        self._new_claims: Final = new_claims - snapshot.infrastructure[CLAIM].keys()
        self._store: Final = ObjectStore(None, "")
        self._numbers: Final = count()

    def pods(self, pod_set: PodSet, owner: Ref, pods: int, scheduler_name: str, annotations: Json) -> PodDemand:
        spec, labels, request = pod_set.spec, labels_of(pod_set), pod_set.request or {}
        sidecars = [each for _, each in mappings(spec.get("initContainers")) if each.get("restartPolicy") == "Always"]
        containers = [*map(mapping, sequence(spec.get("containers"))), *sidecars]
        container = _sized(request, admitted_limit(pod_set, self._snapshot.context))
        container["ports"] = [port for each in containers for port in sequence(each.get("ports"))]
        fields = {field: spec[field] for field in (*_COPIED, *_COPIED_FOR_QUOTAS) if field in spec}
        fields |= {"containers": [container], "schedulerName": scheduler_name}
        made = self._make(owner, labels, pod_set.annotations | annotations, fields, pods)
        return demand(pods, request, _pinned(spec), self._with_claims(made, pod_set))

    def placeholders(self, group: Group, gang: Gang, owner: Ref) -> PodDemand:
        context, pods = self._snapshot.context, min(max(group.members or 0, 0), MOST_PODS)
        request = placeholder_request(group, gang.subject, context)
        container = _sized(request, placeholder_limit(group, gang.subject, context))
        spec = {field: group.fields[field] for field in _COPIED if field in group.fields}
        spec |= {"containers": [container], "schedulerName": YUNIKORN.scheduler_name}
        labels = mapping(group.fields.get("labels")) | {keys.APP_ID: gang.app_id, keys.QUEUE: gang.named_queue}
        annotations = {keys.PLACEHOLDER: "true", keys.TASK_GROUP_NAME: group.name}
        return demand(pods, request, spec, self._make(owner, labels, annotations, spec, pods))

    def _make(self, owner: Ref, labels: Json, annotations: Json, spec: Json, pods: int) -> list[Pod]:
        ref = Ref("", "Pod", owner.namespace, "new")
        metadata = {"name": ref.name, "namespace": ref.namespace}
        texts = {"labels": _as_text(labels), "annotations": _as_text(annotations)}
        try:
            self._store.put({"apiVersion": "v1", "kind": "Pod", "metadata": metadata | texts, "spec": spec})
        except (ValueError, TypeError) as error:
            raise UnreadablePodError from error
        pod = self._store.pods[ref]._replace(owner=owner, created=self._snapshot.now, phase="Pending")
        # No live pod has such a name.
        return [pod._replace(ref=ref._replace(name=f"{owner.name}#{next(self._numbers)}")) for _ in range(pods)]

    def _with_claims(self, pods: list[Pod], pod_set: PodSet) -> list[Pod]:
        """Those that exist, or should. A claim that is still to be made ties no pod yet."""
        namespace, layout = pod_set.subject.namespace_key, pod_set.layout
        templates = [template_name(each) for _, each in layout.claim_templates]
        volumes = [each for _, each in mappings(pod_set.spec.get("volumes")) if each.get("name") not in templates]
        shared = [name for name in map(claim_name, volumes) if name and (namespace, name) not in self._new_claims]
        for at, pod in enumerate(pods if shared or templates else ()):
            own = [f"{template}-{name}" for template in templates for name in layout.pod_names[at : at + 1]]
            own = [name for name in own if (namespace, name) in self._snapshot.infrastructure[CLAIM]]
            pods[at] = pod._replace(details=pod.details._replace(claims=(*shared, *own)))
        return pods


def _as_text(entries: Json) -> dict[str, str]:
    return {key: string(value) for key, value in entries.items()}


def _sized(request: Resources, limit: Resources) -> Json:
    """One container that stands for all of a pod's, with their defaults and overhead."""
    lists = {"requests": request, "limits": {name: amount for name, amount in limit.items() if name in request}}
    resources = {
        field: {kubernetes_name(name): spell(name, amount) for name, amount in amounts.items() if name != "pods"}
        for field, amounts in lists.items()
    }
    return {"name": "main", "resources": resources}


def _pinned(spec: Json) -> Json:
    """A pod that names its node can use no other."""
    node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [spec.get("nodeName")]}]}
    return restricted(spec, [node] if spec.get("nodeName") else [])
