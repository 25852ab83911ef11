"""Holders of a host port in another namespace, and what looking for them costs."""

import json

import pytest

from tests.live.fields import HOST_PORT
from tests.support import automatic as auto
from tests.support.automatic import pod_of, template
from tests.support.objects import merged
from tests.test_placement import EVERY_NODE, Cluster, bystander, open_nodes
from webhook.admission.automatic import Lookup, OwnerReading
from webhook.cluster.surroundings import read_with_surroundings
from webhook.core.derivation.attempts import Attempt
from webhook.core.model.owner_tracing import Owner

OWNER = auto.job(template(containers=[{"name": "main"} | HOST_PORT]))
RANK = {"operator-name": "pytorchjob-controller", "replica-index": "0", "job-name": "secret"}


@pytest.mark.parametrize(
    ("labels", "is_avoided"),
    [
        ({f"training.kubeflow.org/{key}": value for key, value in RANK.items()}, True),
        ({"spark-app-selector": "spark-0a1b2c", "spark-app-name": "secret"}, True),
        ({auto.LWS + "group-key": "0a1b2c", auto.LWS + "name": "secret"}, True),
        ({"app": "secret"}, False),
    ],
)
def test_a_node_opens_again_when_a_batch_pod_ends(labels, is_avoided):
    holder = merged(bystander("a1", "private", **labels), {"spec": {"restartPolicy": "Never"}})
    pod = Cluster(OWNER, holder).mutate(pod_of(OWNER))
    assert ("a1" not in open_nodes(pod, holder)) == is_avoided
    assert open_nodes(pod) == EVERY_NODE
    assert not any(word in json.dumps(pod) for word in ("secret", "private"))


@pytest.mark.parametrize(("attempt", "lists"), [(Attempt(), 1), (Attempt("", "a-live-pod"), 0)])
def test_the_clusters_pods_are_listed_only_to_begin_an_attempt(attempt, lists):
    cluster, reading = Cluster(), OwnerReading(json.dumps([OWNER, {}]).encode(), attempt=attempt)
    read_with_surroundings(cluster, lambda _: reading, Lookup("ml", Owner("batch/v1", "Job", "train", "1"), ()))
    assert len(cluster.requests) == lists
