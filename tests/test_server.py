"""`gangcheck serve` as a real process: gunicorn, TLS, signals and slow clients."""

import asyncio
import collections
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import ssl
import time
from pathlib import Path

import pytest

from tests.support.fronts import cli, save
from tests.support.large import COSTLY, LEGITIMATE, job_with_environment
from tests.support.objects import annotated, pod, queues, review
from tests.support.server import Server, children, make_certificates
from tests.support.tools import eventually, free_port, run
from webhook.core.base import bounds
from webhook.pki.certificates import LIFETIME, issue
from webhook.server.app import create_app
from webhook.server.worker import REQUEST_SECONDS

GOOD, BAD = review(pod()), review(annotated(pod(minMember=-1), {"password": "hunter2"}))
JSON = {"Content-Type": "application/json"}
HEAD = b"POST /validate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    with Server(*make_certificates(folder), ca=folder / "ca.crt") as running:
        yield running


REQUESTS = [
    ("POST", "/validate?timeout=10s", GOOD, JSON, 200),
    ("POST", "/mutate", GOOD, {"Content-Type": "Application/JSON; charset=utf-8"}, 200),
    ("POST", "/validate/warn", BAD, JSON, 200),
    ("POST", "/validate", review(pod([{}] * 20_000)), JSON, 200),
    ("POST", "/validate", b"{", JSON, 400),
    ("POST", "/validate", b"", JSON, 400),
    ("POST", "/validate", b"{".ljust(100_000), JSON, 400),
    ("GET", "/validate", None, {}, 405),
    ("POST", "/healthz", b"{}", JSON, 405),
    ("POST", "/nowhere", GOOD, JSON, 404),
    ("POST", "/validate", GOOD.ljust(bounds.REQUEST_BYTES), JSON, 200),
    ("POST", "/validate", GOOD.ljust(bounds.REQUEST_BYTES + 1), JSON, 413),
    ("POST", "/validate", b"[" + b"{}," * 600_000 + b"{}]", JSON, 413),
    ("POST", "/validate", GOOD, {"Content-Type": "text/plain"}, 415),
    ("POST", "/validate", GOOD, {}, 415),
    ("GET", "/readyz", None, {}, 200),
]


@pytest.mark.parametrize(("method", "path", "body", "headers", "status"), REQUESTS, ids=range(len(REQUESTS)))
def test_the_server_answers_as_the_plain_flask_app_does(server, method, path, body, headers, status):
    plain = create_app().test_client().open(path, method=method, data=body, headers=headers)
    assert server.request(method, path, body, headers) == (status, plain.text)
    assert plain.status_code == status
    assert status == 200 or plain.text.count("\n") == 1


@pytest.mark.parametrize(
    "first", [("POST", "/validate", b"{", JSON), ("GET", "/readyz"), ("POST", "/mutate", GOOD, JSON)]
)
def test_a_large_body_can_follow_any_answer_on_one_connection(server, first):
    with contextlib.closing(server.connect()) as connection:
        for _ in range(30):
            connection.request(*first)
            connection.getresponse().read()
            connection.request("POST", "/validate", GOOD.ljust(200_000), JSON)
            assert json.load(connection.getresponse())["response"]["allowed"]


@pytest.mark.parametrize("shape", LEGITIMATE)
def test_a_large_object_that_people_write_is_admitted(server, shape):
    assert server.review("/validate", LEGITIMATE[shape]())["allowed"]


@pytest.mark.parametrize(
    "shape", ["5 annotations of zeros", "5 annotations of mistyped tolerations", "80,000 empty groups"]
)
def test_annotations_full_of_faults_are_denied_within_the_budget(server, shape):
    assert "invalid-task-groups" in server.review("/validate", COSTLY[shape]())["status"]["message"]


def peak_bytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def test_costly_reviews_are_answered_and_leave_the_worker_small(tmp_path):
    with Server(*make_certificates(tmp_path)) as server:
        worker = server.worker()
        before = peak_bytes(worker)
        answers = {shape: server.post("/validate", make()) for shape, make in COSTLY.items()}
        assert {status for status, _ in answers.values()} == {200, 413}
        assert answers["25 gangs of 3,000 groups"] == (413, "the review takes over 64 MiB or 5 s to check\n")
        # Nor does another spelling of the request lead round the budget.
        body = COSTLY["25 gangs of 3,000 groups"]()
        assert server.request("POST", "/validate", body, {"Content-Type": "Application/JSON ;a=b"})[0] == 413
        assert server.post("/%2Fvalidate", body)[0] != 200
        assert peak_bytes(worker) - before < 100e6
        assert (server.worker(), children(worker)) == (worker, [])
        assert '"level": "error"' not in server.log()


