"""The store behind every snapshot follows updates and deletions, as a watch would bring them."""

import weakref

from tests.support.objects import job, merged, pod_group
from tests.support.played import born, bystander, config, event, node, quota, reserving
from webhook.cluster.store import ObjectStore
from webhook.core.model.context import Context
from webhook.diagnosis.diagnose import diagnose

QUEUE = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "default"}}


def filled(*objects):
    store = ObjectStore(None, "yunikorn")
    for each in objects:
        store.put(each)
    return store


def snapshot_of(store):
    return store.snapshot(Context(), 0, frozenset(), {})


def cause_in(snapshot):
    [diagnosis] = diagnose(snapshot, "ml")
    return diagnosis.status.cause.type.name


def test_a_diagnosis_follows_the_changes_and_an_earlier_snapshot_does_not():
    [holder] = bystander("etl", "n")
    store = filled(node(cpu="1500m"), holder, *reserving(job(), None, None, None))
    first = snapshot_of(store)
    store.put(node(cpu="1500m", spec={"unschedulable": True}))
    assert cause_in(snapshot_of(store)) == "nodes-unavailable"
    store.put(node(cpu="1500m"))
    store.remove(holder)
    assert (cause_in(snapshot_of(store)), cause_in(first)) == ("unknown", "nodes-full")


def test_an_update_replaces_and_a_deletion_leaves_nothing():
    said = merged(event(job(), "FailedCreate", "first"), {"metadata": {"uid": "e-1"}})
    objects = [born(job()), *bystander("etl", "n"), pod_group(), node(), config(), quota("1"), QUEUE, said]
    store = filled(*objects, quota("2"), said | {"message": "second"})
    snapshot = snapshot_of(store)
    assert [each.hard for each in snapshot.quotas["ml"]] == [{"cpu": "2"}]
    assert [each.message for events in snapshot.events.values() for each in events] == ["second"]
    [template] = [weakref.ref(pod.template) for pod in snapshot.pods.values()]
    del snapshot
    for each in objects:
        store.remove(each)
    assert (snapshot_of(store), template()) == (snapshot_of(filled()), None)
