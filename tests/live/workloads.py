"""One description of a workload, from which come its objects for any kind and scheduler."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.live.cluster.plane import resource
from tests.live.kinds import KINDS
from tests.support.objects import merged

AUTO, WRITTEN = "auto", "written"
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
YUNIKORN = "yunikorn.apache.org/"
POD_GROUP_VERSIONS = {"volcano": "scheduling.volcano.sh/v1beta1", "coscheduling": "scheduling.x-k8s.io/v1alpha1"}
_VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name"


class Site(NamedTuple):
    namespace: str
    scheduler: object


@dataclass
class Workload:
    """`gang` is WRITTEN for task groups or a PodGroup in the manifest, and None for no gang.

    AUTO is `gangcheck.io/gang: auto` on YuniKorn, and elsewhere the PodGroup that a controller makes.
    The fields from `spec` on are merge patches: for the workload, its Jobs, its pods, and its task groups or PodGroup.
    """

    kind: str = "Job"
    size: int = 3
    name: str = "train"
    gang: str | None = AUTO
    requests: dict = field(default_factory=lambda: {"cpu": "1", "memory": "1Gi"})
    leader_requests: dict | None = None
    copies: int = 1
    minimum: int | None = None
    queue: str = "main"
    hard: int | None = None
    soft: int | None = None
    write_groups: Callable = json.dumps
    spec: dict = field(default_factory=dict)
    annotations: dict = field(default_factory=dict)
    job: dict = field(default_factory=dict)
    pod: dict = field(default_factory=dict)
    pod_metadata: dict = field(default_factory=dict)
    container: dict = field(default_factory=dict)
    group: dict = field(default_factory=dict)

    @property
    def pods(self):
        """`copies` is the number of a JobSet's Jobs, or of a LeaderWorkerSet's groups."""
        return self.size * self.copies

    @property
    def target(self):
        """As `gangcheck why` is given it."""
        return KINDS[self.kind].target.format(self.name)

    def objects(self, site):
        """The workload's own come last."""
        kind, scheduler = KINDS[self.kind], site.scheduler.name
        roles = kind.roles(self)
        own = kind.build(self, {role: self._template(site, role, roles) for role in roles})
        patch = {"metadata": {"namespace": site.namespace, "annotations": self.annotations}, "spec": self.spec}
        if scheduler != "yunikorn" and self.gang == AUTO:
            patch = merged(kind.generated_group(self, site.scheduler.queue_name(site.namespace, self.queue)), patch)
        groups = [self._pod_group(site)] if scheduler != "yunikorn" and self.gang == WRITTEN else []
        return groups + [merged(each, patch) for each in own]

    def _requests(self, role):
        return self.leader_requests if role != "worker" and self.leader_requests else self.requests

    def _template(self, site, role, roles):
        requests = self._requests(role)
        devices = {name: amount for name, amount in requests.items() if "/" in name}
        container = {"name": "main", "image": "example.com/app:1", "resources": {"requests": requests}}
        container = merged(container, {"resources": {"limits": devices or None}})
        spec = {
            "schedulerName": site.scheduler.scheduler_name,
            "restartPolicy": KINDS[self.kind].restart_policy,
            "nodeSelector": {"pool": site.namespace},
            "containers": [merged(container, self.container)],
        }
        spec = merged(spec, self.pod)
        on_yunikorn = site.scheduler.name == "yunikorn"
        metadata = self._for_yunikorn(site, role, roles, spec) if on_yunikorn else self._for_pod_group(site)
        metadata = merged({"labels": {"app": self.name}}, metadata)
        return {"metadata": merged(metadata, self.pod_metadata), "spec": spec}

    def _for_yunikorn(self, site, role, roles, spec):
        labels = {YUNIKORN + "queue": site.scheduler.queue_name(site.namespace, self.queue)}
        annotations = {}
        if self.gang == AUTO:
            annotations["gangcheck.io/gang"] = "auto"
            annotations["gangcheck.io/min-member"] = self.minimum and str(self.minimum)
        else:
            labels[YUNIKORN + "app-id"] = f"{self.name}-{site.namespace}"[:63].strip("-")
        if self.gang == WRITTEN:
            placement = {key: spec[key] for key in ("nodeSelector", "tolerations") if key in spec}
            groups = [
                {"name": name, "minMember": self.minimum or count, "minResource": self._requests(name), **placement}
                for name, count in roles.items()
            ]
            annotations[YUNIKORN + "task-groups"] = self.write_groups([merged(each, self.group) for each in groups])
            annotations[YUNIKORN + "task-group-name"] = self.group.get("name", role)
        if self.gang and (timeout := self.hard or self.soft):
            policy = f"placeholderTimeoutInSeconds={timeout} gangSchedulingStyle={'Hard' if self.hard else 'Soft'}"
            annotations[YUNIKORN + "schedulingPolicyParameters"] = policy
        return {"labels": labels, "annotations": annotations}

    def _for_pod_group(self, site):
        group = self.name if self.gang == WRITTEN else None
        if site.scheduler.name == "coscheduling":
            return {"labels": {"scheduling.x-k8s.io/pod-group": group}}
        queue = site.scheduler.queue_name(site.namespace, self.queue)
        return {"annotations": {"scheduling.k8s.io/group-name": group, _VOLCANO_QUEUE: queue}}

    def _pod_group(self, site):
        spec = {"minMember": self.minimum or self.pods, "queue": site.scheduler.queue_name(site.namespace, self.queue)}
        version = POD_GROUP_VERSIONS[site.scheduler.name]
        return resource(version, "PodGroup", self.name, site.namespace, spec=merged(merged({}, spec), self.group))
