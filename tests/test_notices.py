"""Warnings that no person reads, as log lines and Events."""

import asyncio
import json
import logging
import socket

import pytest

from tests.support.fronts import save
from tests.support.large import groups
from tests.support.objects import annotated, job, merged, pod, review
from tests.support.server import Server, make_certificates
from tests.support.tools import eventually
from tests.test_live_applications import owned
from webhook.admission.recipient import Recipient
from webhook.admission.reviewer import Reviewer
from webhook.admission.verdict import EventNote
from webhook.core.base import bounds
from webhook.core.schedulers.yunikorn import keys
from webhook.server.dispatch import Dispatcher
from webhook.server.notices import EventQueue, RecentFindings
from webhook.server.service import Service

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
SHORT = {"minResource": {"cpu": "400m", "memory": "1Gi"}}
JOB = Recipient("ml", "batch/v1", "Job", "train", "job-1")
NOTE = EventNote("pod-exceeds-placeholder", "warning", "")


class Listener:
    def __init__(self, caplog):
        self._caplog = caplog
        self.events = []
        self.service = Service(Reviewer())
        self.service.events = EventQueue(self.record, self.service.metrics)
        self.service.events.start()

    def record(self, recipient, note):
        self.events.append((recipient, note.rule))

    def admit(self, *objects, mode="enforce", **request):
        for obj in objects:
            asyncio.run(Dispatcher(self.service).admit(mode, review(obj, **request)))

    def recorded(self):
        """A last Event shows that the queue is through."""
        last = JOB._replace(name="last")
        self.service.events.offer(last, NOTE)
        eventually(lambda: (last, NOTE.rule) in self.events)
        return self.events[:-1]

    def lines(self):
        return [(each.message, each.fields.get("owner"), *each.fields["rules"]) for each in self._caplog.records]


@pytest.fixture
def listener(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "gangcheck")
    monkeypatch.setattr(bounds, "EVENTS_PER_SECOND", 1000)
    return Listener(caplog)


def test_once_for_each_owner_and_rule_though_the_verdict_is_shared(listener, caplog):
    listener.admit(*(owned(pod(name=f"p{n}", **SHORT), uid=f"job-{n % 2}") for n in range(6)))
    assert listener.recorded() == [(JOB._replace(uid=uid), NOTE.rule) for uid in ("job-0", "job-1")]
    assert listener.lines() == [("warned", "Job/train", NOTE.rule)] * 2
    assert "400m" not in str([each.fields for each in caplog.records])


def test_a_forked_review_tells_once(listener):
    listener.admit(*(annotated(owned(pod(groups(n))), {keys.TASK_GROUP_NAME: "none"}) for n in (500, 500, 501)))
    assert listener.recorded() == [(JOB, "unknown-task-group")]


def test_would_be_denials(listener):
    listener.admit(*[owned(pod(minMember=-1, typo=1))] * 3, mode="warn")
    assert listener.recorded() == [(JOB, "negative-amount"), (JOB, "unknown-key")]
    assert listener.lines() == [("would-deny", "Job/train", "negative-amount"), ("warned", "Job/train", "unknown-key")]


def test_a_pod_without_an_owner_and_a_workload_with_one(listener):
    listener.admit(merged(pod(**SHORT), {"metadata": {"uid": "u"}}), owned(job(**SHORT), "CronJob"))
    assert [each for each, _ in listener.recorded()] == [("ml", "v1", "Pod", "p", "u"), JOB._replace(kind="CronJob")]


def test_a_dry_run_leaves_no_trace_and_uses_nothing_up(listener):
    listener.admit(owned(pod(**SHORT)), owned(pod(minMember=-1)), mode="warn", dryRun=True)
    assert listener.lines() == []
    listener.admit(owned(pod(**SHORT)), dryRun=False)
    assert listener.recorded() == [(JOB, NOTE.rule)]


def test_what_reaches_a_person_anyway_is_no_event(listener):
    listener.admit(job(**SHORT), owned(pod(minMember=-1)), annotated(owned(pod(**SHORT)), {keys.PLACEHOLDER: "true"}))
    listener.admit(owned(pod(**SHORT)), old=owned(pod()))
    listener.admit(job(minMember=-1), mode="warn")
    assert listener.recorded() == []
    assert listener.lines() == [("denied", None, "negative-amount"), ("would-deny", None, "negative-amount")]


def test_a_stuck_api_server_fills_a_bounded_queue_and_no_namespace_takes_it_all(listener):
    metrics = listener.service.metrics
    queue = EventQueue(listener.record, metrics)  # never started

    def dropped_after(namespaces, count):
        for namespace in namespaces:
            for number in range(count):
                queue.offer(JOB._replace(namespace=namespace, uid=str(number)), NOTE)
        return metrics.registry.get_sample_value("gangcheck_events_total", {"outcome": "dropped"})

    assert dropped_after("a", bounds.EVENTS_WAITING_PER_NAMESPACE + 5) == 5
    assert dropped_after("bcdefghij", 100) == 5 + bounds.EVENTS_WAITING_PER_NAMESPACE + 900 - bounds.EVENTS_WAITING


def test_a_failed_event_is_tried_again_with_the_next_pod_but_logged_once(listener, caplog):
    attempts = []

    def refuse(recipient, note):
        attempts.append(recipient)
        raise ConnectionError("away")

    listener.service.events = EventQueue(refuse, listener.service.metrics)
    listener.service.events.start()
    eventually(lambda: listener.admit(owned(pod(**SHORT))) or len(attempts) > 2)
    assert [each.message for each in caplog.records] == ["warned", "cannot record an Event"]


def test_what_was_told_is_forgotten_with_its_event_or_for_room():
    now = [0]
    told = RecentFindings(lambda: now[0])
    assert [told.is_news(JOB, NOTE) for _ in range(2)] == [True, False]
    now[0] = 3600
    assert [told.is_news(JOB, NOTE) for _ in range(2)] == [True, False]
    assert all(told.is_news(JOB._replace(uid=str(n)), NOTE) for n in range(bounds.NOTICES_REMEMBERED))
    assert told.is_news(JOB, NOTE)


def test_a_silent_api_server_holds_up_no_review(tmp_path):
    bodies = [review(owned(pod(minMember=count, **SHORT), uid=str(n))) for n in range(20) for count in (3, -1)]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cluster = {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        settings = {
            "current-context": "silent",
            "contexts": [{"name": "silent", "context": {"cluster": "silent"}}],
            "clusters": [{"name": "silent", "cluster": cluster}],
        }
        kubeconfig = save(tmp_path / "kubeconfig", settings)
        with Server(*make_certificates(tmp_path), "--events", "--kubeconfig", kubeconfig) as server:
            server.review("/validate", bodies[0])
            silent.settimeout(10)
            with silent.accept()[0] as waiting:
                assert waiting.recv(4) == b"POST"
                answers = [json.loads(server.post("/validate", body)[1]) for body in bodies]
                assert server.metric("gangcheck_events_total") == 0  # the first is still under way
    assert answers == [json.loads(Service(Reviewer()).admit("enforce", body)) for body in bodies]
