"""The one-step decoder of task groups against the walk that explains faults."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhook.core.schedulers.yunikorn import goschema
from webhook.core.schedulers.yunikorn.taskgroups import decode, decode_with_faults
from webhook.core.schedulers.yunikorn.well_formed import well_formed_groups

words = st.sampled_from(["", "a", "cpu", "1", "500m", "1GB", "-1Gi", "In", "name"])
# Each changes the text at one of its commas, colons or brackets.
FLAWS = [
    ('{"', '{"name": "twice", "'),
    ('{"', '{"unknown": 1, "'),
    ('{"', '{"cpu" : "1", "cpu": "2", "'),
    ('"name"', '"Name"'),
    ('"name"', '"n\\u0061me"'),
    ('": "', '": "a:'),
    ('": "', '": "\\u0031'),
    ('"1"', "1"),
    ('"a"', "null"),
    ('"a"', "true"),
    ("1,", "1.0,"),
    ("1,", "true,"),
    ("1,", "NaN,"),
    ("1,", "-0,"),
    ("1,", f"{'9' * 5000},"),
    ("[", "[null, "),
    ("[", " ["),
    ("]", "]\n"),
    ("]", "]\x0c"),
    ("]", "],"),
]


def values_of(kind):
    if type(kind) is goschema.Struct:
        return st.fixed_dictionaries({}, optional={name: values_of(each) for name, each in kind.kinds.items()})
    if type(kind) is list:
        return st.lists(values_of(kind[0]), max_size=2)
    if goschema.is_integer(kind):
        return st.sampled_from([0, 1, -1, 2**31 - 1])
    return words if kind is goschema.STRING else st.dictionaries(words, words, max_size=2)


texts = values_of([goschema.TASK_GROUP]).map(json.dumps)


def essence(declaration):
    def amounts(group):
        return [(each.name, each.text, each.path, each.nanos, each.error) for each in group.amounts]

    groups = [
        (each.name, each.path, each.counts, amounts(each), each.fields | {"minResource": None})
        for each in declaration.groups
    ]
    faults = list(declaration.malformed), list(declaration.ignored_fields)
    return groups, faults, declaration.whole, declaration.templated, declaration.ask, declaration.weight


@given(texts)
def test_what_is_well_formed_takes_the_one_step(text):
    assert well_formed_groups(text) is not None
    assert essence(decode(text, True)) == essence(decode_with_faults(text, False))


@settings(max_examples=30)
@given(texts, st.integers(0, 20))
def test_a_flaw_anywhere_reads_as_in_the_walk(text, place):
    for old, new in FLAWS:
        parts = text.split(old)
        at = place % len(parts) or 1
        flawed = new.join([old.join(parts[:at]), old.join(parts[at:])])
        assert essence(decode(flawed, True)) == essence(decode_with_faults(flawed, False))


@pytest.mark.parametrize("text", ["null", "1", "true", '"a"', '{"name": "a"}', "[1]", "[[]]"])
def test_json_that_is_no_list_of_groups_is_left_to_the_walk(text):
    assert well_formed_groups(text) is None


@pytest.mark.parametrize("members", [2**31, -(2**31) - 1])
def test_a_count_beyond_int32_is_left_to_the_walk(members):
    assert well_formed_groups(json.dumps([{"minMember": members}])) is None
