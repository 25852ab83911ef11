"""Upgrades from each earlier release, whose chart and server are taken from the repository's history."""

import sys

import pytest

from tests.support.helm import helm, local_chart
from tests.support.installation import Replicas, is_of_monitor, objects_in, of_kind, shipped
from tests.support.objects import pod
from tests.support.tools import ROOT, eventually, run

pytestmark = [pytest.mark.e2e, pytest.mark.needs_history]
RELEASES = {"0.1.0": "a21cfc1", "0.2.0": "b8d236e"}
OLD_COMMAND = (sys.executable, "-m", "webhook")  # finds the package in its working directory first
SETTINGS = "--set=image.repository=registry.example/gangcheck,config.rules.unknown-key=off"


def check_out(commit, folder):
    if run("git", "cat-file", "-e", commit, cwd=ROOT, check=False).returncode:
        pytest.skip(f"this copy of the repository lacks the commit {commit}")
    run("git", "archive", f"--output={folder}/release.tar", commit, "manifests/chart", "webhook", cwd=ROOT)
    run("tar", "-xf", "release.tar", cwd=folder)
    # The API server takes many seconds to compile the matchConditions of 0.2.0, and a busy one times out.
    webhooks = folder / "manifests/chart/templates/_webhooks.tpl"
    webhooks.write_text(webhooks.read_text().replace("nindent 8 .condition", 'nindent 8 "true"'))


def installed(plane):
    return objects_in(helm(plane, "get", "manifest", "gangcheck"))


def monitor_of(objects):
    text = str([each for each in objects if is_of_monitor(each)])
    return text.replace("registry.example/", "localhost/")


@pytest.mark.parametrize("version", RELEASES)
def test_an_upgrade_adds_the_monitor_and_keeps_the_secret_the_settings_and_admission(plane, tmp_path, version):
    check_out(RELEASES[version], tmp_path)
    assert version in run(*OLD_COMMAND, "--version", cwd=tmp_path).stdout
    with Replicas(plane) as replicas:
        old_chart = local_chart(tmp_path / "old", replicas.balancer.port, tmp_path / "manifests/chart")
        new_chart = local_chart(tmp_path / "new", replicas.balancer.port)
        helm(plane, "install", "gangcheck", old_chart, "--create-namespace", SETTINGS)
        replicas.callback(plane.delete, replicas.secret)
        replicas.callback(helm, plane, "uninstall", "gangcheck")
        replicas.objects = installed(plane)
        # No kubelet mounts the chart's ConfigMap here.
        mounted = tmp_path / "gangcheck.yaml"
        mounted.write_text(of_kind(replicas.objects, "ConfigMap")["data"]["gangcheck.yaml"])
        old = replicas.replica(f"--config={mounted}", command=OLD_COMMAND, cwd=tmp_path)
        replicas.await_ready(old)
        secret, [bundle] = plane.get(replicas.secret), replicas.bundles()
        assert set(secret["data"]) == {"tls.crt", "tls.key", "ca.crt", "published-at"}

        def run_helm(*arguments):
            helm(plane, *arguments)
            # At once, and not only after a replica has filled in the caBundle of the webhooks that are new.
            assert plane.create(pod(namespace="probe"), dry=True).ok
            replicas.objects = installed(plane)
            eventually(lambda: replicas.bundles() == {bundle})

        def upgrade(option):
            run_helm("upgrade", "gangcheck", new_chart, option)
            assert monitor_of(replicas.objects) == monitor_of(shipped()) != "[]"
            assert of_kind(replicas.objects, "ConfigMap")["data"]["gangcheck.yaml"] == mounted.read_text()

        upgrade("--reset-then-reuse-values")
        monitor = of_kind(replicas.objects, "Deployment", monitor=True)
        run_helm("rollback", "gangcheck", "1")
        assert plane.get(monitor)["code"] == 404
        upgrade("--reuse-values")
        new = replicas.replica(f"--config={mounted}")
        monitor_process = replicas.monitor()
        replicas.await_ready(new)
        eventually(lambda: monitor_process.metric("gangcheck_monitor_watch", source="pods", state="usable"), 120)
        monitor_process.kill()
        assert new.certificate() == old.certificate()
        replicas.retire(old)
        replicas.await_ready(new)
        assert plane.get(replicas.secret) == secret
