"""What the webhook makes of the live applications."""

import asyncio
import json
import sys

import pytest

from tests.support.fronts import admit, findings_in
from tests.support.large import groups
from tests.support.objects import GROUP, annotated, deployment, job, merged, pod, review, sized
from tests.test_admission import SMALL_QUEUE
from webhook.admission.live_applications import LiveApplications, SeenPod
from webhook.admission.reviewer import Reviewer, WouldBlockError
from webhook.core import engine
from webhook.core.base import bounds
from webhook.core.model.context import Context
from webhook.core.model.keys import IGNORE
from webhook.core.schedulers.yunikorn import keys
from webhook.server.dispatch import Dispatcher
from webhook.server.fresh_read import FreshRead
from webhook.server.service import Service

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
DENIED, DOUBTED = [("queue-rejects-gang", "error")], [("queue-rejects-gang", "warning")]
REUSED = [("reused-app-id", "warning")]
FIRST = SeenPod("pod-1", "app-1", "ml", 1000, "job-1", json.dumps([GROUP]), "workers")
DRIVER = GROUP | {"name": "driver", "minMember": 1}


class Cluster:
    def __init__(self, *pods, context=SMALL_QUEUE):
        self.now = 0
        self.applications = LiveApplications("broken", lambda: self.now)
        self.reviewer = Reviewer(context=context, applications=self.applications)
        self.list(*pods)

    def list(self, *pods):
        with self.applications.listing() as take:
            for each in pods:
                take(each)

    def finds(self, obj, **request):
        return findings_in(admit(obj, reviewer=self.reviewer, **request))

    def applies(self, obj, **request):
        answer = Service(self.reviewer).admit("enforce", review(obj, **request))
        return findings_in(json.loads(answer)["response"])

    def application(self, app_id="app-1"):
        return self.applications.view([app_id], "ml").applications[app_id]


def owned(obj, kind="Job", uid="job-1", api_version="batch/v1"):
    owner = {"apiVersion": api_version, "kind": kind, "name": "train", "uid": uid, "controller": True}
    return merged(obj, {"metadata": {"ownerReferences": [owner]}})


def of_replica_set(obj):
    return owned(obj, "ReplicaSet", "newer", "apps/v1")


def executor(cpu="500m", group="workers", **options):
    container = {"name": "main", "image": "x", "resources": {"requests": {"cpu": cpu, "memory": "1Gi"}}}
    obj = merged(pod(**options), {"spec": {"containers": [container]}})
    return annotated(obj, {keys.TASK_GROUPS: None, keys.TASK_GROUP_NAME: group})


def spark(role, obj):
    return merged(obj, {"metadata": {"labels": {"spark-role": role}}})


def cron_job():
    spec = {"schedule": "@daily", "jobTemplate": {"spec": job()["spec"]}}
    return job() | {"kind": "CronJob", "spec": spec}


class TestLimits:
    @pytest.mark.parametrize("obj", [pod(), owned(pod()), owned(pod(), "Workflow", "w", "example.com/v1")])
    def test_only_what_joins_a_live_application_is_spared(self, obj):
        assert Cluster().finds(obj) == Cluster(FIRST._replace(app_id="other")).finds(obj) == DENIED
        assert Cluster(FIRST).finds(obj) == []

    def test_pods_without_an_id_join_their_namespaces_application(self):
        obj = merged(pod(), {"metadata": {"labels": None}})
        assert DENIED[0] in Cluster(FIRST).finds(obj)
        assert Cluster(FIRST._replace(app_id="yunikorn-ml-autogen")).finds(obj) == [("missing-app-id", "warning")]

    def test_what_runs_later_is_new(self):
        assert DENIED[0] in Cluster(FIRST).finds(cron_job())

    def test_a_placeholder_needs_no_watch(self):
        scheduler = {"username": "system:serviceaccount:yunikorn:yunikorn-admin"}
        assert Cluster().finds(owned(pod(), "Pod", api_version="v1"), userInfo=scheduler) == []

    def test_a_broken_watch_denies_only_what_cannot_join(self):
        cluster = Cluster(FIRST)
        cluster.applications.lose_track()
        assert [cluster.finds(obj) for obj in (pod(), owned(pod()), job(app="other"))] == [DOUBTED] * 3
        assert DENIED[0] in cluster.finds(pod(app="ml-uniqueautogen"))
        assert cluster.finds(pod(minMember=-1)) == [("negative-amount", "error")]

    def test_with_no_watch_what_is_plainly_new_is_denied(self):
        found = [
            findings_in(admit(obj, reviewer=Reviewer(context=SMALL_QUEUE))) for obj in (pod(), job(), owned(pod()))
        ]
        assert found == [DENIED, DENIED, DOUBTED]


