"""What rules report."""

from typing import Literal, NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.base.subject import Subject

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    subject: Subject
    problem: Problem

    @property
    def message(self) -> str:
        return spell_message(self.rule, self.problem.text, self.problem.remediation)


def spell_message(rule: str, text: str, remediation: str) -> str:
    return f"{rule}: {text}. {remediation}."
