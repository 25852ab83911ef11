"""An automatic gang's placeholders stand only where its pods can, or its workload is refused."""

import json
import random
from functools import partial

import pytest

from tests.live.constraints import broken_constraints
from tests.live.fields import HOST_PORT, MOUNTS_DATA, REQUIRED, away_from, near, nodes_with
from tests.live.workloads import HOST, ZONE
from tests.support import automatic as auto
from tests.support.automatic import Replica, groups_of, id_of, outline, pod_of, replicated, template
from tests.support.fronts import cli, findings_in, lint, save
from tests.support.objects import GROUP, merged, queues
from tests.test_live_applications import FIRST
from tests.test_live_applications import Cluster as LiveCluster
from webhook.cluster.api import ApiError
from webhook.cluster.surroundings import read_with_surroundings
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.k8s.names import plural_of
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys

NODES = [
    {"kind": "Node", "metadata": {"name": name, "labels": {HOST: name, ZONE: name[0]}}, "spec": {}}
    for name in ("a1", "a2", "b1", "b2")
]
EVERY_NODE = [each["metadata"]["name"] for each in NODES]
JOB_SET = "jobset.sigs.k8s.io/"
EXCLUSIVE_JOBS = {"alpha.jobset.sigs.k8s.io/exclusive-topology": ZONE}
EXCLUSIVE_GROUPS = {auto.LWS + "exclusive-topology": ZONE}
DEVICE = {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}
REFUSED = [("underivable-gang", "error")]


class Cluster(Replica):
    """Also answers for claims, volumes, classes and bound pods."""

    status = None  # of every such request, where they fail

    def __init__(self, *objects):
        super().__init__(*objects)
        self.requests = []

    def read(self, lookup):
        return read_with_surroundings(self, super().read, lookup)

    def _all(self, path):
        self.requests.append(path)
        if self.status:
            raise ApiError(self.status, "no")
        return [each for each in self.objects if path.endswith("/" + plural_of(each["kind"]))]

    def find(self, path):
        collection, _, name = path.rpartition("/")
        return next((each for each in self._all(collection) if each["metadata"]["name"] == name), None)

    def list(self, path, take, query, **_):
        for each in self._all(path):
            take(json.dumps(each).encode())

    def findings(self, obj, **request):
        return findings_in(self.answer("enforce", obj, **request))


def claim(name="data", volume=None, storage="fast", mode="ReadWriteOnce"):
    spec = {"accessModes": [mode], "storageClassName": storage} | ({"volumeName": volume} if volume else {})
    metadata = {"name": name, "namespace": "ml"}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def bound(name="data", key=ZONE, *values):
    spec = {"nodeAffinity": {"required": nodes_with(key, *values)}} if values else {}
    return claim(name, name), {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}


def storage_class(waits=True, zones=(), provisioner="example.com/disks"):
    topologies = [{"matchLabelExpressions": [{"key": ZONE, "values": list(zones)}]}] if zones else []
    mode = "WaitForFirstConsumer" if waits else "Immediate"
    fields = {"provisioner": provisioner, "volumeBindingMode": mode, "allowedTopologies": topologies}
    return {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"}, **fields}


def with_own_claims(owner=None):
    owner = owner or auto.stateful_set()
    templates = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim()["spec"]}]}
    return merged(owner, {"spec": templates if owner["kind"] == "StatefulSet" else {"leaderWorkerTemplate": templates}})


def mounting_its_own(pod):
    source = {"claimName": f"data-{pod['metadata']['name']}"}
    return merged(pod, {"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": source}]}})


def own_group(pod):
    return next(each for each in groups_of(pod) if each["name"] == pod["metadata"]["annotations"][keys.TASK_GROUP_NAME])


def placeholder(pod, node, group=None):
    group = group or own_group(pod)
    labels = group["labels"] | {keys.APP_ID: id_of(pod)}
    return {"metadata": {"name": "placeholder", "labels": labels}, "spec": group | {"nodeName": node}}


