"""`gangcheck why` beside an autoscaler. None can run here, so its objects and events are written from its source."""

import pytest
import yaml

from tests.support.objects import job, merged
from tests.support.played import at, born, event, node, reserving
from tests.support.stuck import judged
from tests.support.waiting import gang, other, resident, unscheduled
from webhook.core.k8s.node_pools import read_node_pool

BURST = {"pool": "burst"}
WAITING = gang(nodeSelector=BURST)
UNADMITTED = gang(phase="Pending", nodeSelector=BURST)[:2]
UNADMITTED[1]["spec"]["minResources"] = {"cpu": "3"}
SMALL = node(cpu="1")
FULL = [node(metadata={"labels": BURST}), resident("etl", "n", {"cpu": "8"})]
AT_LIMIT = "Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool={})"


@pytest.fixture
def ask(tmp_path):
    def cause_and_message(*items):
        _, cause, found = judged(tmp_path, *items)
        return cause, found["message"]

    return cause_and_message


def pool(name="burst", limit=None, used="0", labels=BURST, **spec):
    fields = {"template": {"metadata": {"labels": labels}, "spec": spec}, "limits": limit and {"cpu": limit}}
    return other("karpenter.sh/v1", "NodePool", name, spec=fields, status={"resources": {"cpu": used}})


def node_claim(seconds=5, **launched):
    conditions = [{"type": "Launched", "status": "True"} | launched, {"type": "Initialized", "status": "Unknown"}]
    labels = {"labels": {"karpenter.sh/nodepool": "burst"}}
    return born(
        other("karpenter.sh/v1", "NodeClaim", "burst-x", metadata=labels, status={"conditions": conditions}), seconds
    )


def status(target=0, scale_up="NoActivity", written=10):
    group = {"name": "burst", "health": {"cloudProviderTarget": target, "minSize": 0, "maxSize": 4}}
    group["scaleUp"] = {"status": scale_up, "backoffInfo": {"errorMessage": "out of stock"}}
    text = yaml.dump({"clusterWide": {"health": {"lastProbeTime": at(written)}}, "nodeGroups": [group]})
    return other("v1", "ConfigMap", "cluster-autoscaler-status", "kube-system", data={"status": text})


def said(reason, message, seconds=10, about=WAITING[-1]):
    return event(about, reason, message, seconds=seconds) | {"type": "Warning" if "Failed" in reason else "Normal"}


NOMINATED = said("Nominated", "Pod should schedule on: nodeclaim/burst-x")
TRIGGERED = said("TriggeredScaleUp", "pod triggered scale-up: [{burst 0->2 (max: 4)}]")
AT_MAXIMUM = said("NotTriggerScaleUp", "pod didn't trigger scale-up: 1 max node group size reached", 20)
LATER = born(node("clock", "1"), 7200)


