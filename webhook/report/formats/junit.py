"""JUnit XML: a test case for each finding, and one for each gang that has none."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from webhook.core.base.text import printable
from webhook.report.results import Results


def render(results: Results, colour: bool) -> str:
    suite = Element("testsuite", name="gangcheck")

    def case(file: str, name: str) -> Element:
        return SubElement(suite, "testcase", classname=printable(file), name=printable(name))

    for entry in results.unchecked:
        SubElement(
            case(entry.file, f"line {entry.line}" if entry.line else "read"),
            "error",
            message=printable(entry.message),
        )
    for note in results.notes:
        SubElement(case(note.file, "note"), "skipped", message=printable(note.message))
    failures = 0
    for finding in results.findings:
        position = f"{finding.position.line}:{finding.position.column}" if finding.position else finding.path
        testcase = case(finding.file, f"{finding.rule} at {position}")
        # The report fails where the exit code does.
        if finding.severity == "error" or results.strict:
            failures += 1
            SubElement(testcase, "failure", type=finding.severity, message=finding.message).text = finding.message
        else:
            SubElement(testcase, "system-out").text = f"warning: {finding.message}"
    with_findings = {(file, each.kind, each.name) for each in results.findings for file in each.rendered or [each.file]}
    for gang in results.gangs:
        if (gang.file, gang.kind, gang.name) not in with_findings:
            case(gang.file, f"{gang.kind} {gang.name}")
    totals = {"tests": str(len(suite)), "failures": str(failures), "errors": str(len(results.unchecked))}
    suite.attrib |= totals
    root = Element("testsuites", totals)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'
