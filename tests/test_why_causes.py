"""`gangcheck why` on situations that were not recorded. The objects are played by hand."""

import json
from functools import partial

import pytest

from tests.support.fronts import cli
from tests.support.objects import annotated, job, merged, pod_group, without_gang
from tests.support.played import at, born, bystander, config, event, node, owned, pods, quota, reserving
from tests.support.stuck import dump, judged, why
from webhook.core.schedulers.yunikorn import keys

GROUP = {"name": "workers", "minMember": 3, "minResource": {"cpu": "500m", "memory": "1Gi"}}
PLAIN = dict.fromkeys(keys.GANG_ANNOTATIONS)


def with_template(owner, patch):
    return merged(owner, {"spec": {"template": patch}})


@pytest.fixture
def ask(tmp_path):
    return partial(judged, tmp_path)


def test_the_holders_come_largest_first(ask):
    others = [*bystander("small", "n"), *bystander("large", "n", "n", namespace="b")]
    _, cause, gang = ask(node(cpu="2"), *others, *reserving(job(), "n", None, None))
    assert (cause, [each["name"] for each in gang["holders"]]) == ("nodes-full", ["large", "small"])
    assert gang["groups"] == [{"name": "workers", "bound": 1, "needed": 3}]
    assert gang["timesOutInSeconds"] == 900


def test_free_room_in_pieces_is_no_room(ask):
    nodes = [node(name, "900m") for name in "abc"]
    assert ask(*nodes, *bystander("etl", *"abc"), *reserving(job(), None, None, None))[1] == "nodes-full"


def test_finished_pods_hold_nothing(ask):
    done = [merged(each, {"status": {"phase": "Succeeded"}}) for each in bystander("etl", "n", "n")]
    assert ask(node(cpu="2"), *done, *reserving(job(), None, None, None))[:2] == ("waiting", "unknown")


def test_waiting_frees_nothing_that_a_daemon_set_holds(ask):
    _, cause, gang = ask(
        node(cpu="1500m"), *bystander("agent", "n", kind="DaemonSet"), *reserving(job(), "n", "n", None)
    )
    assert cause == "no-node-fits"
    assert "DaemonSets" in gang["message"]


@pytest.mark.parametrize(
    ("patch", "word"),
    [
        ({"spec": {"unschedulable": True}}, "b (cordoned)"),
        ({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}, "b (not ready)"),
        ({"spec": {"taints": [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]}}, "disk-pressure"),
    ],
)
def test_a_node_that_is_out_of_use(ask, patch, word):
    _, cause, gang = ask(node("a", "1"), node("b", **patch), *reserving(job(), "a", "a", None))
    assert cause == "nodes-unavailable"
    assert word in gang["message"]
    _, cause, gang = ask(
        node("a", "1500m"), node("b", **patch), *bystander("etl", "a"), *reserving(job(), "a", "a", None)
    )
    assert cause == "nodes-full"
    assert word in gang["message"]


def test_an_untolerated_taint_is_named(ask):
    tainted = node(spec={"taints": [{"key": "gpu", "effect": "NoSchedule"}]})
    assert "taint" in ask(tainted, *reserving(job(), None, None, None))[2]["message"]


def test_groups_that_fit_only_apart(ask):
    owner = job([GROUP, {"name": "ps", "minMember": 1, "minResource": {"cpu": "1"}}])
    assert ask(node(cpu="2"), *reserving(owner, None, None, None))[1] == "no-node-fits"


def test_what_stops_the_next_pod_is_the_cause(ask):
    items = [*bystander("etl", "n", "n"), *reserving(job(), "n", None, None)]
    assert ask(node(cpu="1500m"), config(resources={"max": {"vcore": 2}}), *items)[1] == "nodes-full"
    assert ask(node(cpu="2"), config(resources={"max": {"vcore": "1500m"}}), *items)[1] == "queue-full"


def test_limits_on_applications(ask):
    items = [node(), *bystander("etl", "n")]
    per_user = config(limits=[{"limit": "each", "users": ["*"], "maxapplications": 1}])
    assert ask(*items, per_user, *reserving(job(), None, None, None))[1] == "user-limit"
    assert ask(*items, config(maxapplications=2), *reserving(job(), None, None, None))[1] == "unknown"
    assert ask(*items, config(maxapplications=1), *reserving(job(), "n", None, None))[1] == "unknown"


