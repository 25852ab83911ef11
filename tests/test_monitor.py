"""What the monitor makes of a snapshot, and what `why` makes of its Events. Time is only a number here."""

import json

import pytest

from tests.support.fronts import cli
from tests.support.objects import job, merged, pod_group
from tests.support.played import at, born, bystander, config, event, node, owned, pods, reserving
from tests.support.stuck import LINES, judged
from webhook.cluster.extracts import parse_time
from webhook.cluster.store import ObjectStore
from webhook.core.model.context import Context
from webhook.diagnosis import diagnose as diagnosing
from webhook.diagnosis.causes.reports import CURRENT_SECONDS, RENEWAL_SECONDS
from webhook.diagnosis.snapshot.kinds import WATCHED_KINDS
from webhook.diagnosis.snapshot.objects import NODES, OTHER_PODS, resource_name
from webhook.monitor.announcer import Announcer
from webhook.monitor.survey import survey
from webhook.monitor.tally import tally
from webhook.monitor.writer import EventWriter

EPOCH = parse_time(at(0))
GRACE = 60


def with_uid(obj):
    metadata = obj["metadata"]
    owners = [{"uid": f"uid-{each['name']}"} | each for each in metadata.get("ownerReferences", ())]
    return obj | {"metadata": {"uid": f"uid-{metadata['name']}"} | metadata | {"ownerReferences": owners}}


class Cluster:
    """A store, and a monitor whose Events land in it."""

    def __init__(self, *objects):
        self.store, self.announcer, self.events = ObjectStore(None, "yunikorn"), Announcer(GRACE), {}
        self.put(*objects)

    def put(self, *objects):
        for each in objects:
            self.store.put(with_uid(each))

    def remove(self, *objects):
        for each in objects:
            self.store.remove(with_uid(each))

    def snapshot(self, seconds, *unseen):
        listed, lacking = frozenset(WATCHED_KINDS), dict.fromkeys(unseen, "no")
        return self.store.snapshot(Context(), EPOCH + seconds, listed, lacking)

    def round(self, seconds, *broken):
        """The causes and counts of the Events that were written."""
        snapshot = self.snapshot(seconds, *broken)
        self.survey = survey(self.announcer.with_memory(snapshot))
        due = self.announcer.due(self.survey, snapshot, set(broken))
        for written, count in due:
            own = {"apiVersion": "v1", "kind": "Event", "count": count}
            stored = merged(written | own, {"metadata": {"namespace": written["involvedObject"]["namespace"]}})
            self.events[written["metadata"]["name"]] = stored
            self.put(stored)
        return [(written["metadata"]["annotations"]["gangcheck.io/cause"], count) for written, count in due]

    def announced(self):
        self.round(100)
        self.round(100 + GRACE)
        return list(self.events.values())


def waiting(**options):
    return reserving(job(**options), None, None, None)


def full():
    return [node(cpu="2"), *bystander("confidential", *"nn", namespace="rival"), *bystander("etl", "n")]


CORDONED = node(cpu="2", spec={"unschedulable": True})
RUNNING = [born(job()), *pods(job(), *"nnn")]
GAVE_UP = event(RUNNING[1], "GangScheduling", action="GangSchedulingFailed")


def test_an_event_comes_after_the_grace_and_is_renewed():
    cluster = Cluster(*full(), *waiting())
    assert [cluster.round(seconds) for seconds in (100, 159, 160, 161)] == [[], [], [("nodes-full", 1)], []]
    assert cluster.round(159 + RENEWAL_SECONDS) == []
    assert cluster.round(160 + RENEWAL_SECONDS) == [("nodes-full", 2)]


def test_each_change_of_cause_has_its_own_grace_and_makes_its_event_the_newest():
    cluster = Cluster(*full(), *waiting())
    cluster.announced()
    cluster.put(CORDONED)
    assert [cluster.round(seconds) for seconds in (170, 229, 230)] == [[], [], [("nodes-unavailable", 1)]]
    cluster.put(*full())
    assert [cluster.round(seconds) for seconds in (240, 299, 300)] == [[], [], [("nodes-full", 2)]]


def test_a_cause_that_never_holds_for_long_still_gets_an_event():
    cluster, written = Cluster(*full(), *waiting()), []
    for number in range(20):
        cluster.put(CORDONED if number % 2 else node(cpu="2"))
        written += cluster.round(100 + 30 * number)
    assert len(written) == 1


