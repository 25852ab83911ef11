"""Automatic gangs with the shipped chart and rights, two replicas, and Kubernetes' own controllers."""

import contextlib
import json
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from tests.support import automatic as auto
from tests.support.automatic import groups_of, id_of, outline, pod_of
from tests.support.installation import of_kind
from tests.support.mutator import mutator
from tests.support.objects import SIZE, annotated, merged, pod, queues, review, without_gang
from tests.support.tools import eventually
from webhook.core.derivation.ownership import OWNER_KINDS
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e

WITH_SIDECAR = {"cpu": "600m", "memory": "1152Mi"}


@pytest.fixture(scope="module", autouse=True)
def replicas(plane, installation):
    plane.install_crds()
    plane.start_job_controller("cronjob", "statefulset")
    pair = [installation.replica(), installation.replica()]
    installation.await_ready(*pair)
    return pair


def created(plane, obj):
    reply = plane.create(merged(obj, {"metadata": {"uid": None}}))
    assert (reply.message, reply.warnings) == ("", [])
    return reply.body


def pods_in(plane, namespace, count):
    def listed():
        return plane.send("GET", f"/api/v1/namespaces/{namespace}/pods").body["items"]

    eventually(lambda: len(listed()) == count, 60)
    return listed()


def reads(replica):
    return replica.metric("gangcheck_owner_reads_total")


@contextlib.contextmanager
def beside(plane, name, namespace, change):
    with mutator(plane, name, namespace, change):
        plain = merged(without_gang(pod(namespace=namespace)), {"metadata": {"labels": None}})
        eventually(lambda: change(stored := plane.create(plain, dry=True).body) == stored)
        yield


def test_a_jobs_pods_share_one_gang_that_counts_the_sidecar(plane, replicas, namespace):
    before = list(map(reads, replicas))
    with beside(plane, "injector", namespace, auto.injected):
        job = created(plane, auto.job(parallelism=20, namespace=namespace))
        pods = pods_in(plane, namespace, 20)
        assert len(set(map(id_of, pods))) == 1
        assert all(outline(each) == {"workers": (20, WITH_SIDECAR)} for each in pods)
        assert {each["spec"]["schedulerName"] for each in pods} == {"yunikorn"}
        assert {each["metadata"]["annotations"][keys.PLACEHOLDER_ASK] for each in pods} == {
            '{"memory":24159191040,"pods":20,"vcore":12000}'
        }
        assert "tolerations" not in groups_of(pods[0])[0]
        assert plane.get(job)["spec"]["template"]["metadata"]["annotations"] == auto.AUTO
        for replica in replicas:
            again = auto.patched(fresh := pod_of(job), replica.review("/mutate", review(auto.injected(fresh))))
            assert (id_of(again), groups_of(again)) == (id_of(pods[0]), groups_of(pods[0]))
        assert list(map(reads, replicas)) == [count + 1 for count in before]

        group = groups_of(pods[0])[0]
        written = {key: pods[0]["metadata"]["annotations"][key] for key in (keys.TASK_GROUPS, keys.TASK_GROUP_NAME)}
        placeholder = auto.made_by(pods[0] | {"apiVersion": "v1", "kind": "Pod"}, auto.template(group["minResource"]))
        placeholder["metadata"]["labels"] = group["labels"] | {keys.APP_ID: id_of(pods[0])}
        placeholder["metadata"]["annotations"] = group["annotations"] | written | {keys.PLACEHOLDER: "true"}
        stored = created(plane, merged(placeholder, {"spec": {"schedulerName": "yunikorn"}}))
        assert (len(stored["spec"]["containers"]), groups_of(stored)) == (1, [group])


@pytest.mark.parametrize(("name", "unique"), [("before", False), ("before", True), ("yunikorn", False)])
def test_it_works_on_either_side_of_yunikorns_controller(plane, name, unique):
    namespace = plane.namespace(f"{name}-{int(unique)}")
    controller = partial(auto.after_yunikorn, namespace=namespace, unique=unique)
    with beside(plane, name, namespace, controller), beside(plane, "injector", namespace, auto.injected):
        created(plane, auto.job(namespace=namespace))
        pods = pods_in(plane, namespace, 3)
    (app_id,) = {each["metadata"]["labels"][key] for each in pods for key in (keys.APP_ID, "applicationId")}
    assert app_id.startswith("train-")
    assert outline(pods[0]) == {"workers": (3, WITH_SIDECAR)}


