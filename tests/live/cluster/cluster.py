"""A control plane with one gang scheduler, the operators, and gangcheck as its manifests run it."""

import contextlib
import threading
import time

from tests.live.cluster.kubelet import Kubelet
from tests.live.cluster.operators import start_operators
from tests.live.cluster.plane import LivePlane
from tests.live.cluster.podgroups import Coscheduling, Volcano
from tests.live.cluster.pods import PodWatch
from tests.live.cluster.pulse import POOL, Pulse
from tests.live.cluster.yunikorn import YuniKorn
from tests.support.installation import Installation, of_kind, shipped

_SCHEDULERS = {each.name: each for each in (YuniKorn, Volcano, Coscheduling)}


def _off_the_teams_nodes(objects):
    """gangcheck's own pods only stand for its processes, but bound late they would take a team's room."""
    for deployment in (each for each in objects if each["kind"] == "Deployment"):
        deployment["spec"]["template"]["spec"]["nodeSelector"] = POOL
    return objects


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, scheduler):
        super().__init__()
        self.plane = LivePlane(folder)
        self.scheduler = _SCHEDULERS[scheduler](self.plane)
        self.kubelet = Kubelet(self.plane)
        self._monitor = None
        self._starting_monitor = threading.Lock()

    def start(self):
        self.enter_context(self.plane)
        self.scheduler.install()
        start_operators(self.plane, self.scheduler)
        self.plane.start_controllers()
        self.pods = PodWatch(self.plane, self.kubelet.notice)
        self.installation = self.enter_context(Installation(self.plane, _off_the_teams_nodes(shipped())))
        self.start_gangcheck()
        self.callback(self.stop_gangcheck)
        self.pulse = Pulse(self)
        self.callback(self.pulse.stop)
        self._await_pulse()

    def check(self):
        self.plane.check_programs()
        if not self.pods.thread.is_alive():
            raise RuntimeError("the watch on pods has ended")

    def start_gangcheck(self):
        installation = self.installation
        replicas = [
            installation.replica() for _ in range(of_kind(installation.objects, "Deployment")["spec"]["replicas"])
        ]
        self.plane.wait_for(lambda: set(replicas) <= set(installation.balancer.ready))
        installation.await_ready(*replicas)

    def stop_gangcheck(self):
        for replica in list(self.installation.balancer.replicas):
            self.installation.retire(replica)
            with open(self.plane.folder / "gangcheck.log", "a") as log:
                log.write(replica.log())

    def monitor(self):
        """Started by the first case that needs it. No case lasts as long as the chart's grace."""
        with self._starting_monitor:
            if self._monitor is None:
                monitor = self.installation.monitor("--grace=2")
                self.callback(lambda: (self.plane.folder / "monitor.log").write_text(monitor.log()))
                self.plane.wait_for(monitor.is_ready)
                self._monitor = monitor
        return self._monitor

    def stop_scheduler(self):
        self.pulse.is_expected = False
        self.scheduler.stop()

    def start_scheduler(self):
        self.scheduler.start()
        self.pulse.is_expected = True
        self._await_pulse()

    def _await_pulse(self):
        since = time.monotonic()
        self.plane.wait_for(lambda: self.pulse.has_beaten(1, since))
