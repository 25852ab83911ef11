"""The Dockerfile. It compiles the wheel, so `make test-compiled` runs this file and `make test` does not."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.tools import ROOT, run
from tests.test_packaging import has_c_parser, has_compiled_engine, lints_and_serves


def test_the_dockerfiles_steps_and_command_work_as_its_user():
    """No container engine is needed: each step runs here, under a folder that stands for the root."""
    steps = [line.split(" ", 1) for line in (ROOT / "Dockerfile").read_text().splitlines() if line[:1].isupper()]
    settings = dict(steps)
    user = int(settings["USER"].partition(":")[0])
    assert user > 0
    # The slim image has no compiler, and the two must have one Python.
    builder, final = (rest.split()[0] for verb, rest in steps if verb == "FROM")
    assert final == f"{builder}-slim"
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        (root / "src").mkdir()
        for verb, rest in steps:
            if verb == "COPY" and not rest.startswith("--from"):
                *sources, target = rest.split()
                run("cp", "-r", *sources, root / "src" / target, cwd=ROOT)
            elif verb == "RUN":
                run(
                    "sh",
                    "-c",
                    rest.replace("/opt/", f"{root}/opt/").replace("python ", f"{python_for_anyone(root)} ", 1),
                    cwd=root / "src",
                    env=os.environ | {"MYPYC_OPT_LEVEL": "0"},  # a third of the time
                    timeout=1800,  # the compiler shares the cores with every other test
                )
        shutil.rmtree(root / "src")
        assert has_c_parser(root / "opt/gangcheck")
        assert has_compiled_engine(root / "opt/gangcheck")
        environment = dict(each.replace("/opt/", f"{root}/opt/").split("=") for each in shlex.split(settings["ENV"]))
        identity = {"user": user, "group": user, "extra_groups": []} if os.geteuid() == 0 else {}
        before = set(root.rglob("*"))
        lints_and_serves(yaml.safe_load(settings["ENTRYPOINT"])[0], root, env=environment, cwd="/", **identity)
        assert {path.name for path in set(root.rglob("*")) - before} == {
            "job-bad.yaml",
            "pki",
            "tls.key",
            "tls.crt",
            "ca.crt",
        }


def python_for_anyone(root):
    """Root's own interpreter may live in a home folder that no other user can enter."""
    base = Path(sys.base_prefix)
    if os.geteuid() != 0 or all(folder.stat().st_mode & 0o001 for folder in (base, *base.parents)):
        return sys.executable
    return "/usr/bin/python3"
