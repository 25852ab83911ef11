"""Finding and reading files."""

import json
import os
import sys
from functools import partial
from itertools import product

import pytest
import yaml

from tests.support import forms
from tests.support.fixtures import CASES
from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import ASK, annotated, job, merged, pod, pod_group, without_gang
from tests.support.tools import GANGCHECK, ROOT, run, tool
from webhook.core import prefilter
from webhook.core.base import bounds
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys
from webhook.lint import batches
from webhook.yamltext import documents, values
from webhook.yamltext.source import Source

BAD = job(minMember=-1)


@pytest.mark.parametrize("form", forms.FORMS)
def test_every_form_gives_the_same_findings_at_the_right_characters(folder, form):
    (folder / "job.YML").write_bytes(forms.FORMS[form])
    report = lint(".")
    assert (report["code"], rules_of(report), len(report["gangs"])) == (1, forms.RULES, 1)
    lines = Source("", forms.FORMS[form]).text.split("\n")
    at = {finding["rule"]: lines[finding["line"] - 1][finding["column"] - 1 :] for finding in report["findings"]}
    assert at["invalid-policy-parameter"].startswith("placeholderTimeoutSeconds")
    assert at["invalid-quantity"].lstrip("\\").startswith('"1GB')


def test_skipping_files_never_changes_the_result(folder, monkeypatch):
    for number, data in enumerate(forms.FORMS.values()):
        (folder / f"form-{number}.yaml").write_bytes(data)
    for number, case in enumerate(CASES):
        for index, obj in enumerate(case.objects + case.fields.get("cluster", [])):
            save(folder / f"{number}-{index}.yaml", obj)
            (folder / f"{number}-{index}.json").write_text(
                json.dumps(obj).replace("/", "\\/").replace("o", "\\u006f").replace("\\u006f\\", "o\\")
            )
    hidden = 'apiVersion: "batch.vol\\\n  cano.sh/v1alpha1"\nkind: Job\nspec: {minAvailable: -1}\n'
    (folder / "continued.yaml").write_text(hidden)
    skipping = lint(".")
    monkeypatch.setattr("webhook.lint.checker.may_hold_gang", lambda _: True)
    monkeypatch.setattr("webhook.lint.checker.may_describe_cluster", lambda _: True)
    assert skipping == lint(".")
    assert not prefilter.mentions_gang(hidden)
    assert "continued.yaml" in {finding["file"] for finding in skipping["findings"]}


def test_batches_and_processes_change_no_result(folder, monkeypatch):
    for number, case in enumerate(CASES):
        for index, obj in enumerate(case.objects + case.fields.get("cluster", [])):
            save(folder / str(number) / f"{index}.yaml", merged(obj, {"metadata": {"namespace": f"n{number}"}}))
    (folder / "broken.yaml").write_text("yunikorn: [")
    reports = []
    for cores, files in ((1, 10**6), (1, 1), (3, 7)):
        monkeypatch.setattr("webhook.lint.checker._KEPT_CHARACTERS", files * 1000)
        monkeypatch.setattr("webhook.lint.checker._OBJECTS_PER_BATCH", files)
        monkeypatch.setattr(batches, "_FILES_PER_BATCH", files)
        monkeypatch.setattr(batches, "cores", lambda cores=cores: cores)
        reports.append(lint(".", "missing.yaml"))
    assert reports[0] == reports[1] == reports[2]
    assert {"exceeds-limit-range", "member-count"} <= set(rules_of(reports[0]))


@pytest.mark.parametrize("write", [json.dumps, yaml.dump, partial(yaml.dump, default_flow_style=True)])
def test_skimming_a_long_list_changes_no_position_or_fix(folder, monkeypatch, write):
    items = [obj for case in CASES for obj in case.objects if obj.get("kind") == "Job"][:40]
    items += [each | {"metadata": {"name": "again"}} for each in items]  # which YAML writes with aliases
    (folder / "a.yaml").write_text(write({"kind": "List", "items": items}))
    whole = lint("a.yaml"), cli("lint", "a.yaml", "--diff", "--unsafe-fixes").out
    monkeypatch.setattr("webhook.yamltext.spans._SKIMMED_FROM", 0)
    assert (lint("a.yaml"), cli("lint", "a.yaml", "--diff", "--unsafe-fixes").out) == whole
    assert all(whole)


