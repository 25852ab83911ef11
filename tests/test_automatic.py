"""What mutation gives a pod that asks for an automatic gang."""

import asyncio
import json
import re
import threading
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import automatic as auto
from tests.support.automatic import Replica, groups_of, id_of, outline, pod_of, replicated, template
from tests.support.fronts import admit, cli, findings_in, lint, save
from tests.support.objects import GROUP, SIZE, annotated, merged, pod, review
from webhook.admission.automatic import Lookup, OwnerReading
from webhook.admission.reviewer import Reviewer
from webhook.cluster.owners import read_owner
from webhook.core import engine
from webhook.core.base import bounds
from webhook.core.base.subject import Provenance
from webhook.core.derivation.ownership import OWNER_KINDS
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.model.owner_tracing import Owner
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.anti_affinity import THIS_RUN
from webhook.server.app import create_app
from webhook.server.dispatch import Dispatcher
from webhook.server.metrics import Metrics
from webhook.server.owners import Owners

ONE_CPU = {"cpu": "1"}
WITH_SIDECAR = {"cpu": "600m", "memory": "1152Mi"}
HAND_WRITTEN = {keys.TASK_GROUPS: json.dumps([GROUP]), keys.TASK_GROUP_NAME: "workers"}
KUBEFLOW = [kind.name for kind in OWNER_KINDS if kind.group == "kubeflow.org"]
WORKLOADS = [
    (auto.job(), {"": ("workers", 3)}),
    (auto.stateful_set(), {"": ("workers", 3)}),
    (auto.job_set(), {"driver": ("driver", 1), "workers": ("workers", 4)}),
    *((auto.training_job(kind), {"Master": ("master", 1), "Worker": ("worker", 4)}) for kind in KUBEFLOW),
    (auto.training_job("MPIJob", "Launcher", "v2beta1"), {"Launcher": ("launcher", 1), "Worker": ("worker", 4)}),
    (auto.leader_worker_set(), {"leader": ("leader", 1), "worker": ("worker", 2)}),
]


def mutated(owner, role="", **run):
    return Replica(owner).mutate(pod_of(owner, role, **run))


def denial(obj):
    return admit(obj).get("status", {}).get("message", "")


@pytest.mark.parametrize(("owner", "roles"), WORKLOADS, ids=[owner["kind"] for owner, _ in WORKLOADS])
def test_every_pod_of_a_run_gets_one_id_and_all_groups_from_any_replica(owner, roles):
    pods = {role: mutated(owner, role) for role in roles}
    assert len({(id_of(each), each["metadata"]["annotations"][keys.TASK_GROUPS]) for each in pods.values()}) == 1
    for role, each in pods.items():
        assert [(name, members) for name, (members, _) in outline(each).items()] == list(roles.values())
        assert each["metadata"]["annotations"][keys.TASK_GROUP_NAME] == roles[role][0]
        assert each["spec"]["schedulerName"] == "yunikorn"
        assert keys.PLACEHOLDER_ASK in each["metadata"]["annotations"]
        assert admit(each) == admit(owner) == {"uid": "uid-1", "allowed": True}
        assert "patch" not in Replica(owner).answer("mutate", each)
        assert id_of(mutated(merged(owner, {"metadata": {"uid": "uid-2"}}), role)) != id_of(each)


@pytest.mark.parametrize(
    ("owner", "role", "runs"),
    [
        (auto.job_set(), "workers", [{"attempt": 0}, {"attempt": 1}]),
        (auto.stateful_set(), "", [{"revision": "a"}, {"revision": "b"}]),
        (auto.leader_worker_set(), "leader", [{"group": 0}, {"group": 1}, {"group": 1, "revision": "b"}]),
        (auto.leader_worker_set(), "worker", [{"group": 0}, {"group": 1}, {"group": 1, "revision": "b"}]),
    ],
)
def test_two_runs_of_one_owner_share_no_id(owner, role, runs):
    replica = Replica(owner)
    assert len({id_of(replica.mutate(pod_of(owner, role, **run))) for run in runs}) == len(runs)