def test_an_old_event_does_not_outrank_the_objects(ask):
    items = reserving(job(), None, None, None)
    said = event(items[-1], "Informational", "Request 'x' does not fit in queue 'root.ml'")
    _, cause, gang = ask(node(), config(), said, *items)
    assert cause == "unknown"
    assert "does not fit in queue" in gang["message"]
    assert ask(node(), said, *items)[1] == "queue-full"


def test_workloads_may_share_one_gang(ask):
    groups = [GROUP, GROUP | {"name": "ps", "minMember": 1}]
    servers = with_template(job(groups, "ps", parallelism=1), annotated({}, {keys.TASK_GROUP_NAME: "ps"}))
    state, _, gang = ask(born(servers), *pods(servers, "n"), born(job(groups)), *pods(job(groups), *"nnn", start=1))
    assert (state, [each["bound"] for each in gang["groups"]]) == ("running", [3, 1])


@pytest.mark.parametrize(("gap", "cause"), [(10, "reused-app-id"), (40, None)])
def test_an_id_stays_live_for_a_while(ask, gap, cause):
    ended = {"phase": "Succeeded", "containerStatuses": [{"state": {"terminated": {"finishedAt": at(60)}}}]}
    earlier = pods(job(name="first", namespace="other"), *"nnn", status=ended)
    assert ask(*earlier, born(job(), 60 + gap), *pods(job(), *"nnn", start=60 + gap))[1] == cause


def test_a_run_that_made_no_placeholders_though_its_forerunner_is_gone(ask):
    own = pods(job(), *"nnn")
    matched = [event(each, "GangScheduling", action="TaskGroupMatch") for each in own]
    assert ask(born(job()), *own, *matched)[:2] == ("lost", "reused-app-id")
    assert ask(born(job()), *own, *matched, born(node(), 3600))[:2] == ("running", None)


def test_a_quota_that_came_later_refused_nothing(ask):
    assert ask(born(job()), *pods(job(), *"nnn"), quota("2", "1500m"))[:2] == ("lost", "exceeds-quota")
    assert ask(born(job()), *pods(job(), *"nnn"), quota("2", "1500m", 30))[0] == "running"


def test_nor_did_one_with_scopes(ask):
    scoped = {"spec": {"scopes": ["NotTerminating"]}}
    assert ask(born(job()), *pods(job(), *"nnn"), merged(quota("2", "1500m"), scoped))[:2] == ("lost", "exceeds-quota")
    assert ask(born(job()), *pods(job(), *"nnn"), merged(quota("2", "1500m", 30), scoped))[0] == "running"


def test_a_sidecar_that_only_the_pods_show(ask):
    containers = [{"name": name, "resources": {"requests": {"cpu": "500m"}}} for name in ("main", "proxy")]
    assert ask(born(job()), *pods(job(), *"nnn", spec={"containers": containers}))[:2] == (
        "lost",
        "pod-exceeds-placeholder",
    )


def test_pods_that_another_scheduler_runs(ask):
    assert ask(born(job()), *pods(job(), "n", "n", None, scheduler="default-scheduler"))[:2] == (
        "lost",
        "wrong-scheduler",
    )


def test_groups_on_the_job_and_not_on_its_pods(ask):
    owner = annotated(with_template(job(), annotated({}, {})), job()["spec"]["template"]["metadata"]["annotations"])
    owner["spec"]["template"] = without_gang(owner["spec"]["template"])
    assert ask(born(owner), *pods(owner, *"nnn"))[:2] == ("lost", "misplaced-annotation")


def test_a_retry_after_a_timeout_waits_afresh(ask):
    failed = pods(job(), None, prefix="old", status={"phase": "Failed", "reason": "ResourceReservationTimeout"})
    state, cause, gang = ask(node(cpu="1"), *failed, *reserving(job(), "n", "n", None))
    assert (state, cause) == ("waiting", "no-node-fits")
    assert "1 earlier pod" in gang["notes"][0]


