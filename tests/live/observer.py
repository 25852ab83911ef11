"""What became of the pods in one namespace, and ways to wait for it."""

import time
from collections import Counter, defaultdict

from kubernetes.utils import parse_quantity

from tests.live.constraints import broken_constraints
from tests.live.outcomes import UnconfirmedError

_QUIET_SECONDS = 6
# Pods that never come to rest are given up on after this many times the patience.
_RESTLESS = 5


class Observer:
    def __init__(self, cluster, name):
        self.cluster = cluster
        self.plane = cluster.plane
        self.scheduler = cluster.scheduler
        self.name = name
        self.created = []

    def history(self, workload):
        """Every real pod that it has had."""
        pods = self.cluster.pods.history(self.name)
        return [pod for pod in pods if pod.labels.get("app") == workload.name and not pod.is_placeholder]

    def placeholder_history(self, workload):
        applications = {pod.application for pod in self.history(workload)}
        pods = self.cluster.pods.history(self.name)
        return [pod for pod in pods if pod.is_placeholder and pod.application in applications]

    def pods(self, workload):
        return [pod for pod in self.history(workload) if pod.is_live]

    def running(self, workload):
        return [pod for pod in self.pods(workload) if pod.phase == "Running"]

    def placeholders(self, workload):
        return [pod for pod in self.placeholder_history(workload) if pod.is_live]

    def reserved(self, workload):
        return [pod for pod in self.placeholders(workload) if pod.node]

    def runs_whole(self, workload):
        return len(self.running(workload)) >= workload.pods

    def runs_as_gang(self, workload):
        """Whether its minimum runs, and the scheduler had held those pods together."""
        running, minimum = self.running(workload), workload.minimum or workload.pods
        if self.scheduler.name != "yunikorn":
            return sum(pod.obj["spec"]["schedulerName"] == self.scheduler.scheduler_name for pod in running) >= minimum
        return sum(self._reserved_for(workload, running).values()) >= minimum

    def _reserved_for(self, workload, running):
        """For each task group, its pods that had a large enough placeholder before the first of them was bound."""
        groups = defaultdict(list)
        for pod in running:
            groups[_task_group(pod)].append(pod)
        counts = Counter()
        for placeholder in self.placeholder_history(workload):
            pods = groups[key := _task_group(placeholder)]
            if placeholder.bound and all(placeholder.bound < pod.bound and _covers(placeholder, pod) for pod in pods):
                counts[key] = min(counts[key] + 1, len(pods))
        return counts

    def surroundings(self):
        """The nodes, volumes and claims, as they are now."""
        own = [self.plane.get(each) for each in self.created if each["kind"] in ("Node", "PersistentVolume")]
        claims = self.plane.list("v1", "PersistentVolumeClaim", self.name)
        return [each for each in own if each["kind"] != "Status"] + claims

    def events(self):
        return sorted(
            self.plane.list("v1", "Event", self.name), key=lambda each: int(each["metadata"]["resourceVersion"])
        )

    def summary(self, workload):
        running, placeholders = len(self.running(workload)), len(self.placeholders(workload))
        pods = f"{running} of {workload.pods} pods run, {len(self.pods(workload)) - running} pending"
        return pods + (f", {len(self.reserved(workload))} of {placeholders} placeholders bound" if placeholders else "")

    def until(self, condition, patience=None):
        """False once no pod has changed for `patience` seconds, in which the cluster did schedule other work."""
        patience, start, pulse = patience or self.scheduler.patience, time.monotonic(), self.cluster.pulse
        while not condition():
            self.cluster.check()
            now, since = time.monotonic(), max(start, self.cluster.pods.changed_at[self.name])
            if now > since + patience and pulse.has_beaten(2 + patience // 15, since):
                return False
            if now > start + _RESTLESS * max(patience, 20) and pulse.has_beaten(4 * _RESTLESS, start):
                return False
            time.sleep(0.2)
        return True

    def settle(self, seconds=_QUIET_SECONDS):
        self.until(lambda: False, seconds)

    def given(self, what, condition, patience=None):
        """Waits for something that the case needs, and that is not gangcheck's to bring about."""
        if not self.until(condition, patience):
            raise UnconfirmedError(f"it never came about that {what}")

    def given_reserving(self, workload):
        self.given("placeholders were bound", lambda: self.reserved(workload))
        self.settle(1)

    def given_timeout(self, workload):
        def has_ended():
            return not all(pod.is_live for pod in self.placeholder_history(workload))

        self.given("its placeholders timed out", has_ended, 2 * (workload.hard or workload.soft))

    def must_run(self, workload, count=None, patience=None):
        """All its pods, or `count` of them, come to run, and keep their constraints."""
        assert self.until(lambda: len(self.running(workload)) >= (count or workload.pods), patience), self.summary(
            workload
        )
        self.must_keep_constraints()

    def must_keep_constraints(self):
        pods = self.cluster.pods.history(self.name)
        bound = [pod.obj for pod in pods if pod.is_live and pod.node and not pod.is_placeholder]
        broken = broken_constraints(bound, self.surroundings())
        assert not broken, "; ".join(broken)

    def must_run_as_gang(self, workload, patience=None):
        self.must_run(workload, patience=patience)
        assert self.runs_as_gang(workload), "its pods run, but nothing held them together"

    def must_wait(self, workload, seconds=_QUIET_SECONDS):
        """None of its pods runs."""
        self.settle(seconds)
        assert not self.running(workload), f"it started in part: {self.summary(workload)}"

    def must_survive(self, pods, seconds=_QUIET_SECONDS):
        self.settle(seconds)
        live = {pod.obj["metadata"]["uid"] for pod in self.cluster.pods.history(self.name) if pod.is_live}
        ended = [pod.name for pod in pods if pod.obj["metadata"]["uid"] not in live]
        assert not ended, f"{len(ended)} of its {len(pods)} running pods were ended"


def _task_group(pod):
    return pod.application, pod.annotations.get("yunikorn.apache.org/task-group-name")


def _covers(placeholder, pod):
    reserved = _requests(placeholder)
    return all(amount <= reserved[name] for name, amount in _requests(pod).items())


def _requests(pod):
    """Of its containers alone: what is too small only for the rest passes."""
    total = Counter()
    for container in pod.obj["spec"]["containers"]:
        requests = container["resources"].get("requests", {})
        total.update({name: parse_quantity(amount) for name, amount in requests.items()})
    return total
