"""GitLab's Code Quality report."""

import json
import os
from collections import Counter
from hashlib import sha256

from webhook.core.base.shapes import Json
from webhook.core.base.text import printable
from webhook.report.results import Results

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(results: Results, colour: bool) -> str:
    root = os.environ.get("CI_PROJECT_DIR") or os.curdir  # GitLab wants paths from the repository's root
    seen: Counter[str] = Counter()

    def issue(check: str, severity: str, message: str, file: str, line: int | None, *place: object) -> Json:
        path = os.path.relpath(file, root).replace(os.sep, "/") if os.path.isfile(file) else file
        # Without the line, a finding that only moves is not shown as new. GitLab drops those that share a fingerprint.
        identity = json.dumps([check, path, *place])
        seen[identity] += 1
        return {
            "description": printable(message),
            "check_name": check,
            "fingerprint": sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
            "severity": severity,
            "location": {"path": printable(path), "lines": {"begin": line or 1}},
        }

    issues = [issue("unchecked", "critical", each.message, each.file, each.line) for each in results.unchecked]
    issues += [issue("note", "info", each.message, each.file, None) for each in results.notes]
    for each in results.findings:
        file = each.piped_template or each.file
        line = each.position.line if each.position and not each.piped_template else None
        place = (each.kind, each.namespace, each.name, each.path, *each.rendered[:1])
        issues.append(issue(each.rule, _SEVERITIES[each.severity], each.message, file, line, *place))
    return json.dumps(issues) + "\n"
