"""A pod's nodeName is its author's only while the pod is new."""

from tests.support.fronts import admit, findings_in
from tests.support.objects import job, merged, pod
from tests.support.played import pods
from webhook.cluster.store import ObjectStore

SPREAD = [
    merged(each, {"metadata": {"uid": each["metadata"]["name"], "ownerReferences": None}})
    for each in pods(job(), "a", "b", None)
]


def test_an_update_to_a_bound_pod_is_not_warned_of_its_node():
    bound = merged(pod(), {"spec": {"nodeName": "n1"}})
    assert findings_in(admit(bound)) == [("placement-mismatch", "warning")]
    assert findings_in(admit(bound, old=merged(pod(minMember=2), {"spec": {"nodeName": "n1"}}))) == []


def test_a_snapshot_keeps_one_copy_of_pods_that_differ_only_in_their_node():
    store = ObjectStore("ml", "yunikorn")
    for each in SPREAD:
        store.put(each)
    assert [each.node for each in store.pods.values()] == ["a", "b", ""]
    assert len({each.template for each in store.pods.values()}) == 1