def on(node, pod):
    return merged(pod, {"spec": {"nodeName": node}})


def open_nodes(pod, *others, group=None):
    """Those that one of its placeholders may take beside these pods, by the checker of the live tests."""
    return [node for node in EVERY_NODE if not broken_constraints([*others, placeholder(pod, node, group)], NODES)]


def bystander(node, namespace="ml", container=HOST_PORT, **labels):
    metadata = {"name": "other", "namespace": namespace, "labels": labels}
    return {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": node, "containers": [container]}}


@pytest.mark.parametrize(
    ("storage", "nodes"),
    [
        (bound("data", ZONE, "b"), ["b1", "b2"]),
        (bound("data", HOST, "a2"), ["a2"]),
        (bound(), EVERY_NODE),
        ((claim(), storage_class(zones="a")), ["a1", "a2"]),
        ((claim(), storage_class(waits=False, zones="a")), ["a1", "a2"]),
        ((claim(mode="ReadWriteMany"), storage_class(waits=False)), EVERY_NODE),
    ],
)
def test_placeholders_stay_within_reach_of_a_shared_claim(storage, nodes):
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner, *storage)
    pod = cluster.mutate(pod_of(owner))
    assert open_nodes(pod) == nodes
    assert cluster.findings(owner) == cluster.findings(pod) == []


def test_the_pods_own_node_affinity_holds_too():
    affinity = {"nodeAffinity": {REQUIRED: nodes_with(HOST, "a1", "b1")}}
    owner = auto.job(template(affinity=affinity, **MOUNTS_DATA))
    assert open_nodes(Cluster(owner, *bound("data", ZONE, "b")).mutate(pod_of(owner))) == ["b1"]


@pytest.mark.parametrize(
    ("mode", "zones", "nodes"), [("ReadWriteOnce", "", ["b1"]), ("ReadWriteMany", "ab", ["b1", "b2"])]
)
def test_placeholders_stay_together_for_a_volume_that_follows_the_first_pod(mode, zones, nodes):
    owner = auto.job(template(**MOUNTS_DATA))
    pod = Cluster(owner, claim(mode=mode), storage_class(zones=zones)).mutate(pod_of(owner))
    assert open_nodes(pod, placeholder(pod, "b1")) == nodes


@pytest.mark.parametrize(
    ("storage", "says"), [((), "does not exist yet"), ((claim(), storage_class(waits=False)), "is not bound yet")]
)
def test_a_pod_waits_for_the_claim_that_came_with_its_workload(storage, says):
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner, *storage)
    assert cluster.findings(owner) == []
    assert says in cluster.answer("enforce", cluster.mutate(pod_of(owner)))["status"]["message"]
    cluster.objects, cluster.now = [owner, *bound("data", ZONE, "a")], 3
    assert open_nodes(cluster.mutate(pod_of(owner))) == ["a1", "a2"]


def test_the_claim_of_a_later_stage_holds_nothing_up():
    owner = auto.job_set(replicated("first"), replicated("second", template(**MOUNTS_DATA), first="Complete"))
    assert list(outline(Cluster(owner).mutate(pod_of(owner, "first")))) == ["first"]


def test_without_the_right_to_read_claims_the_gang_is_derived_all_the_same():
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner)
    cluster.status = 403
    assert open_nodes(cluster.mutate(pod_of(owner))) == EVERY_NODE


def test_a_failed_read_admits_the_workload_and_has_its_pod_try_again():
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner, *bound())
    cluster.status = 500
    assert (cluster.findings(owner), cluster.findings(cluster.mutate(pod_of(owner)))) == ([], REFUSED)


