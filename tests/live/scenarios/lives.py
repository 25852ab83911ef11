"""What happens to a gang on YuniKorn while it reserves, after a timeout, and when it runs again."""

from tests.live.fields import GATED, TAINT, TOLERANT
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import AUTO

# A Job waits 10 s before it replaces a pod, and twice as long after each further failure.
BACKOFF = 50
_GANG = {"auto": AUTO, "control": None}


def short_of_room(team, *arguments, **fields):
    team.nodes(4)
    etl = team.occupy(cpu=2)
    workload = team.start(*arguments, **fields)
    if workload.gang:
        team.given_reserving(workload)
    else:
        team.given("two pods ran", lambda: len(team.running(workload)) == 2)
    return workload, etl


@scenario("yunikorn", each=("hard", "soft"))
def first_pod_deleted_while_reserving(team, style):
    train, etl = short_of_room(team, **{style: 300})
    team.delete_pods(team.first_pod(train))
    team.settle()
    team.delete(etl)
    team.must_run(train, patience=BACKOFF)


@scenario("yunikorn")
def other_pod_deleted_while_reserving(team):
    train, etl = short_of_room(team, hard=300)
    team.delete_pods(next(pod for pod in team.pods(train) if pod.name != team.first_pod(train).name))
    team.delete(etl)
    team.must_run(train, patience=BACKOFF)


@scenario("yunikorn", each=_GANG)
def suspended_and_resumed_while_short_of_room(team, gang):
    train, etl = short_of_room(team, gang=_GANG[gang], hard=300)
    team.suspend(train)
    team.resume(train)
    team.settle()
    team.delete(etl)
    team.must_run(train)


@scenario("yunikorn")
def scaled_down_while_reserving(team):
    """Which pod the Job deletes is chance, so only one is kept."""
    train, etl = short_of_room(team, size=4, hard=600)
    team.change(train, parallelism=1)
    team.settle()
    team.delete(etl)
    team.must_run(train, count=1)


@scenario("yunikorn")
def template_changed_while_reserving(team):
    train, etl = short_of_room(team, "StatefulSet", hard=300)
    team.roll(train)
    team.delete(etl)
    team.must_run(train)


@scenario("yunikorn")
def placeholder_evicted(team):
    train, etl = short_of_room(team, hard=600)
    team.delete_pods(team.reserved(train)[0])
    team.delete(etl)
    why_must_say(team, train, "placeholders-lost")


@scenario("yunikorn", each=("Job", "StatefulSet", "LeaderWorkerSet", "JobSet"))
def hard_timeout_then_room(team, kind):
    """A Job counts its backoff from the creation of a pod that never ran, so after this long it retries at once."""
    retries = {"JobSet": {"failurePolicy": {"maxRestarts": 20}}, "Job": {"backoffLimit": 20}}
    train, etl = short_of_room(team, kind, hard=50, spec=retries.get(kind, {}))
    team.given_timeout(train)
    team.settle()
    team.delete(etl)
    team.must_run(train, patience=BACKOFF)


@scenario("yunikorn")
def launcher_runs_alone_after_a_hard_timeout(team):
    """mpi-operator does not make failed workers again."""
    train, etl = short_of_room(team, "MPIJob", hard=20)
    team.given_timeout(train)
    team.delete(etl)
    team.settle(15)
    why_must_say(team, train, "timed-out")


@scenario("yunikorn")
def soft_timeout(team):
    train, etl = short_of_room(team, soft=20)
    team.must_run(train, count=2, patience=40)
    why_must_say(team, train, "timed-out")
    team.delete(etl)
    team.must_run(train)


@scenario("yunikorn")
def hard_gang_gated_longer_than_its_timeout(team):
    team.nodes(3)
    train = team.start(pod=GATED, hard=20, spec={"backoffLimit": 0})
    team.settle(25)
    team.ungate(train)
    team.must_run_as_gang(train)


@scenario("yunikorn")
def soft_gang_gated_longer_than_its_timeout(team):
    team.nodes(4)
    etl = team.occupy(cpu=2)
    train = team.start(pod=GATED, soft=60)
    team.settle(62)
    team.ungate(train)
    team.must_wait(train)
    team.delete(etl)
    team.must_run_as_gang(train)


def runs_then_loses_room(team, *arguments, **fields):
    """A neighbour waits for room, and takes it as soon as the gang's pods end."""
    team.nodes(4)
    workload = team.start(*arguments, hard=300, **fields)
    team.must_run_as_gang(workload)
    etl = team.occupy(cpu=2, waits=True)
    team.settle(2)
    return workload, etl


def must_start_whole(team, workload, etl):
    team.given("the neighbour took the room", lambda: team.runs_whole(etl))
    team.must_wait(workload, 12)
    team.delete(etl)
    team.must_run(workload, patience=BACKOFF)


@scenario("yunikorn")
def resumed_job_is_a_gang_again(team):
    train, etl = runs_then_loses_room(team)
    team.suspend(train)
    team.given("the neighbour took the room", lambda: team.runs_whole(etl))
    team.resume(train)
    must_start_whole(team, train, etl)


@scenario("yunikorn")
def job_deleted_and_applied_again(team):
    train, etl = runs_then_loses_room(team)
    team.delete(train)
    team.given("the neighbour took the room", lambda: team.runs_whole(etl))
    must_start_whole(team, team.apply(train), etl)


@scenario("yunikorn")
def all_pods_of_a_stateful_set_deleted(team):
    train, etl = runs_then_loses_room(team, "StatefulSet")
    team.delete_pods(*team.pods(train))
    must_start_whole(team, train, etl)


@scenario("yunikorn")
def restarted_group_is_a_gang_again(team):
    train, etl = runs_then_loses_room(team, "LeaderWorkerSet", 4)
    team.delete_pods(team.pods(train)[-1])
    must_start_whole(team, train, etl)


@scenario("yunikorn")
def restarted_job_set_is_a_gang_again(team):
    team.nodes(3)
    train = team.start("JobSet", job={"backoffLimit": 0}, spec={"failurePolicy": {"maxRestarts": 3}})
    team.must_run_as_gang(train)
    old = team.pods(train)
    team.exit(old[0], code=1)
    team.given("it restarted", lambda: not {pod.name for pod in old} & {pod.name for pod in team.pods(train)})
    team.must_run_as_gang(train)


@scenario("yunikorn", each=("Job", "StatefulSet", "MPIJob"))
def running_pod_is_replaced(team, kind):
    team.nodes(3)
    train = team.start(kind, hard=300)
    team.must_run_as_gang(train)
    team.delete_pods(next(pod for pod in team.pods(train) if "launcher" not in pod.name))
    team.must_run(train, patience=BACKOFF)
    why_must_say(team, train)


@scenario("yunikorn")
def more_completions_than_parallelism(team):
    team.nodes(2)
    train = team.start(size=2, spec={"completions": 4})
    team.must_run_as_gang(train)
    team.exit(*team.pods(train), code=0)
    team.must_run(train)


@scenario("yunikorn")
def rolling_update(team):
    team.nodes(3)
    train = team.start("StatefulSet")
    team.must_run_as_gang(train)
    team.roll(train)
    team.must_run(train)


@scenario("yunikorn")
def gangs_in_two_queues_deadlock(team):
    team.nodes(3)
    kept_for_the_rival = team.node(cpu=3, taints=[TAINT])
    team.given_reserving(train := team.start(size=4, hard=600))
    team.given_reserving(team.start(size=4, name="rival", queue="other", hard=600, pod=TOLERANT))
    team.restore(kept_for_the_rival)
    why_must_say(team, train, "deadlock")
