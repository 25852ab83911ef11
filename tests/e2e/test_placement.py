"""Claims and host ports are read with the shipped rights, and Kubernetes accepts the placeholders that result."""

import pytest

from tests.e2e.test_automatic import created, pods_in, replicas  # noqa: F401 (a fixture)
from tests.live.fields import HOST_PORT
from tests.live.workloads import ZONE
from tests.support import automatic as auto
from tests.support.objects import merged
from tests.test_placement import bound, bystander, open_nodes, own_group, storage_class, with_own_claims

pytestmark = pytest.mark.e2e

SIZE = {"storage": "1Gi"}
SIZED = {"spec": {"resources": {"requests": SIZE}}}


def stateful_set(namespace):
    owner = with_own_claims(auto.stateful_set(2, namespace=namespace))
    return merged(owner, {"spec": {"volumeClaimTemplates": [merged(owner["spec"]["volumeClaimTemplates"][0], SIZED)]}})


def must_accept_its_placeholder(plane, pod):
    group = own_group(pod)
    metadata = {"name": "placeholder", "namespace": pod["metadata"]["namespace"], "labels": group["labels"]}
    spec = {"containers": [{"name": "pause", "image": "x"}], "affinity": group["affinity"]}
    assert plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, dry=True).ok


def test_each_pod_of_a_stateful_set_reserves_beside_its_own_volume(plane, namespace):
    for ordinal, zone in enumerate("ab"):
        claim, volume = bound(f"data-train-{ordinal}", ZONE, zone)
        source = {"capacity": SIZE, "accessModes": ["ReadWriteOnce"], "local": {"path": "/data"}}
        created(plane, merged(volume, {"spec": source}))
        created(plane, merged(claim, SIZED | {"metadata": {"namespace": namespace}}))
    created(plane, stateful_set(namespace))
    pods = pods_in(plane, namespace, 2)
    assert [open_nodes(each) for each in pods] == [["a1", "a2"], ["b1", "b2"]]
    must_accept_its_placeholder(plane, pods[0])


def test_local_volumes_that_are_not_bound_are_refused(plane, namespace):
    local = storage_class(provisioner="kubernetes.io/no-provisioner")
    assert plane.send("POST", "/apis/storage.k8s.io/v1/storageclasses", local).ok
    assert "Bind each claim first" in plane.create(merged(stateful_set(namespace), {"metadata": {"uid": None}})).message


def test_placeholders_avoid_a_host_port_that_another_namespace_holds(plane, namespace):
    container = {"name": "main", "image": "x"} | HOST_PORT
    holder = bystander("a1", plane.namespace("agents"), container, **{"pod-template-hash": "5d8f7c9b4"})
    created(plane, holder | {"apiVersion": "v1"})
    created(plane, auto.job(auto.template(containers=[container]), parallelism=1, namespace=namespace))
    [pod] = pods_in(plane, namespace, 1)
    assert open_nodes(pod, holder) == ["a2", "b1", "b2"]
    must_accept_its_placeholder(plane, pod)
