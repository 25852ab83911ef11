"""Attempts, lasting owners and refused placeholders, where the API server or the watch misbehaves."""

import json
import threading
from datetime import UTC, datetime, timedelta
from functools import partial

import msgspec
import pytest

from tests.support import automatic as auto
from tests.support.automatic import Replica, id_of, outline, placeholder_for, pod_of
from tests.support.fronts import findings_in
from tests.support.objects import merged
from tests.support.tools import ROOT
from webhook.admission.live_applications import LiveApplications
from webhook.admission.reviewer import Reviewer
from webhook.cluster import pod_watch
from webhook.cluster.api import ApiError
from webhook.cluster.owners import read_owner
from webhook.cluster.peers import FAILED_UNBOUND, Peers
from webhook.cluster.reservations import refusal_of
from webhook.core.derivation.attempts import GARBAGE_COLLECTORS
from webhook.core.model.context import QUOTAS, Context
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import attempt_of
from webhook.core.schedulers.yunikorn.policy_parameters import read as policy_of
from webhook.server.owners import Owners
from webhook.server.reservations import Reservations

# What release 0.2.0 made of each pod.
RELEASED = list(map(json.loads, (ROOT / "tests/fixtures/released/automatic-pods-0.2.0.jsonl").read_text().splitlines()))
RESUMED = {"metadata": {"generation": 3}}


def stored(pod, uid="pod-1", **spec):
    metadata = {"uid": uid, "creationTimestamp": "2027-01-01T00:00:00Z", "managedFields": [{"manager": "controller"}]}
    labels = {auto.LWS + "group-index": "1"} if auto.LWS + "name" in pod["metadata"]["labels"] else {}
    return merged(pod, {"metadata": metadata | {"labels": labels}, "spec": spec})


class Cluster(Replica):
    """A replica with an API server that holds one owner and some unfinished pods."""

    def __init__(self, owner, *pods, watch="usable"):
        self.now = 0
        self.applications = LiveApplications(watch, lambda: self.now)
        super().__init__(reviewer=Reviewer(applications=self.applications))
        self.owner, self.pods, self.succeeded, self.lists, self.error = owner, [], [], 0, None
        read = partial(read_owner, self, peers=Peers(self, self.applications, lambda _: None))
        self.service.owners = Owners(read, self.service.metrics, lambda: self.now, self.applications)
        self.service.reservations = Reservations(
            lambda each: refusal_of(self, self.service.reviewer.context, each), lambda: self.now
        )
        for each in pods:
            self.add(each)

    def add(self, pod):
        self.pods.append(pod)
        self.applications.add(pod_watch._seen(pod_watch._decode(json.dumps(pod)).metadata))
        return pod

    def remove(self, *pods):
        for each in pods:
            self.pods.remove(each)
            self.applications.end(each["metadata"]["uid"])

    def limit(self, hard, used):
        spec = {"spec": {"hard": hard}, "status": {"hard": hard, "used": used}}
        self.quotas = [{"metadata": {"name": "q"}} | spec]
        self.service.reviewer.set_context(Context(quotas={"ml": {"q": QUOTAS.facts(spec)}}))

    def call(self, method, path, **_):
        self.gets += 1
        if path.endswith("/resourcequotas"):
            return {"items": self.quotas}
        return json.loads(json.dumps(self.owner))

    def list(self, path, take, query, **_):
        self.lists += 1
        if self.error:
            raise self.error
        labels = dict(each.split("=") for each in query["labelSelector"].split(",") if each)
        finished = {"status.phase=Succeeded": self.succeeded, FAILED_UNBOUND: []}
        for each in finished.get(query["fieldSelector"], self.pods):
            if labels.items() <= each["metadata"]["labels"].items():
                take(msgspec.Raw(json.dumps(each).encode()))


def first_pod(owner, role=""):
    return stored(Replica(owner).mutate(pod_of(owner, role)))


def marks(pod):
    """Those of the id and the group's name. The groups themselves may gain fields from release to release."""
    return [each for each in pod["metadata"]["annotations"][keys.DERIVED].split(",") if "task-groups=" not in each]


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["name"])
def test_a_new_gang_gets_the_same_id_from_both_releases(case):
    pod = Cluster(case["owner"]).mutate(case["pod"])
    assert (id_of(pod), marks(pod)) == (id_of(case["mutated"]), marks(case["mutated"]))


