"""Keeps placeholders off the nodes where other pods hold a host port of theirs.

A placeholder cannot have the port itself. A pod that finds it taken on its placeholder's node goes to any other,
and YuniKorn may then put it beside a peer that it has not bound yet.
"""

import re
from collections.abc import Sequence

from webhook.core.base.shapes import Json, mapping
from webhook.core.k8s.placement import host_ports
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn.anti_affinity import HOSTNAME

PORT = "port-"  # opens the name of the label for one
NOT_RESERVED = OWN_PREFIX + "not-reserved"  # an annotation: why a gang's placeholders are refused
_MOST_PORTS = 8
_MOST_SELECTORS = 200
# Digests of a pod template, which tell nothing of the workload or the namespace that it is in.
_DIGEST_LABELS = ("pod-template-hash", "controller-revision-hash", "leaderworkerset.sigs.k8s.io/template-revision-hash")
_DIGEST = re.compile(r"[0-9a-z]+")
# One selector for all of a workload's pods, where their other labels differ.
_WORKLOAD_LABELS = ("batch.kubernetes.io/controller-uid", "spark-app-selector")
# A training job's pods have no such label. These narrow them down without naming the job.
_RANK_LABELS = tuple(f"training.kubeflow.org/{name}" for name in ("operator-name", "job-role", "replica-index"))


def _label(port: tuple[int, str]) -> str:
    return f"{OWN_PREFIX}{PORT}{port[0]}-{port[1].lower()}"


def port_labels(pod_set: PodSet) -> dict[str, str]:
    """For the pods of an automatic gang and their placeholders, so that no other such gang needs to be looked for."""
    return {_label(port): "held" for port in sorted(host_ports(pod_set.spec))[:_MOST_PORTS]}


def avoiding_holders(pod_set: PodSet, holders: Sequence[Json]) -> tuple[list[Json], list[int]]:
    """Pod anti-affinity terms, and the ports whose holders no term can tell.

    The terms stand in the gang's namespace, so they name no workload or node of another.
    """
    ports, labels = host_ports(pod_set.spec), port_labels(pod_set)
    terms = [_term({"matchExpressions": [{"key": key, "operator": "Exists"}]}, True) for key in labels]
    untold: set[int] = set()
    for holder in holders if ports else ():
        held = ports.intersection(map(tuple, holder["ports"]))
        if not held or not labels.keys().isdisjoint(holder["labels"]) or _is_on_other_nodes(holder, pod_set):
            continue
        is_foreign = holder["namespace"] != pod_set.subject.namespace
        telling = _telling_labels(holder["labels"], is_foreign)
        if (term := _term({"matchLabels": telling}, is_foreign)) in terms:
            continue
        if telling and len(terms) < _MOST_SELECTORS:
            terms.append(term)
        else:
            untold.update(number for number, _ in held)
    return terms, sorted(untold)


def _term(selector: Json, is_cluster_wide: bool) -> Json:
    term = {"topologyKey": HOSTNAME, "labelSelector": selector}
    return term | {"namespaceSelector": {}} if is_cluster_wide else term


def _is_on_other_nodes(holder: Json, pod_set: PodSet) -> bool:
    own = mapping(pod_set.spec.get("nodeSelector"))
    return any(own.get(key, value) != value for key, value in holder["selector"].items())


def _telling_labels(labels: Json, is_foreign: bool) -> Json:
    if digests := {key: labels[key] for key in _DIGEST_LABELS if _DIGEST.fullmatch(labels.get(key, ""))}:
        return digests
    if is_foreign:
        return {key: labels[key] for key in _RANK_LABELS if key in labels} if _RANK_LABELS[0] in labels else {}
    return {key: labels[key] for key in _WORKLOAD_LABELS if key in labels} or labels


def why_not_reserved(roles: Sequence[PodSet], holders: Sequence[Json]) -> str:
    """YuniKorn keeps the ports of pods that have no placeholders, so such a gang is better off without."""
    untold = [port for role in roles if holders for port in avoiding_holders(role, holders)[1]]
    return f"host port {untold[0]} is held by a pod that placeholders cannot be told to avoid" if untold else ""
