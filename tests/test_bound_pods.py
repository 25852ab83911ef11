"""A pod's nodeName is its author's only while the pod is new."""

from tests.support.fronts import admit, findings_in
from tests.support.objects import merged, pod


def test_an_update_to_a_bound_pod_is_not_warned_of_its_node():
    bound = merged(pod(), {"spec": {"nodeName": "n1"}})
    assert findings_in(admit(bound)) == [("placement-mismatch", "warning")]
    assert findings_in(admit(bound, old=merged(pod(minMember=2), {"spec": {"nodeName": "n1"}}))) == []
