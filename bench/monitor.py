"""`gangcheck monitor` on the cluster of `why`'s benchmark, while gangs end and start."""

import json
import time

from bench.apiserver import processes, serving
from bench.measure import Row, cpu_seconds, installed
from bench.why import MEMBERS, PODS, ApiServer, Item, cluster_items, selecting
from tests.support.installation import PlainServer
from tests.support.objects import merged
from tests.support.tools import eventually

_CHANGES_A_SECOND = 200
_SECONDS = 90
_NODES = PODS // 10
_WAITING, _RUNNING = PODS // 5 // (2 * MEMBERS), PODS * 4 // 5 // MEMBERS
# So often a waiting gang gets a new cause. These fall on every part of a round and of its pause.
_CAUSE_SECONDS = 5
_CAUSES = 12
_GATED = {"spec": {"schedulingGates": [{"name": "example.com/hold"}]}}
_COLLECTIONS = {"job": "jobs", "running": "pods", "pending": "pods", "event": "events"}

_began = processes.RawValue("d", float("inf"))
_announced = processes.RawArray("d", _CAUSES)


def _parts(gang):
    members = range(gang * MEMBERS, (gang + 1) * MEMBERS)
    pods = [Item("running", gang, pod, pod % _NODES) for pod in members]
    return [Item("job", gang), *pods, Item("event", gang, members[0])]


def _changes():
    """By turns, the oldest running gang ends, and one that is like no other starts on its nodes."""
    changes = []
    for gang in range(_WAITING, _WAITING + _SECONDS * _CHANGES_A_SECOND // (2 * MEMBERS)):
        changes += [("DELETED", item) for item in _parts(gang)] + [("ADDED", item) for item in _parts(gang + _RUNNING)]
    for gang in range(_CAUSES):
        changes.insert(gang * _CAUSE_SECONDS * _CHANGES_A_SECOND, ("MODIFIED", Item("pending", gang, gang * MEMBERS)))
    return changes


class _ApiServer(ApiServer):
    def answer(self, path, query):
        if "watch" not in query:
            return super().answer(path, query)
        collection, tick = path.rpartition("/")[2], int(query["resourceVersion"]) - 1
        end = time.monotonic() + int(query["timeoutSeconds"])
        while (now := time.monotonic()) < end:
            while collection == "events" and self.server.written:
                self._tell("ADDED", self.server.written.pop(0), tick)
            is_due = tick < len(self.server.changes) and now >= _began.value + tick / _CHANGES_A_SECOND
            if not is_due or collection not in _COLLECTIONS.values():
                time.sleep(1 / _CHANGES_A_SECOND if collection == "pods" else 0.1)
                continue
            (change, item), tick = self.server.changes[tick], tick + 1
            if _COLLECTIONS[item.template] == collection:
                self._tell(change, merged(json.loads(item.spelt()), _GATED if change == "MODIFIED" else {}), tick)
        return None

    def _tell(self, change, obj, tick):
        obj["metadata"]["resourceVersion"] = str(tick + 1)
        self.send(json.dumps({"type": change, "object": obj}) + "\n")

    def do_POST(self):  # noqa: N802 (the library's name)
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        about = event["involvedObject"]
        if event["message"].startswith("scheduling-gate"):
            _announced[int(about["name"].removeprefix("job-"))] = time.monotonic()
        own = {"uid": event["metadata"]["name"], "namespace": about["namespace"]}
        self.server.written.append(merged(event, {"metadata": own}))
        self.send_response(201)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")


def _peak_mb(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM:")) / 1024


def at_scale(folder):
    state = {"select": selecting(cluster_items(PODS)), "changes": _changes(), "written": []}
    with serving(folder, _ApiServer, **state) as kubeconfig:
        started = time.monotonic()
        with PlainServer("--grace=0", "--kubeconfig", kubeconfig, command=[installed(), "monitor"]) as monitor:
            eventually(monitor.is_ready, 300)
            yield Row(f"monitor's first report of {PODS:,} pods", "", time.monotonic() - started, "s")
            assert monitor.metric("gangcheck_gangs", cause="nodes-full") == _WAITING
            eventually(lambda: monitor.metric("gangcheck_monitor_events_total") >= _WAITING, 300)
            used, _began.value, shown = cpu_seconds(monitor.process.pid), time.monotonic(), []
            while (passed := time.monotonic() - _began.value) < _SECONDS:
                shown += [passed] * (int(monitor.metric("gangcheck_gangs", cause="scheduling-gate")) - len(shown))
                time.sleep(1)
            cores = (cpu_seconds(monitor.process.pid) - used) / passed
            # A round may catch the gang that is just starting or ending.
            assert abs(monitor.metric("gangcheck_gangs", state="running") - _RUNNING) <= 2
            assert len(shown) == _CAUSES, shown
            assert all(_announced), list(_announced)
            assert not monitor.metric("gangcheck_monitor_errors_total"), monitor.log()
            work = f"monitor of {PODS:,} pods and {_CHANGES_A_SECOND} changes a second"
            last_round = monitor.metric("gangcheck_monitor_round_seconds")
            yield Row(f"{work}, cpu", f"a round takes {last_round:.1f} s", cores, "cores")
            yield Row(f"{work}, peak memory", "", _peak_mb(monitor.process.pid), "MB")
            for where, times in (("the metrics", shown), ("an Event", [each - _began.value for each in _announced])):
                delays = [at - number * _CAUSE_SECONDS for number, at in enumerate(times)]
                yield Row(f"{work}, from a new cause to {where}", f"the longest of {_CAUSES}", max(delays), "s")
