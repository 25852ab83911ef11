"""Large trees, checked in a process pool."""

import errno
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from tests.support.fronts import cli, save
from tests.support.objects import job, queues
from tests.support.tools import run
from webhook.lint import batches, pool

ARGUMENTS = ["lint", "jobs", "--queues=q.yaml", "--format=json"]
SCRIPT = """
import multiprocessing, os, signal, sys, time
from webhook.cli import start
from webhook.lint import batches, pool

def wait(*part):
    if multiprocessing.parent_process():
        os.write(1, b"working\\n")
        time.sleep(float(os.environ.get("WAIT", 0)))
    return check(*part)

check = batches._check
if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits it ignored
    pool._START_METHOD = sys.argv.pop(1)
    batches._FILES_PER_BATCH, batches.cores, batches._check = 1, lambda: 2, wait
    sys.exit(start())
"""


@pytest.fixture
def expected(folder):
    for number in range(16):
        save(folder / f"jobs/{number}.yaml", job(name=f"j{number}", app=f"a{number}", minMember=number))
    save(folder / "q.yaml", queues(resources={"max": {"vcore": 2}}))
    (folder / "main.py").write_text(SCRIPT)
    report = cli(*ARGUMENTS).out
    assert "queue-rejects-gang" in report
    return report


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_every_start_method_gives_the_same_report(expected, method):
    done = run(sys.executable, "main.py", method, *ARGUMENTS, check=False)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout == "working\n" * 16 + expected


@pytest.mark.parametrize(("method", "copies"), [("fork", 0), ("spawn", 1)])
def test_an_item_is_copied_only_to_the_worker_that_needs_it(method, copies, monkeypatch):
    copied = []

    class Item(str):
        def __reduce__(self):
            copied.append(self)
            return str, (str(self),)

    monkeypatch.setattr(pool, "_START_METHOD", method)
    assert pool.map_in_pool(str.upper, list(map(Item, "abcd")), 2) == list("ABCD")
    assert copied == list("abcd") * copies


def test_where_there_can_be_no_pool_one_process_does_it_all(expected, monkeypatch):
    refused = []

    def refuse(*arguments, **_):
        refused.append(arguments)
        raise OSError(errno.ENOSYS, "no semaphores")

    monkeypatch.setattr(pool, "ProcessPoolExecutor", refuse)
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", 1)
    monkeypatch.setattr(batches, "cores", lambda: 2)
    assert (cli(*ARGUMENTS).out, refused) == (expected, [(2,)])


@pytest.mark.usefixtures("expected")
@pytest.mark.parametrize(("send", "number", "code"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)])
def test_workers_end_quietly_with_the_command(send, number, code):
    process = subprocess.Popen(
        [sys.executable, "main.py", "fork", *ARGUMENTS],
        env=os.environ | {"WAIT": "0.3"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert [process.stdout.readline() for _ in range(3)] == [b"working\n"] * 3
    send(process.pid, number)
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", code)
