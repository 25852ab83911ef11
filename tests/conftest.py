import importlib
import os
import pkgutil

import pytest
from hypothesis import HealthCheck, settings

import webhook

# Hypothesis draws on the constants of the modules loaded so far, so its examples would vary with the tests' order.
for module in pkgutil.walk_packages(webhook.__path__, "webhook."):
    if module.name != "webhook.__main__":
        importlib.import_module(module.name)

settings.register_profile(
    "seeded", derandomize=True, max_examples=200, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Most of these wait on timeouts and controllers. Started late, one of them would end the run alone.
_LONGEST_FILES = (
    "tests/test_image.py",
    "tests/e2e/test_production.py",
    "tests/e2e/test_helm_upgrade.py",
    "tests/e2e/test_monitor_installed.py",
    "tests/e2e/test_monitor.py",
    "tests/e2e/test_watches.py",
    "tests/e2e/test_live_applications.py",
    "tests/test_server.py",
    "tests/test_packaging.py",
    "tests/e2e/test_automatic.py",
    "tests/e2e/test_conditions.py",
    "tests/test_fixtures.py",
    "tests/test_properties.py",
)


def pytest_collection_modifyitems(items):
    ranks = {name: rank for rank, name in enumerate(_LONGEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.nodeid.partition("::")[0], len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # CI can install any tool, but a shallow clone has no earlier release.
    if report.skipped and os.environ.get("CI") == "true" and not item.get_closest_marker("needs_history"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure under CI=true: {report.longrepr}"
    return report


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty repository as the working directory."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path
