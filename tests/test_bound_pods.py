"""A pod's nodeName is its author's only while the pod is new."""

import json
from types import SimpleNamespace

import msgspec

from tests.support.fronts import admit, findings_in
from tests.support.objects import job, merged, pod
from tests.support.played import pods
from webhook.cluster.collector import Collector
from webhook.cluster.inventory import Inventory

SPREAD = [
    merged(each, {"metadata": {"uid": each["metadata"]["name"], "ownerReferences": None}})
    for each in pods(job(), "a", "b", None)
]


def test_an_update_to_a_bound_pod_is_not_warned_of_its_node():
    bound = merged(pod(), {"spec": {"nodeName": "n1"}})
    assert findings_in(admit(bound)) == [("placement-mismatch", "warning")]
    assert findings_in(admit(bound, old=merged(pod(minMember=2), {"spec": {"nodeName": "n1"}}))) == []


def test_why_keeps_one_copy_of_pods_that_differ_only_in_their_node():
    collector = Collector("ml", "yunikorn")
    for each in SPREAD:
        collector.take(each)
    assert [each.node for each in collector.pods.values()] == ["a", "b", ""]
    assert len({each.template for each in collector.pods.values()}) == 1


def test_so_does_audit():
    def list_pods(path, take, query):
        for each in SPREAD if path.endswith("/pods") else ():
            take(msgspec.Raw(json.dumps(each)))

    api = SimpleNamespace(call=lambda *_: {"groups": []}, list=list_pods)
    [items] = Inventory(api, "ml", print, print).applications.values()
    assert (len(items), len({each.body for each in items})) == (3, 1)
