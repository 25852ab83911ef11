"""A pod that replaces another reserves only for the pods that are still to come."""

import json
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support import automatic as auto
from tests.support.automatic import Replica, id_of, outline, pod_of, replicated, template
from tests.support.fronts import admit, findings_in
from tests.support.objects import merged
from tests.test_live_applications import Cluster
from webhook.admission.live_applications import SeenPod
from webhook.cluster.api import ApiError
from webhook.cluster.owners import read_owner
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys
from webhook.server.owners import Owners

MPI = auto.training_job("MPIJob", "Launcher", "v2beta1")
WHOLE_JOB_SET = {"driver": 1, "workers": 4}


def reserved(owner, status, role="", *others, **run):
    result = Replica(owner | {"status": status}, *others).mutate(pod_of(owner, role, **run))
    assert findings_in(admit(result)) == []
    assert id_of(result) == id_of(Replica(owner).mutate(pod_of(owner, role, **run)))
    return {name: members for name, (members, _) in outline(result).items()}


def jobs(**by_role):
    return {"replicatedJobsStatus": [{"name": name} | counts for name, counts in by_role.items()]}


@pytest.mark.parametrize(
    ("status", "members"),
    [
        ({"active": 7, "ready": 7}, 1),
        ({"active": 5, "ready": 1}, 3),
        ({"active": 8, "ready": 8}, 1),  # the loss is not counted yet
        ({"active": 3, "ready": 0}, 8),  # a normal start
        ({"active": 8}, 8),  # a Hard gang has just timed out
    ],
)
def test_a_job(status, members):
    assert reserved(auto.job(parallelism=8), status) == {"workers": members}


@pytest.mark.parametrize(
    ("revisions", "current", "updated", "ready", "own", "members"),
    [
        ("aa", 4, 4, 4, "a", 1),
        ("aa", 3, 3, 1, "a", 2),
        ("aa", 3, 3, 0, "a", 5),  # a normal start
        ("aa", 0, 0, 4, "a", 5),  # all were deleted, and still terminate
        ("ab", 2, 2, 4, "a", 1),  # held at a partition
        ("ab", 2, 2, 4, "b", 1),
        ("ab", 2, 2, 2, "b", 3),  # only the older pods run
        ("ab", 0, 4, 4, "c", 1),  # the status does not know the newest revision yet
        ("aa", 4, 4, 4, "b", 1),
        ("ab", 0, 2, 0, "a", 3),
    ],
)
def test_a_stateful_set(revisions, current, updated, ready, own, members):
    status = dict(zip(("currentRevision", "updateRevision"), revisions, strict=True))
    status |= {"currentReplicas": current, "updatedReplicas": updated, "readyReplicas": ready}
    assert reserved(auto.stateful_set(5), status, revision=own) == {"workers": members}


@pytest.mark.parametrize(("update", "own", "members"), [("b", "a", 3), ("b", "b", 2), ("a", "a", 5)])
def test_a_partition_shares_the_pods_out_when_all_come_anew(update, own, members):
    owner = merged(auto.stateful_set(5), {"spec": {"updateStrategy": {"rollingUpdate": {"partition": 3}}}})
    assert reserved(owner, {"currentRevision": "a", "updateRevision": update}, revision=own) == {"workers": members}


@pytest.mark.parametrize(
    ("owner", "role", "counts", "members"),
    [
        (auto.training_job(), "Worker", {"Master": {"active": 1}, "Worker": {"active": 2}}, {"worker": 2}),
        (auto.training_job("TFJob"), "Worker", {"Master": {"succeeded": 1}, "Worker": {"succeeded": 3}}, {"worker": 1}),
        (auto.training_job(), "Worker", {"Master": {}, "Worker": {"failed": 4}}, {"master": 1, "worker": 4}),
        (MPI, "Launcher", {"Launcher": {"failed": 1}, "Worker": {"succeeded": 4}}, {"launcher": 1}),
        (MPI, "Launcher", {"Worker": {"active": 4}}, {"launcher": 1}),
    ],
)
def test_a_kubeflow_job(owner, role, counts, members):
    assert reserved(owner, {"replicaStatuses": counts}, role) == members


def test_a_resumed_kubeflow_job_makes_all_its_pods_anew():
    status = {"replicaStatuses": {"Worker": {"succeeded": 3}}, "conditions": [{"type": "Suspended", "status": "True"}]}
    assert reserved(auto.training_job(), status, "Worker") == {"master": 1, "worker": 4}


@pytest.mark.parametrize(
    ("status", "of_job", "members"),
    [
        (jobs(driver={"succeeded": 1}, workers={"succeeded": 1}), {}, {"workers": 2}),
        (jobs(driver={"succeeded": 1}, workers={"succeeded": 1}), {"succeeded": 1}, {"workers": 1}),
        (jobs(driver={"active": 1}, workers={"active": 2}), {"active": 1, "ready": 1}, {"workers": 1}),
        (jobs(driver={"active": 1, "ready": 1}, workers={"active": 1, "ready": 1}), {}, {"workers": 2}),
        (jobs(driver={"active": 1}, workers={"active": 2}), {"active": 1}, WHOLE_JOB_SET),  # a normal start
    ],
)
def test_a_job_set(status, of_job, members):
    owner = auto.job_set()
    child = merged(auto.child_job(owner, "workers"), {"spec": {"completions": 2}, "status": of_job})
    assert reserved(owner, status, "workers", child) == members


@pytest.mark.parametrize(
    ("restarts", "workers", "members"),
    [(0, {}, WHOLE_JOB_SET), (1, {"failed": 1}, WHOLE_JOB_SET), (1, {}, {"workers": 4})],
)
def test_a_restart_takes_no_counts_from_the_attempt_before(restarts, workers, members):
    status = jobs(driver={"succeeded": 1}, workers=workers) | {"restarts": restarts}
    assert reserved(auto.job_set(), status, "workers", attempt=1) == members


