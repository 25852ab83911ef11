"""The chart's matchConditions on a real API server: what reaches gangcheck, and what an outage refuses."""

import json
import random
import re
from collections import Counter

import pytest

from tests.support.automatic import after_yunikorn
from tests.support.mutator import mutator
from tests.support.objects import (
    GROUP,
    annotated,
    deployment,
    job,
    merged,
    pod,
    pod_group,
    sized,
    volcano_deployment,
    without_gang,
)
from tests.support.plain_objects import CUSTOM, SERVED, nested, overlaid, plain_object
from tests.support.tools import eventually, paused
from webhook.chart.cel import MOST_ENTRIES
from webhook.core.base.patterns import EACH_ITEM, EACH_VALUE
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import CLUSTER_RUNTIMES
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e

BAD = json.dumps([GROUP | {"minMember": -1}])
NEAR_MISS = "yunikorn.apache.org/taskGroups"


def with_annotation_everywhere(kind, namespace, key):
    base = plain_object(kind, namespace)
    for pattern in kind.templates:
        yield overlaid(base, nested(pattern, {"annotations": {key: BAD}}))
    for pattern in kind.settings:
        for prefix in kind.setting_prefixes:
            yield overlaid(base, nested(pattern, {prefix + key: BAD}))


def owned(obj, kind, api_version="v1", **more):
    owner = {"apiVersion": api_version, "kind": kind, "name": "owner", "uid": "1", **more}
    return merged(obj, {"metadata": {"ownerReferences": [owner]}})


def placeholder(**options):
    return merged(annotated(pod(**options), {keys.PLACEHOLDER: "true"}), {"metadata": {"labels": {keys.APP_ID: "a"}}})


def calls(replica):
    return replica.metric("gangcheck_decisions_total")


def condition_errors(plane):
    metrics = plane.kubectl("get", "--raw", "/metrics").stdout
    assert "match_condition_exclusions_total" in metrics
    return re.findall(r"(?m)^apiserver_admission_match_condition_evaluation_errors_total.*", metrics)


@pytest.fixture(scope="module", autouse=True)
def _crds(plane, replica):
    plane.install_crds()


def ignored_keys(namespace):
    lone = without_gang(pod(namespace=namespace))
    plain = annotated(volcano_deployment(1, 1, None, namespace=namespace), {volcano_keys.GROUP_MIN_MEMBER: None})
    queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "typo"}}
    return [
        ("unknown-key", annotated(lone, {"scheduling.volcano.sh/group-name": "g"})),
        ("unknown-key", merged(lone, {"metadata": {"labels": {"pod-group.scheduling.sigs.k8s.io/name": "g"}}})),
        ("misplaced-annotation", merged(lone, {"metadata": {"labels": {volcano_keys.GROUP_NAME: "g"}}})),
        ("misplaced-annotation", annotated(plain, {volcano_keys.QUEUE_NAME: "q"})),
        ("unknown-key", queue | {"spec": {"capability": {"cpus": "2"}}}),
    ]