class TestLife:
    def test_an_id_outlives_its_last_pod_by_30_seconds(self):
        cluster = Cluster(FIRST, FIRST._replace(uid="pod-2"))
        cluster.applications.end("pod-1")
        cluster.now = 100
        cluster.applications.end("pod-2")
        cluster.now = 129
        assert cluster.finds(owned(pod())) == []
        cluster.now = 130
        assert cluster.finds(owned(pod())) == DENIED
        cluster.applications.add(FIRST._replace(uid="pod-3", task_groups="[]"))
        assert cluster.application().task_groups == "[]"

    @pytest.mark.parametrize("order", ["add end fail", "add fail end", "fail add end"])
    def test_a_failed_applications_id_is_fresh_at_once(self, order):
        cluster = Cluster()
        for step in order.split():
            getattr(cluster.applications, step)(FIRST if step == "add" else FIRST.uid)
        assert cluster.finds(job()) == DENIED

    def test_late_news_of_a_failure_spares_the_next_application(self):
        cluster = Cluster(FIRST)
        cluster.applications.end(FIRST.uid)
        cluster.now = 5
        cluster.applications.add(FIRST._replace(uid="pod-2"))
        cluster.applications.fail(FIRST.uid)
        assert cluster.finds(owned(pod())) == []

    def test_a_pod_that_outlasts_the_failure_is_a_live_application(self):
        cluster = Cluster(FIRST)
        cluster.applications.lose_track()
        cluster.list(FIRST._replace(uid="pod-2"))
        cluster.applications.fail(FIRST.uid)
        for cluster.now in (10, 100):
            cluster.applications.end("unknown")
            assert cluster.finds(owned(pod())) == []
        cluster.applications.end("pod-2")
        assert cluster.application().is_ending

    @pytest.mark.parametrize("ages", [(20,), (20, 25), (25, 20), (31, 20)])
    def test_a_new_replica_knows_what_has_just_ended(self, ages):
        cluster = Cluster()
        for age in ages:
            cluster.applications.add_finished(FIRST._replace(uid=str(age)), age)
        cluster.now = 9
        assert cluster.finds(owned(pod())) == []
        cluster.now = 10
        assert cluster.finds(owned(pod())) == DENIED
        cluster.applications.add(FIRST._replace(task_groups="[]"))
        assert cluster.application().task_groups == "[]"

    def test_a_rejected_pod_in_a_list_neither_holds_an_id_nor_frees_it(self):
        cluster = Cluster(FIRST)
        for app_id in ("app-1", "rejected"):
            cluster.applications.add_finished(FIRST._replace(uid=app_id, app_id=app_id), 1)
            cluster.applications.fail(app_id)
        assert [cluster.finds(pod(app=app_id)) for app_id in ("app-1", "rejected")] == [[], DENIED]

    def test_an_owners_uid_is_not_kept(self):
        uid = "u" * 100_000
        before = sys.getrefcount(uid)
        cluster = Cluster(FIRST._replace(owner=uid))
        assert sys.getrefcount(uid) == before
        assert cluster.finds(owned(pod(minMember=5), uid=uid)) == []

    def test_a_list_finds_the_first_pod_in_any_order(self):
        silent = FIRST._replace(uid="pod-2", task_groups="")
        later = FIRST._replace(uid="pod-3", task_groups="[]", created=1001)
        for pods in ((later, silent, FIRST), (FIRST, silent, later)):
            assert Cluster(*pods).application().task_groups == FIRST.task_groups

    @pytest.mark.parametrize(("gap", "task_groups"), [(5, FIRST.task_groups), (31, "[]")])
    def test_a_list_after_a_break(self, gap, task_groups):
        cluster = Cluster(FIRST, FIRST._replace(uid="gone", app_id="gone"))
        cluster.applications.lose_track()
        cluster.now = gap
        cluster.list(FIRST._replace(uid="pod-2", task_groups="[]", created=1001))
        assert (cluster.application().task_groups, cluster.application("gone").is_ending) == (task_groups, True)
        cluster.now += 30
        assert cluster.application("gone") is None

    def test_a_list_that_fails_ends_nothing(self):
        cluster = Cluster(FIRST)
        cluster.applications.lose_track()
        with pytest.raises(ConnectionError), cluster.applications.listing():
            raise ConnectionError
        assert cluster.finds(pod()) == DOUBTED
        cluster.list(FIRST)
        assert not cluster.application().is_ending

    def test_declarations_are_kept_within_a_bound_and_their_room_comes_back(self, monkeypatch):
        monkeypatch.setattr(bounds, "LIVE_DECLARATION_BYTES", 2 * len(FIRST.task_groups))
        cluster = Cluster(FIRST, FIRST._replace(uid="pod-2", app_id="app-2"))
        assert cluster.application("app-2").task_groups is None
        assert cluster.finds(pod(app="app-2", minMember=9)) == []
        cluster.applications.end(FIRST.uid)
        cluster.now = 30
        cluster.applications.add(FIRST._replace(uid="pod-3", app_id="app-3"))
        assert cluster.application("app-3").task_groups == FIRST.task_groups


