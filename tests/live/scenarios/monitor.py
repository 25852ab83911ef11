"""What only the monitor does. Wherever another case asks `why`, the monitor must agree with the answer."""

from tests.live.monitor import reports
from tests.live.scenarios.lives import soft_timeout
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import Workload


@scenario("yunikorn")
def monitor_remembers_a_loss(team):
    soft_timeout(team)
    train = Workload(soft=20)
    team.settle()
    team.plane.send("DELETE", team.plane.collection("v1", "Event", team.name))  # as their hour would
    assert team.until(lambda: any(each.is_lasting for each in reports(team)), 30), "its Event did not come back"
    why_must_say(team, train, "timed-out")
    team.delete(train)
    team.settle(35)  # until YuniKorn has forgotten the application
    team.must_run_as_gang(team.apply(train))
    why_must_say(team, train)


def _tells_the_author(team, kind):
    team.nodes(4)
    team.occupy(cpu=2)
    train = team.start(kind)
    team.must_wait(train)
    why_must_say(team, train, "nodes-full")
    described = team.plane.kubectl("describe", train.objects(team.site)[-1]["kind"], train.name, "-n", team.name).stdout
    assert "GangWaiting" in described, described


@scenario("yunikorn", each=("CronJob", "JobSet", "LeaderWorkerSet"))
def monitor_tells_the_author(team, kind):
    _tells_the_author(team, kind)


@scenario("volcano", "coscheduling", each=("MPIJob",))
def monitor_tells_the_author_and_not_the_pod_group(team, kind):
    _tells_the_author(team, kind)
