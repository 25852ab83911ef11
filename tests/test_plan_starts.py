"""`gangcheck plan`: would these gangs start now?"""

import json

import pytest

from tests.support.fixtures import CASES, saved
from tests.support.fronts import cli, lint
from tests.support.objects import annotated, deployment, job, merged, pod, sized, without_gang
from tests.support.plans import (
    ZONE,
    affinity,
    answers,
    automatic,
    cluster_file,
    machine,
    planned,
    setting,
    term,
    volcano_job,
)
from tests.support.played import at, born, bystander, config, owned, pods, quota, reserving
from tests.test_why_volcano import gang, leftover, queue, running, settings
from webhook.core.schedulers.yunikorn import keys

START, FULL = ("start", None), ("wait", "nodes-full")
YUNIKORN = [config(), machine()]
VOLCANO = [settings(), queue("a"), queue("b"), machine(cpu="16")]


@pytest.fixture
def ask(tmp_path):
    return lambda cluster, *objects, **options: planned(tmp_path, cluster, *objects, **options)


def coscheduled(size, minimum, **spec):
    labels = {"scheduling.x-k8s.io/pod-group": "g", keys.APP_ID: None}
    template = without_gang({"metadata": {"labels": labels}, "spec": {"schedulerName": "plugins"}})
    template["metadata"]["annotations"] = None
    group = {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "spec": {"minMember": minimum, **spec}}
    return [
        setting("PodGroup", "g", **group),
        merged(sized(job(parallelism=size), cpu="1"), {"spec": {"template": template}}),
    ]


@pytest.mark.parametrize(
    ("cluster", "make"),
    [
        (YUNIKORN, lambda size: automatic(size=size)),
        (YUNIKORN, lambda size: sized(job(parallelism=size, minMember=size, minResource={"cpu": "1"}), cpu="1")),
        ([settings(), queue("a"), machine()], lambda size: volcano_job(workers=(size, 1))),
        ([machine()], lambda size: coscheduled(size, size)),
    ],
    ids=["automatic", "task groups", "volcano", "coscheduling"],
)
def test_the_last_pod_decides_between_a_start_a_wait_and_never(ask, cluster, make):
    cluster = [*cluster, bystander("etl", *"nnnn")]
    reports = [ask(cluster, make(size)) for size in (6, 7, 9)]
    assert [answers(each) for each in reports] == [[START], [FULL], [("never", "no-node-fits")]]
    assert [(each["code"], each["gangs"][0]["starting"]) for each in reports] == [(0, 6), (1, 0), (1, 0)]
    assert reports[1]["gangs"][0]["holders"][0]["name"] == "etl"
    assert reports[1]["gangs"][0]["room"] == 6


# The first case of each kind, with and without findings.
_BY_KIND = {
    (case.objects[0].get("apiVersion"), case.objects[0].get("kind"), bool(case.finds)): case for case in reversed(CASES)
}


@pytest.mark.parametrize("case", _BY_KIND.values(), ids=lambda case: case.id)
def test_each_kind_of_gang_that_lint_knows_gets_an_answer_and_its_errors_are_never(folder, case):
    arguments = saved(case, folder)
    linted = lint(*arguments)
    roomy = machine("big", "4000", status={"allocatable": {"memory": "99Ti", "pods": "5000"}})
    source = cluster_file(folder, [config(), settings(), queue("default"), roomy])
    outcome = cli("plan", "-o", "json", *arguments, "--from", source)
    verdicts = {each["verdict"] for each in json.loads(outcome.out or "{}").get("gangs", ())}
    runs = [each for each in linted["gangs"] if "Runtime" not in each["kind"]]
    assert verdicts or not runs, outcome.err
    assert "never" in verdicts or not (runs and linted["code"] == 1)