class TestReuse:
    @pytest.mark.parametrize(
        ("obj", "old"),
        [
            (job(name="second"), None),
            (job(minMember=4, parallelism=4), None),
            (owned(job(), "CronJob"), None),
            (deployment(minMember=5, replicas=5), deployment()),
            (deployment(minMember=6, replicas=6), deployment(minMember=5, replicas=6)),
            (deployment(), deployment(app="other")),
            (of_replica_set(pod(minMember=5)), None),
            (owned(spark("driver", pod()), "SparkApplication", api_version="sparkoperator.k8s.io/v1beta2"), None),
        ],
    )
    def test_a_new_run(self, obj, old):
        assert Cluster(FIRST, context=Context()).finds(obj, old=old) == REUSED

    @pytest.mark.parametrize(
        ("obj", "old"),
        [
            (job(app="other"), None),
            (pod(), None),
            (owned(pod()), None),
            (owned(pod(minMember=5)), None),
            (of_replica_set(pod()), None),
            (owned(deployment() | {"kind": "ReplicaSet"}, "Deployment", api_version="apps/v1"), None),
            (deployment(replicas=9), deployment()),
            (deployment(minMember=2), deployment()),
            (deployment(groups=json.dumps([GROUP], indent=2)), deployment()),
            (deployment(minMember=5, replicas=9), deployment(minMember=5, replicas=5)),
        ],
    )
    def test_the_same_run(self, obj, old):
        assert Cluster(FIRST, context=Context()).finds(obj, old=old) == []

    def test_after_the_last_pod(self):
        cluster = Cluster(FIRST, context=Context())
        cluster.applications.end(FIRST.uid)
        assert cluster.finds(job()) == cluster.finds(pod()) == REUSED
        assert cluster.finds(owned(pod())) == cluster.finds(of_replica_set(pod())) == []

    def test_workloads_may_share_an_application(self):
        cluster = Cluster(FIRST._replace(task_groups=json.dumps([DRIVER, GROUP]), group="driver"), context=Context())
        assert cluster.finds(job([DRIVER, GROUP])) == []
        cluster.applications.add(FIRST._replace(uid="pod-2"))
        assert cluster.finds(job([DRIVER, GROUP])) == REUSED

    def test_another_namespace_learns_only_that_the_id_is_taken(self):
        secret = FIRST._replace(namespace="secret", task_groups=json.dumps([DRIVER]), group="driver")
        one, other = Cluster(secret), Cluster(FIRST._replace(namespace="hidden"))
        other.applications.end(FIRST.uid)
        for obj, found in ((job(), REUSED), (owned(pod()), REUSED), (executor(cpu="9"), [])):
            assert admit(obj, reviewer=one.reviewer) == admit(obj, reviewer=other.reviewer)
            assert one.finds(obj) == found


class TestAppliedTogether:
    @pytest.mark.parametrize("second", [job(name="second"), job(namespace="other"), deployment()])
    def test_the_second_is_warned_before_the_first_has_a_pod(self, second):
        cluster = Cluster(context=Context())
        assert [cluster.applies(job()), cluster.applies(second)] == [[], REUSED]

    @pytest.mark.parametrize(
        ("first", "request_fields"),
        [
            (job(name="second"), {}),
            (job(), {"dryRun": True}),
            (job(minMember=-1), {}),
            (merged(job(), {"spec": {"suspend": True}}), {}),
            (deployment(replicas=0), {}),
            (cron_job(), {}),
        ],
    )
    def test_only_another_workload_that_will_run_counts(self, first, request_fields):
        cluster = Cluster(context=Context())
        cluster.applies(first, **request_fields)
        assert cluster.applies(job(name="second")) == []

    def test_two_halves_of_one_gang(self):
        cluster = Cluster(context=Context())
        halves = [job(name=name, parallelism=2) for name in "ab"]
        assert REUSED[0] not in cluster.applies(halves[0]) + cluster.applies(halves[1])

    def test_it_spares_nothing_from_a_limit(self):
        cluster = Cluster()
        assert cluster.applies(job(minMember=1)) == []
        assert DENIED[0] in cluster.applies(job(name="second"))
        assert cluster.applies(owned(pod())) == DENIED

    def test_it_ends_soon_or_with_the_first_pod(self):
        cluster = Cluster(context=Context())
        cluster.applies(job())
        cluster.now = 3
        assert cluster.applies(job(name="second")) == []
        cluster.applications.add(FIRST)
        cluster.applications.fail(FIRST.uid)
        assert cluster.applies(job(name="third")) == []

    def test_a_forked_review_counts(self):
        cluster = Cluster(context=Context())
        asyncio.run(Dispatcher(Service(cluster.reviewer)).admit("enforce", review(job(groups(500)))))
        assert REUSED[0] in cluster.applies(job(namespace="other"))


