"""Which files and outputs describe the cluster that an overlay or a release goes to."""

import os
import re
from functools import cache

from webhook.lint.rendering.target import Target

_ENVIRONMENTS = {"dev": "dev", "development": "dev", "test": "test", "qa": "qa", "uat": "uat"}
_ENVIRONMENTS |= {"stage": "stage", "staging": "stage", "prod": "prod", "production": "prod"}


@cache
def _environments(path: str) -> frozenset[str]:
    return frozenset(_ENVIRONMENTS[word] for word in re.findall("[a-z]+", path.lower()) if word in _ENVIRONMENTS)


def are_apart(ours: str, theirs: str) -> bool:
    """Whether the two real paths name different environments, below the folder that holds both."""
    shared = len(os.path.commonpath([ours, theirs]))
    mine, other = _environments(ours[shared:]), _environments(theirs[shared:])
    return bool(mine and other) and mine.isdisjoint(other)


def _variant(target: Target) -> str:
    """`eu` for overlays/eu and for values-eu.yaml."""
    return re.sub(r"\.ya?ml$|values[-_.]|[-_.]values", "", os.path.basename(target.path))


class Platform:
    """The targets that describe the cluster and hold no gang. One with gangs is a whole, and describes only itself."""

    def __init__(self, describing: list[Target], every: list[Target]) -> None:
        self._describing = describing
        users: dict[str, set[Target]] = {}
        for target in every:
            for file in target.inputs:
                users.setdefault(file, set()).add(target)
        # Targets that share a file are versions of one thing.
        self._versions = {each: set().union(*(users[file] for file in each.inputs)) for each in describing}
        self._variants = {each: set(map(_variant, versions)) for each, versions in self._versions.items()}

    def beside(self, target: Target) -> list[Target]:
        variant = _variant(target)
        return [
            each
            for each in self._describing
            if target not in self._versions[each]
            and (variant not in self._variants[each] or variant == _variant(each))
            and not are_apart(target.path, each.path)
        ]
