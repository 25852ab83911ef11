"""From a claim to the nodes that reach its volume."""

import pytest

from webhook.core.k8s import volumes
from webhook.core.k8s.placement import required_terms

ZONE = "topology.kubernetes.io/zone"


def term(*zones, key=ZONE):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": list(zones)}]}


def test_an_older_volume_has_its_zones_in_a_label():
    within, outside = volumes.volume_terms({"metadata": {"labels": {"failure-domain.beta.kubernetes.io/zone": "a__b"}}})
    assert within == term("a", "b")
    assert outside == {"matchExpressions": [{"key": ZONE, "operator": "DoesNotExist"}]}


@pytest.mark.parametrize(("named", "state"), [(None, "on-first-use"), ("old", "immediate"), ("", "unknown")])
def test_a_claim_that_names_no_class_takes_the_newest_default(named, state):
    def default(year, **fields):
        marks = {"storageclass.kubernetes.io/is-default-class": "true"}
        return volumes.class_facts({"metadata": {"annotations": marks, "creationTimestamp": year}, **fields})

    classes = {"old": default("2020"), "new": default("2026", volumeBindingMode="WaitForFirstConsumer")}
    assert volumes.reach_of(volumes.claim_facts({"spec": {"storageClassName": named}}), {}, classes).state == state


def test_each_alternative_of_the_pod_meets_each_of_the_volume():
    pod = volumes.restricted({}, [term("x", key="pool"), term("y", key="pool")])
    terms = required_terms(volumes.restricted(pod, [term("a")]))
    assert [[each["values"][0] for each in one["matchExpressions"]] for one in terms] == [["x", "a"], ["y", "a"]]
