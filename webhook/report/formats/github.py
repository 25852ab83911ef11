"""GitHub Actions workflow commands."""

from webhook.core.base.text import printable
from webhook.report.formats.text import summary
from webhook.report.results import Results


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _command(level: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{name}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {listed}::{_data(message)}"


def render(results: Results, colour: bool) -> str:
    lines = [
        _command("error", each.message, file=each.file, line=each.line, title="gangcheck") for each in results.unchecked
    ]
    lines += [_command("notice", each.message, file=each.file, title="gangcheck") for each in results.notes]
    for finding in results.findings:
        if template := finding.piped_template:
            lines.append(_command(finding.severity, finding.message, file=template, title=finding.rule))
        elif position := finding.position:
            where = {
                "file": finding.file,
                "line": position.line,
                "col": position.column,
                "endColumn": position.column + position.width - 1,
            }
            lines.append(_command(finding.severity, finding.message, **where, title=finding.rule))
        else:
            lines.append(_command(finding.severity, f"{finding.file}: {finding.message}", title=finding.rule))
    return "\n".join([*lines, summary(results)]) + "\n"