def test_a_cron_job_leads_to_its_runs(ask):
    metadata = {"name": "nightly", "namespace": "ml"}
    cron = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": {"jobTemplate": job()}}
    _, cause, gang = ask(cron, node(cpu="1"), *reserving(owned(job(), cron), "n", "n", None), target="cj/nightly")
    assert (gang["kind"], cause) == ("Job", "no-node-fits")


def test_a_driver_and_its_executors_are_one_gang(ask):
    groups = [GROUP | {"name": "driver", "minMember": 1}, GROUP]
    [driver] = pods(job(groups), "n", prefix="driver", metadata={"annotations": {keys.TASK_GROUP_NAME: "driver"}})
    del driver["metadata"]["ownerReferences"]
    executors = pods(driver, *"nnn", template=annotated(job()["spec"]["template"], {keys.TASK_GROUPS: None}))
    state, _, gang = ask(driver, *executors, target="pod/driver-0-1")
    assert (state, gang["name"], [each["bound"] for each in gang["groups"]]) == ("running", "driver-0", [1, 3])


def test_a_workload_with_no_pods(ask, tmp_path):
    refusal = event(job(), "FailedCreate", 'Error creating: pods "train-x" is forbidden: exceeded quota: q')
    assert ask(born(job()), refusal)[:2] == ("waiting", "exceeds-quota")
    faulty = born(job(minMember=-1))
    denial = event(faulty, "FailedCreate", "admission webhook denied the request: negative-amount: ...")
    assert ask(faulty, denial)[1] == "pods-refused"
    assert ask(faulty, denial)[2]["notes"][0].startswith("negative-amount")
    paused = merged(job(), {"spec": {"suspend": True}})
    assert ask(paused)[:2] == ("waiting", "suspended")
    assert why("--from", dump(tmp_path, [paused])) == []


def test_what_has_finished_or_is_no_gang(ask, tmp_path):
    def ended(condition):
        return merged(job(), {"status": {"conditions": [{"type": condition, "status": "True", "reason": "Crashed"}]}})

    done = pods(job(), *"nnn", status={"phase": "Succeeded"})
    for items in ([ended("Complete"), *done], bystander("train", "n")):
        outcome = cli("why", "job/train", "--from", dump(tmp_path, items))
        assert (outcome.code, "has no live gang" in outcome.out) == (0, True)
    assert ask(ended("Failed"), *pods(job(), *"nnn", status={"phase": "Failed"}))[:2] == ("failed", "unknown")


def test_a_cron_job_between_its_runs_is_not_said_to_have_finished(tmp_path):
    weekly = job() | {"kind": "CronJob", "spec": {"schedule": "@weekly", "jobTemplate": {"spec": job()["spec"]}}}
    assert "it has no run at present" in cli("why", "cj/train", "--from", dump(tmp_path, [weekly])).out


def test_an_empty_listing_says_where_it_looked(tmp_path):
    path = dump(tmp_path, bystander("etl", "n", namespace="b"))
    assert cli("why", "-n", "b", "--from", path).out.startswith("No gang is live in the namespace b. ")
    assert cli("why", "--from", path).out == "No gang is live.\n"


GROUPS = {
    "volcano": (
        merged(pod_group(), {"spec": {"minMember": 3}, "status": {"phase": "Inqueue"}}),
        {"metadata": {"annotations": {"scheduling.k8s.io/group-name": "g"}}},
    ),
    "coscheduling": (
        merged(pod_group(), {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "spec": {"minMember": 3}}),
        {"metadata": {"labels": {"scheduling.x-k8s.io/pod-group": "g"}}},
    ),
    "kubernetes": (
        pod_group()
        | {"apiVersion": "scheduling.k8s.io/v1alpha2", "spec": {"schedulingPolicy": {"gang": {"minCount": 3}}}},
        {"spec": {"schedulingGroup": {"podGroupName": "g"}}},
    ),
}


