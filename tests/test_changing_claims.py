"""An automatic gang whose claims come late, bind during its start, or differ between revisions and roles."""

import itertools
import json
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.live.fields import MOUNTS_DATA
from tests.live.workloads import ZONE
from tests.support import automatic as auto
from tests.support.automatic import outline, pod_of, replicated, template
from tests.support.fronts import findings_in
from tests.support.objects import SIZE, merged
from tests.test_placement import (
    EPHEMERAL,
    EVERY_NODE,
    REFUSED,
    Cluster,
    bound,
    claim,
    mounting_its_own,
    open_nodes,
    own_group,
    storage_class,
    with_own_claims,
    zoned_ordinals,
)
from webhook.cluster import surroundings
from webhook.core.derivation.attempts import Attempt
from webhook.core.schedulers.yunikorn import keys
from webhook.server.owners import Owners

LOCAL = storage_class(provisioner="kubernetes.io/no-provisioner")


def mounting(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


@pytest.mark.parametrize("storage", [[*bound("data"), *bound("out")], []], ids=["bound", "missing"])
def test_roles_that_share_written_groups_wait_for_no_claim(storage):
    groups = [{"name": name, "minMember": 1, "minResource": SIZE} for name in ("driver", "workers")]
    written = {keys.TASK_GROUPS: json.dumps(groups), keys.TASK_GROUP_NAME: "driver"}
    driver = template(annotations=written, **mounting("out"))
    owner = auto.job_set(replicated("driver", driver), replicated("workers", template(**MOUNTS_DATA)))
    cluster = Cluster(owner, *storage)
    assert [cluster.findings(cluster.mutate(pod_of(owner, role))) for role in ("driver", "workers")] == [[], []]


@pytest.mark.parametrize(("zones", "allowed"), [("", "a"), ("a", "a"), ("aa", "a"), ("aaa", "a")])
def test_claims_that_bind_during_the_start_leave_the_group_its_name(zones, allowed):
    owner = with_own_claims()
    cluster = Cluster(owner, storage_class(waits=False, zones=allowed), *zoned_ordinals(zones))
    pod = cluster.mutate(mounting_its_own(pod_of(owner, name="train-0")))
    assert (own_group(pod)["name"], own_group(pod)["minMember"], open_nodes(pod)) == ("workers", 3, ["a1", "a2"])


def joining(first, owner, name, *storage):
    """A pod that is made while `first` lives."""
    cluster = Cluster(owner, *storage)
    attempt = Attempt("", "a-live-pod", frozenset(outline(first)))
    cluster.service.owners = Owners(lambda each: cluster.read(each)._replace(attempt=attempt), cluster.service.metrics)
    return cluster.mutate(mounting_its_own(pod_of(owner, name=name)))


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("before", [(), (1,), (1, 2), (0, 1, 2)])
def test_a_later_pod_takes_a_group_that_was_reserved_whichever_claims_have_bound_since(waits, before):
    owner, storage = with_own_claims(), storage_class(waits)
    claims = {ordinal: bound(f"data-train-{ordinal}", ZONE, "a") for ordinal in range(3)}
    earlier = [each for ordinal in before for each in claims[ordinal]]
    first = Cluster(owner, storage, *earlier).mutate(mounting_its_own(pod_of(owner, name="train-0")))
    # Under WaitForFirstConsumer, a new claim binds only once its pod has a node.
    since = [each for ordinal in claims if ordinal in (0, *before) or not waits for each in claims[ordinal]]
    pods = [first, *(joining(first, owner, f"train-{ordinal}", storage, *since) for ordinal in (1, 2))]
    reserved = {name: members for name, (members, _) in outline(first).items()}
    assert Counter(own_group(each)["name"] for each in pods) == reserved


def test_a_volume_outside_its_class_keeps_a_group_of_its_own():
    owner = with_own_claims()
    cluster = Cluster(owner, storage_class(waits=False, zones="a"), *zoned_ordinals("ba"))
    pods = [cluster.mutate(mounting_its_own(pod_of(owner, name=f"train-{ordinal}"))) for ordinal in range(3)]
    assert [(own_group(each)["minMember"], open_nodes(each)[0]) for each in pods] == [(1, "b1"), (2, "a1"), (2, "a1")]


def test_an_unbound_local_claim_that_came_after_its_job_holds_the_pods_back_until_it_is_bound():
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner, LOCAL, claim())
    answer = cluster.answer("enforce", cluster.mutate(pod_of(owner)))
    assert findings_in(answer) == REFUSED
    assert "volumeName" in answer["status"]["message"]
    cluster.objects, cluster.now = [owner, LOCAL, *bound("data", ZONE, "b")], 3
    pod = cluster.mutate(pod_of(owner))
    assert (cluster.findings(pod), open_nodes(pod)) == ([], ["b1", "b2"])


