"""`gangcheck why` on what closes nodes to a gang: taints, other pods, volumes and GPU cards."""

import json

import pytest
import yaml

from tests.support.objects import job, merged
from tests.support.played import at, born, event, node, reserving
from tests.support.stuck import judged, why
from tests.support.waiting import HOST, ZONE, claim, gang, mounting, other, resident, volume, zonal
from webhook.core.k8s.podvalidation import REQUIRED

GPU, VGPU = "nvidia.com/gpu", "volcano.sh/vgpu-number"
PORT = {"ports": [{"containerPort": 80, "hostPort": 80}]}
TWO_ZONES = [zonal("a0", "a"), zonal("b0", "b")]


@pytest.fixture
def ask(tmp_path):
    def cause_and_message(*items):
        state, cause, found = judged(tmp_path, *items)
        assert state == "waiting"
        return cause, found["message"]

    return cause_and_message


def affinity(kind, app, key=HOST):
    return {kind: {REQUIRED: [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}]}}


def tainted(name, key, **allocatable):
    return node(name, spec={"taints": [{"key": key, "effect": "NoSchedule"}]}, status={"allocatable": allocatable})


def test_of_several_taints_the_one_on_useful_nodes_is_named(ask):
    nodes = [node("plain"), tainted("db", "database"), tainted("gpu", GPU, **{GPU: "8"})]
    cause, message = ask(*nodes, *gang(requests={GPU: "1"}))
    assert cause == "no-node-fits"
    assert message.startswith(f"nodes that it needs have the taint {GPU}:NoSchedule, which")
    assert f"of 3 nodes: 1 with the taint database:NoSchedule, 1 with the taint {GPU}:NoSchedule, 1 short of" in message


def test_nobody_is_told_to_tolerate_the_control_plane(ask):
    cause, message = ask(node(cpu="2"), tainted("cp", "node-role.kubernetes.io/control-plane"), *gang())
    assert cause == "no-node-fits"
    assert "Tolerate" not in message


def test_a_node_that_an_autoscaler_removes_is_unavailable(ask):
    assert ask(tainted("n", "karpenter.sh/disrupted"), *gang())[0] == "nodes-unavailable"


def test_at_the_pod_limit_no_other_resource_is_blamed(ask):
    _, message = ask(node(status={"allocatable": {"pods": "3"}}), resident("agent", "n"), *gang())
    assert "it lacks room under the limit on pods for each node, held by Pod ml/agent" in message


@pytest.mark.parametrize(
    ("deletion", "advice"), [(10, "then run kubectl delete pod -n ml old --force"), (900, "Wait for it to stop")]
)
def test_a_terminating_holder_is_to_be_deleted_only_when_it_is_stuck(ask, deletion, advice):
    old = resident("old", "n", {"cpu": "3"}, metadata={"deletionTimestamp": at(deletion)})
    cause, message = ask(born(node(), 600), old, resident("large", "n", {"cpu": "4"}), *gang())
    assert cause == "nodes-full"
    assert advice in message


def test_a_terminating_pod_that_frees_too_little_is_not_blamed(ask):
    old = resident("old", "n", {"cpu": "1"}, metadata={"deletionTimestamp": at(10)})
    assert "kubectl" not in ask(born(node(), 600), old, resident("large", "n", {"cpu": "7"}), *gang())[1]


def test_the_anti_affinity_of_a_running_pod_counts(ask):
    db = resident("db", "b0", spec={"affinity": affinity("podAntiAffinity", "train")})
    cause, message = ask(zonal("a0", "a", "2"), zonal("b0", "b"), db, *gang())
    assert cause == "pod-constraint"
    assert "anti-affinity of Pod ml/db" in message
    elsewhere = merged(db, {"metadata": {"namespace": "other"}})
    assert ask(zonal("a0", "a", "2"), zonal("b0", "b"), elsewhere, *gang())[0] == "unknown"


def test_with_one_pod_a_node_only_the_holder_of_the_full_node_is_named(ask):
    holders = [resident("small", "a0", {"cpu": "2"}), resident("large", "b0", {"cpu": "6"})]
    apart = gang(2, affinity=affinity("podAntiAffinity", "train"))
    cause, message = ask(zonal("a0", "a", "2"), zonal("b0", "b"), *holders, *apart)
    assert cause == "nodes-full"
    assert "Wait for Pod ml/small" in message
    assert "large" not in message


def test_with_one_pod_a_node_a_cordoned_node_is_named(ask):
    nodes = [zonal("a0", "a"), zonal("b0", "b", spec={"unschedulable": True})]
    cause, message = ask(*nodes, *gang(2, container=PORT))
    assert cause == "nodes-unavailable"
    assert "b0 (cordoned)" in message


def test_a_constraint_that_no_room_would_cure_goes_before_full_nodes(ask):
    holders = [resident(name, name, {"cpu": "8"}) for name in ("a0", "b0")]
    assert ask(*TWO_ZONES, *holders, *gang(3, container=PORT))[0] == "pod-constraint"


def test_a_port_that_the_holder_of_the_room_has_too_is_no_cause_of_its_own(ask):
    holders = [resident(name, name, {"cpu": "8"}, PORT) for name in ("a0", "b0")]
    assert ask(*TWO_ZONES, *holders, *gang(2, container=PORT))[0] == "nodes-full"


def test_roles_of_different_sizes_share_their_host_port(ask):
    *rest, last = gang(3, container=PORT)
    last["spec"]["containers"] = [{"name": "main", "resources": {"requests": {"cpu": "2"}}} | PORT]
    assert "only 2 of the 3 pods" in ask(*TWO_ZONES, *rest, last)[1]


