"""One file's objects, and what stood in the way of reading them."""

import os
import re
from typing import NamedTuple

from webhook.core.base.text import printable
from webhook.core.base.unrendered import mask
from webhook.core.interest import may_render_gang
from webhook.core.model.finding import Finding
from webhook.lint.objects import Found, Unreadable, objects_in
from webhook.lint.pointer import Pointer
from webhook.report.results import ReportedFinding, Unchecked, report_finding
from webhook.yamltext import documents
from webhook.yamltext.documents import Document
from webhook.yamltext.source import STDIN, Source
from webhook.yamltext.values import ParseError

# Lines that hold only Go or Jinja actions, which may be a comment of several lines.
_ACTION_LINE = r"(?m)^[ \t]*(?:\{[{%](?:(?![}%]\})[\s\S]){0,2000}+[}%]\}[ \t]*)++(?=\r?$)"


class Unrendered(NamedTuple):
    offset: int
    mend: str


class Manifest:
    def __init__(self, source: Source, reports_faults: bool = True) -> None:
        self.source = source
        self.objects: list[tuple[Document, Found]] = []
        self.unchecked: list[Unchecked] = []
        self.unrendered: Unrendered | None = None
        self._reports_faults = reports_faults
        self._parse()

    def _parse(self) -> None:
        text = self.source.text
        if "{{" in text and (chart := _chart_of(self.source.name)):
            self._note_template(text.index("{{"), f"Run `helm template {printable(chart)} | gangcheck lint -`")
            return
        for start, end in documents.stretches(text):
            try:
                parsed = documents.parse(text, start, end)
            except ParseError as error:
                self._note_fault(error, start, end)
                continue
            for document in parsed:
                for found in objects_in(document.value):
                    if isinstance(found, Unreadable):
                        self._note_embedded_fault(document, found)
                    else:
                        self.objects.append((document, found))

    def _note_template(self, offset: int, mend: str) -> None:
        if self.unrendered is None and may_render_gang(self.source.text):
            self.unrendered = Unrendered(offset, mend)

    def _note_fault(self, error: ParseError, start: int, end: int) -> None:
        template = _template_behind(error, self.source.text, start, end)
        if template is not None:
            self._note_template(template, "Lint what it renders to; for Helm, `helm template CHART | gangcheck lint -`")
        elif self._reports_faults:
            line, _ = self.source.line_and_column(min(error.offset, max(end - 1, start)))
            self.unchecked.append(
                Unchecked(
                    self.source.label,
                    f"it does not parse: {error}{_unseen_cause(self.source.text, error.offset)}",
                    line,
                )
            )

    def _note_embedded_fault(self, document: Document, found: Unreadable) -> None:
        if _template_behind(found.error, found.text, 0, len(found.text)) is None:
            offset = min(found.error.offset, len(found.text.rstrip()) - 1)
            line = Pointer(self.source).position(document, found.path, (range(offset, offset + 1),)).line
            self.unchecked.append(
                Unchecked(self.source.label, f"an embedded manifest does not parse: {found.error}", line)
            )

    def report(self, findings: list[Finding]) -> list[ReportedFinding]:
        pointer = Pointer(self.source)
        reported = []
        for finding in findings:
            subject, problem = finding.subject, finding.problem
            position = pointer.position(subject.origin.document, subject.path, problem.path, problem.on_key)
            is_fixable = problem.fix and pointer.replacements(finding)
            fix = ("safe" if problem.fix.safe else "unsafe") if problem.fix and is_fixable else None
            reported.append(report_finding(finding, self.source.label, position, fix))
        return sorted(dict.fromkeys(reported), key=lambda each: each.position or ())


class Origin(NamedTuple):
    manifest: Manifest
    document: Document


def _unseen_cause(text: str, offset: int) -> str:
    """The parser's words do not say what an editor does not show."""
    if text.startswith("\t", offset):
        return "; YAML is indented with spaces, and this is a tab"
    if text.startswith("```", offset):
        return "; remove the Markdown fence"
    last_lines = "".join(text[max(offset - 400, 0) : offset + 1].split("\n")[-2:])
    return "; there is a no-break space on this line or the one above" if "\xa0" in last_lines else ""


def _chart_of(name: str) -> str | None:
    parts = [] if name == STDIN else os.path.abspath(name).split(os.sep)
    for index, part in enumerate(parts):
        if part == "templates" and os.path.isfile(os.path.join(chart := os.sep.join(parts[:index]), "Chart.yaml")):
            return os.path.relpath(chart) if not os.path.isabs(name) else chart
    return None


def _template_behind(error: ParseError, text: str, start: int, end: int) -> int | None:
    """Where the stretch's first template stands, if the parser gets past this error without the templates."""
    stretch = text[start:end]
    actions_blanked = re.sub(_ACTION_LINE, lambda found: re.sub(r"\S", " ", found[0]), stretch)
    without = mask(actions_blanked)
    if without == stretch:
        return None
    try:
        documents.parse(without, 0, len(without))
    except ParseError as next_error:
        if start + next_error.offset <= error.offset:
            return None
    first = re.search(r"\{[{%]|\$[{(A-Za-z_]", stretch)
    return start + (first.start() if first else 0)