@pytest.mark.parametrize("case", [each for each in RELEASED if each["name"] != "leader"], ids=lambda case: case["name"])
def test_a_gang_that_ran_before_the_upgrade_keeps_its_id(case):
    """By its generation and status alone, the owner would be past its first attempt."""
    owner = merged(case["owner"], RESUMED | {"status": {"currentRevision": "a", "active": 1}})
    peer = next(each for each in RELEASED if each["name"] == "leader") if case["name"] == "worker" else case
    labels = {"training.kubeflow.org/job-name": "train"} if owner["kind"] == "PyTorchJob" else {}
    cluster = Cluster(owner, merged(stored(peer["mutated"]), {"metadata": {"labels": labels}}))
    pod = cluster.mutate(case["pod"])
    assert id_of(pod) == id_of(case["mutated"])
    assert cluster.answer("enforce", pod)["allowed"]
    assert case["name"] == "worker" or attempt_of(id_of(Cluster(owner).mutate(case["pod"])))


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["name"])
def test_a_pod_that_the_last_release_mutated_keeps_its_id_on_reinvocation(case):
    cluster = Cluster(merged(case["owner"], RESUMED), watch="broken")
    assert cluster.answer("enforce", case["mutated"])["allowed"]
    assert id_of(cluster.mutate(case["mutated"])) == id_of(case["mutated"])


def test_an_attempt_takes_a_few_requests_however_many_pods_it_has():
    job = merged(auto.job(parallelism=50), RESUMED)
    cluster = Cluster(job)
    pods = [cluster.add(stored(cluster.mutate(pod_of(job)), f"pod-{number}")) for number in range(50)]
    assert len(set(map(id_of, pods))) == 1
    assert (cluster.gets, cluster.lists) == (2, 4)


@pytest.mark.parametrize("news", ["end", "terminate"])
def test_a_kept_reading_ends_with_its_pod(news):
    job = merged(auto.job(), {"status": {"active": 1}})
    cluster = Cluster(job, first_pod(job))
    before = id_of(cluster.mutate(pod_of(job)))
    cluster.owner = merged(job, RESUMED)
    cluster.pods[0]["metadata"]["deletionTimestamp"] = "2027-01-01T00:01:00Z"
    getattr(cluster.applications, news)("pod-1")
    assert id_of(cluster.mutate(pod_of(job))) != before


def test_a_job_whose_pods_all_failed_begins_an_attempt_unless_some_had_succeeded():
    def attempt(**status):
        job = merged(auto.job(), {"status": status})
        return attempt_of(id_of(Cluster(job).mutate(pod_of(job))))

    assert attempt(failed=3) == attempt(failed=1, uncountedTerminatedPods={"failed": ["a", "b"]})
    assert len({attempt(), attempt(failed=3), attempt(failed=6)}) == 3
    assert attempt(failed=1, succeeded=2) == attempt()


@pytest.mark.parametrize(("watch", "error", "lists"), [("off", None, 0), ("broken", ApiError(403, "no"), 1)])
def test_without_the_right_to_list_pods_a_run_has_one_id(watch, error, lists):
    job = merged(auto.job(), RESUMED)
    cluster = Cluster(job, watch=watch)
    cluster.error = error
    assert (id_of(cluster.mutate(pod_of(job))), cluster.lists) == (id_of(first_pod(job)), lists)


def test_without_the_right_to_list_pods_a_leader_and_its_workers_share_an_id():
    owner = auto.leader_worker_set()
    cluster = Cluster(owner, watch="broken")
    cluster.error = ApiError(403, "no")
    assert id_of(cluster.mutate(pod_of(owner, "leader"))) == id_of(cluster.mutate(pod_of(owner, "worker")))


@pytest.mark.parametrize(("is_adopted", "reserved"), [(True, 1), (False, 8)])
def test_pods_older_than_their_stateful_set_are_peers_once_it_has_adopted_them(is_adopted, reserved):
    counts = dict.fromkeys(("replicas", "readyReplicas", "currentReplicas", "updatedReplicas"), 7)
    status = counts | {"currentRevision": "a", "updateRevision": "a"}
    owner = merged(auto.stateful_set(8), {"metadata": {"creationTimestamp": "2027-01-02T00:00:00Z"}, "status": status})
    controller = owner if is_adopted else merged(owner, {"metadata": {"uid": "earlier"}})
    cluster = Cluster(owner, *[stored(pod_of(controller, name=f"train-{each}"), f"pod-{each}") for each in range(7)])
    assert outline(cluster.mutate(pod_of(owner)))["workers"][0] == reserved


