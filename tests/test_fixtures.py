"""Every fixture, through both fronts."""

import inspect

import pytest

from tests.support.fixtures import CASES, checker_of, saved
from tests.support.fronts import admit, cli, findings_in, lint, rules_of
from tests.support.objects import review
from tests.support.snapshots import TOPICS, snapshot
from tests.support.tools import ROOT
from webhook.admission.reviewer import Reviewer
from webhook.admission.verdict import judge
from webhook.core import engine
from webhook.core.base.patterns import find
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import KINDS, extract, kind_of
from webhook.core.model.context import Context
from webhook.core.model.workload import NoticedProblem
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.rules.registry import RULES
from webhook.core.schedulers.registry import SCHEDULERS

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


@pytest.mark.parametrize("topic", TOPICS)
def test_every_message_is_as_in_its_snapshot(topic):
    assert snapshot(topic) == (ROOT / f"tests/snapshots/{topic}.txt").read_text(), (
        "run `make generated`, and read the diff"
    )


@each_case
def test_lint_finds_what_the_case_expects(case, folder):
    checker = checker_of(case, folder)
    results = checker.results(checker.check())
    assert sorted(finding.rule for finding in results.findings) == case.finds
    assert case.fields.get("says", "") in " ".join(finding.message for finding in results.findings)
    if "severity" in case.fields:
        assert {finding.severity for finding in results.findings} == {case.fields["severity"]}
    for field in case.fields.keys() & {"ask", "queue"}:
        assert [getattr(gang, field) for gang in results.gangs] == [case.fields[field]]
    if "requests" in case.fields:
        assert [request for _, request in results.gangs[0].members] == case.fields["requests"]


@pytest.mark.parametrize("case", [case for case in CASES if not case.fields.get("lint_only")], ids=lambda case: case.id)
def test_admission_finds_the_same(case, folder):
    checker = checker_of(case, folder)
    context = checker.described_context()
    responses = [admit(obj, reviewer=Reviewer(context=context)) for obj in case.objects]
    linted = sorted((finding.rule, finding.severity) for finding in checker.check().findings)
    assert sorted(each for response in responses for each in findings_in(response)) == linted
    assert all(len(warning.encode()) <= 256 for response in responses for warning in response.get("warnings", ()))
    # Admission reads only part of each object. The whole must give the same answer.
    for obj in case.objects:
        findings = engine.check([extract(obj, Provenance(final=True), context)], context, DEFAULT_POLICY).findings
        assert Reviewer(context=context).review("enforce", review(obj)).verdict == judge(findings, True)


@each_case
def test_the_schedulers_that_are_skipped_would_have_said_nothing(case, folder):
    checker = checker_of(case, folder)
    context = checker.described_context()
    workloads = checker.workloads(context)
    # No rule reports these, but they make every scheduler look at the workload.
    decoys = tuple(NoticedProblem("no-rule", name, None) for name in SCHEDULERS)
    for_all = [each._replace(noticed=each.noticed + decoys) for each in workloads]
    assert engine.check(for_all, context, DEFAULT_POLICY).findings == (
        engine.check(workloads, context, DEFAULT_POLICY).findings
    )


@each_case
def test_fixes_converge_and_safe_ones_change_no_ask(case, folder):
    arguments = saved(case, folder)
    before = lint(*arguments)
    assert lint(*arguments, "--fix")["gangs"] == before["gangs"]
    after = lint(*arguments, "--fix", "--unsafe-fixes")
    assert not [finding for finding in after["findings"] if finding["fix"]]
    assert after["summary"]["errors"] <= before["summary"]["errors"]
    assert not after["unchecked"]
    if case.fields.get("fixes"):
        assert (rules_of(before), rules_of(after)) == (case.finds, [])
    assert lint(*arguments, "--fix", "--unsafe-fixes")["summary"]["fixed"] == 0


@each_case
def test_explain_and_suggest_take_any_case(case, folder):
    arguments = saved(case, folder)
    assert (cli("explain", *arguments).code, cli("suggest", *arguments).code) == (0, 0)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_has_a_failing_and_a_passing_case(rule):
    assert {rule in case.finds for case in CASES if case.topic == rule} == {True, False}


def test_every_extractor_has_a_case():
    def family(kind):
        function = getattr(kind.extract, "func", kind.extract)
        # The closures of one function share their code or, once compiled, their type.
        return function if inspect.isbuiltin(function) else getattr(function, "__code__", type(function))

    covered = [kind_of(obj) for case in CASES for obj in case.objects]
    assert {family(kind) for kind in covered if kind} == set(map(family, KINDS.values()))


@each_case
def test_a_kind_names_every_place_that_its_extractor_reads(case):
    """The chart's conditions look only where the kind says."""
    for obj in filter(kind_of, case.objects):
        kind, workload = kind_of(obj), extract(obj, Provenance(final=False), Context())
        if any(
            each.is_hint and each.key in find(obj, each.holder)[0][1]
            for each in kind.opt_in_fields
            if each.holder == ("spec",)
        ):
            continue  # it is sent whatever its annotations
        holders = [
            path for pattern in (("metadata",), *kind.templates, *kind.outer_metadata) for path, _ in find(obj, pattern)
        ]
        named = {(*path, "annotations") for path in holders} | set(kind.settings)
        read = {(*path, "annotations") for path, _ in workload.outer_metadata}
        for pod_set in workload.pod_sets:
            written = [pod_set.path_of(key) for key, value in pod_set.annotations.items() if value]
            read |= {path[:-1] for path in written if "/" in str(path[-1])}
        assert read <= named
