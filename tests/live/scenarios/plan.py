"""What `gangcheck plan` says of gangs that compete and of changed queues, against what then happens."""

import json
import urllib.request
from dataclasses import replace

import yaml

from tests.live.fields import away_from, spread
from tests.live.plan import ask_plan, in_words
from tests.live.scenarios.registry import scenario
from tests.live.workloads import AUTO, WRITTEN, Workload
from tests.support.objects import merged

_ALL = ("yunikorn", "volcano", "coscheduling")
_SUSPENDED = {"suspend": True}


def _gang(team, *arguments, **fields):
    workload = Workload(*arguments, gang=AUTO if team.scheduler.name == "yunikorn" else WRITTEN, **fields)
    team.ensure_queue(workload.queue)
    return workload


def _must_say(team, workloads, *verdicts, settings=()):
    gangs = ask_plan(team, *settings, *(obj for each in workloads for obj in each.objects(team.site)))["gangs"]
    assert [each["verdict"] for each in gangs] == list(verdicts), in_words(gangs)
    return gangs


def _must_break(team, setting, **effects):
    """Other teams' queues are left out of YuniKorn's configuration, so only this team's workloads count."""
    change = ask_plan(team, setting)["change"]
    found = {each["name"]: each["effect"] for each in change["worse"] if each["namespace"] == team.name}
    assert found == effects, change
    assert not change["refused"], change


def _with_leaves(team, edit):
    """YuniKorn's ConfigMap, with the team's leaf queues edited."""
    [config_map] = team.scheduler.configuration(team.name)
    settings = yaml.safe_load(config_map["data"]["queues.yaml"])
    parent = settings["partitions"][0]["queues"][0]["queues"][1]
    parent["queues"] = list(filter(None, map(edit, parent["queues"])))
    return merged(config_map, {"data": {"queues.yaml": yaml.dump(settings)}})


def _volcano_queue(team, name, **spec):
    metadata = {"name": team.scheduler.queue_name(team.name, name)}
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": metadata, "spec": spec}


@scenario(*_ALL)
def plan_gives_the_room_to_the_first_of_two(team):
    team.nodes(3, 2)
    first, second = _gang(team, "Job", 3, "first"), _gang(team, "Job", 3, "second")
    _must_say(team, [first, second], "start", "wait")
    team.must_run_as_gang(team.apply(first))
    team.must_wait(team.apply(second))
    _must_say(team, [first, second], "running", "wait")


@scenario(*_ALL)
def plan_counts_the_members_beyond_the_minimum(team):
    team.nodes(2, 2)
    train = _gang(team, "Job", 6, minimum=2)
    [gang] = _must_say(team, [train], "start")
    assert gang["starting"] == 4, f"plan would start {gang['starting']} members"
    team.must_run(team.apply(train), 4)
    team.settle()
    assert len(team.running(train)) == 4, team.summary(train)


@scenario(*_ALL, each=("apart", "spread"))
def plan_places_pods_under_their_constraints(team, constraint):
    team.nodes(4, 4, 1, zones="abc")
    fits, pod = (3, away_from("train")) if constraint == "apart" else (5, spread("train"))
    [gang] = ask_plan(team, *_gang(team, "Job", fits + 1, pod=pod).objects(team.site))["gangs"]
    assert gang["cause"] == "pod-constraint", in_words([gang])
    train = _gang(team, "Job", fits, pod=pod)
    _must_say(team, [train], "start")
    team.must_run_as_gang(team.apply(train))


@scenario(*_ALL)
def plan_promises_no_node_that_a_waiting_gang_holds(team):
    """YuniKorn may hold a node for a large pending pod. The others let a small gang pass."""
    team.occupy(team.node(cpu=4), cpu=2)
    team.must_wait(team.apply(_gang(team, "Job", 2, "large", requests={"cpu": "3"})))
    small = _gang(team, "Job", 2, "small")
    if team.scheduler.name == "yunikorn":
        # Whether it holds this node depends on the other teams' nodes.
        _must_say(team, [small], "open")
        team.apply(small)
        team.settle()
        team.given("YuniKorn held the node", lambda: not team.running(small), 1)
    else:
        _must_say(team, [small], "start")
        team.must_run_as_gang(team.apply(small))


