"""The answers observed from YuniKorn and kube-apiserver."""

import json

import pytest

from tests.support.fronts import admit, findings_in, lint, patched_annotations, save
from tests.support.objects import annotated, conformance, merged, pod
from webhook.admission.reviewer import Reviewer
from webhook.config.settings import load_queues
from webhook.core.base import bounds
from webhook.core.k8s import quantity
from webhook.core.k8s.pods import pod_request
from webhook.core.schedulers.namespaces import NAMESPACES
from webhook.core.schedulers.yunikorn import keys

RULE_BY_CAUSE = {
    "not JSON": {"invalid-task-groups"},
    "wrong type": {"invalid-task-groups"},
    "missing or empty": {"invalid-task-groups", "empty-task-group"},
    "appears twice": {"invalid-task-groups", "resource-collision"},
    "bad quantity": {"invalid-quantity"},
    "exponent": {"invalid-quantity"},
    "negative": {"negative-amount"},
    "colliding": {"resource-collision"},
    "overflow": {"int64-overflow"},
    "share a name": {"duplicate-task-group"},
    "refuses the placeholder": {"invalid-placeholder"},
}


def read(text):
    try:
        nanos = quantity.parse(text)
    except quantity.QuantityError:
        return {"valid": False}
    if nanos < 0:
        return {"valid": True, "negative": True}
    amounts = {"value": quantity.whole_units(nanos), "milli": quantity.milli_units(nanos)}
    return {"valid": True} | {
        name: amount if amount <= bounds.INT64_MAX else "overflow" for name, amount in amounts.items()
    }


def test_quantities():
    for case in conformance("quantities"):
        assert {"text": case["text"]} | read(case["text"]) == case


def test_pod_requests():
    for case in conformance("pod-requests"):
        assert pod_request(case["spec"]) == case["request"], case


def test_task_groups_at_admission():
    for case in conformance("task-groups"):
        obj = pod(case["annotation"])
        response = admit(obj)
        assert response["allowed"] == (case["expect"] == "admit"), (case, response)
        ask = patched_annotations(obj, admit(obj, "mutate")).get(keys.PLACEHOLDER_ASK, "{}")
        assert json.loads(ask) == case.get("ask", {}), case
        if "why" in case:
            expected = next(rules for cause, rules in RULE_BY_CAUSE.items() if cause in case["why"])
            assert expected & {rule for rule, _ in findings_in(response)}, (case, response)


def test_task_groups_in_lint(folder):
    # In a file, ${POOL} is a template.
    cases = [case for case in conformance("task-groups") if "${" not in case["annotation"]]
    report = lint(save(folder / "all.yaml", *(pod(case["annotation"], name=str(n)) for n, case in enumerate(cases))))
    asks = {gang["name"]: gang["ask"] for gang in report["gangs"]}
    denied = {finding["name"] for finding in report["findings"] if finding["severity"] == "error"}
    for number, case in enumerate(cases):
        assert (str(number) in denied, asks.get(str(number)) or {}) == (
            case["expect"] == "deny",
            case.get("ask", {}),
        ), case


def submitted(case):
    obj = merged(
        pod(case["annotation"], namespace=case["namespace"]),
        {"metadata": {"labels": {"queue": case["queue_label"] or None}}},
    )
    return annotated(obj, {keys.USER_INFO: json.dumps({"user": case["user"], "groups": case["groups"]})})


@pytest.mark.parametrize("line", conformance("queues"), ids=lambda _: "")
def test_queues_in_both_fronts(folder, line):
    (folder / "queues.yaml").write_text(line["config"])
    for case in line["cases"]:
        metadata = {"name": case["namespace"], "annotations": case["namespace_annotations"]}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        obj = submitted(case)
        report = lint(save(folder / "pod.yaml", namespace, obj), "--queues", "queues.yaml")
        assert (report["code"], report["gangs"][0]["queue"]) == (int(case["expect"] == "deny"), case.get("queue")), case
        context = load_queues("queues.yaml")._replace(namespaces={case["namespace"]: NAMESPACES.facts(namespace)})
        assert admit(obj, reviewer=Reviewer(context=context))["allowed"] == (case["expect"] == "admit"), case


def test_one_reviewer_answers_a_configurations_cases_as_fresh_ones_do(folder):
    for line in conformance("queues"):
        (folder / "queues.yaml").write_text(line["config"])
        shared = load_queues("queues.yaml")
        for case in line["cases"] * 2:
            context = shared._replace(namespaces={case["namespace"]: case["namespace_annotations"]})
            assert admit(submitted(case), reviewer=Reviewer(context=context))["allowed"] == (case["expect"] == "admit")
