"""`gangcheck why` at Volcano's gates, and at coscheduling's."""

import pytest
import yaml

from tests.support.objects import merged
from tests.support.played import at, born, event, node, owned, pods
from tests.support.stuck import dump, judged, why
from webhook.core.schedulers.volcano import shares
from webhook.diagnosis.capacity.nodes import NodeCapacity

VERSION = "scheduling.volcano.sh/v1beta1"
QUEUE_SAID = "queue resource quota insufficient: insufficient cpu"
OVERCOMMIT_SAID = "resource in cluster is overused: overused cpu"
HIERARCHY = {"name": "capacity", "enableHierarchy": True}
NOWHERE = {"nodeSelector": {"disk": "none"}}


@pytest.fixture
def ask(tmp_path):
    def answer(*items):
        """The cause and the message. There is one node of 16 cpu."""
        flat = [each for item in items for each in (item if isinstance(item, list) else [item])]
        _, cause, gang = judged(tmp_path, node(cpu="16"), *flat)
        return cause, gang["message"]

    return answer


def settings(*plugins, actions="enqueue, allocate", name="volcano-scheduler-configmap", **more):
    tier = [{"name": each} if isinstance(each, str) else each for each in plugins or ("overcommit", "proportion")]
    text = yaml.dump({"actions": actions, "tiers": [{"plugins": tier}], **more})
    metadata = {"name": name, "namespace": "volcano-system"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"volcano-scheduler.conf": text}}


def queue(name, cpu=None, guarantee=None, **spec):
    spec |= {"capability": {"cpu": cpu}} if cpu else {}
    spec |= {"guarantee": {"resource": {"cpu": guarantee}}} if guarantee else {}
    return {"apiVersion": VERSION, "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def gang(name, size, phase, queue="a", bound=0, pod=None, said="", condition="", **spec):
    """A PodGroup, a Job, and its pods of 1 cpu each."""
    metadata = {"name": name, "namespace": "ml"}
    spec = {"minMember": size, "minResources": {"cpu": str(size)}, "queue": queue} | spec
    status = {"phase": phase, "conditions": [{"type": "Unschedulable", "message": condition}] * bool(condition)}
    group = born({"apiVersion": VERSION, "kind": "PodGroup", "metadata": metadata, "spec": spec, "status": status})
    container = {"name": "c", "resources": {"requests": {"cpu": "1"}}}
    template = {
        "metadata": {"annotations": {"scheduling.k8s.io/group-name": name, "volcano.sh/task-spec": "w"}},
        "spec": {"schedulerName": "volcano", "containers": [container]} | (pod or {}),
    }
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata}
    job = born(job | {"spec": {"parallelism": size, "template": template}})
    tried = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": at(3)}
    made = pods(job, *"n" * bound, *[None] * (size - bound), scheduler="volcano")
    made = [
        each if each["spec"].get("nodeName") else merged(each, {"status": {"conditions": [tried]}}) for each in made
    ]
    return [group, job, *made, *[event(group, "Unschedulable", said)] * bool(said)]


def running(name, size, queue="a", **spec):
    return gang(name, size, "Running", queue, bound=size, **spec)


def leftover(name, size, queue="a"):
    return gang(name, size, "Inqueue", queue)[:1]


def test_a_fair_share_holds_only_under_proportion(ask):
    items = [queue("a"), queue("b"), *gang("train", 9, "Inqueue"), *gang("etl", 9, "Inqueue", "b")]
    cause, message = ask(settings(), items)
    assert (cause, "deserves cpu 8 of 16 while Job ml/etl waits in queue b" in message) == ("fair-share", True)
    assert ask(settings("capacity"), items)[0] == "unknown"
    assert ask(settings(), items[1:], queue("a", weight=2))[0] == "unknown"


def test_a_share_that_another_queue_does_not_want_is_dealt_out_again(ask):
    items = [settings(), queue("a"), queue("b"), *gang("train", 12, "Inqueue")]
    assert ask(items, gang("etl", 4, "Inqueue", "b"))[0] == "unknown"
    assert ask(items, gang("etl", 5, "Inqueue", "b"))[0] == "fair-share"


