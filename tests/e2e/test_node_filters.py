"""The node filters of `why` against the real kube-scheduler, on a random cluster that fills up with random pods."""

import json
import random
import re
import time
from collections import Counter
from itertools import count

import pytest

from tests.support.controlplane import ControlPlane
from webhook.cluster.store import ObjectStore
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.context import Context
from webhook.diagnosis.capacity.nodes import NodeCapacity
from webhook.diagnosis.capacity.usage import demands_of
from webhook.diagnosis.snapshot.index import Index

pytestmark = pytest.mark.e2e

NODES, GANGS = [f"n{number}" for number in range(12)], 60
ZONE, HOST, GPU = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "nvidia.com/gpu"
APPS, NAMESPACES = "abcdef", ("red", "blue")
TAINTS = [
    {"key": GPU, "value": "present", "effect": "NoSchedule"},
    {"key": "team", "value": "etl", "effect": "NoExecute"},
    {"key": "spot", "effect": "PreferNoSchedule"},
]
# Each filter, in kube-scheduler's words and in ours.
FILTERS = {
    "were unschedulable": "cordoned",
    "untolerated taint": "with the taint",
    "Pod's node affinity/selector": "outside the node",
    "free ports": "host port",
    "Too many pods": "limit on pods",
    "Insufficient cpu": "short of cpu",
    f"Insufficient {GPU}": f"short of {GPU}",
    "PersistentVolume's node affinity": "out of reach",
    "missing required label": "without the label",
    "topology spread constraints": "over the skew",
    "match pod affinity": "outside its pod affinity",
    "match pod anti-affinity": "within its pod anti-affinity",
    "existing pods anti-affinity": "anti-affinity of other pods",
}
# kube-scheduler breaks ties at random. With this profile, a pod's own ranking of the nodes leaves it none to break.
BY_PREFERENCE = {"plugins": {"score": {"disabled": [{"name": "*"}], "enabled": [{"name": "NodeAffinity"}]}}}


def named(kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def random_node(rng, name):
    labels = {HOST: name, "size": str(rng.randint(1, 4))} | ({ZONE: rng.choice("xyz")} if rng.random() < 0.85 else {})
    spec = {"taints": [each for each in TAINTS if rng.random() < 0.2], "unschedulable": rng.random() < 0.1}
    # No node controller runs here to add this taint, and a spread that honours taints goes by it.
    spec["taints"] += [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}] * spec["unschedulable"]
    room = {"cpu": str(rng.choice([2, 8, 16])), "pods": str(rng.choice([3, 30, 30])), GPU: str(rng.choice([0, 8]))}
    return named("Node", name, labels=labels, spec=spec, status={"allocatable": room, "capacity": room})


def zonal_claim(namespace, zone):
    storage, name = {"storage": "1Gi"}, f"{namespace}-{zone}"
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    volume = {
        "capacity": storage,
        "hostPath": {"path": "/d"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    modes = {"accessModes": ["ReadWriteMany"]}
    claim = named(
        "PersistentVolumeClaim", zone, namespace, spec=modes | {"resources": {"requests": storage}, "volumeName": name}
    )
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return named("PersistentVolume", name, spec=volume | modes), claim


def random_selector(rng, app):
    if rng.random() < 0.8:
        return {"matchLabels": {"app": app if rng.random() < 0.6 else rng.choice(APPS)}}
    return {
        "matchExpressions": [{"key": "app", "operator": rng.choice(["In", "NotIn"]), "values": rng.sample(APPS, 3)}]
    }


def random_term(rng, app):
    others = [
        {"namespaces": ["red"]},
        {"namespaceSelector": {}},
        {"namespaceSelector": {"matchLabels": {"is": "blue"}}},
    ]
    term = {"labelSelector": random_selector(rng, app), "topologyKey": rng.choice([HOST, HOST, ZONE])}
    return term | rng.choice([{}, {}, {}, {"matchLabelKeys": ["gang"]}, *others])


def random_spread(rng, app, key):
    spread = {"maxSkew": rng.randint(1, 2), "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    options = [
        {"minDomains": 4},
        {"nodeAffinityPolicy": "Ignore"},
        {"nodeTaintsPolicy": "Honor"},
        {"matchLabelKeys": ["gang"]},
    ]
    return spread | {"labelSelector": random_selector(rng, app)} | rng.choice([{}, {}, *options])


def random_spec(rng, app):
    def sometimes(chance, **fields):
        return fields if rng.random() < chance else {}

    limits = {"cpu": rng.choice(["100m", "100m", "500m", "3"])} | ({GPU: "2"} if rng.random() < 0.25 else {})
    port = {"containerPort": 80, "hostPort": 80, "protocol": rng.choice(["TCP", "TCP", "UDP"])}
    port |= sometimes(0.4, hostIP=rng.choice(["127.0.0.1", "127.0.0.2"]))
    size = {"key": "size", "operator": rng.choice(["In", "NotIn", "Gt", "Lt"]), "values": [str(rng.randint(1, 4))]}
    tolerations = [{"key": GPU, "operator": "Exists"}, {"key": "team", "value": rng.choice(["etl", "ml"])}]
    return {
        "containers": [{"name": "c", "image": "i", "resources": {"limits": limits}} | sometimes(0.25, ports=[port])],
        "tolerations": [each for each in tolerations if rng.random() < 0.4],
        "affinity": sometimes(0.2, nodeAffinity={REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [size]}]}})
        | sometimes(0.25, podAffinity={REQUIRED: [random_term(rng, app) for _ in range(rng.choice([1, 1, 2]))]})
        | sometimes(0.25, podAntiAffinity={REQUIRED: [random_term(rng, app)]}),
        **sometimes(0.15, nodeSelector={ZONE: rng.choice("xyz")}),
        **sometimes(0.15, volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": rng.choice("xy")}}]),
        **sometimes(
            0.3,
            topologySpreadConstraints=[
                random_spread(rng, app, key) for key in rng.sample([ZONE, HOST], rng.choice([1, 1, 2]))
            ],
        ),
    }


