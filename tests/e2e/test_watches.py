"""Queues and limits, followed in a live cluster."""

import asyncio
import contextlib
import json
import threading
from functools import partial

import pytest
import yaml

from tests.support.fronts import findings_in
from tests.support.objects import merged, pod, queues, review
from tests.support.server import Server, make_certificates
from tests.support.tools import eventually, paused
from tests.test_dispatch import is_allowed
from webhook.admission.reviewer import Reviewer
from webhook.cluster import api
from webhook.cluster.mirror import Mirror
from webhook.core.model.context import Context
from webhook.server import watching
from webhook.server.fastpath import FastPath
from webhook.server.service import Service

pytestmark = [pytest.mark.e2e, pytest.mark.usefixtures("replica")]
CONFIG_MAP = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "yunikorn-configs", "namespace": "yunikorn"},
}


def configure(plane, cores, **more):
    plane.namespace("yunikorn")
    plane.apply(CONFIG_MAP | {"data": {"queues.yaml": yaml.dump(queues(resources={"max": {"vcore": cores}}))} | more})


def await_verdict(plane, obj, rule=None, seconds=10):
    def holds():
        reply = plane.create(obj, dry=True)
        return reply.ok if rule is None else rule in reply.message + str(reply.warnings)

    eventually(holds, seconds)


def await_state(replica, source, state):
    eventually(lambda: replica.metric("gangcheck_cluster_data", source=source, gangcheck_cluster_data=state))


def test_missing_data_denies_nothing_and_shows_in_a_metric(plane, replica, namespace):
    await_state(replica, "queues", "absent")
    await_state(replica, "volcano_queues", "absent")
    assert plane.create(pod(namespace=namespace), dry=True).ok
    lines = [line for line in map(json.loads, replica.log().splitlines()) if line.get("state") == "absent"]
    levels = {line["source"]: line["level"] for line in lines}
    assert (levels.pop("queues"), set(levels.values())) == ("warning", {"info"})
    assert "in the namespace yunikorn, so YuniKorn's queue rules are off" in replica.log()


def test_a_lowered_maximum_denies_and_a_raised_one_admits(plane, replica, namespace):
    gang = pod(namespace=namespace)
    for undo in ({"cores": 2}, {"cores": "not a number"}, {"cores": 1, "service.disableGangScheduling": "true"}, None):
        configure(plane, 1)
        await_verdict(plane, gang, "queue-rejects-gang")
        configure(plane, **undo) if undo else plane.delete(CONFIG_MAP)
        await_verdict(plane, gang)
    configure(plane, "not a number")
    await_state(replica, "queues", "unreadable")


def test_a_configuration_that_yunikorn_refuses_is_not_enforced(plane, replica, namespace):
    gang, small = pod(namespace=namespace), yaml.dump(queues(resources={"max": {"vcore": 1}}))
    for refused in (small.replace("submitacl", "submitAcl"), small.replace("value: root.ml", "value: root.gone")):
        configure(plane, 1)
        await_verdict(plane, gang, "queue-rejects-gang")
        plane.apply(CONFIG_MAP | {"data": {"queues.yaml": refused}})
        await_state(replica, "queues", "unreadable")
        reply = plane.create(gang, dry=True)
        assert reply.ok
        assert "ConfigMap is invalid; by its last good queues, the ask is over" in str(reply.warnings)


def test_limit_ranges_and_quotas(plane, namespace):
    metadata = {"name": "a", "namespace": namespace}
    gang = pod([{"name": "workers", "minMember": 3, "minResource": {"cpu": 1, "memory": "1Gi"}}], namespace=namespace)
    plane.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {"pods": "2"}}})
    await_verdict(plane, gang, "exceeds-quota")
    plane.apply(
        {
            "apiVersion": "v1",
            "kind": "LimitRange",
            "metadata": metadata,
            "spec": {"limits": [{"type": "Container", "max": {"cpu": "600m"}}]},
        }
    )
    await_verdict(plane, gang, "exceeds-limit-range")
    configure(plane, "not a number", **{"service.disableGangScheduling": "true"})
    eventually(lambda: "exceeds-limit-range" not in plane.create(gang, dry=True).message)


