"""Reports, settings, explain and rules."""

import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.fronts import cli, lint, save
from tests.support.objects import ASK, annotated, job, merged, pod, pod_group, queues, without_gang
from tests.support.tools import GANGCHECK, ROOT, run
from webhook import __version__
from webhook.core.rules.registry import RULES

BAD, WARNED = job(minMember=-1), job(maxMember=1)
SMALL = queues(resources={"max": {"vcore": 1, "memory": "6Gi"}})


@pytest.mark.parametrize(("command", "flags"), [("lint", ["--format", "json"]), ("explain", ["-n", "ml"])])
def test_flags_may_stand_between_paths(command, flags, folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name in ("a.yaml", "b.yaml", "-c.yaml"):
        save(folder / name, merged(BAD, {"metadata": {"name": name[-6]}}))
    expected = cli(command, *flags, "--", "a.yaml", "b.yaml", "-c.yaml")
    assert "-c.yaml" in expected.out
    assert cli(command, "a.yaml", *flags, "b.yaml", "--", "-c.yaml") == expected


@pytest.mark.parametrize(
    "arguments", [["lint", "a", "--nope", "b"], ["--nope", "lint", "a"], ["why", "a", "-A", "b", "c"]]
)
def test_what_is_left_over_is_refused(arguments):
    done = run(GANGCHECK, *arguments, check=False)
    assert (done.returncode, "unrecognized arguments" in done.stderr) == (2, True)


def test_exit_codes(folder):
    codes = [
        [cli("lint", save(folder / "a.yaml", obj), *flag).code for flag in ([], ["--strict"])]
        for obj in (job(), WARNED, BAD)
    ]
    assert codes == [[0, 0], [0, 1], [1, 1]]
    assert run(GANGCHECK, "lint", check=False).returncode == 2
    assert run(GANGCHECK, "--version").stdout == f"gangcheck {__version__}\n"


def test_the_json_contract(folder):
    save(folder / "job.yaml", WARNED)
    report = lint("job.yaml", "--queues", save(folder / "q.yaml", queues()))
    members = [{"group": "workers", "request": {"memory": 1073741824, "pods": 1, "vcore": 500}}]
    gang = {
        "file": "job.yaml",
        "kind": "Job",
        "name": "train",
        "namespace": "ml",
        "scheduler": "yunikorn",
        "queue": "root.ml",
    }
    assert report["gangs"][0].items() >= (gang | {"ask": ASK, "members": members}).items()
    finding = report["findings"][0]
    assert finding["path"] == "spec.template.metadata.annotations[yunikorn.apache.org/task-groups][0].maxMember"
    assert finding.keys() >= {"rule", "severity", "message", "file", "line", "column"}
    assert finding["message"].startswith("unknown-key: ")


def test_the_caret_stands_under_the_value(folder):
    (folder / "a.json").write_text(
        json.dumps({"x": "日本", **pod(minResource={"cpu": "oops"})}, ensure_ascii=False, indent="\t")
    )
    _, source, carets, remediation = cli("lint", "a.json").out.splitlines()[:4]
    assert source[carets.index("^") :].startswith('\\"oops\\"')
    assert carets.count("^") == len('\\"oops\\"')
    assert "= Write a quantity" in remediation


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(environment, coloured):
    ours, theirs = pty.openpty()
    subprocess.run(
        [GANGCHECK, "lint", ROOT / "examples/job-bad.yaml"], stdout=theirs, env={"TERM": "xterm"} | environment
    )
    assert (b"\x1b[" in os.read(ours, 10_000)) == coloured
    os.close(ours), os.close(theirs)


class TestHostileText:
    NAME = "::a,b%\n\x1b[31m<&>\udcff.yaml"

    @pytest.fixture(autouse=True)
    def _file(self, folder):
        text = "x\n::error::y\x1b[2J\u202e]]>\ud800 100%"
        obj = merged(pod([{"name": text, "minMember": -1, "minResource": {}}]), {"metadata": {"name": text}})
        (folder / self.NAME).write_text(json.dumps(obj, indent=1).replace("]]>", "\u202e]]>"))

    @pytest.mark.parametrize("command", ["lint", "explain"])
    def test_on_a_terminal(self, command):
        outcome = cli(command, ".", "no\x1b[2J")
        lines = (outcome.out + outcome.err).split("\n")
        assert all(line.isprintable() and not line.lstrip().startswith("::") for line in lines)

    def test_in_github_commands(self):
        *commands, summary = cli("lint", ".", "--format=github").out.splitlines()
        assert summary.startswith("Checked 1 file")
        assert len(commands) == len(lint(".")["findings"])
        assert commands[-1].startswith("::error file=%3A%3Aa%2Cb%25%0A\\x1b[31m<&>\\udcff.yaml,line=")
        assert "100%25" in commands[-1]

    def test_in_junit(self):
        suite = ElementTree.fromstring(cli("lint", ".", "missing", "--format=junit").out)[0]
        assert (suite.get("failures"), suite.get("errors"), suite.get("tests")) == ("2", "1", "4")
        assert "]]>" in suite.find("testcase/failure").text

    def test_in_sarif(self):
        (sarif,) = json.loads(cli("lint", ".", "--format=sarif").out)["runs"]
        for result in sarif["results"]:
            assert sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        location = sarif["results"][0]["locations"][0]["physicalLocation"]
        assert location["artifactLocation"]["uri"] == "%3A%3Aa%2Cb%25%0A%1B%5B31m%3C%26%3E%FF.yaml"
        assert location["region"]["startLine"] > 1


def test_the_config_is_found_upwards_and_sets_severities_and_excludes(folder, monkeypatch):
    (folder / ".gangcheck.yaml").write_text(
        "rules:\n  unknown-key: error\n  negative-amount: off\nexclude: [vendor/, 'sub/**/old-*.yaml']\n"
    )
    for name in ("sub/a/vendor/x.yaml", "sub/a/old-1.yaml", "sub/a.yaml"):
        save(folder / name, job(minMember=-1, maxMember=1))
    monkeypatch.chdir(folder / "sub")
    report = lint(".", "a/vendor/x.yaml")
    assert [(each["file"], each["rule"], each["severity"]) for each in report["findings"]] == [
        ("a.yaml", "unknown-key", "error")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rule: {}", "did you mean 'rules'?"),
        ("rules: {unknown-keys: off}", "did you mean 'unknown-key'?"),
        ("rules: {unknown-key: warn}", "did you mean 'warning'?"),
        ("rules: [a]", "must map"),
        ("exclude: a", "must be a list"),
        ("exclude: ['!a']", "what to leave out"),
        (f"exclude: [{'a**' * 9}]", "over 8 times"),
        ("a: [\n", "c.yaml:2"),
        ("rules:\n\ta: b", "this is a tab"),
    ],
)
def test_a_bad_config_is_exit_2(folder, text, cause):
    (folder / "c.yaml").write_text(text)
    outcome = cli("lint", ".", "--config=c.yaml")
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_the_namespace_option_places_objects_that_name_none(folder):
    limit = {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"namespace": "ml"},
        "spec": {"limits": [{"type": "Pod", "max": {"cpu": "1m"}}]},
    }
    save(folder / "a.yaml", job(namespace=None), limit)
    assert (lint("a.yaml")["code"], lint("a.yaml", "-n", "ml")["code"]) == (0, 1)


