"""A chart that ships its own Queue, and audit on gangs that gangcheck itself has annotated."""

import pytest

from tests.e2e.test_audit import audit
from tests.support import automatic as auto
from tests.support import played
from tests.support.fronts import save
from tests.support.objects import merged, volcano_deployment
from tests.support.tools import eventually, run, tool

pytestmark = pytest.mark.e2e


def stored(plane, obj, namespace, owner=None):
    metadata = {"namespace": namespace, "uid": None} | ({"ownerReferences": [auto.reference(owner)]} if owner else {})
    reply = plane.create(merged(obj, {"metadata": metadata}))
    assert reply.ok, reply.body
    return reply.body


def with_selector(stateful_set):
    labels = stateful_set["spec"]["template"]["metadata"]["labels"]
    spec = {"selector": {"matchLabels": labels}, "template": {"spec": {"restartPolicy": None}}}
    return merged(stateful_set, {"spec": spec})


def test_audit_finds_nothing_in_a_gang_of_two_roles(plane, namespace):
    plane.install_crds()
    owner = stored(plane, auto.training_job(), namespace)
    replica = auto.Replica(owner)
    for index, role in enumerate(["Master", *["Worker"] * 4]):
        stored(plane, replica.mutate(auto.pod_of(owner, role, f"p{index}")), namespace)
    report = audit(plane, "-n", namespace)
    assert (report["code"], report["findings"], len(report["gangs"])) == (0, [], 1)


def test_audit_finds_nothing_in_a_replacement(plane, namespace):
    plane.install_crds()
    owner = stored(plane, auto.job(), namespace)
    for index, status in enumerate([{}, {}, {"active": 2, "ready": 2}]):
        stored(plane, auto.Replica(owner | {"status": status}).mutate(auto.pod_of(owner, name=f"p{index}")), namespace)
    report = audit(plane, "-n", namespace)
    assert (report["findings"], [gang["ask"]["pods"] for gang in report["gangs"]]) == ([], [3])


def test_audit_only_warns_of_a_gang_that_has_grown_past_its_queue(plane, namespace):
    plane.namespace("yunikorn")
    config = played.config(resources={"max": {"vcore": 2}})
    plane.apply(config)
    small = stored(plane, auto.job(auto.template(labels={"queue": "root.ml"})), namespace)
    grown = plane.patch(small, {"spec": {"parallelism": 9}}).body
    assert audit(plane, "-n", namespace)["code"] == 1
    for index, owner in enumerate([small, grown]):
        stored(plane, auto.Replica(owner).mutate(auto.pod_of(owner, name=f"p{index}")), namespace)
    report = audit(plane, "-n", namespace)
    plane.delete(config)
    assert (report["code"], [each["rule"] for each in report["findings"]]) == (0, ["queue-rejects-gang"])


def test_audit_counts_each_group_of_a_leader_worker_set(plane, namespace):
    plane.install_crds()
    owner = stored(plane, auto.leader_worker_set(), namespace)
    replica = auto.Replica(owner)
    leaders = stored(plane, with_selector(auto.child_set(owner, "leader")), namespace)
    for group in range(2):
        leader = stored(plane, replica.mutate(auto.pod_of(owner, "leader", group=group)), namespace, leaders)
        workers = stored(plane, with_selector(auto.child_set(owner, "worker", group)), namespace, leader)
        stored(plane, replica.mutate(auto.pod_of(owner, "worker", group=group)), namespace, workers)
    report = audit(plane, "-n", namespace)
    [asked] = report["queues"].values()
    assert (report["findings"], asked["gangs"], asked["ask"]["pods"]) == ([], 2, 6)


@pytest.mark.usefixtures("replica")
def test_helm_installs_a_chart_that_ships_its_own_queue(plane, namespace, folder):
    plane.install_crds()
    gang = volcano_deployment(2, 2, "shipped", namespace=namespace)
    queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "shipped"}}
    save(folder / "app/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0"})
    save(folder / "app/templates/all.yaml", queue, gang)
    eventually(lambda: "does not exist" in str(plane.create(gang, dry=True).warnings), 60)
    installed = run(tool("helm"), "install", "app", folder / "app", "-n", namespace, f"--kubeconfig={plane.kubeconfig}")
    assert "queue 'shipped' does not exist" in installed.stderr
    assert plane.get(gang)["spec"]["replicas"] == 2
    eventually(lambda: plane.patch(gang, {"spec": {"replicas": 3}}, dry=True).warnings == [])