@pytest.mark.parametrize("storage", [(), (claim(), storage_class(waits=False)), (claim(), LOCAL)])
def test_in_warn_mode_a_pod_keeps_its_gang_while_its_claim_is_awaited(storage):
    owner = auto.job(template(**MOUNTS_DATA))
    cluster = Cluster(owner, *storage)
    pod = cluster.mutate(pod_of(owner))
    assert (outline(pod), pod["spec"]["schedulerName"]) == ({"workers": (3, SIZE)}, "yunikorn")
    warned = cluster.answer("warn", pod)
    assert warned["allowed"]
    assert "'data'" in warned["warnings"][0]
    assert cluster.findings(pod) == REFUSED
    assert cluster.findings(merged(pod, {"metadata": {"labels": {"a": "b"}}}), old=pod) == []
    cluster.objects, cluster.now = [owner, *bound()], 3
    assert cluster.findings(cluster.mutate(pod)) == []


def revised(old, new):
    """A StatefulSet whose partition keeps every pod at the old revision, and the replacement of one."""
    status = {"currentRevision": "a", "updateRevision": "b", "currentReplicas": 2, "readyReplicas": 2, "replicas": 2}
    before, after = (merged(auto.stateful_set(), {"spec": {"template": {"spec": each}}}) for each in (old, new))
    return after | {"status": status}, pod_of(before)


@pytest.mark.parametrize("new", [MOUNTS_DATA, {"volumes": EPHEMERAL["spec"]["template"]["spec"]["volumes"]}])
@pytest.mark.parametrize("old", [{}, mounting("old")])
@pytest.mark.parametrize("storage", [(), bound("data", ZONE, "b")])
def test_an_old_revisions_pod_ignores_the_volumes_of_the_new_template(old, new, storage):
    owner, pod = revised(old, new)
    cluster = Cluster(owner, storage_class(zones="b"), *bound("old"), *storage)
    pod = cluster.mutate(pod)
    assert (cluster.findings(pod), open_nodes(pod)) == ([], EVERY_NODE)


@pytest.mark.parametrize("new", [{}, MOUNTS_DATA])
def test_an_old_revisions_pod_reserves_beside_the_claim_that_it_mounts(new):
    owner, pod = revised(mounting("old"), new)
    assert open_nodes(Cluster(owner, *bound("old", ZONE, "a"), *bound("data", ZONE, "b")).mutate(pod)) == ["a1", "a2"]


@pytest.mark.parametrize(("pods", "others", "is_reserved"), [(32, 600, True), (33, 400, True), (33, 600, False)])
def test_nothing_is_reserved_where_the_volumes_are_too_many_to_read(monkeypatch, pods, others, is_reserved):
    monkeypatch.setattr(surroundings, "time", SimpleNamespace(monotonic=itertools.count(step=10).__next__))
    owner = with_own_claims(auto.stateful_set(pods))
    cluster = Cluster(owner, *(bound(f"other-{each}")[1] for each in range(others)), *zoned_ordinals("b" * pods))
    pod = cluster.mutate(mounting_its_own(pod_of(owner, name="train-0")))
    placeholder = auto.placeholder_for(merged(pod, {"metadata": {"uid": "first"}}))
    assert cluster.answer("enforce", placeholder)["allowed"] == is_reserved == (open_nodes(pod) == ["b1", "b2"])
