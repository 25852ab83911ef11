"""Typos that lift a limit, pods with no gang beside their queues, and kinds that gangcheck does not know."""

import json

import pytest
import yaml

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import annotated, job, merged, queues, sized, without_gang
from tests.test_mistakes import JOINING, pod_group, quota, resource
from webhook.core.k8s.misspellings import is_slip
from webhook.core.schedulers.yunikorn import keys
from webhook.lint import batches

GPU = "nvidia.com/gpu"
EXECUTOR = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "e", "labels": {"spark-role": "executor"}}}
QUOTA = "yunikorn.apache.org/namespace.quota"


def config_map(settings, key="queues.yaml", **data):
    metadata = {"name": "yunikorn-configs"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: yaml.dump(settings)} | data}


def capped(**maxima):
    return queues(resources={"max": maxima})


def namespace(key, value):
    return annotated({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml"}}, {key: value})


# Each with the remediation, and whether a fix follows it.
TYPOS = {
    "the ConfigMap's key": (config_map(queues(), "queue.yaml"), "Write queues.yaml", True),
    "its extension": (config_map(queues(), "queues.yml"), "Write queues.yaml", True),
    "a Helm value": ({"yunikornDefaults": {"queue.yaml": yaml.dump(queues())}}, "Write queues.yaml", True),
    "cpu": (config_map(capped(cpu=4)), "Write 'vcore'", False),
    "vcores in Helm values": ({"yunikornDefaults": config_map(capped(vcores=4))["data"]}, "Write 'vcore'", False),
    "a vendor": (config_map(capped(**{"nvida.com/gpu": 4})), f"Write '{GPU}'", False),
    "a template": (config_map(queues(childtemplate={"resources": {"max": {"mem": 4}}})), "'memory'", False),
    "a user's limit": (config_map(queues(limits=[{"users": ["a"], "maxresources": {"cpu": 4}}])), "'vcore'", False),
    "a quota's device": (quota({f"requests.{GPU}s": "1"}), f"Write 'requests.{GPU}'", True),
    "a quota's bare device": (quota({GPU: "1"}), f"Write 'requests.{GPU}'", True),
    "a quota's device limit": (quota({f"limits.{GPU}": "1"}), f"Write 'requests.{GPU}'", True),
    "a namespace's device": (namespace(QUOTA, json.dumps({f"{GPU}s": "1"})), f"Write '{GPU}'", True),
    "a namespace's key": (namespace(QUOTA + "s", "{}"), f"Write {QUOTA}", True),
    "a namespace's number": (namespace(QUOTA, '{"cpu": 4}'), "quoted quantities", False),
}
CORRECT = [
    config_map(capped(**{"vcore": 1, "memory": 1, "pods": 1, "nvidia.com/gpumem": 1, "amd.com/gpu": 1})),
    config_map(queues(), "prod.yaml"),
    config_map(queues(), "queue.yaml", **{"service.policyGroup": "queue"}),
    quota({f"requests.{GPU}": "1", "count/jobs.batch": "1", "a.storageclass.storage.k8s.io/requests.storage": "1"}),
    quota({f"requests.{GPU}": "1", f"limits.{GPU}": "1"}),
    namespace(QUOTA, '{"cpu": "4"}'),
    namespace("yunikorn.apache.org/namespace.max.cpu", "4"),
]


@pytest.mark.parametrize("name", TYPOS)
def test_a_typo_is_found_with_no_gang_in_sight(name, folder):
    obj, advice, is_fixed = TYPOS[name]
    report = lint(save(folder / "a.yaml", obj))
    assert [(each["rule"], advice in each["message"]) for each in report["findings"]] == [("unknown-key", True)]
    assert report["code"] == 0
    assert rules_of(lint("a.yaml", "--fix", "--unsafe-fixes")) == ([] if is_fixed else ["unknown-key"])


@pytest.mark.parametrize("obj", CORRECT)
def test_a_correct_limit_draws_nothing(obj, folder):
    assert lint(save(folder / "a.yaml", obj))["findings"] == []


@pytest.mark.parametrize("settings", [capped(cpu=40), config_map(queues(), "queue.yaml")])
def test_the_named_queue_file_is_checked_once_and_never_changed(settings, folder):
    text = save(folder / "q.yaml", settings).read_text()
    printed = cli("lint", save(folder / "a.yaml", job()), "--queues=q.yaml", "--fix", "--unsafe-fixes").out
    assert printed.startswith("q.yaml: note: line ")
    assert "1 typo in the queues" in printed
    assert (folder / "q.yaml").read_text() == text
    assert rules_of(lint(".", "--queues=q.yaml")) == ["unknown-key"]


def test_a_typo_in_a_config_map_is_marked_where_it_stands(folder):
    (folder / "a.yaml").write_text(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: yunikorn-configs}\ndata:\n  queues.yaml: |\n"
        "    partitions:\n    - queues:\n      - {name: ml, resources: {max: {cpu: 4}}}\n"
    )
    assert [(each["line"], each["column"]) for each in lint("a.yaml")["findings"]] == [(8, 38)]


def teams(*names, **leaf):
    leaves = [{"name": name, **leaf} for name in names]
    root = {"name": "root", "submitacl": "*", "queues": [{"name": "teams", "queues": leaves}]}
    return {"partitions": [{"name": "default", "placementrules": [{"name": "provided"}], "queues": [root]}]}


def plain(queue, cpu="1", scheduler="yunikorn"):
    obj = sized(job(), cpu=cpu)
    patch = {"metadata": {"labels": {keys.QUEUE: queue}}, "spec": {"schedulerName": scheduler}}
    obj["spec"]["template"] = merged(without_gang(obj["spec"]["template"]), patch)
    return obj


@pytest.mark.parametrize(
    ("workload", "severities"),
    [
        (plain("root.teams.etl", "2"), []),
        (plain("root.teams.etl", "3"), ["error"]),
        (plain("root.teams.gone"), ["error"]),
        (plain("root.teams.etl", "3", None), ["warning"]),
        (plain("root.teams.etl", "3", "other"), []),
        (plain("{{ queue }}", "3"), []),
        (merged(plain("root.teams.gone")["spec"]["template"], EXECUTOR), []),
    ],
)
@pytest.mark.parametrize("queue_file", ["0.yaml", "z.yaml"])
def test_a_pod_with_no_gang_meets_its_queue(workload, severities, queue_file, folder, monkeypatch):
    """The queue is not FIFO, which only a gang needs."""
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", 1)
    leaf = {"resources": {"max": {"vcore": 2}}, "properties": {"application.sort.policy": "fair"}}
    save(folder / queue_file, config_map(teams("etl", **leaf)))
    save(folder / "a.yaml", workload)
    found = [(each["rule"], each["severity"]) for each in lint(".")["findings"]]
    assert found == [("queue-rejects-gang", each) for each in severities]


@pytest.mark.parametrize(
    ("named", "meant"),
    [
        ("root.teams.visoin", "root.teams.vision"),
        ("root.team.vision", "root.teams.vision"),
        ("root.vision", "root.teams.vision"),
        ("root.teams.team_a", "root.teams.team-a"),
        ("root.teams.team-b", None),
        ("root.teams.nlp", None),
        ("root.teams.research2", None),
        ("root.retired.vision", None),
    ],
)
def test_only_a_slip_is_given_a_queue(named, meant, folder):
    settings = config_map(teams("vision", "team-a", "rl", "mlp", "research1"))
    (finding,) = lint(save(folder / "a.yaml", plain(named), settings))["findings"]
    assert finding["message"].partition("Write ")[2].removesuffix(".") == (meant or "")


@pytest.mark.parametrize("pair", ["teama teamb", "ml-dev ml-dew", "ads-eu ads-ue", "prod prog", "search research"])
def test_sibling_names_are_no_slip(pair):
    assert not is_slip(*pair.split())


def test_a_misspelt_pod_group_is_found_across_batches(folder, monkeypatch):
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", 1)
    save(folder / "a.yaml", pod_group(name="trian"))
    save(folder / "b.yaml", JOINING)
    assert rules_of(lint(".")) == ["unknown-key"]


def unknown(kind="XJob", **spec):
    return resource("example.com/v1", kind, **spec)


@pytest.mark.parametrize(
    ("obj", "has_note"),
    [
        (unknown(schedulerName="volcano", minAvailable=3), True),
        (unknown(gangScheduling={"enabled": True}), True),
        (unknown(roles=[{"minMember": 2}]), True),
        (unknown(**JOINING["spec"]), True),
        (annotated(unknown(), {"scheduling.volcano.sh/group-min-member": "2"}), True),
        (unknown(schedulerName="volcano", podDisruptionBudget={"minAvailable": 3}), False),
        (unknown("ClusterPolicy", minMember=2), False),
        (unknown(components=[pod_group()]), False),
        (unknown(gangScheduling=False), False),
    ],
)
def test_an_unknown_kind_with_gang_settings_gets_a_note(obj, has_note, folder):
    outcome = cli("lint", save(folder / "a.yaml", obj))
    assert ("does not know this kind" in outcome.out, "no findings" in outcome.out) == (has_note, not has_note)
    assert outcome.code == 0
