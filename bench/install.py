"""What compiling the chart's conditions costs the API server, counted in pod creations."""

import statistics

from bench.measure import Row, cpu_seconds
from tests.support.controlplane import ControlPlane
from tests.support.installation import Installation
from tests.support.objects import pod, without_gang
from tests.support.plain_objects import SERVED, plain_object

_PODS = 300
_ROUNDS = 5


def _cpu_of(plane, action, *arguments):
    before = cpu_seconds(plane.pid("kube-apiserver"))
    action(*arguments)
    return cpu_seconds(plane.pid("kube-apiserver")) - before


def _create_pods(plane, prefix):
    assert all(plane.create(without_gang(pod(name=f"{prefix}-{n}", namespace="off"))).ok for n in range(_PODS))


def _one_round(plane, configurations, number):
    """Seconds for a pod, for the install, and for each kind's first request after it."""
    for each in configurations:
        plane.delete(each)
    one_pod = _cpu_of(plane, _create_pods, plane, f"pod-{number}") / _PODS
    install = _cpu_of(plane, lambda: [plane.create(each) for each in configurations])
    first = {}
    for kind in SERVED:
        for namespace in ("on", "warn"):
            obj = plain_object(kind, namespace)
            first[f"{kind.name} ({kind.api_version})", namespace] = _cpu_of(plane, plane.create, obj, True)
    return one_pod, install, first


def compile_cost(folder):
    with ControlPlane(folder) as plane, Installation(plane) as installation:
        plane.install_crds()
        plane.namespace("on")
        for mode in ("warn", "off"):
            plane.namespace(mode, labels={"gangcheck.io/mode": mode})
        # The first round also pays for each kind's storage, which is no cost of ours.
        pods, installs, firsts = zip(
            *[_one_round(plane, installation.configurations, n) for n in range(_ROUNDS + 1)][1:], strict=True
        )
    one_pod, install = statistics.median(pods), statistics.median(installs)
    first, (name, _) = max((statistics.median(each[key] for each in firsts), key) for key in firsts[0])
    against = f"against {one_pod * 1000:.2f} ms"
    yield Row("API server cpu to install", f"{install * 1000:.0f} ms {against}", round(install / one_pod), "pods")
    yield Row(
        "API server cpu for the first request of a kind, at most",
        f"{name}: {first * 1000:.0f} ms {against}",
        round(first / one_pod),
        "pods",
    )
