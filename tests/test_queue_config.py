"""A queue configuration is used only if YuniKorn would load it."""

import base64
import gzip
import json
import re
from textwrap import indent

import pytest
import yaml

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import job, queues
from tests.support.tools import ROOT
from webhook.config.queue_text import read_queue_text
from webhook.core.schedulers.yunikorn.goregexp import is_malformed
from webhook.yamltext.values import ParseError

OBSERVED = list(map(json.loads, (ROOT / "tests/observed/queue-configs.jsonl").read_text().splitlines()))
SMALL = queues(resources={"max": {"vcore": 1}})


def fault(text):
    try:
        read_queue_text(text)
    except ParseError as error:
        return error
    return None


def test_the_verdicts_and_lines_are_those_of_yunikorn():
    for case in OBSERVED:
        error = fault(case["config"])
        assert (error is None) == case["loads"], (case, error)
        if lines := re.findall(r"line (\d+):", case.get("cause", "")):
            assert str(case["config"].count("\n", 0, error.offset) + 1) in lines, (case, error)


def partition(fields):
    return f"partitions: [{{{fields}}}]"


def tree(*children, root=""):
    return partition(f"queues: [{{name: root, {root} queues: [{', '.join(f'{{{each}}}' for each in children)}]}}]")


def leaf(fields):
    return tree(f"name: a, {fields}")


def nested(upper, lower, middle=""):
    return leaf(f"{upper}, queues: [{{name: b, {middle} queues: [{{name: c, {lower}}}]}}]")


def limits(*entries):
    return f"limits: [{', '.join(f'{{{each}}}' for each in entries)}]"


def rule(fields):
    listed = "{name: leaf}, {name: Upper}, {name: marked, parent: true}, {name: unmarked, queues: [{name: x}]}"
    return partition(f"queues: [{listed}], placementrules: [{{{fields}}}]")


