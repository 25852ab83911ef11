"""Holders of a host port in another namespace, and what looking for them costs."""

import json

import pytest

from tests.live.fields import HOST_PORT
from tests.support import automatic as auto
from tests.support.automatic import placeholder_for, pod_of, template
from tests.support.objects import merged
from tests.test_placement import EVERY_NODE, Cluster, bystander, open_nodes
from webhook.admission.automatic import Lookup, OwnerReading
from webhook.cluster.surroundings import read_with_surroundings
from webhook.core.derivation.attempts import Attempt
from webhook.core.model.owner_tracing import Owner

OWNER = auto.job(template(containers=[{"name": "main"} | HOST_PORT]))
RANK = {"operator-name": "pytorchjob-controller", "replica-index": "0", "job-name": "secret"}


def is_reserved(cluster, pod):
    placeholder = placeholder_for(merged(pod, {"metadata": {"uid": "first"}}))
    is_admitted = cluster.answer("enforce", placeholder)["allowed"]
    assert cluster.findings(pod) == ([] if is_admitted else [("underivable-gang", "warning")])
    assert cluster.answer("warn", placeholder)["allowed"]
    return is_admitted


@pytest.mark.parametrize(
    ("namespace", "labels", "is_avoided"),
    [
        ("ml", {"app": "agent"}, True),
        ("ml", {"batch.kubernetes.io/controller-uid": "0a1b", "index": "1"}, True),
        ("ml", {}, False),
        ("private", {"controller-revision-hash": "5d8f7c9b4", "app": "secret"}, True),
        ("private", {f"training.kubeflow.org/{key}": value for key, value in RANK.items()}, True),
        ("private", {auto.LWS + "template-revision-hash": "0a1b2c", auto.LWS + "group-key": "secret"}, True),
        ("private", {"controller-revision-hash": "secret-5d8f7c9b4"}, False),
        ("private", {"batch.kubernetes.io/controller-uid": "secret"}, False),
        ("private", {"spark-app-selector": "spark-secret"}, False),
        ("private", {"app": "secret"}, False),
    ],
)
def test_a_holder_is_avoided_without_naming_it_or_else_nothing_is_reserved(namespace, labels, is_avoided):
    holder = bystander("a1", namespace, **labels)
    other_port = bystander("b1", container={"ports": [{"hostPort": 80}]}, app="web")
    cluster = Cluster(OWNER, holder, other_port)
    pod = cluster.mutate(pod_of(OWNER))
    assert is_reserved(cluster, pod) == is_avoided
    assert open_nodes(pod, holder, other_port) == EVERY_NODE[is_avoided:]
    assert open_nodes(pod) == EVERY_NODE
    assert not any(word in json.dumps(pod) for word in ("secret", "private", '"a1', "metadata.name"))
    assert cluster.mutate(pod) == pod


@pytest.mark.parametrize(("pool", "expected"), [("cpu", True), ("gpu", False)])
def test_a_holder_in_another_pool_stands_in_no_ones_way(pool, expected):
    owner = merged(OWNER, {"spec": {"template": {"spec": {"nodeSelector": {"pool": "gpu"}}}}})
    cluster = Cluster(owner, merged(bystander("a1", "private"), {"spec": {"nodeSelector": {"pool": pool}}}))
    assert is_reserved(cluster, cluster.mutate(pod_of(owner))) == expected


@pytest.mark.parametrize(("attempt", "lists"), [(Attempt(), 1), (Attempt("", "a-live-pod"), 0)])
def test_the_clusters_pods_are_listed_only_to_begin_an_attempt(attempt, lists):
    cluster, reading = Cluster(), OwnerReading(json.dumps([OWNER, {}]).encode(), attempt=attempt)
    read_with_surroundings(cluster, lambda _: reading, Lookup("ml", Owner("batch/v1", "Job", "train", "1"), ()))
    assert len(cluster.requests) == lists