def test_a_pod_whose_peers_cannot_be_read_is_tried_again():
    job = merged(auto.job(), RESUMED)
    cluster = Cluster(job)
    cluster.error = ApiError(500, "etcd")
    assert "pods were not read" in cluster.answer("enforce", cluster.mutate(pod_of(job)))["status"]["message"]


GANGS = [
    (auto.job(), ""),
    (auto.stateful_set(), ""),
    (auto.job_set(), "workers"),
    (auto.training_job(), "Worker"),
    (auto.training_job("MPIJob", "Launcher", "v2beta1"), "Launcher"),
]


def copies(first, count):
    return [merged(first, {"metadata": {"uid": f"pod-{each}"}}) for each in range(1, count + 1)]


def owners_of(placeholder):
    return [each["uid"] for each in placeholder["metadata"]["ownerReferences"]]


@pytest.mark.parametrize(("owner", "role"), GANGS)
def test_a_placeholder_is_owned_by_the_live_pods_of_its_attempt_with_no_read(owner, role):
    first, *others = copies(first_pod(owner, role), 4)
    cluster = Cluster(owner, first, *others, stored(placeholder_for(first), "placeholder"))
    cluster.remove(first, others[0])
    placeholder = cluster.mutate(placeholder_for(first))
    assert owners_of(placeholder) == ["pod-1", "pod-3", "pod-4"]
    assert cluster.mutate(placeholder) == placeholder
    assert cluster.answer("enforce", placeholder)["allowed"]
    assert cluster.gets + cluster.lists == 0


@pytest.mark.parametrize(
    ("owner", "role", "pods", "owners"),
    [(auto.job(), "", 1, 1), (auto.job(), "", 100, 32), (auto.leader_worker_set(), "leader", 3, 1)],
)
def test_a_placeholder_has_only_the_oldest_pods_for_owners(owner, role, pods, owners):
    gang = copies(first_pod(owner, role), pods)
    placeholder = Cluster(owner, *gang).mutate(placeholder_for(gang[0]))
    assert owners_of(placeholder) == [each["metadata"]["uid"] for each in gang[:owners]]


@pytest.mark.parametrize(("owner", "role"), GANGS)
@pytest.mark.parametrize("is_collected", [False, True])
def test_a_gang_that_lost_all_its_pods_while_reserving_begins_an_attempt(owner, role, is_collected):
    """The owner's generation and status tell nothing of the loss."""
    cluster, ids = Cluster(owner), set()
    for number in range(3):
        first = cluster.add(stored(cluster.mutate(pod_of(owner, role)), f"pod-{number}"))
        placeholder = cluster.add(stored(placeholder_for(first), f"placeholder-{number}"))
        cluster.remove(first, *[placeholder] * is_collected)
        cluster.now += 3
        ids.add(id_of(first))
    assert len(ids) == 3


def test_a_role_that_starts_after_another_has_succeeded_takes_the_placeholders_that_wait():
    owner = auto.job_set()
    driver = first_pod(owner, "driver")
    cluster = Cluster(owner, driver, stored(placeholder_for(driver), "placeholder"))
    cluster.remove(driver)
    cluster.succeeded.append(driver)
    assert id_of(cluster.mutate(pod_of(owner, "workers"))) == id_of(driver)


@pytest.mark.parametrize(
    ("of_pod", "of_placeholder"),
    [
        ({}, {"namespace": "other"}),
        ({}, {"labels": {keys.APP_ID: "other"}}),
        ({}, {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": "other"}]}),
        ({"annotations": {keys.GANG: None}}, {}),
        ({"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": "n", "uid": "n", "controller": True}]}, {}),
    ],
)
def test_a_placeholder_gets_no_owner_from_outside_its_own_automatic_gang(of_pod, of_placeholder):
    first = merged(first_pod(auto.job()), {"metadata": of_pod})
    placeholder = Cluster(auto.job(), *copies(first, 2)).mutate(
        merged(placeholder_for(first), {"metadata": of_placeholder})
    )
    assert len(placeholder["metadata"]["ownerReferences"]) == 1


def running(watch="usable"):
    first = stored(first_pod(auto.job()), nodeName="n")
    cluster = Cluster(auto.job(), first, watch=watch)
    return cluster, lambda: cluster.answer("enforce", placeholder_for(first))["allowed"]


def test_a_reservation_is_looked_into_once_and_only_if_its_gang_is_old_enough_to_run():
    cluster, is_admitted = running()
    assert (is_admitted(), cluster.lists) == (True, 0)
    cluster.now = 60
    assert (is_admitted(), is_admitted(), cluster.lists) == (False, False, 1)


