"""Defaults, overhead, quotas and the mirror, held to what the API server really does."""

import random

import pytest

from tests.e2e.test_placeholders import placeholder
from tests.support.objects import GROUP, job, merged, pod
from tests.support.tools import eventually
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.k8s.pods import pod_limit, pod_request
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.kinds.registry import extract
from webhook.core.model.admitted import admitted_limit
from webhook.core.model.context import LIMIT_RANGES, QUOTAS, RUNTIME_CLASSES, Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn.anti_affinity import mirror

pytestmark = pytest.mark.e2e


def core_object(kind, namespace, **spec):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "x", "namespace": namespace}, "spec": spec}


def pod_of(workload, name="p"):
    metadata = {"name": name, "namespace": workload["metadata"]["namespace"]}
    return merged(workload["spec"]["template"], {"apiVersion": "v1", "kind": "Pod", "metadata": metadata})


def test_a_template_is_sized_as_its_pod_is_admitted(plane):
    draw, grown = random.Random(3), 0
    kata = {
        "apiVersion": "node.k8s.io/v1",
        "kind": "RuntimeClass",
        "metadata": {"name": "kata"},
        "handler": "kata",
        "overhead": {"podFixed": {"cpu": "250m", "memory": "64Mi"}},
    }
    plane.apply(kata)

    def some(**fields):
        return {name: value for name, value in fields.items() if draw.random() < 0.5}

    def container(name, **more):
        resources = {"requests": some(cpu="300m", memory="300Mi"), "limits": some(cpu="900m", memory="900Mi")}
        return {"name": name, "image": "x", "resources": resources, **more}

    for number in range(12):
        namespace = plane.namespace(f"defaults-{number}")
        fields = {"min": 100, "defaultRequest": 200, "default": 1000, "max": 2000}
        item = {"type": "Container"} | {key: some(cpu=f"{n}m", memory=f"{n}Mi") for key, n in fields.items()}
        limit_range = core_object("LimitRange", namespace, limits=[item])
        plane.apply(limit_range)
        context = Context(
            limit_ranges={namespace: {"x": LIMIT_RANGES.facts(limit_range)}},
            runtime_classes={"kata": RUNTIME_CLASSES.facts(kata)},
        )
        for _ in range(10):
            inits = [container(name, **some(restartPolicy="Always")) for name in ("i", "j")]
            spec = {"containers": [container("a"), container("b")]} | some(
                initContainers=inits, runtimeClassName="kata"
            )
            workload = merged(job(namespace=namespace), {"spec": {"template": {"spec": spec}}})
            [pod_set] = extract(workload, Provenance(final=True), context).pod_sets
            reply = plane.create(pod_of(workload), dry=True)
            assert reply.ok, reply.message
            assert pod_set.request == pod_request(reply.body["spec"]), (item, spec)
            assert admitted_limit(pod_set, context) == pod_limit(reply.body["spec"], {}), (item, spec)
            grown += pod_set.request != pod_request(spec)
    assert grown > 60


@pytest.mark.parametrize(
    ("hard", "size"),
    [
        *(
            ({key: most}, GROUP["minResource"])
            for key in ("cpu", "limits.cpu")
            for most in ("1500m", "2999m", "3", "4500m")
        ),
        *(({"pods": most}, GROUP["minResource"]) for most in ("5", "6")),
        *(({key: "1Ti"}, {"cpu": "500m"}) for key in ("memory", "limits.memory", "limits.ephemeral-storage")),
    ],
)
def test_a_quota_is_exceeded_exactly_when_a_placeholder_is_refused(plane, request, hard, size):
    namespace = plane.namespace(f"quota-{request.node.callspec.indices['hard']}")
    assert_quota_agrees(plane, namespace, {"hard": hard}, GROUP | {"minResource": size}, {})


def by_class(operator, *values):
    return {
        "scopeSelector": {
            "matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": list(values)}]
        }
    }


@pytest.mark.parametrize("most", ["2", "3"])
@pytest.mark.parametrize(
    "scope",
    [
        *({"scopes": [name]} for name in ("Terminating", "NotTerminating", "BestEffort", "NotBestEffort")),
        *({"scopes": [name]} for name in ("PriorityClass", "CrossNamespacePodAffinity")),
        *(by_class(operator, name) for operator in ("In", "NotIn") for name in ("urgent", "other")),
        by_class("DoesNotExist"),
        by_class("In", "urgent") | {"scopes": ["Terminating"]},
    ],
)
def test_so_is_a_quota_with_scopes(plane, request, scope, most):
    namespace = plane.namespace(f"scoped-{request.node.callspec.indices['scope']}-{most}")
    plane.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 9}
    )
    fields = {"priorityClassName": "urgent", "activeDeadlineSeconds": 60}
    eventually(lambda: plane.create(merged(pod(namespace=namespace), {"spec": fields}), dry=True).ok)
    assert_quota_agrees(plane, namespace, {"hard": {"pods": most}} | scope, GROUP, fields)


def enforce(plane, quota):
    """Admission hears of quotas late but in order, so it knows this one once a later one refuses a probe."""
    probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": quota["metadata"]}
    # It remembers finding none, and so does not read ahead of its watch.
    assert plane.create(probe, dry=True).ok
    later = merged(quota, {"metadata": {"name": "later"}}) | {"spec": {"hard": {"configmaps": "0"}}}
    for each in (quota, later):
        plane.apply(each)
        # No quota controller runs here, and the API server goes by the status.
        status = {"status": {"hard": each["spec"]["hard"], "used": dict.fromkeys(each["spec"]["hard"], "0")}}
        assert plane.send("PATCH", f"{plane.path(each)}/status", status, "application/merge-patch+json").ok
    eventually(lambda: "exceeded quota: later" in plane.create(probe, dry=True).message)


def assert_quota_agrees(plane, namespace, spec, group, pod_fields):
    quota = core_object("ResourceQuota", namespace, **spec)
    enforce(plane, quota)
    workload = merged(job([group], namespace=namespace), {"spec": {"template": {"spec": pod_fields}}})
    inherited = {"priorityClassName": pod_fields.get("priorityClassName")}
    workload["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"cpu": "1", "memory": "1Gi"}
    pods = [pod_of(workload, f"real-{n}") for n in range(3)]
    pods += [
        merged(placeholder(group, namespace), {"metadata": {"name": f"tg-{n}"}, "spec": inherited}) for n in range(3)
    ]
    refusals = [reply.message for reply in map(plane.create, pods) if not reply.ok]
    assert all("quota" in message for message in refusals)
    context = Context(quotas={namespace: {"x": QUOTAS.facts(quota)}})
    report = engine.check([extract(workload, Provenance(final=True), context)], context, DEFAULT_POLICY)
    assert ("exceeds-quota" in {finding.rule for finding in report.findings}) == bool(refusals)


def test_the_api_server_takes_a_mirrored_placeholder(plane, namespace):
    term = {"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": "a"}}, "matchLabelKeys": ["job-name"]}
    container = {"name": "a", "image": "x", "ports": [{"containerPort": 80, "hostPort": 80}]}
    spec = {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}, "containers": [container]}
    workload = merged(job(), {"spec": {"template": {"metadata": {"labels": {"app": "a"}}, "spec": spec}}})
    fields = mirror(extract(workload, Provenance(final=True), Context()).pod_sets[0])
    assert len(fields["labels"]) == len(fields["affinity"]["podAntiAffinity"][REQUIRED]) == 2
    assert plane.create(placeholder(GROUP | fields, namespace), dry=True).ok
