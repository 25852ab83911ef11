"""The overlays and charts among the paths of a run."""

import os
from collections.abc import Callable, Iterable
from functools import cache

from webhook.core.base.text import listing, plural, printable
from webhook.lint.rendering.charts import releases_in
from webhook.lint.rendering.overlays import overlays_in
from webhook.lint.rendering.target import RenderTarget
from webhook.lint.sources import CHART, is_renderable, renderable_files
from webhook.report.results import Note
from webhook.yamltext.source import STDIN

_MOST_NAMED = 10


class Paths:
    """Between the names that a run has for its files, and their real paths."""

    def __init__(self, asked: Iterable[str]) -> None:
        self._are_absolute = all(map(os.path.isabs, asked))
        self._real_folder = cache(os.path.realpath)

    def real(self, name: str) -> str:
        if os.path.islink(name):
            return os.path.realpath(name)
        return os.path.join(self._real_folder(os.path.dirname(name)), os.path.basename(name))

    def shown(self, real: str) -> str:
        return real if self._are_absolute else os.path.relpath(real)


def targets_among(names: Iterable[str], is_excluded: Callable[[str], bool]) -> list[RenderTarget]:
    found = [(os.path.realpath(os.path.dirname(each)), os.path.basename(each)) for each in names if is_renderable(each)]
    targets: list[RenderTarget] = [
        *overlays_in(folder for folder, name in found if name != CHART),
        *releases_in((folder for folder, name in found if name == CHART), is_excluded),
    ]
    return sorted((each for each in targets if not is_excluded(each.file)), key=lambda each: each.path)


def targets_to_render(asked: list[str], names: list[str], is_excluded: Callable[[str], bool]) -> list[RenderTarget]:
    """Those in the folders, and those anywhere in the repository that use a file which is named by itself.

    pre-commit names only the files that have changed, and a change to a base or a patch shows only in its overlays.
    """
    read = set(names)
    named = {each for each in asked if each != STDIN and each in read}
    targets = targets_among((each for each in names if each not in named), is_excluded)
    real = set(map(os.path.realpath, named))
    roots = set(map(_repository_of, set(map(os.path.dirname, real))))
    nearby = (file for root in sorted(roots) for file in renderable_files(root, is_excluded))
    targets += [each for each in targets_among(nearby, is_excluded) if not real.isdisjoint(each.inputs)]
    return list({each.file: each for each in targets}.values())


def _repository_of(folder: str) -> str:
    """Outside of any, the working directory stands for it if the folder is below that."""
    above = folder
    while above != os.path.dirname(above):
        if os.path.exists(os.path.join(above, ".git")):
            return above
        above = os.path.dirname(above)
    return os.getcwd() if folder.startswith(os.getcwd() + os.sep) else folder


def counted(targets: list[RenderTarget]) -> str:
    nouns = [each.noun for each in targets]
    return " and ".join(plural(nouns.count(noun), noun) for noun in dict.fromkeys(nouns))


def not_rendered(targets: list[RenderTarget], paths: Paths) -> Note:
    named = listing((printable(paths.shown(each.path)) for each in targets), _MOST_NAMED)
    text = f"{counted(targets)} {'was' if len(targets) == 1 else 'were'} not rendered: {named}"
    advice = "--render checks what kustomize and Helm make of the files"
    return Note(paths.shown(targets[0].file), f"{text}. {advice}", "unrendered")
