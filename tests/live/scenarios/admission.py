"""gangcheck refuses what cannot work, and never what is already running."""

from tests.live.scenarios.lives import BACKOFF
from tests.live.scenarios.registry import must_be_denied, scenario, why_must_say
from tests.live.workloads import WRITTEN


@scenario("yunikorn", "volcano")
def gang_over_its_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 2})
    must_be_denied("queue-rejects-gang", team.start, "VolcanoJob" if team.scheduler.name == "volcano" else "Job")


@scenario("yunikorn", "volcano")
def gang_that_fills_its_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 3})
    team.must_run_as_gang(team.start())


@scenario("yunikorn", each=("Job", "StatefulSet"))
def scaled_past_its_queue_while_it_runs(team, kind):
    """YuniKorn reserves nothing for the further pods, and runs those that fit."""
    team.nodes(8)
    team.queue(limit={"cpu": 4})
    train = team.start(kind, job={"completions": 20})
    team.must_run_as_gang(train)
    team.change(train, **{"parallelism" if kind == "Job" else "replicas": 6})
    team.must_run(train, count=4)


@scenario("yunikorn")
def queue_shrinks_under_a_running_gang(team):
    team.nodes(8)
    train = team.start("StatefulSet", 4)
    team.must_run_as_gang(train)
    team.queue(limit={"cpu": 3})
    team.delete_pods(*team.pods(train)[:2])
    team.must_run(train, count=3)


@scenario("yunikorn")
def limit_range_added_under_a_running_gang(team):
    team.nodes(8)
    train = team.start(gang=WRITTEN, group={"minResource": {"cpu": "2"}})
    team.must_run_as_gang(train)
    team.limit_range(max={"cpu": "1"})
    team.exit(team.pods(train)[0], code=1)
    team.must_run(train, patience=BACKOFF)


@scenario("yunikorn")
def quota_of_twice_the_ask(team):
    team.nodes(3)
    team.quota(**{"requests.cpu": 6})
    team.must_run_as_gang(team.start(hard=300))


@scenario("yunikorn")
def quota_under_twice_the_ask(team):
    team.nodes(8)
    team.quota(**{"requests.cpu": 5})
    must_be_denied("exceeds-quota", team.start)


@scenario("yunikorn")
def quota_with_no_room_for_a_written_gangs_placeholders(team):
    team.nodes(8)
    team.quota(**{"requests.cpu": 3})
    train = team.start(gang=WRITTEN, hard=300)
    team.given("the gang was dropped", lambda: team.running(train))
    why_must_say(team, train, "exceeds-quota")


@scenario("yunikorn", each=("Job", "StatefulSet"))
def quota_that_others_have_used_in_part(team, kind):
    """The quota would refuse the last placeholder while the others wait for a node, which hangs the pods for ever."""
    team.nodes(30)
    team.quota(pods=60)
    etl = team.occupy(cpu=30)
    train = team.start(kind, 30)
    assert team.until(lambda: any(each.get("reason") == "ExceedsQuota" for each in team.events())), "no Event tells"
    team.given("gangcheck answered for the first placeholder in time", lambda: not team.placeholder_history(train), 1)
    team.delete(etl)
    team.must_run(train)


@scenario("yunikorn")
def jobs_of_a_cron_job_are_denied(team):
    team.nodes(8)
    nightly = team.start("CronJob", spec={"suspend": True})
    team.queue(limit={"cpu": 2})
    team.resume(nightly)
    team.given("its Job or pods were denied", team.denied_to_controllers)
    why_must_say(team, nightly, "pods-refused", "queue-rejects-gang")
