"""The monitor as the chart installs it: under its own rights, and scraped by a real Prometheus."""

import json
import re

import pytest

from tests.e2e.test_monitor import gang, until
from tests.support.installation import Installation, of_kind
from tests.support.objects import merged, pod
from tests.support.played import config, node
from tests.support.prometheus import Prometheus, alert_groups
from tests.support.tools import ROOT

pytestmark = pytest.mark.e2e
DASHBOARD = json.loads((ROOT / "manifests/chart/dashboard.json").read_text())
QUERIES = {panel["title"]: target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]}


@pytest.fixture(scope="module")
def installation(plane):
    """In the namespace ml, one placeholder of a gang is bound, and its two others fit on no node.

    Volcano's CRDs are there, but its ConfigMap is not, and neither is the namespace for it.
    """
    plane.install_crds()
    for namespace in ("ml", "yunikorn"):
        plane.namespace(namespace)
    plane.apply(config(), node(cpu="500m"))
    gang(plane, "ml", "n", None, None)
    assert plane.patch(node(), {"spec": {"taints": None}}).ok
    with Installation(plane) as installed:
        yield installed


@pytest.fixture(scope="module")
def monitors(installation):
    """Two, as during a rollout."""
    pair = [installation.monitor("--grace=0") for _ in range(2)]
    for each in pair:
        until(lambda each=each: each.metric("gangcheck_gangs", cause="no-node-fits"))
    return pair


def test_its_pod_meets_the_restricted_profile(plane, installation):
    template = of_kind(installation.objects, "Deployment", monitor=True)["spec"]["template"]
    assert plane.create(merged(pod(namespace="gangcheck") | {"spec": {}}, template), dry=True).ok


def test_its_rights_let_it_watch_everything_and_its_probes_answer(installation, monitors):
    monitor = monitors[0]
    until(lambda: not any(monitor.metric("gangcheck_monitor_watch", state=each) for each in ("stale", "unreadable")))
    until(lambda: monitor.metric("gangcheck_monitor_watch", source="rayjobs.ray.io", state="usable"))
    [container] = of_kind(installation.objects, "Deployment", monitor=True)["spec"]["template"]["spec"]["containers"]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert monitor.get(container[probe]["httpGet"]["path"])[0] == 200


@pytest.mark.usefixtures("monitors")
def test_the_command_in_the_notes_finds_its_event(plane):
    [command] = re.findall(r"kubectl (get events .*)", (ROOT / "manifests/chart/templates/NOTES.txt").read_text())
    until(lambda: re.search("GangWaiting +job/train", plane.kubectl(*command.split()).stdout))


@pytest.mark.parametrize(
    ("verb", "resource", "name", "is_allowed"),
    [
        ("watch", "configmaps", "volcano-scheduler-configmap", True),
        ("list", "configmaps", "", False),
        ("watch", "configmaps", "other", False),
        ("get", "secrets", "gangcheck-tls", False),
        ("list", "secrets", "", False),
        ("patch", "pods", "", False),
        ("delete", "pods", "", False),
        ("patch", "events", "", True),
        ("delete", "events", "", False),
    ],
)
@pytest.mark.usefixtures("monitors")
def test_its_account_can_do_no_more(plane, verb, resource, name, is_allowed):
    asked = {"namespace": "gangcheck", "verb": verb, "resource": resource, "name": name}
    review = {"spec": {"user": "system:serviceaccount:gangcheck:gangcheck-monitor", "resourceAttributes": asked}}
    reply = plane.send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
    assert reply.body["status"]["allowed"] is is_allowed


@pytest.fixture(scope="module", params=[True, False], ids=["labels honored", "labels clash"])
def prometheus(request, tmp_path_factory, monitors, replica):
    def scraping(name, servers, **settings):
        targets = [f"127.0.0.1:{each.port}" for each in servers]
        return {
            "job_name": name,
            "static_configs": [{"targets": targets, "labels": {"namespace": "gangcheck"}}],
        } | settings

    jobs = [
        scraping("gangcheck", [replica], scheme="https", tls_config={"insecure_skip_verify": True}),
        scraping("gangcheck-monitor", monitors, honor_labels=request.param),
    ]
    with Prometheus(tmp_path_factory.mktemp("prometheus"), jobs, alert_groups()) as running:
        until(lambda: running.query("count(gangcheck_gangs) == 2"))
        yield running


def test_the_alerts_match_what_the_monitor_exports(prometheus):
    def pending():
        return {
            tuple(map(labels.get, ("alertname", "namespace", "cause", "source")))
            for labels, _ in prometheus.query('ALERTS{alertname=~"Gang[A-Z].*|GangcheckMonitor.*"}')
        }

    expected = {
        ("GangStuck", "ml", "no-node-fits", None),
        ("GangcheckMonitorPartlyBlind", "gangcheck", None, "volcano-configmap"),
    }
    until(lambda: pending() == expected)
    for name in set(re.findall(r"(gangcheck_\w+)\{", str(alert_groups()))):
        until(lambda name=name: prometheus.query(name))


def test_every_query_of_the_dashboard_has_an_answer_and_counts_a_gang_once(plane, prometheus):
    def answer(title):
        plane.create(pod(minMember=-1), dry=True)  # the panels about admission need reviews between two scrapes
        return prometheus.query(QUERIES[title].replace("$queue", ".*").replace("$__rate_interval", "1m"))

    ours = {"namespace": "ml", "queue": "root.ml"}
    exact = {
        "Running": [({}, 0)],
        "Waiting": [({}, 1)],
        "Lost": [({}, 0)],
        "Failed": [({}, 0)],
        "Monitor": [({}, 0)],
        "Gangs that do not run": [(ours | {"scheduler": "yunikorn", "state": "waiting", "cause": "no-node-fits"}, 1)],
        "Waiting gangs by cause": [({"cause": "no-node-fits"}, 1)],
        "Idle cpu and devices": [({"queue": "root.ml", "resource": "cpu"}, 0.5)],
        "Idle memory": [({"queue": "root.ml"}, 2**30)],
    }
    for title, expected in exact.items():
        until(lambda title=title, expected=expected: answer(title) == expected)
    answers = {title: until(lambda title=title: answer(title)) for title in QUERIES.keys() - exact.keys()}
    assert [labels for labels, _ in answers["Longest wait"]] == [ours]
    for title, series in answers.items():
        [legend] = [panel["targets"][0]["legendFormat"] for panel in DASHBOARD["panels"] if panel["title"] == title]
        assert all(labels.keys() == set(re.findall(r"{{(\w+)}}", legend)) for labels, _ in series), title
    [(metric, label)] = re.findall(r"label_values\((\w+), (\w+)\)", str(DASHBOARD["templating"]))
    until(lambda: {labels[label] for labels, _ in prometheus.query(metric)} == {"root.ml"})
