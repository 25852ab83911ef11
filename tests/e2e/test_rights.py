"""The cluster commands, for a user whose rights end at one namespace."""

import json

import pytest

from tests.support.fronts import cli, save
from tests.support.objects import job, pod, queues
from tests.support.rights import reader_of_pods
from tests.support.tools import GANGCHECK, eventually, run

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def tenant(plane):
    """Its quota is too small for the gang, and so is the maximum that its Namespace gives a dynamic queue."""
    plane.namespace("own", annotations={"yunikorn.apache.org/namespace.quota": '{"cpu": "1"}'})
    plane.apply(pod(namespace="own"))
    for namespace in ("own", plane.namespace("other")):
        metadata = {"name": "small", "namespace": namespace}
        plane.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {"pods": 2}}})
    kubeconfig = reader_of_pods(plane, "own")
    plane.kubectl("create", "role", "b", "--verb=get,list", "--resource=resourcequotas,limitranges,ns", "-n", "own")
    plane.kubectl("create", "rolebinding", "b", "--role=b", "--serviceaccount=own:a", "-n", "own")
    can_list = ("auth", "can-i", "list", "resourcequotas", "--as=system:serviceaccount:own:a", "-n", "own")
    eventually(lambda: plane.kubectl(*can_list, check=False).returncode == 0)
    dynamic = queues()
    dynamic["partitions"][0]["placementrules"] = [{"name": "tag", "value": "namespace", "create": True}]
    return "--kubeconfig", kubeconfig, "--queues", save(plane.folder / "queues.yaml", dynamic)


@pytest.mark.parametrize(("written", "option"), [(None, ["-n", "own"]), ("own", [])])
def test_explain_reads_what_the_namespace_holds(tenant, written, option):
    gang = job(namespace=written)
    outcome = run(GANGCHECK, "explain", "-", "--cluster", *option, *tenant, input=json.dumps(gang))
    assert "ResourceQuota 'small'" in outcome.stdout
    assert "error queue-rejects-gang" in outcome.stdout
    assert "Checked 1 file and 1 gang" in outcome.stdout
    assert "against quotas" not in outcome.stderr
    assert "not checked against nodes" in outcome.stderr


def test_explain_names_the_namespace_that_it_could_not_read(tenant, folder):
    gangs = save(folder / "a.yaml", job(namespace="own"), job(namespace="other", app="b"))
    outcome = cli("explain", gangs, "missing.yaml", "--cluster", *tenant)
    own, other = outcome.out.split("Job other/train")
    assert ("ResourceQuota 'small'" in own, "ResourceQuota" in other) == (True, False)
    assert "not checked against quotas: GET /api/v1/namespaces/other/resourcequotas" in outcome.err
    assert "namespaces/own/resourcequotas" not in outcome.err
    assert (outcome.code, outcome.err.count("missing.yaml")) == (2, 1)


def test_audit_reads_what_the_namespace_holds(tenant):
    outcome = cli("audit", "-n", "own", *tenant)
    assert "ResourceQuota 'small'" in outcome.out
    assert "queue root.own (cpu 1500m > 1)" in outcome.out
    assert "against namespaces" not in outcome.err


def test_why_reads_what_the_namespace_holds(tenant):
    report = json.loads(cli("why", "-n", "own", "--format=json", *tenant).out)
    assert "queue root.own (cpu 1500m > 1)" in str(report["gangs"])
    assert not {"namespaces", "resourcequotas", "limitranges"} & report["unseen"].keys()
    assert "events" in report["unseen"]