def test_a_denial_in_a_fork_is_counted_and_logged_once(server):
    before = server.metric("gangcheck_decisions_total", decision="denied")
    assert not server.review("/validate", review(job_with_environment(100, minMember=-1), uid="forked"))["allowed"]
    assert server.metric("gangcheck_decisions_total", decision="denied") == before + 1
    assert server.log().count('"uid": "forked"') == 1


def test_a_chunked_body_is_read_and_limited(server):
    assert server.post("/validate", iter([GOOD[:50], GOOD[50:]]))[0] == 200
    assert server.post("/validate", iter([b" " * 2**20] * 9))[0] == 413


@pytest.mark.parametrize(("path", "status"), [(b"/validate", b" 413 "), (b"/nowhere", b" 404 ")])
def test_a_stated_length_over_the_limit_is_refused_before_the_body(server, path, status):
    with server.socket() as connection:
        connection.sendall(HEAD.replace(b"/validate", path) % 10**12)
        answer = connection.recv(4096)
    assert status in answer
    assert b"connection: close" in answer.lower()


CHUNKED = HEAD.replace(b"Content-Length: %d", b"Transfer-Encoding: chunked")
CHUNK = b"100000\r\n" + b" " * 2**20 + b"\r\n"
UNREAD_BODIES = {
    "to a probe": ([HEAD.replace(b"POST /validate", b"GET /healthz") % 2**20, b" " * 2**20], b"ok\n"),
    "chunked, to another path": ([CHUNKED.replace(b"/validate", b"/x"), CHUNK, b"0\r\n\r\n"], b"/validate/warn\n"),
    "over the limit by its last chunk": ([CHUNKED, *[CHUNK] * 8, b"1\r\n \r\n0\r\n\r\n"], b"over 8 MiB\n"),
}


@pytest.mark.parametrize(("parts", "ending"), UNREAD_BODIES.values(), ids=UNREAD_BODIES)
def test_an_answer_that_announces_a_close_is_followed_by_one(server, parts, ending):
    with server.socket() as connection:
        for part in parts:
            connection.sendall(part)
        connection.settimeout(REQUEST_SECONDS / 2)
        answer = b"".join(iter(lambda: connection.recv(4096), b""))
    assert b"connection: close" in answer.lower()
    assert answer.endswith(ending)


def test_a_client_that_expects_100_gets_it_only_where_its_body_is_wanted(server):
    head = HEAD.replace(b"Host", b"Expect: 100-continue\r\nHost")
    with server.socket() as connection:
        connection.sendall(head % len(GOOD))
        assert b" 100 " in connection.recv(4096)
        connection.sendall(GOOD)
        assert b'"allowed":true' in connection.recv(4096)
        connection.sendall(head % 10**12)
        assert connection.recv(4096).endswith(b"the body is over 8 MiB\n")
        connection.settimeout(0.3)
        with pytest.raises(TimeoutError):
            connection.recv(4096)


def test_reviews_sent_in_one_piece_are_answered_in_order_until_one_asks_to_close(server):
    last = HEAD.replace(b"Host", b"Connection: close\r\nHost") % len(BAD) + BAD
    with server.socket() as connection:
        connection.sendall(HEAD % len(GOOD) + GOOD + last)
        answers = b"".join(iter(lambda: connection.recv(4096), b""))
    assert re.findall(rb'"allowed":(\w+)', answers) == [b"true", b"false"]


def test_a_websocket_is_turned_away_without_an_error(server):
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Version": "13",
    }
    assert server.request("GET", "/validate", headers=upgrade)[0] == 403
    assert '"level": "error"' not in server.log()


def test_a_denial_is_counted_and_logged_without_the_body(server):
    before = server.metric("gangcheck_findings_total", rule="negative-amount")
    assert not server.review("/validate", BAD.replace(b'"name": "p"', b'"name": "a\\nb"'))["allowed"]
    assert server.metric("gangcheck_findings_total", rule="negative-amount") == before + 1
    assert server.metric("gangcheck_decisions_total", decision="denied") >= 1
    assert server.metric("gangcheck_review_seconds_count") >= 1
    assert server.metric("gangcheck_certificate_expiry_timestamp_seconds") > time.time()
    lines = list(map(json.loads, server.log().splitlines()))
    assert [(line["message"], line["rules"]) for line in lines if line.get("name") == "a\nb"] == [
        ("denied", ["negative-amount"])
    ]
    assert "hunter2" not in server.log()
    assert all(line.startswith(("#", "gangcheck_")) for line in server.get("/metrics")[1].splitlines())