def test_each_run_of_a_cron_job_is_a_gang_of_its_own(plane, namespace):
    cron_job = created(plane, merged(auto.cron_job(namespace=namespace), {"spec": {"suspend": True}}))
    missed = {"status": {"lastScheduleTime": f"{datetime.now(UTC) - timedelta(hours=3):%FT%TZ}"}}
    for run, minutes in enumerate((20, 10), 1):
        assert plane.send("PATCH", plane.path(cron_job) + "/status", missed, "application/merge-patch+json").ok
        schedule = f"{(datetime.now(UTC) - timedelta(minutes=minutes)).minute} * * * *"
        assert plane.patch(cron_job, {"spec": {"schedule": schedule, "timeZone": "UTC"}}).ok
        assert plane.patch(cron_job, {"spec": {"suspend": False}}).ok  # apart, or it awaits the next time
        pods = pods_in(plane, namespace, 3 * run)
        assert plane.patch(cron_job, {"spec": {"suspend": True}}).ok
    runs = {(each["metadata"]["ownerReferences"][0]["uid"], id_of(each)) for each in pods}
    assert len(runs) == len({app_id for _, app_id in runs}) == 2
    assert all(outline(each) == {"workers": (3, SIZE)} for each in pods)


def test_a_stateful_set_keeps_its_id_as_it_scales(plane, namespace):
    stateful_set = created(plane, auto.stateful_set(namespace=namespace))
    assert all(outline(each) == {"workers": (3, SIZE)} for each in pods_in(plane, namespace, 3))
    assert plane.patch(stateful_set, {"spec": {"replicas": 5}}).ok
    assert len(set(map(id_of, pods_in(plane, namespace, 5)))) == 1


@pytest.mark.parametrize(("build", "counted"), [(auto.job, "ready"), (auto.stateful_set, "readyReplicas")])
def test_a_replacement_in_a_run_that_started_without_gangcheck_reserves_for_itself(plane, build, counted):
    name = f"unchecked-{counted.lower()}"
    namespace = plane.namespace(name, labels={"gangcheck.io/mode": "off"})
    owner = created(plane, build(namespace=namespace))
    pods = [each | {"apiVersion": "v1", "kind": "Pod"} for each in pods_in(plane, namespace, 3)]
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    for each in pods:
        assert plane.send("PUT", plane.path(each) + "/status", merged(each, {"status": running})).ok
    eventually(lambda: plane.get(owner)["status"].get(counted) == 3)
    stored = plane.send("GET", f"/api/v1/namespaces/{namespace}").body
    assert plane.patch(stored, {"metadata": {"labels": {"gangcheck.io/mode": None}}}).ok
    # A request may meet the old label when it is mutated and the new one when it is validated, and is then refused.
    eventually(lambda: keys.DERIVED in plane.create(pod_of(owner), dry=True).body["metadata"].get("annotations", ()))
    assert plane.send("DELETE", plane.path(pods[0])).ok

    def replacements():
        listed = plane.send("GET", f"/api/v1/namespaces/{namespace}/pods").body["items"]
        return [outline(each) for each in listed if keys.DERIVED in each["metadata"]["annotations"]]

    eventually(replacements, 60)
    assert replacements() == [{"workers": (1, SIZE)}]


def test_a_job_sets_jobs_are_one_gang_until_it_restarts(plane, namespace):
    job_set = created(plane, auto.job_set(namespace=namespace))
    for attempt in (0, 1):
        for role in ("driver", "workers"):
            created(plane, auto.child_job(job_set, role, attempt))
    pods = pods_in(plane, namespace, 6)
    runs = {(each["metadata"]["labels"]["jobset.sigs.k8s.io/restart-attempt"], id_of(each)) for each in pods}
    assert len(runs) == len({app_id for _, app_id in runs}) == 2
    assert all(outline(each) == {"driver": (1, {"cpu": "1"}), "workers": (4, SIZE)} for each in pods)


@pytest.mark.parametrize(
    ("build", "roles"), [(auto.training_job, ("Master", "Worker")), (auto.leader_worker_set, ("leader", "worker"))]
)
def test_an_operators_roles_agree_whichever_has_the_sidecar_first(plane, build, roles):
    namespace = plane.namespace(roles[0].lower())
    owner = created(plane, build(namespace=namespace))
    with beside(plane, "injector", namespace, auto.injected):
        first, second = (created(plane, pod_of(owner, role, role.lower())) for role in roles)
    assert (id_of(first), groups_of(first)) == (id_of(second), groups_of(second))
    assert outline(first)["worker"][1] == WITH_SIDECAR


def test_a_limit_ranges_defaults_for_an_earlier_injectors_sidecar_are_counted(plane, namespace):
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m", "memory": "128Mi"}}]}
    with beside(plane, "before", namespace, partial(auto.injected, container={"name": "proxy", "image": "x"})):
        plane.apply(auto.workload("v1", "LimitRange", limits, namespace=namespace, uid=""))
        job = created(plane, merged(auto.job(namespace=namespace), {"spec": {"suspend": True}}))
        eventually(lambda: outline(plane.create(pod_of(job), dry=True).body) == {"workers": (3, WITH_SIDECAR)})


def test_kubectl_debug_reserves_no_second_gang(plane, namespace):
    created(plane, auto.job(namespace=namespace))
    name = pods_in(plane, namespace, 3)[0]["metadata"]["name"]
    plane.kubectl("debug", "-n", namespace, name, "--copy-to=copy", "--image=x", "--keep-annotations")
    assert outline(pods_in(plane, namespace, 4)[0]) == {"workers": (1, SIZE)}