def test_a_leader_is_of_its_group_before_and_after_its_operators_webhook():
    owner = merged(auto.leader_worker_set(), {"spec": {"leaderWorkerTemplate": {"leaderTemplate": None}}})
    early = pod_of(owner, "leader", group=2)
    late = merged(early, {"metadata": {"labels": {auto.LWS + "group-index": "2", auto.LWS + "group-key": "k"}}})
    pods = [Replica(owner).mutate(each) for each in (early, late, pod_of(owner, "worker", group=2))]
    assert len(set(map(id_of, pods))) == 1
    assert all(outline(each) == {"worker": (3, SIZE)} for each in pods)
    resized = merged(owner, {"spec": {"leaderWorkerTemplate": {"size": 8}}})
    assert outline(Replica(resized).mutate(early)) == {"worker": (3, SIZE)}


def test_a_name_alone_does_not_lead_to_an_earlier_owner_of_that_name():
    first, second = (auto.training_job("MPIJob", "Launcher", "v2beta1", uid=uid) for uid in "ab")
    replica = Replica(first)
    earlier = id_of(replica.mutate(pod_of(first, "Launcher")))
    replica.objects = [second]
    assert id_of(replica.mutate(pod_of(second, "Launcher"))) == id_of(mutated(second, "Worker")) != earlier


def test_what_an_owner_makes_on_the_way_passes_validation():
    pods = template(annotations={keys.MIN_MEMBER: "5"})
    job_set, lws = auto.job_set(replicated("a", pods, replicas=3, parallelism=2)), auto.leader_worker_set()
    run = merged(auto.job(), {"metadata": {"ownerReferences": [auto.reference(auto.cron_job())]}})
    launcher = auto.child_job(auto.training_job("MPIJob", "Launcher", "v2beta1"), "Launcher")
    workers = merged(
        auto.child_set(lws, "worker"), {"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod"}]}}
    )
    for obj in (auto.child_job(job_set, "a"), run, launcher, auto.child_set(lws, "leader"), workers):
        assert findings_in(admit(obj)) == []
    assert outline(mutated(job_set, "a")) == {"a": (5, SIZE)}


def test_roles_that_never_run_together_are_gangs_of_their_own():
    owner = auto.job_set(
        replicated("data"),
        replicated("model"),
        replicated("nodes", parallelism=4, data="Complete", model="Complete"),
        replicated("launcher", nodes="Ready"),
        replicated("report", launcher="Complete"),
    )
    gangs = {}
    for role in ("data", "model", "nodes", "launcher", "report"):
        each = mutated(owner, role)
        gangs.setdefault((id_of(each), *outline(each)), []).append(role)
    assert (
        [list(key[1:]) for key in gangs]
        == list(gangs.values())
        == [["data", "model"], ["nodes", "launcher"], ["report"]]
    )
    assert len({key[0] for key in gangs}) == 3


def test_a_role_that_does_not_ask_is_left_out_unless_a_policy_adds_the_annotation():
    silent = merged(template(), {"metadata": {"annotations": {keys.GANG: None}}})
    assert list(outline(mutated(auto.job_set(replicated("a"), replicated("b", silent)), "a"))) == ["a"]
    owner = auto.job_set(replicated("a", silent), replicated("b", silent))
    assert list(outline(Replica(owner).mutate(annotated(pod_of(owner, "a"), auto.AUTO)))) == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "master", "worker"),
    [
        (auto.injected, {"cpu": "1100m", "memory": "128Mi"}, {"cpu": "600m", "memory": "1152Mi"}),
        (
            partial(auto.injected, container=auto.SIDECAR | {"restartPolicy": "Always"}, field="initContainers"),
            {"cpu": "1100m", "memory": "128Mi"},
            {"cpu": "600m", "memory": "1152Mi"},
        ),
        (
            partial(
                auto.injected, container={"name": "i", "resources": {"limits": {"cpu": "800m"}}}, field="initContainers"
            ),
            ONE_CPU,
            SIZE | {"cpu": "800m"},
        ),
        (lambda pod: merged(pod, {"spec": {"overhead": {"cpu": "250m"}}}), {"cpu": "1250m"}, SIZE | {"cpu": "750m"}),
        (
            lambda pod: merged(pod, {"spec": template({"cpu": "2", "a.io/nic": "1"})["spec"]}),
            {"cpu": "2", "a.io/nic": "1"},
            SIZE | {"cpu": "1500m"},
        ),
    ],
)
def test_reinvocation_gives_every_role_what_was_injected(change, master, worker):
    owner = auto.training_job()
    first = mutated(owner, "Master")
    second = Replica(owner).mutate(change(first))
    assert outline(second) == {"master": (1, master), "worker": (4, worker)}
    assert (id_of(second), findings_in(admit(second))) == (id_of(first), [])


