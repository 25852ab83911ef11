"""What is particular to Volcano, to coscheduling, and to the PodGroups that operators make."""

from tests.live.cluster.kubelet import NEVER_STOPS
from tests.live.fields import TAINT, spread
from tests.live.scenarios.registry import must_be_denied, scenario, why_must_say
from tests.live.workloads import WRITTEN, Workload

_LATE_LAUNCHER = {"launcherCreationPolicy": "WaitForWorkersReady"}


@scenario("volcano")
def negative_minimum_never_reaches_the_scheduler(team):
    """It would crash the scheduler under every other case, so this is a dry run."""
    team.queue()
    group, _ = Workload(gang=WRITTEN, group={"minResources": {"cpu": "-1"}}).objects(team.site)
    must_be_denied("negative-amount", team.send, team.plane.create, group, True)


@scenario("volcano", "coscheduling")
def minimum_counts_a_late_launcher(team):
    team.nodes(4)
    why_must_say(team, team.start("MPIJob", minimum=3, spec=_LATE_LAUNCHER), "unreachable-minimum")


@scenario("volcano", "coscheduling")
def minimum_leaves_out_a_late_launcher(team):
    team.nodes(4)
    team.must_run_as_gang(team.start("MPIJob", minimum=2, spec=_LATE_LAUNCHER))


@scenario("volcano")
def ordered_stateful_set_with_a_minimum(team):
    team.nodes(4)
    must_be_denied("unreachable-minimum", team.start, "StatefulSet", spec={"podManagementPolicy": "OrderedReady"})


@scenario("volcano")
def rolling_update_below_the_minimum(team):
    team.nodes(16)
    web = team.start("Deployment", 4, spec={"strategy": {"type": "RollingUpdate"}})
    team.must_run_as_gang(web)
    team.roll(web)
    why_must_say(team, web, "rollout-deadlock")


@scenario("volcano")
def pods_without_requests_start_in_part(team):
    team.node(pods=2)
    train = team.start("VolcanoJob", requests={})
    team.must_run(train, count=2)
    why_must_say(team, train, "ineffective-minimum")


@scenario("volcano")
def hard_spread_hangs_with_room(team):
    team.nodes(8, 8, zones="ab")
    train = team.start("VolcanoJob", 6, pod=spread("train"))
    team.given("it hung", lambda: team.pods(train) and not team.until(lambda: team.running(train), 6))
    why_must_say(team, train, "pod-constraint", "unreachable-minimum")


@scenario("volcano")
def gpu_nodes_are_tainted_and_busy(team):
    node = team.node(**{"nvidia.com/gpu": 4})
    team.occupy(**{"nvidia.com/gpu": 2})
    team.send(team.plane.patch, node, {"spec": {"taints": [TAINT]}})
    why_must_say(team, team.start("VolcanoJob", requests={"nvidia.com/gpu": "1"}), "no-node-fits")


@scenario("volcano")
def failed_job_holds_its_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 4})
    old = team.start(name="old", job={"backoffLimit": 0})
    team.must_run_as_gang(old)
    team.exit(team.pods(old)[0], code=1)
    team.settle()
    train = team.start("VolcanoJob")
    team.settle()
    team.given("it waited", lambda: not team.running(train))
    why_must_say(team, train, "queue-full")
    team.delete(old)
    team.must_run_as_gang(train)


@scenario("yunikorn", "volcano")
def terminating_pod_holds_the_room(team):
    team.nodes(4)
    etl = team.occupy(cpu=2, labels={NEVER_STOPS: "true"})
    team.delete(etl)
    why_must_say(team, team.start(), "nodes-full")


@scenario("yunikorn", "volcano")
def node_lost_under_a_running_gang(team):
    lost, _ = team.nodes(2, 2)
    train = team.start("StatefulSet", 4)
    team.must_run_as_gang(train)
    team.remove(lost)
    team.delete_pods(*(pod for pod in team.pods(train) if pod.node == lost["metadata"]["name"]))
    why_must_say(team, train, "no-node-fits")


@scenario("coscheduling")
def last_wave_is_below_the_minimum(team):
    team.nodes(4)
    train = team.start(gang=WRITTEN, job={"completions": 4})
    team.must_run_as_gang(train)
    team.exit(*team.pods(train), code=0)
    team.must_wait(train)
    why_must_say(team, train, "unreachable-minimum", "member-count")