def test_members_beyond_the_minimum_start_as_far_as_nodes_queue_and_quota_allow(ask):
    train = automatic(size=20, minimum=2)
    assert ask(YUNIKORN, train)["gangs"][0]["starting"] == 8
    assert ask([config(resources={"max": {"vcore": 5}}), machine()], train)["gangs"][0]["starting"] == 5
    elastic = volcano_job(minimum=2, workers=(20, 1))
    assert ask([*VOLCANO, queue("a", "7")], elastic)["gangs"][0]["starting"] == 7
    assert ask([machine(), quota("4")], coscheduled(20, 2))["gangs"][0]["starting"] == 4


def test_gangs_of_one_queue_take_turns_by_priority_and_then_by_their_order(ask):
    first, second, small = automatic("first", 5), automatic("second", 5), automatic("small", 2)
    report = ask(YUNIKORN, first, second)
    assert answers(report) == [START, FULL]
    assert report["gangs"][1]["holders"][0]["name"] == "first"
    assert "competes with Job ml/second" in report["gangs"][0]["notes"][0]
    assert answers(ask(YUNIKORN, first, small)) == [START, START]
    # The placeholders of the second hold what the first has left.
    assert answers(ask(YUNIKORN, first, second, small)) == [START, FULL, FULL]
    urgent = setting("PriorityClass", "urgent", None, apiVersion="scheduling.k8s.io/v1", value=9)
    report = ask([*YUNIKORN, urgent], first, automatic("second", 5, priorityClassName="urgent"))
    assert [(each["name"], each["verdict"]) for each in report["gangs"]] == [("second", "start"), ("first", "wait")]


def test_gangs_of_two_queues_may_block_each_other(ask):
    report = ask(VOLCANO, volcano_job("x", "a", workers=(9, 1)), volcano_job("y", "b", workers=(9, 1)))
    assert answers(report) == [("open", None), FULL]
    assert "may block each other" in report["gangs"][0]["leftOpen"][0]


def test_a_workload_in_the_files_that_is_no_gang_takes_its_room_first(ask):
    web = merged(without_gang(pod(name="web")), {"spec": {"schedulerName": "default-scheduler"}})
    web = merged(web, {"spec": {"containers": [{"name": "c", "image": "x", "resources": {"requests": {"cpu": "6"}}}]}})
    assert answers(ask(YUNIKORN, automatic(), web)) == [FULL]


def web(replicas, cpu="1", kind="Deployment"):
    template = {"metadata": {"annotations": None, "labels": {keys.APP_ID: None}}, "spec": {"schedulerName": None}}
    return merged(sized(deployment(), cpu=cpu), {"kind": kind, "spec": {"replicas": replicas, "template": template}})


def test_a_live_workload_that_is_no_gang_takes_first_what_the_files_add_to_it(ask):
    cluster = [*YUNIKORN, born(web(2)), pods(web(2), *"nn", scheduler="default-scheduler")]
    changed = (web(2), web(1), web(5), web(6), web(2, "3"))
    assert [answers(ask(cluster, each, automatic())) for each in changed] == [[START]] * 3 + [[FULL]] * 2


def test_a_new_daemon_set_leaves_the_room_open(ask):
    daemon = web(None, "4", "DaemonSet")
    [answer] = ask([*YUNIKORN, machine("m")], daemon, automatic(size=10))["gangs"]
    assert answer["leftOpen"] == ["what room DaemonSet ml/web would take on each node"]
    assert answers(ask([*YUNIKORN, born(daemon)], daemon, automatic())) == [START]


def test_each_group_of_a_leader_worker_set_is_a_gang(ask):
    group = {"size": 3, "workerTemplate": automatic()["spec"]["template"]}
    spec = {"replicas": 4, "leaderWorkerTemplate": group}
    report = ask(YUNIKORN, setting("LeaderWorkerSet", "serve", apiVersion="leaderworkerset.x-k8s.io/v1", spec=spec))
    assert [(each["part"], each["verdict"], each["members"], each["starting"]) for each in report["gangs"]] == [
        ("gangs 1 to 2 of 4", "start", 6, 6),
        ("gangs 3 to 4 of 4", "wait", 6, 0),
    ]


