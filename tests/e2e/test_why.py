"""`gangcheck why` through a real API server, into which the observed objects are played."""

import json
import os
import re

import pytest

from tests.support.fronts import cli
from tests.support.objects import merged
from tests.support.played import quota
from tests.support.rights import reader_of_pods
from tests.support.stuck import LINES, holds, why
from tests.support.terminal import shown_on_a_terminal
from tests.support.tools import GANGCHECK, ROOT, eventually, run, tool
from webhook.cluster.api import Api
from webhook.cluster.store import ObjectStore
from webhook.core.model.context import Context

pytestmark = pytest.mark.e2e

# Those that neither share a queue with another, nor rest on when their objects were created.
PLAYED = [
    line
    for name, line in LINES.items()
    if (name.startswith("yunikorn") and "exceeds-quota" not in name)
    or re.search("queue-held|pool-full|cordoned|no-matching|dependson|sts-ordered|mpi|deploy|pg-", name)
]
_MPI_VERSION = {"name": "v2beta1", "storage": False}
QUEUE_FULL = LINES["yunikorn-waiting-queue-full"]
_ORDER = [
    "Namespace",
    "Node",
    "Queue",
    "ConfigMap",
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "Job",
    "MPIJob",
    "PodGroup",
]


def play(plane, item):
    item = json.loads(json.dumps(item))
    metadata = item["metadata"]
    for field in ("uid", "resourceVersion", "finalizers"):
        metadata.pop(field, None)
    if (item["apiVersion"], item["kind"]) == ("batch/v1", "Job"):
        item["spec"]["manualSelector"] = True
    reply = plane.create(item)
    assert reply.ok or reply.status == 409, reply.message
    if item["kind"] in ("Pod", "ReplicaSet"):
        patch = {"status": item["status"]}
        assert plane.send("PATCH", plane.path(item) + "/status", patch, "application/merge-patch+json").ok


@pytest.fixture(scope="module", autouse=True)
def played(plane):
    plane.install_crds()
    path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/mpijobs.kubeflow.org"
    patch = [{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/-"}]
    patch += [{"op": "add", "path": f"/spec/versions/1/{key}", "value": value} for key, value in _MPI_VERSION.items()]
    assert plane.send("PATCH", path, patch, "application/json-patch+json").ok
    eventually(lambda: plane.send("GET", "/apis/kubeflow.org/v2beta1/mpijobs").ok)
    for name in ("yunikorn", *(line["namespace"] for line in PLAYED)):
        plane.namespace(name)
    items = [item for line in PLAYED for item in line["items"]]
    for item in sorted(items, key=lambda each: [*_ORDER, "Pod", "Event"].index(each["kind"])):
        play(plane, item)
    # Without a kubelet, nothing takes off the taint that the API server gives a new node.
    for node in (item for item in items if item["kind"] == "Node"):
        assert plane.patch(node, {"spec": {"taints": node["spec"].get("taints")}}).ok


def ask(kubeconfig, line):
    [gang] = why(line["workload"], "-n", line["namespace"], "--kubeconfig", kubeconfig)
    return gang


@pytest.mark.parametrize("line", PLAYED, ids=lambda line: line["name"])
def test_the_true_state_and_cause(plane, line):
    gang = ask(plane.kubeconfig, line)
    assert holds(line, gang), gang


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_the_documented_kubectl_line_gives_the_same_as_the_cluster(plane, tmp_path, output):
    def outline(gangs):
        return sorted((gang["namespace"], gang["name"], gang["state"], gang["cause"] or "") for gang in gangs)

    [command] = re.findall(r"^kubectl get .*", (ROOT / "docs/reference/why.md").read_text(), re.MULTILINE)
    path = f"{os.path.dirname(tool('kubectl'))}:{os.environ['PATH']}"
    environment = {"PATH": path, "KUBECONFIG": str(plane.kubeconfig), "HOME": str(tmp_path)}
    run("sh", "-c", command.replace("-o json", f"-o {output}"), cwd=tmp_path, env=environment)
    live = why("-A", "--kubeconfig", plane.kubeconfig)
    assert len(live) > len(PLAYED)
    assert outline(why("--from", tmp_path / "cluster.json")) == outline(live)


def test_it_only_reads_and_a_healthy_or_misdeclared_gang_needs_only_its_namespace(plane, monkeypatch):
    asked, exchange = [], Api._exchange
    monkeypatch.setattr(Api, "_exchange", lambda *arguments: asked.append(arguments[1:3]) or exchange(*arguments))
    assert ask(plane.kubeconfig, LINES["yunikorn-running-well"])["state"] == "running"
    assert not {("GET", "/api/v1/pods"), ("GET", "/api/v1/nodes")} & set(asked)
    assert ask(plane.kubeconfig, LINES["volcano-sts-ordered"])["cause"] == "unreachable-minimum"
    assert not {("GET", "/api/v1/pods"), ("GET", "/api/v1/nodes")} & set(asked)
    ask(plane.kubeconfig, QUEUE_FULL)
    assert ("GET", "/api/v1/nodes") in asked
    assert {method for method, _ in asked} == {"GET"}


def test_with_rights_to_one_namespaces_pods_only(plane):
    namespace = QUEUE_FULL["namespace"]
    limited = reader_of_pods(plane, namespace)
    gang = ask(limited, QUEUE_FULL)
    assert (gang["state"], gang["cause"]) == ("waiting", "unknown")
    screen = " ".join(cli("why", "job/train", "-n", namespace, "--kubeconfig", limited).out.split())
    assert "not seen: nodes (not allowed to list), which leaves open whether the nodes are full" in screen
    assert cli("why", "-A", "--kubeconfig", limited).code == 2


def test_a_namespaces_admin_who_may_not_list_queues_is_not_told_that_they_are_missing(plane):
    line = LINES["volcano-moment-queue-held"]
    namespace = line["namespace"]
    limited = reader_of_pods(plane, namespace)
    everything = {"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}]}
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "Role",
        "metadata": {"name": "a", "namespace": namespace},
    }
    assert plane.patch(role, everything).ok
    eventually(lambda: cli("why", line["workload"], "-n", namespace, "--kubeconfig", limited).code == 1)
    gang = ask(limited, line)
    assert gang["cause"] == "unknown"
    assert "queues.scheduling.volcano.sh (not allowed to list)" in str(gang["leftOpen"])


def test_progress_shows_on_a_terminal_only(plane):
    command = [GANGCHECK, "why", "--kubeconfig", plane.kubeconfig]
    assert "Reading Pods" in shown_on_a_terminal(*command)
    done = run(*command)
    assert (done.stdout, done.stderr) == (
        "No gang is live in the namespace default. For every namespace: gangcheck why -A\n",
        "",
    )


def test_when_it_cannot_do_the_job(plane):
    for arguments, cause in (
        (["job/trian", "-n", "team002"], "nearest: job/train"),
        (["-n", "nowhere"], "no namespace"),
        (["--context=other"], "other"),
    ):
        outcome = cli("why", "--kubeconfig", plane.kubeconfig, *arguments)
        assert outcome.code == 2
        assert cause in outcome.err


def test_the_time_of_a_quotas_last_edit_is_read(plane):
    plane.namespace("edited")
    stored = plane.create(merged(quota("2"), {"metadata": {"namespace": "edited", "managedFields": None}})).body
    store = ObjectStore("edited", "yunikorn")
    store.put(stored)
    snapshot = store.snapshot(Context(), 0, frozenset(), {})
    assert [time for _, time in snapshot.limits_changed["edited"]] == [
        pytest.approx(snapshot.quotas["edited"][0].created, abs=1)
    ]
