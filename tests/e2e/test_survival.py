"""An admitted gang survives: two replicas, the real controllers and garbage collector, and a played YuniKorn."""

import time

import pytest

from tests.e2e.test_automatic import created
from tests.support import automatic as auto
from tests.support.automatic import id_of, outline, placeholder_for, pod_of
from tests.support.objects import merged, pod, review
from tests.support.tools import eventually
from webhook.core.derivation.attempts import GARBAGE_COLLECTORS
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import attempt_of

pytestmark = pytest.mark.e2e
POD = {"apiVersion": "v1", "kind": "Pod"}
YUNIKORN = {"spec": {"schedulerName": "yunikorn"}}
LONG_ENOUGH_TO_HAVE_STARTED = 3.5


@pytest.fixture(scope="module", autouse=True)
def replicas(plane, installation):
    plane.install_crds()
    plane.start_job_controller("statefulset", "garbagecollector")
    pair = [installation.replica(), installation.replica()]
    installation.await_ready(*pair)
    return pair


def listed(plane, namespace, placeholders=False):
    items = plane.send("GET", f"/api/v1/namespaces/{namespace}/pods").body["items"]
    return [
        each | POD
        for each in items
        if (keys.PLACEHOLDER in each["metadata"].get("annotations", {})) == placeholders
        and "deletionTimestamp" not in each["metadata"]
    ]


def uid(obj):
    return obj["metadata"]["uid"]


def pods_of(plane, namespace, count=3, without=()):
    def new():
        found = [each for each in listed(plane, namespace) if uid(each) not in map(uid, without)]
        return len(found) == count and found

    return eventually(new, 60)


def only_id(pods):
    (app_id,) = set(map(id_of, pods))
    return app_id


def set_status(plane, obj, **status):
    assert plane.send("PATCH", plane.path(obj) + "/status", {"status": status}, "application/merge-patch+json").ok


def bind(plane, *pods):
    for each in pods:
        binding = {"metadata": {"name": each["metadata"]["name"]}, "target": {"kind": "Node", "name": "n"}}
        assert plane.send("POST", plane.path(each) + "/binding", binding).ok


def suspend(plane, obj, suspended=True):
    assert plane.patch(obj, {"spec": {"suspend": suspended}}).ok


def mutated(replica, obj):
    return auto.patched(obj, replica.review("/mutate", review(obj)))


def reserve(plane, replicas, first):
    placeholder = placeholder_for(first)
    eventually(lambda: all(len(mutated(each, placeholder)["metadata"]["ownerReferences"]) == 3 for each in replicas))
    return created(plane, placeholder)


def test_a_resumed_job_is_a_new_gang_each_time(plane, namespace):
    job = created(plane, auto.job(parallelism=12, namespace=namespace))
    ids = [only_id(pods_of(plane, namespace, 12))]
    for _ in range(2):
        time.sleep(2)
        suspend(plane, job)
        eventually(lambda: not listed(plane, namespace) and not plane.get(job)["status"].get("active"))
        suspend(plane, job, False)
        pods = pods_of(plane, namespace, 12)
        ids.append(only_id(pods))
        assert {outline(each)["workers"][0] for each in pods} == {12}
    assert len(set(ids)) == 3
    assert attempt_of(ids[0]) == ""
    assert plane.patch(job, {"spec": {"parallelism": 14}}).ok
    assert only_id(pods_of(plane, namespace, 14)) == ids[-1]


def test_a_job_that_was_created_suspended_starts_as_its_first_attempt(plane, namespace):
    job = created(plane, merged(auto.job(namespace=namespace), {"spec": {"suspend": True}}))
    suspend(plane, job, False)
    assert attempt_of(only_id(pods_of(plane, namespace))) == ""


def test_a_stateful_set_keeps_its_id_until_all_its_pods_are_gone(plane, namespace):
    stateful_set = created(plane, auto.stateful_set(namespace=namespace))
    old = pods_of(plane, namespace)
    for each in old:
        set_status(plane, each, phase="Running", conditions=[{"type": "Ready", "status": "True"}])
    eventually(lambda: plane.get(stateful_set)["status"].get("readyReplicas") == 3)
    plane.delete(old[0])
    assert only_id(pods_of(plane, namespace, 1, without=old)) == only_id(old)
    old = pods_of(plane, namespace)
    time.sleep(2)
    assert plane.send("DELETE", plane.path(old[0], named=False)).ok
    new = pods_of(plane, namespace, without=old)
    assert only_id(new) != only_id(old)
    assert max(outline(each)["workers"][0] for each in new) == 3


def test_no_pod_joins_an_application_that_is_being_failed(plane, namespace):
    created(plane, auto.stateful_set(namespace=namespace))
    old = pods_of(plane, namespace)
    time.sleep(2)
    for count, each in enumerate(old, 1):
        set_status(plane, each, phase="Failed", reason="ResourceReservationTimeout")
        new = pods_of(plane, namespace, count, without=old)
    assert only_id(new) != only_id(old)
    assert {outline(each)["workers"][0] for each in new} == {3}