def test_the_last_of_very_many_groups_is_not_promised_a_start(ask):
    spec = {"replicas": 1500, "leaderWorkerTemplate": {"size": 1, "workerTemplate": automatic()["spec"]["template"]}}
    serve = setting("LeaderWorkerSet", apiVersion="leaderworkerset.x-k8s.io/v1", spec=spec)
    assert [(each["verdict"], each["members"]) for each in ask(YUNIKORN, serve)["gangs"]] == [
        ("start", 8),
        ("wait", 1492),
    ]


def test_a_last_wave_that_would_hang_is_a_note_on_a_gang_that_starts(ask):
    group, train = coscheduled(3, 3)
    [answer] = ask([machine()], group, merged(train, {"spec": {"completions": 4}}))["gangs"]
    assert (answer["verdict"], answer["notes"][0].partition(":")[0]) == ("start", "unreachable-minimum")


def test_a_waiting_gang_that_the_files_give_a_toleration_is_judged_anew(ask):
    cluster = [
        *VOLCANO[:3],
        machine(spec={"taints": [{"key": "ml", "effect": "NoSchedule"}]}),
        gang("train", 2, "Inqueue"),
    ]
    assert answers(ask(cluster, gang("train", 2, "Pending")[:2])) == [("wait", "no-node-fits")]
    tolerant = gang("train", 2, "Pending", pod={"tolerations": [{"key": "ml", "operator": "Exists"}]})
    assert answers(ask(cluster, tolerant[:2])) == [START]


def test_the_stages_of_a_job_set_do_not_compete(ask):
    stages = [
        {"name": "prepare", "template": {"spec": automatic(size=6)["spec"]}},
        {
            "name": "train",
            "template": {"spec": automatic(size=7)["spec"]},
            "dependsOn": [{"name": "prepare", "status": "Complete"}],
        },
    ]
    report = ask(YUNIKORN, setting("JobSet", apiVersion="jobset.x-k8s.io/v1alpha2", spec={"replicatedJobs": stages}))
    assert {each["part"]: each["starting"] for each in report["gangs"]} == {"prepare": 6, "train": 7}


def test_the_limits_of_yunikorn(ask):
    etl = bystander("etl", *"nnnn")
    assert answers(ask([config(resources={"max": {"vcore": 4}}), machine(), etl], automatic())) == [
        ("wait", "queue-full")
    ]
    assert answers(ask([config(maxapplications=1), machine(), etl], automatic())) == [("wait", "application-limit")]
    assert (
        answers(ask([config(maxapplications=1), machine()], automatic("a"), automatic("b")))[1][1]
        == "application-limit"
    )
    assert answers(ask([config(resources={"max": {"vcore": 2}}), machine()], automatic())) == [
        ("never", "queue-rejects-gang")
    ]


def test_a_limit_on_some_user_is_open_until_the_submitter_is_named(ask):
    cluster = [config(limits=[{"limit": "l", "users": ["ana"], "maxresources": {"vcore": 2}}]), machine()]
    report = ask(cluster, automatic())
    assert answers(report) == [("open", None)]
    assert "if user 'ana' submits it" in report["gangs"][0]["leftOpen"][0]
    assert answers(ask(cluster, automatic(), options=["--submitter", "ana"])) == [("never", "exceeds-quota")]
    assert answers(ask(cluster, automatic(), options=["--submitter", "bob"])) == [START]


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ([queue("a", "10"), running("etl", 4)], ("wait", "queue-full")),
        ([queue("a", "10"), leftover("left", 4)], ("wait", "queue-full")),
        ([leftover("left", 14, "b")], ("wait", "overcommit")),
        ([queue("b", guarantee="8")], ("never", "guarantee")),
        ([gang("rival", 9, "Inqueue", "b", pod={"nodeSelector": {"a": "b"}})], ("wait", "fair-share")),
        ([merged(queue("a"), {"status": {"state": "Closed"}})], ("never", "queue-rejects-gang")),
        ([queue("a", "10"), gang("rival", 9, "Pending")], START),
    ],
)
def test_the_gates_of_volcano(ask, others, cause):
    assert answers(ask([*VOLCANO, *others], volcano_job(workers=(9, 1)))) == [cause]


