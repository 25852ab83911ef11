"""No fix drops what the author wrote: it is moved to its place, or left where a finding names it."""

import copy
import json
import random
from collections import Counter

import pytest
import yaml

from tests.support.objects import GROUP, annotated, job, merged, pod
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys
from webhook.lint import fixer
from webhook.lint.checker import Checker
from webhook.yamltext.source import Source

ZONES = {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["z1"]}]}]}}
APART = {REQUIRED: [{"labelSelector": {"matchLabels": {"app": "train"}}, "topologyKey": "rack"}]}
PLACEMENT = {
    "nodeSelector": {"pool": "fast", "disk": "ssd"},
    "tolerations": [
        {"key": "spot", "operator": "Equal", "value": "cheap", "effect": "NoExecute", "tolerationSeconds": 77},
        {"key": "reserved", "operator": "Exists"},
    ],
    "affinity": {"nodeAffinity": ZONES, "podAntiAffinity": APART},
}
SIZE = {"cpu": "500m", "memory": "1Gi", "nvidia.com/gpu": 8}
FULL = GROUP | {"minResource": SIZE, "labels": {"team": "vision"}, "annotations": {"owner": "it's Ana"}} | PLACEMENT
LAYOUTS = [
    json.dumps,
    yaml.safe_dump,
    lambda obj: yaml.safe_dump(obj, default_style='"', width=50),
    lambda obj: yaml.safe_dump(obj, default_style="|").replace("\n", "\r\n"),
]


def fixed(text, unsafe=True):
    """The object after fixing, and what is still found in it."""
    checker = Checker(DEFAULT_POLICY, Context())
    checker.add(Source("a.yaml", text.encode()))
    fixer.fix_all(checker, unsafe)
    return yaml.safe_load(checker.manifests[0].source.text), checker.results(checker.check()).findings


def workload(group, indent=None, **spec):
    containers = [{"name": "main", "image": "x", "resources": {"requests": SIZE}}]
    pod_spec = {"containers": containers} | PLACEMENT | spec
    return merged(job(json.dumps([group], indent=indent)), {"spec": {"template": {"spec": pod_spec}}})


def annotation_of(obj):
    return obj["spec"].get("template", obj)["metadata"]["annotations"][keys.TASK_GROUPS]


def nodes(value):
    yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(child)


def values_in(value):
    return Counter(str(each) for each in nodes(value) if not isinstance(each, dict | list | None))


def slip(group, chance):
    """Misspell a key, put a brace in the wrong place, or add something that YuniKorn does not know."""
    holders = [each for each in nodes(group) if isinstance(each, dict)]
    holder = chance.choice([group, chance.choice([each for each in holders if each])])
    key = chance.choice(list(holder))
    at = chance.randrange(len(key))
    spellings = [key + "s", key[:at] + key[at + 1 :], key.upper(), key.title(), key[:at] + "_" + key[at:]]
    inside = list(map(id, nodes(holder[key])))
    action = chance.choice(["misspell", "misspell", "outwards", "anywhere", "invent"])
    if action == "invent":
        name = chance.choice(["comment", "maxMember", "priority", "pods", "vcore", "amd.com/gpu"])
        holder.setdefault(name, chance.choice([41, "43", {"deep": "47"}]))
        return
    homes = {
        "misspell": [holder],
        "outwards": [each for each in holders if any(child is holder for child in each.values())] or [group],
        "anywhere": [each for each in holders if id(each) not in inside],
    }
    home, name = chance.choice(homes[action]), chance.choice(spellings) if action == "misspell" else key
    if name not in home:
        home[name] = holder.pop(key)


@pytest.mark.parametrize("seed", range(10))
def test_every_value_survives_any_slips(seed):
    chance = random.Random(seed)
    for _ in range(20):
        group = json.loads(json.dumps(FULL))
        for _ in range(chance.randint(1, 4)):
            slip(group, chance)
        text = chance.choice(LAYOUTS)(workload(group, chance.choice([None, 2])))
        assert json.loads(annotation_of(fixed(text, unsafe=False)[0])) == [group]
        after, findings = fixed(text)
        assert not values_in(group) - values_in(json.loads(annotation_of(after))), text
        assert not [each for each in findings if each.fix], text


