"""Queues that reach lint without --queues: from the settings, and from Helm values among the files."""

from argparse import Namespace

import pytest
import yaml

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import job, merged, pod_group, queues
from webhook.cli import common
from webhook.config.settings import load_settings
from webhook.core.schedulers.yunikorn.context import yunikorn_in

SMALL, LARGE = (queues(resources={"max": {"vcore": cores}}) for cores in (1, 100))
REJECTED = ["queue-rejects-gang"]


def volcano_queue(name="ml", cpu=1):
    spec = {"capability": {"cpu": cpu}}
    return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}


def helm_values(settings, **more):
    return {"yunikornDefaults": {"queues.yaml": yaml.safe_dump(settings), **more}}


def test_the_settings_name_queues_relative_to_themselves_and_the_flag_wins(folder, monkeypatch):
    save(folder / ".gangcheck.yaml", {"queues": "cluster/queues.yaml"})
    save(folder / "cluster/queues.yaml", SMALL)
    monkeypatch.chdir(save(folder / "apps/job.yaml", job()).parent)
    assert rules_of(lint("job.yaml")) == REJECTED
    assert "queue-rejects-gang" in cli("explain", "job.yaml").out
    assert rules_of(lint("job.yaml", "--queues", save(folder / "large.yaml", LARGE))) == []


@pytest.mark.parametrize("named", [["volcano/ml.yaml", "queues.yaml"], ["queues.yaml", "volcano"]])
@pytest.mark.parametrize("linted", ["apps", "."])
def test_the_settings_name_volcanos_queues_too(folder, named, linted):
    save(folder / ".gangcheck.yaml", {"queues": named})
    save(folder / "queues.yaml", SMALL)
    save(folder / "volcano/ml.yaml", volcano_queue())
    save(folder / "volcano/kustomization.yml", {"resources": ["ml.yaml"]})
    save(folder / "apps/both.yaml", job(), merged(pod_group(cpu=4), {"spec": {"queue": "ml"}}))
    found = [(each["kind"], each["severity"]) for each in lint(linted)["findings"] if each["rule"] in REJECTED]
    assert found == [("Job", "error"), ("PodGroup", "error")]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("queues: gone.yaml", "gone.yaml: No such file"),
        ("queues: '-'", "No such file"),
        ("queues: job.yaml", "job.yaml:1: no usable queue configuration"),
        ("queues: .", "this folder holds no Volcano Queue"),
        ("queues: [queues.yaml, queues.yaml]", "YuniKorn's queues come from one file"),
        ("queues: broken.txt", "broken.txt:2: it does not parse"),
        ("queues: {command: make queues}", "queues must be a path, or a list of paths"),
        ("baseline: [a, b]", "baseline must be a path"),
        ("queue: queues.yaml", "did you mean 'queues'?"),
        ("render: helm template .", "unknown key 'render'"),
    ],
)
def test_settings_that_cannot_be_followed_stop_the_run(folder, settings, cause):
    (folder / ".gangcheck.yaml").write_text(settings)
    (folder / "broken.txt").write_text("apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue: x\n")
    save(folder / "queues.yaml", SMALL)
    outcome = cli("lint", save(folder / "job.yaml", job()))
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_command_that_asks_a_cluster_reads_none_of_the_files_that_the_settings_name(folder):
    """The chart mounts the settings alone."""
    (folder / "mounted.yaml").write_text("rules: {unknown-key: off}\nqueues: gone.yaml\nbaseline: gone.json\n")
    settings, context = common.load(Namespace(config="mounted.yaml", queues=None))
    assert (settings.policy.severities, yunikorn_in(context).queues) == ({"unknown-key": "off"}, None)


def test_the_settings_of_earlier_releases_open_whole(folder):
    (folder / ".gangcheck.yaml").write_text(
        "rules:\n  missing-app-id: error\n  member-count: off\nexclude:\n  - vendor/\n"
    )
    settings = load_settings(None)
    assert settings.policy.severities == {"missing-app-id": "error", "member-count": "off"}
    assert (settings.is_excluded("vendor/a.yaml"), settings.queues, settings.baseline) == (True, (), None)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda values: values,
        lambda values: {"yunikorn": values},
        lambda values: {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "spec": {"values": values}},
    ],
    ids=["values", "subchart", "flux"],
)
def test_helm_values_among_the_files_give_the_queues(folder, wrap):
    save(folder / "apps/job.yaml", job())
    path = save(folder / "yunikorn/values.yaml", wrap(helm_values(SMALL)))
    assert [(each["rule"], each["severity"]) for each in lint(".")["findings"]] == [("queue-rejects-gang", "error")]
    save(path, wrap(helm_values({"partition": []})))
    (refused,) = lint(".")["unchecked"]
    assert "queues.yaml" in path.read_text().splitlines()[refused["line"] - 1]


def test_helm_values_are_one_version_of_yunikorn_defaults(folder):
    save(folder / "apps/job.yaml", job())
    save(folder / "yunikorn/values.yaml", {"yunikornDefaults": None})
    save(folder / "yunikorn/values-dev.yaml", helm_values(SMALL, **{"service.disableGangScheduling": True}))
    assert [gang["ask"] for gang in lint(".")["gangs"]] == [None]
    save(folder / "yunikorn/values-prod.yaml", helm_values(LARGE))
    report = lint(".")
    assert (report["findings"], "differing versions" in report["notes"][0]["message"]) == ([], True)
    (folder / "yunikorn/values-dev.yaml").unlink()
    data = {"queues.yaml": yaml.safe_dump(SMALL)}
    save(
        folder / "map.yaml",
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "yunikorn-configs"}, "data": data},
    )
    assert rules_of(lint(".")) == REJECTED