def test_a_gang_that_needs_its_whole_share_is_open_while_another_queue_wants_more(ask):
    rival = gang("rival", 9, "Inqueue", "b", pod={"nodeSelector": {"a": "b"}}, minResources=None)
    assert answers(ask([*VOLCANO, rival], volcano_job(workers=(7, 1)))) == [START]
    assert answers(ask([*VOLCANO, rival], volcano_job(workers=(8, 1)))) == [("open", None)]


def test_a_gang_that_volcano_admits_holds_its_queue_while_it_waits(ask):
    stuck = volcano_job("stuck", workers=(6, 1), pod={"nodeSelector": {"a": "b"}})
    report = ask([*VOLCANO, queue("a", "8")], stuck, volcano_job(workers=(3, 1)))
    assert answers(report) == [("never", "no-node-fits"), ("wait", "queue-full")]


def test_pods_that_are_about_to_be_placed_go_first(ask):
    def pending(seconds):
        owner = sized(job(name="etl", app="etl"), cpu="3")
        return pods(
            owner, None, None, start=seconds, scheduler="other", template=without_gang(owner["spec"]["template"])
        )

    assert answers(ask([*YUNIKORN, pending(595)], automatic())) == [FULL]
    assert answers(ask([*YUNIKORN, pending(0)], automatic())) == [START]


def test_yunikorn_may_hold_a_node_for_a_large_placeholder_unless_its_queue_stops_that(ask):
    large = reserving(sized(job(name="large", app="large", minMember=1, minResource={"cpu": "7"}), cpu="7"), None)
    cluster = [machine(), machine("m"), bystander("etl", *"nnnnmmmm"), large]
    assert answers(ask([config(), *cluster], automatic(size=6))) == [START]
    assert "holds the nodes" in ask([config(), *cluster], automatic(size=7))["gangs"][0]["leftOpen"][0]
    limited = config(resources={"max": {"vcore": 10, "memory": "1T"}})
    assert answers(
        ask([limited, machine("n", "4"), *cluster[1:]], automatic(size=6, nodeSelector={"kubernetes.io/hostname": "m"}))
    ) == [START]


def test_a_live_workload_does_not_wait_for_itself(ask):
    train = sized(job(parallelism=6, minMember=6, minResource={"cpu": "1"}), cpu="1")
    cluster = [*YUNIKORN, born(train), pods(train, *"n" * 6)]
    report = ask(cluster, train)
    assert (answers(report), report["code"]) == ([("running", None)], 0)
    grown = sized(job(parallelism=8, minMember=8, minResource={"cpu": "1"}), cpu="1")
    [answer] = ask(cluster, grown)["gangs"]
    assert answer["leftOpen"] == ["how its present pods would make way: it is judged as if they were deleted first"]
    # It would not start, so its present pods stay.
    too_large = sized(job(parallelism=9, minMember=9, minResource={"cpu": "1"}), cpu="1")
    assert answers(ask(cluster, too_large, automatic("next"))) == [("never", "no-node-fits"), FULL]


@pytest.mark.parametrize(
    ("template", "answer"),
    [
        ({"metadata": {"annotations": {keys.TASK_GROUP_NAME: "nope"}}}, ("open", None)),
        ({"spec": {"hostIPC": True}}, ("never", "pods-refused")),
    ],
)
def test_a_change_that_breaks_a_live_gang_is_not_passed_as_running(ask, template, answer):
    namespace = setting(
        "Namespace", metadata={"name": "ml", "labels": {"pod-security.kubernetes.io/enforce": "baseline"}}
    )
    live = merged(deployment(), {"spec": {"strategy": {"type": "Recreate"}}})
    cluster = [*YUNIKORN, namespace, born(live), pods(live, *"nnn")]
    assert answers(ask(cluster, live)) == [("running", None)]
    assert answers(ask(cluster, merged(live, {"spec": {"template": template}}))) == [answer]