def test_workers_may_follow_a_leader_that_is_not_bound_yet(ask):
    *rest, last = gang(3, affinity=affinity("podAffinity", "leader", ZONE))
    assert "needs a pod with app=leader" in ask(*TWO_ZONES, *rest, last)[1]
    leader = merged(last, {"metadata": {"labels": {"app": "leader"}}, "spec": {"affinity": None}})
    assert ask(*TWO_ZONES, *rest, leader)[0] == "unknown"


def storage_class(mode, provisioner="disk.example.com", **fields):
    return other("storage.k8s.io/v1", "StorageClass", "fast", provisioner=provisioner, volumeBindingMode=mode, **fields)


ONLY_C = [{"matchLabelExpressions": [{"key": ZONE, "values": ["c"]}]}]
LATE = "WaitForFirstConsumer"


@pytest.mark.parametrize(
    ("storage", "words"),
    [
        ([claim("other")], "'data', which does not exist"),
        ([claim()], "has no volume"),
        ([claim(storage_class="fast"), storage_class("Immediate")], "has no volume"),
        ([claim(storage_class="slow"), storage_class(LATE)], "has no volume"),
        (
            [claim(storage_class="fast"), storage_class(LATE, "kubernetes.io/no-provisioner"), volume("v", "a")],
            "no volume",
        ),
        ([claim(storage_class="fast"), storage_class(LATE, allowedTopologies=ONLY_C)], f"({ZONE}=c)"),
        ([claim(volume="v"), volume("v", "c")], f"within reach of the volume of the claim 'data' ({ZONE}=c)"),
        ([claim(volume="v", modes=["ReadWriteOncePod"])], "though 3 pods mount it"),
        ([claim(storage_class="fast"), storage_class(LATE)], None),
        ([claim(storage_class="fast")], None),
        ([claim(volume="v")], None),
        ([], None),
    ],
)
def test_a_volume_is_blamed_only_when_the_objects_show_it(ask, storage, words):
    cause, message = ask(*TWO_ZONES, *storage, *gang(volumes=mounting()))
    assert cause == ("volume" if words else "unknown")
    assert (words or "") in message


def test_in_a_file_without_claims_the_scheduler_tells_of_a_missing_one(ask):
    items = gang(volumes=mounting())
    said = event(items[-1], "FailedScheduling", 'persistentvolumeclaim "data" not found')
    assert ask(*TWO_ZONES, said, *items)[0] == "volume"


def test_each_pod_is_tied_by_its_own_claim(ask):
    owner, group, *members = gang(2)
    members = [merged(pod, {"spec": {"volumes": mounting(zone)}}) for pod, zone in zip(members, "ab", strict=True)]
    storage = [each for zone in "ab" for each in (claim(zone, zone), volume(zone, zone))]
    cause, message = ask(*TWO_ZONES, resident("etl", "b0", {"cpu": "8"}), *storage, owner, group, *members)
    assert cause == "nodes-full"
    assert "claim 'b'" in message


def with_cards(count):
    cards = "".join(f"GPU-{at},10,16000,NVIDIA-X,true,hami-core:" for at in range(count))
    annotations = {"volcano.sh/node-vgpu-register": cards}
    return node(metadata={"annotations": annotations}, status={"allocatable": {VGPU: str(10 * count)}})


def test_vgpus_are_counted_card_by_card(ask):
    large = gang(3, {VGPU: "1", "volcano.sh/vgpu-memory": "9000"})
    assert "the GPU cards of its nodes hold 2 of its 3 pods" in ask(with_cards(2), *large)[1]
    assert ask(with_cards(3), *large)[0] == "unknown"
    given = {"annotations": {"volcano.sh/vgpu-ids-new": "GPU-1,NVIDIA,8000,0:"}}
    cause, message = ask(with_cards(3), resident("notebook", "n", {VGPU: "1"}, metadata=given), *large)
    assert cause == "nodes-full"
    assert "Wait for Pod ml/notebook" in message


def test_a_yaml_dump_holds_as_much(tmp_path):
    db = resident("db", "a0", spec={"affinity": affinity("podAntiAffinity", "train")})
    items = [*TWO_ZONES, db, claim(volume="v"), volume("v", "a"), *gang(volumes=mounting())]
    path = tmp_path / "cluster.yaml"
    path.write_text(yaml.safe_dump(json.loads(json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}))))
    [found] = why("job/train", "--from", path)
    assert "1 out of reach of its volumes, 1 within the anti-affinity of other pods" in found["message"]


def test_with_one_pod_a_node_only_what_the_full_node_lacks_is_named(ask):
    apart = gang(2, {"cpu": "1", "memory": "40Gi"}, PORT)
    nodes = [zonal("a0", "a", status={"allocatable": {"memory": "128Gi"}}), zonal("b0", "b")]
    assert "it lacks cpu, held" in ask(*nodes, resident("etl", "b0", {"cpu": "8"}), *apart)[1]


def test_a_placeholder_takes_its_tolerations_from_the_task_group(ask):
    message = ask(tainted("n", "batch"), *reserving(job(), None, None, None))[1]
    assert "which its placeholders do not tolerate" in message
    assert "in the task group" in message


def test_the_taints_of_many_other_pools_are_counted_together(ask):
    pools = [tainted(name, name, cpu="100m") for name in "abcdefg"]
    assert "of 8 nodes: 7 with taints that it does not tolerate" in ask(node(cpu="2"), *pools, *gang())[1]