def test_a_share_that_leaves_nothing_over_is_dealt_out_a_fraction_short(ask):
    items = [settings(), queue("a"), queue("b"), *gang("etl", 4, "Inqueue", "b")]
    assert ask(items, gang("train", 12, "Inqueue", condition="1 Unschedulable, 11 Schedulable"))[0] == "fair-share"
    assert ask(items, gang("train", 11, "Inqueue", condition="1 Unschedulable, 10 Schedulable"))[0] == "unknown"


def test_a_fair_share_names_the_waiting_job_and_not_a_running_one(ask):
    others = [*running("web", 2, "b"), *gang("etl", 9, "Inqueue", "b", pod=NOWHERE)]
    _, message = ask(settings(), queue("a"), queue("b"), gang("train", 9, "Inqueue"), others)
    assert "Correct or delete Job ml/etl" in message
    assert "web" not in message


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("Pending: 1 Unschedulable, 8 Schedulable", "fair-share"),
        ("Pending: 6 Unschedulable, 3 Schedulable", "unknown"),
        (
            "Pending: 1 Unschedulable, 8 Schedulable. Origin reason is train-8: 0/1 nodes are unavailable: 1 x",
            "unknown",
        ),
    ],
)
@pytest.mark.parametrize("configs", [[], [settings(), settings("capacity", name="second")]], ids=["none", "two"])
def test_unseen_plugins_need_the_schedulers_count(ask, configs, condition, cause):
    own = gang("train", 9, "Inqueue", condition=condition)
    assert ask(configs, queue("a"), queue("b"), own, gang("etl", 9, "Inqueue", "b"))[0] == cause


@pytest.mark.parametrize(
    ("said", "others", "cause"),
    [
        (QUEUE_SAID, [queue("a"), queue("b", guarantee=14)], "guarantee"),
        (OVERCOMMIT_SAID, [queue("a"), queue("b"), *leftover("old", 16, "b")], "overcommit"),
        (
            QUEUE_SAID,
            [queue("a", parent="p"), queue("b", parent="p"), queue("p", 8), *running("etl", 6, "b")],
            "queue-full",
        ),
    ],
)
def test_unseen_plugins_need_the_schedulers_event(ask, said, others, cause):
    assert ask(others, gang("train", 4, "Pending", said=said))[0] == cause
    assert ask(others, gang("train", 4, "Pending", said="something else"))[0] == "unknown"


@pytest.mark.parametrize("phase", ["Pending", "Inqueue"])
def test_guarantees(ask, phase):
    items = [settings(), queue("a"), queue("b", guarantee=10), queue("c", guarantee=1)]
    cause, message = ask(items, gang("train", 6, phase))
    assert (cause, "leaves queue a cpu 5, even when nothing runs" in message) == ("guarantee", True)
    cause, message = ask(items, gang("train", 4, phase), running("etl", 2))
    assert (cause, message.endswith("stop it, or lower the guarantee of queue b.")) == ("guarantee", True)
    assert ask(items, gang("train", 5, phase))[0] == "unknown"
    assert ask(items, gang("train", 17, phase))[0] == "no-node-fits"


def test_in_a_hierarchy_guarantees_come_out_of_the_parent(ask):
    tree = [settings(HIERARCHY), queue("root"), queue("p", 8), queue("a", parent="p"), queue("far", guarantee=15)]
    assert ask(tree, gang("train", 4, "Pending"))[0] == "unknown"
    cause, message = ask(tree, queue("b", guarantee=5, parent="p"), gang("train", 4, "Pending"))
    assert (cause, "to queue b leaves queue a cpu 3" in message) == ("guarantee", True)


@pytest.mark.parametrize("phase", ["Pending", "Inqueue"])
def test_a_parent_counts_only_in_a_hierarchy(ask, phase):
    items = [queue("p", 8), queue("a", parent="p"), queue("b", parent="p"), *running("etl", 6, "b")]
    items += gang("train", 4, phase)
    assert ask(settings(HIERARCHY), items)[0] == "queue-full"
    assert ask(settings("capacity"), items)[0] == ask(settings(), items)[0] == "unknown"


def test_a_group_in_a_parent_queue_stalls_the_hierarchy(ask):
    items = [queue("p"), queue("b", parent="p"), queue("a"), *gang("etl", 1, "Pending", "p")]
    cause, message = ask(settings(HIERARCHY), items, gang("train", 2, "Pending"))
    assert (cause, "Delete Job ml/etl" in message) == ("queue-rejects-gang", True)