def test_a_new_minimum_for_a_role_is_a_change(ask):
    live = running("train", 4)
    raised = merged(live[0], {"spec": {"minTaskMember": {"w": 3, "ps": 1}}})
    assert answers(ask([*VOLCANO, live], live[:2])) == [("running", None)]
    assert answers(ask([*VOLCANO, live], raised, live[1])) != [("running", None)]


def test_the_defaults_that_volcano_writes_into_a_job_are_no_change(ask):
    written = volcano_job(workers=(4, 1))
    [task] = written["spec"]["tasks"]
    live = born(merged(written, {"spec": {"minAvailable": 4, "tasks": [task | {"minAvailable": 4}]}}))
    group, _, *its_pods = running("train", 4)
    assert answers(ask([*VOLCANO, live, [owned(each, live) for each in (group, *its_pods)]], written)) == [
        ("running", None)
    ]


def test_a_paused_deployment_makes_no_pods(ask):
    paused = merged(deployment(), {"spec": {"paused": True, "strategy": {"type": "Recreate"}}})
    assert answers(ask(YUNIKORN, paused)) == [("wait", "suspended")]


def test_a_live_workload_does_not_wait_for_what_its_volcano_queue_reports_of_it(ask):
    full = merged(queue("a", "6"), {"status": {"allocated": {"cpu": "4"}}})
    [answer] = ask([*VOLCANO, full, running("train", 4)], gang("train", 6, "Pending")[:2])["gangs"]
    assert (answer["verdict"], len(answer["leftOpen"])) == ("open", 1)


def test_a_live_gang_that_waits_gets_the_answer_of_why_or_a_turn_under_new_settings(ask):
    waiting = gang("train", 4, "Pending")
    cluster = [*VOLCANO, queue("a", "6"), running("etl", 4), waiting]
    assert answers(ask(cluster, waiting[:2])) == [("wait", "queue-full")]
    assert answers(ask(cluster, waiting[:2], queue("a", "8"))) == [START]


def unadmitted(name, size, queue_name="a", seconds=0):
    """A Volcano Job has no pods until its PodGroup is admitted."""
    workload = born(volcano_job(name, queue_name, workers=(size, 1)), seconds)
    return [workload, born(owned(gang(name, size, "Pending", queue_name)[0], workload), seconds)]


def test_what_waits_in_a_yunikorn_queue_takes_the_room_of_a_higher_maximum_first(ask):
    first = reserving(job(name="first", app="first"), None, None, None)
    cluster = [config(resources={"max": {"vcore": 2}}), machine(), machine("m"), bystander("etl", *"nnnn"), first]
    assert answers(ask(cluster, automatic(size=1), config(resources={"max": {"vcore": 4}}))) == [("wait", "queue-full")]
    assert answers(ask(cluster, automatic(size=1), config(resources={"max": {"vcore": 5}}))) == [START]


@pytest.mark.parametrize("first", [gang("first", 4, "Pending"), gang("first", 4, "Inqueue"), unadmitted("first", 4)])
def test_what_waits_in_a_volcano_queue_takes_the_room_of_a_higher_capability_first(ask, first):
    cluster, train = [*VOLCANO, queue("a", "4"), running("etl", 4), first], volcano_job(workers=(4, 1))
    assert answers(ask(cluster, train, queue("a", "8"))) == [("wait", "queue-full")]
    assert answers(ask(cluster, train, queue("a", "12"))) == [START]
    elsewhere = volcano_job(queue="b", workers=(9, 1))
    assert answers(ask(cluster, elsewhere, queue("a", "8")))[0][0] == "wait"
    # Its queue still holds it back, so it takes no node.
    assert answers(ask(cluster, elsewhere, queue("a", "6"))) == [START]


