"""Stands in for the kubelets of all nodes: a bound pod is ready at once, and a deleted one stops at once."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from tests.live.cluster.plane import accepted, resource

# A pod with this label hangs while it terminates.
NEVER_STOPS = "example.com/never-stops"


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubelet:
    def __init__(self, plane):
        self._plane = plane
        self._workers = ThreadPoolExecutor(4)

    def register(self, name, labels, allocatable, taints=()):
        amounts = {key: str(amount) for key, amount in allocatable.items()}
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now(), "lastTransitionTime": now()}
        node = resource("v1", "Node", name, status={"capacity": amounts, "allocatable": amounts, "conditions": [ready]})
        node["metadata"]["labels"] = {"kubernetes.io/hostname": name, **labels}
        node["spec"] = {"taints": list(taints)}
        accepted(self._plane.create(node))
        # The API server taints a new node as not ready, and no node controller runs here.
        return self._plane.patch(node, {"spec": node["spec"]}).body

    def notice(self, pod):
        if pod.node and not pod.is_gone:
            self._workers.submit(self._sync, pod)

    def _sync(self, pod):
        if not pod.is_terminating:
            if pod.phase == "Pending":
                self._report(pod, "Running", {"running": {"startedAt": now()}})
        elif NEVER_STOPS not in pod.labels:
            if pod.phase in ("Pending", "Running"):
                self.exit(pod, 0 if pod.is_placeholder else 143)
            self.remove(pod)

    def exit(self, pod, code):
        self._report(pod, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code, "finishedAt": now()}})

    def remove(self, pod):
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod.obj["metadata"]["uid"]}}
        self._plane.send("DELETE", self._plane.path(pod.obj), options)

    def _report(self, pod, phase, state):
        ready = phase == "Running"
        conditions = [
            {"type": kind, "status": str(ready), "lastTransitionTime": now()} for kind in ("ContainersReady", "Ready")
        ]
        containers = [
            {"name": each["name"], "image": each["image"], "ready": ready, "restartCount": 0, "state": state}
            for each in pod.obj["spec"]["containers"]
        ]
        started = pod.obj["status"].get("startTime", now())
        status = {"phase": phase, "startTime": started, "conditions": conditions, "containerStatuses": containers}
        self._plane.set_status(pod.obj, status)
