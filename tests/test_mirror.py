"""What the webhook makes of the changes that its watches report, and how often it asks again."""

import contextlib
import json
import queue
import threading
from types import SimpleNamespace

import pytest
import yaml

from tests.support.fronts import admit, findings_in
from tests.support.objects import pod, queues
from tests.support.tools import eventually
from webhook.admission.reviewer import Reviewer
from webhook.cluster import following
from webhook.cluster.api import ApiError, collection
from webhook.cluster.mirror import Mirror
from webhook.core.model.context import LIMIT_RANGES, ClusterKind, Context
from webhook.core.policy import read_policy
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.registry import CLUSTER_KINDS, SCHEDULERS

CONFIG_MAPS = collection("v1", "ConfigMap", "yunikorn")
SMALL = yaml.dump(queues(resources={"max": {"vcore": 1}}))
FOR_EACH_USER = yaml.dump(queues(limits=[{"limit": "a", "users": ["*"], "maxresources": {"vcore": 1}}]))
TYPO = SMALL.replace("submitacl", "submitAcl")


class Cluster:
    """Stands in for Api. A watch with nothing to report waits for good."""

    def __init__(self, text=SMALL):
        self.listed = {CONFIG_MAPS: [config_map(text)]}
        self._changes = {}

    def list(self, path, take, query, seconds):
        for obj in self.listed.get(path, ()) if "defaults" not in str(query) else ():
            take(json.dumps(obj))
        return "1"

    def watch(self, path, version, query):
        changes = self.changes(path) if "defaults" not in str(query) else queue.Queue()
        while True:
            change = changes.get()
            try:
                if isinstance(change, ApiError):
                    raise change
                yield change[0], json.dumps(change[1])
            finally:
                changes.task_done()

    def changes(self, path):
        return self._changes.setdefault(path, queue.Queue())

    def report(self, path, *changes):
        for change in changes:
            self.changes(path).put(change)
        self.changes(path).join()

    def follow(self):
        mirror = Mirror(self, SCHEDULERS, "yunikorn", Context())
        mirror.follow(lambda _: None)
        eventually(lambda: not mirror.stale_sources())
        return mirror


def named(name, namespace="", **fields):
    return {"metadata": {"name": name, "namespace": namespace, "resourceVersion": "2"}, **fields}


def config_map(text):
    return named("yunikorn-configs", "yunikorn", data={"queues.yaml": text})


def path_of(kind):
    return collection(kind.api_version, kind.kind)


def verdict(context, **group):
    response = admit(pod(**group), reviewer=Reviewer(read_policy({"rules": {"exceeds-quota": "error"}}), context))
    return findings_in(response), str(response.get("warnings"))


@pytest.mark.parametrize(("good", "rule"), [(SMALL, "queue-rejects-gang"), (FOR_EACH_USER, "exceeds-quota")])
def test_after_a_typo_the_last_good_queues_warn_and_say_why(good, rule):
    cluster = Cluster(good)
    mirror = cluster.follow()
    before = verdict(mirror.context)
    for broken in (TYPO, "{"):
        cluster.report(CONFIG_MAPS, ("MODIFIED", config_map(broken)))
        findings, warnings = verdict(mirror.context)
        assert findings == [(rule, "warning")]
        assert "ConfigMap is invalid" in warnings
        assert mirror.conditions["queues"][0] == "unreadable"
    assert verdict(mirror.context, minMember=2)[0] == []
    cluster.report(CONFIG_MAPS, ("MODIFIED", config_map(good)))
    assert verdict(mirror.context) == before


def test_a_limit_range_still_denies_after_a_typo():
    cluster = Cluster()
    cluster.listed[path_of(LIMIT_RANGES)] = [
        named("a", "ml", spec={"limits": [{"type": "Container", "max": {"cpu": "100m"}}]})
    ]
    mirror = cluster.follow()
    cluster.report(CONFIG_MAPS, ("MODIFIED", config_map(TYPO)))
    assert ("exceeds-limit-range", "error") in verdict(mirror.context)[0]


