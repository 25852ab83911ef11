"""What ran on a live YuniKorn 1.9.0, through both fronts. e2e/test_live_applications.py has the cases over time."""

import json

import pytest

from tests.support.fronts import admit, findings_in, lint, rules_of, save
from tests.support.tools import ROOT
from webhook.admission.live_applications import LiveApplications, SeenPod
from webhook.admission.reviewer import Reviewer
from webhook.config.settings import load_queues
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import extract, kind_of
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of
from webhook.lint.checker import Checker
from webhook.yamltext.source import read

_LINES = map(json.loads, (ROOT / "tests/observed/yunikorn.jsonl").read_text().splitlines())
each_case = pytest.mark.parametrize(
    "case", [case for case in _LINES if "at_admission" not in case], ids=lambda case: case["name"]
)


def saved(case, folder):
    (folder / "queues.yaml").write_text(case["queues"])
    return save(folder / "case.yaml", *case["objects"])


def assert_agrees(case, rules, has_errors):
    assert set(case["expect"]) <= rules <= {*case["expect"], *case["allow"]}, case["observed"]
    assert has_errors == case.get("errors", has_errors)


@each_case
def test_lint(case, folder):
    report = lint(saved(case, folder), "--queues", "queues.yaml")
    assert_agrees(case, set(rules_of(report)), report["code"] == 1)


@each_case
def test_admission(case, folder):
    """Each workload is applied while the pods of those that were admitted before it run."""
    saved(case, folder)
    checker = Checker(DEFAULT_POLICY, load_queues("queues.yaml"))
    checker.add(read("case.yaml"))
    context, applications = checker.described_context(), LiveApplications("broken")
    with applications.listing():
        pass
    reviewer, found = Reviewer(context=context, applications=applications), []
    for number, obj in enumerate(filter(kind_of, case["objects"])):
        response = admit(obj, reviewer=reviewer)
        found += findings_in(response)
        pods = extract(obj, Provenance(final=True), context).pod_sets[0]
        if response["allowed"] and app_id_of(pods):
            groups, namespace = pods.annotation(keys.TASK_GROUPS), pods.subject.namespace
            applications.add(SeenPod(f"p{number}", app_id_of(pods), namespace, number, "", groups, task_group_of(pods)))
    assert_agrees(case, {rule for rule, _ in found}, any(severity == "error" for _, severity in found))
