"""Saving fixed files, and output that is whole or fails."""

import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import forms
from tests.support.fronts import cli, lint, rules_of
from tests.support.tools import GANGCHECK, ROOT, eventually, run
from webhook.lint.saving import save
from webhook.yamltext.source import Source

UNSAFE = ("--fix", "--unsafe-fixes")
GOOD = (ROOT / "examples/job-good.yaml").read_text()
USER, COLLEAGUE, OWN_GROUP, TEAM, OTHER_TEAM = range(61001, 61006)

each_buffering = pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])


def test_writing_keeps_the_mode_and_the_link(folder):
    (folder / "real.txt").write_text(forms.PLAIN)
    (folder / "real.txt").chmod(0o640)
    (folder / "link.yaml").symlink_to("real.txt")
    cli("lint", "link.yaml", *UNSAFE)
    assert (folder / "link.yaml").is_symlink()
    assert ((folder / "real.txt").read_text(), (folder / "real.txt").stat().st_mode & 0o777) == (GOOD, 0o640)


def test_a_failed_write_leaves_the_file_and_its_findings(folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (folder / "a.yaml").write_text(forms.PLAIN)
    monkeypatch.setattr(os, "fsync", full)
    report = lint("a.yaml", *UNSAFE)
    assert (report["code"], rules_of(report), report["summary"]["fixed"]) == (2, forms.RULES, 0)
    assert (sorted(os.listdir()), (folder / "a.yaml").read_text()) == ([".git", "a.yaml"], forms.PLAIN)


def test_a_file_edited_meanwhile_is_not_overwritten(folder):
    (folder / "a.yaml").write_text("edited")
    with pytest.raises(OSError, match="changed"):
        save(Source("a.yaml", b"read"), Source("a.yaml", b"fixed"))


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_broken_utf_16_is_refused_and_left_as_it_is(folder, codec):
    data = f"\ufeff# \udcdf\n{forms.PLAIN}".encode(codec, "surrogatepass")
    (folder / "a.yaml").write_bytes(data)
    outcome = cli("lint", "a.yaml", *UNSAFE)
    assert (outcome.code, (folder / "a.yaml").read_bytes()) == (2, data)
    assert "not text in UTF-8 or UTF-16" in outcome.err


def _size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def shared_file():
    """Outside pytest's folders, which only their owner may enter."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        path = Path(name, "a.yaml")
        path.write_text(forms.PLAIN)
        path.chmod(0o666)
        yield path


def _fix_without_privileges(path, **options):
    """Root reads the program first, and then becomes an ordinary member of the team."""
    become = f"os.setgroups([{TEAM}]); os.setgid({OWN_GROUP}); os.setuid({USER})"
    script = (
        "import os, sys; from webhook.cli import main; main(['lint', '--diff', '--unsafe-fixes', 'a.yaml']); "
        f"os.getuid() or exec({become!r}); sys.exit(main(['lint', 'a.yaml', *{UNSAFE}]))"
    )
    return run(sys.executable, "-c", script, cwd=path.parent, check=False, **options)


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=oct)
@pytest.mark.parametrize("owner", [(USER, OWN_GROUP), (USER, TEAM), (USER, OTHER_TEAM), (COLLEAGUE, TEAM)])
def test_the_owner_and_the_group_stay(shared_file, owner, folder_mode):
    if os.getuid() == 0:  # no one else can give a file away
        os.chown(shared_file, *owner)
    shared_file.parent.chmod(folder_mode)
    before = shared_file.stat()
    for fix in (lambda: _fix_without_privileges(shared_file).returncode, lambda: lint(shared_file, *UNSAFE)["code"]):
        shared_file.write_text(forms.PLAIN)
        assert (fix(), shared_file.read_text(), os.listdir(shared_file.parent)) == (0, GOOD, ["a.yaml"])
        after = shared_file.stat()
        assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=oct)
@pytest.mark.parametrize("room", [len(GOOD) - 1, len(GOOD) - 100])
def test_a_file_with_no_room_stays_whole(shared_file, folder_mode, room):
    shared_file.parent.chmod(folder_mode)
    done = _fix_without_privileges(shared_file, preexec_fn=_size_limit(room))
    assert (done.returncode, shared_file.read_text(), os.listdir(shared_file.parent)) == (
        2,
        forms.PLAIN,
        ["a.yaml"],
    )
    assert "the fixes were not written: File too large" in done.stderr


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGHUP, -1)])
def test_a_stop_during_the_write_leaves_whole_files_and_no_other(folder, number, code):
    for name in ("a.yaml", "b.yaml"):
        (folder / name).write_text(forms.PLAIN)
    script = (
        "import os, signal, sys; from webhook.cli import start; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); signal.signal(signal.SIGHUP, signal.SIG_DFL); "
        f"os.fsync = lambda _: os.kill(os.getpid(), {number}); sys.exit(start())"
    )
    assert run(sys.executable, "-c", script, "lint", ".", *UNSAFE, check=False).returncode == code
    assert {path.name: path.read_text() for path in folder.iterdir() if path.is_file()} == {
        "a.yaml": GOOD,
        "b.yaml": forms.PLAIN,
    }


@each_buffering
@pytest.mark.parametrize(
    ("line", "stream"),
    [
        ("lint --fix -", "stdout"),
        ("lint --fix -", "stderr"),
        ("lint --diff --unsafe-fixes job-bad.yaml", "stdout"),
        ("lint --format sarif job-good.yaml", "stdout"),
        ("explain job-good.yaml", "stdout"),
        ("suggest spark.yaml", "stdout"),
        ("rules", "stdout"),
        ("--help", "stdout"),
    ],
)
def test_output_that_is_cut_short_is_exit_2(tmp_path, line, stream, unbuffered):
    options = {"input": GOOD, "cwd": ROOT / "examples", "env": {"PYTHONUNBUFFERED": unbuffered}}
    whole = getattr(run(GANGCHECK, *line.split(), check=False, **options), stream)
    with open(tmp_path / "out", "w") as file:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: file}
        limit = _size_limit(len(whole) - 1)
        done = subprocess.run([GANGCHECK, *line.split()], text=True, preexec_fn=limit, **streams, **options)
    assert done.returncode == 2
    assert stream == "stderr" or done.stderr.endswith("File too large\n")


@each_buffering
def test_a_slow_reader_of_a_non_blocking_pipe_gets_everything(tmp_path, unbuffered):
    text = GOOD + "# padding\n" * 50_000
    (tmp_path / "a.yaml").write_text(text)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with open(tmp_path / "a.yaml") as given, open(reading) as pipe:
        command = [GANGCHECK, "lint", "--fix", "-"]
        process = subprocess.Popen(command, stdin=given, stdout=writing, env={"PYTHONUNBUFFERED": unbuffered})
        eventually(lambda: not select.select([], [writing], [], 0)[1])
        os.close(writing)
        assert (len(pipe.read()), process.wait()) == (len(text), 0)