def joining(scheduler, *nodes, **options):
    name = "volcano" if scheduler == "volcano" else "default-scheduler"
    owner = with_template(
        job(parallelism=len(nodes)), {"metadata": {"annotations": PLAIN}, "spec": {"schedulerName": name}}
    )
    owner = with_template(owner, GROUPS[scheduler][1])
    return [born(owner), *pods(owner, *nodes, **{"scheduler": name} | options)]


@pytest.mark.parametrize("scheduler", GROUPS)
def test_every_kind_of_pod_group(ask, scheduler):
    group, waiting = born(GROUPS[scheduler][0]), joining(scheduler, None, None, None)
    state, _, gang = ask(group, *joining(scheduler, *"nnn"))
    assert (state, gang["scheduler"], gang["podGroup"]) == ("running", scheduler, "g")
    assert ask(group, node(cpu="2"), *bystander("etl", "n", "n"), *waiting)[:2] == ("waiting", "nodes-full")
    assert ask(group, node(cpu="1"), *waiting, target="podgroup/g")[1] == "no-node-fits"
    assert ask(group, node(), *joining(scheduler, None, None))[1] == "member-count"
    assert ask(group, node(), *waiting)[1] == ("unknown" if scheduler == "volcano" else "scheduler-silent")
    _, cause, gang = ask(merged(group, {"metadata": {"name": "gg"}}), node(), *waiting)
    assert (cause, "'gg'" in gang["message"]) == ("missing-pod-group", True)


def volcano_queue(cpu):
    metadata, spec = {"name": "default"}, {"capability": {"cpu": cpu}}
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": metadata, "spec": spec}


def test_a_volcano_queue_counts_the_gangs_that_it_has_admitted(ask):
    own = merged(GROUPS["volcano"][0], {"spec": {"minResources": {"cpu": "1500m"}}, "status": {"phase": "Pending"}})
    admitted = merged(own, {"metadata": {"name": "ahead"}, "status": {"phase": "Inqueue"}})
    _, cause, gang = ask(own, admitted, volcano_queue("2"), node(), *joining("volcano", None, None, None))
    assert (cause, gang["holders"][0]["name"]) == ("queue-full", "ahead")


def test_pods_over_the_queue_of_a_pod_group_without_resources(ask):
    assert (
        ask(GROUPS["volcano"][0], volcano_queue("1"), node(), *joining("volcano", None, None, None))[1]
        == "queue-rejects-gang"
    )


@pytest.mark.parametrize(("role", "cause"), [("ps", "nodes-full"), ("other", "unreachable-minimum")])
def test_bare_pods_and_their_roles(ask, role, cause):
    group = merged(GROUPS["volcano"][0], {"spec": {"minTaskMember": {"ps": 1, "worker": 2}}})
    bare = [
        merged(annotated(each, {"volcano.sh/task-spec": name}), {"metadata": {"ownerReferences": None}})
        for each, name in zip(joining("volcano", None, None, None)[1:], (role, "worker", "worker"), strict=True)
    ]
    assert ask(group, node(cpu="1500m"), *bystander("etl", "n"), *bare, target="pg/g")[1] == cause


def test_a_member_that_cannot_be_replaced_leaves_the_gang_lost(ask):
    owner, *running = joining("volcano", "n", "n", "n")
    replacement = pods(owner, None, start=600, scheduler="volcano", prefix="new")
    items = [GROUPS["volcano"][0], node(cpu="1500m"), *bystander("etl", "n"), owner, *running[:2], *replacement]
    assert ask(*items)[:2] == ("lost", "nodes-full")


def test_a_pod_group_that_guards_nothing_or_is_bypassed(ask):
    group = GROUPS["volcano"][0]
    assert ask(merged(group, {"spec": {"minMember": None}}), *joining("volcano", *"nnn"))[:2] == (
        "lost",
        "ineffective-minimum",
    )
    owner, *_ = joining("volcano", *"nnn")
    assert ask(group, owner, *pods(owner, *"nnn", scheduler="default-scheduler"))[:2] == ("lost", "wrong-scheduler")


def test_a_file_with_only_some_nodes_proves_nothing_of_them(ask):
    _, cause, gang = ask(node(cpu="1"), *bystander("etl", "elsewhere"), *reserving(job(), None, None, None))
    assert cause == "unknown"
    assert "only some are in the file" in json.dumps(gang["leftOpen"])