def test_explain_draws_the_ask_against_each_limit(folder):
    save(folder / "a.yaml", job())
    assert cli("explain", "a.yaml", "--queues", save(folder / "q.yaml", SMALL)).out.startswith("""\
Job ml/train (a.yaml): yunikorn, queue root.ml
  workers  3 x cpu 500m, memory 1Gi  = cpu 1500m, memory 3Gi
  ask: cpu 1500m, memory 3Gi, pods 3
  queue root.ml
    cpu     [####################]  1500m of 1  150% (over the limit)
    memory  [##########..........]  3Gi of 6Gi  50%
  does not fit: it asks for too much cpu in queue root.ml
  largest minMember that fits for group 'workers': 2
  error queue-rejects-gang: """)


def test_explain_counts_each_pods_devices_once(folder):
    asked = {"huawei.com/Ascend310P": 1, "huawei.com/Ascend310P-memory": 4096}
    spec = {
        "containers": [{"resources": {"limits": asked, "requests": asked}}],
        "initContainers": [{"resources": {"limits": asked}}],
    }
    tasks = [{"replicas": 4, "minAvailable": 3, "template": {"spec": spec}}]
    obj = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "spec": {"tasks": tasks}}
    assert (
        "devices: 3 x huawei.com/Ascend310P with 6144 MB = 18432 MB" in cli("explain", save(folder / "a.yaml", obj)).out
    )