def test_stalled_connections_are_closed_and_idle_ones_kept(server):
    def is_closed(connection):
        connection.settimeout(REQUEST_SECONDS + 10)
        with contextlib.suppress(ConnectionError):
            while connection.recv(4096):
                pass
        return True

    with contextlib.ExitStack() as stack:
        idle = stack.enter_context(contextlib.closing(server.connect()))
        idle.request("POST", "/validate", GOOD, JSON)
        idle.getresponse().read()
        stalled = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(100)]
        whole = HEAD % len(GOOD) + GOOD
        for sent in [
            b"",
            HEAD[:30],
            whole[:-50],
            b"GET /healthz HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n",
        ] * 100:
            stalled.append(stack.enter_context(server.socket()))
            stalled[-1].sendall(sent)
        stalled.append(stack.enter_context(server.socket()))
        stalled[-1].sendall(whole)
        stalled[-1].recv(4096)
        stalled[-1].sendall(HEAD[:30])
        stalled.insert(0, stack.enter_context(server.socket()))  # first, or it would get the others' time too
        stalled[0].sendall(whole + whole[:-50])
        assert server.review("/validate", GOOD)["allowed"]
        assert server.is_ready()
        assert all(map(is_closed, stalled))
        idle.request("POST", "/validate", GOOD, JSON)
        assert idle.getresponse().status == 200
    assert '"level": "error"' not in server.log()


def test_closed_connections_leave_no_memory_behind(server):
    sizes = []
    for _ in range(2):
        for _ in range(400):
            server.post("/validate", GOOD)
        sizes.append(server.metric("gangcheck_process_resident_memory_bytes"))
    assert sizes[1] - sizes[0] < 5 * 2**20


def test_a_changed_pair_is_served_and_a_broken_one_is_not(tmp_path):
    live, new = tmp_path / "live", tmp_path / "new"
    arguments = make_certificates(live)
    new.mkdir()
    # Another key type, as when a team moves between issuers.
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=x",
        "-keyout",
        new / "tls.key",
        "-out",
        new / "tls.crt",
    )
    first, second = ((folder / "tls.crt").read_text() for folder in (live, new))
    with Server(*arguments) as server:
        for broken in (second[:200], second):
            failures = server.metric("gangcheck_certificate_failures_total")
            (live / "tls.crt").write_text(broken)
            eventually(lambda failures=failures: server.metric("gangcheck_certificate_failures_total") > failures)
            assert server.certificate() == first
        shutil.copy(new / "tls.key", live)
        eventually(lambda: server.certificate() == second, 10)
        (live / "tls.key").unlink()
        worker = server.worker()
        os.kill(worker, signal.SIGKILL)
        assert eventually(server.certificate) == second
        assert server.worker() != worker
        assert server.review("/validate", GOOD)["allowed"]
        assert "PRIVATE KEY" not in server.log()


def test_sigterm_drains(tmp_path):
    with (
        Server(*make_certificates(tmp_path), "--shutdown-delay=5") as server,
        server.socket() as slow,
        contextlib.closing(server.connect()) as idle,
    ):
        idle.request("GET", "/healthz")
        idle.getresponse().read()
        slow.sendall(HEAD % len(GOOD) + GOOD[:10])
        server.process.terminate()
        eventually(lambda: not server.is_ready())
        with contextlib.closing(server.connect()) as connection:
            connection.request("POST", "/validate", GOOD, JSON)
            response = connection.getresponse()
            assert (response.status, response.getheader("Connection")) == (200, "close")
        eventually(lambda: "Worker shutting down" in server.log())
        slow.sendall(GOOD[10:])
        assert b" 200 " in slow.recv(100)
        assert server.process.wait(30) == 0
        assert "Forcing close" not in server.log()


def test_serve_takes_the_linters_config_and_queues(folder):
    (folder / ".gangcheck.yaml").write_text("rules: {negative-amount: warning}")
    with Server(
        *make_certificates(folder), "--queues", save(folder / "q.yaml", queues(resources={"max": {"vcore": 1}}))
    ) as server:
        assert server.review("/validate", BAD)["allowed"]
        assert "queue-rejects-gang" in server.review("/validate", GOOD)["status"]["message"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--cert and --key"),
        (["--cert=a", "--key=b"], "No such file"),
        (["--service=a/b", "--kubeconfig=none"], "no cluster"),
    ],
)
def test_serve_says_why_it_cannot_start(folder, arguments, cause):
    outcome = cli("serve", *arguments)
    assert outcome.code == 2
    assert cause in outcome.err


def test_an_expired_pair_is_not_served(folder):
    identity = issue(["localhost"], time.time() - 2 * LIFETIME)
    (folder / "pair").write_bytes(identity.leaf.pem + identity.key)
    outcome = cli("serve", "--cert=pair", "--key=pair")
    assert outcome.code == 2
    assert "has expired" in outcome.err


