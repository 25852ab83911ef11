"""Coverage-guided fuzzing: python -m tests.fuzz TARGET SECONDS. A crash belongs in the tests as a new case."""

import json
import sys

import atheris

with atheris.instrument_imports(include=["webhook"]):
    from tests.support import fixtures, forms, objects
    from webhook.admission.request import BadRequestError
    from webhook.admission.reviewer import Reviewer
    from webhook.core.k8s import quantity
    from webhook.core.model.context import Context
    from webhook.core.policy import DEFAULT_POLICY
    from webhook.lint import fixer
    from webhook.lint.checker import Checker
    from webhook.report import formats
    from webhook.report.formats import explanation
    from webhook.yamltext.source import Source

import yaml

from tests.support.tools import ROOT

REVIEWER = Reviewer()


def parse_quantity(data):
    try:
        nanos = quantity.parse(data.decode(errors="replace"))
    except quantity.QuantityError:
        return
    assert abs(nanos) < 10**220


def decode_groups(data):
    body = objects.review(objects.pod(data.decode(errors="replace")))
    decisions = [REVIEWER.review(mode, body).verdict.decision for mode in ("enforce", "mutate")]
    assert decisions != ["denied", "patched"]


def decode_review(data):
    for mode in ("enforce", "mutate"):
        try:
            answer = REVIEWER.review(mode, data)
        except BadRequestError:
            return
        assert json.loads(answer.verdict.response(answer.request.uid))["response"]["uid"] == answer.request.uid


def fix(data):
    checker = Checker(DEFAULT_POLICY, Context())
    try:
        checker.add(Source("a.yaml", data))
    except UnicodeError:
        return
    report = checker.check()
    before = checker.results(report)
    assert all(line.isprintable() for line in formats.render("text", before).split("\n"))
    assert all(line.isprintable() for gang in report.gangs for line in explanation.render(gang, report.context, (), ""))
    fixer.fix_all(checker, unsafe=False)
    assert [gang.ask for gang in checker.check().gangs] == [gang.ask for gang in before.gangs]
    fixer.fix_all(checker, unsafe=True)
    assert len(checker.unchecked) <= len(before.unchecked)
    assert not fixer.fix_all(checker, unsafe=True)


OBJECTS = [obj for case in fixtures.CASES for obj in case.objects]
TARGETS = {
    "quantity": (parse_quantity, [case["text"].encode() for case in objects.conformance("quantities")]),
    "taskgroups": (decode_groups, [case["annotation"].encode() for case in objects.conformance("task-groups")]),
    "review": (decode_review, [objects.review(obj, old) for obj in OBJECTS for old in (None, OBJECTS[0])]),
    "fix": (fix, [*forms.FORMS.values(), *(yaml.dump(obj).encode() for obj in OBJECTS)]),
}

if __name__ == "__main__":
    name, seconds = sys.argv[1:]
    target, seeds = TARGETS[name]
    corpus = ROOT / ".fuzz" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        "-max_len=8192",
        f"-artifact_prefix={corpus}-",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *limits], target)
    atheris.Fuzz()