def test_a_job_of_no_pods_does_not_show_that_the_gang_has_started():
    owner = auto.job_set(replicated("idle", parallelism=0), replicated("workers", replicas=3))
    assert reserved(owner, jobs(idle={"ready": 1}, workers={"active": 1}), "workers") == {"workers": 3}


def test_nor_does_one_that_is_ready_by_its_earlier_completions():
    waves = merged(replicated("workers", replicas=3, parallelism=2), {"template": {"spec": {"completions": 10}}})
    assert reserved(auto.job_set(waves), jobs(workers={"ready": 3, "active": 2}), "workers") == {"workers": 6}


def test_pods_outside_the_gang_do_not_show_that_it_has_started():
    outsider = merged(template(), {"metadata": {"annotations": {keys.GANG: None}}})
    later = replicated("later", replicas=3, first="Complete")
    owner = auto.job_set(replicated("first"), replicated("side"), replicated("out", outsider, first="Complete"), later)
    running = {"active": 1, "ready": 1}
    status = jobs(first={"succeeded": 1}, side=running, out=running, later={"active": 1})
    assert reserved(owner, status, "later") == {"later": 3}


@pytest.mark.parametrize(
    ("policy", "ready", "members"),
    [("None", 1, {"worker": 1}), ("None", 0, {"leader": 1, "worker": 2}), (None, 1, {"leader": 1, "worker": 2})],
)
def test_a_leader_worker_set(policy, ready, members):
    owner = merged(auto.leader_worker_set(), {"spec": {"leaderWorkerTemplate": {"restartPolicy": policy}}})
    child = auto.child_set(owner, "worker") | {"status": {"currentReplicas": 1, "readyReplicas": ready}}
    assert reserved(owner, {"readyReplicas": 3}, "worker", child) == members


def test_groups_that_share_a_written_id_leave_out_those_that_run():
    shape = {"leaderTemplate": None, "workerTemplate": template(labels={keys.APP_ID: "all"})}
    owner = merged(auto.leader_worker_set(), {"spec": {"leaderWorkerTemplate": shape}})
    assert [reserved(owner, {"readyReplicas": ready}, "worker")["worker"] for ready in (0, 3, 4)] == [12, 3, 3]


@pytest.mark.parametrize(("is_new", "gets"), [(True, 1), (False, 2)])
def test_only_one_job_of_an_older_job_set_is_read(is_new, gets):
    created = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}" if is_new else "2020-01-01T00:00:00Z"
    owner = merged(auto.job_set(), {"metadata": {"creationTimestamp": created}})
    replica = Replica(owner, *(auto.child_job(owner, role) for role in WHOLE_JOB_SET))
    for role in WHOLE_JOB_SET:
        replica.mutate(pod_of(owner, role))
    assert replica.gets == gets


def test_a_job_that_cannot_be_read_is_not_guessed_at():
    owner = auto.job_set()

    class Api:
        def call(self, method, path, **_):
            if "/jobs/" in path:
                raise ApiError(500, "try again")
            return owner

    replica = Replica()
    replica.service.owners = Owners(lambda lookup: read_owner(Api(), lookup), replica.service.metrics)
    assert "was not read" in replica.mutate(pod_of(owner, "workers"))["metadata"]["annotations"][keys.NOT_DERIVED]


def test_a_replacement_is_in_no_conflict_with_the_pods_of_its_run():
    owner = auto.job_set()
    first = Replica(owner).mutate(pod_of(owner, "driver"))
    late = Replica(owner | {"status": jobs(driver={"succeeded": 1})}).mutate(pod_of(owner, "workers", "late"))

    def audited(*pods):
        workloads = [extract(each, Provenance(True, "ml"), Context()) for each in pods]
        return [
            each.rule for each in engine.check(workloads, Context(), DEFAULT_POLICY, one_per_application=True).findings
        ]

    assert audited(first, late) == audited(late, first) == []
    larger = Replica(owner).mutate(auto.injected(pod_of(owner, "workers", "larger")))
    assert audited(first, larger) == ["conflicting-declarations"]
    seen = SeenPod("1", id_of(late), "ml", 0, "another-job", json.dumps(auto.groups_of(late)), "workers")
    assert Cluster(seen, context=Context()).finds(first) == []


@pytest.mark.parametrize(("suspend", "is_dry_run"), [(True, True), (True, False), (False, True)])
def test_a_reading_that_no_pod_follows_is_not_kept(suspend, is_dry_run):
    replica = Replica(merged(auto.job(parallelism=8), {"spec": {"suspend": suspend}}))
    arriving = pod_of(auto.job())
    assert outline(replica.mutate(arriving, dryRun=is_dry_run))["workers"][0] == 8
    replica.objects = [auto.job(parallelism=2)]
    assert [outline(replica.mutate(arriving))["workers"][0] for _ in range(3)] == [2, 2, 2]
    assert replica.reads == 2


@pytest.mark.parametrize("status", [{}, {"active": 7, "ready": 7}])
def test_a_controller_that_keeps_trying_does_not_keep_a_reading_alive(status):
    owner = auto.job(parallelism=8) | {"status": status}
    replica = Replica()
    api = SimpleNamespace(call=lambda *_, **__: owner)
    replica.service.owners = Owners(partial(read_owner, api), replica.service.metrics, lambda: replica.now)
    first = replica.mutate(pod_of(owner))
    owner = auto.job(parallelism=4)
    for replica.now in range(30):
        assert replica.mutate(pod_of(owner)) == first
    replica.now = 30
    assert outline(replica.mutate(pod_of(owner)))["workers"][0] == 4
