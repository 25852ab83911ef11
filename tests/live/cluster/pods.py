"""One watch on all pods, which remembers each pod that there ever was."""

import contextlib
import itertools
import threading
import time
from collections import defaultdict
from dataclasses import dataclass

_PLACEHOLDER = "internal.yunikorn.apache.org/placeholder"


@dataclass
class Pod:
    """`bound` orders the bindings of the whole cluster."""

    obj: dict
    bound: int | None = None
    is_gone: bool = False

    @property
    def name(self):
        return self.obj["metadata"]["name"]

    @property
    def labels(self):
        return self.obj["metadata"].get("labels", {})

    @property
    def annotations(self):
        return self.obj["metadata"].get("annotations", {})

    @property
    def node(self):
        return self.obj["spec"].get("nodeName")

    @property
    def phase(self):
        return self.obj["status"]["phase"]

    @property
    def application(self):
        return self.labels.get("yunikorn.apache.org/app-id")

    @property
    def is_placeholder(self):
        return self.annotations.get(_PLACEHOLDER) == "true"

    @property
    def is_terminating(self):
        return "deletionTimestamp" in self.obj["metadata"]

    @property
    def is_live(self):
        return not self.is_gone and not self.is_terminating and self.phase in ("Pending", "Running")

    @property
    def state(self):
        return self.node, self.phase, self.is_terminating, self.is_gone, self.obj["spec"].get("schedulingGates")


class PodWatch:
    def __init__(self, plane, on_change):
        self._plane = plane
        self._on_change = on_change
        self._pods = defaultdict(dict)
        self._bindings = itertools.count(1)
        self.changed_at = defaultdict(float)
        self.thread = threading.Thread(target=self._follow, daemon=True)
        self.thread.start()

    def history(self, namespace):
        """Oldest first."""
        return list(self._pods[namespace].values())

    def _follow(self):
        version = "0"
        # The thread ends with the API server.
        with contextlib.suppress(OSError):
            while True:
                for event in self._plane.watch("/api/v1/pods", version):
                    version = event["object"]["metadata"]["resourceVersion"]
                    self._take(event["object"], event["type"] == "DELETED")

    def _take(self, obj, is_gone):
        namespace, uid = obj["metadata"]["namespace"], obj["metadata"]["uid"]
        old = self._pods[namespace].get(uid)
        pod = Pod(obj, old and old.bound, is_gone)
        if pod.node and not pod.bound:
            pod.bound = next(self._bindings)
        self._pods[namespace][uid] = pod
        if not old or old.state != pod.state:
            self.changed_at[namespace] = time.monotonic()
            self._on_change(pod)