def test_unfinished_large_bodies_share_a_budget_that_ordinary_ones_do_not_need(server):
    large = GOOD.ljust(bounds.ORDINARY.body_bytes + 1)
    with contextlib.ExitStack() as stack:
        one_too_many = bounds.LARGE.held_bytes // bounds.REQUEST_BYTES + 1
        connections = [stack.enter_context(server.socket()) for _ in range(one_too_many)]
        for connection in connections:
            connection.sendall(HEAD % bounds.REQUEST_BYTES + b" " * 100_000)
        assert eventually(lambda: first_refusal(connections)) == b"HTTP/1.1 503"
        assert server.post("/validate", large)[0] == 503
        assert server.review("/validate", review(job_with_environment(100)))["allowed"]
    eventually(lambda: server.post("/validate", large)[0] == 200)


def test_a_watch_that_never_worked_logs_its_cause(folder):
    cluster = {"name": "a", "cluster": {"server": f"https://127.0.0.1:{free_port()}"}}
    # With no current context, which kubectl allows beside --context.
    save(folder / "config", {"clusters": [cluster], "contexts": [{"name": "a", "context": {"cluster": "a"}}]})
    with Server(*make_certificates(folder), "--watch=yunikorn", "--kubeconfig=config", "--context=a") as server:
        sources = eventually(lambda: server.metric("gangcheck_cluster_data", gangcheck_cluster_data="stale"))
        eventually(lambda: server.log().count("no answer from the API server") == sources)
        assert server.get("/readyz") == (503, "the cluster's queues and limits are not read yet\n")
        assert server.review("/validate", GOOD)["allowed"]


def test_certs_keeps_its_key_private_and_overwrites_nothing(folder):
    assert cli("certs", "pki").code == 0
    key = (folder / "pki/tls.key").read_bytes()
    assert (folder / "pki/tls.key").stat().st_mode & 0o077 == 0
    assert cli("certs", "pki").code == 2
    assert (folder / "pki/tls.key").read_bytes() == key


@pytest.mark.parametrize("start", [CHUNKED + b"400\r\n", HEAD % bounds.REQUEST_BYTES], ids=["chunked", "stated"])
def test_bodies_that_stall_while_small_take_none_of_the_budget(server, start):
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(server.socket()).sendall(start + b" " * 1024)
        assert server.is_ready()
        assert server.post("/validate", GOOD.ljust(bounds.REQUEST_BYTES))[0] == 200
        assert server.post("/validate", iter([GOOD]))[0] == 200


def first_refusal(connections):
    """Reads what the stalled senders were told. A further request would compete with them for the budget."""
    for connection in connections:
        connection.setblocking(False)
        with contextlib.suppress(ssl.SSLWantReadError):
            return connection.recv(12)
    return None


def test_chunked_bodies_take_as_much_of_the_budget_as_has_arrived(server):
    large = GOOD.ljust(bounds.REQUEST_BYTES)
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(server.socket()) for _ in range(5)]
        for connection in connections:
            connection.sendall(CHUNKED + CHUNK)
        assert server.post("/validate", large)[0] == 200
        for connection in connections:
            connection.sendall(CHUNK * 6)
        assert eventually(lambda: first_refusal(connections)) == b"HTTP/1.1 503"
    eventually(lambda: server.post("/validate", large)[0] == 200)


@pytest.mark.parametrize(("count", "size"), [(70, 1000), (2000, 1000), (10, 300_000)])
def test_every_pipelined_request_is_answered_in_order(server, count, size):
    bodies = [review(pod(), uid=f"n{n}").ljust(size) for n in range(count)]
    probe = b"GET /healthz HTTP/1.1\r\nHost: x\r\n%s\r\n"
    sent = probe % b"" + b"".join(HEAD % len(body) + body for body in bodies) + probe % b"Connection: close\r\n"

    async def exchange():
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port, ssl=server.tls)
        with contextlib.closing(writer):
            writer.write(sent)
            return await asyncio.wait_for(reader.read(), 30)

    answers = asyncio.run(exchange())
    assert list(map(int, re.findall(rb'"uid":"n(\d+)"', answers))) == list(range(count))
    assert answers.endswith(b"ok\n")


def test_a_client_that_reads_no_answers_cannot_fill_the_worker(server):
    before = server.metric("gangcheck_process_resident_memory_bytes")
    with server.socket() as connection:
        connection.settimeout(2)
        requests = (HEAD % len(BAD) + BAD).replace(b"/validate", b"/validate/warn") * 1000
        with pytest.raises(TimeoutError):
            collections.deque(map(connection.sendall, [requests] * 100))
        assert server.metric("gangcheck_process_resident_memory_bytes") - before < 10 * 2**20
