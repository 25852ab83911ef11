"""The values that fit the chart to a platform and to a team's conventions."""

import re

import pytest
import yaml

from tests.support.generated import render_chart
from tests.support.installation import objects_in, of_kind, shipped
from tests.support.tools import ROOT
from tests.test_chart import pod_spec, rendered

DIGEST = "sha256:" + "0a" * 32


def configurations(objects):
    return [each["metadata"] for each in objects if each["kind"].endswith("WebhookConfiguration")]


def test_no_user_is_fixed_since_openshift_assigns_one():
    spec = pod_spec(shipped())
    assert spec["securityContext"] == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert not {"runAsUser", "runAsGroup"} & spec["containers"][0]["securityContext"].keys()


def test_a_security_context_goes_on_top_of_the_restricted_one():
    spec = pod_spec(rendered("podSecurityContext.runAsUser=1000", "securityContext.readOnlyRootFilesystem=false"))
    assert spec["securityContext"] == pod_spec(shipped())["securityContext"] | {"runAsUser": 1000}
    assert spec["containers"][0]["securityContext"] == {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": False,
    }


@pytest.mark.parametrize("source", ["self-managed", "cert-manager"])
def test_aks_is_told_to_leave_the_selectors_alone(source):
    annotations = [each["annotations"] for each in configurations(rendered(f"certificates.source={source}"))]
    assert [each["admissions.enforcer/disabled"] for each in annotations] == ["true", "true"]
    assert all(("cert-manager.io/inject-ca-from" in each) == (source == "cert-manager") for each in annotations)


@pytest.mark.parametrize(
    ("version", "options", "port"),
    [
        ("v1.33.5-gke.1080000", [], 10250),
        ("v1.33.5-eks-113cf36", [], 9443),
        ("v1.33.5-eks-113cf36", ["--set=port=8443"], 8443),
    ],
)
def test_the_port_suits_the_platform(version, options, port):
    objects = objects_in(render_chart(f"--kube-version={version}", *options))
    container = pod_spec(objects)["containers"][0]
    assert container["ports"][0]["containerPort"] == port
    assert f"--port={port}" in container["args"]


def test_an_image_is_pinned_by_its_digest():
    image = pod_spec(rendered("image.repository=r.example/g", "image.tag=v1", f"image.digest={DIGEST}"))
    assert image["containers"][0]["image"] == f"r.example/g:v1@{DIGEST}"
    with pytest.raises(AssertionError, match="schema"):
        rendered("image.digest=0a0a")


@pytest.mark.parametrize("field", ["labels", "annotations"])
def test_labels_and_annotations_reach_their_objects(field):
    settings = [f"{scope}{field.title()}.{scope}=x" for scope in ("common", "pod", "webhook")]
    objects = rendered(*settings, "certificates.source=cert-manager", "monitoring.alerts=true")
    template = of_kind(objects, "Deployment")["spec"]["template"]
    for each in [*objects, template]:
        own = {"pod"} if each is template else {"webhook"} if "webhooks" in each else set()
        assert {key for key, value in each["metadata"][field].items() if value == "x"} == {"common"} | own


def test_no_label_parts_the_pods_from_their_selector():
    spec = of_kind(rendered(r"podLabels.app\.kubernetes\.io/name=other"), "Deployment")["spec"]
    assert spec["template"]["metadata"]["labels"] == spec["selector"]["matchLabels"]


def test_an_alert_names_the_namespace_in_which_yunikorn_was_not_found():
    def alerts(setting):
        rules = of_kind(rendered("monitoring.alerts=true", setting), "PrometheusRule")["spec"]["groups"][0]["rules"]
        return {rule["alert"]: rule for rule in rules}

    alert = alerts("watch.yunikornNamespace=batch")["GangcheckYuniKornNotFound"]
    assert 'source="queues",gangcheck_cluster_data="absent"' in alert["expr"]
    assert "namespace batch" in alert["annotations"]["summary"]
    assert "GangcheckYuniKornNotFound" not in alerts("schedulers.yunikorn=false")


def test_the_manuals_argo_cd_application_renders_the_same_each_time_and_holds_no_certificate(folder):
    [shown] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/tasks/roll-out.md").read_text(), re.DOTALL)
    source = yaml.safe_load(shown)["spec"]["source"]
    assert (ROOT / source["path"] / "Chart.yaml").exists()
    (folder / "values.yaml").write_text(yaml.safe_dump(source["helm"]["valuesObject"]))
    manifests = render_chart("--values=values.yaml")
    assert manifests == render_chart("--values=values.yaml")
    assert not re.search("caBundle|kind: Secret|localhost/", manifests)
