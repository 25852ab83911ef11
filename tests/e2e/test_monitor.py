"""`gangcheck monitor` as the chart runs it, on a real API server. The tests play the scheduler's part."""

import pytest

from tests.support.fronts import cli
from tests.support.installation import Replicas, is_of_monitor, of_kind, shipped
from tests.support.objects import annotated, job, merged, pod_group, without_gang
from tests.support.played import config, node, pods
from tests.support.stuck import why
from tests.support.tools import eventually
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e

PATIENCE = 120


def until(condition):
    return eventually(condition, PATIENCE)


@pytest.fixture(scope="module")
def chart(plane):
    objects = [each for each in shipped() if is_of_monitor(each)]
    for name in ("gangcheck", "yunikorn"):
        plane.namespace(name)
    plane.apply(*(each for each in objects if each["kind"] in ("ServiceAccount", "ClusterRole", "ClusterRoleBinding")))
    plane.apply(config(), node(cpu="2"))
    assert plane.patch(node(), {"spec": {"taints": None}}).ok
    plane.namespace("rival")
    holder = create(plane, job(name="confidential", namespace="rival", app="confidential"))
    plain = without_gang(job()["spec"]["template"])
    for each in pods(holder, *"nnnn", template=merged(plain, {"spec": {"schedulerName": "default-scheduler"}})):
        create(plane, merged(each, {"spec": {"schedulerName": "default-scheduler"}}), holder)
    plane.delete(holder)
    with Replicas(plane, objects) as replicas:
        yield replicas


@pytest.fixture(scope="module")
def monitor(chart):
    return started(chart)


def started(chart):
    server = chart.monitor("--grace=0")
    until(lambda: server.is_ready() and not server.metric("gangcheck_monitor_blind"))
    return server


def create(plane, obj, owner=None):
    if owner:
        reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
        reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
        obj = merged(obj, {"metadata": {"ownerReferences": [reference]}})
    reply = plane.create(obj)
    assert reply.ok, reply.message
    return reply.body


def gang(plane, namespace, *nodes, owner=None):
    """A Job with its pods: all bound, or else pending beside placeholders on these nodes."""
    written = job(namespace=namespace, app=namespace)
    made = create(plane, written, owner)
    is_bound = None not in nodes
    members = [create(plane, each, made) for each in pods(written, *(nodes if is_bound else [None] * 3))]
    marked = annotated(written["spec"]["template"], {keys.PLACEHOLDER: "true"})
    for each in () if is_bound else pods(members[0], *nodes, template=marked, prefix="tg"):
        create(plane, each, members[0])


def events(plane, namespace, cause=""):
    found = plane.send("GET", f"/api/v1/namespaces/{namespace}/events?fieldSelector=source=gangcheck-monitor")
    return [each for each in found.body["items"] if each["message"].startswith(cause)]


def gangs(monitor, namespace, **labels):
    return monitor.metric("gangcheck_gangs", namespace=namespace, **labels)


def watch_is(monitor, source, state):
    return monitor.metric("gangcheck_monitor_watch", source=source, state=state) == 1


def await_rounds(monitor, count=3):
    """The first may have begun before what the test has just done."""
    seen = set()
    until(lambda: seen.add(monitor.metric("gangcheck_monitor_last_round_timestamp_seconds")) or len(seen) > count)


def test_the_charts_rights_are_enough(monitor):
    until(lambda: not monitor.metric("gangcheck_monitor_watch", state="unreadable"))
    assert not monitor.metric("gangcheck_monitor_watch", state="stale")
    assert all(watch_is(monitor, source, "usable") for source in ("pods", "jobs.batch", "yunikorn-configs"))
    assert all(watch_is(monitor, source, "absent") for source in ("rayjobs.ray.io", "volcano-configmap"))
    assert (monitor.get("/healthz"), monitor.get("/other")[0]) == ((200, "ok\n"), 404)


def test_a_waiting_gang_from_its_event_to_its_end(plane, monitor, namespace):
    gang(plane, namespace, "elsewhere", None, None)
    [event] = until(lambda: events(plane, namespace, "nodes-full"))
    assert (event["reason"], event["type"]) == ("GangWaiting", "Warning")
    assert "held by another namespace's Job" in event["message"]
    assert not any(name in str(event) for name in ("rival", "confidential"))
    assert "nodes-full: " in plane.kubectl("describe", "job", "train", "-n", namespace).stdout
    [answer] = why("-n", namespace, "--kubeconfig", plane.kubeconfig)
    assert (answer["holders"][0]["name"], answer["reportedSecondsAgo"]) == ("confidential", None)
    labels = {key: answer[key] for key in ("scheduler", "queue", "state", "cause")}
    until(lambda: gangs(monitor, namespace, **labels) == 1)
    until(lambda: monitor.metric("gangcheck_gang_oldest_wait_seconds", namespace=namespace) > 0)
    assert monitor.metric("gangcheck_idle_reservation", queue="root.ml", resource="cpu") == 0.5

    assert plane.patch(node(), {"spec": {"unschedulable": True}}).ok
    until(lambda: events(plane, namespace, "nodes-unavailable"))
    assert plane.patch(node(), {"spec": {"unschedulable": None}}).ok
    until(lambda: events(plane, namespace, "nodes-full")[0]["count"] > event["count"])

    plane.kubectl("delete", "jobs,pods", "--all", "-n", namespace, "--force", "--wait=false")
    until(lambda: not gangs(monitor, namespace) and not monitor.metric("gangcheck_idle_reservation"))


