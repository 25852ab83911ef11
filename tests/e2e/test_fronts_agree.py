"""The same situations through lint, the webhook, audit and why, which must name the same rules."""

import json
import re

import pytest

from tests.e2e.test_watches import CONFIG_MAP, await_state, await_verdict, configure
from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import GROUP, annotated, job, merged, pod, sized, without_gang
from tests.support.stuck import why
from tests.support.tools import eventually
from webhook.core.rules.registry import RULES
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e

ROLES = [GROUP, GROUP | {"name": "servers", "minMember": 1}]
SPARK = [GROUP | {"name": "driver", "minMember": 1}, GROUP]
QUEUE_CORES = 2


def with_template(workload, patch):
    return merged(workload, {"spec": {"template": patch}})


def in_group(name):
    return annotated({}, {keys.TASK_GROUP_NAME: name})


def driver(name):
    return merged(merged(pod(SPARK, name), in_group("driver")), {"metadata": {"labels": {"spark-role": "driver"}}})


def plain_job(annotations, scheduler):
    workload = job(app=None)
    template = annotated(without_gang(workload["spec"]["template"]), annotations)
    workload["spec"]["template"] = merged(template, {"spec": {"schedulerName": scheduler}})
    return workload


def volcano_gang(minimum):
    metadata, spec = {"name": "g", "namespace": "ml"}, {"minMember": minimum}
    group = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup", "metadata": metadata, "spec": spec}
    return [group, plain_job({"scheduling.k8s.io/group-name": "g"}, "volcano")]


# The objects, in the order in which they are created, and the rules that they break.
SITUATIONS = {
    "one-role": ([job()], set()),
    "several-roles": ([job(ROLES), with_template(job(ROLES, "servers", parallelism=1), in_group("servers"))], set()),
    "bare-pods": ([pod(name=name) for name in "abc"], set()),
    "pod-outgrows-its-group": ([sized(job(), cpu="2", memory="1Gi")], {"pod-exceeds-placeholder"}),
    "unknown-group": ([with_template(job(), in_group("other"))], {"unknown-task-group"}),
    "over-its-queue": ([job(parallelism=5, minMember=5)], {"queue-rejects-gang"}),
    "unreadable-groups": ([job("[{")], {"invalid-task-groups"}),
    "negative-minimum": ([job(minMember=-1)], {"negative-amount"}),
    "id-reused": ([job(name="first"), job(name="second")], {"reused-app-id"}),
    "id-reused-across-namespaces": ([job(), job(namespace="other")], {"reused-app-id"}),
    "pods-across-namespaces": ([pod(minMember=1), pod(minMember=1, namespace="other")], {"reused-app-id"}),
    "ids-of-their-own": ([job(), job(namespace="other", app="app-2")], set()),
    "second-driver": ([driver("first"), driver("second")], {"reused-app-id"}),
    "conflicting-declarations": ([pod(name="a"), pod(name="b", minMember=2)], {"conflicting-declarations"}),
    "no-id": ([job(app=None)], {"missing-app-id"}),
    "unique-ids": ([pod(name=name, minMember=1, app="app-1-uniqueautogen") for name in "ab"], set()),
    "automatic": ([plain_job({keys.GANG: keys.AUTO}, "yunikorn")], set()),
    "volcano": (volcano_gang(3), set()),
    "volcano-negative-minimum": (volcano_gang(-1), {"negative-amount"}),
}


@pytest.fixture(scope="module", autouse=True)
def cluster(plane, installation):
    plane.install_crds()
    plane.start_job_controller()
    queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "default"}}
    plane.apply(queue | {"status": {"state": "Open"}})
    configure(plane, QUEUE_CORES)
    replica = installation.replica()
    installation.await_ready(replica)
    await_state(replica, "pods", "usable")


def of_situation(name):
    """Each has namespaces and application ids of its own."""
    text = json.dumps(SITUATIONS[name][0]).replace('"app-', f'"{name}-')
    return json.loads(re.sub(r'"namespace": "(\w+)"', rf'"namespace": "\1-{name}"', text))


def rules_in(messages):
    return {rule for message in messages for rule in RULES if f"{rule}: " in message}


def submit(plane, obj):
    """Returns the webhook's warnings, once the object's pods exist and the webhook has seen them."""
    metadata = obj["metadata"]
    reply = eventually(lambda: (reply := plane.create(obj)).ok and reply)
    if obj["kind"] == "Job":
        listed = f"/api/v1/namespaces/{metadata['namespace']}/pods?labelSelector=job-name%3D{metadata['name']}"
        eventually(lambda: len(plane.send("GET", listed).body["items"]) == obj["spec"]["parallelism"])
    # The webhook sees pods in order, so it has seen these once it knows of a later one.
    marker = pod(name=reply.body["metadata"]["uid"], namespace="probe", app=reply.body["metadata"]["uid"])
    plane.apply(marker)
    await_verdict(plane, merged(marker, {"metadata": {"namespace": "default"}}), "is taken")
    return reply.warnings


@pytest.mark.parametrize("name", SITUATIONS)
def test_every_front_names_the_same_rules(plane, tmp_path, name):
    objects, connection = of_situation(name), ("--kubeconfig", plane.kubeconfig)
    namespaces = {obj["metadata"]["namespace"] for obj in objects}
    for namespace in namespaces:
        plane.namespace(namespace, labels={"gangcheck.io/mode": "warn"})
    queues = save(tmp_path / "queues.yaml", plane.get(CONFIG_MAP))
    named = {"lint": set(rules_of(lint(save(tmp_path / "gang.yaml", *objects), "--queues", queues)))}
    named["webhook"] = rules_in(warning for obj in objects for warning in submit(plane, obj))

    findings = json.loads(cli("audit", "-A", "--format=json", *connection).out)["findings"]
    named["audit"] = {each["rule"] for each in findings if each["file"].partition("/")[0] in namespaces}

    gangs = [gang for gang in why("-A", *connection) if gang["namespace"] in namespaces]
    assert {gang["namespace"] for gang in gangs} == namespaces
    named["why"] = rules_in(message for gang in gangs for message in (f"{gang['cause']}: ", *gang["notes"]))
    assert named == dict.fromkeys(named, SITUATIONS[name][1])
