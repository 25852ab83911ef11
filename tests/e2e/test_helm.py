"""Helm's own install and upgrades, and the commands that the manual prints."""

import os
import re
from pathlib import Path

import pytest

from tests.support.helm import local_chart
from tests.support.installation import Replicas, objects_in
from tests.support.server import make_certificates
from tests.support.tools import ROOT, eventually, run, tool

pytestmark = pytest.mark.e2e
ROLL_OUT = "docs/tasks/roll-out.md"
CONFIGURATION = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "gangcheck"},
}


@pytest.fixture
def replicas(plane, folder):
    """It also makes the working directory look like a clone, whose chart calls these replicas."""
    with Replicas(plane) as running:
        local_chart(folder / "manifests/chart", running.balancer.port)
        (folder / "examples").symlink_to(ROOT / "examples")
        yield running


@pytest.mark.usefixtures("replicas")
def test_an_upgrade_keeps_the_ca_bundle_and_the_source_can_change(plane, folder):
    def helm(verb, *options):
        chart = [] if verb == "uninstall" else ["manifests/chart"]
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


def shell(plane, command, check=True):
    folders = [str(Path(tool(name)).parent) for name in ("helm", "kubectl")]
    settings = {"KUBECONFIG": str(plane.kubeconfig), "PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    done = run("bash", "-c", command, env=os.environ | settings | {"HOME": str(plane.folder)}, check=check)
    return done.stdout + done.stderr


def printed(page, start):
    return re.findall(rf"^(?:{start}).*", (ROOT / page).read_text().replace("\\\n", ""), re.MULTILINE)


def test_the_manuals_commands_run_as_printed_and_lose_no_setting(plane, replicas):
    install, enforce, alerts, upgrade, rollback, uninstall = printed(ROLL_OUT, "helm ")
    [dry_run] = printed(ROLL_OUT, "kubectl create ")
    plane.install_crds({"monitoring.coreos.com/v1": ["ServiceMonitor", "PrometheusRule"]})
    plane.namespace("ml")
    shell(plane, install)
    replicas.objects = objects_in(shell(plane, "helm get manifest gangcheck -n gangcheck"))
    replicas.replica()
    assert "created" in eventually(lambda: "invalid-quantity" in (answer := shell(plane, dry_run)) and answer, 90)
    label, unlabel = printed(ROLL_OUT, "kubectl label ")
    shell(plane, label)
    eventually(lambda: "denied the request" in shell(plane, dry_run, check=False))
    shell(plane, enforce)
    shell(plane, unlabel)
    assert "gangcheck.io/mode" not in shell(plane, "kubectl get namespace ml --show-labels")
    eventually(lambda: "denied the request" in shell(plane, dry_run, check=False))
    ours = {"name": "gangcheck", "namespace": "gangcheck"}
    rules = ""
    for command in [alerts, *printed("docs/runbook.md", "helm |kubectl delete "), upgrade, rollback]:
        shell(plane, command)
        assert plane.send("GET", plane.path(CONFIGURATION)).ok == command.startswith("helm"), command
        deployment = plane.get({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": ours})
        assert deployment["spec"]["template"]["spec"]["containers"][0]["image"].startswith("registry.example/"), command
        config = plane.get({"apiVersion": "v1", "kind": "ConfigMap", "metadata": ours})
        earlier, rules = rules, config.get("data", {}).get("gangcheck.yaml", "")
        assert earlier in rules, command
    assert "warning" in rules
    selected = shell(plane, "kubectl get servicemonitors,prometheusrules -n gangcheck -l release=prometheus -o name")
    assert len(selected.split()) == 4
    shell(plane, uninstall)
    assert plane.send("GET", plane.path(CONFIGURATION)).status == 404


def notes(plane, setting):
    return shell(plane, f"helm install notes {ROOT}/manifests/chart --dry-run=server --set {setting}").partition(
        "\nNOTES:"
    )[2]


def config_map(plane, namespace, name):
    plane.apply(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": plane.namespace(namespace)}}
    )


@pytest.mark.parametrize(("mode", "other"), [("warn", "enforce"), ("enforce", "warn"), ("off", "warn")])
def test_the_notes_offer_a_namespace_another_mode_than_the_default(plane, mode, other):
    assert f"gangcheck.io/mode={other}" in notes(plane, f"mode={mode}")


def test_the_notes_say_when_yunikorn_is_not_where_it_is_looked_for(plane):
    config_map(plane, "batch", "yunikorn-defaults")
    assert "WARNING: YuniKorn's ConfigMaps are not in the namespace yunikorn" in notes(plane, "mode=warn")
    assert "queues are read from the namespace batch" in notes(plane, "watch.yunikornNamespace=batch")
    assert "YuniKorn" not in notes(plane, "schedulers.yunikorn=false")


def test_the_notes_say_when_volcano_runs_under_another_name(plane):
    assert "Volcano" not in notes(plane, "mode=warn")
    plane.install_crds({"scheduling.volcano.sh/v1beta1": ["Queue"]})
    config_map(plane, "batch", "prod-scheduler-configmap")
    eventually(lambda: "WARNING: Volcano's ConfigMap volcano-system/" in notes(plane, "mode=warn"))
    assert "Volcano" not in notes(plane, "monitor.volcanoConfigMap=batch/prod-scheduler-configmap")
