"""`gangcheck plan` through a real API server, with all rights and with those of one namespace."""

from unittest.mock import Mock

import pytest

from tests.support.fronts import cli, save
from tests.support.objects import merged, pod, without_gang
from tests.support.plans import answers, automatic, machine, plan, setting, volcano_job
from tests.support.played import config
from tests.support.tools import eventually
from tests.test_why_volcano import queue, settings
from webhook.cluster.api import Api, ApiError

pytestmark = pytest.mark.e2e

SMALL = config(resources={"max": {"vcore": 2}})
MOUNTS = {"volumes": [{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]}


def suspended(name, namespace):
    return merged(automatic(name, namespace=namespace), {"spec": {"suspend": True}})


@pytest.fixture(scope="module", autouse=True)
def cluster(plane):
    """A pod of another namespace holds 4 of the 8 cpu."""
    plane.install_crds()
    for name in ("yunikorn", "volcano-system", "ml", "data"):
        plane.namespace(name)
    container = {"name": "c", "image": "x", "resources": {"requests": {"cpu": "4"}}}
    holder = merged(
        without_gang(pod(name="etl", namespace="data")), {"spec": {"nodeName": "node", "containers": [container]}}
    )
    plane.apply(config(), settings(), queue("a"), holder, suspended("paused", "ml"), suspended("foreign", "data"))
    node = machine("node")
    assert plane.create(node).ok
    # Without a kubelet, nothing takes off the taint that the API server gives a new node.
    assert plane.patch(node, {"spec": {"taints": None}}).ok


@pytest.fixture(scope="module")
def tenant(plane):
    """May read everything in the namespace ml, and nothing else."""
    for arguments in (
        ["serviceaccount", "a"],
        ["role", "a", "--verb=get,list", "--resource=*.*"],
        ["rolebinding", "a", "--role=a", "--serviceaccount=ml:a"],
    ):
        plane.kubectl("create", *arguments, "-n", "ml")
    question = ("auth", "can-i", "list", "pods", "--as=system:serviceaccount:ml:a", "-n", "ml")
    eventually(lambda: plane.kubectl(*question, check=False).returncode == 0)
    return plane.kubeconfig_of("ml", "a")


@pytest.fixture
def ask(plane, tmp_path):
    def answer(*objects, kubeconfig=plane.kubeconfig):
        return plan(save(tmp_path / "new.yaml", *objects), "-n", "ml", "--kubeconfig", kubeconfig)

    return answer


def test_gangs_meet_what_other_namespaces_hold_and_nothing_is_written(ask, monkeypatch):
    methods, exchange = set(), Api._exchange
    monkeypatch.setattr(Api, "_exchange", lambda *arguments: methods.add(arguments[1]) or exchange(*arguments))
    for make in (lambda size: automatic(size=size), lambda size: volcano_job(workers=(size, 1))):
        assert answers(ask(make(4))) == [("start", None)]
        [waiting] = ask(make(5))["gangs"]
        assert (waiting["cause"], waiting["holders"][0]["name"]) == ("nodes-full", "etl")
    ask(SMALL, setting("ResourceQuota", spec={"hard": {"pods": "1"}}))
    assert methods == {"GET"}


def test_gangs_of_several_namespaces_and_of_a_new_one(ask):
    gangs = [automatic(size=2), automatic(size=2, namespace="new"), automatic(size=1, namespace="data")]
    report = ask(*gangs, setting("Namespace", "new", None))
    assert answers(report) == [("start", None), ("start", None), ("wait", "nodes-full")]
    assert answers(ask(gangs[1])) == [("never", "pods-refused")]


def test_claims_are_read_for_pods_that_do_not_exist_yet(ask):
    assert answers(ask(volcano_job(workers=(2, 1), pod=MOUNTS))) == [("never", "volume")]


def test_a_queue_change_reaches_every_namespace(ask):
    change = ask(SMALL)["change"]
    assert {(each["name"], each["effect"]) for each in change["worse"]} == {
        *(("paused", "rejected"), ("foreign", "rejected"), ("etl", "never-fits"))
    }
    assert change["leftOpen"] == []


def test_resuming_a_live_job_is_judged_anew(ask):
    assert answers(ask(suspended("paused", "ml"))) == [("wait", "suspended")]
    assert answers(ask(automatic("paused"))) == [("start", None)]


def test_with_one_namespaces_rights_no_start_is_promised(ask, tenant):
    [gang] = ask(automatic(size=5), kubeconfig=tenant)["gangs"]
    assert gang["verdict"] == "open"
    for unseen in ("nodes", "pods of other namespaces", "YuniKorn's queues"):
        assert f": {unseen} (not allowed to list)" in " ".join(gang["leftOpen"])
    quota = setting("ResourceQuota", spec={"hard": {"cpu": "5"}})
    report = ask(automatic(), quota, kubeconfig=tenant)
    assert answers(report) == [("never", "exceeds-quota")]
    assert ([each["name"] for each in report["change"]["worse"]], report["change"]["leftOpen"]) == (["paused"], [])


def test_with_one_namespaces_rights_a_queue_change_says_what_is_left_open(ask, tenant):
    report = ask(SMALL, kubeconfig=tenant)
    assert [each["name"] for each in report["change"]["worse"]] == ["paused"]
    assert "anything in other namespaces" in " ".join(report["change"]["leftOpen"])
    assert ask(config(), kubeconfig=tenant)["code"] == 1


def test_a_namespace_whose_pods_may_not_be_listed_is_exit_2(tenant, tmp_path):
    outcome = cli("plan", save(tmp_path / "a.yaml", automatic(namespace="data")), "--kubeconfig", tenant)
    assert (outcome.code, outcome.out) == (2, "")
    assert "pods" in outcome.err


def test_a_queue_change_with_no_namespace_to_look_at_asks_for_one(tenant, tmp_path):
    outcome = cli("plan", save(tmp_path / "a.yaml", SMALL), "--kubeconfig", tenant, "-n", "default")
    assert outcome.code == 2
    assert "Name a namespace of yours with -n" in outcome.err


def test_an_object_that_nests_too_deep_is_named_as_the_cause(plane, monkeypatch):
    page = b'{"metadata": {}, "items": [' + b"[" * 500_000
    monkeypatch.setattr("webhook.cluster.api._when_let_in", lambda *_: Mock(status=200, data=page))
    with pytest.raises(ApiError, match="nests too deep"):
        Api(str(plane.kubeconfig)).list("/api/v1/pods", print)