def test_a_broken_watch_leaves_the_answer_to_the_api_server():
    cluster, is_admitted = running("broken")
    assert not is_admitted()
    cluster.pods.clear()
    cluster.now = 60
    assert is_admitted()


def test_a_placeholder_is_admitted_when_the_read_fails_or_hangs():
    cluster, is_admitted = running("broken")
    cluster.error = ApiError(0, "no answer")
    assert is_admitted()
    released = threading.Event()
    cluster.service.reservations = Reservations(lambda _: released.wait(30) and "too late")
    assert is_admitted()
    released.set()


@pytest.mark.parametrize(
    ("hard", "used", "pods", "is_admitted"),
    [
        ({"pods": "8"}, {"pods": "5"}, 3, True),
        ({"pods": "8"}, {"pods": "6"}, 3, False),
        ({"pods": "8"}, {"pods": "5"}, 2, False),  # the third is on its way
        ({"pods": "8"}, {"pods": "5"}, 1, True),  # the others may come one by one
        ({"requests.cpu": "3"}, {"requests.cpu": "1500m"}, 3, True),
        ({"requests.cpu": "3"}, {"requests.cpu": "1501m"}, 3, False),
        ({"limits.memory": "6Gi"}, {"limits.memory": "4Gi"}, 3, False),
        ({"pods": "8"}, None, 3, True),
    ],
)
def test_the_first_placeholder_is_refused_where_a_quota_would_refuse_a_later_one(hard, used, pods, is_admitted):
    gang = copies(first_pod(auto.job()), pods)
    cluster = Cluster(auto.job(), *gang)
    cluster.limit(hard, used)
    answer = cluster.answer("enforce", placeholder_for(gang[0]))
    assert answer["allowed"] == is_admitted
    assert is_admitted or "ResourceQuota 'q'" in answer["status"]["message"]


@pytest.mark.parametrize("spared", ["has begun", "is written"])
def test_a_full_quota_is_left_to_refuse_other_reservations(spared):
    gang = copies(first_pod(auto.job()), 3)
    if spared == "is written":
        gang = [merged(each, {"metadata": {"annotations": {keys.DERIVED: None}}}) for each in gang]
    cluster = Cluster(auto.job(), *gang, *[stored(placeholder_for(gang[0]), "earlier")] * (spared == "has begun"))
    cluster.limit({"pods": "8"}, {"pods": "8"})
    assert cluster.answer("enforce", placeholder_for(gang[0]))["allowed"]


def test_only_a_new_automatic_gang_is_denied_for_a_quota_that_could_never_hold_it():
    cluster, job = Cluster(auto.job()), auto.job(uid="")
    cluster.limit({"pods": "5"}, {})
    owned = merged(job, {"metadata": {"ownerReferences": [auto.reference(auto.cron_job())]}})
    template = {"metadata": {key: first_pod(auto.job())["metadata"][key] for key in ("labels", "annotations")}}
    written = merged(job, {"spec": {"template": template}})
    written["spec"]["template"]["spec"]["schedulerName"] = "yunikorn"
    assert findings_in(cluster.answer("enforce", job)) == [("exceeds-quota", "error")]
    assert "without a gang" in cluster.answer("enforce", job)["status"]["message"]
    assert findings_in(cluster.answer("enforce", auto.job(parallelism=2))) == []
    for obj, old in [(owned, None), (written, None), (job, auto.job(parallelism=2))]:
        assert cluster.answer("enforce", obj, old=old)["allowed"]


@pytest.mark.parametrize(
    ("user", "later", "is_kept"),
    [
        *((each, "waits", True) for each in GARBAGE_COLLECTORS),
        ("system:serviceaccount:yunikorn:yunikorn-admin", "waits", False),
        *((GARBAGE_COLLECTORS[0], each, False) for each in ("end", "terminate", "fail", "is unseen")),
    ],
)
def test_a_placeholder_is_kept_from_the_garbage_collector_for_a_later_pod(user, later, is_kept):
    *owners, last = copies(first_pod(auto.job()), 33)
    cluster = Cluster(auto.job(), *owners, last)
    placeholder = cluster.add(stored(cluster.mutate(placeholder_for(owners[0])), "placeholder"))
    cluster.remove(*owners)
    if later == "is unseen":
        cluster.applications.lose_track()
    elif later in ("end", "terminate", "fail"):
        getattr(cluster.applications, later)(last["metadata"]["uid"])
    assert may_delete(cluster, placeholder, user) != is_kept


