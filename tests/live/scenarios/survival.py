"""What gangcheck does for a gang after admitting it: attempts, lasting placeholders, and a restart of YuniKorn."""

from tests.live.fields import GATED
from tests.live.outcomes import SCHEDULER_OUTAGE
from tests.live.scenarios.lives import BACKOFF, must_start_whole, runs_then_loses_room, short_of_room
from tests.live.scenarios.outages import must_survive_a_late_restart
from tests.live.scenarios.registry import scenario, why_must_say
from tests.live.workloads import WRITTEN
from tests.support.tools import paused

_HUNG_REPLICAS = "hung-replicas"  # a batch of its own, since it would slow every other case


def _ids(team, workload):
    return {pod.application for pod in team.pods(workload)}


@scenario("yunikorn", each=("JobSet", "MPIJob"))
def resumed_workload_is_a_gang_again(team, kind):
    train, etl = runs_then_loses_room(team, kind)
    team.suspend(train)
    team.given("the neighbour took the room", lambda: team.runs_whole(etl))
    team.resume(train)
    must_start_whole(team, train, etl)


@scenario("yunikorn", each=("StatefulSet", "LeaderWorkerSet"))
def large_gang_times_out(team, kind):
    """Its first new pods come while YuniKorn is still failing the old ones."""
    team.nodes(25)
    etl = team.occupy(cpu=4)
    train = team.start(kind, 24, hard=25)
    team.given_reserving(train)
    team.given_timeout(train)
    team.settle()
    team.delete(etl)
    team.must_run(train, patience=BACKOFF)
    assert len(_ids(team, train)) == 1, f"its pods are split between {_ids(team, train)}"


@scenario("yunikorn", each=("StatefulSet", "JobSet", "MPIJob", "LeaderWorkerSet"))
def first_pod_of_a_workload_deleted_while_reserving(team, kind):
    train, etl = short_of_room(team, kind, hard=300)
    team.delete_pods(team.first_pod(train))
    team.settle()
    team.delete(etl)
    team.must_run_as_gang(train, patience=BACKOFF)


@scenario("yunikorn", each=("Job", "StatefulSet", "JobSet", "MPIJob"))
def all_pods_deleted_while_reserving(team, kind):
    train, etl = short_of_room(team, kind, hard=300)
    team.delete_pods(*team.pods(train))
    team.settle()
    team.delete(etl)
    team.must_run_as_gang(train, patience=BACKOFF)


@scenario("yunikorn", each=("Job", "StatefulSet"))
def later_pod_outlives_every_owner_of_the_placeholders(team, kind):
    train, etl = short_of_room(team, kind, hard=600)
    first, *others = team.pods(train)
    team.delete_pods(first)
    team.given("it was replaced", lambda: len(team.pods(train)) == 3, BACKOFF)
    team.delete_pods(*others)
    team.settle()
    team.delete(etl)
    team.must_run_as_gang(train, patience=BACKOFF)


@scenario("yunikorn")
def kept_placeholders_go_with_their_workload(team):
    train, _ = short_of_room(team, "StatefulSet", hard=600)
    for pod in team.pods(train):
        team.delete_pods(pod)
        team.given("it was replaced", lambda: len(team.pods(train)) == 3)
    team.settle()
    assert len(team.placeholders(train)) == 3, team.summary(train)
    team.remove(*train.objects(team.site))
    assert team.until(lambda: not team.placeholders(train), BACKOFF), team.summary(train)


@scenario("yunikorn")
def pod_of_a_third_revision(team):
    team.nodes(3)
    train = team.start("StatefulSet", spec={"updateStrategy": {"type": "OnDelete"}})
    team.must_run_as_gang(train)
    for release, pod in enumerate(team.pods(train)[:2]):
        team.change(train, template={"metadata": {"annotations": {"example.com/release": str(release)}}})
        team.settle(2)
        team.delete_pods(pod)
        team.must_run(train)


@scenario("yunikorn")
def replacement_among_unready_pods_that_started_without_gangcheck(team):
    team.nodes(3)
    team.label_namespace({"gangcheck.io/mode": "off"})
    team.settle(2)
    team.must_run(train := team.start())
    team.label_namespace({"gangcheck.io/mode": "enforce"})
    for pod in team.pods(train):
        team.plane.set_status(pod.obj, {"conditions": [{"type": "Ready", "status": "False"}]})
    team.exit(team.pods(train)[0], code=1)
    team.must_run(train, patience=BACKOFF)


