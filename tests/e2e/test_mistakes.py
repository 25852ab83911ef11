"""The observed mistakes, through the shipped chart on a real API server."""

import re

import pytest
import yaml

from tests.e2e.test_watches import await_verdict, configure
from tests.support.controlplane import CRD_KINDS
from tests.support.fronts import findings_in
from tests.support.mistakes import NEED_SEVERAL_OBJECTS, RAN, WRITTEN, assert_as_labelled
from tests.support.objects import job, merged, pod, without_gang
from webhook.core.schedulers.yunikorn import keys

pytestmark = [pytest.mark.e2e, pytest.mark.usefixtures("replica")]

_SETTING = ("Namespace", "Queue", "LimitRange", "ResourceQuota")
_ON_VOLCANO = [
    line | {"objects": [merged({"metadata": {"namespace": "lab"}}, each) for each in yaml.safe_load_all(text)]}
    for line in WRITTEN
    for text in line["files"].values()
    if line["name"].startswith("vcjob-")
]


@pytest.fixture(scope="module", autouse=True)
def _setting(plane):
    """It is there before the webhook starts, which is ready only once it has read it."""
    plane.install_crds(CRD_KINDS | {"kubeflow.org/v1": [], "kubeflow.org/v2beta1": ["MPIJob"]})
    objects = [obj for line in (*RAN, *_ON_VOLCANO) for obj in line["objects"]]
    for name in {obj["metadata"].get("namespace") for obj in objects} - {None}:
        plane.namespace(name)
    plane.apply(*(obj for obj in objects if obj["kind"] in _SETTING))


def findings_of(plane, obj):
    reply = plane.create(obj, dry=True)
    denial = reply.message.partition("denied the request: ")[2]
    assert reply.ok or denial, reply.message
    warnings = re.findall('299 - "(.*?: )', " ".join(reply.warnings))
    return findings_in({"status": {"message": denial}, "warnings": warnings})


@pytest.mark.parametrize("line", [*RAN, *_ON_VOLCANO], ids=lambda line: line["name"])
def test_the_webhook_says_what_happened(plane, line):
    workloads = [obj for obj in line["objects"] if obj["kind"] not in (*_SETTING, "Node", "Service")]
    found = [each for obj in workloads for each in findings_of(plane, obj)]
    assert_as_labelled(line, found, line["name"] not in NEED_SEVERAL_OBJECTS)


def test_a_pod_with_no_gang_never_reaches_the_webhook(plane, namespace):
    """It is over its queue, so the webhook would warn of it."""
    configure(plane, 1)
    await_verdict(plane, pod(namespace=namespace), "queue-rejects-gang")
    large = {"spec": {"containers": [{"name": "main", "image": "x", "resources": {"requests": {"cpu": "2"}}}]}}
    plain = merged(
        merged(without_gang(pod(namespace=namespace)), large), {"metadata": {"labels": {keys.QUEUE: "root.ml"}}}
    )
    plain_job = job(namespace=namespace)
    plain_job["spec"]["template"] = merged(plain, {"apiVersion": None, "kind": None})
    assert findings_of(plane, plain) == findings_of(plane, plain_job) == []
    noticed = merged(plain, {"metadata": {"annotations": {"gangcheck.io/ignore": "member-count"}}})
    assert findings_of(plane, noticed) == [("queue-rejects-gang", "warning")]