class TestWhileItAnswers:
    @pytest.mark.parametrize("mode", ["enforce", "warn"])
    def test_a_bad_gang_of_every_kind_is_heard_at_every_template(self, plane, mode):
        namespace = plane.namespace(mode, labels={"gangcheck.io/mode": mode})
        for kind in SERVED:
            objects = list(with_annotation_everywhere(kind, namespace, keys.TASK_GROUPS))
            if not kind.templates:
                minimum = {"minMember": -1, "schedulingPolicy": {"gang": {"minCount": -1}}}
                objects = [plain_object(kind, namespace) | {"spec": minimum}]
            for obj in objects:
                reply = plane.create(obj, dry=True)
                # An object of no namespace meets the default mode.
                assert reply.ok == (mode == "warn" and kind.name != CLUSTER_RUNTIMES.kind), obj
                assert "negative-amount" in reply.message + str(reply.warnings), (obj, reply.message)

    def test_so_is_a_near_miss(self, plane, namespace):
        for kind in SERVED:
            for obj in with_annotation_everywhere(kind, namespace, NEAR_MISS):
                assert "unknown-key" in str(plane.create(obj, dry=True).warnings), obj

    def test_what_has_no_gang_is_not_sent_and_a_gang_is_sent_once(self, plane, replica, namespace):
        before = calls(replica)
        for kind in [kind for kind in SERVED if not kind.is_custom]:
            assert plane.create(annotated(plain_object(kind, namespace), {"a.io/note": "b"}), dry=True).ok
        assert calls(replica) == before
        assert plane.create(job(namespace=namespace), dry=True).ok
        assert plane.create(owned(job(namespace=namespace), "CronJob", "batch/v1"), dry=True).ok
        assert calls(replica) == before + 2

    @pytest.mark.parametrize("mode", ["enforce", "warn"])
    def test_a_custom_resource_is_sent_once_and_passes_in_silence_without_a_gang(self, plane, replica, mode):
        namespace = plane.namespace(mode, labels={"gangcheck.io/mode": mode})
        for kind in CUSTOM:
            before = calls(replica)
            reply = plane.create(plain_object(kind, namespace), dry=True)
            assert kind.is_gang or (reply.ok and not reply.warnings), (kind.name, reply.message, reply.warnings)
            gangs = list(with_annotation_everywhere(kind, namespace, keys.TASK_GROUPS))
            for obj in gangs:
                plane.create(obj, dry=True)
            assert calls(replica) == before + 1 + len(gangs), kind.name

    def test_a_change_of_status_or_finalizers_alone_is_not_sent(self, plane, replica, namespace):
        for obj in (pod_group(namespace=namespace), plain_object(KINDS["jobset.x-k8s.io", "JobSet"], namespace)):
            assert plane.create(obj).ok
            before = calls(replica)
            assert plane.patch(obj, {"status": {"phase": "Inqueue"}, "metadata": {"finalizers": ["a.io/b"]}}).ok
            assert calls(replica) == before

    def test_a_placeholder_is_patched_and_checked_once(self, plane, replica, namespace):
        before = calls(replica)
        created = plane.create(placeholder(namespace=namespace), dry=True)
        assert keys.PLACEHOLDER_ASK in created.body["metadata"]["annotations"]
        assert calls(replica) == before + 2

    def test_keys_that_do_nothing_are_heard_but_a_controllers_pods_are_not_sent(self, plane, replica, namespace):
        for rule, obj in ignored_keys(namespace):
            assert rule in str(plane.create(obj, dry=True).warnings), obj
        before = calls(replica)
        member = annotated(
            without_gang(pod(namespace=namespace)), {volcano_keys.GROUP_NAME: "g", volcano_keys.QUEUE_NAME: "q"}
        )
        assert plane.create(owned(member, "Job", "batch/v1"), dry=True).ok
        assert calls(replica) == before

    def test_what_fails_open_is_still_denied(self, plane, namespace):
        crowded = plain_object(KINDS["jobset.x-k8s.io", "JobSet"], namespace, MOST_ENTRIES + 1)
        crowded["spec"]["replicatedJobs"][-1] = {"template": {"spec": job(minMember=-1)["spec"]}}
        for obj in (
            placeholder(namespace=namespace, minMember=-1),
            annotated(pod(namespace=namespace, minMember=-1), {keys.PLACEHOLDER: "true"}),
            owned(pod(namespace=namespace, minMember=-1), "Job", "batch/v1"),
            owned(merged(pod_group(namespace=namespace), {"spec": {"minMember": -1}}), "Pod"),
            crowded,
        ):
            assert "negative-amount" in plane.create(obj, dry=True).message, obj["kind"]

    def test_an_update_is_checked_whatever_it_changes(self, plane, replica, namespace):
        eventually(
            lambda: replica.metric("gangcheck_cluster_data", source="volcano_queues", gangcheck_cluster_data="usable")
        )
        queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue"}
        for name, cpu in (("small", "1"), ("large", "8")):
            plane.apply(queue | {"metadata": {"name": name}, "spec": {"capability": {"cpu": cpu}}})
        gang = volcano_deployment(4, 4, "large", namespace=namespace)
        plane.apply(gang)
        eventually(lambda: not plane.patch(gang, sized({}, cpu="3"), dry=True).ok)
        for patch, rule in (
            (sized({}, cpu="3"), "queue-rejects-gang"),
            ({"spec": {"template": annotated({}, {volcano_keys.QUEUE_NAME: "small"})}}, "queue-rejects-gang"),
            ({"spec": {"replicas": 3}}, "unreachable-minimum"),
        ):
            assert rule in plane.patch(gang, patch).message
        plane.kubectl("scale", "deployment/web", "--replicas=3", "-n", namespace)
        assert all(plane.patch(gang, {"spec": {"replicas": count}}).ok for count in (2, 0))


