"""What each overlay and release has rendered to, or why it has not."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from webhook.core.base.shapes import grouped
from webhook.core.base.text import listing
from webhook.lint.batches import cores
from webhook.lint.rendering.programs import RenderError, RenderOptions, render
from webhook.lint.rendering.target import RenderTarget
from webhook.lint.rendering.targets import Paths
from webhook.report.results import Unchecked
from webhook.yamltext.source import Source


class Outputs:
    def __init__(self, targets: list[RenderTarget], paths: Paths, options: RenderOptions) -> None:
        self.targets = targets
        self.paths = paths
        self.options = options
        self.sources: dict[RenderTarget, Source] = {}  # each is named after its target's file
        self._failures: dict[RenderTarget, str] = {}
        self.render(targets)

    def render(self, targets: Iterable[RenderTarget]) -> None:
        due = [each for each in targets if each.may_matter()]
        with ThreadPoolExecutor(cores()) as pool:
            for target, output in zip(due, pool.map(self._render, due), strict=True):
                if isinstance(output, Source):
                    self.sources[target] = output
                else:
                    self._failures[target] = output

    def _render(self, target: RenderTarget) -> Source | str:
        try:
            return Source(self.paths.shown(target.file), render(target, self.options))
        except (RenderError, UnicodeError) as error:
            return str(error)

    @property
    def checked(self) -> list[RenderTarget]:
        """Those that rendered, and those that had no need to."""
        return [each for each in self.targets if each not in self._failures]

    @property
    def unchecked(self) -> list[Unchecked]:
        """One for each cause, since a missing program or a broken base fails many alike."""
        by_cause = grouped((cause, target) for target, cause in self._failures.items() if not target.may_fail)
        unchecked = []
        for cause, (first, *rest) in by_cause.items():
            nor = f", nor {listing(self.paths.shown(each.path) for each in rest)}" if rest else ""
            unchecked.append(Unchecked(self.paths.shown(first.file), f"it was not rendered{nor}: {cause}"))
        return unchecked
