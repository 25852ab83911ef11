"""gangcheck installed the ways that users install it, away from the checkout."""

import configparser
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from tests.support.objects import pod, review
from tests.support.server import Server, make_certificates
from tests.support.tools import GANGCHECK, ROOT, run, tool

BIN = Path(sys.executable).parent
EXAMPLES = ROOT / "examples"
GIT = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that changes not yet committed are tested too."""
    home = tmp_path_factory.mktemp("repository")
    for name in (
        "setup.cfg",
        "setup.py",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".pre-commit-hooks.yaml",
        "action.yml",
    ):
        shutil.copy(ROOT / name, home)
    shutil.copytree(ROOT / "webhook", home / "webhook", ignore=shutil.ignore_patterns("__pycache__"))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*GIT, *arguments, cwd=home)
    return home


def has_c_parser(environment):
    return any(environment.glob("lib/*/site-packages/gunicorn_h1c"))


def has_compiled_engine(environment):
    return any(environment.glob("lib/*/site-packages/webhook/core/engine.*.so"))


def lints_and_serves(command, folder, **options):
    assert (
        "invalid-quantity"
        in run(command, "lint", shutil.copy(EXAMPLES / "job-bad.yaml", folder), check=False, **options).stdout
    )
    pair = make_certificates(folder / "pki")
    (folder / "pki/tls.key").chmod(0o644)
    with Server(*pair, command=[command, "serve"], ca=folder / "pki/ca.crt", **options) as server:
        assert server.review("/mutate", review(pod()))["patch"]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are installed once."""
    home = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", home)
    return home


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_with_no_compiler_lints_and_serves(repository, venv, folder, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder, repository)
    package = next(folder.glob("*.whl"), f"git+file://{repository}")
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "uninstall", "--yes", "gangcheck")
    assert not (venv / "bin/gangcheck").exists()
    run(*pip, "install", "--no-compile", package, env=os.environ | {"CC": "false"})
    # pip's cache may hold a wheel that was compiled earlier.
    assert not has_c_parser(venv)
    assert not has_compiled_engine(venv)
    lints_and_serves(venv / "bin/gangcheck", folder)


def test_windows_gets_the_linter_without_the_server(folder):
    """Only the requirements' markers and the missing modules are Windows' here."""
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    requirements = map(Requirement, settings["options"]["install_requires"].strip().splitlines())
    left_out = {
        each.name for each in requirements if each.marker and not each.marker.evaluate({"sys_platform": "win32"})
    }
    assert left_out == {"gunicorn", "uvloop"}

    def gangcheck(*arguments, first="pass"):
        missing = dict.fromkeys([*left_out, "fcntl", "grp", "pwd", "resource"])
        script = f"import sys; sys.modules.update({missing}); {first}; import webhook.__main__"
        return run(sys.executable, "-c", script, *arguments, check=False)

    assert "invalid-quantity" in gangcheck("lint", EXAMPLES / "job-bad.yaml").stdout
    refused = gangcheck("serve", first="import webhook.cli.serve; sys.platform = 'win32'")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "serve needs Linux or macOS" in refused.stderr


def test_the_pre_commit_hook(repository, folder):
    run(*GIT, "init")
    for name in ("job-good.yaml", "job-bad.yaml"):
        shutil.copy(EXAMPLES / name, folder / name.upper())
    run(*GIT, "add", ".")
    environment = os.environ | {"PRE_COMMIT_HOME": str(folder / ".git/pre-commit"), "PIP_COMPILE": "false"}
    done = run(BIN / "pre-commit", "try-repo", repository, "gangcheck", "--all-files", env=environment, check=False)
    assert done.returncode == 1
    assert "Checked 2 files and 2 gangs: 1 error, 1 warning." in done.stdout


def test_the_action_passes_actionlint_and_its_script_runs(folder):
    run(BIN / "check-jsonschema", "--builtin-schema", "vendor.github-actions", ROOT / "action.yml")
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    shutil.copy(ROOT / "action.yml", folder)
    # actionlint reads workflows only, so it gets one that uses the action and one made of its steps.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    uses = [{"uses": "./", "with": dict.fromkeys(inputs, "x")}]
    jobs = {
        name: {"runs-on": "ubuntu-latest", "steps": steps}
        for name, steps in (("uses", uses), ("steps", action["runs"]["steps"]))
    }
    (folder / ".github/workflows").mkdir(parents=True)
    (folder / ".github/workflows/a.yml").write_text(
        yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs})
    )
    run(tool("actionlint"))
    (folder / "gangcheck/bin").mkdir(parents=True)
    (folder / "gangcheck/bin/gangcheck").symlink_to(GANGCHECK)
    shutil.copy(EXAMPLES / "job-bad.yaml", folder / "-my job; true.yaml")
    environment = {
        "RUNNER_TEMP": str(folder),
        "BIN": "bin",
        "PATHS": "-my job; true.yaml\n",
        "QUEUES": "",
        "CONFIG": "",
        "STRICT": "true",
    }
    done = run(
        "bash", "-eo", "pipefail", "-c", action["runs"]["steps"][-1]["run"], env=os.environ | environment, check=False
    )
    assert done.returncode == 1
    assert "::error file=-my job; true.yaml,line=20," in done.stdout


def test_a_skip_fails_under_ci(folder):
    (folder / "test_a.py").write_text("import pytest\ndef test_a(): pytest.skip('no tool')")
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "test_a.py"]
    codes = [
        run(*command, env=os.environ | {"CI": ci, "PYTHONPATH": str(ROOT)}, check=False).returncode
        for ci in ("", "true")
    ]
    assert codes == [0, 1]