def test_a_cycle_of_parents(ask):
    items = [queue("a", 8, guarantee=1, parent="b"), queue("b", 8, guarantee=7, parent="a")]
    assert ask(settings(HIERARCHY), items, gang("train", 2, "Pending"))[0] == "queue-rejects-gang"


def test_a_capability_needs_a_plugin(ask):
    items = [queue("a", 8), *running("etl", 6), *gang("train", 4, "Inqueue")]
    assert (ask(items)[0], ask(settings("gang"), items)[0]) == ("queue-full", "unknown")


def test_pods_above_a_minimum_count_only_once_the_gang_is_admitted(ask):
    items = [settings(), queue("a", 8), *running("etl", 6, minMember=1, minResources={"cpu": "1"})]
    assert [ask(items, gang("train", 4, phase))[0] for phase in ("Pending", "Inqueue")] == ["unknown", "queue-full"]


def test_overcommit_and_its_factor(ask):
    items = [queue("a"), queue("b"), *running("web", 4, "b"), *leftover("old", 12, "b"), *gang("train", 4, "Pending")]
    cause, message = ask(settings(), items)
    assert (cause, message.endswith("Delete PodGroup ml/old."), "web" in message) == ("overcommit", True, False)
    assert ask(settings({"name": "overcommit", "arguments": {"overcommit-factor": 1.25}}), items)[0] == "unknown"
    assert ask(settings("proportion"), items)[0] == "unknown"


@pytest.mark.parametrize("other", ["a", "b"])
def test_a_cluster_that_is_full_of_running_pods_is_not_a_queues_fault(ask, other):
    items = [settings(), queue("a"), queue("b"), *running("etl", 14, other)]
    assert ask(items, gang("train", 6, "Pending"))[0] == "nodes-full"
    # Its pods would fit, and its minResources is not far above them.
    cause, message = ask(items, gang("train", 2, "Pending", minResources={"cpu": "4"}))
    assert (cause, "minResources" in message) == (("nodes-full", True) if other == "a" else ("unknown", False))


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"status": {"conditions": [{"type": "Failed", "status": "True"}]}}, "has failed"),
        ({"spec": {"suspend": True}}, "is suspended"),
    ],
)
def test_a_job_that_does_not_run_is_to_be_deleted(ask, patch, words):
    group, job = gang("etl", 6, "Inqueue")[:2]
    cause, message = ask(settings(), queue("a", 8), owned(group, job), merged(job, patch), gang("train", 4, "Pending"))
    assert (cause, f"Job ml/etl {words}" in message) == ("queue-full", True)
    assert message.endswith("Delete Job ml/etl or only its PodGroup ml/etl.")


def test_the_holder_to_delete_comes_before_a_larger_one_that_runs(tmp_path):
    others = [*running("web", 4), *leftover("old", 1)]
    _, _, found = judged(tmp_path, node(cpu="16"), settings(), queue("a", 8), *gang("train", 4, "Pending"), *others)
    assert [each["name"] for each in found["holders"]] == ["old", "web"]


def test_only_what_is_in_the_way_is_to_be_deleted(ask):
    def advice(*others):
        return ask(settings(), queue("a", 8), gang("train", 4, "Pending"), *others)[1].rpartition(". ")[2]

    assert advice(running("web", 4), leftover("old", 3), leftover("older", 1)).startswith(
        "Delete PodGroup ml/old, and delete PodGroup ml/older"
    )
    assert advice(running("web", 3), leftover("old", 3), leftover("older", 1)) == "Delete PodGroup ml/old."
    assert advice(running("web", 6), leftover("old", 1)).startswith("Wait for Job ml/web")
    assert advice(running("web", 5), leftover("old", 6)) == (
        "Delete PodGroup ml/old; then wait for Job ml/web to end or stop it."
    )
    assert advice(gang("next", 6, "Inqueue")).startswith("Wait for Job ml/next")
    assert advice(gang("lost", 6, "Inqueue", pod=NOWHERE)) == "Correct or delete Job ml/lost."


