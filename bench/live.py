"""A replica that follows 50,000 pods, beside one that follows none."""

import contextlib
import itertools
import json
import statistics
import time

from bench.admission import load, serve
from bench.apiserver import Handler, processes, serving
from bench.faults import latencies
from bench.measure import HERE, Row, memory_mb
from tests.support.objects import GROUP, job, merged, pod, review
from tests.support.tools import eventually
from webhook.core.schedulers.yunikorn import keys

_PODS = 50_000
_CHANGES_A_SECOND = 200
_ROUNDS = 3
_is_paused = processes.RawValue("b", False)
_CAPTURED = json.loads((HERE / "review.json").read_text())["request"]["object"]["metadata"]
_OWNER = {"apiVersion": "batch/v1", "kind": "Job", "name": "job-@N@", "uid": "owner-@N@".ljust(36, "0")}
_OWN = {"uid": "pod-@N@".ljust(36, "0"), "resourceVersion": "1", "labels": {keys.APP_ID: "live-@N@"}}
_POD = json.dumps({"metadata": merged(_CAPTURED, _OWN | {"ownerReferences": [_OWNER]})}).replace("11264Mi", "1@N@")


def _pod(number):
    """The worst case: each is an application of its own, with a declaration of its own."""
    return _POD.replace("@N@", str(number))


class _ApiServer(Handler):
    def answer(self, path, query):
        pods = self.server.pods if "PartialObjectMetadata" in self.headers["Accept"] else 0
        if "watch" in query:
            self._watch(pods, int(query["timeoutSeconds"]))
        else:
            self.send_page(query, range(pods), _pod)

    def _watch(self, pods, seconds):
        """By turns, the oldest pod ends and a new one starts."""
        started = time.monotonic()
        for tick in range(seconds * _CHANGES_A_SECOND if pods else 0):
            time.sleep(max(0, started + tick / _CHANGES_A_SECOND - time.monotonic()))
            if _is_paused.value:
                continue
            oldest, is_start = divmod(next(self.server.changes), 2)
            change, number = ("ADDED", oldest + pods) if is_start else ("DELETED", oldest)
            self.send(f'{{"type": "{change}", "object": {_pod(number)}}}\n')
        time.sleep(max(0, started + seconds - time.monotonic()))


@contextlib.contextmanager
def _replica(folder, pods):
    with (
        serving(folder, _ApiServer, pods=pods, changes=itertools.count()) as kubeconfig,
        serve(folder, "--watch=yunikorn", "--kubeconfig", kubeconfig) as server,
    ):
        eventually(lambda: _is_following(server), 120)
        yield server


def _is_following(server):
    return server.metric("gangcheck_cluster_data", source="pods", gangcheck_cluster_data="usable")


def _p99_alone(server):
    return statistics.quantiles(latencies(server, lambda count: count < 10_000), n=100)[-1]


def _without_changes(measure, server):
    """The replicas share a core, so the busy one would slow the idle one too."""
    _is_paused.value = True
    result = measure(server)
    _is_paused.value = False
    return result


def _throughput(folder, busy):
    job_review = folder / "job.json"
    job_review.write_bytes(review(job([GROUP | {"minResource": {"cpu": "1", "memory": "1@N@"}}], app="job-@N@")))
    assert busy.review("/validate", job_review.read_bytes().replace(b"@N@", b"000000000"))["allowed"]
    with serve(folder) as plain:
        for label, period, opening in (
            ("new every 20", 20, ()),
            ("all new", 1, ()),
            ("a Job before each 19 pods", 20, (job_review,)),
        ):

            def rate(server, period=period, opening=opening):
                result = load(folder, server.port, "/validate", period, 2, opening)
                return result["requests"] / result["seconds"]

            rounds = [(rate(busy), _without_changes(rate, plain)) for _ in range(_ROUNDS)]
            watching, alone = map(statistics.median, zip(*rounds, strict=True))
            figures = f"{watching:,.0f}/s against {alone:,.0f}/s"
            yield Row(f"/validate beside {_PODS:,} live pods, {label}", figures, watching / alone, "x no watches")


def following(folder):
    with _replica(folder / "idle", 0) as idle, _replica(folder / "busy", _PODS) as busy:
        measures = {
            "32 connections": lambda server: load(folder, server.port, "/validate", 20)["p99_ms"],
            "one connection": _p99_alone,
        }
        for label, measure in measures.items():
            rounds = [(measure(busy), _without_changes(measure, idle)) for _ in range(_ROUNDS)]
            beside, alone = map(statistics.median, zip(*rounds, strict=True))
            figures = f"{beside:.2f} ms against {alone:.2f} ms"
            yield Row(f"p99 beside {_PODS:,} live pods, {label}", figures, beside / alone, "x idle")
        yield from _throughput(folder, busy)
        # Only a replica that took the changes in knows this one.
        assert "is taken" in str(busy.review("/validate", review(pod(app=f"live-{_PODS + 500}", namespace="other"))))
        assert '"stale"' not in busy.log()
        size, empty = (memory_mb(server.process.pid, server.worker()) for server in (busy, idle))
        yield Row(f"memory with {_PODS:,} live pods", f"{empty:.0f} MB with none", size, "MB")