class TestMembers:
    @pytest.mark.parametrize(
        ("obj", "rules"),
        [
            (executor(), []),
            (executor(cpu="2", app="other"), []),
            (executor(cpu="2", group=None), []),
            (executor(cpu="2"), ["pod-exceeds-placeholder"]),
            (annotated(executor(cpu="2"), {IGNORE: "pod-exceeds-placeholder"}), []),
            (executor(group="worker"), ["unknown-task-group"]),
            (merged(executor(), {"spec": {"nodeSelector": {"pool": "gpu"}}}), ["placement-mismatch"]),
            (spark("executor", pod(minMember=9)), ["conflicting-declarations"]),
        ],
    )
    def test_a_pod_is_compared_with_its_applications_groups(self, obj, rules):
        assert Cluster(FIRST).finds(obj) == [(rule, "warning") for rule in rules]

    @pytest.mark.parametrize("declared", ["", "[{", json.dumps([GROUP | {"minMember": -1}])])
    def test_an_application_without_a_gang_holds_no_pod_to_anything(self, declared):
        assert Cluster(FIRST._replace(task_groups=declared)).finds(executor(cpu="2")) == []

    def test_groups_that_only_later_pods_declare(self):
        cluster = Cluster(FIRST._replace(task_groups="", group=""))
        assert cluster.finds(spark("executor", pod())) == [("conflicting-declarations", "warning")]


class TestCache:
    def test_a_verdict_follows_its_own_application_and_outlasts_the_others(self, monkeypatch):
        cluster, obj = Cluster(), owned(pod())
        assert cluster.finds(obj) == DENIED
        cluster.applications.add(FIRST)
        assert cluster.finds(obj) == []
        monkeypatch.delattr(engine, "check")
        cluster.applications.add(FIRST._replace(uid="pod-2"))
        cluster.applications.add(FIRST._replace(uid="pod-3", app_id="other"))
        cluster.applications.end("pod-3")
        assert cluster.finds(obj) == []

    def test_pods_that_differ_only_in_their_owner(self):
        cluster = Cluster(FIRST)
        assert [cluster.finds(owned(pod(minMember=5), uid=uid)) for uid in ("job-1", "job-2")] == [[], REUSED]

    def test_a_forked_verdict_is_kept_with_what_the_fork_saw(self):
        cluster, body = Cluster(), review(owned(pod(groups(500))))
        with pytest.raises(WouldBlockError) as blocked:
            cluster.reviewer.review("enforce", body, only_if_quick=True)
        cluster.applications.add(FIRST)
        answer = cluster.reviewer.review("enforce", body)
        cluster.applications.fail(FIRST.uid)
        blocked.value.remember(answer.verdict, answer.live)
        assert answer.verdict.decision != "denied"
        assert cluster.reviewer.review("enforce", body).verdict.decision == "denied"

    @pytest.mark.parametrize("obj", [executor(cpu="2"), sized(job(), cpu="500m", memory="1Gi")])
    def test_a_large_live_declaration_is_read_in_a_fork(self, obj):
        cluster = Cluster(FIRST._replace(task_groups=groups(500)))
        with pytest.raises(WouldBlockError):
            cluster.reviewer.review("enforce", review(obj), only_if_quick=True)
        answer = asyncio.run(Dispatcher(Service(cluster.reviewer)).admit("enforce", review(obj)))
        assert findings_in(json.loads(answer)["response"]) == cluster.finds(obj) != []

    def test_a_pod_that_outruns_the_watch_gets_a_second_look(self):
        cluster = Cluster()
        service = Service(cluster.reviewer)
        service.fresh_read = FreshRead(lambda _: None)

        async def race():
            asyncio.get_running_loop().call_soon(cluster.applications.add, FIRST)
            return await Dispatcher(service).admit("enforce", review(owned(pod())))

        assert json.loads(asyncio.run(race()))["response"]["allowed"]
