"""A verdict is reused under another application id only where the id cannot change it."""

import pytest

from tests.support.fixtures import CASES
from tests.support.fronts import admit, findings_in
from tests.support.objects import GROUP, merged, pod, review
from tests.test_live_applications import FIRST, REUSED, Cluster
from webhook.admission.reviewer import Reviewer
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn import keys

IDS = [
    "run-1",
    "run-2",
    "workers",
    "Run-3",
    "run_4",
    "a.-b",
    "r" * 64,
    "yunikorn-ml-autogen",
    "ml-uniqueautogen",
    "*",
    "",
]
PLACES = [("labels", keys.APP_ID), ("annotations", keys.APP_ID), *(("labels", key) for key in keys.APP_ID_LABELS)]


def with_id(obj, app_id, place=PLACES[0]):
    for field, key in PLACES:
        obj = merged(obj, {"metadata": {field: {key: app_id if (field, key) == place else None}}})
    return obj


@pytest.mark.parametrize("mode", ["mutate", "enforce"])
def test_a_later_run_is_not_reviewed_again(mode):
    reviewer = Reviewer()
    first, later = (reviewer.review(mode, review(pod(app=each))) for each in ("run-1", "run-2"))
    assert later.verdict is first.verdict
    assert later.live is None  # which a review of its own would have read


@pytest.mark.parametrize("place", PLACES)
def test_every_pod_of_the_fixtures_fares_under_each_id_as_it_would_alone(place):
    pods = [obj for case in CASES for obj in case.objects if obj["kind"] == "Pod" and keys.GANG not in str(obj)]
    for obj in pods[PLACES.index(place) :: len(PLACES)]:
        warm = Reviewer()
        for each in (with_id(obj, app_id, place) for app_id in IDS):
            for mode in ("mutate", "enforce"):
                assert admit(each, mode, warm) == admit(each, mode)


def test_an_id_that_a_selector_names_is_told_from_others():
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {keys.APP_ID: "run-2"}}}
    groups = [GROUP | {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}]
    reviewer = Reviewer()
    found = [findings_in(admit(pod(groups, app=each), reviewer=reviewer)) for each in ("run-1", "run-2")]
    assert found == [[], [("placement-mismatch", "warning")]]


def test_a_live_id_is_told_from_an_unused_one():
    cluster = Cluster(FIRST._replace(namespace="other"), context=Context())
    assert [cluster.finds(pod(app=each)) for each in ("app-0", FIRST.app_id)] == [[], REUSED]


def test_a_finding_cites_the_id_of_its_own_pod():
    reviewer = Reviewer()
    for app_id in ("run-1", "run-2"):
        obj = merged(pod(app=app_id, minMember=1), {"metadata": {"generateName": "p-"}})
        assert f"'{app_id}'" in admit(obj, reviewer=reviewer)["warnings"][0]
