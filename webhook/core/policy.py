"""The settings in .gangcheck.yaml."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from webhook.core.base.text import closest, quote
from webhook.core.model.finding import Finding, Severity
from webhook.core.model.workload import Workload
from webhook.core.rules.registry import RULES
from webhook.core.rules.rule import ProblemsByWorkload

LEVELS = ("error", "warning", "off")
KEYS = ("rules", "exclude", "queues", "baseline")  # the last two name files, which are not the core's to read


class PolicyError(ValueError):
    pass


class Policy(NamedTuple):
    severities: dict[str, str]
    exclude: tuple[str, ...] = ()


DEFAULT_POLICY = Policy({})


def require_known(what: str, word: object, known: Iterable[str]) -> None:
    choices = list(known)
    if word not in choices:
        guess = closest(str(word), choices, 0.5)
        hint = f"did you mean '{guess}'?" if guess else f"choose from {', '.join(choices)}"
        raise PolicyError(f"unknown {what} {quote(word)}; {hint}")


def read_policy(settings: Any) -> Policy:
    if settings is None:
        return DEFAULT_POLICY
    if type(settings) is not dict:
        raise PolicyError(f"expected a mapping, whose keys may be {', '.join(KEYS)}")
    for key in settings:
        require_known("key", key, KEYS)
    severities, exclude = settings.get("rules") or {}, settings.get("exclude") or []
    if type(severities) is not dict:
        raise PolicyError("rules must map each rule's name to error, warning or off")
    for rule, level in severities.items():
        require_known("rule", rule, RULES)
        require_known("severity", level, LEVELS)
    if type(exclude) is not list or not all(type(pattern) is str for pattern in exclude):
        raise PolicyError("exclude must be a list of patterns")
    for pattern in exclude:
        if pattern.startswith(("!", "../")) or not pattern.strip("/"):
            raise PolicyError(f"exclude {quote(pattern)}: a pattern names what to leave out below this file's folder")
    return Policy(severities, tuple(exclude))


def judge(found: ProblemsByWorkload, workloads: Sequence[Workload], policy: Policy) -> list[Finding]:
    ignored = {workload.subject: workload.ignored_rules for workload in workloads if found}
    findings = []
    for workload, problems in found:
        quirks = workload.quirks
        for rule, problem in problems:
            name, subject = rule.name, problem.subject or workload.subject
            level = policy.severities.get(name, "error" if problem.is_fatal else rule.severity)
            is_lenient = problem.doubtful or workload.scheduler_is_assumed or (quirks and name in quirks.rules)
            if quirks and name in quirks.remediations:
                problem = problem._replace(remediation=quirks.remediations[name])
            severity: Severity = "error" if level == "error" and not is_lenient else "warning"
            if level != "off" and (severity == "error" or name not in ignored[subject]):
                findings.append(Finding(name, severity, subject, problem))
    return findings