def unanswered_calls(plane):
    metrics = plane.kubectl("get", "--raw", "/metrics").stdout
    found = re.findall(r'(?m)^apiserver_admission_webhook_fail_open_count.name="(.*?)".* (\d+)$', metrics)
    return Counter({name: int(count) for name, count in found})


@pytest.mark.parametrize("mode", ["enforce", "warn"])
def test_a_placeholder_waits_two_seconds_for_a_replica_that_hangs(plane, installation, replica, mode):
    namespace = plane.namespace(f"hung-{mode}", labels={"gangcheck.io/mode": mode})
    timeouts = {
        hook["name"]: hook["timeoutSeconds"] for each in installation.configurations for hook in each["webhooks"]
    }
    obj = owned(placeholder(namespace=namespace), "Pod")
    # A later webhook's change, such as YuniKorn's own, makes the API server call again those that ask for it.
    with mutator(plane, "later", namespace, lambda pod: annotated(pod, {"a.io/seen": "yes"})):
        eventually(lambda: "a.io/seen" in plane.create(obj, dry=True).body["metadata"]["annotations"])
        before = unanswered_calls(plane)
        with paused(-replica.process.pid):
            assert plane.create(obj, dry=True).ok
    assert sum(timeouts[name] * count for name, count in (unanswered_calls(plane) - before).items()) == 2
    installation.await_ready(replica)


def drawn_value(draw, pattern):
    """Along the pattern, with a wrong type somewhere, and sizes around the bounds."""
    if draw.random() < 0.08:
        return draw.choice([None, 1, 1.5, True, "text", "too many", [], ["a"], [[]], [None], [{}], {}, {"a": []}])
    if not pattern:
        count, length = draw.choice([(0, 1), (3, 20), (20, 40), (90, 150), (300, 150), (2, 5000)])
        return {f"{n}.".ljust(length, "a"): "" for n in range(count)}
    if pattern[0] not in (EACH_ITEM, EACH_VALUE):
        return {pattern[0]: drawn_value(draw, pattern[1:])}
    inner = drawn_value(draw, pattern[1:])
    most = 200_000 // (len(json.dumps(inner)) + 20)
    return nested(pattern[:1], inner, min(draw.choice([1, 2, 30, MOST_ENTRIES, MOST_ENTRIES + 1, 5000]), most))


