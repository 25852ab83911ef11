"""The monitor's part of the chart, and that admission does not depend on it."""

import pytest

from tests.support.installation import is_of_monitor, objects_in, of_kind, shipped
from tests.support.tools import ROOT, run, tool
from tests.test_chart import rendered
from webhook.cli.arguments import parse

MONITORED = ("monitoring.serviceMonitor=true", "monitoring.alerts=true")


def pod_template(objects, monitor=True):
    return of_kind(objects, "Deployment", monitor)["spec"]["template"]


@pytest.mark.parametrize(
    ("settings", "is_on"),
    [
        ([], True),
        (["monitor.enabled=false"], False),
        (["watch.pods=false"], False),
        (["watch.enabled=false"], False),
        (["watch.enabled=false", "monitor.enabled=true"], True),
    ],
)
def test_it_is_on_unless_the_right_to_list_pods_was_taken_away(settings, is_on):
    assert any(map(is_of_monitor, rendered(*MONITORED, *settings))) == is_on


def test_the_webhooks_objects_are_the_same_without_it():
    without = rendered(*MONITORED, "monitor.enabled=false")
    assert [each for each in rendered(*MONITORED) if not is_of_monitor(each)] == without


def test_each_selector_finds_its_own_side_whatever_labels_are_set():
    clashing = [rf"{value}.app\.kubernetes\.io/name=gangcheck" for value in ("podLabels", "commonLabels")]
    objects = rendered(*MONITORED, *clashing)
    pods = [pod_template(objects, monitor) for monitor in (False, True)]
    services = [of_kind(objects, "Service", monitor) for monitor in (False, True)]
    selecting = [each for each in objects if "selector" in each.get("spec", ())]
    assert {each["kind"] for each in selecting} == {"Deployment", "PodDisruptionBudget", "Service", "ServiceMonitor"}
    selectors = [(each, each["spec"]["selector"]) for each in selecting]
    selectors += [(pods[0], each["labelSelector"]) for each in pods[0]["spec"]["topologySpreadConstraints"]]
    for owner, selector in selectors:
        wanted = selector.get("matchLabels", selector).items()
        candidates = services if owner.get("kind") == "ServiceMonitor" else pods
        found = [each for each in candidates if wanted <= each["metadata"]["labels"].items()]
        assert found == [candidates[is_of_monitor(owner)]], owner


def test_it_follows_the_webhook_to_its_nodes_and_takes_no_replicas_place():
    spec = pod_template(
        rendered(
            "nodeSelector.pool=system",
            "affinity.nodeAffinity.a=b",
            "affinity.podAntiAffinity.a=b",
            "hostNetwork=true",
            "priorityClassName=system-cluster-critical",
        )
    )["spec"]
    assert (spec["nodeSelector"], spec["affinity"]) == ({"pool": "system"}, {"nodeAffinity": {"a": "b"}})
    assert not {"hostNetwork", "priorityClassName"} & spec.keys()


def test_its_command_parses_and_it_may_read_just_the_config_maps_that_it_is_told_of():
    objects = rendered("monitor.volcanoConfigMap=batch/prod-scheduler-configmap", "monitor.graceSeconds=0", "host=::")
    [container] = pod_template(objects)["spec"]["containers"]
    options = parse(container["args"])
    assert (options.host, options.port, options.grace) == ("::", container["ports"][0]["containerPort"], 0)
    assert "--volcano-configmap=batch/prod-scheduler-configmap" in container["args"]
    [rule] = [each for each in of_kind(objects, "ClusterRole", True)["rules"] if "configmaps" in each["resources"]]
    names = {"yunikorn-configs", "yunikorn-defaults", "prod-scheduler-configmap", "cluster-autoscaler-status"}
    assert set(rule["resourceNames"]) == names


@pytest.mark.parametrize("setting", ["monitor.enable=false", "monitor.volcanoConfigMap=no-namespace"])
def test_a_mistyped_value_is_refused(setting):
    with pytest.raises(AssertionError, match="schema"):
        rendered(setting)


def test_values_that_an_earlier_release_lacks_get_their_defaults():
    assert rendered(*MONITORED, "monitor=null", "monitoring.longWaitMinutes=null") == rendered(*MONITORED)


def test_the_longest_release_name_leaves_it_a_valid_name_of_its_own():
    objects = objects_in(
        run(tool("helm"), "template", "a" * 53, ROOT / "manifests/chart", "--kube-version=1.34.0").stdout
    )
    names = {of_kind(objects, "Service", monitor)["metadata"]["name"] for monitor in (False, True)}
    assert [len(name) for name in names] == [63, 63]


def test_it_writes_only_events():
    rules = of_kind(shipped(), "ClusterRole", monitor=True)["rules"]
    writes = [rule for rule in rules if rule["verbs"] != ["list", "watch"]]
    assert writes == [{"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch"]}]


def test_the_dashboard_is_shipped_whole_for_grafanas_sidecar():
    config_map = of_kind(rendered("monitoring.dashboard=true"), "ConfigMap")
    assert config_map["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert config_map["data"] == {"gangcheck.json": (ROOT / "manifests/chart/dashboard.json").read_text()}


def test_prometheus_is_told_to_scrape_its_port_and_to_keep_the_gangs_namespace():
    objects = rendered(*MONITORED)
    [port] = of_kind(objects, "Service", monitor=True)["spec"]["ports"]
    assert port["targetPort"] == pod_template(objects)["spec"]["containers"][0]["ports"][0]["name"]
    endpoints = of_kind(objects, "ServiceMonitor", monitor=True)["spec"]["endpoints"]
    assert endpoints == [{"port": port["name"], "honorLabels": True}]