def test_claims_are_read_once_for_a_run_and_only_where_there_are_any():
    mounting, plain = auto.job(template(**MOUNTS_DATA)), auto.job(name="plain")
    cluster = Cluster(mounting, plain, *bound())
    for number in range(5):
        cluster.mutate(pod_of(mounting, name=f"p{number}"))
        cluster.mutate(pod_of(plain, name=f"p{number}"))
    cluster.findings(plain)
    cluster.findings(merged(mounting, {"spec": {"parallelism": 2}}), old=mounting)
    assert len(cluster.requests) == 2


def zoned_ordinals(zones="aba"):
    return [each for ordinal, zone in enumerate(zones) for each in bound(f"data-train-{ordinal}", ZONE, zone)]


def test_each_zone_of_a_stateful_sets_claims_has_a_group():
    owner = with_own_claims()
    cluster = Cluster(owner, *zoned_ordinals())
    pods = [cluster.mutate(mounting_its_own(pod_of(owner, name=f"train-{ordinal}"))) for ordinal in range(3)]
    assert [(own_group(each)["minMember"], open_nodes(each)[0]) for each in pods] == [(2, "a1"), (1, "b1"), (2, "a1")]
    assert groups_of(pods[0]) == groups_of(pods[1])
    assert [cluster.findings(each) for each in (owner, *pods)] == [[]] * 4


def test_a_rollout_reserves_beside_the_volume_of_the_pod_that_it_replaces():
    status = {"currentRevision": "a", "updateRevision": "b", "currentReplicas": 2, "readyReplicas": 2}
    owner = with_own_claims() | {"status": status}
    pod = Cluster(owner, *zoned_ordinals("aab")).mutate(mounting_its_own(pod_of(owner, name="train-2", revision="b")))
    assert ([each["minMember"] for each in groups_of(pod)], open_nodes(pod)) == ([1], ["b1", "b2"])


def test_a_group_of_a_leader_worker_set_follows_its_own_claims():
    owner = with_own_claims(auto.leader_worker_set())
    storage = [
        *bound("data-train-0", ZONE, "a"),
        *bound("data-train-1", ZONE, "b"),
        *bound("data-train-1-2", HOST, "b2"),
    ]
    pod = Cluster(owner, *storage).mutate(mounting_its_own(pod_of(owner, "leader", group=1)))
    assert [open_nodes(pod, group=each) for each in groups_of(pod)] == [["b1", "b2"], EVERY_NODE, ["b2"]]


