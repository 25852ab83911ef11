"""The GitHub action, on a runner whose Python is not where it was built."""

import os

import pytest
import yaml

from tests.support.tools import ROOT, run

STEPS = [step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"] if "run" in step]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["name"])
@pytest.mark.parametrize("before", ["", "/theirs"])
def test_each_step_shows_python_its_library_and_changes_no_later_step(folder, step, before):
    for name in ("x64/bin/python", "gangcheck/bin/pip", "gangcheck/bin/gangcheck"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        (folder / name).chmod(0o755)
    given = {"PYTHON": f"{folder}/x64/bin/python", "BIN": "bin"}
    environment = {name: given.get(name, "") for name in step["env"]} | {
        "PATH": os.environ["PATH"],
        "RUNNER_TEMP": str(folder),
        "LD_LIBRARY_PATH": before,
        "GITHUB_ENV": "later",
        "GITHUB_PATH": "later",
    }
    done = run("bash", "-eo", "pipefail", "-c", step["run"], env=environment)
    assert set(done.stdout.split()) == {f"{folder}/x64/lib:{before}".rstrip(":")}
    assert not (folder / "later").exists()
