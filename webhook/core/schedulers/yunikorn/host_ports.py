"""Keeps placeholders off the nodes where other pods hold a host port of theirs.

A placeholder cannot have the port itself. A pod that finds it taken on its placeholder's node goes to any other,
and YuniKorn may then put it beside a peer that it has not bound yet.
"""

import re
from collections.abc import Sequence

from webhook.core.base.shapes import Json, string
from webhook.core.k8s.placement import host_ports
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn.anti_affinity import HOSTNAME

PORT = "port-"  # opens the name of the label for one
_MOST_PORTS = 8
_MOST_TERMS = 20
_MOST_NODES = 200
# Each stands for one pod template, and tells nothing of the namespace that it is in.
_TEMPLATE_LABELS = (
    "batch.kubernetes.io/controller-uid",
    "pod-template-hash",
    "leaderworkerset.sigs.k8s.io/group-key",
    "controller-revision-hash",
    "spark-app-selector",
)
_OPAQUE = re.compile(r"(spark-)?[0-9a-z]+|[0-9a-f-]{36}")
# A training job's pods have no such label. These narrow them down without naming the job.
_RANK_LABELS = tuple(f"training.kubeflow.org/{name}" for name in ("operator-name", "job-role", "replica-index"))


def _label(port: tuple[int, str]) -> str:
    return f"{OWN_PREFIX}{PORT}{port[0]}-{port[1].lower()}"


def port_labels(pod_set: PodSet) -> dict[str, str]:
    """For the pods of an automatic gang and their placeholders, so that no other such gang needs to be looked for."""
    return {_label(port): "held" for port in sorted(host_ports(pod_set.spec))[:_MOST_PORTS]}


def avoiding_holders(pod_set: PodSet, holders: Sequence[Json]) -> tuple[list[Json], list[Json]]:
    """Pod anti-affinity terms, and node affinity terms for the holders that no label tells.

    The former cease to matter when the holder ends, so a gang that waits for its node can still have it. The latter
    do not, so they are only for servers, which are not expected to end.
    """
    ports, labels = host_ports(pod_set.spec), port_labels(pod_set)
    by_template: dict[str, set[str]] = {}
    neighbours: list[Json] = []
    ranks: list[Json] = []
    nodes: set[str] = set()
    for holder in holders if ports else ():
        held = holder["labels"]
        if ports.isdisjoint(map(tuple, holder["ports"])) or not labels.keys().isdisjoint(held):
            continue
        if key := next((key for key in _TEMPLATE_LABELS if _OPAQUE.fullmatch(string(held.get(key)))), ""):
            by_template.setdefault(key, set()).add(held[key])
        elif held and holder["namespace"] == pod_set.subject.namespace and len(neighbours) < _MOST_TERMS:
            neighbours += [] if held in neighbours else [held]
        elif _RANK_LABELS[0] in held:
            rank = {key: held[key] for key in _RANK_LABELS if key in held}
            ranks += [] if rank in ranks or len(ranks) >= _MOST_NODES else [rank]
        elif holder["is_server"]:
            nodes.add(holder["node"])
    expressions: list[Json] = [{"key": key, "operator": "Exists"} for key in labels]
    expressions += [{"key": key, "operator": "In", "values": sorted(by_template[key])} for key in sorted(by_template)]
    selectors = [*({"matchExpressions": [each]} for each in expressions), *({"matchLabels": each} for each in ranks)]
    terms: list[Json] = [
        {"topologyKey": HOSTNAME, "labelSelector": each, "namespaceSelector": {}} for each in selectors
    ]
    terms += [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": each}} for each in neighbours]
    # A field selector takes one name at a time.
    fields = [{"key": "metadata.name", "operator": "NotIn", "values": [name]} for name in sorted(nodes)[:_MOST_NODES]]
    return terms, [{"matchFields": fields}] if fields else []