class TestInAnOutage:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def admitted(cls, plane, replica):
        namespace = plane.namespace("outage")
        task = {"name": "a", "replicas": 4}
        worker = {"replicas": 2, "template": job()["spec"]["template"]}
        roles = {"Master": worker, "Worker": merged(worker, {"template": annotated({}, {keys.TASK_GROUPS: "[]"})})}
        objects = {
            "pod": pod(name="old", namespace=namespace),
            "deployment": deployment(namespace=namespace),
            "volcano deployment": volcano_deployment(2, 4, name="volcano", namespace=namespace),
            "pod group": pod_group("old", namespace, cpu="0.5"),
            "volcano job": plain_object(KINDS["batch.volcano.sh", "Job"], namespace) | {"spec": {"tasks": [task]}},
            "training job": plain_object(KINDS["kubeflow.org", "TFJob"], namespace)
            | {"spec": {"tfReplicaSpecs": roles}},
        }
        plane.apply(*(merged(each, {"metadata": {"finalizers": ["example.com/keep"]}}) for each in objects.values()))
        replica.kill()
        return objects

    def test_a_new_gang_of_every_kind_is_refused(self, plane, namespace):
        objects = [obj for kind in SERVED for obj in with_annotation_everywhere(kind, namespace, keys.TASK_GROUPS)]
        for kind in SERVED:
            base = plain_object(kind, namespace)
            objects += [
                overlaid(base, nested(opt_in.holder, {opt_in.key: opt_in.value or base.get(opt_in.key, "true")}))
                for opt_in in kind.opt_in_fields
                if not opt_in.is_hint
            ]
        for obj in objects:
            assert "failed calling webhook" in plane.create(obj, dry=True).message, obj

    def test_admitted_work_goes_on(self, plane, namespace):
        executor = annotated(pod(namespace=namespace), {keys.TASK_GROUPS: None})
        for obj in (
            placeholder(namespace=namespace),
            executor,
            owned(pod(namespace=namespace), "Job", "batch/v1"),
            owned(pod(namespace=namespace), "SparkApplication", "sparkoperator.k8s.io/v1beta2"),
            owned(job(namespace=namespace), "CronJob", "batch/v1"),
            owned(deployment(namespace=namespace) | {"kind": "ReplicaSet"}, "Deployment", "apps/v1"),
            owned(pod_group(namespace=namespace, cpu="1"), "Pod"),
            owned(pod_group(namespace=namespace, cpu=1), "Workflow", "argoproj.io/v1alpha1", controller=True),
        ):
            assert plane.create(obj, dry=True).ok, obj

    def test_what_could_only_get_a_warning_goes_on(self, plane, namespace):
        for _, obj in ignored_keys(namespace):
            assert plane.create(obj, dry=True).ok, obj

    def test_a_pod_that_asked_for_a_gang_passes_only_with_one(self, plane):
        for namespace in map(plane.namespace, ("asking", "n" * 63)):
            whole = annotated(owned(pod(namespace=namespace), "Job", "batch/v1"), {keys.GANG: keys.AUTO})
            whole = merged(whole, {"spec": {"schedulerName": "yunikorn"}})
            no_id = merged(whole, {"metadata": {"labels": None}})
            for obj in (
                annotated(whole, {keys.TASK_GROUPS: None}),
                annotated(whole, {keys.TASK_GROUPS: "", keys.PLACEHOLDER: "true"}),
                annotated(whole, {keys.DERIVED: "sized"}),
                merged(whole, {"spec": {"schedulerName": None}}),
                no_id,
                *(after_yunikorn(no_id, namespace, unique) for unique in (False, True)),
            ):
                assert "failed calling webhook" in plane.create(obj, dry=True).message, obj
            assert plane.create(whole, dry=True).ok
            assert plane.create(annotated(no_id, {keys.APP_ID: "yunikorn-demo"}), dry=True).ok
        warned = plane.namespace("asking-warned", labels={"gangcheck.io/mode": "warn"})
        assert plane.create(merged(no_id, {"metadata": {"namespace": warned}}), dry=True).ok

    def test_what_was_never_checked_or_would_crash_volcano_does_not(self, plane, namespace):
        for obj in (
            owned(pod(namespace=namespace), "Workflow", "argoproj.io/v1alpha1", controller=True),
            owned(pod_group(namespace=namespace), "ConfigMap"),
            *(owned(pod_group(namespace=namespace, cpu=amount), "Pod") for amount in ("-1", -1, -0.5)),
        ):
            assert "failed calling webhook" in plane.create(obj, dry=True).message, obj

    def test_the_scheduler_can_start_a_pod_group_whose_amounts_it_respells(self, plane, admitted):
        def written(cpu, phase):
            patch = {"spec": {"minResources": {"cpu": cpu}}, "status": {"phase": phase}}
            return plane.patch(admitted["pod group"], patch)

        assert written("500m", "Inqueue").ok
        assert "failed calling webhook" in written("-1", "Running").message

    def test_scaling_and_finalizers_work_but_a_new_declaration_waits(self, plane, admitted):
        for name, patch in (
            ("deployment", {"spec": {"replicas": 1}}),
            ("volcano deployment", {"spec": {"replicas": 2}}),
            ("volcano job", {"spec": {"tasks": [{"name": "a", "replicas": 2}]}}),
            *(("training job", {"spec": {"tfReplicaSpecs": {"Worker": {"replicas": n}}}}) for n in range(20)),
            *((name, {"metadata": {"finalizers": None}}) for name in admitted),
        ):
            assert plane.patch(admitted[name], patch).ok, name
        redeclared = annotated({}, {keys.TASK_GROUPS: BAD})
        for name, patch in (
            ("pod", redeclared),
            ("deployment", {"spec": {"template": redeclared}}),
            ("volcano deployment", annotated({}, {volcano_keys.GROUP_MIN_MEMBER: "3"})),
            ("pod group", {"spec": {"minMember": 3}}),
            ("training job", {"spec": {"tfReplicaSpecs": {"Worker": {"template": redeclared}}}}),
        ):
            assert "failed calling webhook" in plane.patch(admitted[name], patch).message, name

    def test_a_pod_with_no_gang_passes_whatever_its_keys(self, plane, namespace):
        for count in (1, 25, 45, 50, 100, 110, 200, 400, 1000, 3000):
            for length in (3, 86, 190, 253):
                names = {
                    f"{'a' * 60}.{'b' * 20}.{'c' * 60}.{'d' * 60}.{'e' * 60}"[:length].strip(".") + f"/{n:x<63}": ""
                    for n in range(count)
                }
                metadata = {"labels": names, "annotations": dict(list(names.items())[:800])}
                reply = plane.create(merged(without_gang(pod(namespace=namespace)), {"metadata": metadata}), dry=True)
                assert reply.ok, (count, length, reply.message[:300])
        assert condition_errors(plane) == []

    def test_no_shape_or_size_makes_a_condition_fail(self, plane, namespace):
        draw = random.Random(1)
        for number in range(150):
            kind = draw.choice(CUSTOM)
            patterns = [
                (*each, field)
                for each in (*kind.templates, *kind.outer_metadata)
                for field in ("annotations", "labels")
            ]
            patterns += [*kind.settings, kind.fatal_amounts or ("spec",)]
            old, new = (
                {"spec": overlaid(*(drawn_value(draw, draw.choice(patterns)[1:]) for _ in range(2)))} for _ in range(2)
            )
            obj = merged(plain_object(kind, namespace), {"metadata": {"name": f"o{number}"}})
            obj = owned(obj, "Pod") if kind.is_gang else obj
            created = plane.create(obj | old)
            replies = [created, plane.patch(obj, new)] if created.ok else [created]
            for reply in replies:
                is_gang = kind.is_gang and "failed calling webhook" in reply.message
                assert reply.ok or is_gang, (kind.name, reply.message[:300])
        assert condition_errors(plane) == []

    def test_nor_does_the_largest_gang_that_is_looked_through(self, plane, namespace):
        for kind in [kind for kind in CUSTOM if any({EACH_ITEM, EACH_VALUE} & set(each) for each in kind.templates)]:
            versions = []
            for number in range(2):
                obj = owned(plain_object(kind, namespace, MOST_ENTRIES), "Pod")
                for pattern in (*kind.templates, *kind.outer_metadata):
                    declared = {"annotations": dict.fromkeys((keys.TASK_GROUPS, *keys.ASK_ANNOTATIONS), "[]")}
                    obj = overlaid(obj, nested(pattern, declared | {"labels": {"a": str(number)}}, MOST_ENTRIES))
                versions.append(obj)
            assert plane.create(versions[0]).ok
            assert plane.patch(*versions).ok
        assert condition_errors(plane) == []
