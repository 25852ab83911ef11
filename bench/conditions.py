"""What the chart's matchConditions cost the API server, for a Deployment's pod that has no gang."""

import copy
import statistics

from bench.measure import Row, cpu_seconds
from tests.support.controlplane import ControlPlane
from tests.support.installation import Installation
from tests.support.objects import merged, pod, without_gang
from webhook.core.schedulers.yunikorn import keys

_PODS = 50
_ROUNDS = 120
_LABELS = {f"app.kubernetes.io/{name}": "web" for name in ("name", "instance", "version", "managed-by")}
_OWNER = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-5d4f8b7c9", "uid": "1", "controller": True}
_METADATA = {
    "ownerReferences": [_OWNER],
    "labels": _LABELS | {"pod-template-hash": "5d4f8b7c9", "queue": "root.web"},
    "annotations": {"prometheus.io/scrape": "true", "checksum/config": "0" * 64, keys.USER_INFO: '{"user": "ana"}'},
}


def _with_constant_conditions(configuration):
    """Its twin for the namespace `constant`. The API server still converts the pod for each webhook."""
    twin = merged(copy.deepcopy(configuration), {"metadata": {"name": "constant"}})
    twin["webhooks"] = [each for each in twin["webhooks"] if ".warn." not in each["name"]]
    for webhook in twin["webhooks"]:
        webhook["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": "constant"}}
        webhook["matchConditions"] = [{"name": "never", "expression": "false"}]
    return twin


def api_server_cpu(folder):
    with ControlPlane(folder) as plane, Installation(plane) as installation:
        plane.apply(*map(_with_constant_conditions, installation.configurations))
        off = {"labels": {"gangcheck.io/mode": "off"}}
        spent = {plane.namespace("none", **off): [], plane.namespace("constant", **off): [], plane.namespace("on"): []}
        for _ in range(_ROUNDS + 1):
            for namespace, rounds in spent.items():
                obj = merged(without_gang(pod(namespace=namespace)), {"metadata": _METADATA})
                before = cpu_seconds(plane.pid("kube-apiserver"))
                assert all(plane.create(obj, dry=True).ok for _ in range(_PODS))
                rounds.append((cpu_seconds(plane.pid("kube-apiserver")) - before) * 1000 / _PODS)
        none, constant, shipped = (statistics.median(rounds[1:]) for rounds in spent.values())
        yield Row(
            "API server cpu that the conditions add to a pod with no gang",
            f"{shipped - none:.2f} ms against {constant - none:.2f} ms, on {none:.2f} ms",
            (shipped - none) / (constant - none),
            "x constant conditions",
        )