def with_ranked_nodes(rng, spec):
    ranking = [
        {"weight": weight, "preference": {"matchExpressions": [{"key": HOST, "operator": "In", "values": [node]}]}}
        for weight, node in enumerate(rng.sample(NODES, len(NODES)), 1)
    ]
    affinity = spec["affinity"].get("nodeAffinity", {}) | {"preferredDuringSchedulingIgnoredDuringExecution": ranking}
    return spec | {"affinity": spec["affinity"] | {"nodeAffinity": affinity}}


def by_filter(counts, words):
    totals = Counter()
    for reason, number in counts:
        totals[next(name for name, said in zip(FILTERS, words, strict=True) if said in reason)] += int(number)
    return totals


class Cluster:
    """The API server, and a store with the same objects."""

    def __init__(self, plane):
        self.plane, self.store = plane, ObjectStore(None, "yunikorn")

    def add(self, obj, dry=False):
        reply = self.plane.create(obj, dry)
        assert reply.ok, reply.message
        self.store.put(reply.body)
        return reply.body

    def view(self, pods):
        """The nodes as `why` sees them, and the demand of these pods."""
        snapshot = self.store.snapshot(Context(), 0.0, frozenset(self.store.kinds), {})
        names = {pod["metadata"]["name"] for pod in pods}
        [demand] = demands_of([pod for ref, pod in snapshot.pods.items() if ref.name in names], snapshot.context)
        return NodeCapacity(Index(snapshot)), demand

    def decided(self, pod):
        deadline = time.monotonic() + 60
        while not (now := self.plane.get(pod))["status"].get("conditions"):
            assert time.monotonic() < deadline, "kube-scheduler has not looked at the pod"
            time.sleep(0.005)
        return now

    def schedule(self, pod, seen):
        """Whether it was bound. Requires that the filters say what kube-scheduler says."""
        nodes, demand = self.view([self.add(pod)])
        ours, decided = nodes.exclusions(demand), self.decided(pod)
        if node := decided["spec"].get("nodeName"):
            assert nodes.shortage([demand], [demand], set()) is None, (node, json.dumps(pod))
            self.store.put(decided)
            return True
        message = decided["status"]["conditions"][0]["message"].partition(": ")[2].partition(". ")[0]
        theirs = by_filter((reversed(each.split(" ", 1)) for each in re.split(r", (?=\d)", message)), FILTERS)
        assert by_filter(ours.items(), FILTERS.values()) == theirs, json.dumps(pod)
        assert nodes.shortage([demand], [demand], set()), json.dumps(pod)
        seen.update(theirs)
        self.plane.delete(pod)
        self.store.remove(decided)
        return False


def compare(plane, seed):
    rng, cluster, seen, numbers = random.Random(seed), Cluster(plane), Counter(), count()
    for namespace in NAMESPACES:
        cluster.add(named("Namespace", namespace, labels={"is": namespace}))
        for obj in (*zonal_claim(namespace, "x"), *zonal_claim(namespace, "y")):
            cluster.store.put(cluster.add(obj) | {"status": {"phase": "Bound"}})
    for name in NODES:
        node = random_node(rng, name)
        cluster.add(node)
        # The API server has tainted it as not ready.
        cluster.store.put(plane.patch(node, {"spec": {"taints": node["spec"]["taints"]}}).body)
    plane.start_scheduler(BY_PREFERENCE)
    for gang in range(GANGS):
        app, namespace = rng.choice(APPS), rng.choice(NAMESPACES)
        spec, labels = random_spec(rng, app), {"app": app, "gang": str(gang)}
        specs = [with_ranked_nodes(rng, spec) for _ in range(rng.randint(1, 5))]
        pods = [named("Pod", f"p{next(numbers)}", namespace, labels, spec=each) for each in specs]
        admitted = cluster.add(pods[0], dry=True)
        planned = [admitted | {"metadata": admitted["metadata"] | {"name": pod["metadata"]["name"]}} for pod in pods]
        for pod in planned:
            cluster.store.put(pod)
        nodes, demand = cluster.view(planned)
        shortage = nodes.shortage([demand], [demand], set())
        for pod in planned:
            cluster.store.remove(pod)
        is_whole = all(cluster.schedule(pod, seen) for pod in pods)
        assert not (shortage and is_whole), (shortage, json.dumps(spec))
        seen["whole" if is_whole else "foreseen" if shortage else "unforeseen"] += 1
    return seen


# With seed 2, a spread that honours taints leaves out a cordoned node.
@pytest.mark.parametrize("seed", [2, 3])
def test_the_filters_exclude_what_kube_scheduler_excludes_and_a_misfit_is_sure(tmp_path, seed):
    with ControlPlane(tmp_path) as plane:
        seen = compare(plane, seed)
    assert seen.keys() >= {*FILTERS, "whole"}
    assert seen["foreseen"] > 9 * seen["unforeseen"]
