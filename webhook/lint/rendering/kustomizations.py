"""One kustomization file, and the files and folders that it names."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from webhook.core.base.shapes import dig, sequence, string
from webhook.core.prefilter import may_describe_cluster
from webhook.lint.rendering.target import may_get_finding, settings_in, source_of
from webhook.lint.sources import KUSTOMIZATIONS

PATCH_FIELDS = ("patchesStrategicMerge", "patches", "patchesJson6902")  # in the order in which they are applied
_PLUGIN_FIELDS = ("generators", "transformers", "validators")
_REMOTE = r"(?i)[a-z][\w+.-]*::|(?:https?|ssh|git|file|oci)://|[\w.-]+@[\w.-]+[:/]|github\.com[:/]"


class Kustomization:
    def __init__(self, file: str, known: "Kustomizations") -> None:
        self.file = file
        self.folder = os.path.dirname(file)
        self.source = source_of(file)
        self.settings = settings_in(self.source)
        self.remote: list[str] = []
        self._known = known
        self.resources = self._paths([*self.listed("resources"), *self.listed("bases")])
        self.components = self._paths(self.listed("components"))
        self.patches = self._paths(
            dig(each, "path") or each for field in PATCH_FIELDS for each in self.listed(field) if not is_inline(each)
        )
        self.plugins = self._paths(
            each for field in _PLUGIN_FIELDS for each in self.listed(field) if not is_inline(each)
        )
        self.data = self._paths(self._data_files())

    def listed(self, field: str) -> list[Any]:
        return sequence(self.settings.get(field))

    def path_of(self, written: str) -> str:
        return os.path.realpath(os.path.join(self.folder, written.replace("\0", "")))

    def _paths(self, entries: Iterable[Any]) -> list[str]:
        written = [each for each in entries if type(each) is str and each]
        self.remote += [each for each in written if re.match(_REMOTE, each)]
        return [self.path_of(each) for each in written if not re.match(_REMOTE, each)]

    def _data_files(self) -> Iterator[Any]:
        for generator in (*self.listed("configMapGenerator"), *self.listed("secretGenerator")):
            yield from (string(each).split("=", 1)[-1] for each in sequence(dig(generator, "files")))
            yield from (*sequence(dig(generator, "envs")), dig(generator, "env"))
        yield from (dig(each, "path") for each in self.listed("replacements"))
        yield from (*self.listed("crds"), *self.listed("configurations"), dig(self.settings, "openapi", "path"))

    @cached_property
    def used(self) -> "list[Kustomization]":
        return list(filter(None, map(self._known.in_folder, [*self.resources, *self.components, *self.plugins])))

    def at(self, folder: str) -> "Kustomization | None":
        return self._known.in_folder(folder)

    @cached_property
    def may_matter(self) -> bool:
        """kustomize makes up no words. But where a part is missing or generated, it has to say what comes of it."""
        parts = [*self.resources, *self.components, *self.patches]
        files = [each for each in parts if not self.at(each)]
        is_generated = any(map(self.settings.get, (*_PLUGIN_FIELDS, "helmCharts", "helmChartInflationGenerator")))
        if self.remote or is_generated or not self.settings or not all(map(os.path.isfile, files)):
            return True
        texts = (source_of(each).text for each in (self.file, *files, *self.data))
        return any(may_get_finding(text) or may_describe_cluster(text) for text in texts)


def is_inline(entry: Any) -> bool:
    """Where a path may stand, so may the YAML itself."""
    return type(entry) is str and ("\n" in entry.strip() or entry.lstrip().startswith("{"))


class Kustomizations:
    """Each is read once, however many overlays use it."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Kustomization | None] = {}

    def in_folder(self, folder: str) -> Kustomization | None:
        if folder not in self._by_folder:
            files = (os.path.join(folder, name) for name in KUSTOMIZATIONS if os.path.isdir(folder))
            file = next(filter(os.path.isfile, files), None)
            self._by_folder[folder] = Kustomization(file, self) if file else None
        return self._by_folder[folder]