@pytest.mark.parametrize("status", [0, 403])
def test_the_last_good_queues_outlast_a_broken_watch(monkeypatch, status):
    monkeypatch.setattr(following, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(following, "_LONGEST_PAUSE_SECONDS", 0)
    cluster = Cluster()
    mirror = cluster.follow()
    cluster.listed[CONFIG_MAPS] = [config_map(TYPO)]
    cluster.report(CONFIG_MAPS, ApiError(status, "gone"), ("BOOKMARK", named("")))
    assert "cpu 1500m > 1" in verdict(mirror.context)[1]


def test_a_fresh_read_that_finds_a_typo_warns_and_one_that_finds_it_mended_denies():
    cluster = Cluster()
    mirror = cluster.follow()
    cluster.listed[CONFIG_MAPS] = [config_map(TYPO)]
    assert verdict(mirror.read_ahead("ml"))[0] == [("queue-rejects-gang", "warning")]
    cluster.report(CONFIG_MAPS, ("MODIFIED", config_map(TYPO)))
    cluster.listed[CONFIG_MAPS] = [config_map(SMALL)]
    assert verdict(mirror.read_ahead("ml"))[0] == [("queue-rejects-gang", "error")]


def test_a_replica_that_never_saw_good_queues_says_that_it_checked_none():
    cluster = Cluster(TYPO)
    mirror = cluster.follow()
    findings, warnings = verdict(mirror.context)
    assert findings == [("queue-rejects-gang", "warning")]
    assert "ConfigMap is invalid" in warnings
    assert "not checked" in warnings
    cluster.report(CONFIG_MAPS, ("DELETED", config_map(TYPO)))
    assert verdict(mirror.context)[0] == []


@pytest.mark.parametrize("kind", CLUSTER_KINDS, ids=lambda kind: kind.kind)
def test_an_arrival_does_not_cost_as_much_as_all_that_came_before(monkeypatch, kind):
    arranged, arrange, count = [], ClusterKind.arrange, 3000
    monkeypatch.setattr(ClusterKind, "arrange", lambda self, facts: arranged.append(len(facts)) or arrange(self, facts))
    cluster = Cluster()
    mirror = cluster.follow()
    cluster.report(path_of(kind), *(("ADDED", named(f"n{n}", f"n{n}" * kind.namespaced)) for n in range(count)))
    eventually(lambda: len(kind.objects_in(mirror.context)) == count)
    assert sum(arranged) < 100 * count


def test_changes_that_wait_are_dropped_with_their_watch():
    cluster = Cluster()
    cluster.listed[path_of(NAMESPACES)] = [named(f"n{n}") for n in range(20_000)]
    mirror = cluster.follow()
    cluster.list = lambda *_, **__: threading.Event().wait()
    cluster.report(path_of(NAMESPACES), ("ADDED", named("late")), ApiError(0, "gone"))
    eventually(mirror.stale_sources)
    for timer in [each for each in threading.enumerate() if each.name == "publish-namespaces"]:
        timer.join()
    assert (mirror.stale_sources(), mirror.context.namespaces) == (["namespaces"], {})


def lists_in_a_minute(monkeypatch, list_status=None, watch_status=None, watch_seconds=0, **options):
    """The times of the lists, on a clock that only pauses and watches move."""
    passed, lists = [], []

    def read():
        if sum(passed) >= 60 or len(lists) > 100:
            raise SystemExit
        lists.append(sum(passed))
        if list_status is not None:
            raise ApiError(list_status, "no list")
        return "1"

    def watch(version):
        passed.append(watch_seconds)
        if watch_status is not None:
            raise ApiError(watch_status, "no watch")
        return version

    monkeypatch.setattr(following, "time", SimpleNamespace(sleep=passed.append, monotonic=lambda: sum(passed)))
    in_place = SimpleNamespace(Thread=lambda target, **_: SimpleNamespace(start=target))
    monkeypatch.setattr(following, "threading", in_place)
    with contextlib.suppress(SystemExit):
        following.keep_following("a", read, watch, lambda _: None, **options)
    return lists


@pytest.mark.parametrize("fault", [{"watch_status": 410}, {"list_status": 410}, {"watch_status": 500}, {}], ids=str)
def test_a_watch_that_never_lasts_is_listed_for_less_and_less_often(monkeypatch, fault):
    lists = lists_in_a_minute(monkeypatch, **fault)
    assert len(lists) <= 10
    assert lists[-1] - lists[-2] == 10


def test_a_watch_that_lasted_is_listed_again_at_once_and_an_absent_server_is_asked_each_second(monkeypatch):
    assert lists_in_a_minute(monkeypatch, watch_status=410, watch_seconds=20) == [0, 20, 40]
    assert lists_in_a_minute(monkeypatch, list_status=0) == list(range(60))


def test_what_is_not_urgent_backs_off_from_an_absent_server_too(monkeypatch):
    assert lists_in_a_minute(monkeypatch, list_status=0, is_urgent=False) == [0, 1, 3, 7, 15, 25, 35, 45, 55]
