"""Live applications and Events, with the shipped chart and rights, and the real controllers."""

import json

import pytest

from tests.e2e.test_watches import CONFIG_MAP, await_state, await_verdict, configure
from tests.support.installation import of_kind
from tests.support.objects import annotated, deployment, job, merged, pod, review, sized
from tests.support.tools import ROOT, eventually
from tests.test_live_applications import executor, owned
from webhook.core.schedulers.yunikorn import keys

pytestmark = [pytest.mark.e2e, pytest.mark.usefixtures("replica")]
YUNIKORN = {"spec": {"schedulerName": "yunikorn"}}
OBSERVED = {
    case["name"]: case for case in map(json.loads, (ROOT / "tests/observed/yunikorn.jsonl").read_text().splitlines())
}


@pytest.fixture(scope="module", autouse=True)
def controllers(plane):
    plane.start_job_controller("deployment", "replicaset")


@pytest.fixture(autouse=True)
def roomy_queue(plane, replica):
    configure(plane, 100)
    # In warn mode the watches alone decide.
    eventually(lambda: "warnings" not in replica.review("/validate/warn", review(pod(namespace="probe", app="probe"))))


def ours(obj):
    return merged(obj, YUNIKORN if obj["kind"] == "Pod" else {"spec": {"template": YUNIKORN}})


def pods_in(plane, namespace, count):
    def listed():
        items = plane.send("GET", f"/api/v1/namespaces/{namespace}/pods").body["items"]
        return len(items) == count and [each | {"apiVersion": "v1", "kind": "Pod"} for each in items]

    return eventually(listed)


def finish(plane, obj, **status):
    assert plane.send("PATCH", plane.path(obj) + "/status", {"status": status}, "application/merge-patch+json").ok


def shrink(plane):
    configure(plane, 1)
    await_verdict(plane, ours(pod(namespace="probe", app="probe")), "queue-rejects-gang")


def await_live(plane, app_id):
    """A workload would hear of an id that is only announced. A pod hears of it from the watch."""
    await_verdict(plane, ours(pod(namespace="probe", app=app_id)), "is taken")


def applied(plane, obj):
    return plane.kubectl("apply", "-f", "-", objects=[obj]).stderr


def events_in(plane, namespace):
    items = plane.send("GET", f"/api/v1/namespaces/{namespace}/events?fieldSelector=source%3Dgangcheck").body["items"]
    return sorted((each["involvedObject"]["kind"], each["reason"]) for each in items)


def settled_events(plane, namespace):
    """Events are written in order, so one for a later pod shows that none is still to come."""
    last = plane.namespace(f"{namespace[:50]}-last")
    assert plane.create(ours(pod(namespace=last, app=last, minMember=1, typo=1))).ok
    eventually(lambda: events_in(plane, last))
    return events_in(plane, namespace)


def test_a_gang_on_a_plain_jobs_pods_is_held_to_its_queue(plane, namespace):
    shrink(plane)
    assert "queue-rejects-gang" in plane.create(ours(owned(pod(namespace=namespace, app="injected")))).message


def test_a_shrunk_queue_spares_replacements_and_placeholders(plane, namespace):
    plane.apply(ours(job(namespace=namespace, app="shrunk")))
    first = pods_in(plane, namespace, 3)[0]
    await_live(plane, "shrunk")
    shrink(plane)
    plane.delete(first)
    eventually(lambda: first["metadata"]["uid"] not in str(pods_in(plane, namespace, 3)))
    placeholder = annotated(owned(pod(namespace=namespace, app="shrunk"), "Pod", "u", "v1"), {keys.PLACEHOLDER: "true"})
    reply = plane.create(ours(placeholder))
    assert (reply.ok, reply.warnings) == (True, [])
    assert settled_events(plane, namespace) == []


def test_an_id_lingers_after_a_pod_ends_but_not_after_a_rejection(plane, namespace):
    statuses = {
        "done": {"phase": "Succeeded"},
        "crashed": {"phase": "Failed"},
        "rejected": {"phase": "Failed", "reason": "ApplicationRejected"},
        "late": {"phase": "Failed", "reason": "ResourceReservationTimeout"},
    }
    again = {name: ours(pod(namespace=namespace, name="again", app=name)) for name in statuses}
    for name, status in statuses.items():
        first = ours(pod(namespace=namespace, name=name, app=name))
        plane.apply(first)
        await_live(plane, name)
        finish(plane, first, **status)
    shrink(plane)
    for name, rule in zip(statuses, ["reused-app-id"] * 2 + ["queue-rejects-gang"] * 2, strict=True):
        await_verdict(plane, again[name], rule, 5)
    await_verdict(plane, again["done"], "queue-rejects-gang", 35)


@pytest.mark.parametrize("name", ["delete-reapply", "fix-typo-reapply"])
def test_observed_a_job_is_deleted_and_applied_again(plane, name):
    first, second = [each for each in OBSERVED[name]["objects"] if each["kind"] == "Job"]
    plane.apply(CONFIG_MAP | {"data": {"queues.yaml": OBSERVED[name]["queues"]}})
    # Enforcing would have refused the typo.
    namespace = plane.namespace(first["metadata"]["namespace"], labels={"gangcheck.io/mode": "warn"})
    eventually(lambda: plane.create(first, dry=True).ok)
    assert "reused-app-id" not in applied(plane, first)
    pods = pods_in(plane, namespace, 3)
    await_live(plane, pods[0]["metadata"]["labels"][keys.APP_ID])
    plane.kubectl("delete", "job", "a", "-n", namespace)
    for each in pods:  # in place of the garbage collector
        plane.delete(each)
    eventually(lambda: not plane.core.list_namespaced_pod(namespace).items)
    assert "Warning: reused-app-id" in applied(plane, second)


