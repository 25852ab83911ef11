"""Volcano's configuration, and the arithmetic of its plugins."""

import random

import pytest

from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.configuration import read_scheduler_config
from webhook.core.schedulers.volcano.shares import QueueDemand
from webhook.yamltext.values import first_document


def config(tiers, actions="enqueue, allocate", rest=""):
    listed = ", ".join(f"{{plugins: [{tier}]}}" for tier in tiers)
    return read_scheduler_config(first_document(f'actions: "{actions}"\ntiers: [{listed}]\n{rest}'))


@pytest.mark.parametrize(
    ("tiers", "admitting", "allocating"),
    [
        (["{name: gang}", "{name: overcommit}, {name: proportion}"], {"overcommit", "proportion"}, {"proportion"}),
        (["{name: overcommit}", "{name: capacity}"], {"overcommit"}, {"capacity"}),
        (["{name: overcommit, enableJobEnqueued: false}", "{name: capacity}"], {"capacity"}, {"capacity"}),
        (["{name: proportion, enabledAllocatable: false}"], {"proportion"}, set()),
        (["{name: gang}"], set(), set()),
    ],
)
def test_only_the_first_tier_that_votes_admits(tiers, admitting, allocating):
    assert (config(tiers).admitting, config(tiers).allocating) == (admitting, allocating)
    assert not config(tiers, "allocate").admitting


@pytest.mark.parametrize(("written", "factor"), [("2", 2), ("1.5", 1.5), ("0.5", 1.2), ('"2"', 1.2), ("[]", 1.2)])
def test_the_overcommit_factor(written, factor):
    assert config([f"{{name: overcommit, arguments: {{overcommit-factor: {written}}}}}"]).overcommit_factor == factor


def test_the_gang_plugin_shields_only_where_no_other_tier_chooses_victims():
    assert config(["{name: gang}", "{name: proportion}"]).shielded_from == {"preempt"}
    assert config(["{name: gang, enablePreemptable: false}, {name: proportion}"]).shielded_from == {"reclaim"}


def test_the_cache_of_predicate_errors():
    off = "configurations: [{name: allocate, arguments: {predicateErrorCacheEnable: false}}]"
    assert (config([]).caches_predicate_errors, config([], rest=off).caches_predicate_errors) == (True, False)


@pytest.mark.parametrize("text", ["", "[", "- a", "tiers: 3", "actions: {}"])
def test_a_configuration_that_no_scheduler_runs_with(text):
    assert read_scheduler_config(first_document(text)) is None


def dealt_together(totals, queues):
    """All resources at once, with a queue keeping its weight until it is satisfied in each, as proportion does."""
    deserved, remaining, unmet = {name: [0.0] * len(totals) for name in queues}, list(totals), set(queues)
    while unmet and max(remaining) > 1e-9:
        weights, before = sum(queues[name][0].weight for name in unmet), dict(deserved)
        for name in sorted(unmet):
            deserved[name] = [
                max(min(had + left * each.weight / weights, each.most), each.guarantee)
                for had, left, each in zip(before[name], remaining, queues[name], strict=True)
            ]
        unmet = {name for name in unmet if deserved[name] != before[name]}
        remaining = [max(total - sum(each[at] for each in deserved.values()), 0) for at, total in enumerate(totals)]
    return deserved


@pytest.mark.parametrize("seed", range(40))
def test_each_resource_can_be_dealt_out_by_itself(seed):
    rng = random.Random(seed)
    totals = [rng.randint(1, 60), rng.randint(1, 60)]
    queues = {
        name: [QueueDemand(weight, rng.randint(0, 40), rng.choice([0, 0, 9])) for _ in totals]
        for name, weight in zip("abcd", rng.choices([1, 2, 7], k=4), strict=True)
    }
    expected = dealt_together(totals, queues)
    for at, total in enumerate(totals):
        dealt = shares.fair_shares(total, {name: each[at] for name, each in queues.items()})
        assert dealt == pytest.approx({name: each[at] for name, each in expected.items()}, abs=1e-6)


def test_what_a_group_claims():
    minimum, allocated, gated = {"vcore": 6, "memory": 2}, {"vcore": 2, "memory": 5}, {"vcore": 1}
    running = {"vcore": 2, "memory": 2}
    assert shares.claim_of("Inqueue", minimum, allocated, gated, False) == (
        running,
        {"vcore": 3},
        {"vcore": 5, "memory": 2},
    )
    assert shares.claim_of("Running", minimum, allocated, {}, True) == (running, {"vcore": 4}, {"vcore": 4})
    assert shares.claim_of("Running", minimum, allocated, {}, False) == (running, {}, {})
    assert shares.claim_of("Pending", minimum, {}, {}, False) == ({}, {}, {})
