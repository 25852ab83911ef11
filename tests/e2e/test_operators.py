"""The gangs that operators make, on a real API server: each must reach the webhook, and audit."""

import json

import pytest

from tests.support.fixtures import CASES
from tests.support.fronts import cli, rules_of
from tests.support.objects import merged
from tests.support.tools import eventually

pytestmark = pytest.mark.e2e


def case_named(name):
    return next(case for case in CASES if case.fields["case"] == name)


def moved(obj, namespace):
    return merged(obj, {"metadata": {"namespace": namespace}})


@pytest.fixture(scope="module", autouse=True)
def _crds(plane):
    plane.install_crds()


def test_a_train_job_is_joined_to_the_runtime_that_the_cluster_holds(plane, replica, namespace):
    case = case_named("a TrainJob sizes its runtime's PodGroup")
    train_job = moved(case.objects[0], namespace)
    assert plane.create(train_job).ok
    plane.apply(*case.fields["cluster"])
    another = merged(train_job, {"metadata": {"name": "another"}})
    eventually(lambda: "queue-rejects-gang" in plane.create(another, dry=True).message)
    # The one that was admitted earlier can still be suspended.
    assert plane.patch(train_job, {"spec": {"suspend": True}}).ok
    report = json.loads(cli("audit", "--format=json", "--kubeconfig", plane.kubeconfig, "-n", namespace).out)
    assert rules_of(report) == ["queue-rejects-gang"]
    plane.delete(case.fields["cluster"][0])
    eventually(lambda: plane.create(another, dry=True).ok)


def test_a_pod_group_that_rests_on_a_flag_warns_in_the_webhook_and_in_audit(plane, replica, namespace):
    case = case_named("the training operator's PodGroup only warns")
    job = moved(case.objects[0], namespace)
    plane.apply(*case.fields["cluster"])
    eventually(lambda: "cpu 13 > 8" in str(plane.create(job, dry=True).warnings))
    assert plane.create(job).ok
    report = json.loads(cli("audit", "--format=json", "--kubeconfig", plane.kubeconfig, "-n", namespace).out)
    assert [(each["rule"], each["severity"]) for each in report["findings"]] == [("queue-rejects-gang", "warning")]


def test_an_outage_refuses_none_of_them(plane, replica, namespace):
    replica.kill()
    for name in ("a TrainJob sizes its runtime's PodGroup", "the training operator's PodGroup only warns"):
        assert plane.create(moved(case_named(name).objects[0], namespace), dry=True).ok