def test_a_job_set_whose_pods_were_failed_goes_on_under_a_new_id(plane, replicas, namespace):
    """Neither its generation nor its status tells of the failure."""
    job_set = created(plane, auto.job_set(namespace=namespace))
    ids = []
    for number in range(3):
        workers = [pod_of(job_set, "workers", f"worker-{number}-{index}") for index in range(2)]
        agreed = [mutated(each, workers[0]) for each in replicas]
        pods = [created(plane, merged(each, {"metadata": {"ownerReferences": None}})) for each in workers]
        ids.append(only_id(agreed + pods))
        time.sleep(2)
        set_status(plane, pods[0], phase="Failed", reason="ResourceReservationTimeout")
    assert len(set(ids)) == 3


def test_both_replicas_begin_a_resumed_job_set_alike(plane, replicas, namespace):
    job_set = created(plane, auto.job_set(namespace=namespace))

    def ids():
        return {id_of(mutated(each, pod_of(job_set, role))) for each in replicas for role in ("driver", "workers")}

    (first,) = ids()
    suspend(plane, job_set)
    suspend(plane, job_set, False)
    time.sleep(2)
    (second,) = ids()
    assert second == f"{first}-{attempt_of(second)}"


def test_workers_follow_their_leader_into_a_new_attempt(plane, replicas, namespace):
    lws = created(plane, auto.leader_worker_set(namespace=namespace))
    leader = merged(
        pod_of(lws, "leader"), {"metadata": {"ownerReferences": None, "labels": {auto.LWS + "group-index": "0"}}}
    )
    ids = []
    for number in range(3):
        stored = created(plane, leader)
        worker = pod_of(lws, "worker")
        worker["metadata"]["ownerReferences"][0]["uid"] = f"set-{number}"
        ids.append(only_id([stored, *(mutated(each, worker) for each in replicas)]))
        assert all(
            mutated(each, leader | {"metadata": stored["metadata"]})["metadata"] == stored["metadata"]
            for each in replicas
        )
        time.sleep(2)
        plane.delete(stored)
    assert len(set(ids)) == 3


def test_placeholders_outlast_their_first_pod_but_not_their_last(plane, replicas, namespace):
    job = created(plane, auto.job(namespace=namespace))
    old = pods_of(plane, namespace)
    placeholder = reserve(plane, replicas, old[0])
    assert {each["uid"] for each in placeholder["metadata"]["ownerReferences"]} == set(map(uid, old))
    plane.delete(old[0])
    eventually(lambda: len(plane.get(placeholder)["metadata"]["ownerReferences"]) == 2, 60)
    suspend(plane, job)
    eventually(lambda: not listed(plane, namespace) + listed(plane, namespace, placeholders=True), 60)
    assert plane.patch(job, {"spec": {"suspend": False, "parallelism": 2}}).ok
    new = pods_of(plane, namespace, 2)
    assert only_id(new) != only_id(old)
    assert {outline(each)["workers"][0] for each in new} == {2}


def test_only_the_garbage_collector_may_not_take_a_placeholder_from_a_live_pod(plane, replicas, namespace):
    created(plane, auto.stateful_set(namespace=namespace))
    name = reserve(plane, replicas, pods_of(plane, namespace)[0])["metadata"]["name"]

    def refusal(*user):
        return plane.kubectl("delete", "pod", name, "-n", namespace, "--dry-run=server", *user, check=False).stderr

    eventually(lambda: "placeholder-kept" in refusal(f"--as={GARBAGE_COLLECTORS[0]}"), 60)
    assert refusal() == ""


def test_only_a_running_gangs_placeholders_are_refused(plane, replicas, namespace):
    def start(app, name, **spec):
        metadata = {"name": name, "labels": {keys.APP_ID: f"{app}-of-survival"}}
        return plane.create(
            merged(pod(namespace=namespace), {"metadata": metadata, "spec": YUNIKORN["spec"] | spec})
        ).body

    earlier = start("reused", "earlier")
    firsts = {name: start(name, name) for name in ("running", "waiting", "finished", "terminating", "partly")}
    firsts["pinned"] = start("pinned", "pinned", nodeName="n")
    spark = merged(pod(namespace=namespace), {"metadata": {"name": "driver", "labels": None}} | YUNIKORN)
    firsts["spark"] = created(plane, merged(spark, {"metadata": {"labels": {"spark-app-selector": "spark-1"}}}))
    bind(plane, earlier, start("partly", "bound"), *map(firsts.get, ("running", "finished", "terminating", "spark")))
    bind(plane, created(plane, placeholder_for(firsts["waiting"])))
    set_status(plane, firsts["finished"], phase="Succeeded")
    plane.delete(firsts["terminating"])
    time.sleep(1)
    firsts["reused"] = start("reused", "reused")
    time.sleep(LONG_ENOUGH_TO_HAVE_STARTED)

    def refused(replica, path="/validate"):
        asked = {name: review(placeholder_for(each), dryRun=True) for name, each in firsts.items()}
        return {name for name, body in asked.items() if not replica.review(path, body)["allowed"]}

    for replica in replicas:
        assert eventually(lambda replica=replica: len(names := refused(replica)) >= 3 and names) == {
            "running",
            "partly",
            "spark",
        }
        assert refused(replica, "/validate/warn") == set()

    assert "already runs" in eventually(lambda: plane.create(placeholder_for(firsts["running"])).message)
    path = f"/api/v1/namespaces/{namespace}/events?fieldSelector=reason=PlaceholderRefused"
    (event,) = eventually(lambda: plane.send("GET", path).body["items"])
    assert event["involvedObject"]["uid"] == uid(firsts["running"])