EPHEMERAL = auto.job(
    template(volumes=[{"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim()["spec"]}}}])
)


@pytest.mark.parametrize("owner", [with_own_claims(), EPHEMERAL], ids=["own", "ephemeral"])
@pytest.mark.parametrize(
    ("storage", "findings", "nodes"),
    [
        (storage_class(), [], EVERY_NODE),
        (storage_class(zones="b"), [], ["b1", "b2"]),
        (storage_class(waits=False), [], EVERY_NODE),
        (storage_class(waits=False, zones="b"), [], ["b1", "b2"]),
        (storage_class(waits=False, provisioner="ebs.csi.aws.com"), [("unreserved-constraint", "warning")], EVERY_NODE),
        (storage_class(waits=False, zones="ab"), REFUSED, EVERY_NODE),
        (storage_class(provisioner="kubernetes.io/no-provisioner"), REFUSED, EVERY_NODE),
    ],
)
def test_volumes_that_are_still_to_be_made_go_by_their_class(owner, storage, findings, nodes):
    cluster = Cluster(owner, storage)
    assert cluster.findings(owner) == findings
    # The workload may be from before the rule, so its pods pass.
    pod = pod_of(owner, name="train-0")
    pod = cluster.mutate(pod if owner is EPHEMERAL else mounting_its_own(pod))
    assert (open_nodes(pod), cluster.findings(pod)) == (nodes, [])


def test_local_volumes_that_are_bound_are_not_refused():
    local = storage_class(provisioner="kubernetes.io/no-provisioner")
    assert Cluster(local, *zoned_ordinals()).findings(with_own_claims()) == []


def test_one_group_name_for_several_zones_is_refused():
    owner = merged(
        with_own_claims(), {"spec": {"template": {"metadata": {"annotations": {keys.TASK_GROUP_NAME: "w"}}}}}
    )
    assert Cluster(*zoned_ordinals()).findings(owner) == REFUSED
    assert Cluster(*zoned_ordinals("aaa")).findings(owner) == []


def test_placeholders_of_pods_that_attract_each_other_keep_to_one_zone():
    owner = auto.job(template(labels={"app": "train"}, **near("train")))
    cluster = Cluster(owner)
    pod = cluster.mutate(pod_of(owner))
    assert open_nodes(pod, placeholder(pod, "b2")) == ["b1", "b2"]
    assert open_nodes(pod, on("a1", pod)) == ["a1", "a2"]
    assert "app" not in own_group(pod)["labels"]
    assert cluster.findings(owner) == cluster.findings(pod) == []


def test_placeholders_follow_those_of_the_role_that_their_pods_seek():
    driver, workers = template(labels={"app": "driver"}), template(**near("driver"))
    owner = auto.job_set(replicated("driver", driver), replicated("workers", workers))
    pod = Cluster(owner).mutate(pod_of(owner, "workers"))
    assert open_nodes(pod, placeholder(pod, "a2", groups_of(pod)[0])) == ["a1", "a2"]


def test_placeholders_seek_other_pods_by_the_values_of_their_own_pods_labels():
    [term] = near("cache")["affinity"]["podAffinity"][REQUIRED]
    affinity = {"podAffinity": {REQUIRED: [term | {"matchLabelKeys": ["tenant"]}]}}
    owner = auto.job(template(labels={"tenant": "x"}, affinity=affinity))
    caches = [bystander(node, container={}, app="cache", tenant=tenant) for node, tenant in (("a1", "y"), ("b1", "x"))]
    assert open_nodes(Cluster(owner).mutate(pod_of(owner)), *caches) == ["b1", "b2"]


@pytest.mark.parametrize("fields", [away_from("train"), {"containers": [{"name": "main"} | HOST_PORT]}])
def test_placeholders_avoid_the_pods_of_another_run_and_not_their_own(fields):
    owners = [auto.job(template(labels={"app": "train"}, **fields), uid=uid) for uid in ("uid-1", "uid-2")]
    first, second = (Cluster(each).mutate(pod_of(each)) for each in owners)
    assert open_nodes(second, on("a1", first)) == ["a2", "b1", "b2"]
    assert open_nodes(first, on("a1", first)) == EVERY_NODE
    assert Cluster().findings(first) == []


def as_leader(pod, label, value, annotations, labels=()):
    """As the operator's own webhook leaves it."""
    others = [{"key": label, "operator": "Exists"}, {"key": label, "operator": "NotIn", "values": [value]}]
    affinity = {
        "podAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": {"matchLabels": {label: value}}}]},
        "podAntiAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": {"matchExpressions": others}}]},
    }
    metadata = {"labels": {label: value, **dict(labels)}, "annotations": annotations}
    return merged(pod, {"metadata": metadata, "spec": {"affinity": affinity}})


def exclusive_job_set(annotations=EXCLUSIVE_JOBS, pods=None):
    owner = auto.job_set(replicated("workers", pods, replicas=2, parallelism=3))
    return merged(owner, {"metadata": {"annotations": annotations}})


def job_leader(owner, index):
    labels = {JOB_SET + "job-index": str(index)}
    return as_leader(pod_of(owner, "workers"), JOB_SET + "job-key", f"key{index}", EXCLUSIVE_JOBS, labels)


