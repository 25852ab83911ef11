"""What lint says of every fixture, word for word. `make generated` writes tests/snapshots, and a test catches drift."""

import contextlib
import tempfile
from pathlib import Path

from tests.support.fixtures import CASES, checker_of

TOPICS = sorted({case.topic for case in CASES})


def snapshot(topic):
    blocks = []
    for case in [case for case in CASES if case.topic == topic]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            checker = checker_of(case, Path(folder))
            findings = checker.results(checker.check()).findings
        lines = [
            f"{each.severity} at {each.path}{f' ({each.fix} fix)' if each.fix else ''}\n  {each.message}\n"
            for each in findings
        ]
        blocks.append(f"# {case.fields['case']}\n{''.join(lines)}")
    return "\n".join(blocks)
