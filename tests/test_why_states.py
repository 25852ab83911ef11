"""`gangcheck why` on gangs that are half started, held back, refused or in each other's way."""

import json
from functools import partial

import pytest

from tests.support.fronts import cli
from tests.support.objects import GROUP, annotated, job, merged, pod_group, without_gang
from tests.support.played import at, born, bystander, config, event, node, owned, pods, reserving
from tests.support.stuck import dump, judged, why
from webhook.core.schedulers.yunikorn import keys

TIMED_OUT = {"phase": "Failed", "reason": "ResourceReservationTimeout"}
JOINS = "scheduling.k8s.io/group-name"
FORBIDDEN = 'Error creating: pods "train-x" is forbidden: no PriorityClass with name urgent was found'


@pytest.fixture
def ask(tmp_path):
    return partial(judged, tmp_path)


def now(seconds):
    return born({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml"}}, seconds)


def said(pod, action, seconds=1):
    return event(pod, "GangScheduling", "Application a ...", action, seconds)


def gang(name, *nodes, **options):
    """A gang that reserves, with placeholders whose names are its own."""
    items = reserving(job(name=name, app=name, **options), *nodes)
    return [
        merged(each, {"metadata": {"name": each["metadata"]["name"].replace("tg", f"tg-{name}")}}) for each in items
    ]


def placeholders(first, *nodes, start=0):
    marked = annotated(job(app="a")["spec"]["template"], {keys.PLACEHOLDER: "true"})
    return pods(first, *nodes, template=marked, prefix="tg", start=start)


TRAIN = born(job(app="a"))


@pytest.mark.parametrize("where", [None, "n"])
def test_the_placeholders_of_a_restart_do_not_make_it_wait(ask, where):
    own = pods(TRAIN, *"nnn")
    state, _, found = ask(node(), TRAIN, *own, *placeholders(own[0], *[where] * 3, start=600))
    assert (state, found["groups"][0]["bound"], "restarted" in found["notes"][0]) == ("running", 3, True)


def test_nor_does_their_refusal(ask):
    own = pods(TRAIN, *"nnn")
    refusal = [said(own[0], "CreatingPlaceholders", 600), said(own[0], "PlaceholderCreateFailed", 600)]
    assert ask(TRAIN, *own, *refusal)[0] == "running"
    assert ask(TRAIN, *own, *(born(each, 1) for each in refusal))[0] == "lost"


def test_but_they_hold_up_a_replacement(ask):
    own = [*pods(TRAIN, "n", "n"), *pods(TRAIN, None, start=700, prefix="new")]
    items = [
        node(cpu="2"),
        *bystander("etl", "n", "n"),
        TRAIN,
        *own,
        *placeholders(own[0], None, None, None, start=600),
    ]
    state, cause, found = ask(*items)
    assert (state, cause, "restarted" in found["message"]) == ("lost", "nodes-full", True)


def test_pods_that_never_take_their_placeholders_place(ask):
    own = pods(TRAIN, "n", None, None)
    items = [node(cpu="1500m"), TRAIN, *own, *placeholders(own[0], "n", "n")]
    assert ask(*items, now(5))[:2] == ("waiting", "unknown")
    assert ask(*items, now(60))[:2] == ("lost", "unknown")


@pytest.mark.parametrize(
    ("patch", "state"),
    [({}, "lost"), ({"spec": {"parallelism": 2}}, "running"), ({"status": {"succeeded": 1}}, "running")],
)
def test_a_member_that_is_gone_counts_unless_the_job_needs_it_no_more(ask, patch, state):
    assert ask(merged(TRAIN, patch), *pods(TRAIN, "n", "n"))[0] == state


def test_only_the_last_of_several_applications_counts(ask):
    failed = pods(job(app="earlier"), None, None, None, prefix="old", status=TIMED_OUT)
    assert ask(TRAIN, *failed, *pods(TRAIN, *"nnn", start=60))[0] == "running"
    [alone] = pods(TRAIN, "n", start=60)
    assert ask(TRAIN, *failed, alone, *placeholders(alone, "n", "n", start=60))[:2] == ("lost", "timed-out")


def test_a_placeholder_that_went_away_outranks_the_lack_of_room(ask):
    own = pods(TRAIN, None, None, None)
    items = [node(cpu="1500m"), *bystander("etl", "n", "n"), TRAIN, *own, *placeholders(own[0], "n", None)]
    assert ask(*items, now(60))[:2] == ("waiting", "placeholders-lost")
    assert ask(*items)[1] == "nodes-full"


@pytest.mark.parametrize(
    ("reason", "action", "start", "expected"),
    [
        ("GangScheduling", "PlaceholderAllocated", 30, ("waiting", "placeholders-lost")),
        ("ApplicationFailed", "ApplicationFailed", 21, ("failed", "timed-out")),
        ("ApplicationFailed", "ApplicationFailed", 90, ("waiting", "scheduler-silent")),
    ],
)
def test_pods_that_join_what_their_forerunners_left(ask, reason, action, start, expected):
    [gone] = pods(TRAIN, None, prefix="old")
    last = event(gone, reason, "Application a scheduling failed, reason: ResourceReservationTimeout", action, 20)
    assert ask(TRAIN, *pods(TRAIN, None, None, None, start=start), last, now(200))[:2] == expected


def test_silence_shows_only_while_events_would_be_there(ask):
    items = [TRAIN, *pods(TRAIN, None, None, None)]
    other = event(node(), "Rebooted")
    assert ask(*items, other, now(60))[1] == "scheduler-silent"
    assert ask(*items, other, now(7200))[1] == ask(*items, now(60))[1] == "unknown"


def test_a_gang_that_yunikorn_has_not_looked_at_still_has_its_timeout(tmp_path):
    items = [TRAIN, *pods(TRAIN, None, None, None), event(node(), "Rebooted"), now(60)]
    screen = cli("why", "job/train", "--from", dump(tmp_path, items)).out
    assert "scheduler-silent" in screen
    assert "its timeout of 15m starts only when a placeholder is bound" in screen


def test_gangs_that_each_hold_a_part(ask):
    gangs = [*gang("train", "n", "n", None), *gang("tune", "n", "n", None)]
    _, cause, found = ask(node(cpu="2"), *gangs)
    assert (cause, "Delete Job ml/tune" in found["message"]) == ("deadlock", True)
    assert ask(node(cpu="2500m"), *bystander("agent", "n", kind="DaemonSet"), *gangs)[1] == "deadlock"
    assert ask(node(cpu="2500m"), *bystander("etl", "n"), *gangs)[1] == "nodes-full"


def test_it_is_no_deadlock_for_a_gang_that_holds_nothing(ask):
    items = [*gang("train", None, None, None), *gang("tune", "n", None, None), *gang("test", "n", "n", None)]
    assert ask(node(cpu="1500m"), *items)[1] == "nodes-full"


def spark(name, executor, scheduler, groups=None):
    template = without_gang(job(app=name)["spec"]["template"])
    annotations = {JOINS: name} if scheduler == "volcano" else {keys.TASK_GROUP_NAME: groups and "workers"}
    labels = {"spark-app-selector": name, "spark-role": "driver"}
    template = merged(template, {"metadata": {"annotations": annotations, "labels": labels}})
    first = annotated(template, {keys.TASK_GROUPS: groups})
    [driver] = pods(job(), "n", template=first, prefix=name, scheduler=scheduler)
    del driver["metadata"]["ownerReferences"]
    template = merged(template, {"metadata": {"labels": {"spark-role": "executor"}}})
    group = merged(pod_group(), {"metadata": {"name": name}, "spec": {"minMember": 1}, "status": {"phase": "Running"}})
    executors = pods(driver, executor, template=template, scheduler=scheduler, start=20)
    return [driver, *executors, *[group] * (scheduler == "volcano")]


@pytest.mark.parametrize(
    ("scheduler", "groups"),
    [("volcano", None), ("yunikorn", None), ("yunikorn", json.dumps([GROUP | {"minMember": 1}]))],
)
def test_drivers_that_leave_no_room_for_an_executor(ask, scheduler, groups):
    drivers = [each for name in "abcdefgh" for each in spark(name, None, scheduler, groups)]
    _, cause, found = ask(node(cpu="4"), config(), *drivers, target="pod/a-0")
    assert (cause, "and 5 more" in found["message"]) == ("deadlock", True)
    working = spark("z", "n", scheduler, groups)
    assert ask(node(cpu="5"), config(), *drivers, *working, target="pod/a-0")[1] == "nodes-full"


def on_volcano(parallelism=3, name="train"):
    template = annotated(without_gang(job()["spec"]["template"]), {JOINS: "g"})
    owner = merged(job(name=name, parallelism=parallelism), {"spec": {"template": None}})
    return born(merged(owner, {"spec": {"template": merged(template, {"spec": {"schedulerName": "volcano"}})}}))


ADMITTED = merged(pod_group(), {"spec": {"minMember": 3}, "status": {"phase": "Inqueue"}})


def test_a_second_run_on_one_pod_group(ask, tmp_path):
    first = merged(on_volcano(name="first"), {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
    done = pods(first, *"nnn", scheduler="volcano", status={"phase": "Succeeded"})
    items = [ADMITTED, first, *done, on_volcano(), *pods(on_volcano(), "n", "n", None, scheduler="volcano", start=60)]
    state, cause, found = ask(*items)
    assert (state, cause, found["groups"][0]["bound"]) == ("lost", "ineffective-minimum", 2)
    assert why("job/first", "--from", dump(tmp_path, items)) == []


def test_members_that_succeed_beside_the_others_still_count(ask):
    ended = {"phase": "Succeeded", "containerStatuses": [{"state": {"terminated": {"finishedAt": at(60)}}}]}
    own = partial(pods, on_volcano(), scheduler="volcano")
    items = [*own("n", prefix="done", status=ended), *own("n", "n"), *own(None, prefix="next", start=60)]
    assert ask(ADMITTED, on_volcano(), *items)[0] == "running"


def test_a_pod_group_that_is_bound_in_part_for_long(ask):
    items = [ADMITTED, on_volcano(), *pods(on_volcano(), "n", "n", None, scheduler="volcano")]
    assert [ask(*items, now(seconds))[0] for seconds in (3, 60)] == ["waiting", "lost"]


def test_a_job_that_was_suspended_after_its_start_is_not_listed(ask, tmp_path):
    paused = merged(on_volcano(), {"spec": {"suspend": True}})
    items = [paused, owned(ADMITTED, paused)]
    assert ask(*items)[:2] == ("waiting", "suspended")
    assert why("--from", dump(tmp_path, items)) == []


def test_a_gate_matters_only_if_the_minimum_needs_its_pods(ask):
    def gated(free):
        owner, gate = on_volcano(4), {"schedulingGates": [{"name": "example.com/hold"}]}
        held = pods(owner, *[None] * (4 - free), scheduler="volcano", prefix="held", spec=gate)
        others = [node(cpu="1500m"), *bystander("etl", "n"), ADMITTED, owner]
        return ask(*others, *held, *pods(owner, *[None] * free, scheduler="volcano"))

    assert (gated(2)[1], "example.com/hold" in gated(2)[2]["message"]) == ("scheduling-gate", True)
    assert gated(3)[1] == "nodes-full"


def cron_job():
    metadata = {"name": "nightly", "namespace": "ml"}
    return born({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": {"jobTemplate": job()}})


def test_a_cron_job_whose_jobs_are_denied(ask, tmp_path):
    words = 'admission webhook "workloads.enforce.gangcheck.io" denied the request: it is too large'
    denial = event(cron_job(), "FailedCreate", f"Error creating job: {words}", seconds=60)
    state, cause, found = ask(cron_job(), denial, target="cronjob/nightly")
    assert (state, cause, found["kind"], words in found["message"]) == ("waiting", "pods-refused", "CronJob", True)
    assert cli("why", "--from", dump(tmp_path, [cron_job(), denial])).code == 1
    later = born(owned(job(), cron_job()), 120)
    assert ask(cron_job(), denial, later, *pods(later, *"nnn", start=120), target="cj/nightly")[0] == "running"
    ran_since = merged(cron_job(), {"status": {"lastScheduleTime": at(120)}})
    assert why("cj/nightly", "--from", dump(tmp_path, [ran_since, denial])) == []


@pytest.mark.parametrize(
    ("reason", "message", "quoted"),
    [
        ("FailedCreate", FORBIDDEN, "refused: no PriorityClass with name urgent was found. "),
        ("MPIJobFailed", f"worker pod created failed: {FORBIDDEN}", "refused: no PriorityClass"),
        (
            "FailedCreate",
            r'[failed to create pod a, err: &errors.StatusError{ErrStatus:v1.Status{Status:"Failure", '
            r'Message:"pods \"a\" is forbidden: violates PodSecurity \"baseline\"", Reason:"Forbidden", Code:403}}]',
            'refused: violates PodSecurity "baseline". ',
        ),
        ("FailedCreate", 'Error creating: failed calling webhook "x": timeout', 'refused: failed calling webhook "x"'),
    ],
)
def test_the_reason_of_a_refusal_is_quoted(ask, reason, message, quoted):
    for items in ([TRAIN], [on_volcano(), ADMITTED]):
        _, cause, found = ask(*items, event(TRAIN, reason, message))
        assert (cause, quoted in found["message"]) == ("pods-refused", True)


def test_a_failure_to_create_is_not_always_a_refusal(ask):
    _, cause, found = ask(TRAIN, event(TRAIN, "FailedCreate", "Error creating: etcdserver: request timed out"))
    assert (cause, "etcdserver" in found["message"]) == ("unknown", True)


@pytest.mark.parametrize(
    ("nodes", "words", "cause"),
    [
        ([], "1 node(s) had volume node affinity conflict", "volume"),
        ([], "2 node(s) didn't have free ports for the requested pod ports", "pod-constraint"),
        ([node()], "1 node(s) are not in the node group, 1 node(s) didn't match pod affinity rules", "unknown"),
        ([], "1 Insufficient cpu, 1 node(s) didn't match pod affinity rules", "unknown"),
        ([node()], "1 Insufficient cpu, 1 node(s) didn't match pod affinity rules", "pod-constraint"),
        ([node()], "1 node(s) didn't match pod affinity rules, 1 node(s) had no available volume zone", "unknown"),
    ],
)
def test_the_schedulers_own_reason_comes_before_unknown(ask, nodes, words, cause):
    status = {
        "conditions": [{"type": "PodScheduled", "status": "False", "message": f"0/2 nodes are available: {words}."}]
    }
    own = pods(on_volcano(), None, None, None, scheduler="volcano", status=status)
    assert ask(*nodes, ADMITTED, on_volcano(), *own)[1] == cause


@pytest.mark.parametrize(("renewed", "cause"), [(590, "unknown"), (100, "scheduler-silent")])
def test_a_scheduler_that_has_stopped_renewing_its_lease(ask, renewed, cause):
    spec = {"holderIdentity": "a", "renewTime": at(renewed), "leaseDurationSeconds": 15}
    metadata = {"name": "volcano", "namespace": "volcano-system"}
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
    own = pods(on_volcano(), None, None, None, scheduler="volcano")
    assert ask(node(), lease, now(600), ADMITTED, on_volcano(), *own)[1] == cause


def test_a_fault_that_yunikorn_tolerates_loses_no_gang(ask):
    owner = born(job(json.dumps([GROUP]).replace('"minMember"', '"minMember": 1, "minMember"')))
    state, _, found = ask(owner, *pods(owner, *"nnn"))
    assert (state, found["notes"][0].partition(":")[0]) == ("running", "invalid-task-groups")


def test_a_member_that_was_never_created_though_its_placeholder_waits(ask):
    own = pods(TRAIN, "n", "n")
    assert ask(TRAIN, *own, *placeholders(own[0], "n"))[0] == "lost"


def test_coscheduling_does_not_count_the_wave_before(ask):
    group = merged(ADMITTED, {"apiVersion": "scheduling.x-k8s.io/v1alpha1"})
    metadata = {"annotations": None, "labels": {"scheduling.x-k8s.io/pod-group": "g"}}
    template = {"metadata": metadata, "spec": {"schedulerName": None}}
    owner = merged(on_volcano(), {"spec": {"template": template}, "status": {"succeeded": 3}})
    own = partial(pods, owner, scheduler="default-scheduler")
    items = [*own(*"nnn", status={"phase": "Succeeded"}), *own(None, prefix="last", start=60)]
    assert ask(node(cpu="1500m"), *bystander("etl", *"nnn"), group, owner, *items)[1] == "unreachable-minimum"


def test_no_placeholder_is_lost_where_later_pods_only_declare_more(ask):
    grown = born(job(app="a", minMember=5, parallelism=5))
    own = pods(grown, *[None] * 5)
    items = [node(cpu="4"), *bystander("etl", *"n" * 7), grown, *own, *placeholders(own[0], "n", None, None)]
    assert ask(*items, now(60))[1] == "nodes-full"
