"""How much stalled connections and large requests slow the requests beside them."""

import contextlib
import json
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait

from bench.admission import serve
from bench.measure import Row, memory_mb
from tests.support.large import COSTLY, LEGITIMATE, job_with_environment
from tests.support.objects import pod, review
from tests.support.server import children

_SMALL = review(pod())
_BYSTANDERS = {"a pod": _SMALL} | {f"a Job of {size} kB": review(job_with_environment(size)) for size in (20, 100)}
_AT_ONCE = 4


def latencies(server, goes_on, body=_SMALL, pause=0):
    """Milliseconds for one review after another."""
    times = []
    with contextlib.closing(server.connect()) as connection:
        while goes_on(len(times)):
            started = time.perf_counter()
            connection.request("POST", "/validate", body, {"Content-Type": "application/json"})
            assert json.load(connection.getresponse())["response"]["allowed"]
            times.append((time.perf_counter() - started) * 1000)
            time.sleep(pause)
    return times


def interference(folder):
    with serve(folder) as server:
        alone = statistics.median(latencies(server, lambda count: count < 5000))
        with contextlib.ExitStack() as stack:
            head = b"POST /validate HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
            for _ in range(125):
                stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                for sent in (b"", head[:30], head):
                    stack.enter_context(server.socket()).sendall(sent)
            beside = statistics.median(latencies(server, lambda count: count < 5000))
        yield Row(
            "beside 500 stalled connections",
            f"{beside:.2f} ms against {alone:.2f} ms",
            beside / alone,
            "x the median latency",
        )
    yield from _beside_large_requests(folder)


def _disturbance(server, body, copies, bystanders):
    """The MB that the copies add to the worker and its forks, and each bystander's longest milliseconds meanwhile."""
    worker = server.worker()
    before = peak = memory_mb(worker)
    with ThreadPoolExecutor(copies + len(bystanders)) as threads:
        sent = [threads.submit(server.post, "/validate", body) for _ in range(copies)]

        def goes_on(_):
            return not all(each.done() for each in sent)

        times = threads.map(lambda each: latencies(server, goes_on, each, 0.01), bystanders)
        while wait(sent, 0.002).not_done:
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):  # a fork has just ended
                peak = max(peak, memory_mb(worker, *children(worker)))
    assert {each.result()[0] for each in sent} <= {200, 413}
    return peak - before, [max(each, default=0) for each in times]


def _beside_large_requests(folder):
    results = {}
    for index, (shape, make) in enumerate((LEGITIMATE | COSTLY).items()):
        body = make()
        # A new server each time: one that has grown already would hide what a request adds.
        (folder / str(index)).mkdir()
        with serve(folder / str(index)) as server:
            results.setdefault(("memory added by one large request", "MB"), {})[shape], _ = _disturbance(
                server, body, 1, ()
            )
            for copies in (1, _AT_ONCE):
                added, longest = _disturbance(server, body, copies, _BYSTANDERS.values())
                for bystander, milliseconds in zip(_BYSTANDERS, longest, strict=True):
                    work = f"longest wait of {bystander} beside {copies} large"
                    results.setdefault((work, "ms"), {})[shape] = milliseconds
            results.setdefault((f"memory added by {_AT_ONCE} at once", "MB"), {})[shape] = added
    for (work, unit), by_shape in results.items():
        worst = max(by_shape, key=by_shape.get)
        yield Row(work, f"worst of {len(by_shape)}: {worst}", by_shape[worst], unit)
