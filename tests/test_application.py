"""The one model of a YuniKorn application, and its policy parameters."""

from math import inf

import pytest

from webhook.core.schedulers.yunikorn import application, policy_parameters


@pytest.mark.parametrize(
    ("written", "unique_app_ids", "uid", "expected"),
    [
        ("train", False, "u1", "train"),
        ("train", True, "u1", "train"),
        ("", False, "u1", "yunikorn-ml-autogen"),
        ("", True, "u1", "ml-u1"),
        ("ml-uniqueautogen", False, "u1", "ml-u1"),
        ("ml-uniqueautogen", False, "", ""),
    ],
)
def test_which_application_a_pod_is_in(written, unique_app_ids, uid, expected):
    assert application.effective_id(written, "ml", unique_app_ids, uid) == expected


def test_within_a_second_a_driver_comes_before_its_executors():
    earlier, driver = application.pod_order(9, True, False), application.pod_order(10, False, True)
    assert earlier < driver < application.pod_order(10, False, False) < application.pod_order(10, True, True)


def test_an_id_lingers_unless_its_application_failed():
    assert application.live_until(None) == inf
    assert application.live_until(100, "Evicted") == 130
    assert application.live_until(100, "ResourceReservationTimeout") == -inf


def test_workloads_that_share_a_gang_are_no_rerun():
    needed = application.filled_groups({"ps": 1, "workers": 4}, [("workers", 2), ("ps", 1), ("other", 9)])
    assert needed == {"ps"}
    assert not application.is_rerun(needed, ["workers"])
    assert application.is_rerun(needed, ["ps"])
    assert application.is_rerun(needed, [], in_other_namespace=True)


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("", (900, False)),
        ("placeholderTimeoutInSeconds=+30  gangSchedulingStyle=Hard", (30, True)),
        ("placeholderTimeoutInSeconds=30,gangSchedulingStyle=Hard", (900, False)),
        ("placeholderTimeoutInSeconds=0 gangSchedulingStyle=hard", (900, False)),
    ],
)
def test_policy_parameters(annotation, expected):
    assert policy_parameters.read(annotation) == expected
