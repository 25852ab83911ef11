"""Where and when reviews are decided: the budgets, the lanes, the second look, and the wait for the watches."""

import asyncio
import json
import mmap
import os
import threading
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from tests.support.fronts import save
from tests.support.large import compact, crossed_ray_cluster, groups, job_with_environment
from tests.support.objects import job, pod, review
from tests.support.server import children
from tests.support.tools import ROOT, eventually, free_port
from tests.test_admission import SMALL_QUEUE
from webhook.admission.reviewer import Reviewer, WouldBlockError
from webhook.cluster.api import Api, ApiError
from webhook.cluster.mirror import Mirror
from webhook.core.base import bounds
from webhook.core.model.context import Context
from webhook.server import fresh_read, watching
from webhook.server.app import create_app
from webhook.server.fastpath import FastPath
from webhook.server.fork_pool import ForkPool, OverBudgetError
from webhook.server.fresh_read import FreshRead
from webhook.server.service import Service

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
MIB = 2**20


def in_lane(work, seconds=5):
    return asyncio.run(ForkPool(bounds.Budget(32 * MIB, seconds, at_once=1)).run(work))


async def is_allowed(application, body):
    response = await application.answer("enforce", len(body), lambda: asyncio.sleep(0, {"body": body}))
    assert response.status == 200
    return json.loads(response.body)["response"]["allowed"]


def test_a_fault_in_a_review_is_logged_and_answered_as_flask_answers_it(monkeypatch, caplog):
    service, body = Service(Reviewer()), review(pod())
    monkeypatch.setattr(service, "decide", lambda *_, **__: 1 / 0)
    response = asyncio.run(FastPath(service).answer("enforce", len(body), lambda: asyncio.sleep(0, {"body": body})))
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]
    plain = create_app(service).test_client().post("/validate", data=body, content_type="application/json")
    assert (response.status, response.body) == (500, plain.data)


def test_a_lane_stops_work_at_its_memory():
    assert in_lane(lambda: len(b"a" * 16 * MIB)) == 16 * MIB
    with pytest.raises(OverBudgetError):
        in_lane(lambda: len(b"a" * 256 * MIB))


def test_a_lane_stops_work_at_its_time_even_inside_one_call():
    with pytest.raises(OverBudgetError):
        in_lane(lambda: sum(range(10**9)), seconds=0.02)


def test_a_fault_in_a_lane_is_not_taken_for_a_large_request():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        in_lane(lambda: 1 / 0)


def test_the_worker_itself_checks_ordinary_workloads_but_not_small_crowded_ones():
    captured = json.loads((ROOT / "bench/review.json").read_text())["request"]["object"]
    ordinary = job() | {"metadata": captured["metadata"]}
    assert Reviewer().review("enforce", compact(json.loads(review(ordinary))).encode(), only_if_quick=True).name
    with pytest.raises(WouldBlockError):
        Reviewer().review("enforce", review(crossed_ray_cluster(100, 250)), only_if_quick=True)


def test_the_pods_of_a_large_gang_share_the_verdict_of_one_fork(monkeypatch):
    application = FastPath(Service(Reviewer(context=SMALL_QUEUE)))
    assert not asyncio.run(is_allowed(application, review(pod(groups(500), name="first"))))
    monkeypatch.delattr(os, "fork")
    assert not asyncio.run(is_allowed(application, review(pod(groups(500), name="second"))))


def take_memory(size):
    """Not from the heap, where earlier tests may have left that much free."""
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None