def test_observed_an_update_raises_the_minimum(plane):
    namespace, web = OBSERVED["rollout-resized"]["objects"]
    plane.apply(namespace)
    assert "reused-app-id" not in applied(plane, web)
    pods_in(plane, "rollout-resized", 3)
    await_live(plane, "rollout-resized")
    raised = json.loads(json.dumps(web).replace('minMember\\": 3', 'minMember\\": 5'))
    assert "Warning: reused-app-id" in applied(plane, merged(raised, {"spec": {"replicas": 5}}))


def test_a_rollout_and_a_scale_up_are_quiet_and_a_second_job_is_not(plane, namespace):
    web = ours(deployment(namespace=namespace, app="web"))
    assert applied(plane, web) == ""
    pods_in(plane, namespace, 3)
    await_live(plane, "web")
    web = merged(web, {"spec": {"replicas": 4}})
    assert applied(plane, web) == ""
    pods_in(plane, namespace, 4)
    assert applied(plane, merged(web, {"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}})) == ""
    eventually(lambda: plane.core.list_namespaced_pod(namespace, label_selector="release=2").items)
    assert settled_events(plane, namespace) == []
    assert "Warning: reused-app-id" in applied(plane, ours(job(namespace=namespace, app="web")))
    assert namespace not in str(plane.create(ours(job(namespace="probe", app="web")), dry=True).warnings)


def test_two_jobs_in_one_apply(plane, namespace):
    jobs = [job(name=name, namespace=namespace, app="together") for name in "ab"]
    assert plane.kubectl("apply", "-f", "-", objects=jobs).stderr.count("Warning: reused-app-id") == 1


def test_an_executors_warning_shows_on_its_driver(plane, namespace):
    driver = plane.create(ours(pod(namespace=namespace, name="train", app="spark"))).body["metadata"]
    await_live(plane, "spark")
    large = ours(owned(executor("2", namespace=namespace, app="spark"), "Pod", driver["uid"], "v1"))
    assert "pod-exceeds-placeholder" in str(plane.create(large, dry=True).warnings)
    assert settled_events(plane, namespace) == []
    plane.apply(large)
    eventually(lambda: "the pod requests cpu 2" in plane.kubectl("describe", "pod", "train", "-n", namespace).stdout)


def test_a_jobs_pods_give_one_event_and_one_line(plane, replica, namespace):
    plane.apply(ours(sized(job(namespace=namespace, app="outgrown", parallelism=8), cpu="2", memory="1Gi")))
    pods_in(plane, namespace, 8)
    assert settled_events(plane, namespace) == [("Job", "PodExceedsPlaceholder")]
    assert "gangcheck" in plane.kubectl("describe", "job", "train", "-n", namespace).stdout.partition("Events:")[2]
    lines = [line for line in map(json.loads, replica.log().splitlines()) if line.get("namespace") == namespace]
    assert [(line["owner"], line["rules"]) for line in lines] == [("Job/train", ["pod-exceeds-placeholder"])]


def test_a_would_be_denial_shows_on_a_pod_without_an_owner(plane, namespace):
    plane.namespace(namespace, labels={"gangcheck.io/mode": "warn"})
    bad = merged(ours(pod(namespace=namespace, minMember=-1)), {"metadata": {"name": None, "generateName": "bare-"}})
    eventually(lambda: plane.create(bad).ok)
    eventually(lambda: "would be denied: negative-amount" in plane.kubectl("describe", "pods", "-n", namespace).stdout)


def test_a_second_replica_lists_what_is_live_and_repeats_no_event(plane, installation, replica, namespace):
    plane.apply(ours(sized(job(namespace=namespace, app="twice"), cpu="2", memory="1Gi")))
    first = pods_in(plane, namespace, 3)[0]
    shrink(plane)
    eventually(lambda: events_in(plane, namespace))
    second = installation.replica()
    eventually(second.is_ready)
    assert second.review("/validate", review(first))["allowed"]
    eventually(lambda: second.metric("gangcheck_events_total", outcome="recorded"))
    assert events_in(plane, namespace) == [("Job", "PodExceedsPlaceholder")]
    installation.retire(second)


def test_a_new_replica_spares_the_retry_of_a_pod_that_has_just_failed(plane, installation, namespace):
    crashed, rejected = (owned(pod(name=name, namespace=namespace, app=f"just-{name}")) for name in "ab")
    plane.apply(crashed, rejected)
    shrink(plane)
    finish(plane, crashed, phase="Failed")
    finish(plane, rejected, phase="Failed", reason="ApplicationRejected")
    second = installation.replica()
    eventually(second.is_ready)
    assert second.review("/validate", review(crashed))["allowed"]
    eventually(lambda: not second.review("/validate", review(rejected))["allowed"], 5)
    installation.retire(second)


def test_without_the_rights_limits_only_warn_and_events_change_nothing(plane, installation, replica, namespace):
    shrink(plane)
    role = of_kind(installation.objects, "ClusterRole")
    plane.apply(role | {"rules": [each for each in role["rules"] if each["resources"] not in (["pods"], ["events"])]})
    await_state(replica, "pods", "unreadable")
    gang = ours(pod(namespace=namespace, app="unseen"))
    assert "unless it joins a live application" in str(plane.create(gang).warnings)
    eventually(lambda: replica.metric("gangcheck_events_total", outcome="failed"))
    plane.apply(role)
    await_state(replica, "pods", "usable")
    await_live(plane, "unseen")
    assert not plane.create(ours(job(namespace=namespace, app="fresh"))).ok