def test_a_job_over_its_queue_fails_at_kubectl(plane, namespace):
    metadata = {"name": "yunikorn-configs", "namespace": plane.namespace("yunikorn")}
    data = {"queues.yaml": json.dumps(queues(resources={"max": {"vcore": 4}}))}
    plane.apply(settings := {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    apply = partial(plane.kubectl, "apply", "--dry-run=server", "-f", "-", check=False)
    eventually(lambda: "queue-rejects-gang" in apply(objects=[auto.job(None, 9, namespace=namespace, uid="")]).stderr)
    assert apply(objects=[auto.job(None, 8, namespace=namespace, uid="")]).stderr == ""
    plane.delete(settings)


def test_a_deployment_and_a_bare_pod_are_denied(plane, namespace):
    deployment = merged(auto.stateful_set(namespace=namespace, uid=""), {"spec": {"podManagementPolicy": None}})
    bare = annotated(without_gang(pod(namespace=namespace)), auto.AUTO)
    for obj in (deployment | {"kind": "Deployment"}, bare):
        assert "underivable-gang: no gang can be derived" in plane.create(obj).message


def test_the_rights_are_to_get_those_kinds_alone(plane):
    def may(verb, resource):
        account = "--as=system:serviceaccount:gangcheck:gangcheck"
        return plane.kubectl("auth", "can-i", verb, resource, account, "-n", "a", check=False).stdout.startswith("yes")

    assert all(may("get", f"{kind.plural}.{kind.group}") for kind in OWNER_KINDS)
    assert not any(may("get", each) for each in ("pods", "deployments.apps", "cronjobs.batch", "jobs.batch.volcano.sh"))
    assert not any(may(verb, "jobs.batch") for verb in ("list", "watch", "patch"))


def test_without_the_right_pods_are_denied_until_it_is_back(plane, installation, replicas, namespace):
    role = of_kind(installation.objects, "ClusterRole")
    assert plane.patch(role, {"rules": [rule for rule in role["rules"] if rule["verbs"] != ["get"]]}).ok
    gone = pod_of(auto.job(name="gone", namespace=namespace))
    eventually(lambda: "is forbidden" in plane.create(gone, dry=True).message)
    created(plane, auto.job(namespace=namespace))
    eventually(lambda: "the pod asks for a gang and has none" in plane.kubectl("get", "events", "-n", namespace).stdout)
    pods_in(plane, namespace, 0)
    assert plane.patch(role, {"rules": role["rules"]}).ok
    assert all(outline(each) == {"workers": (3, SIZE)} for each in pods_in(plane, namespace, 3))
    assert "its Job 'gone' was not found" in plane.create(gone).message


def test_a_job_that_outlives_its_job_set_gets_pods_in_the_same_run(plane, namespace):
    job_set = created(plane, auto.job_set(namespace=namespace))
    child = created(plane, auto.child_job(job_set, "workers"))
    before = pods_in(plane, namespace, 2)
    # As the garbage collector does for --cascade=orphan.
    assert plane.patch(child, {"metadata": {"ownerReferences": None}}).ok
    assert plane.send("DELETE", plane.path(job_set)).ok

    def next_pod():
        reply = plane.create(pod_of(child), dry=True)
        assert reply.ok, reply.message
        return reply.body

    time.sleep(2.5)  # the JobSet had no pods by its status, so it is read again after this pause
    assert (list(outline(next_pod())), id_of(next_pod())) == (["workers"], id_of(before[0]))


def test_an_owner_of_the_same_name_is_not_the_owner(plane, namespace):
    created(plane, auto.job(parallelism=0, namespace=namespace))
    assert "another has taken the name" in plane.create(pod_of(auto.job(namespace=namespace))).message
    odd = pod_of(auto.job(name="../../secrets/a", namespace=namespace))
    assert "cannot exist under that name" in plane.create(odd).message


def test_in_warn_mode_a_pod_with_no_gang_is_admitted_with_a_warning(plane):
    namespace = plane.namespace("warned", labels={"gangcheck.io/mode": "warn"})
    reply = plane.create(pod_of(auto.job(namespace=namespace)))
    assert reply.ok
    assert "would be denied: underivable-gang" in reply.warnings[0]


def test_a_pod_is_denied_when_only_mutation_fails_and_in_an_outage(plane, installation, replicas, namespace):
    job = created(plane, merged(auto.job(namespace=namespace), {"spec": {"suspend": True}}))
    assert outline(plane.create(pod_of(job), dry=True).body) == {"workers": (3, SIZE)}
    mutating = of_kind(installation.objects, "MutatingWebhookConfiguration")
    astray = {"webhooks": [{"name": "ask.gangcheck.io", "clientConfig": {"service": {"path": "/nowhere"}}}]}
    assert plane.send("PATCH", plane.path(mutating), astray, "application/strategic-merge-patch+json").ok
    eventually(lambda: "mutation did not give it one" in plane.create(pod_of(job), dry=True).message)
    for replica in replicas:
        replica.kill()
    assert "failed calling webhook" in plane.create(pod_of(job)).message
