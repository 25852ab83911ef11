"""One case's share of the cluster: a namespace, a pool of nodes and queues, and the steps that change them."""

import contextlib
import itertools
import re
import time

from tests.live.cluster.kubelet import now
from tests.live.cluster.plane import accepted, resource
from tests.live.fields import nodes_with
from tests.live.observer import Observer
from tests.live.outcomes import DeniedError
from tests.live.workloads import HOST, ZONE, Site, Workload
from tests.support.objects import merged

_DENIAL = re.compile(r'gangcheck\.io\\?" denied the request: (.*)', re.DOTALL)
_AMPLE = {"cpu": 64, "memory": "512Gi", "pods": 110, "ephemeral-storage": "100Gi"}
_SETTING = ("Node", "PersistentVolume", "PersistentVolumeClaim", "LimitRange", "ResourceQuota", "RuntimeClass")
_STORED = {"metadata": dict.fromkeys(("uid", "resourceVersion", "creationTimestamp", "managedFields"))}
_IN_BACKGROUND = {"propagationPolicy": "Background"}


def denial_in(message):
    found = _DENIAL.search(message)
    return found and f"gangcheck denied it: {found[1]}"


class Team(Observer):
    def __init__(self, cluster, name, outage=None):
        super().__init__(cluster, name)
        self.site = Site(name, self.scheduler)
        self.verdicts = []
        self._outage = outage
        self._queues = set()
        self._numbers = itertools.count()
        self.label_namespace({})

    def outage(self):
        """A block in which the scheduler or gangcheck is down, as the case's batch says."""
        return self._outage.lasting()

    def label_namespace(self, labels):
        self.plane.namespace(self.name, labels=labels)

    def zone(self, letter):
        """Exclusive topology looks at all namespaces, so no two teams may share a zone."""
        return f"{self.name}-{letter}"

    def node(self, zone=None, labels=None, taints=(), **allocatable):
        labels = {"pool": self.name} | ({ZONE: self.zone(zone)} if zone else {}) | (labels or {})
        node = self.cluster.kubelet.register(
            f"{self.name}-n{next(self._numbers)}", labels, _AMPLE | allocatable, taints
        )
        self.created.append(node)
        return node

    def nodes(self, *cpus, zones=None):
        return [self.node(cpu=cpu, zone=zones and zones[number]) for number, cpu in enumerate(cpus)]

    def cordon(self, node):
        taints = [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]
        self.send(self.plane.patch, node, {"spec": {"unschedulable": True, "taints": taints}})

    def disconnect(self, node):
        self._set_ready(node, "Unknown")
        taints = [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]
        self.send(self.plane.patch, node, {"spec": {"taints": taints}})

    def restore(self, node):
        """Makes it ready and schedulable, with no taint."""
        self._set_ready(node, "True")
        self.send(self.plane.patch, node, {"spec": {"unschedulable": None, "taints": None}})

    def _set_ready(self, node, status):
        self.plane.set_status(node, {"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": now()}]})

    def queue(self, name="main", **settings):
        """`limit` is its maximum. The other settings are the scheduler's own fields."""
        if name is None:
            self.ensure_queue("main")
        self._queues.add(name)
        self.scheduler.set_queue(self.name, name, **settings)

    def ensure_queue(self, name):
        if name not in self._queues:
            self.queue(name)

    def add(self, kind, name, api_version="v1", **fields):
        is_namespaced = "/namespaces/" in self.plane.collection(api_version, kind, self.name)
        return self.create(resource(api_version, kind, name, self.name if is_namespaced else None, **fields))

    def quota(self, **hard):
        quota = self.add("ResourceQuota", "quota", spec={"hard": {key: str(each) for key, each in hard.items()}})
        self.given("the quota was counted", lambda: self.plane.get(quota)["status"].get("used"))
        return quota

    def limit_range(self, **limits):
        return self.add("LimitRange", "limits", spec={"limits": [{"type": "Container", **limits}]})

    def volume(self, zone=None, node=None):
        reach = nodes_with(ZONE, self.zone(zone)) if zone else node and nodes_with(HOST, node["metadata"]["name"])
        source = {"nodeAffinity": {"required": reach}} if reach else {}
        source["nfs"] = {"server": "storage.example.com", "path": "/data"}
        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"], "storageClassName": self.name}
        return self.add("PersistentVolume", f"{self.name}-v{next(self._numbers)}", spec=spec | source)

    def claim_spec(self):
        size = {"requests": {"storage": "1Gi"}}
        return {"accessModes": ["ReadWriteMany"], "storageClassName": self.name, "resources": size}

    def claim(self, volume=None, name="data"):
        spec = self.claim_spec() | ({"volumeName": volume["metadata"]["name"]} if volume else {})
        claim = self.add("PersistentVolumeClaim", name, spec=spec)
        # The volume controller may miss a new pair, and then finds it at a later pass. Those are 15 s apart.
        self.given("the claim was bound", lambda: not volume or self.plane.get(claim)["status"]["phase"] == "Bound", 45)

    def start(self, *arguments, **fields):
        return self.apply(Workload(*arguments, **fields))

    def apply(self, workload, without=None):
        self.ensure_queue(workload.queue)
        for obj in workload.objects(self.site):
            if obj["kind"] != without:
                self.create(obj)
        if workload.kind == "CronJob":
            # The controller makes up for a missed run at once.
            last = f"{time.gmtime().tm_year - 1}-06-01T00:00:00Z"
            self.plane.set_status(obj, {"lastScheduleTime": last})
        return workload

    def manifests(self, workload):
        """What it takes to apply the workload again on a control plane that has no scheduler."""
        own = workload.objects(self.site)
        others = [each for each in self.created if each["kind"] in _SETTING and each not in own]
        holders = [pod.obj for pod in self.cluster.pods.history(self.name) if pod.is_live and pod.node]
        holders = [each for each in holders if not each["metadata"].get("ownerReferences")]
        holders = [each for each in holders if each["metadata"]["labels"]["app"] != workload.name]
        setting = [*self.scheduler.configuration(self.name), *others, *holders]
        return {"namespace": self.name, "setting": [merged(each, _STORED) for each in setting], "objects": own}

    def occupy(self, node=None, name="etl", queue="other", waits=False, container=None, labels=None, **requests):
        """A pod of no gang that holds room. With `waits` it is only created."""
        pod = {"nodeSelector": {HOST: node["metadata"]["name"]}} if node else {}
        requests = {key: str(amount) for key, amount in requests.items()}
        fields = {"pod": pod, "container": container or {}, "pod_metadata": {"labels": labels or {}}}
        holder = self.start("Pod", 1, name, None, requests, queue=queue, **fields)
        self.given(f"{name} ran", lambda: waits or self.runs_whole(holder))
        return holder

    def create(self, obj):
        created = self.send(self.plane.create, obj)
        self.created.append(obj)
        return created

    def send(self, request, *arguments):
        """A webhook that timed out on a busy machine is tried again, as a user would."""
        for _ in range(5):
            reply = request(*arguments)
            if "failed calling webhook" not in reply.message:
                break
            time.sleep(1)
        if denial := denial_in(reply.message):
            raise DeniedError(denial)
        return accepted(reply)

    def denied_to_controllers(self):
        """What gangcheck said when it refused a pod or another object that a controller made."""
        return next(filter(None, (denial_in(each.get("message", "")) for each in self.events())), None)

    def change(self, workload, **spec):
        self.send(self.plane.patch, workload.objects(self.site)[-1], {"spec": spec})

    def roll(self, workload, annotations=None):
        """Changes the pod template, and waits until the rollout has replaced every pod or has stopped."""
        annotations = annotations or {"example.com/release": "2"}
        self.change(workload, template={"metadata": {"annotations": annotations}})
        self.until(lambda: all(annotations.items() <= pod.annotations.items() for pod in self.pods(workload)))

    def suspend(self, workload, suspend=True):
        setting = {"suspend": suspend}
        self.change(workload, **({"runPolicy": setting} if workload.kind == "MPIJob" else setting))
        self.given("its pods were gone", lambda: not suspend or not self.pods(workload))

    def resume(self, workload):
        self.suspend(workload, False)

    def ungate(self, workload):
        for pod in self.pods(workload):
            self.send(self.plane.patch, pod.obj, {"spec": {"schedulingGates": None}})

    def first_pod(self, workload):
        """The one from which YuniKorn read the gang, where its placeholders show that."""
        owners = {
            owner["name"] for pod in self.placeholders(workload) for owner in pod.obj["metadata"]["ownerReferences"]
        }
        return min(self.pods(workload), key=lambda pod: pod.name not in owners)

    def delete_pods(self, *pods):
        for pod in pods:
            self.plane.send("DELETE", self.plane.path(pod.obj))
        self._await_end(pods)

    def exit(self, *pods, code):
        for pod in pods:
            self.cluster.kubelet.exit(pod, code)
        self._await_end(pods)

    def _await_end(self, pods):
        uids, history = {pod.obj["metadata"]["uid"] for pod in pods}, self.cluster.pods.history
        self.given(
            "the pods ended",
            lambda: not any(each.is_live and each.obj["metadata"]["uid"] in uids for each in history(self.name)),
        )

    def delete(self, workload):
        self.remove(*reversed(workload.objects(self.site)))
        self.given(f"{workload.name} was gone", lambda: not self.pods(workload) + self.placeholders(workload))

    def remove(self, *objects):
        for obj in objects:
            self.plane.send("DELETE", self.plane.path(obj), _IN_BACKGROUND)

    @contextlib.contextmanager
    def twin(self):
        """A second team, for a control."""
        with contextlib.closing(Team(self.cluster, f"{self.name}-twin")) as twin:
            yield twin

    def close(self):
        """The namespace stays, since deleting one costs the API server more than most cases do."""
        self.remove(*(each for each in reversed(self.created) if each["kind"] != "Node"))
        self.until(lambda: not any(pod.is_live for pod in self.cluster.pods.history(self.name)), 2)
        for pod in self.cluster.pods.history(self.name):
            if not pod.is_gone:
                self.cluster.kubelet.remove(pod)
        self.scheduler.forget(self.name)
        self.remove(*(each for each in self.created if each["kind"] == "Node"))
