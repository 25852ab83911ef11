"""What `gangcheck why` is given: files as people save them, and names as they type them."""

import io
import json

import pytest
import yaml

from tests.support.fronts import cli
from tests.support.stuck import LINES, dump, holds, why
from tests.support.tools import GANGCHECK, ROOT, run
from webhook.cluster import dump as dump_reader
from webhook.yamltext import values
from webhook.yamltext.picking import pick

LINE = LINES["yunikorn-waiting-queue-full"]
ITEMS = LINE["items"]
LISTED = {"apiVersion": "v1", "items": ITEMS, "kind": "List", "metadata": {"resourceVersion": ""}}


class Indenting(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


def typed_lists():
    for item in ITEMS:
        bare = {key: value for key, value in item.items() if key not in ("kind", "apiVersion")}
        yield json.dumps({"kind": item["kind"] + "List", "apiVersion": item["apiVersion"], "items": [bare]})


def with_aliases():
    shared = {}
    items = [item | {"status": shared.setdefault(str(item.get("status")), item.get("status"))} for item in ITEMS]
    return yaml.safe_dump(LISTED | {"items": items})


def indented_json(value):
    return json.dumps(value, indent=4) + "\n"


def joined(*writers, between=""):
    return between.join(write(LISTED | {"items": ITEMS[at :: len(writers)]}) for at, write in enumerate(writers))


LAYOUTS = {
    "kubectl's JSON": lambda: json.dumps(LISTED, indent=4),
    "an array": lambda: json.dumps(ITEMS),
    "one object a line": lambda: "\n".join(map(json.dumps, ITEMS)),
    "two commands' output": lambda: "".join(json.dumps(LISTED | {"items": part}) for part in (ITEMS[:5], ITEMS[5:])),
    "typed lists": lambda: "".join(typed_lists()),
    "kubectl's YAML": lambda: yaml.safe_dump(LISTED),
    "two lists with no marker": lambda: "".join(
        yaml.safe_dump(LISTED | {"items": part}) for part in (ITEMS[:5], ITEMS[5:])
    ),
    "YAML in its own order": lambda: yaml.safe_dump(LISTED, sort_keys=False, width=40),
    "documents": lambda: "# saved\n---\n" + yaml.safe_dump_all(ITEMS),
    "indented lists": lambda: yaml.dump(LISTED, Dumper=Indenting),
    "wide indents": lambda: yaml.safe_dump(LISTED, indent=4),
    "some flow style": lambda: yaml.safe_dump(LISTED, default_flow_style=None),
    "aliases": with_aliases,
    "JSON, YAML, JSON": lambda: joined(indented_json, yaml.safe_dump, indented_json),
    "YAML, JSON, YAML": lambda: joined(yaml.safe_dump, indented_json, yaml.safe_dump),
    "both, with markers": lambda: joined(indented_json, indented_json, yaml.safe_dump, between="---\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same(layout, tmp_path, monkeypatch):
    expected = why("--from", dump(tmp_path, ITEMS))
    monkeypatch.setattr(dump_reader, "_CHUNK", 701)
    text, path = LAYOUTS[layout](), tmp_path / "saved"
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-16"), text.encode("utf-8-sig")):
        path.write_bytes(data)
        assert why("--from", path) == expected


def test_a_change_of_format_is_found_wherever_a_chunk_ends(monkeypatch):
    text = 'kind: A\n{\n "kind": "B"\n}\nkind: C\n[{"kind": "D"}]\n---\nkind: E\n'
    for size in range(1, len(text) + 1):
        monkeypatch.setattr(dump_reader, "_CHUNK", size)
        assert [each["kind"] for each in dump_reader._objects(io.StringIO(text))] == list("ABCDE")


def test_a_flag_may_stand_between_kind_and_name(tmp_path):
    path = dump(tmp_path, ITEMS)
    assert cli("why", "job", "--from", path, "train") == cli("why", "job/train", "--from", path)


def test_picking_agrees_with_parsing():
    tricky = {"a": "x\n  b: y\n\n- z\n", "b": ["- 1", {"c": None}], "c": "007", "d": "on", "e": {}, "f": "a: b " * 40}
    obj = {"metadata": tricky, "spec": {"list": [tricky, tricky | {"a": "\n"}], "skipped": tricky}}
    text = yaml.dump(json.loads(json.dumps(obj)), Dumper=yaml.CSafeDumper).removesuffix("\n")
    selection = {"metadata": bool, "spec": {"list": bool}.get}.get
    assert values.load(text) == [obj]
    assert pick(text, 0, selection) == obj | {"spec": {"list": obj["spec"]["list"]}}


def test_from_stdin():
    done = run(GANGCHECK, "why", "job/train", "--from", "-", "--format=json", input=json.dumps(LISTED), check=False)
    assert done.returncode == 1
    assert holds(LINE, json.loads(done.stdout)["gangs"][0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no Kubernetes object"),
        ("NAME READY STATUS\ntrain-0 0/1 Pending\n", "holds no Kubernetes object"),
        ("error: the server doesn't have a resource type", "holds no Kubernetes object"),
        (json.dumps(LISTED)[:9000], "cut short"),
        (json.dumps(LISTED)[:-2], "cut short"),
        ("[" * 100_000, "stops parsing"),
        ("items:\n- a: [\n", "stops parsing"),
        (
            '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": 1}}',
            "Pod p is not as",
        ),
        ('{"apiVersion": "v1", "kind": "Node", "status": {"allocatable": {"cpu": "x"}}}', "is not as"),
    ],
    ids=range(9),
)
def test_a_file_that_will_not_do(text, cause, tmp_path):
    (tmp_path / "f").write_text(text)
    outcome = cli("why", "--from", tmp_path / "f")
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("yunikorn-waiting-queue-full", "Job jobs job.batch jobs.v1.batch"),
        ("volcano-moment-queue-held", "vcjob vj job jobs.batch.volcano.sh job.v1alpha1.batch.volcano.sh"),
        ("volcano-sts-ordered", "sts statefulsets.apps"),
        ("volcano-deploy-update-default", "deploy deployments"),
        ("volcano-pg-fewer-pods", "pg podgroups.scheduling.volcano.sh"),
    ],
)
def test_kinds_are_spelt_as_in_kubectl(name, spellings, tmp_path):
    line = LINES[name]
    for kind in spellings.split():
        [gang] = why(f"{kind}/{line['workload'].partition('/')[2]}", "--from", dump(tmp_path, line["items"]))
        assert holds(line, gang)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["job/trian"], "no job 'trian'; nearest: job/train"),
        (["vcjob/train", "-n", "team002"], "no vcjob 'train' in the namespace team002; nearest: job/train"),
        (["job/x", "-n", "team002-b"], "nearest: job/etl"),
        (["jbo/train"], "did you mean 'job'?"),
        (["train"], "is not KIND/NAME"),
        (["-n", "other"], "nothing of the namespace 'other'"),
        (["-n", "../x"], "not a namespace's name"),
    ],
)
def test_a_name_that_is_not_there(arguments, cause, tmp_path):
    outcome = cli("why", *arguments, "--from", dump(tmp_path, ITEMS))
    assert outcome.code == 2
    assert cause in outcome.err


def test_users_text_stays_text(tmp_path):
    items = json.loads(json.dumps(ITEMS).replace('"etl"', '"e\\u001b[2Jtl"').replace("does not fit", "\\u001b[31m"))
    for arguments in ([], ["job/train"]):
        screen = cli("why", *arguments, "--from", dump(tmp_path, items)).out
        assert "\x1b" not in screen
        assert "e\\x1b[2Jtl" in screen


def test_a_manifest_does_not_show_that_no_pod_exists():
    outcome = cli("why", "job/train", "--from", str(ROOT / "examples/job-auto.yaml"))
    assert "why: the file holds no pods" in outcome.out
