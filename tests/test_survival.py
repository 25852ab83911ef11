"""Attempts, lasting owners and refused placeholders, where the API server or the watch misbehaves."""

import json
import threading
from functools import partial

import msgspec
import pytest

from tests.support import automatic as auto
from tests.support.automatic import Replica, id_of, outline, placeholder_for, pod_of
from tests.support.objects import merged
from tests.support.tools import ROOT
from webhook.admission.live_applications import LiveApplications
from webhook.admission.recipient import Recipient
from webhook.admission.reviewer import Reviewer
from webhook.cluster import pod_watch
from webhook.cluster.api import ApiError
from webhook.cluster.owners import read_owner
from webhook.cluster.peers import FAILED_UNBOUND, Peers
from webhook.cluster.running import running_workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import attempt_of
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
        self.service.reservations = Reservations(partial(running_workload, self), lambda: self.now)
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

    def call(self, *_, **__):
        self.gets += 1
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
    cluster.service.reservations = Reservations(lambda _: released.wait(30) and Recipient("ml", "v1", "Pod", "p", ""))
    assert is_admitted()
    released.set()