def test_the_other_roles_get_a_limit_ranges_defaults_once():
    context = Context(limit_ranges={"ml": {"a": [{"type": "Container", "defaultRequest": {"memory": "64Mi"}}]}})
    owner = auto.job_set(replicated("a", template(ONE_CPU)), replicated("b", template(ONE_CPU)), replicated("c"))
    admitted = merged(pod_of(owner, "a"), {"spec": template(ONE_CPU | {"memory": "64Mi"})["spec"]})
    sizes = outline(Replica(owner, reviewer=Reviewer(context=context)).mutate(admitted))
    assert [size["memory"] for _, size in sizes.values()] == ["64Mi", "64Mi", "1Gi"]


def test_placement_is_carried_over_and_the_pods_own_labels_are_not():
    own = {"labelSelector": {"matchLabels": {"app": "a"}}}
    nodes = {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}
    placement = {"nodeSelector": {"pool": "gpu"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]}
    spread = {"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    affinity = {"nodeAffinity": nodes, "podAntiAffinity": {REQUIRED: [own | {"topologyKey": "host"}]}}
    owner = auto.job(
        template(labels={"app": "a"}, affinity=affinity, topologySpreadConstraints=[spread | own], **placement)
    )
    added = [*placement["tolerations"], {"key": "node.kubernetes.io/not-ready", "operator": "Exists"}]
    result = Replica(owner).mutate(merged(pod_of(owner), {"spec": {"tolerations": added}}))
    (group,) = groups_of(result)
    assert placement.items() <= group.items()
    assert group["affinity"]["nodeAffinity"] == nodes
    assert spread.items() <= group["topologySpreadConstraints"][0].items()
    for term in (group["topologySpreadConstraints"][0], group["affinity"]["podAntiAffinity"][REQUIRED][0]):
        assert term["labelSelector"]["matchLabels"].items() <= group["labels"].items()
    assert group["labels"].keys().isdisjoint(result["metadata"]["labels"])
    assert (group["labels"]["sidecar.istio.io/inject"], group["annotations"]["linkerd.io/inject"]) == (
        "false",
        "disabled",
    )
    assert findings_in(admit(result)) == []


def test_one_jobs_nodes_are_not_those_of_its_whole_role():
    owner = auto.job_set()
    pinned = {"spec": {"nodeSelector": {"alpha.jobset.sigs.k8s.io/namespaced-job": "ml_train-workers-0"}}}
    assert "nodeSelector" not in groups_of(Replica(owner).mutate(merged(pod_of(owner, "workers"), pinned)))[1]


@pytest.mark.parametrize("unique", [False, True])
@pytest.mark.parametrize("namespace", ["ml", "n" * 63])
def test_the_id_from_yunikorns_controller_is_not_the_authors(namespace, unique):
    owner = auto.job(namespace=namespace)
    controller = partial(auto.after_yunikorn, namespace=namespace, unique=unique)
    before, after = Replica(owner).mutate(controller(pod_of(owner))), Replica(owner).mutate(controller(mutated(owner)))
    assert before == after
    assert before["metadata"]["labels"] == dict.fromkeys((keys.APP_ID, "applicationId"), id_of(mutated(owner)))
    unmutated = annotated(pod_of(owner), HAND_WRITTEN)
    assert findings_in(admit(unmutated)) == findings_in(admit(controller(unmutated))) == [("underivable-gang", "error")]


def test_hand_written_groups_get_only_the_id_and_take_no_read():
    owner = auto.job(template(annotations=HAND_WRITTEN))
    replica = Replica()
    result = replica.mutate(auto.injected(replica.mutate(pod_of(owner))))
    assert HAND_WRITTEN.items() <= result["metadata"]["annotations"].items()
    assert (id_of(result), replica.reads) == (id_of(mutated(auto.job())), 0)


def test_what_the_author_wrote_on_one_role_holds_for_the_others():
    groups = {keys.TASK_GROUPS: json.dumps([GROUP, GROUP | {"name": "driver", "minMember": 1}])}
    first = template(annotations=groups, labels={"applicationId": "mine"}, schedulerName="yunikorn-2")
    owner = auto.job_set(replicated("driver", first), replicated("workers", parallelism=3))
    driver, worker = mutated(owner, "driver"), mutated(owner, "workers")
    assert (keys.APP_ID in driver["metadata"]["labels"], id_of(worker)) == (False, "mine")
    assert driver["spec"]["schedulerName"] == "yunikorn-2"
    for name, each in (("driver", driver), ("workers", worker)):
        assert (groups | {keys.TASK_GROUP_NAME: name}).items() <= each["metadata"]["annotations"].items()


def test_roles_with_one_written_name_are_one_group():
    named = {keys.TASK_GROUP_NAME: "b"}
    owner = auto.job_set(
        replicated("a", template(ONE_CPU, named)), replicated("b"), replicated("c", template(SIZE, named))
    )
    assert outline(mutated(owner, "a")) == {"b": (2, SIZE | ONE_CPU), "b-1": (1, SIZE)}


def test_a_value_that_was_changed_since_is_no_longer_gangchecks():
    owner = auto.job()
    changed = merged(annotated(mutated(owner), HAND_WRITTEN), {"metadata": {"labels": {keys.APP_ID: "theirs"}}})
    result = Replica(owner).mutate(auto.injected(changed))
    assert (id_of(result), groups_of(result)) == ("theirs", [GROUP])


def test_a_bare_pod_with_groups_gets_an_id_of_its_own_and_keeps_it():
    bare = merged(annotated(pod(), auto.AUTO), {"metadata": {"labels": None}})
    replica = Replica()
    first, second = (replica.mutate(bare, uid=uid) for uid in "ab")
    assert id_of(first) != id_of(second)
    assert (replica.mutate(first, uid="c"), findings_in(admit(first))) == (first, [])


@pytest.mark.parametrize(("owner", "role"), [(auto.job(), ""), (auto.leader_worker_set(), "worker")])
def test_a_restored_pod_keeps_its_gang_and_a_debug_copy_is_a_gang_of_one(owner, role):
    restored = merged(mutated(owner, role), {"metadata": {"ownerReferences": None}})
    assert (Replica().mutate(restored), findings_in(admit(restored))) == (restored, [])
    copy = Replica().mutate(merged(restored, {"metadata": {"labels": None}}))
    grown = Replica().mutate(auto.injected(copy), uid="again")
    assert (outline(copy), outline(grown)) == ({"workers": (1, SIZE)}, {"workers": (1, WITH_SIDECAR)})
    assert id_of(grown) == id_of(copy) != id_of(restored)
    assert findings_in(admit(grown)) == []


def test_a_pod_that_grew_after_the_last_invocation_is_denied_unless_the_groups_are_the_authors():
    grown = auto.injected(mutated(auto.job()))
    assert findings_in(admit(grown)) == [("underivable-gang", "error")]
    assert "it grew after" in denial(grown)
    assert admit(merged(grown, {"metadata": {"labels": {"a": "b"}}}), old=grown)["allowed"]
    owner = auto.job_set(replicated("a", template(annotations=HAND_WRITTEN)), replicated("b", parallelism=2))
    for role in "ab":
        assert set(findings_in(admit(auto.injected(mutated(owner, role))))) == {("pod-exceeds-placeholder", "warning")}


@pytest.mark.parametrize(
    ("status", "members"),
    [
        ({"succeeded": 2}, 4),
        ({"succeeded": 9}, 1),
        ({"succeeded": 6, "failed": 3, "uncountedTerminatedPods": {"succeeded": ["a"]}}, 3),
        ({"succeeded": 4, "failedIndexes": "1,5-7"}, 2),
        ({"succeeded": 10}, 1),
    ],
)
def test_a_late_pod_reserves_only_for_the_completions_still_to_do(status, members):
    owner = merged(auto.job(parallelism=4), {"spec": {"completions": 10}, "status": status})
    late = mutated(owner)
    assert (outline(late), id_of(late)) == ({"workers": (members, SIZE)}, id_of(mutated(auto.job())))


@pytest.mark.parametrize(
    ("status", "members"),
    [
        (None, 2),
        ({"replicas": 0}, 2),
        ({"replicatedJobsStatus": [{"active": 0}]}, 2),
        ({"active": 1}, 8),
        ({"replicas": 1}, 8),
        ({"replicatedJobsStatus": [{"active": 1}]}, 8),
        ({"replicaStatuses": {"Worker": {"active": 1}}}, 8),
    ],
)
def test_an_owner_whose_pods_were_refused_is_read_again_for_the_next_try(status, members):
    owner = auto.job(parallelism=8) | {"status": status}
    replica = Replica()
    api = SimpleNamespace(call=lambda *_, **__: owner)
    replica.service.owners = Owners(partial(read_owner, api), replica.service.metrics, lambda: replica.now)
    first = replica.mutate(pod_of(owner))
    owner["spec"]["parallelism"] = 2
    for replica.now in (1, 2, 3):
        assert replica.mutate(pod_of(owner)) == first
    replica.now = 6
    assert outline(replica.mutate(pod_of(owner))) == {"workers": (members, SIZE)}


def test_a_misspelt_scheduler_is_named_when_the_workload_is_applied():
    assert findings_in(admit(auto.job(template(schedulerName="yunikorn-scheduler")))) == [
        ("wrong-scheduler", "warning")
    ]


def test_placeholders_that_repel_each_other_are_not_taken_for_the_real_pods():
    first = mutated(auto.job(template(containers=[{"name": "a", "ports": [{"hostPort": 80}]}])))
    (group,) = groups_of(first)
    written = {key: first["metadata"]["annotations"][key] for key in HAND_WRITTEN}
    metadata = {"labels": group["labels"] | {keys.APP_ID: id_of(first)}, "annotations": written}
    spec = {"schedulerName": "yunikorn", "affinity": group["affinity"], "containers": [{"name": "pause"}]}
    placeholder = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    assert findings_in(admit(placeholder, userInfo={"username": "system:serviceaccount:yunikorn:admin"})) == []
    assert findings_in(admit(placeholder)) == [("placement-mismatch", "warning")]


def test_an_update_derives_nothing():
    owner = auto.job()
    old = pod_of(owner)
    new = merged(old, {"metadata": {"labels": {"a": "b"}}})
    assert "patch" not in Replica(owner).answer("mutate", new, old=old)
    assert admit(new, old=old)["allowed"]


@pytest.mark.parametrize(("older", "members"), [(3, 1), (2, 1), (0, 3)])
def test_a_rollout_reserves_no_room_that_the_older_pods_hold(older, members):
    owner = auto.stateful_set() | {"status": {"currentRevision": "a", "currentReplicas": older}}
    assert outline(mutated(owner, revision="b"))["workers"][0] == members
    assert outline(mutated(owner, revision="a"))["workers"][0] == 3


def test_a_change_of_parallelism_counts_once_the_application_may_have_ended():
    owner = auto.job(template(annotations={keys.MIN_MEMBER: "2"}))
    replica = Replica(owner)
    first = replica.mutate(pod_of(owner))
    replica.objects = [merged(owner, {"spec": {"parallelism": 0}})]
    for replica.now in (10, 20, 29):
        assert replica.mutate(pod_of(owner)) == first
    replica.now = 30
    later = replica.mutate(pod_of(owner))
    assert (outline(first), outline(later)) == ({"workers": (2, SIZE)}, {"workers": (1, SIZE)})
    assert (id_of(later), replica.reads) == (id_of(first), 2)


def _orphaned(child, **status):
    return merged(child, {"metadata": {"ownerReferences": None}, "status": status})


@pytest.mark.parametrize("successors", [[], [auto.job_set(uid="uid-2")]])
@pytest.mark.parametrize(("active", "members"), [(0, 2), (1, 1), (2, 1)])
def test_an_orphaned_jobs_pods_go_on_in_their_run(successors, active, members):
    child = _orphaned(auto.child_job(auto.job_set(), "workers"), active=active)
    replica = Replica(child, *successors)
    result = replica.mutate(pod_of(child))
    assert (outline(result), id_of(result)) == ({"workers": (members, SIZE)}, id_of(mutated(auto.job_set(), "driver")))
    assert (findings_in(admit(result)), replica.mutate(result)) == ([], result)
    answer = asyncio.run(Dispatcher(replica.service).admit("mutate", review(pod_of(child))))
    assert auto.patched(pod_of(child), json.loads(answer)["response"]) == result


@pytest.mark.parametrize(
    ("child", "group"),
    [
        (auto.child_job(auto.training_job("MPIJob", "Launcher", "v2beta1"), "Launcher"), "launcher"),
        (auto.child_set(auto.leader_worker_set(), "leader"), "leader"),
        (auto.child_set(auto.leader_worker_set(), "worker"), "worker"),
    ],
)
def test_an_orphan_that_knew_its_owner_by_name_is_a_run_of_its_own(child, group):
    replica = Replica(_orphaned(child, replicas=1))
    first, second = (replica.mutate(pod_of(child, name=f"train-{index}")) for index in range(2))
    assert [(each["name"], each["minMember"]) for each in groups_of(first)] == [(group, 1)]
    assert (id_of(first), findings_in(admit(first))) == (id_of(second), [])


def _with_broken_role():
    return auto.job_set(replicated("driver"), replicated("workers", template({"cpu": "1GB"})))


@pytest.mark.parametrize(
    ("owners", "cause"),
    [
        ([], "its Job 'train-driver-0' was not found"),
        ([auto.job(name="train-driver-0")], "another has taken the name"),
        ([auto.job_set(replicated("a"), replicated("b"))], "has no role 'driver'"),
        ([_with_broken_role()], "a count or a size that cannot be read"),
        ([auto.job_set(replicated("driver"), *(replicated(f"r{n}") for n in range(700)))], "past the 256 KiB"),
    ],
)
def test_a_pod_that_got_no_gang_is_denied_with_the_cause(owners, cause):
    owner = auto.job_set()
    for arriving in (pod_of(owner, "driver"), mutated(owner, "driver")):
        result = Replica(*owners).mutate(arriving)
        assert findings_in(admit(result)) == [("underivable-gang", "error")]
        assert cause in denial(result)
        assert admit(result, "warn")["warnings"][0].startswith("would be denied: underivable-gang")
        assert Replica(owner).mutate(result) == mutated(owner, "driver")


@pytest.mark.parametrize("left", [0, 100, 400, 500, 600, 700, 1000])
def test_no_patch_passes_the_limit_on_annotations(left):
    owner = auto.job()
    crowded = annotated(pod_of(owner), {"a": "x" * (bounds.ANNOTATION_BYTES - len("a" + keys.GANG + "auto") - left)})
    result = Replica(owner).mutate(crowded)
    annotations = result["metadata"]["annotations"]
    assert sum(len(key + value) for key, value in annotations.items()) <= bounds.ANNOTATION_BYTES
    assert admit(result)["allowed"] == (keys.TASK_GROUPS in annotations) == (left >= 600)


def test_without_a_cluster_the_cause_is_named():
    arriving = pod_of(auto.job())
    answer = create_app().test_client().post("/mutate", data=review(arriving), content_type="application/json")
    assert "--read-owners" in denial(auto.patched(arriving, answer.json["response"]))


@pytest.mark.parametrize(("padding", "roles"), [(0, 1), (300_000, 1), (0, 100)])
def test_pods_that_arrive_together_share_one_read_also_in_forked_reviews(padding, roles):
    owner = auto.job_set(*(replicated(f"r{n}") for n in range(roles)))
    arriving = merged(pod_of(owner, "r0"), {"spec": {"hostname": "x" * padding}})
    replica = Replica(owner)

    async def burst():
        dispatcher = Dispatcher(replica.service)
        return await asyncio.gather(*(dispatcher.admit("mutate", review(arriving)) for _ in range(5)))

    (answer,) = set(asyncio.run(burst()))
    assert (len(groups_of(auto.patched(arriving, json.loads(answer)["response"]))), replica.reads) == (roles, 1)


def _lookup(number):
    return Lookup("ml", Owner("batch/v1", "Job", f"j{number}", "uid"), ())


def test_a_slow_read_holds_up_no_other_review_and_serves_the_next_try(monkeypatch):
    monkeypatch.setattr(bounds, "OWNER_READ_SECONDS", 0.2)
    monkeypatch.setattr(bounds, "OWNER_READS_WAITING", 1)
    owner, release = auto.job(), threading.Event()
    replica = Replica(owner)
    replica.service.owners = Owners(lambda lookup: release.wait(30) and replica.read(lookup), replica.service.metrics)

    async def meanwhile():
        dispatcher = Dispatcher(replica.service)
        waiting = asyncio.create_task(dispatcher.admit("mutate", review(pod_of(owner))))
        await asyncio.sleep(0)
        await dispatcher.admit("enforce", review(pod()))
        assert "too many" in (await replica.service.owners.reading(_lookup(1))).failure
        assert not waiting.done()
        return json.loads(await waiting)["response"]

    try:
        assert "could not be read within" in denial(auto.patched(pod_of(owner), asyncio.run(meanwhile())))
        assert "could not be read within" in denial(replica.mutate(pod_of(owner)))
    finally:
        release.set()
    monkeypatch.undo()
    assert (replica.mutate(pod_of(owner)), replica.reads) == (mutated(owner), 1)


def test_the_cache_is_bounded_and_keeps_no_failure():
    read = []
    large = OwnerReading(bytes(bounds.OWNER_CACHE_BYTES // 3))
    owners = Owners(
        lambda lookup: read.append(lookup) or (OwnerReading(failure="no") if lookup == _lookup(9) else large),
        Metrics(),
        lambda: 0,
    )
    for number in (1, 2, 1, 3, 1, 2, 9, 9):
        owners.reading_blocking(_lookup(number))
    assert read == list(map(_lookup, (1, 2, 3, 2, 9, 9)))


def test_explain_shows_the_gang(folder):
    printed = cli("explain", save(folder / "a.yaml", auto.job_set())).out
    assert "workers  4 x cpu 500m, memory 1Gi" in printed
    assert "ask: cpu 3, memory 4Gi, pods 5" in printed


def test_a_stateful_set_without_replicas_has_one(folder):
    path = save(folder / "a.yaml", merged(auto.stateful_set(), {"spec": {"replicas": None}}))
    assert "ask: cpu 500m, memory 1Gi, pods 1" in cli("explain", path).out


def test_a_node_name_in_the_template_is_warned_of():
    owner = auto.job(template(nodeName="n"))
    assert findings_in(admit(owner)) == [("underivable-gang", "warning")]
    assert "nodeName" in admit(owner)["warnings"][0]
    assert admit(mutated(owner))["allowed"]


_NAMES = st.text("aZ9-._ é", min_size=1, max_size=70)
_SIZES = st.fixed_dictionaries(
    {},
    optional={
        "cpu": st.sampled_from(["1m", "0.3", "7"]),
        "memory": st.sampled_from(["17M", "1181116006400m", "3Gi"]),
        "nvidia.com/gpu": st.sampled_from(["0", "8"]),
    },
)
_SELF = {"labelSelector": {"matchLabels": {"app": "a"}}, "topologyKey": "kubernetes.io/hostname"}
_SPECS = st.fixed_dictionaries(
    {},
    optional={
        "nodeSelector": st.just({"pool": "a"}),
        "tolerations": st.sampled_from(
            [[{"operator": "Exists"}], [{"key": "a", "value": "b", "effect": "NoSchedule"}]]
        ),
        "affinity": st.sampled_from(
            [
                {"podAntiAffinity": {REQUIRED: [_SELF]}},
                {"podAffinity": {REQUIRED: [_SELF]}},
                {
                    "nodeAffinity": {
                        REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}
                    }
                },
            ]
        ),
        "topologySpreadConstraints": st.just([_SELF | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]),
        "initContainers": st.sampled_from(
            [[auto.SIDECAR | {"name": "i"}], [{"name": "i", "restartPolicy": "Always", "ports": [{"hostPort": 80}]}]]
        ),
        "resources": st.just({"limits": {"cpu": "16"}}),
    },
)


@st.composite
def job_sets(draw):
    jobs = []
    for name in draw(st.lists(_NAMES, min_size=1, max_size=4, unique_by=str.lower)):
        replicas, parallelism = draw(st.integers(0, 3)), draw(st.integers(1, 50))
        minimum = {keys.MIN_MEMBER: str(parallelism)} if draw(st.booleans()) else {}
        pods = template(draw(_SIZES), minimum, draw(st.sampled_from([{}, {"app": "a"}])), **draw(_SPECS))
        awaited = {each["name"]: draw(st.sampled_from(["Ready", "Complete"])) for each in jobs if draw(st.booleans())}
        jobs.append(replicated(name, pods, replicas, parallelism, **awaited))
    return auto.job_set(*jobs, name=draw(_NAMES))


@given(job_sets(), st.booleans())
def test_a_derived_gang_has_no_findings_and_is_the_same_in_lint_and_at_admission(owner, has_sidecar):
    report = engine.check([extract(owner, Provenance(final=False), Context())], Context(), DEFAULT_POLICY)
    assert (report.findings, findings_in(admit(owner))) == ([], [])
    linted = {member.name: member.annotation(keys.TASK_GROUPS) for gang in report.gangs for member in gang.members}
    assert set(linted) == {each["name"] for each in owner["spec"]["replicatedJobs"] if each["replicas"]}
    replica = Replica(owner)
    for role, groups in linted.items():
        result = replica.mutate(pod_of(owner, role))
        assert result["metadata"]["annotations"][keys.TASK_GROUPS] == groups.replace(THIS_RUN, id_of(result))
        assert findings_in(admit(replica.mutate(auto.injected(result)) if has_sidecar else result)) == []


def test_a_train_job_is_checked_with_its_runtime_and_its_pods_follow_its_job_set():
    step = {"template": {"metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}}}
    jobs = [replicated("data"), merged(replicated("node", data="Complete"), step)]
    runtime = {"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": jobs}}}
    context = Context(cluster_runtimes={"torch": runtime})
    trainer = partial(auto.workload, "trainer.kubeflow.org/v1alpha1")
    train_job = trainer("TrainJob", {"runtimeRef": {"name": "torch"}, "trainer": {"numNodes": 6}})
    report = engine.check([extract(train_job, Provenance(final=True), context)], context, DEFAULT_POLICY)
    assert ([gang.ask["pods"] for gang in report.gangs], report.findings) == ([1, 6], [])
    job_set = auto.job_set(jobs[0], merged(jobs[1], {"template": {"spec": {"parallelism": 6}}}))
    job_set["metadata"]["ownerReferences"] = [auto.reference(train_job)]
    assert findings_in(admit(job_set)) == findings_in(admit(trainer("ClusterTrainingRuntime", runtime))) == []
    assert outline(mutated(job_set, "node")) == {"node": (6, SIZE)}


@pytest.mark.parametrize(
    ("rule", "annotations", "labels"),
    [
        ("missing-app-id", HAND_WRITTEN, {}),
        ("reused-app-id", HAND_WRITTEN, {keys.APP_ID: "a"}),
        ("pod-exceeds-placeholder", HAND_WRITTEN | {keys.TASK_GROUPS: json.dumps([GROUP | {"minResource": {}}])}, {}),
    ],
)
def test_mends_offer_the_annotation_where_it_would_work(rule, annotations, labels):
    pods = merged(template(SIZE, annotations, labels), {"metadata": {"annotations": {keys.GANG: None}}})
    for api_version, kind, offers in (("batch/v1", "Job", True), ("apps/v1", "Deployment", False)):
        obj = auto.workload(api_version, kind, {"replicas": 3, "parallelism": 3, "template": pods})
        warnings = admit(merged(obj, {"metadata": {"name": None, "generateName": "a-"}}))["warnings"]
        assert {f"{keys.GANG}: auto" in each for each in warnings if each.startswith(rule)} == {offers}


@pytest.mark.parametrize("owner", [owner for owner, _ in WORKLOADS], ids=lambda owner: owner["kind"])
def test_a_count_in_quotes_is_named_and_mended(owner, folder):
    written = json.dumps(owner, indent=1)
    quoted = re.sub(r'("(?:parallelism|completions|replicas|size)": )(\d+)', r'\1"\2"', written)
    (folder / "a.json").write_text(quoted)
    findings = lint("a.json")["findings"]
    assert {each["rule"] for each in findings} == {"underivable-gang"}
    assert all("is a string" in each["message"] for each in findings)
    assert lint("a.json", "--fix", "--unsafe-fixes")["findings"] == []
    assert lint("a.json")["gangs"][0]["ask"]
