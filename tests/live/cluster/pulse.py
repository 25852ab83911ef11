"""Runs one small gang after another, so that a gang that hangs can be told from a cluster that is slow."""

import itertools
import threading
import time

from tests.live.workloads import WRITTEN, Site, Workload

NAMESPACE = "pulse"
POOL = {"pool": NAMESPACE}
_PAUSE = 2
# On an idle machine, the last beat that has ended began at most 10 s ago.
_SLOW_SECONDS = 18
_RETRY_SECONDS = 60
_DEAD_SECONDS = 400


class Pulse:
    def __init__(self, cluster):
        self._cluster = cluster
        self._site = Site(NAMESPACE, cluster.scheduler)
        self._starts = []
        self._last = time.monotonic()
        self.is_expected = True
        cluster.plane.namespace(NAMESPACE, labels={"gangcheck.io/mode": "off"})
        cluster.scheduler.set_queue(NAMESPACE, "main")
        # Volcano shares out the sum of all nodes. With this one in it, no team's share depends on another's.
        ample = {"cpu": 100_000, "memory": "1000Ti", "pods": 100_000, "nvidia.com/gpu": 100_000}
        self.node = cluster.kubelet.register(NAMESPACE, POOL, ample)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopped.set()
        self._thread.join()

    def is_slow(self):
        return not self._starts or time.monotonic() - self._starts[-1] > _SLOW_SECONDS

    def has_beaten(self, times, since):
        """Whether so many Jobs were made after `since`, and ran."""
        if not self.is_expected:
            self._last = time.monotonic()
            return True
        if time.monotonic() - self._last > _DEAD_SECONDS:
            raise TimeoutError(f"the cluster has not run a plain Job for {_DEAD_SECONDS} s")
        return len(self._starts) >= times and self._starts[-times] > since

    def _beat(self):
        plane, pods = self._cluster.plane, self._cluster.pods
        # YuniKorn makes the placeholders of one application at a time, so the pulse must queue there too.
        gang = WRITTEN if self._cluster.scheduler.name == "yunikorn" else None
        for number in itertools.count():
            name, start = f"beat-{number}", time.monotonic()
            [job] = Workload(size=1, name=name, gang=gang).objects(self._site)
            created = plane.create(job).ok
            while created and time.monotonic() < start + _RETRY_SECONDS:
                if any(
                    pod.labels.get("app") == name and pod.phase == "Running" for pod in pods.history(NAMESPACE)[-4:]
                ):
                    self._starts.append(start)
                    self._last = time.monotonic()
                    break
                if self._stopped.wait(0.2):
                    return
            plane.send("DELETE", plane.path(job), {"propagationPolicy": "Background"})
            if self._stopped.wait(_PAUSE):
                return
