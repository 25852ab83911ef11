"""Which Helm charts are installed, with which values, and where in a template a rendered line comes from."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from webhook.core.model.finding import Finding
from webhook.lint.pointer import Pointer
from webhook.lint.rendering.target import Command, Location, settings_in, source_of
from webhook.lint.sources import CHART
from webhook.yamltext.source import Source

_OTHER_VALUES = r"(?i)(?:values[-_.](?!schema\.).+|.+[-_.]values)\.ya?ml"
_ACTION = r"\{\{.{0,500}?\}\}"


class HelmRelease:
    """A chart with its own values, or with one more file of them on top."""

    noun = "Helm release"

    def __init__(self, chart: str, values: str | None, inputs: set[str], may_fail: bool = False) -> None:
        self.folder = chart
        self.path = values or chart
        self.file = values or os.path.join(chart, CHART)
        self.inputs = self.fragments = inputs | {os.path.realpath(self.file)}
        self.remote: list[str] = []
        self.may_fail = may_fail
        self._values = values

    def may_matter(self) -> bool:
        return True

    def namespace(self, given: str | None) -> str:
        """Helm would say `default`. This reads as a variable, so that nothing is concluded from it."""
        return given or "$NAMESPACE_OF_" + re.sub(r"\W", "_", os.path.basename(self.folder), flags=re.ASCII)

    def command(self, namespace: str | None) -> Command:
        arguments = (".", f"--namespace={self.namespace(namespace)}")
        # On stdin, since --values would split a name at its commas.
        return Command((("helm", "template"),), (*arguments, "--values=-"), self._values or os.devnull)

    def locator(self) -> Callable[[Finding], Location | None]:
        return partial(_locate, self.folder, cache(source_of), cache(Pointer))


def releases_in(folders: Iterable[str]) -> Iterator[HelmRelease]:
    """A subchart is checked as a part of its parent, which gives it its values."""
    charts = dict.fromkeys(folders)
    for chart in charts:
        above, parent = os.path.split(os.path.dirname(chart))
        is_subchart = parent == "charts" and above in charts
        if is_subchart or settings_in(source_of(os.path.join(chart, CHART))).get("type") == "library":
            continue
        others = [file for file in _files_in(chart) if re.fullmatch(_OTHER_VALUES, os.path.basename(file))]
        others += [file for file in _files_in(os.path.join(chart, "values")) if file.endswith((".yaml", ".yml"))]
        inputs = {os.path.join(chart, name) for name in (CHART, "values.yaml")} | {
            os.path.realpath(os.path.join(folder, name))
            for part in ("templates", "charts")
            for folder, _, names in os.walk(os.path.join(chart, part))
            for name in names
        }
        # Its own values may leave out what each of the others must set.
        yield HelmRelease(chart, None, inputs, may_fail=bool(others))
        yield from (HelmRelease(chart, each, inputs) for each in others)


def _files_in(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in sorted(next(os.walk(folder), ("", [], []))[2])]


def _locate(
    chart: str, read: Callable[[str], Source], pointer: Callable[[Source], Pointer], finding: Finding
) -> Location | None:
    subject, problem = finding.subject, finding.problem
    manifest, document = subject.origin
    # Helm's name for it starts with the chart's name, which need not be its folder's.
    template = read(os.path.join(chart, *(manifest.rendered_from(document.start) or "").split("/")[1:]))
    if not template.text:
        return None  # it is in a packed subchart
    rendered = pointer(manifest.source).position(document, subject.path, problem.path, problem.on_key)
    line = _line_for(rendered.excerpt, template.text) or _line_for(f"kind: {subject.kind}", template.text) or range(1)
    marked = rendered.excerpt[rendered.excerpt_column :][: rendered.width]
    start = template.text.find(marked, line.start + rendered.excerpt_column - _indent(rendered.excerpt), line.stop)
    return Location(template.name, template.position(line if start < 0 else range(start, start + len(marked))), True)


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