def test_each_job_of_an_exclusive_job_set_reserves_a_domain():
    owner = exclusive_job_set()
    cluster = Cluster(owner)
    first, second = (cluster.mutate(job_leader(owner, index)) for index in range(2))
    assert groups_of(first) == groups_of(second)
    assert [(each["name"], each["minMember"]) for each in groups_of(first)] == [("workers--0", 3), ("workers--1", 3)]
    assert open_nodes(first, placeholder(first, "a1")) == ["a1", "a2"]
    assert open_nodes(second, placeholder(first, "a1")) == ["b1", "b2"]
    assert open_nodes(first, on("a1", first)) == EVERY_NODE
    assert open_nodes(first, bystander("b1", **{JOB_SET + "job-key": "another"})) == ["a1", "a2"]
    assert cluster.findings(owner) == cluster.findings(first) == []


def test_a_follower_that_comes_first_reserves_in_its_leaders_domain():
    owner = exclusive_job_set()
    follower = merged(job_leader(owner, 1), {"spec": {"affinity": None, "nodeSelector": {ZONE: "b"}}})
    pod = Cluster(owner).mutate(follower)
    assert list(outline(pod)) == ["workers--1"]
    assert open_nodes(pod, on("b1", job_leader(owner, 1))) == ["b1", "b2"]


def test_jobs_with_node_pools_of_their_own_reserve_in_those():
    owner = exclusive_job_set(EXCLUSIVE_JOBS | {"alpha.jobset.sigs.k8s.io/node-selector": "true"})
    tolerant = {"spec": {"tolerations": [{"key": "alpha.jobset.sigs.k8s.io/no-schedule", "operator": "Exists"}]}}
    groups = groups_of(Cluster(owner).mutate(merged(pod_of(owner, "workers"), tolerant)))
    pools = [nodes_with("alpha.jobset.sigs.k8s.io/namespaced-job", f"ml_train-workers-{index}") for index in range(2)]
    assert [each["affinity"] for each in groups] == [{"nodeAffinity": {REQUIRED: each}} for each in pools]
    assert all(each["tolerations"][0]["key"] == "alpha.jobset.sigs.k8s.io/no-schedule" for each in groups)


def test_each_group_of_an_exclusive_leader_worker_set_reserves_a_domain():
    owner = merged(auto.leader_worker_set(), {"metadata": {"annotations": EXCLUSIVE_GROUPS}})
    cluster = Cluster(owner)
    first, second = (
        cluster.mutate(as_leader(pod_of(owner, "leader", group=each), auto.LWS + "group-key", f"k{each}", {}))
        for each in range(2)
    )
    assert open_nodes(first, placeholder(first, "a1"), group=groups_of(first)[1]) == ["a1", "a2"]
    assert open_nodes(second, placeholder(first, "a1")) == open_nodes(second, on("a1", first)) == ["b1", "b2"]
    assert cluster.findings(owner) == cluster.findings(first) == []


def with_subgroups(size, annotations=()):
    exclusive = {auto.LWS + "subgroup-exclusive-topology": ZONE, **dict(annotations)}
    group = {"size": size, "subGroupPolicy": {"subGroupSize": 2}}
    return merged(
        auto.leader_worker_set(), {"metadata": {"annotations": exclusive}, "spec": {"leaderWorkerTemplate": group}}
    )


@pytest.mark.parametrize(("size", "members"), [(4, [1, 1, 2]), (5, [1, 2, 2])])
def test_each_exclusive_subgroup_reserves_a_domain(size, members):
    owner = with_subgroups(size)
    pod = Cluster(owner).mutate(pod_of(owner, "leader"))
    assert [each["minMember"] for each in groups_of(pod)] == members
    firsts = [open_nodes(pod, placeholder(pod, "a1"), group=each)[0] for each in groups_of(pod)]
    assert firsts == ["a1", "a1", "b1"]


def with_one_id():
    labelled = {"metadata": {"labels": {keys.APP_ID: "one"}}}
    spec = {"leaderWorkerTemplate": {"leaderTemplate": labelled, "workerTemplate": labelled}}
    return merged(auto.leader_worker_set(), {"metadata": {"annotations": EXCLUSIVE_GROUPS}, "spec": spec})