def test_what_is_linked_across_batches_is_checked_and_fixed_together(folder, monkeypatch):
    save(folder / "a-group.yaml", merged(pod_group(), {"spec": {"minMember": 5}}))
    save(folder / "a-run.yaml", job(name="first"))
    for number in range(6):
        save(folder / f"m{number}.yaml", job(name=f"j{number}", app=f"a{number}"))
    member = dict.fromkeys(keys.GANG_ANNOTATIONS) | {volcano_keys.GROUP_NAME: "g"}
    pods = {"metadata": {"annotations": member, "labels": None}, "spec": {"schedulerName": "volcano"}}
    save(folder / "z/member.yaml", merged(job(), {"spec": {"template": pods}}))
    save(folder / "z-run.yaml", job(name="second", namespace="other"))
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", 2)
    assert rules_of(lint(".")) == ["member-count", "reused-app-id"]
    assert rules_of(lint(".", "--fix", "--unsafe-fixes")) == ["reused-app-id"]


def test_an_old_pod_group_in_another_batch_still_reads_its_old_label(folder, monkeypatch):
    labelled = merged(without_gang(pod()), {"metadata": {"labels": {"pod-group.scheduling.sigs.k8s.io/name": "g"}}})
    assert rules_of(lint(save(folder / "a.yaml", labelled))) == ["unknown-key"]
    save(folder / "b.yaml", pod_group() | {"apiVersion": "scheduling.sigs.k8s.io/v1alpha1"})
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", 1)
    assert "unknown-key" not in rules_of(lint("."))


def test_skipping_hides_no_finding_on_a_lone_key(folder, monkeypatch):
    prefixes = ["", "y/", "yunikorn.apache.org/", *(f"scheduling.{each}k8s.io/" for each in ("", "x-", "sigs."))]
    names = ["groupname", "pod_group", "queue", "min-available", "app-id", "task-groups"]
    for number, (prefix, name) in enumerate(product(prefixes, names)):
        bare = merged(without_gang(pod(name=f"p{number}")), {"spec": {"schedulerName": "yunikorn"}})
        save(folder / f"pods/{number}.yaml", annotated(bare, {prefix + name: "x"}))
    arguments = ("pods", "--queues", ROOT / "examples/queues.yaml")
    skipping = lint(*arguments)
    monkeypatch.setattr("webhook.lint.checker.may_hold_gang", lambda _: True)
    assert skipping["findings"] == lint(*arguments)["findings"] != []


def test_a_yunikorn_users_other_workloads_are_skipped():
    others = merged(
        without_gang(pod()), {"metadata": {"labels": {keys.QUEUE: "a"}}, "spec": {"schedulerName": "yunikorn"}}
    )
    assert [prefilter.may_hold_gang(write(others)) for write in (yaml.dump, json.dumps)] == [False, False]


def test_values_are_those_that_kubectl_reads(folder):
    text = """
apiVersion: v1
kind: ConfigMap
metadata: {name: x}
a: &a {a: 2, b: 2}
merged: {a: 1, <<: [*a, {b: 3, c: 3}], c: 4}
twice: 1
twice: 2
scalars: [010, 0o10, 1_000, 1e3, 1:30, y, No, .5, 0x1F, 2001-13-45, =, +1, 1., 0b11, 09, ~, "1",
  !!str 1, !!binary aGk=, !x 1, 1Gi]
"""
    (folder / "a.yaml").write_text(text)
    sent = json.loads(run(tool("kubectl"), "label", "--local", "-f", "a.yaml", "a=b", "-o", "json").stdout)
    assert values.load(text) == [sent | {"metadata": {"name": "x"}}]