ANA, ONE_APP = "users: [ana], maxapplications: {}".format, "maxapplications: 1"
CORES = "users: ['{}'], maxresources: {{vcore: {}}}".format
MAX, SURE = "resources: {{max: {{vcore: {}}}}}".format, "resources: {{guaranteed: {{vcore: {}}}}}".format
# Each row: a maker of configurations, a value that loads, the nearest one that does not, and what is said of that.
EDGES = [
    ("{}: [{{queues: []}}]".format, "partitions", "Partitions", "did you mean 'partitions'?"),
    ("partitions: {}".format, "[{queues: []}, null]", "[]", "no partitions"),
    ("partitions: [{{queues: []}}, {{name: {}, queues: []}}]".format, "b", "DEFAULT", "appears twice"),
    ("partitions: [{{queues: []}}, {{name: b, queues: [{{name: {}}}]}}]".format, "a", "a.b", "letters, digits"),
    (partition, "queues: []", "queues: null", "no queues"),
    (partition, "queues: [{name: root}]", "queues: [{name: Root}]", "lower case"),
    (partition, "queues: [{name: root, resources: {}}]", "queues: [{name: root, resources: {max: {}}}]", "the root"),
    (lambda each: partition(f"queues: [], usergroupresolver: {each}"), "{type: os}", "os", "not a mapping"),
    (lambda each: partition(f"queues: [], preemption: {{quotapreemptionenabled: {each}}}"), "on", "1", "true or false"),
    (lambda each: partition(f"queues: [], nodesortpolicy: {{type: {each}}}"), "fair", "Fair", "write fair"),
    (lambda each: partition(f"queues: [], nodesortpolicy: {{resourceweights: {{a: {each}}}}}"), "0.5", "-0.5", "0 or"),
    (leaf, "submitacl: '*'", "submitAcl: '*'", "unknown key 'submitAcl'; did you mean 'submitacl'?"),
    (leaf, "resources: {}", "resource: {}", "did you mean 'resources'?"),
    (leaf, "resources: {max: {}}", "resources: {limit: {}}", "the keys there are guaranteed, max"),
    (leaf, "childtemplate: {properties: {}}", "childtemplate: {submitacl: a}", "unknown key"),
    (leaf, "parent: 'yes'", "parent: 'true'", "without quotes"),
    (leaf, "maxapplications: 0x10", "maxapplications: '16'", "without quotes"),
    (leaf, "maxapplications: 1.5", "maxapplications: -1", "0 or more"),
    (leaf, "maxapplications: !!int '1'", "maxapplications: !!str 1", "0 or more"),
    (leaf, "maxapplications: 18446744073709551615", "maxapplications: 1e20", "64 bits"),
    (leaf, "properties: {a: 1, b: }", "properties: {a: [1]}", "single value"),
    (leaf, "queues: []", "queues: {name: b}", "not a list"),
    (leaf, "<<: {parent: maybe}, parent: true", "parent: true, parent: true", "appears twice"),
    (leaf, "parent: true, <<: {parent: maybe}", "<<: [{parent: maybe}, {parent: true}]", "true or false"),
    (leaf, "adminacl: ' a'", "adminacl: 'a  b'", "more than one space"),
    (leaf, 'adminacl: "a\\tb"', 'adminacl: "a\\tb\\tc"', "more than one space"),
    (lambda each: leaf(MAX(each)), "'500 m'", "0.5", "vcore '0.5'"),
    (lambda each: leaf(MAX(each)), "0" * 30 + "1", "", "vcore ''"),
    (lambda each: leaf(f"resources: {{guaranteed: {{memory: {each}}}}}"), "7Ei", "8Ei", "memory '8Ei'"),
    (lambda each: leaf(f"parent: {each}, childtemplate: {{{SURE('x')}}}"), "false", "true", "vcore 'x'"),
    (lambda each: tree(f"name: {each}"), "a" * 64, "a" * 65, "1 to 64"),
    (lambda each: tree("name: a", f"name: {each}"), "b", "A", "appears twice"),
    (lambda each: leaf(f"resources: {{max: {{vcore: 2}}, guaranteed: {{vcore: {each}}}}}"), 2, 3, "over its max"),
    (lambda each: nested(MAX(2), MAX(each)), 2, "2001m", "over that of a parent"),
    (lambda each: nested(SURE(2), SURE(each)), 2, 3, "guaranteed vcore is less"),
    (lambda each: leaf(f"{MAX(3)}, queues: [{{name: b, {SURE(2)}}}, {{name: c, {SURE(each)}}}]"), 1, 2, "max vcore is"),
    (lambda each: tree(f"name: a, maxapplications: {each}", root="maxapplications: 2,"), 2, 3, "must be 1 to 2"),
    (lambda each: tree(f"name: a, maxapplications: {each}", root="maxapplications: 2,"), 1, 0, "must be 1 to 2"),
    (lambda each: leaf(limits(f"users: {each}, {ONE_APP}")), "[a]", "[]", "no users and no groups"),
    (lambda each: leaf(limits(f"users: {each}, {ONE_APP}")), "['a@b$']", "[1a]", "not a valid name"),
    (lambda each: leaf(limits(f"groups: {each}, {ONE_APP}")), "['a:b']", "[a@b]", "not a valid name"),
    (lambda each: leaf(limits(ANA(1), f"users: {each}, {ONE_APP}")), "[Ana]", "[ana]", "appears twice"),
    (lambda each: leaf(limits(f"users: {each}, {ONE_APP}")), "[a, '*']", "['*', a]", "after '*'"),
    (lambda each: leaf(limits(f"groups: {each}, {ONE_APP}")), "[a, '*']", "['*']", "a named group"),
    (lambda each: leaf(limits(ANA(each))), 1, 0, "sets neither"),
    (lambda each: leaf(limits(CORES("ana", each))), 1, 0, "no amount above 0"),
    (lambda each: leaf(f"maxapplications: 2, {limits(ANA(each))}"), 2, 3, "over the queue's 2"),
    (lambda each: leaf(f"{MAX(2)}, {limits(CORES('ana', each))}"), 2, 3, "over the queue's max"),
    (lambda each: nested(limits(CORES("ana", 2)), limits(CORES(each, 3))), "bo", "ana", "a parent queue allows"),
    (lambda each: nested(limits(CORES("*", 2)), limits(CORES("ana", each))), 2, 3, "a parent queue allows"),
    (lambda each: nested(limits(ANA(2)), limits(ANA(each))), 2, 3, "must be 1 to 2"),
    (lambda each: nested(limits(ANA(2)), limits(CORES(each, 1))), "bo", "ana", "must be 1 to 2"),
    (
        lambda each: nested(limits(CORES(each, 2)), limits(CORES("ana", 3) + ", " + ONE_APP), limits(ANA(1)) + ","),
        "*",
        "ana",
        "a parent queue allows",
    ),
    (lambda each: partition(f"{limits(ANA(2))}, queues: [{{name: a, {limits(ANA(each))}}}]"), 2, 3, "must be 1 to 2"),
    (lambda each: partition(f"{limits(ANA(2))}, queues: [{{name: root, {limits(ANA(each))}}}]"), 2, 1, "differ"),
    (rule, "name: User", "name: users", "did you mean 'user'?"),
    (rule, "name: user, parent: null", "name: user, parent: {}", "is not one of"),
    (rule, "name: tag, value: a", "name: tag", "no value"),
    (rule, "name: user, filter: {type: Deny}", "name: user, filter: {type: permit}", "allow or deny"),
    (rule, "name: user, filter: {users: ['.*']}", "name: user, filter: {users: ['*']}", "regular expression"),
    (rule, "name: user, filter: {groups: [a@b, c]}", "name: user, filter: {groups: [a@b]}", "is not a name"),
    (lambda each: rule(f"name: fixed, value: {each}"), "LEAF", "nope", "does not exist"),
    (lambda each: rule(f"name: fixed, value: root.Upper, create: {each}"), "true", "false", "in lower case"),
    (lambda each: rule(f"name: fixed, value: {each}"), "unmarked", "marked", "is a parent queue"),
    (lambda each: rule(f"name: fixed, create: true, value: {each}"), "marked.a", "leaf.a", "below the leaf"),
    (lambda each: rule(f"name: fixed, create: true, value: {each}"), "a.b", "a..b", "each part"),
    (lambda each: rule(f"name: user, parent: {{name: fixed, value: {each}}}"), "marked", "unmarked", "`parent: true`"),
    (lambda each: rule(f"name: fixed, value: {each}, parent: {{name: user}}"), "a", "root.a", "may not have a parent"),
]