@scenario("yunikorn")
def why_answers_without_the_first_pod(team):
    train, etl = short_of_room(team, "StatefulSet", hard=300)
    team.delete_pods(team.first_pod(train))
    team.settle()
    why_must_say(team, train, "nodes-full")
    team.delete(etl)
    team.must_run_as_gang(train)
    why_must_say(team, train)


@scenario("yunikorn", each=("Job", "JobSet", "MPIJob"))
def suspended_workload_holds_no_room(team, kind):
    train, etl = short_of_room(team, kind, hard=300)
    team.suspend(train)
    assert team.until(lambda: not team.placeholders(train)), team.summary(train)
    team.resume(train)
    must_start_whole(team, train, etl)


@scenario("yunikorn")
def job_resumed_smaller(team):
    team.nodes(4)
    team.given_reserving(train := team.start(size=6))
    team.suspend(train)
    team.change(train, parallelism=3)
    team.resume(train)
    team.must_run(train, count=3)


@scenario("yunikorn")
def template_corrected_and_pods_deleted(team):
    team.nodes(4)
    team.given_reserving(train := team.start("StatefulSet", requests={"cpu": "2"}))
    old, template = team.pods(train), train.objects(team.site)[-1]["spec"]["template"]
    template["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "1"}}
    team.change(train, template=template, updateStrategy={"type": "OnDelete", "rollingUpdate": None})
    team.delete_pods(*old)
    team.must_run(train)


@scenario("yunikorn")
def adopted_pod_is_replaced(team):
    team.nodes(4)
    team.must_run(train := team.start("StatefulSet"))
    obj = train.objects(team.site)[-1]
    team.plane.send("DELETE", team.plane.path(obj), {"propagationPolicy": "Orphan"})
    team.given("the StatefulSet was gone", lambda: team.plane.get(obj)["kind"] == "Status", 20)
    team.create(obj)
    team.given("its pods were adopted", lambda: team.plane.get(obj)["status"].get("readyReplicas") == train.pods)
    team.delete_pods(team.pods(train)[0])
    team.must_run(train)


@scenario("yunikorn", each=("Job", "StatefulSet", "JobSet", "MPIJob", "LeaderWorkerSet"))
def placeholders_go_with_their_workload(team, kind):
    train, _ = short_of_room(team, kind, hard=300)
    team.delete(train)
    assert team.until(lambda: not team.placeholders(train)), team.summary(train)


@scenario("yunikorn")
def further_pods_wait_with_a_warning(team):
    team.nodes(8)
    team.queue(limit={"cpu": 4})
    train = team.start(job={"completions": 20})
    team.must_run_as_gang(train)
    reply = team.plane.patch(train.objects(team.site)[-1], {"spec": {"parallelism": 6}})
    assert reply.ok, reply.message
    assert any("queue-rejects-gang" in each for each in reply.warnings), reply.warnings
    team.must_run(train, count=4)
    team.settle()
    assert (len(team.running(train)), len(team.pods(train)), len(_ids(team, train))) == (4, 6, 1), team.summary(train)


@scenario("yunikorn", batch=SCHEDULER_OUTAGE, each=("Pod", "StatefulSet", "LeaderWorkerSet"))
def restart_is_told_of(team, kind):
    """Pods with no controller stand for a Spark driver."""
    team.nodes(4)
    train = team.start(kind, hard=20, **({"gang": WRITTEN} if kind == "Pod" else {}))
    must_survive_a_late_restart(team, train)
    assert any(each.get("reason") == "PlaceholderRefused" for each in team.events()), "no Event says what happened"


@scenario("yunikorn", batch=SCHEDULER_OUTAGE)
def restart_under_a_soft_gang_older_than_its_timeout(team):
    team.nodes(4)
    train = team.start(soft=20)
    must_survive_a_late_restart(team, train)


@scenario("yunikorn", batch=_HUNG_REPLICAS)
def hard_gang_starts_while_gangcheck_hangs(team):
    """Each placeholder waits 2 s. With 5 s for each webhook, this gang timed out."""
    team.nodes(4)
    train = team.start(size=4, gang=WRITTEN, pod=GATED, hard=30, job={"backoffLimit": 0})
    team.given("its pods existed", lambda: len(team.pods(train)) == 4)
    with paused(*(-each.process.pid for each in team.cluster.installation.balancer.replicas)):
        team.ungate(train)
        team.must_run_as_gang(train)