def may_delete(cluster, placeholder, user=GARBAGE_COLLECTORS[0]):
    deletion = {"operation": "DELETE", "object": None, "oldObject": placeholder, "userInfo": {"username": user}}
    return cluster.answer("enforce", placeholder, **deletion)["allowed"]


def test_a_placeholder_is_kept_a_moment_for_the_replacement_of_a_pod_that_left_early():
    first, last = copies(first_pod(auto.stateful_set()), 2)
    cluster = Cluster(auto.stateful_set(), first, last)
    placeholder = cluster.add(stored(placeholder_for(first), "placeholder"))
    cluster.remove(first)
    cluster.now = 1
    cluster.remove(last)
    assert [may_delete(cluster, placeholder) for cluster.now in (1, 5)] == [False, True]


def test_a_run_is_forgotten_with_its_application():
    first = first_pod(auto.job())
    cluster = Cluster(auto.job(), first)
    cluster.remove(first)
    cluster.now = 60
    cluster.applications.end("any")
    assert not cluster.applications._by_run


def gated(parameters, seconds):
    created = f"{datetime.now(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"
    metadata = {"creationTimestamp": created, "annotations": {keys.POLICY_PARAMETERS: parameters}}
    return merged(first_pod(auto.job()), {"metadata": metadata, "spec": {"schedulingGates": [{"name": "a"}]}})


@pytest.mark.parametrize(
    ("parameters", "timeout", "is_hard"),
    [("placeholderTimeoutInSeconds=3000 gangSchedulingStyle=Hard", 3000, True), (None, 900, False)],
)
def test_the_timeout_counts_from_when_the_last_gate_is_lifted(parameters, timeout, is_hard):
    old, cluster = gated(parameters, 86400), Cluster(auto.job())
    pod = cluster.mutate(merged(old, {"spec": {"schedulingGates": None}}), old=old)
    policy = policy_of(pod["metadata"]["annotations"][keys.POLICY_PARAMETERS])
    assert (policy.timeout_seconds - 86400 - timeout in range(600), policy.is_hard) == (True, is_hard)
    assert cluster.mutate(pod, old=old) == pod
    assert findings_in(cluster.answer("enforce", pod, old=old)) == []


@pytest.mark.parametrize(
    ("seconds", "gates", "gang"), [(86400, [{"name": "b"}], "auto"), (86400, None, None), (1, None, "auto")]
)
def test_other_timeouts_stay_as_they_were_written(seconds, gates, gang):
    old = merged(gated("placeholderTimeoutInSeconds=36000", seconds), {"metadata": {"annotations": {keys.GANG: gang}}})
    pod = merged(old, {"spec": {"schedulingGates": gates}})
    assert Cluster(auto.job()).mutate(pod, old=old) == pod


@pytest.mark.parametrize(("terminates", "reserved"), [(False, 1), (True, 2)])
def test_a_third_revisions_pods_keep_their_places(terminates, reserved):
    status = {"currentRevision": "a", "updateRevision": "c", "currentReplicas": 1, "replicas": 2}
    owner = auto.stateful_set() | {"status": status}
    pods = [stored(pod_of(owner, revision=each), each) for each in "ab"]
    for pod in pods:
        pod["metadata"]["labels"]["app"] = "a"
    pods[1]["metadata"] |= {"deletionTimestamp": "2027-01-01T00:01:00Z"} if terminates else {}
    assert outline(Cluster(owner, *pods).mutate(pod_of(owner, revision="c")))["workers"][0] == reserved


@pytest.mark.parametrize(("has_gang", "pods", "reserved"), [(False, 3, 1), (False, 150, 1), (True, 3, 3)])
def test_pods_that_started_without_gangcheck_are_not_reserved_for(has_gang, pods, reserved):
    """This is a Job's status while it backs off and no pod is ready."""
    job = auto.job(parallelism=pods) | {"status": {"failed": 1}}
    peer = first_pod(job) if has_gang else stored(merged(pod_of(job), {"metadata": {"labels": {}}}))
    assert outline(Cluster(job, *copies(peer, pods - 1)).mutate(pod_of(job)))["workers"][0] == reserved


def test_an_owner_whose_pods_are_refused_without_a_pause_is_read_again():
    cluster = Cluster(auto.job(parallelism=9))
    cluster.mutate(pod_of(cluster.owner))
    cluster.owner = auto.job(parallelism=2)
    for cluster.now in (1, 2):
        pod = cluster.mutate(pod_of(cluster.owner))
    assert outline(pod)["workers"][0] == 2