@pytest.mark.parametrize(
    ("actions", "phase", "other", "words"),
    [
        ("enqueue, allocate", "Inqueue", "a", "preempt is not among"),
        ("enqueue, allocate, preempt", "Pending", "a", "a group that it has not admitted"),
        ("enqueue, allocate, preempt", "Inqueue", "b", "only within a queue"),
        ("enqueue, allocate, preempt", "Inqueue", "a", "the gang plugin shields it"),
        ("enqueue, allocate, gangpreempt", "Inqueue", "a", None),
    ],
)
def test_why_a_priority_does_not_help(ask, actions, phase, other, words):
    high = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9}
    items = [settings("gang", "capacity", actions=actions), high, queue("a"), queue("b"), *running("etl", 14, other)]
    cause, message = ask(items, gang("train", 4, phase, priorityClassName="high"))
    assert (cause, words in message if words else "priority" not in message) == ("nodes-full", True)
    assert "priority" not in ask(items, gang("train", 4, phase))[1]


def test_why_a_deserved_share_does_not_help(ask):
    items = [queue("a"), *running("etl", 14, "b"), *gang("train", 4, "Inqueue")]
    reclaiming = settings("proportion", actions="allocate, reclaim")
    assert "but reclaim is not among" in ask(settings(), queue("b"), items)[1]
    assert "is not reclaimable" in ask(reclaiming, queue("b", reclaimable=False), items)[1]
    assert "deserved" not in ask(reclaiming, queue("b"), items)[1]


def test_an_oversized_minimum_is_the_cause_only_where_a_right_one_would_pass(ask):
    own = gang("train", 2, "Pending", minResources={"cpu": "6"})
    assert ask(settings(), queue("a", 8), own, running("etl", 4))[0] == "oversized-minimum"
    assert ask(settings(), queue("a", 8), own, running("etl", 7))[0] == "queue-full"
    assert ask(settings(), queue("a", 8), own)[0] == "unknown"


def test_coscheduling_waits_until_min_resources_is_free(ask):
    def own(cpu):
        group, *rest = gang("train", 4, "Pending", minResources={"cpu": cpu})
        joins = {"metadata": {"annotations": None, "labels": {"scheduling.x-k8s.io/pod-group": "train"}}}
        joins["spec"] = {"schedulerName": "default-scheduler"}
        job = merged(rest[0], {"spec": {"template": joins}})
        return [
            group | {"apiVersion": "scheduling.x-k8s.io/v1alpha1"},
            job,
            *(merged(each, joins) for each in rest[1:]),
        ]

    causes = [ask(own(cpu), running("etl", 10))[0] for cpu in ("6", "7", "9")]
    assert causes == ["unknown", "nodes-full", "oversized-minimum"]


@pytest.mark.parametrize(
    ("reasons", "cause"),
    [
        ("1 node(s) had volume node affinity conflict, 2 node(s) didn't match Pod's node affinity/selector", "volume"),
        ("3 node(s) didn't have free ports for the requested pod ports", "pod-constraint"),
        ("1 node is in no rack, 2 node(s) didn't have free ports for the requested pod ports", "unknown"),
        ("3 node does not satisfy the node group affinity", "unknown"),
    ],
)
def test_the_schedulers_own_reason(ask, reasons, cause):
    condition = f"{'2 Pending, ' * 30}Origin reason is train-1: 0/3 nodes are unavailable: {reasons}."
    own = gang("train", 2, "Inqueue", condition=condition)
    said = event(own[-1], "FailedScheduling", f"0/3 nodes are unavailable: {reasons}.")
    found, message = ask(settings(), queue("a"), own, said)
    assert (found, reasons in message) == (cause, True)


def test_the_plugin_resourcequota(ask):
    own = gang("train", 2, "Pending", said="resource quota insufficient, requested: cpu=2, used: cpu=3, limited: cpu=4")
    assert ask(settings("resourcequota"), queue("a"), own)[0] == "exceeds-quota"


def test_the_work_is_linear_in_the_number_of_gangs(tmp_path, monkeypatch):
    calls = []
    for holder, name in ((NodeCapacity, "shortage"), (shares, "claim_of"), (shares, "fair_shares")):
        called = getattr(holder, name)
        monkeypatch.setattr(holder, name, lambda *given, called=called: calls.append(1) or called(*given))
    items = [node(cpu="16"), settings(), queue("a"), queue("b")]
    for number in range(20):
        items += gang(f"lost{number}", 1, "Inqueue", "b", pod=NOWHERE) + gang(f"held{number}", 2, "Pending")
        items += gang(f"large{number}", 9, "Inqueue", minResources=None)
    causes = {each["cause"] for each in why("-A", "--from", dump(tmp_path, items))}
    assert causes == {"no-node-fits", "overcommit", "fair-share"}
    assert 60 <= len(calls) <= 4 * 60
