"""`gangcheck why` at other moments of the stories that were recorded."""

from functools import partial

import pytest

from tests.support.fronts import cli
from tests.support.objects import annotated, job, merged, pod_group, without_gang
from tests.support.played import at, born, bystander, config, edited, event, node, owned, pods, quota, reserving
from tests.support.stuck import LINES, dump, judged

SUCCEEDED, FAILED = {"phase": "Succeeded"}, {"phase": "Failed"}
TIMED_OUT = FAILED | {"reason": "ResourceReservationTimeout"}
JOINS = "scheduling.k8s.io/group-name"


@pytest.fixture
def ask(tmp_path):
    return partial(judged, tmp_path)


def said(pod, action, seconds=5):
    return event(pod, "GangScheduling", action=action, seconds=seconds)


def bound_at(seconds, made):
    condition = {"type": "PodScheduled", "status": "True", "lastTransitionTime": at(seconds)}
    return [merged(each, {"status": {"conditions": [condition]}}) for each in made]


def recorded(name, keep):
    return [item for item in LINES[name]["items"] if keep(item)]


def on_volcano(metadata, parallelism=3):
    owner = job(parallelism=parallelism)
    spec = owner["spec"]["template"]["spec"] | {"schedulerName": "volcano"}
    return born(owner | {"spec": owner["spec"] | {"template": {"metadata": metadata, "spec": spec}}})


def test_a_pod_that_was_bound_too_soon_joined_a_live_application(ask):
    def is_own(item):
        return item["kind"] != "Event" and not item["metadata"]["name"].startswith("first")

    assert ask(*recorded("yunikorn-lost-reused-app-id", is_own))[:2] == ("lost", "reused-app-id")
    quick = [born(job()), *bound_at(1, pods(job(), *"nnn"))]
    assert ask(config(), *quick)[:2] == ("lost", "reused-app-id")
    assert ask(merged(config(), {"data": {"service.schedulingInterval": "100ms"}}), *quick)[0] == "running"
    assert ask(*quick)[0] == "running"
    assert ask(config(), *(born(each, 600) for each in quick))[0] == "running"


def test_the_run_that_it_joined_is_named_though_its_end_has_no_time(ask):
    earlier = pods(job(name="first"), *"nnn", status=SUCCEEDED)
    _, cause, gang = ask(config(), *earlier, born(job(), 20), *bound_at(20, pods(job(), *"nnn", start=20)))
    assert (cause, "Job ml/first" in gang["message"]) == ("reused-app-id", True)


def test_pods_that_joined_and_wait_for_their_queue_have_no_condition(ask):
    own = pods(job(), None, None, None)
    assert ask(config(), born(job()), *own, said(own[0], "TaskGroupMatch", 1))[:2] == ("lost", "reused-app-id")


def test_a_healthy_gang_that_lost_some_events(ask):
    items = recorded("yunikorn-running-well", lambda item: item.get("action", "TaskGroupMatch") == "TaskGroupMatch")
    assert ask(*items)[0] == "running"


def test_a_start_that_was_not_seen_is_said_to_be(ask, tmp_path):
    own = pods(job(), *"nnn")
    items = [born(job()), *own, event(own[0], "BackOff")]
    state, _, gang = ask(*items)
    assert (state, "no event shows" in gang["message"]) == ("running", True)
    assert "whether it started as a gang" in gang["leftOpen"][0]
    assert "For 1 of those running" in cli("why", "--from", dump(tmp_path, items)).out
    assert ask(*items, said(own[0], "GangReservationComplete"))[2]["leftOpen"] == []


@pytest.mark.parametrize(("came", "expected"), [(0, ("lost", "exceeds-quota")), (200, ("running", None))])
def test_neighbours_left_no_quota_for_the_placeholders(ask, came, expected):
    others = [born(each, came) for each in bystander("etl", "n", "n")]
    assert ask(quota("3500m", "2500m"), *others, born(job(), 100), *pods(job(), *"nnn", start=100))[:2] == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "state"),
    [("urgent", "urgent", "lost"), ("urgent", "other", "running"), ("other", "urgent", "running")],
)
def test_a_quota_with_scopes_was_filled_only_by_what_it_counts(ask, ours, theirs, state):
    urgent = {"scopeName": "PriorityClass", "operator": "In", "values": ["urgent"]}
    limit = merged(quota("3500m", "2500m"), {"spec": {"scopeSelector": {"matchExpressions": [urgent]}}})
    others = [merged(each, {"spec": {"priorityClassName": theirs}}) for each in bystander("etl", "n", "n")]
    own = pods(job(), *"nnn", start=100, spec={"priorityClassName": ours})
    assert ask(limit, *others, born(job(), 100), *own)[0] == state


