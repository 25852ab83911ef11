"""One file's objects, and what stood in the way of reading them."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from webhook.core.base.subject import Provenance
from webhook.core.base.text import printable, quote
from webhook.core.base.unrendered import is_template, mask
from webhook.core.model.finding import Finding
from webhook.core.prefilter import may_describe_cluster, may_render_gang, mentions_gang
from webhook.lint.objects import Found, Unreadable, is_cut_list, kind_meant, objects_in
from webhook.lint.places import field_of
from webhook.lint.pointer import Pointer
from webhook.lint.sources import CHART
from webhook.report.results import ReportedFinding, Unchecked, report_finding, spell_source
from webhook.yamltext import documents
from webhook.yamltext.causes import is_commented_json, unseen_cause
from webhook.yamltext.documents import Document
from webhook.yamltext.source import STDIN, Source
from webhook.yamltext.values import ParseError

# Lines that hold only actions of Go, Jinja, Terraform or ERB, which may be of several lines.
_ACTION = r"\{[{%](?:(?![}%]\})[\s\S]){0,2000}+[}%]\}|[$%]\{(?:[^{}]|\{[^{}]{0,2000}+\}){0,2000}+\}|<%[^%]{0,2000}+%>"
_ACTION_LINE = rf"(?m)^[ \t]*(?:(?:{_ACTION})[ \t]*)++(?=\r?$)"
_COMMENT_LINE = r"(?m)^[ \t]*+(?:#|//|/\*|\* ).*"
_DEFINITION = r"(?m)^kind:\W*CustomResourceDefinition\b"
_HELM_SOURCE = r"\s*+# Source: (.{1,500})"


# Why a file is read: it is surely ours to check; it may hold a gang, and was named, or found in a folder; it may only
# describe the cluster.
Concern = Literal["sure", "named", "found", "context"]


class Unrendered(NamedTuple):
    offset: int
    remediation: str


class Manifest:
    def __init__(self, source: Source, concern: Concern = "sure") -> None:
        self.source = source
        self.objects: list[tuple[Document, Found]] = []
        self.unchecked: list[Unchecked] = []
        self.unrendered: Unrendered | None = None
        self._concern = concern
        self._parse()

    def _parse(self) -> None:
        text = self.source.text
        if "{{" in text and (chart := _chart_of(self.source.name)):
            folder = printable(shlex.quote(os.path.join(os.curdir, chart) if chart.startswith("-") else chart))
            self._note_template(text.index("{{"), f"Add --render, or run `helm template {folder} | gangcheck lint -`")
            return
        for start, end in documents.stretches(text):
            if self._concern == "context" and not may_describe_cluster(text[start:end]):
                continue
            try:
                parsed = documents.parse(text, start, end)
            except ParseError as error:
                self._note_fault(error, start, end)
                continue
            for document in parsed:
                if is_cut_list(document.value) and self._reports_faults:
                    line, _ = self.source.line_and_column(max(document.end - 1, start))
                    self.unchecked.append(Unchecked(self.source.label, "its List has no kind; was it cut short?", line))
                for found in objects_in(document.value):
                    if isinstance(found, Unreadable):
                        self._note_embedded_fault(document, found)
                    else:
                        self.objects.append((document, found))
                        self._note_mistyped_kind(document, found)

    def _note_template(self, offset: int, remediation: str) -> None:
        if self.unrendered is None and self._may_declare:
            self.unrendered = Unrendered(offset, remediation)

    def _note_fault(self, error: ParseError, start: int, end: int) -> None:
        template = _template_behind(error, self.source.text, start, end)
        if template is not None:
            self._note_template(template, "Lint what it renders to; for Helm, `helm template CHART | gangcheck lint -`")
        elif self._reports_faults:
            line, _ = self.source.line_and_column(min(error.offset, max(end - 1, start)))
            cause = f"{error}{unseen_cause(self.source.text, error.offset)}{spell_source(self.rendered_from(start))}"
            self.unchecked.append(Unchecked(self.source.label, f"it does not parse: {cause}", line))

    @cached_property
    def _may_declare(self) -> bool:
        return self._concern != "context" and may_render_gang(_without_asides(self.source.text))

    @cached_property
    def _reports_faults(self) -> bool:
        """A file that has nothing to do with gangs is not ours to fail."""
        if self._concern in ("sure", "context"):
            return self._concern == "sure"
        text = self.source.text
        if self._may_declare:
            return True
        if is_template(text) or "${" in text or is_commented_json(text):
            return False
        return mentions_gang(text if self._concern == "named" else _without_asides(text))

    def rendered_from(self, document_start: int) -> str | None:
        found = re.compile(_HELM_SOURCE).match(self.source.text, document_start)
        return found[1].rstrip() if found else None

    def _note_embedded_fault(self, document: Document, found: Unreadable) -> None:
        if _template_behind(found.error, found.text, 0, len(found.text)) is None:
            offset = min(found.error.offset, len(found.text.rstrip()) - 1)
            line = Pointer(self.source).position(document, found.path, (range(offset, offset + 1),)).line
            self.unchecked.append(
                Unchecked(self.source.label, f"an embedded manifest does not parse: {found.error}", line)
            )

    def _note_mistyped_kind(self, document: Document, found: Found) -> None:
        if (meant := kind_meant(found.obj)) and self._reports_faults:
            line = Pointer(self.source).position(document, found.path, ("kind",)).line
            cause = f"the API server has no kind {quote(found.obj['kind'])}; write {meant}"
            self.unchecked.append(Unchecked(self.source.label, cause, line))

    def report(self, findings: list[Finding]) -> list[ReportedFinding]:
        reported = []
        for together in by_document(findings):
            pointer, source = Pointer(self.source), self.rendered_from(_document_start(together[0]))
            for finding, is_fixable in zip(together, pointer.fixes(together), strict=True):
                subject, problem = finding.subject, finding.problem
                position = pointer.position(subject.origin.document, subject.path, problem.path, problem.on_key)
                fix = ("safe" if problem.fix.safe else "unsafe") if problem.fix and is_fixable else None
                reported.append(report_finding(finding, self.source.label, position, fix, source, field_of(finding)))
        return sorted(dict.fromkeys(reported), key=lambda each: each.position or ())


def by_document(findings: list[Finding]) -> Iterator[list[Finding]]:
    return (list(together) for _, together in groupby(sorted(findings, key=_document_start), _document_start))


def _document_start(finding: Finding) -> int:
    return int(finding.subject.origin.document.start)


class Placed(NamedTuple):
    """An object, and where it stands. It is the `origin` of every subject in a file."""

    manifest: Manifest
    document: Document
    found: Found

    def provenance(self, namespace: str | None) -> Provenance:
        name = self.manifest.source.name
        return Provenance(
            final=False,
            namespace=namespace,
            origin=self,
            path=self.found.path,
            scope=name,
            folder=os.path.dirname(name),
            host=self.found.host,
        )


def _without_asides(text: str) -> str:
    """Comments and the definitions of kinds speak of gangs, and declare none."""
    stretches = (text[start:end] for start, end in documents.stretches(text))
    return re.sub(_COMMENT_LINE, "", "\n".join(each for each in stretches if not re.search(_DEFINITION, each)))


def _chart_of(name: str) -> str | None:
    parts = [] if name == STDIN else os.path.abspath(name).split(os.sep)
    for index, part in enumerate(parts):
        if part == "templates" and os.path.isfile(os.path.join(chart := os.sep.join(parts[:index]), CHART)):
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
    return start + next(index for index, char in enumerate(stretch) if char != without[index])
