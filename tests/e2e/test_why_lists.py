"""What `why` and `audit` list from a real API server to explain a wait, and what they say when they may not."""

import pytest

from tests.e2e.test_why import play
from tests.support.fronts import cli
from tests.support.objects import job, merged
from tests.support.played import node
from tests.support.stuck import why
from tests.support.tools import eventually
from tests.support.waiting import claim, gang, mounting, other, volume
from webhook.cluster.api import Api
from webhook.cluster.listing import Lister
from webhook.cluster.store import ObjectStore
from webhook.core.model.context import Context

pytestmark = pytest.mark.e2e

STATUS = "nodeGroups:\n- name: burst\n  health: {minSize: 0, maxSize: 4, cloudProviderTarget: 0}\n"
CONFIG = {"volcano-scheduler.conf": "actions: allocate, preempt\n"}


@pytest.fixture(scope="module", autouse=True)
def played(plane):
    plane.install_crds()
    for name in ("ml", "ops", "etl"):
        plane.namespace(name)
    suspended = merged(job(name="nightly", namespace="etl"), {"spec": {"suspend": True}})
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "nightly", "uid": "u", "controller": True}
    held = other("scheduling.volcano.sh/v1beta1", "PodGroup", "held", "etl", metadata={"ownerReferences": [owner]})
    _, group, *pods = gang(volumes=mounting())
    for item in (
        node(),
        other("v1", "ConfigMap", "cluster-autoscaler-status", "ops", data={"status": STATUS}),
        other("v1", "ConfigMap", "batch-scheduler-configmap", "ops", data=CONFIG),
        other("v1", "ConfigMap", "a-copy", "ops", data=CONFIG),
        other("scheduling.volcano.sh/v1beta1", "Queue", "default", status={"state": "Open"}),
        volume("v", "c"),
        claim(volume="v"),
        held,
        group,
        *(merged(pod, {"metadata": {"ownerReferences": None}}) for pod in pods),
    ):
        play(plane, item)
    assert plane.create(suspended).ok
    assert plane.patch(node(), {"spec": {"taints": None}}).ok
    bound = {"status": {"phase": "Bound"}}
    assert plane.send("PATCH", plane.path(claim()) + "/status", bound, "application/merge-patch+json").ok


def test_a_claim_is_followed_to_its_volume(plane):
    [found] = why("podgroup/g", "-n", "ml", "--kubeconfig", plane.kubeconfig)
    assert found["cause"] == "volume"
    assert "topology.kubernetes.io/zone=c" in found["message"]


def test_settings_are_found_in_any_namespace_and_so_is_an_idle_holder(plane):
    lister = Lister(Api(str(plane.kubeconfig), None), ObjectStore("ml", "yunikorn"), Context(), lambda _: None)
    lister.list_workloads()
    lister.list_other_namespaces()
    lister.list_obstacles()
    snapshot = lister.snapshot()
    configs = {ref.name: config.actions for ref, config in snapshot.volcano_configs.items()}
    assert configs == {"batch-scheduler-configmap": {"allocate", "preempt"}}
    assert [group.name for group in snapshot.autoscaling.groups] == ["burst"]
    assert [ref.name for ref, each in snapshot.objects.items() if each.is_suspended] == ["nightly"]


def test_audit_does_not_call_the_placement_of_a_pool_at_zero_wrong(plane, namespace):
    placement = {"nodeSelector": {"pool": "burst"}}
    assert plane.create(merged(job(namespace=namespace, **placement), {"spec": {"template": {"spec": placement}}})).ok
    screen = " ".join(cli("audit", "-n", namespace, "--kubeconfig", plane.kubeconfig).out.split())
    assert "a node group that is at zero ('burst')" in screen
    assert "Correct its placement" not in screen


def test_volumes_that_may_not_be_read_are_not_guessed_at(plane):
    plane.kubectl("create", "serviceaccount", "a", "-n", "ml")
    resources = "pods,nodes,podgroups.scheduling.volcano.sh,queues.scheduling.volcano.sh"
    plane.kubectl("create", "clusterrole", "a", "--verb=list", f"--resource={resources}")
    plane.kubectl("create", "clusterrolebinding", "a", "--clusterrole=a", "--serviceaccount=ml:a")
    arguments = ("podgroup/g", "-n", "ml", "--kubeconfig", plane.kubeconfig_of("ml", "a"))
    eventually(lambda: cli("why", *arguments).code == 1)
    assert why(*arguments)[0]["cause"] != "volume"
    screen = " ".join(cli("why", *arguments).out.split())
    assert "persistentvolumeclaims (not allowed to list), which leaves open whether its claims exist" in screen
