"""invalid-placeholder and exceeds-limit-range, held to what the API server really refuses."""

import json
import random

import pytest

from tests.support.fronts import admit, findings_in
from tests.support.objects import GROUP, conformance, pod
from webhook.admission.reviewer import Reviewer
from webhook.core.k8s.podvalidation import PREFERRED, REQUIRED
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn import keys

pytestmark = pytest.mark.e2e


def placeholder(group, namespace, app="app-1"):
    """The pod that YuniKorn would create."""
    metadata = {
        "name": f"tg-{app[:28]}-{group['name'][:20]}-0123456789",
        "namespace": namespace,
        "labels": (group.get("labels") or {}) | {keys.APP_ID: app},
        "annotations": group.get("annotations"),
    }
    resources = {"requests": group["minResource"], "limits": group["minResource"]}
    placement = {
        field: group.get(field) for field in ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints")
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": [{"name": "pause", "image": "x", "resources": resources}], **placement},
    }


def denials(obj, reviewer=None):
    return {rule for rule, severity in findings_in(admit(obj, reviewer=reviewer)) if severity == "error"}


def test_the_conformance_cases(plane, namespace):
    cases = [case for case in conformance("task-groups") if "refuses the placeholder" in case.get("why", "")]
    for case in cases:
        assert any(
            plane.create(placeholder(group, namespace), dry=True).status == 422
            for group in json.loads(case["annotation"])
        ), case
    assert len(cases) > 50


def drawn_group(draw):
    """Mostly valid, with about one flaw."""

    def pick(good, *bad):
        return draw.choice(bad if draw.random() < 0.06 else good)

    def some(**fields):
        return {name: value for name, value in fields.items() if value is not None}

    def key():
        return pick(["a", "example.com/A_b"], "", "a b", "A.com/b", "a/b/c", "x" * 64)

    def requirement(*operators):
        operator = pick(["In", "NotIn", "Exists", *operators], "in", "Gt", None)
        values = pick([None] if operator == "Exists" else [["1"]], None, [], ["1", "2"], ["a b"])
        return some(key=key(), operator=operator, values=values)

    def selector():
        return pick([{"matchLabels": {key(): pick(["v", ""], "-")}}, {"matchExpressions": [requirement()]}, {}], None)

    def node_term():
        field = {
            "key": pick(["metadata.name"], "a"),
            "operator": pick(["In"], "Exists"),
            "values": pick([["n"]], [], ["N"], ["a", "b"]),
        }
        return draw.choice([{"matchExpressions": [requirement("Lt")]}, {"matchFields": [field]}, {}])

    def pod_term():
        label_keys = {"matchLabelKeys": pick([None, ["m"]], ["a b"]), "mismatchLabelKeys": pick([None], ["m"])}
        return some(
            labelSelector=selector(),
            topologyKey=key(),
            namespaces=pick([None, ["a"]], ["a.b"]),
            namespaceSelector=selector(),
            **label_keys,
        )

    def constraint():
        return some(
            maxSkew=pick([1], 0, None),
            topologyKey=draw.choice([key(), "zone", "rack"]),
            whenUnsatisfiable=pick(["DoNotSchedule"], "ScheduleAnyway", None),
            labelSelector=selector(),
            minDomains=pick([None, 1], 0),
            nodeTaintsPolicy=pick([None, "Honor"], "", "honor"),
            matchLabelKeys=pick([None, ["m"]], [""]),
        )

    weight, exists = pick([1, 100], 0, 101), draw.random() < 0.5
    toleration = some(
        key=pick([key()], None),
        operator=pick(["Exists"] if exists else ["Equal", None], "equal"),
        value=pick([None] if exists else ["v"], "v", "a b"),
        effect=pick([None, "NoExecute"], "noSchedule"),
        tolerationSeconds=pick([None], 0),
    )
    resource = pick(
        ["example.com/a", "hugepages-2Mi", "kubernetes.io/a"], "a", "requests.a.com/b", "hugepages-x", "hugepages-0"
    )
    return GROUP | draw.choice(
        [
            {"name": pick(["a", "a.b", "-"], "a..b", "A", "a.", ".a")},
            {"minResource": some(cpu=pick(["1"], None)) | {resource: pick(["2Mi", "0"], "0.5", "1", "0.9999")}},
            {"labels": {key(): pick(["v"], "é")}, "annotations": {key(): "any text"}, "nodeSelector": {key(): "v"}},
            {"tolerations": [toleration]},
            {"affinity": {"nodeAffinity": {REQUIRED: pick([{"nodeSelectorTerms": [node_term()]}], {})}}},
            {"affinity": {"nodeAffinity": {PREFERRED: [{"weight": weight, "preference": node_term()}]}}},
            {"affinity": {"podAffinity": {REQUIRED: [pod_term()]}}},
            {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": weight, "podAffinityTerm": pod_term()}]}}},
            {"topologySpreadConstraints": [constraint(), constraint()]},
        ]
    )


def test_random_groups_are_denied_exactly_when_their_placeholder_is_refused(plane, namespace):
    draw, verdicts = random.Random(1), []
    for _ in range(1500):
        group = drawn_group(draw)
        reply = plane.create(placeholder(group, namespace), dry=True)
        assert denials(pod([group])) == (set() if reply.ok else {"invalid-placeholder"}), (group, reply.message)
        verdicts.append(reply.ok)
    assert 200 < verdicts.count(False) < 1000


@pytest.mark.parametrize("app", ["Train", "a_b", "a.", "a.b", "a" * 28 + "B", "a" * 64])
def test_application_ids(plane, namespace, app):
    assert bool(denials(pod(app=app))) != plane.create(placeholder(GROUP, namespace, app), dry=True).ok


def test_limit_ranges(plane):
    draw, verdicts = random.Random(2), []
    for number in range(40):
        field, kind = draw.choice(["min", "max", "maxLimitRequestRatio"]), draw.choice(["Pod", "Container"])
        limits = [
            {"type": kind, field: {"cpu": "2"}},
            *draw.choice([[], [{"type": "Container", "default": {"cpu": "2"}}]]),
        ]
        limits = [limits[0] | limits[-1]] if kind == "Container" else limits
        namespace = plane.namespace(f"range-{number}")
        plane.apply(
            {
                "apiVersion": "v1",
                "kind": "LimitRange",
                "metadata": {"name": "l", "namespace": namespace},
                "spec": {"limits": limits},
            }
        )
        reviewer = Reviewer(context=Context(limit_ranges={"ml": {"l": limits}}))
        for size in ({}, {"cpu": "0"}, {"cpu": "1999m"}, {"cpu": "2"}, {"cpu": "2001m"}):
            group = GROUP | {"minResource": size}
            reply = plane.create(placeholder(group, namespace), dry=True)
            assert denials(pod([group]), reviewer) == (set() if reply.ok else {"exceeds-limit-range"}), (
                limits,
                size,
                reply.message,
            )
            verdicts.append(reply.ok)
    assert set(verdicts) == {True, False}