class Endless:
    """On a padded body, outgrows its first try and then never ends."""

    def __init__(self):
        self._reviewer = Reviewer()
        self.applications = self._reviewer.applications
        self.begun, self._begin = os.pipe()

    def review(self, mode, body, *, only_if_quick=False, **options):
        if body.endswith(b" ") and not only_if_quick:
            take_memory(bounds.COSTLY_REVIEW.memory_bytes * 7 // 8)
            os.write(self._begin, b".")
            threading.Event().wait()
        return self._reviewer.review(mode, body, only_if_quick=only_if_quick, **options)


@pytest.mark.parametrize("size", [bounds.ORDINARY.body_bytes, bounds.REQUEST_BYTES // 2])
def test_costly_reviews_hold_up_no_others_and_end_with_their_clients(size):
    reviewer, earlier = Endless(), set(children(os.getpid()))

    async def beside_costly_ones():
        application, body = FastPath(Service(reviewer)), review(job_with_environment(20)).ljust(size)
        costly = [asyncio.create_task(is_allowed(application, body)) for _ in range(6)]
        for _ in range(bounds.COSTLY_REVIEW.at_once):
            await asyncio.to_thread(os.read, reviewer.begun, 1)
        for obj in (pod(), *map(job_with_environment, (20, 100, 300))):
            assert await asyncio.wait_for(is_allowed(application, review(obj)), 30)
        assert not any(each.done() for each in costly)

    asyncio.run(beside_costly_ones())
    assert set(children(os.getpid())) <= earlier


@pytest.mark.parametrize("obj", [pod(), job_with_environment(20)], ids=["in the worker", "in a fork"])
@pytest.mark.parametrize("catches_up", [True, False])
def test_a_denial_that_rests_on_the_watches_is_decided_again(obj, catches_up):
    service = Service(Reviewer(context=SMALL_QUEUE))
    service.fresh_read = FreshRead(lambda _: None)

    async def as_the_maximum_is_raised():
        decide = service.decide

        def then_catch_up(*arguments, **options):
            # Runs once the first decision is made, or its process forked.
            if catches_up:
                loop.call_soon(service.reviewer.set_context, Context())
            return decide(*arguments, **options)

        loop, service.decide = asyncio.get_running_loop(), then_catch_up
        return await is_allowed(FastPath(service), review(obj))

    assert asyncio.run(as_the_maximum_is_raised()) == catches_up


@pytest.mark.parametrize("obj", [pod(), job_with_environment(20)], ids=["in the worker", "in a fork"])
def test_a_fresh_read_outranks_the_watches_for_one_review(obj):
    service, readings = Service(Reviewer(context=SMALL_QUEUE)), {"ml": [Context(), None, SMALL_QUEUE]}
    service.fresh_read = FreshRead(lambda namespace: readings[namespace].pop(0))

    async def three_times():
        return [await is_allowed(FastPath(service), review(obj)) for _ in range(3)]

    assert asyncio.run(three_times()) == [True, False, False]


def test_only_a_denial_by_a_limit_is_worth_a_read():
    service, reads = Service(Reviewer()), []
    service.fresh_read = FreshRead(reads.append)
    assert [asyncio.run(is_allowed(FastPath(service), review(pod(minMember=n)))) for n in (3, -1)] == [True, False]
    assert reads == []


def test_denials_share_a_read_but_never_one_that_began_before_them(monkeypatch):
    monkeypatch.setattr(fresh_read, "bounds", SimpleNamespace(REREADS_WAITING=1, REREAD_SECONDS=30))
    reads, may_end = [], threading.Event()

    def read(namespace):
        reads.append(namespace)
        may_end.wait()
        return Context(priorities={"reads": len(reads)})

    async def during_a_read():
        look = FreshRead(read)
        first = asyncio.create_task(look.context("ml"))
        await asyncio.to_thread(eventually, lambda: reads)
        later = asyncio.gather(*(look.context("ml") for _ in range(50)))
        asyncio.get_running_loop().call_later(0.3, may_end.set)
        return [each.priorities["reads"] for each in (await first, *await later)]

    assert asyncio.run(during_a_read()) == [1] + [2] * 50


def test_behind_a_read_that_hangs_few_wait_and_none_for_long(monkeypatch):
    monkeypatch.setattr(fresh_read, "bounds", SimpleNamespace(REREADS_WAITING=2, REREAD_SECONDS=0.1))
    reads, may_end = [], threading.Event()

    async def behind_it():
        look = FreshRead(lambda namespace: reads.append(namespace) or (may_end.wait() and Context()))
        answers = [await look.context("first"), *await asyncio.gather(*map(look.context, "abcd"))]
        may_end.set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return answers

    assert asyncio.run(behind_it()) == [None] * 5
    assert len(reads) == 1 + 2


@pytest.fixture
def unreachable(folder, monkeypatch):
    cluster = {"name": "a", "cluster": {"server": f"https://127.0.0.1:{free_port()}"}}
    save(folder / "config", {"clusters": [cluster], "contexts": [{"name": "a", "context": {"cluster": "a"}}]})
    mirror = Mirror(Api("config", "a"), ["volcano"], "yunikorn", SMALL_QUEUE._replace(complete=frozenset({"quotas"})))
    monkeypatch.setattr(mirror, "follow", lambda on_change: on_change(mirror))  # no watch ever reports
    monkeypatch.setattr(watching, "FIRST_READING_SECONDS", 0.2)
    return mirror


@pytest.mark.parametrize("error", [ApiError(403, "forbidden"), KeyError("metadata")])
@pytest.mark.parametrize(("namespace", "is_read"), [("ml", True), ("../secrets", False)])
def test_without_a_read_the_denial_stands(unreachable, caplog, monkeypatch, namespace, is_read, error):
    monkeypatch.setattr(Api, "list", Mock(side_effect=error))
    service = Service(Reviewer())
    watching.follow(unreachable, service)
    assert not asyncio.run(is_allowed(FastPath(service), review(pod(namespace=namespace))))
    assert ("a denial rests on the watches alone" in caplog.messages) == is_read


def test_the_wait_for_the_watches_is_bounded(unreachable, caplog):
    service, started = Service(Reviewer()), time.monotonic()
    watching.follow(unreachable, service)
    eventually(lambda: service.why_not_ready() is None)
    assert time.monotonic() - started >= 0.2
    assert service.fresh_read
    assert "volcano_queues" in caplog.records[-1].fields["sources"]
