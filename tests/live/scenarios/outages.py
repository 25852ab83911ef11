"""Admitted work survives a restart of the scheduler, and an outage of gangcheck."""

from tests.live.fields import GATED
from tests.live.outcomes import GANGCHECK_OUTAGE, SCHEDULER_OUTAGE
from tests.live.scenarios.lives import BACKOFF
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import AUTO, WRITTEN

_GANG = {"auto": AUTO, "written": WRITTEN, "control": None}


def must_survive_a_late_restart(team, workload):
    timeout = workload.hard or workload.soft
    team.must_run(workload)
    pods = team.running(workload)
    team.settle(timeout)
    with team.outage():
        pass
    team.must_survive(pods, timeout + 5)


@scenario("yunikorn", batch=SCHEDULER_OUTAGE, each=_GANG)
def restart_under_a_hard_gang_older_than_its_timeout(team, gang):
    """There is room for one new placeholder, which starts the timeout."""
    team.nodes(4)
    train = team.start(gang=_GANG[gang], hard=40, job={"backoffLimit": 0})
    must_survive_a_late_restart(team, train)


@scenario("yunikorn", "volcano", "coscheduling", batch=SCHEDULER_OUTAGE)
def restart_under_a_running_gang(team):
    team.nodes(3)
    train = team.start(gang=WRITTEN)
    team.must_run_as_gang(train)
    pods = team.running(train)
    with team.outage():
        pass
    team.must_survive(pods)
    why_must_say(team, train)


@scenario("yunikorn", batch=SCHEDULER_OUTAGE)
def pod_is_replaced_after_a_restart(team):
    team.nodes(3)
    train = team.start("StatefulSet", hard=900)
    team.must_run_as_gang(train)
    with team.outage():
        pass
    team.settle()
    team.delete_pods(team.pods(train)[-1])
    team.must_run(train)


@scenario("yunikorn", batch=SCHEDULER_OUTAGE)
def restart_while_reserving(team):
    team.nodes(4)
    etl = team.occupy(cpu=2)
    train = team.start(hard=900)
    team.given_reserving(train)
    with team.outage():
        pass
    team.must_wait(train)
    team.delete(etl)
    team.must_run(train)


@scenario("yunikorn", "volcano", "coscheduling", batch=SCHEDULER_OUTAGE)
def gang_arrives_while_the_scheduler_is_down(team):
    team.nodes(3)
    team.queue()
    with team.outage():
        train = team.start(gang=WRITTEN)
        team.must_wait(train)
    team.must_run_as_gang(train)


@scenario("yunikorn", batch=GANGCHECK_OUTAGE, each=("written", "control"))
def pod_is_replaced_without_gangcheck(team, gang):
    team.nodes(3)
    train = team.start(gang=_GANG[gang])
    team.must_run(train)
    with team.outage():
        team.exit(team.pods(train)[0], code=1)
        team.must_run(train, patience=BACKOFF)


@scenario("yunikorn", batch=GANGCHECK_OUTAGE, each=("Job", "StatefulSet"))
def automatic_replacement_waits_for_gangcheck(team, kind):
    """It cannot be told from the first pod of a new gang. The wait uses up none of a Job's retries."""
    team.nodes(3)
    train = team.start(kind, job={"backoffLimit": 1})
    team.must_run_as_gang(train)
    lost, *others = team.pods(train)
    with team.outage():
        team.exit(lost, code=1)
        team.given("it was refused", lambda: any(each.get("reason") == "FailedCreate" for each in team.events()))
        team.must_survive(others)
    team.must_run(train, patience=3 * BACKOFF)
    team.must_survive(others, 1)
    assert {pod.application for pod in team.pods(train)} == {lost.application}, "it did not join its gang"


@scenario("yunikorn", batch=GANGCHECK_OUTAGE)
def placeholders_are_made_without_gangcheck(team):
    team.nodes(3)
    train = team.start(pod=GATED)
    team.given("its pods existed", lambda: len(team.pods(train)) == 3)
    with team.outage():
        team.ungate(train)
        team.must_run_as_gang(train)


@scenario("yunikorn", "volcano", batch=GANGCHECK_OUTAGE)
def waiting_gang_starts_without_gangcheck(team):
    team.nodes(4)
    etl = team.occupy(cpu=2)
    train = team.start()
    team.must_wait(train)
    with team.outage():
        team.delete(etl)
        team.must_run_as_gang(train)


@scenario("yunikorn", batch=GANGCHECK_OUTAGE)
def written_gang_is_resumed_without_gangcheck(team):
    team.nodes(3)
    train = team.start(gang=WRITTEN, job={"suspend": True})
    with team.outage():
        team.resume(train)
        team.must_run_as_gang(train)


@scenario("yunikorn", "volcano", batch=GANGCHECK_OUTAGE)
def plain_work_starts_without_gangcheck(team):
    team.nodes(3)
    with team.outage():
        team.must_run(team.start(gang=None))
