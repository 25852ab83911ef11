"""Automatic gangs, against a real API server and its Job controller."""

import itertools
import statistics
import time
from functools import partial

from bench.measure import Row
from tests.support import automatic as auto
from tests.support.controlplane import ControlPlane
from tests.support.installation import Installation
from tests.support.objects import merged
from tests.support.tools import eventually

_PODS = 1000


def automatic_gangs(folder):
    with ControlPlane(folder) as plane, Installation(plane) as installation:
        plane.install_crds()
        replicas = [installation.replica(), installation.replica()]
        installation.await_ready(*replicas)
        yield _owner_reads(plane, replicas)
        # Straight to one replica: the test balancer would add its own time.
        replicas.pop().kill()
        installation.point_at(replicas[0].port)
        installation.await_ready(*replicas)
        yield _added_latency(plane, "Job", lambda **identity: auto.job(None, 20, **identity), "")
        for roles in (2, 20):
            jobs = [auto.replicated(f"r{n}", auto.template({"cpu": f"{n + 1}"}), 1, 20) for n in range(roles)]
            yield _added_latency(plane, f"JobSet of {roles} roles", partial(auto.job_set, *jobs), "r0")
        yield from _many_roles(plane)


def _many_roles(plane):
    """Each pod is the first of its role, and then comes a second of the same role."""
    roles = [auto.replicated(f"r{n}", auto.template({"cpu": f"{n + 1}"}), 1, 2) for n in range(500)]
    job_set = plane.create(auto.job_set(*roles, namespace=plane.namespace("many-roles"), uid="")).body
    times = {"first": [], "second": []}
    for number, which in itertools.product(range(20), times):
        obj = auto.pod_of(job_set, f"r{number}", f"{which}-{number}")
        started = time.perf_counter()
        reply = plane.create(obj)
        times[which].append((time.perf_counter() - started) * 1000)
        assert len(auto.groups_of(reply.body)) == len(roles)
    for which, each in times.items():
        yield Row(f"creating a role's {which} pod in a JobSet of 500 roles", "in all", statistics.median(each), "ms")


def _owner_reads(plane, replicas):
    namespace = plane.namespace("large")
    plane.start_job_controller()
    job = plane.create(auto.job(parallelism=_PODS, namespace=namespace, uid="")).body
    eventually(lambda: plane.get(job)["status"].get("active") == _PODS, 300)
    plane.stop("kube-controller-manager")
    pods = plane.send("GET", f"/api/v1/namespaces/{namespace}/pods").body["items"]
    assert len({(auto.id_of(each), auto.outline(each)["workers"][0]) for each in pods}) == 1
    reads = [int(each.metric("gangcheck_owner_reads_total")) for each in replicas]
    reviews = [int(each.metric("gangcheck_decisions_total", mode="mutate")) for each in replicas]
    figures = "; ".join(f"{read} for {count:,} mutations" for read, count in zip(reads, reviews, strict=True))
    return Row(f"owner reads for a {_PODS:,}-pod Job", figures, max(reads), "a replica")


def _added_latency(plane, label, owner, role):
    """In runs of 20 pods, so that the first pod of each waits for a read."""
    name = label.lower().replace(" ", "-")
    namespaces = (plane.namespace(name), plane.namespace(f"{name}-off", labels={"gangcheck.io/mode": "off"}))
    times = {namespace: [] for namespace in namespaces}
    for run in range(_PODS // 20):
        jobs = [plane.create(owner(name=f"j{run}", namespace=each, uid="")).body for each in namespaces]
        for number in range(20):
            for namespace, job in zip(namespaces, jobs, strict=True):
                obj = merged(auto.pod_of(job, role), {"metadata": {"name": f"p{run}-{number}"}})
                started = time.perf_counter()
                reply = plane.create(obj)
                times[namespace].append((time.perf_counter() - started) * 1000)
                assert (reply.body["spec"]["schedulerName"] == "yunikorn") == (namespace == name)
    on, off = (statistics.median(times[namespace]) for namespace in namespaces)
    figures = f"{on:.2f} ms against {off:.2f} ms with no webhook"
    return Row(f"creating a pod of an automatic {label}", figures, on - off, "ms added")
