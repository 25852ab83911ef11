"""Which Helm charts are installed, and with which values."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from webhook.core.kinds.registry import KINDS
from webhook.core.model.finding import Finding
from webhook.lint.rendering.chart_origins import ChartOrigins
from webhook.lint.rendering.target import Command, Location, settings_in, source_of
from webhook.lint.sources import CHART

_OTHER_VALUES = r"(?i)(?:values[-_.](?!schema\.).+|.+[-_.]values)\.ya?ml"
_ASKED_API = r'APIVersions\.Has\s+"(([\w.-]+)/[\w/]+)"'
_KNOWN_GROUPS = {kind.group for kind in KINDS.values() if kind.is_custom}
_RELEASE_NAME = "release-name"  # helm makes it up, and would refuse one that reads as a variable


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
        arguments = [".", f"--namespace={self.namespace(namespace)}"]
        # With no cluster to ask, helm would leave out what a chart makes only where its scheduler or operator is.
        asked = {each for file in self.inputs for each in re.findall(_ASKED_API, source_of(file).text)}
        arguments += [f"--api-versions={api}" for api, group in sorted(asked) if group in _KNOWN_GROUPS]
        # On stdin, since --values would split a name at its commas.
        return Command((("helm", "template"),), (*arguments, "--values=-"), self._values or os.devnull)

    def rests_on_guess(self, finding: Finding) -> bool:
        """A queue or a namespace may be named after the release."""
        problem = finding.problem
        is_too_large = bool(problem.overrun and problem.overrun.amounts)
        return (
            finding.rule in ("queue-rejects-gang", "unknown-queue")
            and _RELEASE_NAME in problem.text
            and not is_too_large
        )

    def locator(self) -> Callable[[Finding], Location | None]:
        values = filter(None, (self._values, os.path.join(self.folder, "values.yaml")))
        helpers = [each for each in self.inputs if os.path.basename(each).startswith("_")]
        return ChartOrigins(self.folder, list(map(os.path.realpath, values)), helpers).locate


def releases_in(folders: Iterable[str], is_excluded: Callable[[str], bool]) -> Iterator[HelmRelease]:
    """A subchart is checked as a part of its parent, which gives it its values."""
    charts = dict.fromkeys(folders)
    for chart in charts:
        above, parent = os.path.split(os.path.dirname(chart))
        is_subchart = parent == "charts" and above in charts
        if is_subchart or settings_in(source_of(os.path.join(chart, CHART))).get("type") == "library":
            continue
        others = [file for file in _files_in(chart) if re.fullmatch(_OTHER_VALUES, os.path.basename(file))]
        others += [file for file in _files_in(os.path.join(chart, "values")) if file.endswith((".yaml", ".yml"))]
        others = [file for file in others if not is_excluded(file)]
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