def test_ignore_works_from_the_workload_too(folder):
    assert lint(save(folder / "a.yaml", annotated(WARNED, {"gangcheck.io/ignore": "unknown-key"})))["findings"] == []


@pytest.mark.parametrize("kind", ["podgroup", "PodGroup.", "\uff30odGroup"])
def test_a_mistyped_kind_is_not_passed_in_silence(folder, kind):
    outcome = cli("lint", save(folder / "a.yaml", pod_group() | {"kind": kind}))
    assert (outcome.code, "a.yaml:2: " in outcome.err, "write PodGroup" in outcome.err) == (2, True, True)


def test_rules():
    assert [line.split()[0] for line in cli("rules").out.splitlines()] == list(RULES)
    assert "Instead:" in cli("rules", "int64-overflow").out
    assert cli("rules", "int-overflow")[::2] == (
        2,
        "gangcheck: unknown rule 'int-overflow'; did you mean 'int64-overflow'?\n",
    )


def test_rules_explains_a_cause_of_why_too():
    outcome = cli("rules", "queue-full")
    assert (outcome.code, "not a rule" in outcome.out, "would fit its queue" in outcome.out) == (0, True, True)
    assert "Instead:" in cli("rules", "no-node-fits").out


@pytest.mark.parametrize(
    ("config", "pattern"), [(".gangcheck.yml", ".*"), (".gangcheck.yaml", "*.yaml/"), ("sub/c.yaml", "**/*.yaml")]
)
def test_an_exclude_leaves_out_no_more_than_it_names(folder, config, pattern):
    save(folder / config, {"exclude": [pattern], "rules": {"unknown-key": "error"}})
    save(folder / "a.yaml", WARNED)
    assert lint(".", *(["--config", config] if "/" in config else []))["code"] == 1


def test_explain_shows_findings_outside_any_gang(folder):
    obj = annotated(without_gang(pod()), {"yunikorn.apache.org/taskgroups": "[]"})
    assert "unknown-key" in cli("explain", save(folder / "a.yaml", obj)).out


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("lint $BAD >/dev/full", 2, "No space left"),
        ("lint $BAD >&-", 2, ""),
        ("lint $BAD --unsafe-fixes", 2, "goes with --fix"),
        ("lint --queues - - <$BAD", 2, "only once"),
        ("lint - </dev/null", 2, "holds no document"),
    ],
)
def test_misuse_is_named_without_a_traceback(line, code, said):
    done = run("sh", "-c", f"{GANGCHECK} {line}", env={"BAD": str(ROOT / "examples/job-bad.yaml")}, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (code, bool(said))
    assert said in done.stderr


def test_explain_draws_a_limit_range_and_does_not_say_fits(folder):
    limits = [{"type": "Container", "max": {"cpu": "250m"}}]
    limit = {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "l", "namespace": "ml"},
        "spec": {"limits": limits},
    }
    printed = cli("explain", save(folder / "a.yaml", job(), limit), "--queues", save(folder / "q.yaml", queues())).out
    assert "500m of 250m  200% (over the limit)\n  does not fit: a LimitRange" in printed
    assert "fits" not in printed