@pytest.mark.parametrize(
    ("owner", "says"),
    [
        (auto.job(template(**DEVICE)), "cannot claim a device"),
        (with_subgroups(4, EXCLUSIVE_GROUPS), "Keep one of the two"),
        (with_one_id(), "app-id makes them one"),
        (exclusive_job_set(pods=template(annotations={keys.TASK_GROUP_NAME: "w"})), "task-group-name makes them one"),
        (merged(exclusive_job_set(), {"spec": {"replicatedJobs": [replicated("w", replicas=10**9)]}}), "more than 200"),
    ],
)
def test_what_no_mirror_serves_is_refused_when_it_is_applied(owner, says, tmp_path):
    assert says in Cluster().answer("enforce", owner)["status"]["message"]
    assert lint(save(tmp_path / "a.yaml", owner))["code"] == 1


def test_a_workload_with_resource_claims_from_before_goes_on():
    owner = auto.job(template(**DEVICE))
    cluster = Cluster(owner)
    of_cron_job = merged(owner, {"metadata": {"ownerReferences": [auto.reference(auto.cron_job())]}})
    scaled = merged(owner, {"spec": {"parallelism": 4}})
    answers = [cluster.answer("enforce", each) for each in (cluster.mutate(pod_of(owner)), of_cron_job)]
    assert all(each["allowed"] for each in (*answers, cluster.answer("enforce", scaled, old=owner)))
    assert findings_in(answers[1]) == [("unreserved-constraint", "warning")]


@pytest.mark.parametrize(
    "annotations", [{}, {keys.TASK_GROUPS: '[{"name":"w","minMember":3,"minResource":{"cpu":1,"memory":"1Gi"}}]'}]
)
def test_explain_never_says_that_resource_claims_fit(annotations, tmp_path):
    explain = partial(cli, "explain", "--queues", save(tmp_path / "q.yaml", queues(resources={"max": {"vcore": 99}})))
    labels = {keys.QUEUE: "root.ml"}
    plain, claiming = (auto.job(template(annotations=annotations, labels=labels, **each)) for each in ({}, DEVICE))
    assert "fits:" in explain(save(tmp_path / "a.yaml", plain)).out
    said = explain(save(tmp_path / "a.yaml", claiming)).out
    assert "fits:" not in said
    assert "resourceClaims" in said


