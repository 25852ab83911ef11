"""/validate and /mutate beside OPA, under wrk."""

import contextlib
import itertools
import json
import shutil
import ssl
import statistics
import subprocess
import urllib.request

from bench.measure import CLIENT_CORE, HERE, SERVER_CORE, Row, installed, memory_mb, pinned
from tests.support.fronts import save
from tests.support.objects import queues
from tests.support.server import Server, make_certificates
from tests.support.tools import eventually, free_port, run, tool

_SECONDS = 4
_ROUNDS = 11  # short ones, so that a slow spell hits all alike
_fresh = itertools.count(10**8, 10**7)


def _body(folder, size="@N@"):
    """The captured review, with a counter in the application id, and by default in the executors' size."""
    path = folder / "review.json"
    path.write_text((HERE / "review.json").read_text().replace("11264Mi", size).replace('"etl-1"', '"etl-@N@"'))
    return path


def load(folder, port, path, period, seconds=_SECONDS, opening=(), size="@N@"):
    if not shutil.which("wrk"):
        raise SystemExit("wrk is not installed; on Debian: apt-get install wrk")
    options = [
        "-t1",
        "-c32",
        f"-d{seconds}s",
        "--timeout=10s",
        "-s",
        HERE / "load.lua",
        f"https://127.0.0.1:{port}{path}",
    ]
    result = json.loads(
        run(
            *pinned(CLIENT_CORE, "wrk", *options, "--", _body(folder, size), period, next(_fresh), *opening)
        ).stdout.splitlines()[-1]
    )
    assert result["errors"] == 0, result
    return result


def serve(folder, *options):
    pair = make_certificates(folder / "pki")
    # With queues, so that those rules run too. The maximum is one that every declaration fits.
    settings = queues(resources={"max": {"vcore": 1000, "memory": "1E"}})
    command = pinned(SERVER_CORE, installed(), "serve")
    return Server(*pair, "--queues", save(folder / "queues.yaml", settings), *options, command=command)


@contextlib.contextmanager
def _opa(folder):
    port = free_port()
    tls = [f"--tls-cert-file={folder}/pki/tls.crt", f"--tls-private-key-file={folder}/pki/tls.key"]
    options = ["--server", f"--addr=127.0.0.1:{port}", "--skip-version-check", "--log-level=error", *tls]
    with subprocess.Popen(
        pinned(SERVER_CORE, tool("opa"), "run", *options, HERE / "gang.rego"), stderr=subprocess.DEVNULL
    ) as process:
        try:
            body = _body(folder).read_text().replace("@N@", "1").encode()
            request = urllib.request.Request(
                f"https://127.0.0.1:{port}/v0/data/gang/review", body, {"Content-Type": "application/json"}
            )
            context = ssl.create_default_context(cafile=folder / "pki/ca.crt")
            assert json.load(eventually(lambda: urllib.request.urlopen(request, context=context)))["response"][
                "allowed"
            ]
            yield port
        finally:
            process.kill()


def throughput(folder):
    with serve(folder) as server, _opa(folder) as opa_port:
        body = _body(folder).read_text().replace("@N@", str(next(_fresh))).encode()
        assert server.review("/validate", body) == {"uid": json.loads(body)["request"]["uid"], "allowed": True}
        assert server.review("/mutate", body)["patch"]
        targets = {
            "OPA": (opa_port, "/v0/data/gang/review"),
            "/validate": (server.port, "/validate"),
            "/mutate": (server.port, "/mutate"),
        }
        for period, size, label in ((20, "@N@", "new every 20"), (1, "@N@", "all new"), (1, "11Gi", "a new id")):
            runs = [
                {name: load(folder, *where, period, 2, size=size) for name, where in targets.items()}
                for _ in range(_ROUNDS)
            ]
            rate = {
                name: statistics.median(each[name]["requests"] / each[name]["seconds"] for each in runs)
                for name in targets
            }
            p99 = {name: statistics.median(each[name]["p99_ms"] for each in runs) for name in targets}
            for path in ("/validate", "/mutate"):
                figures = f"{rate[path]:,.0f}/s against {rate['OPA']:,.0f}/s"
                yield Row(f"{path}, {label}", figures, rate[path] / rate["OPA"], "x OPA")
                if period > 1:
                    figures = f"{p99[path]:.1f} ms against {p99['OPA']:.1f} ms"
                    yield Row(f"{path}, {label}, p99", figures, p99[path] / p99["OPA"], "x OPA's")


def memory(folder):
    with serve(folder) as server:
        sent, sizes = 0, []
        for path in itertools.islice(itertools.cycle(("/validate", "/mutate")), 100):
            sent += load(folder, server.port, path, 1, 10)["requests"]
            sizes.append(memory_mb(server.process.pid, server.worker()))
            if sent >= 1_000_000:
                break
        yield Row(
            f"memory after {sent:,} distinct requests", f"{sizes[0]:.0f} MB after the first 10 s", max(sizes), "MB"
        )


def soak(folder):
    with serve(folder) as server:
        worker, sent, sizes = server.worker(), 0, []
        for path, period in itertools.islice(
            itertools.cycle((("/validate", 20), ("/mutate", 1), ("/validate/warn", 1))), 10
        ):
            sent += load(folder, server.port, path, period, 60)["requests"]
            sizes.append(memory_mb(server.process.pid, worker))
        errors = server.log().count('"level": "error"') + (server.worker() != worker)
        yield Row("ten-minute soak", f"{sent:,} requests, {min(sizes):.0f} to {max(sizes):.0f} MB", errors, "errors")