def _moved(source, target):
    group = holder = copy.deepcopy(FULL)
    *parents, key = source.split()
    for parent in parents:
        holder = holder[parent]
    value = holder.pop(key)
    *parents, key = target.split()
    holder = group
    for parent in parents:
        holder = holder[parent]
    holder[key] = value
    return group


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "group",
    [
        _moved("minResource nvidia.com/gpu", "nvidia.com/gpu"),
        _moved("minResource cpu", "minResource CPU"),
        _moved("affinity nodeAffinity", "nodeAffinity"),
        _moved("affinity podAntiAffinity", "affinity nodeAffinity podAntiAffinity"),
        _moved("annotations", "affinity annotations"),
        _moved(f"affinity nodeAffinity {REQUIRED}", f"affinity {REQUIRED}"),
        _moved("nodeSelector", "nodeSelectors") | {"nodeSelector": None},
        merged(FULL, {"minResource": None} | SIZE),
        merged(FULL, {"affinity": None, "nodeAfinity": ZONES, "podAntiAffinity": APART}),
    ],
)
def test_a_value_with_one_possible_place_is_moved_there(group, indent, layout):
    after, findings = fixed(layout(workload(group, indent)))
    assert (json.loads(annotation_of(after)), findings) == ([FULL], [])


@pytest.mark.parametrize(
    ("group", "spec"),
    [
        ({"nodeSelector": {"Pool": "slow"}}, {"nodeSelector": {"pool": "fast", "disk": "ssd"}}),
        ({"nodeSelector": {"pool": "slow"}}, {"nodeSelector": {"pool": "fast"}}),
        ({"tolerations": [{"key": "a", "comment": "why"}]}, {"tolerations": [{"key": "b"}, {"key": "c"}]}),
        ({"affinity": {"_note": "why", "podAntiAffinity": APART}}, {"affinity": {"nodeAffinity": ZONES}}),
        ({"affinity": {"nodeAffinity": ZONES}}, json.loads(json.dumps(PLACEMENT).replace("z1", "z2"))),
        ({"nodeAffinity": ZONES, "_note": "{{ why }}", "minResource": {"memory": "$MEMORY"}}, {}),
        ({"minResource": {"gpu": 8}}, {}),
        ({"minResource": {"vcore": "400"}}, {}),
        ({"minResource": {"cpu": None, "vcore": "400"}}, {}),
        ({"minResource": {"cpu": "2", "vcore": "400"}}, {}),
        ({"minResource": {"pods": 8}}, {}),
        ({"cpu": "7"}, {}),
    ],
    ids=json.dumps,
)
def test_a_fix_adds_beside_what_the_group_has(group, spec):
    before = merged(pod(**group), {"spec": spec})
    after, _ = fixed(json.dumps(before))
    assert not values_in(json.loads(annotation_of(before))) - values_in(json.loads(annotation_of(after)))


def test_a_maximum_does_not_become_the_minimum():
    before = pod(minMember=None, maxMember=9)
    assert fixed(json.dumps(before))[0] == before


@pytest.mark.parametrize(
    "size",
    [
        '"minResource": {"cpu": "500m", "memory": "2GB", "memory": "1500Mi"}',
        '"minResource": {"cpu": "500m", "memory": "2GB"}, "minResource": {"cpu": "500m", "memory": "1500Mi"}',
        '"minResource": {"cpu": "500m", "memory": "7Gi"}, "MinResource": {"cpu": "500m", "memory": "1Mi"}',
    ],
)
def test_a_key_that_stands_twice_is_left_to_its_author(size):
    before = pod(f'[{{"name": "workers", "minMember": 3, {size}}}]')
    after, findings = fixed(json.dumps(before))
    assert after == before
    assert "Keep one" in [each.remediation for each in findings]


@pytest.mark.parametrize(
    "annotations",
    [
        {keys.POLICY_PARAMETERS: "placeholderTimeoutInMinutes=10"},
        {keys.POLICY_PARAMETERS: "placeholderTimeoutMs=9000"},
        {keys.TASK_GROUP_NAME: "driver"},
    ],
    ids=json.dumps,
)
def test_an_annotation_that_may_mean_something_else_is_left(annotations):
    before = annotated(pod(), annotations)
    after, findings = fixed(json.dumps(before))
    assert (after, [each.fix for each in findings]) == (before, [None])