_LIMIT_RANGE = quota("1") | {"kind": "LimitRange", "spec": {"limits": [{"type": "Container", "max": {"cpu": "100m"}}]}}


@pytest.mark.parametrize("limit", [quota("2", "1500m"), _LIMIT_RANGE])
def test_a_limit_that_may_have_been_lowered_since_shows_no_loss(ask, limit):
    items = [born(job(), 100), *pods(job(), *"nnn", start=100)]
    assert ask(edited(limit, 50), *items)[0] == "lost"
    for doubted in (edited(limit, 200), merged(limit, {"metadata": {"managedFields": None}})):
        state, _, gang = ask(doubted, *items)
        assert (state, "had its present limits" in gang["notes"][0]) == ("running", True)
        assert "events" in gang["leftOpen"][-1]


def _volcano_job(phase, existing):
    template = without_gang(job()["spec"]["template"]) | {"metadata": {"annotations": {JOINS: "g"}}}
    spec = {
        "minAvailable": 2,
        "schedulerName": "volcano",
        "tasks": [{"name": "w", "replicas": 5, "template": template}],
    }
    owner = job() | {"apiVersion": "batch.volcano.sh/v1alpha1", "spec": spec, "status": {"state": {"phase": phase}}}
    group = owned(merged(pod_group(), {"spec": {"minMember": 2}, "status": {"phase": "Running"}}), owner)
    return [born(owner), born(group), *pods(owner, *"n" * existing, scheduler="volcano", template=template)]


@pytest.mark.parametrize(
    ("phase", "existing", "limit", "expected"),
    [
        ("Pending", 3, quota("1500m", "1500m"), ("failed", "exceeds-quota")),
        ("Pending", 3, quota("4", "4"), ("failed", "exceeds-quota")),
        ("Pending", 3, merged(quota("4", "4"), {"spec": {"scopes": ["NotBestEffort"]}}), ("failed", "exceeds-quota")),
        ("Pending", 3, merged(quota("4", "4"), {"spec": {"scopes": ["Terminating"]}}), ("running", None)),
        ("Pending", 3, quota("4", "1500m"), ("running", None)),
        ("Pending", 5, quota("1500m", "2500m"), ("running", None)),
        ("Running", 3, quota("1500m", "1500m"), ("running", None)),
    ],
)
def test_a_volcano_job_whose_minimum_runs_but_whose_replicas_are_refused(ask, phase, existing, limit, expected):
    assert ask(limit, *_volcano_job(phase, existing), target="vcjob/train")[:2] == expected


def test_a_volcano_job_is_called_so_and_asked_for_as_in_kubectl(tmp_path):
    path = dump(tmp_path, _volcano_job("Running", 5))
    assert cli("why", "vcjob", "train", "--from", path).out.startswith("Volcano Job ml/train is running")
    assert cli("why", "vcjob", "train", "-o", "json", "--from", path).out.startswith('{\n  "gangs"')


def test_a_missing_queue_is_pointed_at_where_it_is_named(tmp_path):
    path = dump(tmp_path, LINES["volcano-deploy-missing-queue"]["items"])
    field = cli("why", "deploy/web", "--from", path).out.partition("at: ")[2].partition("time: ")[0]
    assert "spec.template.metadata.annotations[scheduling.volcano.sh/queue-name]" in field.replace('"', "")


def test_between_a_placeholder_and_its_pod(ask):
    own = pods(job(), "n", None, None)
    items = [node(), born(job()), *own, said(own[0], "GangReservationComplete", 2)]
    assert ask(*items)[:2] == ("waiting", "unknown")
    assert ask(*items, born(node("later"), 600))[0] == "lost"


def test_while_yunikorn_fails_the_pods_one_by_one(ask):
    first, *others = pods(job(), None, None, None)
    assert ask(born(job()), merged(first, {"status": TIMED_OUT}), *others)[:2] == ("failed", "timed-out")


def test_a_later_wave_that_timed_out(ask):
    later = pods(job(), None, None, None, start=600, prefix="next", status=TIMED_OUT)
    assert ask(born(job()), *pods(job(), *"nnn", status=SUCCEEDED), *later)[:2] == ("failed", "timed-out")