def test_a_gang_that_goes_first_counts_once_against_overcommit(ask):
    cluster = [*VOLCANO, queue("a", "4"), unadmitted("first", 10)]
    assert answers(ask(cluster, queue("a", "10"), volcano_job(queue="b", workers=(5, 1)))) == [START]


def test_a_gang_that_waits_keeps_its_place_in_line_under_new_settings(ask):
    train = [born(each, 50) for each in gang("train", 4, "Pending")]
    cluster = [*VOLCANO, queue("a", "4"), running("etl", 4), train]
    assert answers(ask([*cluster, unadmitted("later", 4, seconds=60)], train[:2], queue("a", "8"))) == [START]
    assert answers(ask([*cluster, unadmitted("earlier", 4)], train[:2], queue("a", "8"))) == [("wait", "queue-full")]


def test_a_volcano_job_that_was_just_submitted_goes_first(ask):
    train = volcano_job(workers=(6, 1))
    assert answers(ask([*VOLCANO, queue("a", "8"), unadmitted("first", 4, seconds=599)], train)) == [
        ("wait", "queue-full")
    ]
    assert answers(ask([*VOLCANO, unadmitted("first", 11, "b", 599)], train)) == [FULL]


def test_a_pod_group_and_its_workload_meet_wherever_each_stands(ask):
    group, train, *its_pods = gang("train", 4, "Pending")
    assert answers(ask(VOLCANO, train)) == [("wait", "missing-pod-group")]
    assert answers(ask(VOLCANO, group)) == [("wait", "member-count")]
    assert answers(ask([*VOLCANO, group], train)) == [START]
    assert answers(ask([*VOLCANO, train, its_pods], group)) == [START]


def test_a_second_run_under_one_id_never_starts_as_a_gang(ask):
    first = job(name="first")
    assert answers(ask([*YUNIKORN, born(first), pods(first, *"nnn")], job())) == [("never", "reused-app-id")]
    assert answers(ask(YUNIKORN, first, job())) == [START, ("never", "reused-app-id")]
    assert answers(ask(YUNIKORN, [pod(name=f"p{number}") for number in range(3)])) == [START]


def test_a_cron_job_is_judged_by_its_next_run_beside_the_present_one(ask):
    spec = {"schedule": "@daily", "jobTemplate": {"spec": automatic(size=6)["spec"]}}
    nightly = setting("CronJob", "nightly", apiVersion="batch/v1", spec=spec)
    assert answers(ask([*YUNIKORN, nightly], nightly)) == [START]
    assert answers(ask([*YUNIKORN, nightly, bystander("nightly-1", *"n" * 6)], nightly)) == [FULL]


def test_quotas_count_what_is_in_use_and_the_gangs_before(ask):
    assert answers(ask([*YUNIKORN, quota("6")], automatic())) == [START]
    assert answers(ask([*YUNIKORN, quota("6", "1")], automatic())) == [("wait", "exceeds-quota")]
    assert answers(ask([*YUNIKORN, quota("5")], automatic())) == [("never", "exceeds-quota")]
    assert answers(ask([*YUNIKORN, quota("8")], automatic("a"), automatic("b"))) == [START, ("wait", "exceeds-quota")]
    jobs = setting(
        "ResourceQuota", spec={"hard": {"count/jobs.batch": "2"}}, status={"used": {"count/jobs.batch": "2"}}
    )
    assert answers(ask([*YUNIKORN, jobs], automatic())) == [("wait", "exceeds-quota")]


