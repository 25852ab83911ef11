"""Volcano's queues: which gangs may wait for one, and whether the advice about its gates works."""

from tests.live.cluster.plane import resource
from tests.live.fields import spread
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import WRITTEN, Workload
from tests.support.objects import merged

_SCHEDULING = "scheduling.volcano.sh/v1beta1"
_QUEUE_NAME = "scheduling.volcano.sh/queue-name"
_NOWHERE = {"nodeSelector": {"disk": "none"}}


def _queue(team, name="main"):
    return resource(_SCHEDULING, "Queue", team.scheduler.queue_name(team.name, name))


def _command(team, action, state):
    """As vcctl opens and closes a queue."""
    queue = team.plane.get(_queue(team))
    target = {"apiVersion": _SCHEDULING, "kind": "Queue"} | {key: queue["metadata"][key] for key in ("name", "uid")}
    team.add("Command", action.lower(), "bus.volcano.sh/v1alpha1", action=action, target=target)
    team.given(f"the queue was {state}", lambda: team.plane.get(queue)["status"]["state"] == state)
    team.settle(2)


def _admitted_with_a_warning(team, words):
    web = Workload("Deployment")
    [obj] = web.objects(team.site)
    reply = team.plane.create(obj)
    team.created.append(obj)
    assert reply.ok, reply.message
    assert any("queue-rejects-gang" in each and words in each for each in reply.warnings), reply.warnings
    team.must_wait(web)
    return web


@scenario("volcano")
def deployment_waits_for_its_queue_to_exist(team):
    team.nodes(4)
    web = _admitted_with_a_warning(team, "does not exist")
    team.queue()
    team.must_run_as_gang(web, patience=90)  # the controller's retries have backed off


@scenario("volcano")
def deployment_waits_for_its_queue_to_reopen(team):
    team.nodes(4)
    team.queue()
    _command(team, "CloseQueue", "Closed")
    web = _admitted_with_a_warning(team, "is Closed")
    _command(team, "OpenQueue", "Open")
    team.must_run_as_gang(web, patience=90)


@scenario("volcano")
def itself_refuses_only_jobs_and_pod_groups_in_a_missing_queue(team):
    team.label_namespace({"gangcheck.io/mode": "off"})
    team.settle(2)
    [job] = Workload("VolcanoJob").objects(team.site)
    group, _ = Workload(gang=WRITTEN).objects(team.site)
    for obj in (job, group):
        reply = team.plane.create(obj, True)
        assert (reply.ok, 'volcano.sh" denied' in reply.message, "queue" in reply.message) == (False, True, True), reply
    nightly = job | {"kind": "CronJob", "spec": {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job["spec"]}}}
    team.create(nightly)


@scenario("volcano")
def queue_of_a_namespace_is_ignored(team):
    team.nodes(4)
    team.queue(limit={"cpu": 1})
    annotations = {_QUEUE_NAME: _queue(team)["metadata"]["name"]}
    team.send(team.plane.patch, resource("v1", "Namespace", team.name), {"metadata": {"annotations": annotations}})
    team.settle(2)
    train = team.start("Job", pod_metadata={"annotations": {_QUEUE_NAME: None}})
    team.must_run_as_gang(train)
    assert [each["spec"]["queue"] for each in team.plane.list(_SCHEDULING, "PodGroup", team.name)] == ["default"]


def _is_inqueue(team):
    groups = team.plane.list(_SCHEDULING, "PodGroup", team.name)
    return any(each.get("status", {}).get("phase") == "Inqueue" for each in groups)


@scenario("volcano", each=("suspended", "unplaceable"))
def queue_is_freed_of_an_idle_job(team, how):
    team.nodes(8)
    team.queue(limit={"cpu": 4})
    etl = team.start("Job", name="etl", pod=_NOWHERE)
    team.given("it was admitted", lambda: _is_inqueue(team))
    [group] = team.plane.list(_SCHEDULING, "PodGroup", team.name)
    if how == "suspended":
        team.suspend(etl)
    train = team.start("VolcanoJob")
    why_must_say(team, train, "queue-full")
    team.remove(group) if how == "suspended" else team.delete(etl)
    team.must_run_as_gang(train)


@scenario("volcano")
def higher_weight_raises_a_fair_share(team):
    device = f"example.com/{team.name}"
    team.node(**{device: 8})
    # With no minResources, it takes no part of what overcommit admits.
    team.start("Job", 5, "rival", WRITTEN, {device: "1"}, queue="other", pod=_NOWHERE)
    team.settle(3)
    train = team.start("VolcanoJob", 5, requests={device: "1"})
    why_must_say(team, train, "fair-share")
    team.queue(weight=2)
    team.must_run_as_gang(train)


@scenario("volcano")
def share_that_leaves_nothing_over_falls_short(team):
    """Two queues each want all of a device of their own, so proportion only approaches either share."""
    device, other = (f"example.com/{team.name}-{each}" for each in "ab")
    team.node(**{device: 4, other: 4})
    team.start("Job", 4, "rival", WRITTEN, {other: "1"}, queue="other", pod=_NOWHERE)
    team.settle(3)
    train = team.start("VolcanoJob", 4, requests={device: "1"})
    why_must_say(team, train, "fair-share")
    team.node(**{device: 1})
    team.must_run_as_gang(train)


@scenario("volcano", "coscheduling")
def oversized_minimum_is_removed(team):
    team.nodes(4)
    train = team.start("Job", gang=WRITTEN, group={"minResources": {"example.com/misspelt": "3"}})
    why_must_say(team, train, "oversized-minimum")
    team.send(team.plane.patch, train.objects(team.site)[0], {"spec": {"minResources": None}})
    team.must_run_as_gang(train)


@scenario("volcano")
def hard_spread_is_made_soft(team):
    team.nodes(8, 8, zones="ab")
    train = team.start("VolcanoJob", 6, pod=spread("train"))
    why_must_say(team, train, "pod-constraint")
    team.delete(train)
    [hard] = spread("mended")["topologySpreadConstraints"]
    soft = {"topologySpreadConstraints": [merged(hard, {"whenUnsatisfiable": "ScheduleAnyway"})]}
    team.must_run_as_gang(team.start("VolcanoJob", 6, "mended", pod=soft))
