"""The release workflow. It has not run on GitHub, so its steps that publish nothing are run here."""

import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.tools import ROOT, run, tool
from webhook import __version__

WORKFLOW = ROOT / ".github/workflows/release.yml"
JOBS = yaml.safe_load(WORKFLOW.read_text())["jobs"]


def run_step(job, name, cwd, **variables):
    [script] = [step["run"] for step in JOBS[job]["steps"] if step.get("name", "").startswith(name)]
    return run("bash", "-eo", "pipefail", "-c", script, cwd=cwd, env=os.environ | variables, check=False)


def prerequisites(job):
    needs = JOBS[job].get("needs", [])
    direct = {needs} if isinstance(needs, str) else set(needs)
    return direct.union(*map(prerequisites, direct))


def test_it_passes_actionlint():
    assert run(tool("actionlint"), WORKFLOW).stdout == ""


def test_nothing_is_published_before_the_tests_and_every_wheel_have_passed():
    publishing = {name for name, job in JOBS.items() if "secrets." in str(job) or "permissions" in job}
    assert publishing == {"image", "chart", "wheels"}
    for name in publishing:
        assert prerequisites(name) >= JOBS.keys() - publishing


@pytest.mark.parametrize(
    ("tag", "registry", "error"),
    [
        (f"v{__version__}", "registry.example/team", ""),
        ("v0.0.1", "registry.example/team", f"must be v{__version__}"),
        (f"v{__version__}", "", "variable REGISTRY"),
    ],
)
def test_a_wrong_tag_or_a_missing_registry_stops_it(tag, registry, error):
    done = run_step("test", "Check the tag", ROOT, GITHUB_REF_NAME=tag, REGISTRY=registry)
    assert done.returncode == bool(error)
    assert error in done.stdout


def test_the_packaged_chart_runs_the_published_image(folder):
    shutil.copytree(ROOT / "manifests/chart", folder / "manifests/chart")
    path = os.pathsep.join([str(Path(tool("helm")).parent), os.environ["PATH"]])
    assert run_step("chart", "Package", folder, REGISTRY="registry.example/team", PATH=path).returncode == 0
    manifests = run(tool("helm"), "template", folder / f"dist/gangcheck-{__version__}.tgz", "--kube-version=1.34.0")
    images = {line.split()[-1] for line in manifests.stdout.splitlines() if line.lstrip().startswith("image:")}
    assert images == {f"registry.example/team/gangcheck:{__version__}"}