def test_an_automatic_gang_goes_by_what_its_pods_were_given(ask):
    template = annotated(without_gang(job()["spec"]["template"]), {keys.GANG: "auto"})
    owner = merged(job(), {"spec": {"template": None}})
    owner["spec"]["template"] = merged(template, {"metadata": {"labels": None}})
    given = annotated(job(app="train-1a2b")["spec"]["template"], {keys.GANG: "auto"})
    state, _, gang = ask(born(owner), *pods(owner, *"nnn", template=given))
    assert (state, gang["application"], gang["notes"]) == ("running", "train-1a2b", [])
    assert ask(born(owner), *pods(owner, *"nnn"))[0] == "lost"


@pytest.mark.parametrize(("last", "expected"), [(1001, ("running", None)), (1300, ("lost", "timed-out"))])
def test_a_soft_gang_that_started_late_and_left_no_events(ask, last, expected):
    own = pods(job(), *"nnn")
    for pod, seconds in zip(own, (1000, 1000, last), strict=True):
        pod["status"]["conditions"][0]["lastTransitionTime"] = at(seconds)
    assert ask(born(job()), *own)[:2] == expected


@pytest.mark.parametrize(
    ("owner", "rule"),
    [
        (job("[{"), "invalid-task-groups"),
        (job(minMember=0), "empty-task-group"),
        (job(name="train", minResource={"cpu": "-1"}), "negative-amount"),
        (job([GROUP | {"name": "Workers_1"}]), "invalid-placeholder"),
    ],
)
def test_a_declaration_that_yunikorn_drops(ask, owner, rule):
    assert ask(born(owner), *pods(owner, *"nnn"))[:2] == ("lost", rule)


@pytest.mark.parametrize(
    ("name", "spec", "cause"),
    [("other", {}, "volume"), ("data", {}, "volume"), ("data", {"volumeName": "made"}, "pods-refused")],
)
def test_pods_that_are_held_back_for_a_claim(ask, name, spec, cause):
    template = {
        "metadata": {"annotations": PLAIN | {"gangcheck.io/gang": "auto"}},
        "spec": {"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "data"}}]},
    }
    mounting = with_template(job(), template)
    metadata = {"name": name, "namespace": "ml"}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}
    storage_class = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"}}
    refusal = event(mounting, "FailedCreate", "admission webhook denied the request: in any words")
    assert ask(born(mounting), refusal, claim, storage_class)[1] == cause


def test_a_pod_group_that_another_namespaces_pods_have_failed(ask):
    """The coscheduling controller finds a group's pods by their label, in every namespace."""
    joining = with_template(
        with_template(job(), {"metadata": {"annotations": PLAIN}}),
        {"metadata": {"labels": {"scheduling.x-k8s.io/pod-group": "g"}}},
    )
    group = pod_group("g") | {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "status": {"phase": "Failed"}}
    refusal = event(joining, "FailedCreate", 'Error creating: pods "train-x" is forbidden: exceeded quota: q')
    assert ask(born(joining), born(group), refusal)[:2] == ("waiting", "exceeds-quota")


def test_a_queue_that_is_too_small_goes_before_a_pod_group_that_is_late(ask):
    worker = {"replicas": 2, "template": with_template(job(), {"metadata": {"annotations": PLAIN}})["spec"]["template"]}
    worker = merged(worker, {"template": {"spec": {"schedulerName": "volcano"}}})
    spec = {"runPolicy": {"schedulingPolicy": {"queue": "small"}}, "mpiReplicaSpecs": {"Worker": worker}}
    mpi = {"apiVersion": "kubeflow.org/v2beta1", "kind": "MPIJob", "metadata": job()["metadata"], "spec": spec}
    queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "small"}}
    others = [born(pod_group("other", "b"), 60), *bystander("etl", "n", namespace="b")]
    for cpu, cause in (("100m", "queue-rejects-gang"), ("8", "missing-pod-group")):
        sized = queue | {"spec": {"capability": {"cpu": cpu}}, "status": {"state": "Open"}}
        assert ask(born(mpi), sized, *others, target="mpijob/train")[1] == cause
