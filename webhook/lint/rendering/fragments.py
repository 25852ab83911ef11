"""Which of the files in a run hold only parts of objects: kustomize's patches, and a chart's values."""

import os
import re
from collections.abc import Iterable
from functools import cache

from webhook.lint.sources import CHART, KUSTOMIZATIONS

_VALUES_IN_FOLDER = r"(?P<folder>|.*?/)(?:values/[^/]+|[^/]*values[^/]*)"
_FOLDERS_UP = 3  # kustomize takes patches only from its own folder and those below it


def charts_of_values(names: Iterable[str]) -> list[str]:
    """The Chart.yaml of each file of values among them."""
    values = (re.fullmatch(_VALUES_IN_FOLDER, name.replace(os.sep, "/")) for name in names if "values" in name)
    return list(filter(os.path.isfile, {each["folder"] + CHART: None for each in values if each}))


def patches_among(names: Iterable[str]) -> dict[str, str]:
    """Each with the file of the kustomization that applies it, which need not be in the run."""
    applied_in = cache(_applied_in)

    @cache
    def applied_near(folder: str) -> list[dict[str, str]]:
        above = (os.path.abspath(os.path.join(folder, *[os.pardir] * up)) for up in range(_FOLDERS_UP))
        return list(filter(None, map(applied_in, above)))

    patches = {}
    for name in names:
        for applied in applied_near(os.path.dirname(name)):
            if kustomization := applied.get(os.path.realpath(name)):
                patches[name] = kustomization
    return patches


def _applied_in(folder: str) -> dict[str, str]:
    if not any(os.path.isfile(os.path.join(folder, name)) for name in KUSTOMIZATIONS):
        return {}
    from webhook.lint.rendering.kustomizations import Kustomizations  # most runs have none

    kustomization = Kustomizations().in_folder(os.path.realpath(folder))
    return dict.fromkeys(kustomization.patches, kustomization.file) if kustomization else {}
