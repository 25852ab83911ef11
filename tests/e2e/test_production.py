"""Installing, rotating, rolling and failing, in that order, with the shipped manifests and rights."""

import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import of_kind
from tests.support.objects import annotated, job, merged, pod, without_gang
from tests.support.tools import eventually
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def replicas(installation):
    """Two that start together on a first install."""
    pair = [installation.replica(), installation.replica()]
    installation.await_ready(*pair)
    return pair


def stored(installation, key):
    return base64.b64decode(installation.plane.get(installation.secret).get("data", {}).get(key, "")).decode()


def test_racing_replicas_agree_on_one_certificate(installation, replicas):
    assert {each.certificate() for each in replicas} == {stored(installation, "tls.crt")}
    assert installation.bundles() == {base64.b64encode(stored(installation, "ca.crt").encode()).decode()}
    assert sum(each.log().count("issued a new CA") for each in replicas) == 1


def test_the_pods_meet_the_restricted_profile(plane, installation):
    template = of_kind(installation.objects, "Deployment")["spec"]["template"]
    obj = merged(template, {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "gangcheck"}})
    assert plane.create(obj, dry=True).ok
    assert "restricted" in plane.create(pod(namespace="gangcheck"), dry=True).message


@pytest.mark.parametrize(
    "asked",
    [
        "get secret/other",
        "create secrets",
        "list secrets",
        "get configmap/other",
        "get pods",
        "delete pods",
        "patch validatingwebhookconfigurations/other",
    ],
)
def test_the_service_account_can_do_no_more(plane, installation, asked):
    account = "--as=system:serviceaccount:gangcheck:gangcheck"
    assert plane.kubectl("auth", "can-i", *asked.split(), account, "-n", "gangcheck", check=False).stdout.startswith(
        "no"
    )


def test_applying_again_shows_no_drift(plane, installation, replicas):
    assert plane.kubectl("diff", "-f", "-", objects=installation.configurations).stdout == ""


def test_a_wiped_ca_bundle_is_restored(plane, installation, replicas):
    before = installation.bundles()
    plane.kubectl("replace", "-f", "-", objects=installation.configurations)
    eventually(lambda: installation.bundles() == before, 10)
    installation.await_ready()


def test_a_corrupt_secret_heals(plane, installation, replicas):
    before = replicas[0].certificate()
    assert plane.patch(installation.secret, {"data": {"tls.key": "AAAA"}}).ok
    eventually(lambda: {each.certificate() for each in replicas} == {stored(installation, "tls.crt")} != {before})


def test_no_creation_fails_through_a_rotation_and_a_replacement(plane, installation, replicas, namespace):
    done, replies = threading.Event(), []

    def create(first):
        for number in range(first, 20_000, 4):
            reply = plane.create(pod(name=f"p{number}", namespace=namespace, app=f"app-{number // 20}"))
            replies.append(reply.message or keys.PLACEHOLDER_ASK in reply.body["metadata"]["annotations"])
            if done.wait(0.03) and len(replies) >= 2000:
                return

    before = replicas[0].certificate()
    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(create, first) for first in range(4)]
        try:
            eventually(lambda: len(replies) > 100)
            plane.delete(installation.secret)
            replicas.append(installation.replica())
            eventually(lambda: replicas[-1] in installation.balancer.ready)
            old = replicas.pop(0)
            old.process.terminate()
            assert old.process.wait(60) == 0
            eventually(
                lambda: {each.certificate() for each in replicas} == {stored(installation, "tls.crt")} != {before}
            )
            assert plane.patch(installation.secret, {"stringData": {"published-at": "0"}}).ok
            eventually(lambda: [base64.b64decode(each).count(b"BEGIN") for each in installation.bundles()] == [1])
            # A connection made now must verify against the pruned bundle.
            count = len(replies)
            eventually(lambda: len(replies) > count + 100)
        finally:
            done.set()
    assert [stream.result() for stream in streams] == [None] * 4
    assert len(replies) >= 2000
    assert set(replies) == {True}
    assert all(each.metric("gangcheck_decisions_total", mode="enforce") > 0 for each in replicas)


def test_replicas_keep_serving_while_the_api_server_is_away(plane, installation, replicas):
    before = replicas[0].certificate()
    plane.stop("kube-apiserver")
    eventually(lambda: replicas[0].metric("gangcheck_certificate_failures_total") > 0)
    assert (replicas[0].is_ready(), replicas[0].certificate()) == (True, before)
    plane.start_apiserver()
    installation.await_ready(*replicas)


def test_with_every_replica_killed_only_gangs_are_refused(plane, installation, replicas, namespace):
    old = merged(pod(name="old", namespace=namespace), {"metadata": {"finalizers": ["example.com/keep"]}})
    plane.apply(old)
    for each in replicas:
        each.kill()
    assert "failed calling webhook" in plane.create(pod(namespace=namespace)).message
    assert "failed calling webhook" in plane.create(job(namespace=namespace)).message
    yunikorns_own = {keys.USER_INFO: "{}", keys.QUEUE: "root.a", "yunikorn.apache.org/allow-preemption": "true"}
    assert plane.create(annotated(without_gang(pod(namespace=namespace)), yunikorns_own)).ok
    assert plane.create(merged(job(namespace=namespace), {"spec": {"template": {"metadata": None}}})).ok
    assert plane.patch(old, {"metadata": {"finalizers": None}}).ok
