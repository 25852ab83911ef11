"""`gangcheck why` at the edges of queues, users' limits and nodes, and with names that look like its own words."""

import json
from functools import partial

import pytest

from tests.support.objects import GROUP, annotated, job, merged
from tests.support.played import born, bystander, config, node, pods, reserving
from tests.support.stuck import judged
from webhook.core.schedulers.yunikorn import keys


@pytest.fixture
def ask(tmp_path):
    return partial(judged, tmp_path)


@pytest.mark.parametrize("holder", ["etl", "try-again"])
def test_the_advice_does_not_depend_on_a_holders_name(ask, holder):
    failed = pods(job(), None, None, None, status={"phase": "Failed", "reason": "ResourceReservationTimeout"})
    state, cause, gang = ask(node(cpu="2"), *bystander(holder, "n", "n"), born(job()), *failed)
    assert (state, cause) == ("failed", "timed-out")
    assert gang["message"].endswith(f"{holder} to end or stop it, or add nodes; then submit it again.")


@pytest.mark.parametrize(("other", "cause"), [("a", "user-limit"), ("b", "unknown")])
def test_users_are_told_apart_by_their_whole_names(ask, other, cause):
    def of_user(suffix, items):
        user = json.dumps({"user": f"system:serviceaccount:{'team-' * 10}:{suffix}"})
        return [annotated(each, {keys.USER_INFO: user}) for each in items]

    limit = config(limits=[{"limit": "each", "users": ["*"], "maxresources": {"vcore": 2}}])
    items = [*of_user(other, bystander("etl", "n", "n")), *of_user("a", reserving(job(), None, None, None))]
    assert ask(node(), limit, *items)[1] == cause


@pytest.mark.parametrize(("maximum", "cause"), [("2499m", "queue-full"), ("2500m", "unknown")])
def test_a_gang_that_exactly_fills_its_queue_is_not_held_by_it(ask, maximum, cause):
    items = [*bystander("etl", "n", "n"), *reserving(job(), None, None, None)]
    assert ask(node(), config(resources={"max": {"vcore": maximum}}), *items)[1] == cause


@pytest.mark.parametrize(("key", "cause"), [("unschedulable", "unknown"), ("not-ready", "nodes-unavailable")])
def test_a_cordon_keeps_out_only_the_pods_that_do_not_tolerate_it(ask, key, cause):
    tolerating = {"tolerations": [{"key": f"node.kubernetes.io/{key}", "operator": "Exists"}]}
    owner = merged(job([GROUP | tolerating]), {"spec": {"template": {"spec": tolerating}}})
    assert ask(node(spec={"unschedulable": True}), *reserving(owner, None, None, None))[1] == cause
