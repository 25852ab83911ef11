"""Finding the files to check."""

import os
from collections.abc import Callable, Iterable, Iterator

from webhook.report.results import Unchecked
from webhook.yamltext.source import STDIN, ReadError, Source, label_of, read

CHART = "Chart.yaml"
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_RENDERABLE = (CHART, *KUSTOMIZATIONS)
_EXTENSIONS = (".yaml", ".yml", ".json")
_NOT_SEARCHED = frozenset((".git", ".hg", ".svn", ".terraform", ".tox", ".venv", "node_modules"))


def is_renderable(name: str) -> bool:
    return name.endswith(_RENDERABLE) and os.path.basename(name) in _RENDERABLE


def renderable_files(root: str, is_excluded: Callable[[str], bool]) -> list[str]:
    """The kustomizations and charts below the folder, found without reading any file."""
    found: list[str] = []
    for folder, below, names in os.walk(root):
        below[:] = sorted(name for name in below if name not in _NOT_SEARCHED)
        found += [os.path.join(folder, name) for name in _RENDERABLE if name in names]
    return [each for each in found if not is_excluded(each)]


def _read(name: str) -> Source | Unchecked:
    try:
        return read(name)
    except ReadError as error:
        return Unchecked(label_of(name), str(error))


def _place_in_walk(path: str) -> tuple[list[str], str]:
    return os.path.abspath(path).split(os.sep), path


def discover(paths: Iterable[str], is_excluded: Callable[[str], bool]) -> Iterator[Source | Unchecked]:
    """Each file once: those named, whatever their extension, and the manifests in each folder."""
    seen: set[str] = set()
    # Some findings go to the later of two objects, so the order is that of a walk, whatever the arguments' order.
    for path in sorted(paths, key=_place_in_walk):
        if path == STDIN or not is_excluded(path):
            yield from _visit(
                path,
                path if path == STDIN else os.path.realpath(path),
                os.path.isdir(path),
                seen,
                is_excluded,
            )


def _visit(
    path: str, real: str, is_folder: bool, seen: set[str], is_excluded: Callable[[str], bool]
) -> Iterator[Source | Unchecked]:
    if real in seen:
        return
    seen.add(real)
    if not is_folder:
        yield _read(path)
        return
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        yield Unchecked(path, error.strerror or str(error))
        return
    for entry in entries:
        is_link = entry.is_symlink()
        # os.path, unlike the entry, answers False for a link that loops.
        is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
        is_file = os.path.isfile(entry) if is_link else entry.is_file()
        is_manifest = entry.name.lower().endswith(_EXTENSIONS) or entry.name in KUSTOMIZATIONS
        wanted = entry.name not in _NOT_SEARCHED if is_folder else is_file and is_manifest
        if wanted and not is_excluded(entry.path):
            target = os.path.realpath(entry) if is_link else f"{real}{os.sep}{entry.name}"
            yield from _visit(entry.path.removeprefix(f".{os.sep}"), target, is_folder, seen, is_excluded)