@pytest.mark.parametrize(
    ("items", "cause", "words"),
    [
        ([SMALL, pool(), node_claim(), NOMINATED], "nodes-coming", "burst-x"),
        ([SMALL, pool(), node_claim()], "nodes-coming", "burst-x"),
        ([SMALL, NOMINATED], "nodes-coming", "burst-x"),
        ([SMALL, pool(limit="8", used="8"), node_claim(), NOMINATED], "nodes-coming", "burst-x"),
        ([LATER, pool(), node_claim(), NOMINATED], "no-node-fits", "from the NodePool 'burst'"),
        (
            [*FULL, pool(limit="10", used="8")],
            "autoscaler-limit",
            "'burst' has too little left under its limits (cpu 8 of 10)",
        ),
        ([*FULL, pool(limit="10", used="8"), pool("spare")], "nodes-full", "etl"),
        (
            [*FULL, pool(limit="12", used="8"), said("FailedScheduling", AT_LIMIT.format("burst"))],
            "autoscaler-limit",
            "8 of 12",
        ),
        (
            [*FULL, pool("web", "1", labels={}), said("FailedScheduling", AT_LIMIT.format("web"))],
            "nodes-full",
            "Karpenter says",
        ),
        (
            [SMALL, pool(), node_claim(status="Unknown", reason="LaunchFailed", message="no quota")],
            "autoscaler-limit",
            "no quota",
        ),
        ([SMALL, pool(labels={"pool": "web"})], "no-node-fits", "no NodePool of Karpenter's matches it. Correct its"),
        ([SMALL, status(2, "InProgress"), TRIGGERED], "nodes-coming", "node group 'burst'"),
        ([SMALL, status(4, "InProgress"), TRIGGERED], "nodes-coming", "node group 'burst'"),
        ([SMALL, TRIGGERED], "nodes-coming", "node group 'burst'"),
        ([LATER, TRIGGERED], "no-node-fits", "pool=burst"),
        ([SMALL, status(0, "Backoff"), TRIGGERED], "autoscaler-limit", "out of stock"),
        ([*FULL, status(4), TRIGGERED, AT_MAXIMUM], "autoscaler-limit", "'burst' (4 of 4)"),
        ([*FULL, status(4)], "autoscaler-limit", "'burst' (4 of 4)"),
        ([SMALL, status(4), AT_MAXIMUM], "no-node-fits", "Correct its placement"),
        ([SMALL, status(0, "Backoff")], "autoscaler-limit", "out of stock"),
        ([*FULL, status(2, "InProgress")], "nodes-full", "is adding nodes to 'burst', which may"),
        ([SMALL, status()], "no-node-fits", "a node group that is at zero ('burst')"),
    ],
)
def test_a_gang_whose_pods_wait(ask, items, cause, words):
    found, message = ask(*items, *WAITING)
    assert found == cause
    assert words in message


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([SMALL, pool()], "autoscaler-blind"),
        ([SMALL, pool(), node_claim()], "autoscaler-blind"),
        ([SMALL, status()], "autoscaler-blind"),
        (
            [SMALL, merged(status(), {"data": {"status": "Cluster-autoscaler status at 2027:\n  Health: a: b"}})],
            "autoscaler-blind",
        ),
        ([SMALL, pool(limit="2")], "autoscaler-limit"),
        ([SMALL, pool(labels={})], "no-node-fits"),
        ([SMALL, merged(pool(), {"spec": {"replicas": 0}})], "no-node-fits"),
        ([LATER, status()], "no-node-fits"),
        ([SMALL], "no-node-fits"),
    ],
)
def test_a_gang_that_volcano_has_not_admitted(ask, items, cause):
    assert ask(*items, *UNADMITTED)[0] == cause


@pytest.mark.parametrize(("cpu", "cause"), [("2", "autoscaler-blind"), ("1", "no-node-fits")])
def test_pods_that_volcano_calls_schedulable_hide_the_need_if_the_rest_fit(ask, cpu, cause):
    owner, group, first, *rest = gang()
    assert ask(node(cpu=cpu), status(), owner, group, unscheduled(first, "Schedulable"), *rest)[0] == cause


def test_placeholders_bring_nodes_too(ask):
    *rest, last = reserving(job(), "n", "n", None)
    trigger = said("TriggeredScaleUp", TRIGGERED["message"], about=last)
    assert ask(SMALL, status(2, "InProgress"), trigger, *rest, unscheduled(last))[0] == "nodes-coming"


@pytest.mark.parametrize(
    ("placement", "serves"),
    [
        ({"nodeSelector": {"karpenter.sh/nodepool": "burst", "kubernetes.io/arch": "arm64"}}, True),
        ({"nodeSelector": {"karpenter.sh/capacity-type": "on-demand"}}, False),
        ({"nodeSelector": {"karpenter.k8s.aws/instance-family": "p5"}}, True),
        ({"nodeSelector": {"example.com/disk": "ssd"}}, False),
        ({"tolerations": []}, False),
    ],
)
def test_which_pods_a_node_pool_may_serve(placement, serves):
    spot = {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]}
    found = read_node_pool(pool(requirements=[spot], taints=[{"key": "batch", "effect": "NoSchedule"}]))
    assert found.may_serve({"tolerations": [{"operator": "Exists"}]} | placement, {}) is serves


def test_a_full_node_group_does_not_excuse_a_constraint_that_no_node_would_meet(ask):
    term = {"labelSelector": {"matchLabels": {"app": "cache"}}, "topologyKey": "pool"}
    lonely = gang(affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
    assert ask(FULL[0], status(4), AT_MAXIMUM, *lonely)[0] == "pod-constraint"