def test_quotas_count_every_object_that_a_start_needs(ask):
    def allowing(most, used=None, key="count/jobs.batch"):
        return setting("ResourceQuota", spec={"hard": {key: most}}, status={"used": {key: used}})

    waits = ("wait", "exceeds-quota")
    spec = {"schedule": "@daily", "jobTemplate": {"spec": automatic()["spec"]}}
    nightly = setting("CronJob", "nightly", apiVersion="batch/v1", spec=spec)
    unnamed = merged(automatic(), {"metadata": {"name": None, "generateName": "train-"}})
    for workload in (nightly, unnamed, automatic()):
        assert answers(ask([*YUNIKORN, allowing("1k", "1k")], workload)) == [waits]
        assert answers(ask([*YUNIKORN, allowing("1k", "999")], workload)) == [START]
    assert answers(ask([*YUNIKORN, allowing(1)], automatic("a"), automatic("b"))) == [START, waits]
    assert answers(ask([*YUNIKORN, automatic("old")], automatic(), allowing("1"))) == [waits]
    groups = allowing("2", "1", "count/podgroups.scheduling.volcano.sh")
    written = gang("a", 1, "Pending")[:2]
    assert answers(ask([*VOLCANO, groups], written, volcano_job(workers=(1, 1)))) == [START, waits]


def test_settings_in_the_same_files_count(ask):
    small = [config(resources={"max": {"vcore": 2}}), machine()]
    assert answers(ask(small, automatic(), config(resources={"max": {"vcore": 3}}))) == [START]
    # A new quota has no status, so its use is counted from the pods.
    new = setting("ResourceQuota", spec={"hard": {"cpu": "6"}})
    assert answers(ask([*YUNIKORN, bystander("etl", "n")], automatic(), new)) == [("wait", "exceeds-quota")]
    defaults = setting("LimitRange", spec={"limits": [{"type": "Container", "default": {"memory": "30Gi"}}]})
    assert answers(ask(YUNIKORN, automatic(), defaults)) == [("never", "no-node-fits")]
    assert answers(ask(VOLCANO, volcano_job(queue="new", workers=(2, 1)), queue("new"))) == [START]


@pytest.mark.parametrize(
    ("spec", "level", "words"),
    [
        ({"priorityClassName": "nope"}, None, "PriorityClass 'nope' does not exist"),
        ({"hostIPC": True}, "baseline", "forbids hostIPC"),
        ({"volumes": [{"name": "v", "hostPath": {"path": "/"}}]}, "baseline", "forbids a hostPath volume"),
        ({}, "restricted", "without allowPrivilegeEscalation: false"),
    ],
)
def test_pods_that_admission_would_refuse(ask, spec, level, words):
    labels = {"pod-security.kubernetes.io/enforce": level}
    classes = setting("PriorityClass", "low", None, apiVersion="scheduling.k8s.io/v1", value=1)
    cluster = [*YUNIKORN, classes, setting("Namespace", metadata={"name": "ml", "labels": labels})]
    [answer] = ask(cluster, automatic(**spec))["gangs"]
    assert (answer["verdict"], answer["cause"]) == ("never", "pods-refused")
    assert words in answer["message"]


def test_a_namespace_must_exist_or_be_among_the_files(ask):
    cluster = [*YUNIKORN, setting("Namespace", "other", None)]
    assert answers(ask(cluster, automatic())) == [("never", "pods-refused")]
    assert answers(ask(cluster, automatic(), setting("Namespace", "ml", None))) == [START]


def test_what_is_held_back_on_purpose_waits_and_takes_no_room(ask):
    suspended = merged(automatic("paused", 8), {"spec": {"suspend": True}})
    gated = automatic("gated", 8, schedulingGates=[{"name": "example.com/admit"}])
    report = ask(YUNIKORN, suspended, gated, automatic(size=8))
    assert answers(report) == [("wait", "suspended"), ("wait", "scheduling-gate"), START]
    assert "there is room for it now" in report["gangs"][0]["message"]


def test_a_scheduler_whose_lease_has_expired_starts_nothing(ask):
    spec = {"holderIdentity": "x", "renewTime": at(0), "leaseDurationSeconds": 15}
    lease = setting("Lease", "volcano", "volcano-system", apiVersion="coordination.k8s.io/v1", spec=spec)
    assert answers(ask([*VOLCANO, lease], volcano_job(workers=(2, 1)))) == [("wait", "scheduler-silent")]