def test_a_retry_is_not_judged_by_the_attempt_before(ask):
    crashed = pods(job(), *"nnn", prefix="old", status=FAILED)
    owner, *again = reserving(job(), "n", "n", None)
    items = [owner, *crashed, said(crashed[0], "GangSchedulingFailed"), *(born(each, 600) for each in again)]
    state, cause, gang = ask(node(cpu="1500m"), *bystander("etl", "n"), *items)
    assert (state, cause, gang["waitedSeconds"]) == ("waiting", "nodes-full", 0)


def test_a_replacement_in_a_gang_that_started_late_is_no_timeout(ask):
    items = [*bound_at(1000, pods(job(), "n", "n")), *pods(job(), None, start=9000, prefix="new")]
    assert ask(born(job()), *items)[:2] == ("lost", "unknown")


def test_an_event_of_an_earlier_pod_of_the_same_name(ask):
    own = [merged(each, {"metadata": {"uid": "new"}}) for each in pods(job(), *"nnn")]
    for uid, state in (("old", "running"), ("new", "lost")):
        left = merged(said(own[0], "GangSchedulingFailed"), {"involvedObject": {"uid": uid}})
        assert ask(born(job()), *own, left)[0] == state
    of_application = merged(left, {"involvedObject": {"uid": "old"}, "message": "Application a resuming"})
    assert ask(born(job()), *own, of_application)[0] == "lost"
    assert ask(born(job()), *(born(each, 6) for each in own), of_application)[0] == "running"


@pytest.mark.parametrize("scheduler", ["yunikorn", "volcano"])
def test_pods_that_have_succeeded_do_not_run(ask, scheduler):
    owner = born(job()) if scheduler == "yunikorn" else on_volcano({"annotations": {JOINS: "g"}})
    groups = [merged(pod_group(), {"spec": {"minMember": 3}})] * (scheduler == "volcano")
    done = pods(owner, *"nnn", scheduler=scheduler, status=SUCCEEDED)
    following = pods(owner, None, None, None, start=60, scheduler=scheduler, prefix="next")
    full = [node(cpu="1500m"), *bystander("etl", *"nnn")]
    assert ask(*groups, *full, owner, *done, *following)[:2] == ("waiting", "nodes-full")


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"annotations": {"scheduling.volcano.sh/group-name": "g"}}, ("lost", "unknown-key")),
        ({"labels": {JOINS: "g"}}, ("lost", "misplaced-annotation")),
    ],
)
def test_pods_that_miss_their_pod_group_get_one_of_their_own(ask, metadata, expected):
    owner = on_volcano(metadata)
    meant = merged(pod_group(), {"spec": {"minMember": 3}})
    made = owned(merged(pod_group(), {"metadata": {"name": "podgroup-1"}, "spec": {"minMember": 1}}), owner)
    own = [annotated(each, {JOINS: "podgroup-1"}) for each in pods(owner, *"nnn", scheduler="volcano")]
    assert ask(meant, made, owner, *own)[:2] == expected
    assert "no pod or workload has joined" in ask(meant, made, owner, *own, target="pg/g")[2]["message"]


def test_a_pod_group_that_kept_its_old_minimum(ask):
    owner = annotated(on_volcano({}), {"scheduling.volcano.sh/group-min-member": "3"})
    made = owned(merged(pod_group(), {"spec": {"minMember": 5}}), owner)
    own = [annotated(each, {JOINS: "g"}) for each in pods(owner, None, None, None, scheduler="volcano")]
    _, cause, gang = ask(made, owner, *own)
    assert (cause, "still needs 5 pods" in gang["message"]) == ("unreachable-minimum", True)


@pytest.mark.parametrize(("servers", "expected"), [("n", ("lost", "ineffective-minimum")), ("nn", ("running", None))])
def test_a_job_that_started_without_a_task(ask, servers, expected):
    template = without_gang(job()["spec"]["template"])
    tasks = [{"name": name, "replicas": 3, "minAvailable": 2, "template": template} for name in ("worker", "server")]
    spec = {"schedulerName": "volcano", "minAvailable": 3, "tasks": tasks}
    owner = job() | {"apiVersion": "batch.volcano.sh/v1alpha1", "spec": spec}
    minimums = {"minMember": 3, "minTaskMember": {"worker": 2, "server": 2}}
    items = [owner, owned(merged(pod_group(), {"spec": minimums}), owner)]
    for role, nodes in (("worker", "nn"), ("server", servers)):
        member = annotated(template, {JOINS: "g", "volcano.sh/task-spec": role})
        items += pods(owner, *nodes, *[None] * (3 - len(nodes)), scheduler="volcano", template=member, prefix=role)
    assert ask(*items)[:2] == expected
