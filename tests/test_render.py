"""lint --render, with the real kustomize and helm."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import GROUP, annotated, job, merged, queues, sized
from tests.support.tools import GANGCHECK, ROOT, run, tool
from webhook.core.schedulers.yunikorn import keys
from webhook.report.formats import FORMATS

SMALL, LARGE = (queues(resources={"max": {"vcore": cores}}) for cores in (4, 100))
POINTER = "/spec/template/metadata/annotations/" + keys.TASK_GROUPS.replace("/", "~1")
BAD_GROUPS = json.dumps([merged(GROUP, {"minResource": {"memory": "1GB"}})])


@pytest.fixture(autouse=True)
def programs(folder, monkeypatch):
    """A folder that is all of PATH. Each program in it notes its calls, and then runs the real one."""
    home = folder / ".git/bin"
    home.mkdir()
    for name in ("kustomize", "helm"):
        script(home / name, f'echo "{name} $*" >> {home}/calls; exec {real(name)} "$@"')
    real("kubectl")
    monkeypatch.setenv("PATH", str(home))
    return home


real = functools.cache(tool)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def kustomization(where, **fields):
    return save(where / "kustomization.yaml", fields)


def patch(members=40, **more):
    annotations = {keys.TASK_GROUPS: json.dumps([GROUP | {"minMember": members}])} | more
    spec = {"parallelism": members, "template": {"metadata": {"annotations": annotations}}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"}, "spec": spec}


def overlays(folder, *objects, **prod):
    """A base, and a dev and a prod overlay that give it the same names and ids."""
    save(folder / "base/job.yaml", *objects or [job(namespace=None)])
    kustomization(folder / "base", resources=["job.yaml"])
    kustomization(folder / "overlays/dev", resources=["../../base"], namespace="ml")
    kustomization(folder / "overlays/prod", **{"resources": ["../../base"], "namespace": "ml"} | prod)


def big_prod(folder):
    overlays(folder, patches=[{"path": "patches/big.yaml"}])
    save(folder / "overlays/prod/patches/big.yaml", patch())


def with_queues(folder):
    save(folder / "queues.yaml", SMALL)
    save(folder / ".gangcheck.yaml", {"queues": "queues.yaml"})


def chart(where, **values):
    save(where / "Chart.yaml", {"apiVersion": "v2", "name": f"named-{where.name}", "version": "1.0.0"})
    save(where / "values.yaml", {"workers": 3, "memory": "1Gi"} | values)
    text = (ROOT / "examples/job-good.yaml").read_text().replace(": 3", ': {{ required "workers" .Values.workers }}')
    text = text.replace('"1Gi"', '"{{ .Values.memory }}"').replace(": train", ": {{ .Chart.Name }}")
    (where / "templates").mkdir()
    (where / "templates/job.yaml").write_text(text.replace("namespace: ml", "namespace: {{ .Release.Namespace }}"))


def found(*arguments):
    report = lint("--render", *arguments or ["."])
    assert report["unchecked"] == []
    return [(each["rule"], each["file"], each.get("rendered")) for each in report["findings"]]


def marked(folder, finding):
    return (folder / finding["file"]).read_text().splitlines()[finding["line"] - 1][finding["column"] - 1 :]


def quota(cpu):
    spec = {"hard": {"requests.cpu": cpu}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "ml"}, "spec": spec}


def test_without_the_flag_nothing_runs_a_note_says_so_and_a_patch_is_no_gang(folder, programs):
    big_prod(folder)
    with_queues(folder)
    chart(folder / "chart")
    report = lint(".")
    assert (rules_of(report), len(report["gangs"])) == (["unrendered-template"], 1)
    (note,) = report["notes"]
    assert "1 Helm release and 2 overlays were not rendered: chart, overlays/dev, overlays/prod" in note["message"]
    save(folder / "overlays/prod/patches/big.yaml", patch(**{keys.TASK_GROUPS: BAD_GROUPS}))
    report = lint("overlays/prod/patches/big.yaml")
    assert (rules_of(report), "overlays/prod." in report["notes"][0]["message"]) == (["invalid-quantity"], True)
    assert not (programs / "calls").exists()


def test_prod_is_too_large_in_its_patch_and_shares_nothing_with_dev(folder, programs):
    big_prod(folder)
    with_queues(folder)
    report = lint("--render", ".")
    (finding,) = report["findings"]
    assert (finding["rule"], finding["rendered"], report["code"]) == ("queue-rejects-gang", ["overlays/prod"], 1)
    assert (finding["file"], marked(folder, finding)[:15]) == ("overlays/prod/patches/big.yaml", '\'[{"name": "wor')
    assert ([each["file"] for each in report["gangs"]], "notes" in report) == (["overlays/dev", "overlays/prod"], False)
    assert (programs / "calls").read_text() == "kustomize build .\n" * 2


def test_a_gang_of_the_base_that_a_patch_makes_too_large_is_reported_on_that_patch(folder):
    shutil.copytree(ROOT / "examples/gitops", folder, dirs_exist_ok=True)
    assert found() == [("queue-rejects-gang", "overlays/prod/workers.yaml", ["overlays/prod"])]
    save(folder / "overlays/prod/workers.yaml", patch() | {"spec": {"backoffLimit": 1, "parallelism": 2}})
    save(folder / "cluster/queues.yaml", SMALL)
    assert found() == [("queue-rejects-gang", "base/job.yaml", ["overlays/dev", "overlays/prod"])]


def test_the_page_on_ci_prints_what_it_shows(folder):
    shutil.copytree(ROOT / "examples/gitops", folder, dirs_exist_ok=True)
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tasks/ci.md").read_text(), re.DOTALL)
    steps = [step.partition("\n") for block in blocks for step in re.split(r"(?m)^\$ ", block)[1:]]
    environment = os.environ | {"PATH": os.pathsep.join([os.environ["PATH"], os.path.dirname(GANGCHECK), os.defpath])}
    printed = [run("sh", "-c", f"{command} 2>&1", env=environment, check=False).stdout for command, _, _ in steps]
    assert printed == [shown for _, _, shown in steps] != []


def test_prod_is_rendered_even_if_another_environment_builds_on_it(folder):
    big_prod(folder)
    with_queues(folder)
    kustomization(folder / "overlays/canary", resources=["../prod"], patches=[{"patch": yaml.dump(patch(3))}])
    assert [each[2] for each in found()] == [["overlays/prod"]]
    kustomization(folder / "production", resources=["../overlays/prod"])
    assert [each[2] for each in found()] == [["production"]]


def test_a_mistake_of_the_base_is_said_once_and_in_its_own_object(folder):
    overlays(folder, job(name="first", app="first"), job(minResource={"memory": "1GB"}), namePrefix="prod-")
    (finding,) = lint("--render", ".")["findings"]
    assert (finding["file"], finding["rendered"]) == ("base/job.yaml", ["overlays/dev", "overlays/prod"])
    assert marked(folder, finding).startswith('"1GB"')


def test_a_base_that_every_overlay_completes_is_not_checked_alone(folder):
    save(
        folder / "base/job.yaml",
        job(parallelism=1),
    )
    save(folder / "base/Kustomization", {"resources": ["job.yaml"]})
    operations = [{"op": "replace", "path": "/spec/parallelism", "value": 3}]
    patches = [{"target": {"kind": "Job"}, "patch": yaml.dump(operations)}]
    kustomization(folder / "scale", kind="Component", apiVersion="kustomize.config.k8s.io/v1alpha1", patches=patches)
    kustomization(folder / "prod", bases=["../base"], components=["../scale"])
    save(folder / "flux/kustomization.yaml", {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"})
    assert (rules_of(lint(".")), found()) == (["member-count"], [])


OPERATIONS = [
    {"op": "add", "path": "/spec/backoffLimit", "value": 1},
    {"op": "add", "path": POINTER, "value": BAD_GROUPS},
]
WHOLE = patch(3, **{keys.TASK_GROUPS: BAD_GROUPS})


@pytest.mark.parametrize(
    ("fields", "file"),
    [
        ({"patchesStrategicMerge": ["whole.yaml"]}, "whole.yaml"),
        ({"patchesStrategicMerge": [yaml.dump(WHOLE, width=999)]}, "kustomization.yaml"),
        ({"patches": [{"patch": yaml.dump(WHOLE, width=999)}], "nameSuffix": "-x"}, "kustomization.yaml"),
        ({"patches": [{"path": "operations.yaml", "target": {"name": "tr.*"}}]}, "operations.yaml"),
        ({"patchesJson6902": [{"path": "operations.yaml", "target": {"name": "train"}}]}, "operations.yaml"),
        ({"commonAnnotations": {keys.TASK_GROUPS: BAD_GROUPS}}, "kustomization.yaml"),
    ],
)
def test_a_finding_is_where_its_value_was_written(folder, fields, file):
    overlays(folder, **fields)
    save(folder / "overlays/prod/whole.yaml", WHOLE)
    save(folder / "overlays/prod/operations.yaml", OPERATIONS)
    findings = lint("--render", "overlays/prod/kustomization.yaml")["findings"]
    (finding,) = [each for each in findings if each["rule"] == "invalid-quantity"]
    assert (finding["file"], "1GB" in marked(folder, finding)[:6]) == (f"overlays/prod/{file}", True)


def test_a_lists_item_is_found_by_its_name_unless_its_own_place_has_that_name(folder):
    def volcano_job(*names):
        tasks = [
            {"name": name, "replicas": 1, "template": {"spec": job()["spec"]["template"]["spec"]}} for name in names
        ]
        return {
            "apiVersion": "batch.volcano.sh/v1alpha1",
            "kind": "Job",
            "metadata": {"name": "v"},
            "spec": {"tasks": tasks},
        }

    def lines(*arguments):
        return [each["line"] for each in lint(*arguments)["findings"] if each["rule"] == "duplicate-task-group"]

    overlays(folder, volcano_job("twice", "twice"))
    assert lines("--render", ".") == lines("base/job.yaml") != []


def test_an_object_that_cannot_be_traced_is_reported_on_its_overlay(folder):
    operations = [*OPERATIONS, {"op": "replace", "path": "/metadata/name", "value": "renamed"}]
    overlays(folder, patches=[{"target": {"kind": "Job"}, "patch": yaml.dump(operations)}])
    assert found() == [("invalid-quantity", "overlays/prod/kustomization.yaml", ["overlays/prod"])]


def test_a_named_file_renders_the_overlays_that_use_it(folder, monkeypatch):
    big_prod(folder)
    with_queues(folder)
    for changed, rendered in (("base/job.yaml", 2), ("overlays/prod/patches/big.yaml", 1), ("queues.yaml", 0)):
        assert len(lint("--render", changed)["gangs"]) == rendered
    monkeypatch.chdir(folder / "base")
    assert found("job.yaml") == [("queue-rejects-gang", "../overlays/prod/patches/big.yaml", ["../overlays/prod"])]


def test_the_quota_of_one_overlay_does_not_hold_for_another(folder):
    big_prod(folder)
    save(folder / "overlays/dev/quota.yaml", quota(4))
    kustomization(folder / "overlays/dev", resources=["../../base", "quota.yaml"], namespace="ml")
    save(folder / "clusters/staging/quota.yaml", quota(1) | {"metadata": {"name": "other", "namespace": "ml"}})
    assert found() == []
    save(folder / "clusters/production/quota.yaml", quota(10))
    assert [each[::2] for each in found()] == [("exceeds-quota", ["overlays/prod"])]


@pytest.mark.parametrize(("small", "large"), [("dev", "prod"), ("eu", "us")])
def test_an_overlay_takes_the_queues_of_the_platform_overlay_with_its_name(folder, small, large):
    save(folder / "apps/base/job.yaml", job(minMember=40, parallelism=40))
    kustomization(folder / "apps/base", resources=["job.yaml"])
    save(folder / "platform/base/role.yaml", {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}})
    kustomization(folder / "platform/base", resources=["role.yaml"])
    generator = {"name": "yunikorn-configs", "files": ["queues.yaml"], "options": {"disableNameSuffixHash": True}}
    for name, settings in ((small, SMALL), (large, LARGE)):
        kustomization(folder / "apps" / name, resources=["../base"])
        save(folder / "platform" / name / "queues.yaml", settings)
        kustomization(folder / "platform" / name, resources=["../base"], configMapGenerator=[generator])
    assert found() == [("queue-rejects-gang", "apps/base/job.yaml", [f"apps/{small}"])]


def test_a_component_that_all_overlays_share_does_not_keep_a_quota_from_a_gang(folder):
    kustomization(folder / "common", kind="Component", apiVersion="kustomize.config.k8s.io/v1alpha1", namespace="ml")
    for name, obj in (("trainer", job()), ("quotas", quota(1))):
        save(folder / name / "object.yaml", obj)
        kustomization(folder / name, resources=["object.yaml"], components=["../common"])
    save(folder / "plain.yaml", job(name="plain", app="plain"))
    assert [each[:2] for each in found()] == [("exceeds-quota", "plain.yaml"), ("exceeds-quota", "trainer/object.yaml")]


def test_an_overlays_own_queues_count_before_others_and_are_validated(folder):
    def config_map(settings):
        data = {"queues.yaml": yaml.dump(settings)}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "yunikorn-configs"}, "data": data}

    save(folder / "elsewhere/map.yaml", config_map(LARGE))
    kustomization(folder / "app", resources=["all.yaml"])
    save(folder / "app/all.yaml", job(minMember=40, parallelism=40), config_map(SMALL))
    assert found() == [("queue-rejects-gang", "app/all.yaml", ["app"])]
    for objects in ([job()], []):
        save(folder / "app/all.yaml", *objects, config_map({"partition": []}))
        assert [(each["file"], each["line"]) for each in lint("--render", ".")["unchecked"]] == [
            ("app/kustomization.yaml", None)
        ]


def test_excludes(folder, programs):
    overlays(folder, job(namespace=None, maxMember=1), patches=[{"path": "big.yaml"}])
    save(
        folder / "overlays/prod/big.yaml",
        merged(patch(1), {"spec": {"template": {"metadata": {"annotations": {keys.TASK_GROUPS: None}}}}}),
    )
    save(folder / ".gangcheck.yaml", {"exclude": ["base/"]})
    assert {each[1:2] + tuple(each[2]) for each in found()} == {("overlays/prod/kustomization.yaml", "overlays/prod")}
    save(folder / ".gangcheck.yaml", {"exclude": ["prod/"]})
    (programs / "calls").unlink()
    assert found() == [("unknown-key", "base/job.yaml", ["overlays/dev"])]
    assert (programs / "calls").read_text().count("\n") == 1


def test_pods_with_no_gang_are_held_against_the_queues(folder):
    with_queues(folder)
    metadata = {"annotations": None, "labels": None}
    overlays(folder, merged(sized(job(), cpu=50), {"spec": {"template": {"metadata": metadata}}}))
    written = rules_of(lint("base/job.yaml"))
    assert [each[0] for each in found()] == written != []


def test_an_overlay_that_cannot_hold_a_gang_is_not_built(folder, programs):
    overlays(folder, {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}})
    assert (found(), (programs / "calls").exists()) == ([], False)


def test_a_chart_is_rendered_with_each_file_of_values_and_its_subcharts(folder):
    with_queues(folder)
    chart(folder / "chart", **{"named-sub": {"memory": "1GB"}})
    chart(folder / "chart/charts/named-sub", workers=None)
    save(folder / "chart/charts/named-sub/Chart.yaml", {"apiVersion": "v2", "name": "named-sub", "version": "1.0.0"})
    save(folder / "chart/values-prod,eu.yaml", {"workers": 40, "named-sub": {"workers": 2}})
    save(folder / "chart/values/dev.yaml", {"named-sub": {"workers": 2}})
    save(folder / "library/Chart.yaml", {"apiVersion": "v2", "name": "library", "version": "1.0.0", "type": "library"})
    assert found() == [
        (
            "invalid-quantity",
            "chart/charts/named-sub/templates/job.yaml",
            ["chart/values-prod,eu.yaml", "chart/values/dev.yaml"],
        ),
        ("queue-rejects-gang", "chart/templates/job.yaml", ["chart/values-prod,eu.yaml"]),
    ]
    sub, own = lint("--render", "chart/values-prod,eu.yaml")["findings"]
    assert ".Values.memory" in marked(folder, sub)
    assert (marked(folder, own).startswith(keys.TASK_GROUPS), own["namespace"]) == (True, None)


def test_a_releases_namespace_is_unknown_unless_it_is_given(folder):
    chart(folder / "chart")
    template = folder / "chart/templates/job.yaml"
    template.write_text(template.read_text().replace("yunikorn.apache.org/queue: root.ml", "team: ml"))
    by_namespace = queues()
    by_namespace["partitions"][0]["placementrules"] = [{"name": "tag", "value": "namespace"}]
    arguments = ("chart", "--queues", save(folder / "queues.yaml", by_namespace))
    assert [len(found(*arguments, *more)) for more in ([], ["-n", "ml"], ["-n", "other"])] == [0, 0, 1]


def test_a_failed_render_fails_the_run_and_the_rest_is_checked(folder):
    overlays(folder, job(minResource={"memory": "1GB"}), resources=["../../bsae"])
    chart(folder / "chart", workers=None)
    kustomization(folder / "loop/a", resources=["../b"])
    kustomization(folder / "loop/b", resources=["../a", "../../base"])
    report = lint("--render", ".")
    causes = {each["file"]: each["message"] for each in report["unchecked"]}
    assert (report["code"], rules_of(report), len(causes)) == (2, ["invalid-quantity"], 3)
    assert "helm failed: execution error at (named-chart/templates/job.yaml" in causes["chart/Chart.yaml"]
    assert "bsae" in causes["overlays/prod/kustomization.yaml"]
    assert "cycle" in causes["loop/a/kustomization.yaml"]


def test_kubectl_stands_in_for_kustomize_and_without_both_the_base_is_checked_as_written(folder, programs):
    overlays(folder, job(minResource={"memory": "1GB"}))
    (programs / "kustomize").unlink()
    report = lint("--render", ".")
    (missing,) = report["unchecked"]
    assert missing["message"] == "it was not rendered, nor overlays/prod: there is no kustomize or kubectl on PATH"
    assert (report["code"], rules_of(report)) == (2, ["invalid-quantity"])
    (programs / "kubectl").symlink_to(real("kubectl"))
    assert found() == [("invalid-quantity", "base/job.yaml", ["overlays/dev", "overlays/prod"])]


def test_a_render_that_hangs_is_ended(folder, programs):
    overlays(folder)
    os.mkfifo(programs / "never")
    script(programs / "kustomize", f"read line < {programs}/never")
    outcome = cli("lint", "--render", "--render-timeout=0.1", ".")
    assert (outcome.code, "kustomize did not finish in 0.1 s" in outcome.err) == (2, True)


def test_no_plugin_runs(folder):
    function = {"config.kubernetes.io/function": "exec: {path: ./plugin}"}
    plugin = annotated({"apiVersion": "example.com/v1", "kind": "Plugin", "metadata": {"name": "p"}}, function)
    overlays(folder, transformers=["plugin.yaml"])
    save(folder / "overlays/prod/plugin.yaml", plugin)
    script(folder / "overlays/prod/plugin", f": > {folder}/ran")
    (refused,) = lint("--render", ".")["unchecked"]
    assert ("plugins disabled" in refused["message"], (folder / "ran").exists()) == (True, False)


def test_a_remote_base_is_fetched_only_when_asked(folder, monkeypatch):
    save(folder / ".git/served/job.yaml", job(minResource={"memory": "1GB"}))
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder / ".git/served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        kustomization(folder / "base", resources=[f"http://me:hidden@127.0.0.1:{server.server_port}/job.yaml"])
        kustomization(folder / "prod", resources=["../base"])
        outcome = cli("lint", "--render", ".")
        assert (outcome.code, requests, "--fetch-remote" in outcome.err, "hidden" in outcome.err) == (
            2,
            [],
            True,
            False,
        )
        assert found(".", "--fetch-remote") == [("invalid-quantity", "prod/kustomization.yaml", ["prod"])]
        server.shutdown()


def test_fix_makes_only_safe_fixes_in_a_base_and_reports_what_it_renders_to_afterwards(folder):
    soft = {"metadata": {"annotations": {"yunikorn.apache.org/schedulingPolicyParameters": "gangSchedulingStyle=soft"}}}
    flawed = merged(job(minResource={"memory": "1GB"}), {"spec": {"template": soft}})
    overlays(folder, flawed)
    plain, base = save(folder / "plain.yaml", flawed), folder / "base/job.yaml"
    diff = cli("lint", "--render", "--diff", "--unsafe-fixes", ".").out
    assert (diff.count("+++ b/base/job.yaml"), diff.count("+++ b/plain.yaml"), "=soft" in base.read_text()) == (
        1,
        1,
        True,
    )
    assert found(".", "--fix", "--unsafe-fixes") == [
        ("invalid-quantity", "base/job.yaml", ["overlays/dev", "overlays/prod"])
    ]
    assert ["=Soft" in base.read_text(), "1GB" in base.read_text(), "1GB" in plain.read_text()] == [True, True, False]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_names_the_source_file_and_the_overlay(folder, name):
    big_prod(folder)
    with_queues(folder)
    outcome = cli("lint", "--render", "overlays/prod", "-o", name)
    assert (outcome.code, "overlays/prod/patches/big.yaml" in outcome.out) == (1, True)
    assert "(rendered for overlays/prod)" in outcome.out


def test_a_baseline_holds_each_overlays_findings_apart(folder):
    overlays(folder, job(minResource={"memory": "1GB"}))
    assert cli("lint", "--render", ".", "--write-baseline", "known.json").code == 0
    kustomization(folder / "overlays/new", resources=["../../base"])
    assert found(".", "--baseline", "known.json") == [("invalid-quantity", "base/job.yaml", ["overlays/new"])]
    save(folder / "base/job.yaml", job())
    for arguments, unneeded in ((["."], 0), (["--render", "overlays/dev"], 1), (["--render", "."], 2)):
        assert cli("lint", *arguments, "--baseline", "known.json").out.count("no longer needed") == unneeded


def test_the_action_passes_its_inputs_on(folder):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    (folder / "gangcheck/bin").mkdir(parents=True)
    script(folder / "gangcheck/bin/gangcheck", 'echo "$*"')
    given = {"BIN": "bin", "PATHS": ".", "RENDER": "true", "FETCH_REMOTE": "true", "BASELINE": "known.json"}
    environment = dict.fromkeys(step["env"], "") | given | {"RUNNER_TEMP": str(folder), "PATH": os.defpath}
    printed = run("bash", "-ec", step["run"], env=environment).stdout
    assert printed == "lint --format github --baseline=known.json --render --fetch-remote -- .\n"


def test_a_gang_that_the_replicas_field_makes_too_large_is_reported_there(folder):
    shutil.copytree(ROOT / "examples/gitops", folder, dirs_exist_ok=True)
    base = folder / "base/job.yaml"
    as_set = base.read_text().replace("batch/v1\nkind: Job", "apps/v1\nkind: StatefulSet")
    base.write_text(as_set.replace("parallelism", "replicas").replace("Never", "Always"))
    kustomization(folder / "overlays/prod", resources=["../../base"], replicas=[{"name": "train", "count": 12}])
    (finding,) = [each for each in lint("--render", ".")["findings"] if each["rule"] == "queue-rejects-gang"]
    assert (finding["file"], marked(folder, finding)) == ("overlays/prod/kustomization.yaml", "12")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_a_typo_in_generated_queues_is_reported_once_and_in_their_file(folder, saved):
    generator = {
        "name": "yunikorn-configs",
        "files": ["queues.yaml=q.yaml"],
        "options": {"disableNameSuffixHash": True},
    }
    kustomization(folder / "base", configMapGenerator=[generator])
    kustomization(folder / "prod", resources=["../base"])
    (folder / "base/q.yaml").write_bytes(saved(yaml.dump(queues(resources={"max": {"cpu": 4}}))).encode())
    report = lint("--render", ".", "--queues", "base/q.yaml")
    (finding,) = report["findings"]
    assert (finding["file"], marked(folder, finding), "notes" in report) == ("base/q.yaml", "cpu: 4", False)
    kustomization(folder / "base", configMapGenerator=[generator | {"files": ["queue.yaml=q.yaml"]}])
    (finding,) = lint("--render", ".")["findings"]
    assert (finding["file"], marked(folder, finding)) == ("base/kustomization.yaml", "yunikorn-configs")


def test_an_overlays_own_helm_values_count_before_other_queues(folder):
    def flux_release(settings):
        spec = {"values": {"yunikornDefaults": {"queues.yaml": yaml.dump(settings)}}}
        return {
            "apiVersion": "helm.toolkit.fluxcd.io/v2",
            "kind": "HelmRelease",
            "metadata": {"name": "y"},
            "spec": spec,
        }

    save(folder / "elsewhere/release.yaml", flux_release(SMALL))
    kustomization(folder / "app", resources=["all.yaml"])
    save(folder / "app/all.yaml", job(minMember=40, parallelism=40), flux_release(LARGE))
    assert found() == []


def test_a_subchart_is_traced_whatever_its_folder_and_alias(folder):
    chart(folder / "chart")
    chart(folder / "chart/charts/sub", memory="1GB")
    dependency = {"name": "named-sub", "version": "1.0.0"}
    for dependencies in ([], [dependency | {"alias": "other"}]):
        save(
            folder / "chart/Chart.yaml",
            {"apiVersion": "v2", "name": "a", "version": "1.0.0", "dependencies": dependencies},
        )
        assert found() == [("invalid-quantity", "chart/charts/sub/templates/job.yaml", ["chart"])]


def test_a_queue_that_is_named_after_the_release_is_unknown(folder):
    only_existing = queues()
    only_existing["partitions"][0]["placementrules"] = [{"name": "provided"}]
    save(folder / "queues.yaml", only_existing)
    chart(folder / "chart")
    template = folder / "chart/templates/job.yaml"
    text = template.read_text()
    for queue, findings in (("root.{{ .Release.Name }}", 0), ("root.gone", 1)):
        template.write_text(text.replace("root.ml", queue))
        assert len(found("chart", "--queues", "queues.yaml")) == findings


def test_what_a_chart_makes_only_where_its_scheduler_is_installed_is_checked(folder):
    chart(folder / "chart", memory="1GB")
    template = folder / "chart/templates/job.yaml"
    text = template.read_text()
    for api, findings in (("scheduling.volcano.sh/v1beta1/PodGroup", 1), ("route.openshift.io/v1", 0)):
        template.write_text(f'{{{{- if .Capabilities.APIVersions.Has "{api}" }}}}\n{text}{{{{- end }}}}\n')
        assert len(found()) == findings


def test_a_chart_must_render_where_its_other_values_are_excluded(folder):
    chart(folder / "chart", workers=None)
    save(folder / "chart/values-example.yaml", {"workers": 3})
    assert found() == []
    save(folder / ".gangcheck.yaml", {"exclude": ["values-example.yaml"]})
    assert lint("--render", ".")["code"] == 2


@pytest.mark.parametrize("values", ["values.yaml", "values-prod.yaml", "values/prod.yaml"])
def test_without_the_flag_changed_values_get_the_note(folder, values):
    chart(folder / "chart")
    save(folder / "chart" / values, {"workers": 40})
    (note,) = lint(f"chart/{values}")["notes"]
    assert "not rendered: chart" in note["message"]


def test_the_command_that_is_advised_for_a_template_runs(folder):
    chart(folder / "-my charts/it's")
    advice = re.search("`(.*) [|] gangcheck lint -`", lint(".")["findings"][0]["message"])[1]
    assert "kind: Job" in run("/bin/sh", "-c", advice).stdout


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_run_that_is_stopped_ends_its_render(folder, programs, stop):
    kustomization(folder / "app", resources=["missing.yaml"])
    for name in ("started", "never"):
        os.mkfifo(programs / name)
    script(programs / "kustomize", f"echo $$ > {programs}/started; read line < {programs}/never")
    with subprocess.Popen(
        [GANGCHECK, "lint", "--render", "--render-timeout=3600", "."],
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # a job in the background inherits an ignored SIGINT
    ) as process:
        render = int((programs / "started").read_text())
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        process.kill()
    with pytest.raises(ProcessLookupError):
        os.kill(render, signal.SIGKILL)
    assert process.returncode == 128 + stop


def test_a_string_that_the_values_give_whole_is_reported_in_the_values(folder):
    chart(folder / "chart", yunikornDefaults={"queues.yaml": yaml.dump(queues(resources={"max": {"cpu": 4}}))})
    config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: yunikorn-defaults}\n"
    (folder / "chart/templates/job.yaml").write_text(config_map + "data: {{ toJson .Values.yunikornDefaults }}")
    save(folder / "chart/values-dev.yaml", {})
    save(folder / "chart/values-prod.yaml", {"yunikornDefaults": {"queues.yaml": None, "queue.yaml": yaml.dump(SMALL)}})
    findings = lint("--render", ".")["findings"]
    assert [(each["file"], marked(folder, each)[:3], each["rendered"]) for each in findings] == [
        ("chart/values-prod.yaml", "que", ["chart/values-prod.yaml"]),
        ("chart/values.yaml", "cpu", ["chart", "chart/values-dev.yaml"]),
    ]


def test_a_string_of_a_helper_is_not_taken_for_the_same_one_in_the_values(folder):
    with_queues(folder)
    chart(folder / "chart", scaling="auto")
    text = (ROOT / "examples/gitops/base/job.yaml").read_text()
    (folder / "chart/templates/job.yaml").write_text(text.replace("auto", '{{ include "gang" . }}'))
    (folder / "chart/templates/_helpers.tpl").write_text('{{ define "gang" }}auto{{ end }}')
    assert found() == [("queue-rejects-gang", "chart/templates/job.yaml", ["chart"])]


def test_a_baselines_entry_goes_when_its_overlay_becomes_a_base(folder):
    big_prod(folder)
    with_queues(folder)
    cli("lint", "--render", ".", "--write-baseline", "known.json")
    kustomization(folder / "clusters/prod", resources=["../../overlays/prod"])
    for path, unneeded in (("clusters", 0), (".", 1)):
        assert cli("lint", "--render", path, "--baseline", "known.json").out.count("no longer needed") == unneeded


@pytest.mark.parametrize("prefix", ["", "prod-"])
def test_queues_under_a_name_that_kustomize_has_hashed_are_not_yunikorns(folder, prefix):
    save(folder / "app/queues.yaml", {"partitions": [{"name": "default", "queues": [{"name": "root"}]}]})
    generator = {"name": "yunikorn-configs", "files": ["queues.yaml"]}
    kustomization(folder / "app", configMapGenerator=[generator], namePrefix=prefix)
    (finding,) = lint("--render", ".")["findings"]
    assert (marked(folder, finding), "disableNameSuffixHash" in finding["message"]) == ("yunikorn-configs", True)
    kustomization(folder / "app", configMapGenerator=[generator], generatorOptions={"disableNameSuffixHash": True})
    assert found() == []