def test_helm_and_kustomize_output_on_stdin_and_a_helm_source(folder):
    (folder / "chart/templates").mkdir(parents=True)
    (folder / "chart/Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
    (folder / "chart/templates/job.yaml").write_text(
        forms.PLAIN.replace("name: train", 'name: "{{ .Release.Name }}"', 1)
    )
    (folder / "chart/templates/other.yaml").write_text("{{- if false }}\nkind: Role\nname: volcano\n{{- end }}\n")
    (folder / "base").mkdir()
    (folder / "base/job.yaml").write_text(forms.PLAIN)
    (folder / "base/kustomization.yaml").write_text("resources: [job.yaml]")
    for command in ([tool("helm"), "template", "chart"], [tool("kustomize"), "build", "base"]):
        report = json.loads(
            run(GANGCHECK, "lint", "--format=json", "-", input=run(*command).stdout, check=False).stdout
        )
        assert (rules_of(report), report["findings"][0]["file"]) == (forms.RULES, "<stdin>")
    (finding,) = lint("chart")["findings"]
    assert "unrendered-template" in finding["message"]
    assert "helm template chart | gangcheck lint -" in finding["message"]


@pytest.mark.parametrize(
    "value", ["{{ .n }}", "{{ .n }}0", "{% if a %}1{% endif %}", "3\n{{- end }}", "3\n{{/* a:\n b */}}", "[${N}]"]
)
def test_a_template_that_is_no_yaml_is_a_warning(folder, value):
    (folder / "a.yaml").write_text(forms.PLAIN.replace("parallelism: 3", f"parallelism: {value}"))
    report = lint("a.yaml")
    assert (report["code"], rules_of(report)) == (0, ["unrendered-template"])


@pytest.mark.parametrize("fault", ["3\n   backoffLimit: 1\n  x: |\n    ${PYTHON} a.py", '["a" "${HOME}"]'])
def test_a_template_nearby_does_not_excuse_a_syntax_error(folder, fault):
    (folder / "a.yaml").write_text(forms.PLAIN.replace("parallelism: 3", f"parallelism: {fault}"))
    assert lint("a.yaml")["code"] == 2


@pytest.mark.parametrize("opening", ["a: [", "["], ids=["yaml", "json"])
def test_a_flat_document_meets_the_node_limit_too(opening):
    text = opening + '"",' * bounds.DOCUMENT_NODES + '""]'
    with pytest.raises(values.ParseError, match="over 5,000,000 nodes"):
        documents.parse(text, 0, len(text))


def test_argos_own_templates_pass_without_a_word(folder):
    manifest = (
        (ROOT / "examples/job-good.yaml")
        .read_text()
        .replace(": 3", ": {{inputs.parameters.n}}")
        .replace("1Gi", "{{item}}")
    )
    report = lint(save(folder / "a.yaml", {"kind": "Sensor", "spec": {"resource": {"manifest": manifest}}}))
    assert (report["findings"], [gang["ask"] for gang in report["gangs"]]) == ([], [None])


def test_an_annotation_written_as_a_list(folder):
    obj = merged(pod(), {"metadata": {"annotations": {keys.TASK_GROUPS: [{"name": "a"}]}}})
    assert "is a YAML list, not a string" in lint(save(folder / "a.yaml", obj))["findings"][0]["message"]


def test_what_cannot_be_read_is_exit_2_and_the_rest_is_still_checked(folder):
    save(folder / "good.yaml", job())
    (folder / "broken.yaml").write_text(forms.PLAIN.replace("  parallelism", "\tparallelism") + "---\n" + forms.PLAIN)
    (folder / "broken.json").write_text('{\n"yunikorn": 1\n"a": 2}')
    (folder / "argo.yaml").write_text("resource:\n  manifest: |\n    a: yunikorn\n    b: c: d\n")
    (folder / "unrelated.yaml").write_text("a: [")
    outcome = cli("lint", ".", "missing.yaml")
    assert outcome.code == 2
    assert [line.split(" ")[1] for line in outcome.err.splitlines()] == [
        "missing.yaml:",
        "argo.yaml:4:",
        "broken.json:3:",
        "broken.yaml:7:",
    ]
    assert "Checked 5 files and 2 gangs" in outcome.out


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
LADDER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [[[*a{n - 1}]]]\n" for n in range(1, 400))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: " + "[" * 100_000, "nest"),
        ("[" * 100_000, "nests deeper than 100"),
        ("- " * 100_000, "nests deeper than 100"),
        (LAUGHS, "aliases expand"),
        (LADDER, "nests deeper than 100"),
        ("a: &a [*a]", "inside its own"),
        ("a: {<<: 1}", "merge key"),
        ("a: \x00", "control characters"),
        ("a:\n\tb: c", "this is a tab"),
        ("a:\xa0b\nc: d", "no-break space"),
        ("```yaml\na: b", "Markdown fence"),
    ],
    ids=range(11),
)
def test_a_malformed_file_or_one_past_a_limit_is_refused_with_its_cause(folder, text, cause):
    (folder / "a.yaml").write_text(text + "\n# yunikorn\n")
    outcome = cli("lint", "a.yaml")
    assert outcome.code == 2
    assert cause in outcome.err


def test_a_file_that_is_too_large(folder):
    with open(folder / "a.yaml", "wb") as file:
        file.truncate(bounds.FILE_BYTES + 1)
    assert "over the limit of 64 MiB" in cli("lint", "a.yaml").err


def test_a_folder_is_searched_once_through_links_and_past_pipes(folder):
    save(folder / ".deploy/a.yaml", job())
    save(folder / "node_modules/b.yaml", BAD)
    save(folder / "notes.txt", BAD)
    (folder / "loop").symlink_to(folder)
    (folder / "again.yaml").symlink_to(folder / ".deploy/a.yaml")
    (folder / "dangling.yaml").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.yaml")
    report = lint(".", ".deploy")
    assert (report["code"], [gang["ask"] for gang in report["gangs"]]) == (0, [ASK])
    assert lint("notes.txt")["code"] == 1


def test_linting_loads_no_server_or_cluster_library():
    script = "import sys; from webhook.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = run(
        sys.executable, "-c", script, "lint", ROOT / "examples", "--queues", ROOT / "examples/queues.yaml"
    ).stdout.split()
    assert "yaml" in loaded
    assert not {"flask", "gunicorn", "kubernetes", "cryptography", "msgspec"} & set(loaded)