def test_a_workload_that_would_lose_its_gang_never_starts_as_one(ask):
    assert answers(ask(YUNIKORN, sized(job(), cpu="2"))) == [("never", "pod-exceeds-placeholder")]
    plain = merged(job(), {"spec": {"template": {"metadata": {"annotations": None}}}})
    misplaced = annotated(plain, job()["spec"]["template"]["metadata"]["annotations"])
    assert answers(ask(YUNIKORN, misplaced)) == [("never", "misplaced-annotation")]


def test_volumes_tie_a_gang_to_their_nodes(ask):
    mounts = {"volumes": [{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]}
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["b"]}]}]
    volume = setting("PersistentVolume", "v", None, spec={"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}})
    claim = setting("PersistentVolumeClaim", "data", spec={"volumeName": "v", "accessModes": ["ReadWriteMany"]})
    cluster, train = [*VOLCANO, machine("m", "2", "b"), volume], volcano_job(workers=(2, 1), pod=mounts)
    other = merged(claim, {"metadata": {"name": "other"}})
    assert answers(ask([*cluster, claim], train)) == [START]
    assert answers(ask([*cluster, claim], volcano_job(workers=(3, 1), pod=mounts))) == [("never", "volume")]
    assert answers(ask([*cluster, other], train)) == [("never", "volume")]
    new = setting("PersistentVolumeClaim", "data", spec={})
    assert "would get its volume" in ask([*cluster, other], train, new)["gangs"][0]["leftOpen"][0]


_GPU = {"containers": [{"name": "c", "image": "x", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]}
_TAINTED = {
    "spec": {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]},
    "status": {"allocatable": {"nvidia.com/gpu": "8"}},
}
_BY_TASK = affinity("podAntiAffinity", "x")
_BY_TASK["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0]["labelSelector"] = {
    "matchLabels": {"volcano.sh/job-name": "train"}
}


@pytest.mark.parametrize(
    ("cluster", "spec", "words"),
    [
        (VOLCANO[:3], {}, "whether the nodes have room"),
        (VOLCANO[1:], {}, "which of Volcano's plugins are on"),
        (VOLCANO, {"resourceClaims": [{"name": "gpu"}]}, "resource claims"),
        (VOLCANO, {"nodeSelector": {"pool": "{{ pool }}"}}, "cannot be read"),
        (
            VOLCANO,
            {"topologySpreadConstraints": [term("train", ZONE) | {"whenUnsatisfiable": "DoNotSchedule"}]},
            "skips a node",
        ),
        ([*VOLCANO, queue("a", affinity={"nodeGroupAffinity": {}})], {}, "node groups"),
        (VOLCANO, _BY_TASK, "a label that a controller sets"),
        ([*VOLCANO, machine("gpu", **_TAINTED)], _GPU, "a toleration for nvidia.com/gpu"),
    ],
)
def test_what_cannot_be_checked_is_left_open(ask, cluster, spec, words):
    report = ask(cluster, volcano_job(workers=(2, 1), pod=spec))
    [answer] = report["gangs"]
    assert (answer["verdict"], answer["starting"], report["code"]) == ("open", None, 1)
    assert words in " ".join(answer["leftOpen"])


def test_with_an_autoscaler_too_few_nodes_are_not_for_ever(ask):
    pool = setting("NodePool", "general", None, apiVersion="karpenter.sh/v1", spec={"template": {"spec": {}}})
    [answer] = ask([*YUNIKORN, pool], automatic(size=20))["gangs"]
    assert (answer["verdict"], answer["leftOpen"]) == ("wait", ["whether the autoscaler would add nodes that hold it"])


@pytest.mark.parametrize(
    ("manager", "verdict"), [("kubernetes.io/job-controller", "start"), ("kueue.x-k8s.io/multikueue", "open")]
)
def test_no_start_is_promised_for_a_job_that_another_controller_manages(ask, manager, verdict):
    assert answers(ask(YUNIKORN, merged(automatic(), {"spec": {"managedBy": manager}}))) == [(verdict, None)]
