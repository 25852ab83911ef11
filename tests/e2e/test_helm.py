"""Helm's own install and upgrades. No gang is created, so the API server never dials the Service."""

import os
import re
from pathlib import Path

import pytest

from tests.support.server import make_certificates
from tests.support.tools import ROOT, run, tool

pytestmark = pytest.mark.e2e
CONFIGURATION = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "gangcheck"},
}


def test_an_upgrade_keeps_the_ca_bundle_and_the_source_can_change(plane, folder):
    def helm(verb, *options):
        chart = [] if verb == "uninstall" else [ROOT / "manifests/chart"]
        return run(
            tool("helm"), verb, "gangcheck", *chart, "-n", "gangcheck", f"--kubeconfig={plane.kubeconfig}", *options
        )

    def bundles():
        return {webhook["clientConfig"].get("caBundle") for webhook in plane.get(CONFIGURATION)["webhooks"]}

    helm("install", "--create-namespace", "--set=mode=off")
    patch = [
        {"name": each["name"], "clientConfig": {"caBundle": "AAAA"}} for each in plane.get(CONFIGURATION)["webhooks"]
    ]
    path = plane.path(CONFIGURATION) + "?fieldManager=gangcheck"
    assert plane.send("PATCH", path, {"webhooks": patch}, "application/strategic-merge-patch+json").ok
    helm("upgrade", "--reuse-values", "--set=config.rules.unknown-key=off")
    assert bundles() == {"AAAA"}
    # As in a rollback to a release with fewer webhooks: gangcheck's own caBundle must not keep them in place.
    count = len(plane.get(CONFIGURATION)["webhooks"])
    helm("upgrade", "--reuse-values", "--set=schedulers.yunikorn=false,schedulers.volcano=false")
    assert len(plane.get(CONFIGURATION)["webhooks"]) < count
    make_certificates(folder)
    existing = [
        "--set=certificates.source=existing,certificates.secretName=a",
        "--set-file=certificates.caBundle=ca.crt",
    ]
    helm(
        "upgrade",
        "--reuse-values",
        *existing,
        *(["--force-conflicts"] if "force-conflicts" in helm("upgrade", "-h").stdout else []),
    )
    assert len(bundles() - {"AAAA", None}) == 1
    helm("uninstall")
    assert plane.send("GET", plane.path(CONFIGURATION)).status == 404


def shell(plane, command):
    folders = [str(Path(tool(name)).parent) for name in ("helm", "kubectl")]
    settings = {"KUBECONFIG": str(plane.kubeconfig), "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    return run("bash", "-c", command, cwd=ROOT, env=os.environ | settings | {"HOME": str(plane.folder)}).stdout


def test_the_runbooks_commands_run_as_printed_and_lose_no_setting(plane):
    printed = r"(?:^|`)((?:helm |kubectl delete validating)[^`\n]+)"
    install, *changes, uninstall = re.findall(printed, (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert {"upgrade", "delete", "rollback"} == {command.split()[1] for command in changes}
    ours = {"name": "gangcheck", "namespace": "gangcheck"}
    shell(plane, install)
    rules = ""
    for command in changes:
        shell(plane, command)
        assert plane.send("GET", plane.path(CONFIGURATION)).ok == command.startswith("helm"), command
        deployment = plane.get({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": ours})
        assert deployment["spec"]["template"]["spec"]["containers"][0]["image"].startswith("registry.example/"), command
        config = plane.get({"apiVersion": "v1", "kind": "ConfigMap", "metadata": ours})
        earlier, rules = rules, config.get("data", {}).get("gangcheck.yaml", "")
        assert earlier in rules, command
    assert "warning" in rules
    shell(plane, uninstall)
    assert plane.send("GET", plane.path(CONFIGURATION)).status == 404


def test_the_notes_say_when_yunikorn_is_not_where_it_is_looked_for(plane):
    metadata = {"name": "yunikorn-defaults", "namespace": plane.namespace("batch")}
    plane.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})

    def notes(setting):
        printed = shell(plane, f"helm install notes manifests/chart --dry-run=server --set {setting}")
        return printed.partition("\nNOTES:")[2]

    assert "WARNING: YuniKorn's ConfigMaps are not in the namespace yunikorn" in notes("mode=warn")
    assert "queues are read from the namespace batch" in notes("watch.yunikornNamespace=batch")
    assert "YuniKorn" not in notes("schedulers.yunikorn=false")
