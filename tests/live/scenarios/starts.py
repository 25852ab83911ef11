"""Ordinary gangs start whole, or wait whole."""

from tests.live.fields import GATED, TAINT, TOLERANT, init_container
from tests.live.kinds import GANGS
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import AUTO, WRITTEN


def _waits_for_room(team, kind, gang):
    team.nodes(4)
    etl = team.occupy(cpu=2)
    train = team.start(kind, gang=gang)
    team.must_wait(train)
    why_must_say(team, train, "nodes-full")
    team.delete(etl)
    team.must_run_as_gang(train)
    why_must_say(team, train)


for _scheduler, _kinds in GANGS.items():

    @scenario(_scheduler, each=_kinds[AUTO])
    def waits_for_room(team, kind):
        _waits_for_room(team, kind, AUTO)

    @scenario(_scheduler, each=("Job", "Deployment", "JobSet"))
    def written_gang_waits_for_room(team, kind):
        _waits_for_room(team, kind, WRITTEN)


@scenario("yunikorn")
def job_of_forty(team):
    team.nodes(20, 20)
    team.must_run_as_gang(team.start(size=40))


@scenario("yunikorn")
def minimum_below_parallelism(team):
    team.nodes(3)
    team.must_run(team.start(size=5, minimum=3), count=3)


@scenario("yunikorn")
def scheduler_name_left_to_yunikorn(team):
    team.nodes(3)
    team.must_run_as_gang(team.start(pod={"schedulerName": None}))


@scenario("yunikorn")
def no_requests_and_a_long_dotted_name(team):
    team.nodes(1)
    team.must_run_as_gang(team.start(name="train.llama-3.1-70b.instruct.v2." + "x" * 25, requests={}))


@scenario("yunikorn")
def gpus_with_taints(team):
    team.node(taints=[TAINT], **{"nvidia.com/gpu": 8})
    team.must_run_as_gang(team.start(size=4, requests={"cpu": "1", "nvidia.com/gpu": "2"}, pod=TOLERANT))


@scenario("yunikorn", each=("init", "sidecar"))
def helper_container(team, role):
    team.nodes(9)
    train = team.start(pod=init_container("2", restartPolicy="Always" if role == "sidecar" else None), hard=300)
    team.must_run_as_gang(train)
    why_must_say(team, train)


@scenario("yunikorn")
def limit_range_defaults(team):
    team.nodes(3)
    team.limit_range(defaultRequest={"cpu": "1", "memory": "1Gi"})
    team.must_run_as_gang(team.start(requests={}))


@scenario("yunikorn")
def runtime_class_overhead(team):
    team.nodes(4)
    team.add("RuntimeClass", team.name, "node.k8s.io/v1", handler="kata", overhead={"podFixed": {"cpu": "250m"}})
    train = team.start(pod={"runtimeClassName": team.name})
    team.must_run_as_gang(train)
    why_must_say(team, train)


@scenario("yunikorn")
def priority_class(team):
    team.nodes(3)
    team.add("PriorityClass", team.name, "scheduling.k8s.io/v1", value=1000, preemptionPolicy="Never")
    team.must_run_as_gang(team.start(pod={"priorityClassName": team.name}))


@scenario("yunikorn")
def gated_then_released(team):
    team.nodes(3)
    train = team.start(pod=GATED)
    team.must_wait(train)
    team.ungate(train)
    team.must_run_as_gang(train)


@scenario("yunikorn")
def ordered_stateful_set(team):
    team.nodes(3)
    team.must_run_as_gang(team.start("StatefulSet", spec={"podManagementPolicy": "OrderedReady"}))


@scenario("yunikorn")
def leader_ready_first(team):
    team.nodes(3)
    team.must_run_as_gang(team.start("LeaderWorkerSet", spec={"startupPolicy": "LeaderReady"}))


@scenario("yunikorn")
def launcher_waits_for_workers(team):
    team.nodes(3)
    team.must_run_as_gang(team.start("MPIJob", spec={"launcherCreationPolicy": "WaitForWorkersReady"}))


@scenario("yunikorn")
def job_set_in_order(team):
    team.nodes(3)
    team.must_run_as_gang(team.start("JobSet", spec={"startupPolicy": {"startupPolicyOrder": "InOrder"}}))


@scenario("yunikorn", "volcano")
def two_gangs_take_turns(team):
    team.nodes(6)
    first = team.start(size=4, name="first")
    team.must_run_as_gang(first)
    second = team.start(size=4, name="second")
    team.must_wait(second)
    team.exit(*team.pods(first), code=0)
    team.must_run_as_gang(second)


@scenario("yunikorn")
def room_for_one_group_and_a_half(team):
    team.nodes(6)
    train = team.start("LeaderWorkerSet", 4, copies=2)
    team.must_run(train, count=4)
    team.settle()
    assert len(team.running(train)) == 4, team.summary(train)
