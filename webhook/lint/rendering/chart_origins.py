"""From a finding in a Helm release's output to the values or the template that wrote it."""

import glob
import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from webhook.core.base.shapes import Path, mappings
from webhook.core.model.finding import Finding
from webhook.lint.places import child_of
from webhook.lint.pointer import Pointer
from webhook.lint.rendering.target import Location, documents_in, settings_in, source_of
from webhook.lint.sources import CHART
from webhook.yamltext.source import Source

_ACTION = r"\{\{.{0,500}?\}\}"


class ChartOrigins:
    def __init__(self, chart: str, values: list[str], helpers: list[str]) -> None:
        """The file of values that wins comes first."""
        self._chart = chart
        self._helpers = helpers
        self._read = cache(source_of)
        self._pointer = cache(Pointer)
        self._values = [(source, each) for source in map(source_of, values) for each in documents_in(source)]

    def locate(self, finding: Finding) -> Location | None:
        manifest, document, _ = finding.subject.origin
        template = self._template(self._chart, (manifest.rendered_from(document.start) or "").split("/")[1:])
        return self._in_values(finding, template) or self._in_template(finding, template)

    def _template(self, chart: str, steps: list[str]) -> Source:
        """Helm calls a subchart by its name or its alias, neither of which need be its folder's."""
        if len(steps) > 2 and steps[0] == "charts":
            dependencies = mappings(settings_in(self._read(os.path.join(chart, CHART))).get("dependencies"))
            name = next((each.get("name") for _, each in dependencies if each.get("alias") == steps[1]), steps[1])
            for file in glob.glob(os.path.join(glob.escape(chart), "charts", "*", CHART)):
                if settings_in(self._read(file)).get("name") == name:
                    return self._template(os.path.dirname(file), steps[2:])
        return self._read(os.path.realpath(os.path.join(chart, *steps)))

    def _in_values(self, finding: Finding, template: Source) -> Location | None:
        """Only for a string that stands once in a file of values, and neither in the template nor in a helper."""
        subject, on_key = finding.subject, finding.problem.on_key
        value, key, inside = subject.origin.document.value, None, subject.path + finding.problem.path
        while inside and type(value) is not str:
            key, value, inside = inside[0], child_of(value, inside[0]), inside[1:]
        if type(value) is not str or any(value in each.text for each in (template, *map(self._read, self._helpers))):
            return None
        for source, document in self._values:
            paths = [
                each for each in _paths_to(value, document.value, ()) if inside or not on_key or each[-1:] == (key,)
            ]
            if len(paths) == 1:
                return Location(source.name, self._pointer(source).position(document, (), paths[0] + inside, on_key))
            if paths:
                break
        return None

    def _in_template(self, finding: Finding, template: Source) -> Location | None:
        if not template.text:
            return None  # it is in a packed subchart
        subject, problem = finding.subject, finding.problem
        manifest, document, _ = subject.origin
        rendered = self._pointer(manifest.source).position(document, subject.path, problem.path, problem.on_key)
        text = template.text
        line = _line_for(rendered.excerpt, text) or _line_for(f"kind: {subject.kind}", text) or range(1)
        marked = rendered.excerpt[rendered.excerpt_column :][: rendered.width]
        start = text.find(marked, line.start + rendered.excerpt_column - _indent(rendered.excerpt), line.stop)
        stretch = line if start < 0 else range(start, start + len(marked))
        return Location(template.name, template.position(stretch), True)


def _paths_to(text: str, node: Any, path: Path) -> Iterator[Path]:
    if type(node) in (dict, list):
        for key, child in node.items() if type(node) is dict else enumerate(node):
            yield from _paths_to(text, child, (*path, key))
    elif node == text:
        yield path


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _line_for(rendered: str, template: str) -> range | None:
    """The line of the template that could give the rendered one, and has the most text in common with it."""
    best, most = None, 0
    for line in re.finditer(r"\S[^\r\n]*", template):
        pieces = [each.strip() for each in re.split(_ACTION, line[0])]
        letters = sum(map(str.isalnum, "".join(pieces))) if _holds_in_order(rendered.strip(), pieces) else 0
        if letters > most:
            best, most = range(*line.span()), letters
    return best


def _holds_in_order(text: str, pieces: list[str]) -> bool:
    at = 0
    for piece in pieces:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(pieces[0]) and text.endswith(pieces[-1])