def test_a_second_monitor_names_its_event_alike_and_a_restarted_one_writes_none():
    first, second = Cluster(*full(), *waiting()), Cluster(*waiting(), *full())
    assert first.announced() == second.announced()
    first.announcer = Announcer(GRACE)
    assert first.round(170) == first.round(170 + GRACE) == []


def test_a_broken_watch_gives_no_event_that_says_unknown():
    cluster = Cluster(*full(), *waiting())
    cluster.announced()
    cluster.store.remove_all(("", "Node"))
    assert cluster.round(170, NODES) == cluster.round(900, NODES) == []
    assert list(tally(cluster.survey).gangs) == [("ml", "yunikorn", "", "waiting", "unknown")]


def test_a_gang_whose_kind_is_not_watched_is_left_out():
    cluster = Cluster(*full(), *waiting()[1:])
    assert cluster.round(100, "jobs.batch") == cluster.round(900, "jobs.batch") == []
    assert (tally(cluster.survey).gangs, tally(cluster.survey).unreported) == ({}, 1)


def test_a_workload_does_not_seem_to_lack_pods_while_its_jobs_are_not_watched():
    spec = {"replicatedJobs": [{"name": "workers", "template": {"spec": job()["spec"]}}]}
    job_set = born(job(name="set") | {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": spec})
    cluster = Cluster(node(), job_set, *RUNNING[1:])
    assert cluster.round(100, "jobs.batch") == cluster.round(900, "jobs.batch") == []
    assert tally(cluster.survey).gangs == {}
    cluster.put(owned(RUNNING[0], job_set))
    cluster.round(910)
    assert list(tally(cluster.survey).gangs) == [("ml", "yunikorn", "", "running", "")]


def test_no_broken_watch_gives_a_recorded_gang_another_event():
    for line in LINES.values():
        whole = Cluster(*line["items"])
        now, whole.announcer = whole.store.newest - EPOCH, Announcer(0)
        whole.round(now)
        for kind in whole.store.kinds.intersection(WATCHED_KINDS) - {("", "Pod"), ("", "Event")}:
            cluster = Cluster(*line["items"])
            cluster.store.remove_all(kind)
            cluster.announcer = Announcer(0)
            cluster.round(now, resource_name(*kind))
            assert cluster.events.keys() <= whole.events.keys(), (line["name"], kind)


def test_one_gang_that_cannot_be_diagnosed_hides_no_other(monkeypatch):
    diagnose_run = diagnosing.diagnose_run

    def faulty(run):
        if run.subject.namespace == "odd":
            raise KeyError("a bug")
        return diagnose_run(run)

    monkeypatch.setattr(diagnosing, "diagnose_run", faulty)
    cluster = Cluster(*full(), *waiting(), *waiting(namespace="odd", app="odd"))
    cluster.round(100)
    assert ([gang.subject.namespace for gang in cluster.survey.gangs], tally(cluster.survey).unreported) == (["ml"], 1)


def test_namespaces_take_turns():
    many = [born(pod_group(f"g{number}", "a")) for number in range(3)]
    written = Cluster(*many, born(pod_group("g", "b"))).announced()
    assert [each["metadata"]["namespace"] for each in written] == ["a", "b", "a", "a"]


def test_an_event_that_stays_due_is_tried_again_only_after_a_pause():
    cluster, outcomes = Cluster(*full(), *waiting()), []
    cluster.round(100)
    snapshot = cluster.snapshot(200)
    due = cluster.announcer.due(survey(snapshot), snapshot, set())

    class Refusing:
        def call(self, *_):
            raise OSError("refused")

    writer = EventWriter(Refusing(), outcomes.append, clock=lambda: now)
    for now in range(100):  # noqa: B007 (the clock reads it)
        writer.offer(due)
        if writer.pending:
            writer.write_next()
    assert outcomes == ["failed"] * 5  # at 0, 5, 15, 35 and 75


_TERMINATING = {"metadata": {"deletionTimestamp": at(10), "finalizers": ["confidential"]}}


@pytest.mark.parametrize(
    "objects",
    [
        [*full(), *waiting()],
        [node(), config(resources={"max": {"vcore": 2}}), *full()[1:], *waiting()],
        [node(), config(maxapplications=1), *full()[1:3], *waiting()],
        [node(cpu="2"), *(merged(each, _TERMINATING) for each in full()[1:3]), *waiting()],
        [*pods(job(name="confidential", namespace="rival"), *"nnn"), born(job()), *pods(job(), *"nnn", start=20)],
    ],
    ids=["nodes", "queue", "applications", "terminating", "application-id"],
)
def test_an_event_names_nothing_of_another_namespace_though_why_does(objects):
    cluster = Cluster(*objects)
    written = json.dumps([each for each in cluster.announced() if each["metadata"]["namespace"] == "ml"])
    assert "rival/confidential" in diagnosing.diagnose(cluster.snapshot(200), "ml")[0].message
    assert "another namespace's" in written
    assert "rival" not in written
    assert "confidential" not in written


def test_two_like_gangs_each_get_only_the_names_of_their_own_namespace():
    written = Cluster(*full(), *waiting(), *waiting(namespace="rival", app="other")).announced()
    said = {each["metadata"]["namespace"]: each["message"] for each in written}
    assert ("Job ml/etl" in said["ml"], "rival" in said["ml"]) == (True, False)
    assert ("Job rival/confidential" in said["rival"], "etl" in said["rival"]) == (True, False)


def test_every_recorded_gang_gets_the_answer_of_why_and_no_foreign_name():
    told = 0
    for line in LINES.values():
        cluster = Cluster(*line["items"])
        now = cluster.store.newest - EPOCH
        expected = diagnosing.diagnose(cluster.snapshot(now), None)
        cluster.announcer = Announcer(0)
        cluster.round(now)
        answers = [
            sorted((each.subject, each.status.state, each.status.cause and each.status.cause.type) for each in gangs)
            for gangs in (cluster.survey.gangs, expected)
        ]
        assert answers[0] == answers[1], line["name"]
        announced = {each["metadata"]["annotations"]["gangcheck.io/gang"] for each in cluster.events.values()}
        assert announced == {each.gang for each in expected if each.status.cause}, line["name"]
        namespaces = {ref.namespace for ref in cluster.store.pods}
        for each in cluster.events.values():
            told += 1
            assert not any(f" {name}/" in each["message"] for name in namespaces - {each["metadata"]["namespace"]})
    assert told >= sum(bool(line["cause"]) for line in LINES.values())


def test_the_event_is_on_the_topmost_owner_even_of_a_kind_that_is_not_read():
    workflow = {"apiVersion": "example.com/v1", "kind": "Workflow", "metadata": {"name": "nightly"}}
    [written] = Cluster(*full(), *waiting(), owned(born(job()), workflow)).announced()
    expected = {"apiVersion": "example.com/v1", "kind": "Workflow", "name": "nightly", "uid": "uid-nightly"}
    assert written["involvedObject"] == expected | {"namespace": "ml"}


def test_labels_take_no_value_from_a_workload():
    rule, root = {"name": "provided", "create": True}, {"name": "root", "submitacl": "*"}
    queues = {"partitions": [{"name": "default", "placementrules": [rule], "queues": [root]}]}
    settings = config() | {"data": {"queues.yaml": json.dumps(queues)}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml"}}
    objects = [settings, namespace, node(), born(pod_group(cpu="2", **{"example.com/made-up": "1"}))]
    objects[-1] = merged(objects[-1], {"spec": {"queue": "made-up"}, "status": {"phase": "Inqueue"}})
    for space, queue in (("ml", "root.ml"), ("b", "root.run-17")):
        labelled = {"spec": {"template": {"metadata": {"labels": {"queue": queue}}}}}
        objects += reserving(merged(job(namespace=space, app=space), labelled), "n", None, None)
    cluster = Cluster(*objects)
    cluster.round(100)
    numbers = tally(cluster.survey)
    places = {("ml", "yunikorn", "root.ml"), ("b", "yunikorn", "root"), ("ml", "volcano", "")}
    assert {key[:3] for key in numbers.gangs} == places
    assert numbers.oldest_waits == dict.fromkeys(places, 100)
    placeholder = {"cpu": 0.5, "memory": 2**30, "pods": 1}
    held = {("yunikorn", queue, name): each for queue in ("root", "root.ml") for name, each in placeholder.items()}
    assert numbers.idle == held | {("volcano", "", "cpu"): 2}


def test_a_gang_behind_a_gate_is_counted_but_does_not_set_the_oldest_wait():
    cluster = Cluster(born(job()), *pods(job(), None, None, None, spec={"schedulingGates": [{"name": "kueue"}]}))
    cluster.round(100)
    numbers = tally(cluster.survey)
    assert ([key[-1] for key in numbers.gangs], numbers.oldest_waits) == (["scheduling-gate"], {})


def state_of(cluster, seconds, *unseen):
    [gang] = diagnosing.diagnose(cluster.snapshot(seconds, *unseen), "ml")
    return gang.status.state, gang.status.cause and gang.status.cause.type.name


@pytest.fixture
def lost():
    """A gang whose loss only the monitor's Event still shows."""
    cluster = Cluster(node(), *RUNNING, GAVE_UP)
    cluster.announced()
    cluster.remove(GAVE_UP)
    return cluster


def test_a_loss_is_kept_through_restarts_while_its_pods_are_replaced_one_by_one(lost):
    for number in range(3):
        seconds = 4000 * (number + 1)
        lost.put(pods(job(), *"nnn", start=seconds)[number])
        lost.announcer = Announcer(GRACE)
        assert lost.round(seconds + 10) == [("timed-out", number + 2)]
    assert state_of(lost, 13000) == ("lost", "timed-out")


def test_a_loss_is_kept_through_a_break_that_outlasts_its_event(lost):
    lost.remove(*lost.events.values(), RUNNING[0])
    assert lost.round(5000, "jobs.batch") == []
    lost.put(RUNNING[0])
    assert lost.round(5010) + lost.round(5010 + GRACE) == [("timed-out", 1)]


@pytest.mark.parametrize(
    "later",
    [
        pods(job(), *"nnn", start=500),
        [merged(RUNNING[0], {"metadata": {"uid": "another"}})],
        [event(RUNNING[1], "GangScheduling", action="GangReservationComplete")],
    ],
    ids=["new pods", "a new Job", "a reservation"],
)
def test_a_loss_does_not_pass_to_another_run(lost, later):
    lost.put(*later)
    assert state_of(lost, 600) == ("running", None)
    assert lost.round(600) == lost.round(1000) == []


def test_a_member_that_waited_for_a_node_leaves_no_lasting_loss():
    whole = event(RUNNING[1], "GangScheduling", action="GangReservationComplete")
    cluster = Cluster(node(cpu="1"), *RUNNING, pods(job(), None, start=50)[0], whole)
    assert [each["reason"] for each in cluster.announced()] == ["GangLost"]
    cluster.remove(whole)
    cluster.put(pods(job(), "n", start=50)[0])
    assert state_of(cluster, 200) == ("running", None)


def test_a_dump_shows_the_loss_too(lost, tmp_path):
    state, cause, gang = judged(tmp_path, *map(with_uid, RUNNING), *lost.events.values())
    assert (state, cause, gang["reportedSecondsAgo"]) == ("lost", "timed-out", 0)


def seen_by_the_team(change=lambda written: written):
    [written] = Cluster(*full(), *waiting()).announced()
    return Cluster(*waiting(), change(written))


def test_why_takes_a_current_event_only_where_it_cannot_see():
    team = seen_by_the_team()
    assert state_of(team, 160 + CURRENT_SECONDS, NODES, OTHER_PODS) == ("waiting", "nodes-full")
    assert state_of(team, 161 + CURRENT_SECONDS, NODES, OTHER_PODS) == ("waiting", "unknown")
    team.put(node(), config())
    assert state_of(team, 200) == ("waiting", "unknown")


@pytest.mark.parametrize(
    "later",
    [reserving(job(), "n")[-1:], pods(job(), None, start=170), [merged(born(job()), {"metadata": {"uid": "another"}})]],
    ids=["a placeholder was bound", "a pod was created", "a new Job"],
)
def test_why_passes_over_an_event_that_is_out_of_date(later):
    team = seen_by_the_team()
    team.put(*later)
    assert state_of(team, 200, NODES, OTHER_PODS) == ("waiting", "unknown")


def test_an_event_that_is_out_of_date_is_brought_up_to_date():
    cluster = Cluster(*full(), *waiting())
    cluster.announced()
    cluster.put(*pods(job(), None, start=170))
    assert [cluster.round(seconds) for seconds in (180, 220)] == [[], [("nodes-full", 2)]]


@pytest.mark.parametrize("annotation", [{"cause": "made-up"}, {"pods-changed": "²"}, {"pods-changed": None}])
def test_why_passes_over_an_event_that_it_cannot_read(annotation):
    annotations = {f"gangcheck.io/{key}": value for key, value in annotation.items()}
    team = seen_by_the_team(lambda written: merged(written, {"metadata": {"annotations": annotations}}))
    assert state_of(team, 200, NODES, OTHER_PODS) == ("waiting", "unknown")


@pytest.mark.parametrize(
    "flag", ["--port=0", "--grace=-1", "--grace=nan", "--volcano-configmap=name", "--yunikorn-namespace=A/b"]
)
def test_a_bad_flag_is_refused(flag):
    outcome = cli("monitor", flag, "--kubeconfig", "missing")
    assert (outcome.code, "no cluster" in outcome.err) == (2, False)
