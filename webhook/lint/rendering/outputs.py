"""What each overlay and release has rendered to, or why it has not."""

import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from webhook.core.base.shapes import grouped
from webhook.core.base.text import listing
from webhook.lint.batches import cores
from webhook.lint.rendering.programs import RenderError, RenderOptions, render
from webhook.lint.rendering.target import RenderTarget
from webhook.lint.rendering.targets import Paths
from webhook.report.results import Unchecked
from webhook.yamltext.source import Source


@contextmanager
def _threads() -> Iterator[tuple[ThreadPoolExecutor, threading.Event]]:
    """Ctrl-C and SIGTERM set the event, and wait until the threads have ended their programs."""
    pool, stop = ThreadPoolExecutor(cores()), threading.Event()
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield pool, stop
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        signal.signal(signal.SIGTERM, handler)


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
        with _threads() as (pool, stop):
            for target, output in zip(due, pool.map(partial(self._render, stop), due), strict=True):
                if isinstance(output, Source):
                    self.sources[target] = output
                else:
                    self._failures[target] = output

    def _render(self, stop: threading.Event, target: RenderTarget) -> Source | str:
        try:
            return Source(self.paths.shown(target.file), render(target, self.options, stop))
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
