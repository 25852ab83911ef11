"""Against a real API server."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench import manifests
from bench.lint import growth_row
from bench.measure import Row, installed, memory_mb, run_process
from tests.support.controlplane import ControlPlane
from tests.support.installation import Installation
from tests.support.objects import annotated, merged, pod, without_gang
from tests.support.tools import eventually
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.k8s.nodes import Nodes
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY


def added_latency(folder):
    with ControlPlane(folder) as plane, Installation(plane) as installation:
        replica = installation.replica()
        # Straight to the replica: the test balancer would add its own time.
        installation.point_at(replica.port)
        eventually(replica.is_ready)
        installation.await_ready(replica)
        namespaces = (plane.namespace("on"), plane.namespace("off", labels={"gangcheck.io/mode": "off"}))
        times = {namespace: [] for namespace in namespaces}
        for number in range(1500):
            for namespace in namespaces:
                obj = pod(name=f"p{number}", namespace=namespace, app=f"app-{number // 20}", minMember=number // 20 + 1)
                started = time.perf_counter()
                reply = plane.create(obj)
                times[namespace].append((time.perf_counter() - started) * 1000)
                assert ("gangcheck.io/placeholder-ask" in reply.body["metadata"]["annotations"]) == (namespace == "on")
        on, off = (statistics.median(times[namespace]) for namespace in namespaces)
        yield Row("creating a gang pod", f"{on:.2f} ms against {off:.2f} ms with no webhook", on - off, "ms added")
        yield Row("a replica with its watches", "", memory_mb(replica.process.pid, replica.worker()), "MB")


def _live_pod(number):
    """Applications of 20, in which only the first pod declares the groups."""
    template = manifests.gang(number // 20)["spec"]["template"]
    obj = merged(without_gang(pod(name=f"p{number}")), template)
    return annotated(obj, {"yunikorn.apache.org/task-groups": None}) if number % 20 else obj


def audit(folder):
    with ControlPlane(folder) as plane, ThreadPoolExecutor(4) as pool:
        plane.namespace("ml")
        measured = []
        for numbers in (range(2000), range(2000, 20_000)):
            assert all(reply.ok for reply in pool.map(lambda number: plane.create(_live_pod(number)), numbers))
            measured.append(run_process([installed(), "audit", "-A", "--kubeconfig", plane.kubeconfig], codes=(0,)))
        yield growth_row("audit, 2,000 to 20,000 pods", *measured)
        yield Row("audit of 20,000 pods", "", measured[1][1], "MB")


def nodes(folder):
    """No two nodes alike and no gang that fits, so nothing ends early."""
    listed = [
        {
            "metadata": {"name": f"n{n}", "labels": {"pool": "batch", "kubernetes.io/hostname": f"n{n}"}},
            "spec": {"taints": [{"key": f"team-{n % 50}", "effect": "NoSchedule"}] * (n % 2)},
            "status": {"allocatable": {"cpu": "64", "memory": f"{200_000_000 + n}Ki", "pods": "10"}},
        }
        for n in range(5000)
    ]
    gangs = [
        pod(app=f"a{n}", minMember=100_000, minResource={"cpu": f"{500 + n}m"}, nodeSelector={"pool": "batch"})
        for n in range(100)
    ]
    started = time.perf_counter()
    context = Context(nodes=Nodes(listed))
    report = engine.check([extract(obj, Provenance(final=True), context) for obj in gangs], context, DEFAULT_POLICY)
    assert sum(finding.rule == "no-node-fits" for finding in report.findings) == 100
    yield Row("5,000 nodes by 100 gangs", "beyond the listing", time.perf_counter() - started, "s")