@pytest.mark.parametrize(("make", "good", "bad", "cause"), EDGES)
def test_each_check_at_its_edge(make, good, bad, cause):
    assert fault(make(good)) is None
    assert cause in str(fault(make(bad)))


def test_expressions_are_judged_as_go_would():
    accepted = r"\pL+ ^a\z \Q(\E (?<n>a) [[:alpha:]]+ a(?i)b ^* \x{41} []a] a{,5} a{ a*? (|a) [a-] a{1000}"
    refused = r"* a( a) (?=a) (?<!a) (a)\1 a*+ a** a\Z a{1001} a{2,1} [a [z-a] (*) a|+ \y a\ [\b]"
    assert [each for each in accepted.split() if is_malformed(each)] == []
    assert [each for each in refused.split() if not is_malformed(each)] == []


def config_map(name="yunikorn-configs", **fields):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, **fields}


def packed(text):
    return base64.b64encode(gzip.compress(text.encode())).decode()


SLIP = "# é\npartitions:\n- queues:\n  - name: root\n\n    submitAcl: '*'\n"
BLOCK = "kind: ConfigMap\nmetadata: {name: yunikorn-configs}\ndata:\n  a: b\n  queues.yaml: |\n" + indent(SLIP, "    ")


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
@pytest.mark.parametrize(
    ("text", "marker"),
    [
        (SLIP, "submitAcl"),
        (BLOCK, "submitAcl"),
        (f"---\n---\nkind: Secret\n---\n{BLOCK}---\n{BLOCK.replace('-configs', '-defaults')}", "submitAcl"),
        ("kind: List\nitems:\n- kind: Secret\n-\n" + indent(BLOCK, "  "), "submitAcl"),
        (json.dumps(config_map(data={"queues.yaml": SLIP}), indent=1), "submitAcl"),
        (yaml.dump(config_map(binaryData={"queues.yaml.gz": packed(SLIP)})), "queues.yaml.gz"),
    ],
)
def test_lint_names_the_line_in_the_file(folder, text, marker, saved):
    (folder / "q.yaml").write_bytes(saved(text))
    outcome = cli("lint", save(folder / "a.yaml", job()), "--queues=q.yaml")
    line = text.count("\n", 0, text.index(marker)) + 1
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith(f"gangcheck: q.yaml:{line}: ")
    assert "queue root: unknown key 'submitAcl'; did you mean 'submitacl'?" in outcome.err
    assert ("(line 6 of queues.yaml" in outcome.err) == (text != SLIP)


@pytest.mark.parametrize(
    ("documents", "denied"),
    [
        ([config_map(data={"queues.yaml": yaml.dump(SMALL)})], True),
        ([config_map(data={"a.yaml": yaml.dump(SMALL), "service.policyGroup": "a"})], True),
        ([config_map(data={"queues.yaml": yaml.dump(SMALL), "service.disableGangScheduling": "true"})], False),
        (
            [
                config_map(
                    data={"queues.yaml": yaml.dump(queues())},
                    binaryData={"queues.yaml.gz": packed(yaml.dump(SMALL))},
                )
            ],
            True,
        ),
        (
            [
                config_map(data={"queues.yaml": yaml.dump(queues())}),
                config_map("yunikorn-defaults", data={"queues.yaml": yaml.dump(SMALL)}),
            ],
            False,
        ),
        (
            [
                {
                    "kind": "List",
                    "items": [config_map(), config_map("yunikorn-defaults", data={"queues.yaml": yaml.dump(SMALL)})],
                }
            ],
            True,
        ),
        ([config_map()], False),
    ],
)
def test_queues_from_config_maps(folder, documents, denied):
    report = lint(save(folder / "a.yaml", job()), "--queues", save(folder / "q.yaml", *documents))
    assert rules_of(report) == ["queue-rejects-gang"] * denied


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (job(), "no partitions"),
        (queues(resources={"max": {"memory": "1.5Gi"}}), "root.ml: memory '1.5Gi'"),
        (queues(resources={"max": {"memory": "500m"}}), "memory '500m'"),
        (queues(resources=["max"]), "resources of queue root.ml is not a mapping"),
        (queues(submitacl="a b c"), "more than one space"),
        ({"partitions": [{"queues": [{"name": "a"}], "placementrules": [{"name": "tags"}]}]}, "'tags' is not one of"),
        (config_map(data={"queues.yaml": "a: ["}), "does not parse"),
        (config_map(binaryData={"queues.yaml.gz": "AAAA"}), "not gzip"),
    ],
)
def test_a_bad_queue_file_is_exit_2(folder, document, cause):
    outcome = cli("lint", save(folder / "a.yaml", job()), "--queues", save(folder / "q.yaml", document))
    assert outcome.code == 2
    assert cause in outcome.err