def test_watches_survive_a_restart_of_the_api_server(plane, installation, replica, namespace):
    configure(plane, 2)
    await_state(replica, "queues", "usable")
    plane.stop("kube-apiserver")
    await_state(replica, "queues", "stale")
    # A pod that is sure to be new, so that only the age of the queues leaves a doubt.
    response = replica.review("/validate", review(pod(app="ml-uniqueautogen", minMember=9)))
    plane.start_apiserver()
    assert response["allowed"]
    assert ("queue-rejects-gang", "warning") in findings_in(response)
    configure(plane, 1)
    eventually(lambda: "cpu 1500m > 1" in plane.create(pod(namespace=namespace), dry=True).message, 30)


def test_a_replica_is_ready_only_once_it_knows_the_queues(plane, folder):
    configure(plane, 1)
    arguments = *make_certificates(folder), "--watch=yunikorn", f"--kubeconfig={plane.kubeconfig}"
    with contextlib.ExitStack() as running:
        # On a busy machine, a restart would outlast the replica's wait for its first reading.
        with paused(plane.pid("kube-apiserver")):
            server = running.enter_context(Server(*arguments))
            assert not server.is_ready()
        eventually(server.is_ready)
        assert not server.review("/validate", review(pod()))["allowed"]
        assert "no longer waiting" not in server.log()


def test_a_watch_from_a_version_that_is_gone_lists_again(plane, monkeypatch, request):
    plane.stop("kube-apiserver")  # a restart forgets the older versions
    plane.start_apiserver()
    client, statuses = api.Api(str(plane.kubeconfig)), []
    watch = client.watch

    def first_from_the_start(path, version, query):
        try:
            yield from watch(path, "1" if path.endswith("/namespaces") and not statuses else version, query)
        except api.ApiError as error:
            statuses.append(error.status)
            raise

    monkeypatch.setattr(client, "watch", first_from_the_start)
    mirror = Mirror(client, ["volcano"], "yunikorn", Context())
    # Its threads never end. Parked, they do not go on dialling a port that a later test may get.
    request.addfinalizer(lambda: setattr(client, "list", lambda *_, **__: threading.Event().wait()))
    mirror.follow(lambda _: None)
    assert eventually(lambda: statuses) == [410]
    plane.namespace("after-the-gap")
    assert eventually(lambda: "after-the-gap" in mirror.context.namespaces)


def list_once(name, read, watch, fail):
    try:
        read()
    except api.ApiError as error:
        fail(error)


def test_a_limit_that_was_just_raised_counts_while_the_watches_lag(plane, namespace, monkeypatch):
    metadata = {"name": "a", "namespace": namespace}
    limits = {"limits": [{"type": "Container", "max": {"cpu": "100m"}}]}
    limit_range = {"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": limits}
    configure(plane, 1)
    plane.apply(limit_range)
    mirror = Mirror(api.Api(str(plane.kubeconfig)), ["yunikorn"], "yunikorn", Context())
    monkeypatch.setattr("webhook.cluster.mirror.keep_following", list_once)
    mirror.follow(lambda _: None)
    assert mirror.read_ahead(namespace) is None  # so the verdicts that are cached stay in use
    monkeypatch.setattr(mirror, "follow", lambda on_change: on_change(mirror))  # no change ever arrives
    service, gang = Service(Reviewer()), review(pod(namespace=namespace, app="ml-uniqueautogen"))
    watching.follow(mirror, service)

    async def after_each(*changes):
        return [change() or await is_allowed(FastPath(service), gang) for change in changes]

    raised, lowered = partial(configure, plane, 2), partial(configure, plane, 1)
    assert asyncio.run(after_each(raised, partial(plane.delete, limit_range), lowered)) == [False, True, False]


def test_volcanos_queues_are_picked_up_once_their_crd_exists(plane, replica, namespace):
    plane.install_crds()
    await_state(replica, "volcano_queues", "usable")
    spec = {"queue": "q", "minMember": 1, "minResources": {"cpu": "4"}}
    group = {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"name": "g", "namespace": namespace},
        "spec": spec,
    }
    queue = {"apiVersion": group["apiVersion"], "kind": "Queue", "metadata": {"name": "q"}}
    await_verdict(plane, group, "queue 'q' does not exist")
    plane.apply(merged(queue, {"spec": {"capability": {"cpu": "2"}}}))
    await_verdict(plane, group, "cpu 4 > 2")
    plane.apply(merged(queue, {"spec": {"capability": {"cpu": "4"}}}))
    await_verdict(plane, group)
    for name in map("at-once-{}".format, range(40)):
        plane.apply(merged(queue, {"metadata": {"name": name}}))
        assert plane.create(merged(group, {"spec": {"queue": name}}), dry=True).ok