@scenario("yunikorn", "volcano")
def plan_names_what_a_lower_maximum_breaks(team):
    team.nodes(16)
    team.queue(limit={"cpu": 8})
    running = team.apply(_gang(team, "Job", 4, "running"))
    team.must_run_as_gang(running)
    large = team.apply(_gang(team, "Job", 4, "large", spec=_SUSPENDED, job={"backoffLimit": 0}))
    small = team.apply(_gang(team, "Job", 3, "small", spec=_SUSPENDED))
    if team.scheduler.name == "yunikorn":
        setting, effect = _with_leaves(team, lambda leaf: leaf | {"resources": {"max": {"vcore": 3}}}), "rejected"
    else:
        setting, effect = _volcano_queue(team, "main", capability={"cpu": "3"}), "never-fits"
    _must_break(team, setting, running=effect, large=effect)
    team.queue(limit={"cpu": 3})
    team.must_survive(team.pods(running))
    team.delete(running)
    team.label_namespace({"gangcheck.io/mode": "off"} if team.scheduler.name == "volcano" else {})
    team.resume(small)
    team.must_run_as_gang(small)
    team.delete(small)
    team.resume(large)
    team.must_wait(large)


@scenario("yunikorn")
def plan_names_what_a_removed_queue_moves(team):
    team.nodes(4)
    team.queue("other")
    train = team.apply(replace(_gang(team, "Job", 2, spec=_SUSPENDED), gang=WRITTEN))
    team.apply(_gang(team, "Job", 2, "elsewhere", queue="other", spec=_SUSPENDED))
    _must_break(team, _with_leaves(team, lambda leaf: leaf["name"] == "other" and leaf), train="moved")
    team.scheduler.forget(team.name)
    team.queue("other")
    team.settle()
    team.resume(train)
    team.must_run_as_gang(train)
    address = "http://127.0.0.1:9080/ws/v1/partition/default/queue/root.default/applications"
    with urllib.request.urlopen(address) as reply:
        landed = [each["applicationID"] for each in json.load(reply)]
    assert team.pods(train)[0].application in landed, landed


@scenario("yunikorn", each=("field", "guarantee"))
def plan_says_what_yunikorn_would_refuse(team, mistake):
    team.queue()
    over = {"resources": {"max": {"vcore": 1}, "guaranteed": {"vcore": 2}}}
    setting = _with_leaves(team, lambda leaf: leaf | ({"maxApplications": 1} if mistake == "field" else over))
    assert ask_plan(team, setting)["change"]["refused"]
    reply = team.plane.patch(setting, {"data": setting["data"]}, dry=True)
    assert "yunikorn" in reply.message, reply.message


@scenario("volcano")
def plan_names_what_another_queues_guarantee_breaks(team):
    device = f"example.com/{team.name}"
    team.node(**{device: 6})
    team.queue("other")
    large = team.apply(_gang(team, "Job", 4, "large", requests={device: "1"}, spec=_SUSPENDED))
    team.apply(_gang(team, "Job", 2, "small", requests={device: "1"}, spec=_SUSPENDED))
    kept = {"guarantee": {"resource": {device: "3"}}, "deserved": {device: "3"}}
    _must_break(team, _volcano_queue(team, "other", **kept), large="never-fits")
    team.queue("other", **kept)
    team.resume(large)
    team.must_wait(large)
    team.queue("other")
    team.must_run_as_gang(large)


@scenario("volcano")
def plan_sees_a_gang_start_under_a_raised_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 3})
    team.occupy(queue="main", cpu=2)
    train = team.apply(_gang(team, "Job", 3))
    team.must_wait(train)
    _must_say(team, [train], "wait")
    _must_say(team, [train], "start", settings=[_volcano_queue(team, "main", capability={"cpu": "5"})])
    team.queue(limit={"cpu": 5})
    team.must_run_as_gang(train)
