"""For programs. docs/reference/cli.md gives the keys."""

import json

from webhook.core.base.shapes import Json
from webhook.core.k8s.resources import Resources
from webhook.report.results import GangSummary, ReportedFinding, Results


def render(results: Results, colour: bool) -> str:
    report = {
        "gangs": [_gang(gang) for gang in results.gangs],
        "findings": [_finding(finding) for finding in results.findings],
        "unchecked": [entry._asdict() for entry in results.unchecked],
        "summary": {
            f"{results.noun}s": results.checked,
            "gangs": len(results.gangs),
            "errors": results.count("error"),
            "warnings": results.count("warning"),
            "fixed": results.fixed,
        }
        | ({} if results.baselined is None else {"baselined": results.baselined}),
    }
    if results.notes:
        report["notes"] = [{"file": note.file, "message": note.message} for note in results.notes]
    if results.queues is not None:
        report["queues"] = {
            name: {"gangs": gangs, "ask": _sorted(ask)} for name, (gangs, ask) in sorted(results.queues.items())
        }
    return json.dumps(report) + "\n"


def _sorted(resources: Resources | None) -> Resources | None:
    return None if resources is None else dict(sorted(resources.items()))


def _gang(gang: GangSummary) -> Json:
    members = [{"group": group, "request": _sorted(request)} for group, request in gang.members]
    return gang._asdict() | {"ask": _sorted(gang.ask), "members": members}


def _finding(finding: ReportedFinding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "file": finding.file,
        "line": finding.position and finding.position.line,
        "column": finding.position and finding.position.column,
        "path": finding.path,
        "kind": finding.kind,
        "name": finding.name,
        "namespace": finding.namespace,
        "fix": finding.fix,
        "source": finding.source,
    } | ({"rendered": finding.rendered} if finding.rendered else {})
