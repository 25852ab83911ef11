"""The chart, and the files made from it."""

import json
import re

import pytest
import yaml

from tests.support.generated import GENERATED, render_chart
from tests.support.installation import objects_in, of_kind, shipped
from tests.support.tools import ROOT
from webhook import __version__
from webhook.cli.arguments import parse
from webhook.config.settings import load_settings
from webhook.core.base import bounds
from webhook.core.derivation.ownership import OWNER_KINDS
from webhook.core.k8s.names import plural_of
from webhook.core.kinds.registry import KINDS
from webhook.server.metrics import Metrics
from webhook.server.service import ROUTES


def rendered(*settings):
    return objects_in(render_chart(*(f"--set={each}" for each in settings)))


def without_monitor(*settings):
    return rendered("monitor.enabled=false", *settings)


def webhooks(objects):
    return [
        hook for each in objects if each["kind"].endswith("WebhookConfiguration") for hook in each["webhooks"] or ()
    ]


def registered(objects):
    return {
        (rule["apiGroups"][0], name)
        for hook in webhooks(objects)
        for rule in hook["rules"]
        for name in rule["resources"]
    }


def pod_spec(objects):
    return of_kind(objects, "Deployment")["spec"]["template"]["spec"]


@pytest.mark.parametrize("path", GENERATED)
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text() == GENERATED[path](), "run `make generated`"


def test_a_kinds_resource_is_spelt_as_in_kubernetes():
    """The tests' CRDs are named in the same way, so no other test would see a rule that matches nothing."""
    kinds = ("Job", "PriorityClass", "NetworkPolicy", "Gateway")
    assert list(map(plural_of, kinds)) == ["jobs", "priorityclasses", "networkpolicies", "gateways"]


def test_the_chart_and_the_code_agree():
    objects = shipped()
    assert registered(objects) == {(group, plural_of(kind)) for group, kind in KINDS}
    assert {hook["clientConfig"]["service"]["path"] for hook in webhooks(objects)} == set(ROUTES)
    assert pod_spec(objects)["containers"][0]["image"].endswith(f":{__version__}")


def test_only_one_webhook_of_a_family_fails_closed_and_ca_bundle_is_left_out():
    for hook in webhooks(shipped()):
        assert (hook["failurePolicy"] == "Fail") == hook["name"].endswith(".enforce.gangcheck.io")
        assert "caBundle" not in hook["clientConfig"]


def test_every_write_and_every_secret_is_limited_by_name():
    rules = [rule for each in shipped() if each["kind"] in ("Role", "ClusterRole") for rule in each["rules"]]
    unnamed_writes = [
        rule for rule in rules if "resourceNames" not in rule and not set(rule["verbs"]) <= {"get", "list", "watch"}
    ]
    assert [rule["resources"] for rule in unnamed_writes] == [["events"], ["events"]]
    assert {verb for rule in unnamed_writes for verb in rule["verbs"]} == {"create", "patch"}
    assert not {"secrets", "configmaps"} & {
        name for rule in rules if "resourceNames" not in rule for name in rule["resources"]
    }


@pytest.mark.parametrize(
    ("settings", "reads"),
    [
        ([], True),
        (["automaticGangs.enabled=false"], False),
        (["schedulers.yunikorn=false"], False),
        (["automaticGangs.enabled=true", "watch.enabled=false", "certificates.source=cert-manager"], True),
    ],
)
def test_owners_are_read_only_for_automatic_gangs(settings, reads):
    objects = rendered(*settings)
    rules = [rule for rule in of_kind(objects, "ClusterRole")["rules"] if rule["verbs"] == ["get"]]
    defaulted = {(rule["apiGroups"][0], name) for rule in rules for name in rule["resources"]}
    assert defaulted == {(kind.group, kind.plural) for kind in OWNER_KINDS if reads}
    assert parse(pod_spec(objects)["containers"][0]["args"]).read_owners is reads
    assert pod_spec(objects)["automountServiceAccountToken"]


def test_schedulers_and_watches_switch_off():
    objects = without_monitor("schedulers.volcano=false", "schedulers.kubernetes=false")
    assert "volcano" not in yaml.dump(objects)
    assert ("scheduling.k8s.io", "podgroups") not in registered(objects)
    assert "stackable" not in yaml.dump(without_monitor("schedulers.yunikorn=false"))
    objects = rendered("watch.enabled=false", "certificates.source=cert-manager")
    assert not [each for each in objects if "Role" in each["kind"]]
    assert pod_spec(objects)["automountServiceAccountToken"] is False


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["hostNetwork=true"],
        ["host=::"],
        ["certificates.source=existing", "certificates.secretName=a", "certificates.caBundle=b"],
    ],
)
def test_the_command_parses_and_listens_where_the_probes_look(settings):
    container = pod_spec(rendered(*settings))["containers"][0]
    options = parse(container["args"])
    assert options.port == container["ports"][0]["containerPort"]
    assert (options.port == 10250) == ("hostNetwork=true" not in settings)
    assert bool(options.cert) != bool(options.service)


def test_the_config_is_the_linters_file(folder):
    (folder / "linter.yaml").write_text("rules:\n  unknown-key: off\n  forged-ask: warning\n")
    (folder / "values.yaml").write_text("config:\n  rules:\n    forged-ask: off\n")
    objects = objects_in(render_chart("--set-file=configFile=linter.yaml", "--values=values.yaml"))
    (folder / "mounted.yaml").write_text(of_kind(objects, "ConfigMap")["data"]["gangcheck.yaml"])
    assert load_settings("mounted.yaml").policy.severities == {"unknown-key": "off", "forged-ask": "off"}


@pytest.mark.parametrize(
    "setting",
    [
        "mod=warn",
        "watch.enabled=no",
        "image.tag=2027",
        "config.rules.nope=off",
        "config.rules.unknown-key=warn",
        "excludedNamespaces={2027}",
    ],
)
def test_a_mistyped_value_is_refused(setting):
    with pytest.raises(AssertionError, match="schema"):
        rendered(setting)


def test_the_alerts_name_metrics_that_exist():
    objects = rendered("monitoring.alerts=true", "monitoring.serviceMonitor=true", "monitoring.labels.release=a")
    metrics = Metrics()
    metrics.cluster_data.labels("queues")
    exported = {sample.name for family in metrics.registry.collect() for sample in family.samples}
    named = set(re.findall(r"gangcheck_\w+", yaml.dump(of_kind(objects, "PrometheusRule"))))
    assert len(named) == 4
    assert named <= exported
    assert of_kind(objects, "ServiceMonitor")["metadata"]["labels"]["release"] == "a"


def test_kubectl_has_room_to_record_what_it_applied():
    recorded = json.dumps(of_kind(shipped(), "ValidatingWebhookConfiguration"))
    assert len(re.sub("[&<>]", "u0026 ", recorded)) < 0.9 * bounds.ANNOTATION_BYTES


def test_every_condition_is_short():
    """The API server's time to compile one grows with the square of its length. `make bench` measures it."""
    lengths = [len(each["expression"]) for hook in webhooks(shipped()) for each in hook["matchConditions"]]
    assert max(lengths) < 9_000
    assert sum(lengths) < 50_000
