"""SARIF 2.1.0."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from webhook import __version__
from webhook.core.base.shapes import Json
from webhook.core.rules.registry import RULES
from webhook.report.results import Note, ReportedFinding, Results, Unchecked


def render(results: Results, colour: bool) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": " ".join(rule.why.split())},
            "help": {"text": f"Example:\n{rule.example}\n\nInstead:\n{rule.instead}"},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in RULES.values()
    ]
    run = {
        "tool": {"driver": {"name": "gangcheck", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": not results.unchecked,
                "toolExecutionNotifications": [*map(_notification, results.unchecked), *map(_note, results.notes)],
            }
        ],
        "results": list(map(_result, results.findings)),
    }
    return (
        json.dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
        + "\n"
    )


def _location(file: str, region: Json | None) -> Json:
    uri = Path(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file.replace(os.sep, "/")))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}} | ({"region": region} if region else {})}


def _message(text: str) -> Json:
    # A SARIF message reads [text](target) as a link.
    return {"text": text.replace("](", "\\](")}


def _notification(entry: Unchecked) -> Json:
    location = _location(entry.file, {"startLine": entry.line} if entry.line else None)
    return {"level": "error", "message": _message(entry.message), "locations": [location]}


def _note(note: Note) -> Json:
    return {"level": "note", "message": _message(note.message), "locations": [_location(note.file, None)]}


def _result(finding: ReportedFinding) -> Json:
    if position := finding.position:
        location = _location(
            finding.file,
            {"startLine": position.line, "startColumn": position.column, "endColumn": position.column + position.width},
        )
    else:
        location = {"logicalLocations": [{"fullyQualifiedName": finding.file, "kind": "resource"}]}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(finding.message),
        "locations": [location],
    }
