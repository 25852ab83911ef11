"""The shipped webhook configurations, behind a real API server."""

import json

import pytest
from kubernetes import client

from tests.support.controlplane import CRD_KINDS
from tests.support.fixtures import CASES
from tests.support.fronts import admit
from tests.support.objects import ASK, annotated, job, merged, pod, without_gang
from tests.support.tools import eventually
from webhook.core.schedulers.yunikorn import keys

pytestmark = [pytest.mark.e2e, pytest.mark.usefixtures("replica")]
OFF = {"labels": {"gangcheck.io/mode": "off"}}


def test_a_bad_gang_is_denied_and_a_good_pod_is_stored_with_its_ask(plane, namespace):
    with pytest.raises(client.ApiException) as denied:
        plane.core.create_namespaced_pod(namespace, pod(namespace=namespace, minResource={"memory": "4Ei"}))
    assert denied.value.status == 422
    assert "int64-overflow" in denied.value.body
    plane.core.create_namespaced_pod(namespace, annotated(pod(namespace=namespace), {keys.PLACEHOLDER_ASK: "forged"}))
    assert json.loads(plane.core.read_namespaced_pod("p", namespace).metadata.annotations[keys.PLACEHOLDER_ASK]) == ASK


def test_kubectl_hears_at_once_and_a_jobs_pods_get_their_ask(plane, namespace):
    refused = plane.kubectl(
        "apply", "-f", "-", objects=[job(namespace=namespace, minMember=0, minResource={"cpu": "x"})], check=False
    )
    assert refused.returncode == 1
    assert "empty-task-group" in refused.stderr
    assert "invalid-quantity" in refused.stderr
    plane.start_job_controller()
    warned = job(namespace=namespace, minResource={"memory": "512Mi"})
    assert "Warning: pod-exceeds-placeholder" in plane.kubectl("apply", "-f", "-", objects=[warned]).stderr
    pods = eventually(lambda: len(listed := plane.core.list_namespaced_pod(namespace).items) == 3 and listed)
    assert all(keys.PLACEHOLDER_ASK in each.metadata.annotations for each in pods)
    assert keys.PLACEHOLDER_ASK not in plane.get(warned)["spec"]["template"]["metadata"]["annotations"]


def test_what_was_there_before_can_still_be_updated(plane):
    namespace = plane.namespace("old", **OFF)
    old_pod = merged(pod(namespace=namespace, minMember=-1), {"metadata": {"finalizers": ["example.com/keep"]}})
    template = merged(job(minMember=-1)["spec"]["template"], {"spec": {"restartPolicy": None}})
    spec = {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "d", "namespace": namespace},
        "spec": spec,
    }
    plane.apply(old_pod, deployment)
    plane.namespace(namespace)
    # Admission looks a new namespace up, and later hears of its past. Of an old one it only hears, and in order.
    older = plane.namespace("kube-public", **OFF)
    eventually(lambda: plane.create(pod(namespace=older, minMember=-1), dry=True).ok)
    assert plane.create(pod(name="new", namespace=namespace, minMember=-1), dry=True).status == 422
    assert plane.patch(old_pod, {"metadata": {"finalizers": None}}).ok
    assert plane.patch(deployment, {"spec": {"replicas": 5}}).ok
    assert plane.patch(old_pod, annotated({}, pod(minMember=-2)["metadata"]["annotations"])).status == 422
    mended = plane.patch(old_pod, annotated({}, pod()["metadata"]["annotations"]))
    assert json.loads(mended.body["metadata"]["annotations"][keys.PLACEHOLDER_ASK]) == ASK


def test_modes(plane):
    replies = {}
    for mode in ("enforce", "warn", "off"):
        replies[mode] = plane.create(
            pod(namespace=plane.namespace(mode, labels={"gangcheck.io/mode": mode}), minMember=-1)
        )
    assert [(reply.status, len(reply.warnings)) for reply in replies.values()] == [(422, 0), (201, 1), (201, 0)]
    assert "would be denied: negative-amount" in replies["warn"].warnings[0]
    assert all(plane.create(job(namespace=name, minMember=-1), dry=True).ok for name in ("kube-system", "gangcheck"))


def test_a_near_miss_reaches_the_webhook(plane, namespace):
    obj = annotated(without_gang(pod(namespace=namespace)), {"yunikorn.apache.org/taskGroups": "[]"})
    assert "unknown-key" in plane.create(obj).warnings[0]


def test_every_custom_resource_fixture_is_heard_at_apply_time(plane, namespace):
    plane.install_crds()
    for name in ("default", "q", "team"):
        plane.apply({"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}})
    heard = set()
    for case in [case for case in CASES if not case.fields.keys() & {"cluster", "queues"}]:
        for obj in [each for each in case.objects if each["kind"] in CRD_KINDS.get(each["apiVersion"], ())]:
            # The other tests' pods are live under the usual id.
            obj = json.loads(json.dumps(obj).replace('"app-1"', '"unused"'))
            obj = merged(obj, {"metadata": {"namespace": namespace}})
            expected, reply = admit(obj), plane.create(obj, dry=True)
            assert (reply.ok, len(reply.warnings)) == (expected["allowed"], len(expected.get("warnings", ()))), (
                case.id,
                reply.message or reply.warnings,
            )
            heard |= {obj["apiVersion"]} if reply.warnings or not reply.ok else set()
    assert len(heard) > 7


def test_a_pod_with_very_many_annotations_is_admitted(plane, namespace):
    obj = annotated(without_gang(pod(namespace=namespace)), {f"key-{n}": "" for n in range(20_000)})
    assert plane.create(obj, dry=True).ok