def test_why_takes_the_cause_from_the_event_for_a_team_that_sees_only_its_namespace(plane, monitor, namespace):
    gang(plane, namespace, None, None, None)
    plane.kubectl("create", "serviceaccount", "team", "-n", namespace)
    plane.kubectl("create", "role", "team", "--verb=list", "--resource=pods,events,jobs", "-n", namespace)
    plane.kubectl("create", "rolebinding", "team", "--role=team", f"--serviceaccount={namespace}:team", "-n", namespace)
    arguments = ("why", "job/train", "-n", namespace, "--kubeconfig", plane.kubeconfig_of(namespace, "team"))
    until(lambda: events(plane, namespace, "nodes-full"))
    said = until(lambda: "is waiting: nodes-full" in (out := cli(*arguments).out) and out)
    assert "from: an Event that gangcheck monitor wrote" in said
    assert "confidential" not in said


def test_the_event_of_a_cron_jobs_run_is_on_the_cron_job(plane, monitor, namespace):
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job()["spec"]}}
    cron_job = create(plane, job(name="nightly", namespace=namespace) | {"kind": "CronJob", "spec": spec})
    gang(plane, namespace, None, None, None, owner=cron_job)
    until(lambda: events(plane, namespace, "nodes-full"))
    assert "nodes-full (Job train): " in plane.kubectl("describe", "cronjob", "nightly", "-n", namespace).stdout


def test_a_crd_that_comes_later_and_then_goes(plane, monitor, namespace):
    source = "podgroups.scheduling.volcano.sh"
    until(lambda: watch_is(monitor, source, "absent"))
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "scheduling.volcano.sh",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "scope": "Namespaced",
        "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
    }
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": source}}
    plane.apply(crd | {"spec": spec})
    until(lambda: plane.create(pod_group(namespace=namespace, cpu="1") | {"status": {"phase": "Inqueue"}}).ok)
    until(lambda: gangs(monitor, namespace, scheduler="volcano", state="waiting") == 1)
    assert monitor.metric("gangcheck_idle_reservation", scheduler="volcano", resource="cpu") == 1
    assert until(lambda: events(plane, namespace))[0]["involvedObject"]["kind"] == "PodGroup"
    plane.delete(crd)
    until(lambda: watch_is(monitor, source, "absent") and not gangs(monitor, namespace))


def test_a_loss_outlasts_the_events_and_a_restart_but_not_its_run(plane, chart, monitor, namespace):
    gang(plane, namespace, *["elsewhere"] * 3)
    about = {"apiVersion": "v1", "kind": "Pod", "name": "train-0", "namespace": namespace}
    gave_up = {"involvedObject": about, "reason": "GangScheduling", "action": "GangSchedulingFailed", "type": "Warning"}
    gave_up |= {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "gave-up", "namespace": namespace}}
    create(plane, gave_up)
    [first] = until(lambda: events(plane, namespace, "timed-out"))
    assert first["reason"] == "GangLost"

    # This is what their hour does to them.
    plane.delete(gave_up)
    plane.delete(gave_up | {"metadata": first["metadata"]})
    until(lambda: events(plane, namespace, "timed-out"))
    second = started(chart)
    await_rounds(second)
    assert gangs(second, namespace, state="lost", cause="timed-out") == 1
    assert len(events(plane, namespace, "timed-out")) == 1
    [answer] = why("-n", namespace, "--kubeconfig", plane.kubeconfig)
    assert (answer["state"], answer["cause"], answer["reportedSecondsAgo"] is None) == ("lost", "timed-out", False)
    second.process.terminate()
    assert second.process.wait() == 0

    plane.kubectl("delete", "jobs,pods", "--all", "-n", namespace, "--force", "--cascade=background")
    gang(plane, namespace, *["elsewhere"] * 3)
    assert why("-n", namespace, "--kubeconfig", plane.kubeconfig)[0]["state"] == "running"
    until(lambda: gangs(monitor, namespace, state="running") == gangs(monitor, namespace) == 1)


def test_it_reports_no_gang_while_it_is_blind_and_adds_no_event_afterwards(plane, chart, monitor, namespace):
    gang(plane, namespace, None, None, None)
    until(lambda: gangs(monitor, namespace, cause="nodes-full") and events(plane, namespace, "nodes-full"))
    await_rounds(monitor)
    before = {each["metadata"]["uid"] for each in events(plane, namespace)}
    role = of_kind(chart.objects, "ClusterRole", monitor=True)
    rules = [rule | {"resources": list(set(rule["resources"]) - {"pods"} or {"none"})} for rule in role["rules"]]
    plane.apply(role | {"rules": rules})
    until(lambda: watch_is(monitor, "pods", "unreadable") and monitor.metric("gangcheck_monitor_blind"))
    assert (monitor.metric("gangcheck_gangs"), monitor.is_ready()) == (0, True)
    assert "cannot watch resource" in monitor.log()
    plane.apply(role)
    until(lambda: gangs(monitor, namespace, cause="nodes-full"))
    await_rounds(monitor)
    assert {each["metadata"]["uid"] for each in events(plane, namespace)} == before
    assert not monitor.metric("gangcheck_monitor_errors_total")


def test_it_catches_up_after_an_outage_of_the_api_server(plane, monitor, namespace):
    gang(plane, namespace, None, None, None)
    until(lambda: gangs(monitor, namespace, cause="nodes-full") and events(plane, namespace, "nodes-full"))
    await_rounds(monitor)
    before = {each["metadata"]["uid"] for each in events(plane, namespace)}
    plane.stop("kube-apiserver")
    until(lambda: watch_is(monitor, "pods", "stale") and monitor.metric("gangcheck_monitor_blind"))
    assert not monitor.metric("gangcheck_gangs")
    plane.start_apiserver()
    until(lambda: gangs(monitor, namespace, cause="nodes-full"))
    await_rounds(monitor)
    assert {each["metadata"]["uid"] for each in events(plane, namespace)} == before