def test_one_roles_protection_from_eviction_reaches_every_placeholder():
    marks = {"karpenter.sh/do-not-disrupt": "true", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    owner = auto.job_set(replicated("driver", template(annotations=marks)), replicated("workers"))
    for role in ("driver", "workers"):
        assert all(
            marks.items() <= each["annotations"].items()
            for each in groups_of(Cluster(owner).mutate(pod_of(owner, role)))
        )


def test_the_launchers_init_container_counts_for_it_alone_whichever_pod_comes_first():
    owner = auto.training_job("MPIJob", "Launcher")
    delivery = {"name": "kubectl-delivery", "resources": {"limits": {"memory": "512Mi", "ephemeral-storage": "5Gi"}}}
    launcher = auto.injected(pod_of(owner, "Launcher"), delivery, "initContainers")
    first, second = (outline(Cluster(owner).mutate(each)) for each in (launcher, pod_of(owner, "Worker")))
    assert first == second
    assert first["launcher"][1] == {"cpu": "1", "memory": "512Mi", "ephemeral-storage": "5Gi"}
    assert "ephemeral-storage" not in first["worker"][1]


def with_workers(patch, **spec):
    return merged(auto.training_job(), {"spec": {"pytorchReplicaSpecs": {"Worker": {"template": patch}}, **spec}})


def test_a_pytorch_masters_groups_count_the_workers_init_container():
    owner = with_workers(template({"cpu": "2"}))
    assert outline(Cluster(owner).mutate(pod_of(owner, "Master")))["worker"] == (4, {"cpu": "2", "memory": "10Mi"})


def test_a_minimum_below_the_ranks_draws_a_warning_unless_the_job_is_elastic():
    fewer = {"metadata": {"annotations": {keys.MIN_MEMBER: "2"}}}
    assert Cluster().findings(with_workers(fewer)) == [("ineffective-minimum", "warning")]
    policy = {"schedulingPolicy": {"minAvailable": 2}}
    in_pod_group = json.loads(json.dumps(with_workers({}, runPolicy=policy)).replace(keys.GANG, "example.com/note"))
    assert Cluster().findings(in_pod_group) == [("ineffective-minimum", "warning")]
    assert Cluster().findings(with_workers(fewer, elasticPolicy={"minReplicas": 2})) == []


@pytest.mark.parametrize(
    ("spec", "advice"),
    [({}, "Lower the replicas of Worker to 2"), ({"elasticPolicy": {"minReplicas": 1}}, "min-member")],
)
def test_a_job_over_its_queue_is_told_to_run_fewer_ranks(spec, advice, tmp_path):
    in_queue = {"template": {"metadata": {"labels": {keys.QUEUE: "root.ml"}}}}
    owner = merged(
        with_workers({}, **spec), {"spec": {"pytorchReplicaSpecs": {"Master": in_queue, "Worker": in_queue}}}
    )
    arguments = [
        save(tmp_path / "a.yaml", owner),
        "--queues",
        save(tmp_path / "q.yaml", queues(resources={"max": {"vcore": 2}})),
    ]
    assert advice in cli("lint", *arguments).out
    assert ("for group 'worker' (the replicas of Worker): 2" in cli("explain", *arguments).out) == (not spec)


@pytest.mark.parametrize("labels", [{}, {keys.APP_ID: "mine"}])
def test_a_pod_is_in_no_conflict_with_a_peer_whose_groups_lack_the_mirror(labels):
    owner = with_own_claims(merged(auto.stateful_set(), {"spec": {"template": {"metadata": {"labels": labels}}}}))
    pods = [merged(pod_of(owner, name=f"train-{each}"), {"metadata": {"labels": labels}}) for each in range(2)]
    earlier, later = Replica(owner).mutate(pods[0]), Cluster(owner, *zoned_ordinals()).mutate(mounting_its_own(pods[1]))
    assert (id_of(earlier), list(outline(earlier))) == (id_of(later), ["workers"])
    workloads = [extract(each, Provenance(True, "ml"), Context()) for each in (earlier, later)]
    assert engine.check(workloads, Context(), DEFAULT_POLICY, one_per_application=True).findings == []
    first = FIRST._replace(app_id=id_of(earlier), task_groups=json.dumps(groups_of(earlier)), group="workers")
    assert LiveCluster(first, context=Context()).finds(merged(later, {"metadata": {"ownerReferences": None}})) == []


def _mangled(value, rng):
    if rng.random() < 0.03:
        return rng.choice([None, -1, 10**30, True, "", "{{ x }}", [], [None], {}, {"a": []}])
    if isinstance(value, dict):
        return {key: each if key in ("apiVersion", "kind") else _mangled(each, rng) for key, each in value.items()}
    return [_mangled(each, rng) for each in value] if isinstance(value, list) else value


def test_fields_of_any_shape_crash_nothing(tmp_path):
    written = {keys.TASK_GROUPS: json.dumps([GROUP]), keys.TASK_GROUP_NAME: "workers"}
    owners = [
        *(with_own_claims(), EPHEMERAL, exclusive_job_set(), with_own_claims(with_subgroups(4)), with_one_id()),
        *(auto.job(template(annotations=each, **MOUNTS_DATA, **near("a"))) for each in ({}, written)),
    ]
    storage = [*zoned_ordinals(), claim()]
    rng = random.Random(22)
    for number in range(20):
        whole = [*owners, *storage, storage_class(waits=number % 2 == 0, zones="ab")]
        objects = [each for each in map(partial(_mangled, rng=rng), whole) if isinstance(each, dict)]
        report = lint(save(tmp_path / "a.yaml", *objects))
        assert report["unchecked"] == []
