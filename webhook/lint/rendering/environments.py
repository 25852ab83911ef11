"""Which files and outputs describe the cluster that an overlay or a release goes to."""

import os
import re
from collections.abc import Iterable
from functools import cache

from webhook.lint.rendering.target import RenderTarget

_ENVIRONMENTS = {"dev": "dev", "development": "dev", "test": "test", "qa": "qa", "uat": "uat"}
_ENVIRONMENTS |= {"stage": "stage", "staging": "stage", "prod": "prod", "production": "prod"}


@cache
def _environments(path: str) -> tuple[tuple[str, str], ...]:
    """Each that a real path names, with the path up to the end of the folder or file that names it."""
    return tuple(
        (_ENVIRONMENTS[word], path[: part.end()])
        for part in re.finditer(r"[^/\\]+", path)
        for word in re.findall("[a-z]+", part[0].lower())
        if word in _ENVIRONMENTS
    )


def are_apart(ours: str, theirs: str) -> bool:
    """Whether two real paths name different environments. A folder that holds both, such as /home/dev, names none."""
    mine, other = _environments(ours), _environments(theirs)
    if not (mine and other):
        return False
    only_mine = {name for name, place in mine if (name, place) not in other}
    only_other = {name for name, place in other if (name, place) not in mine}
    return bool(only_mine and only_other) and only_mine.isdisjoint(only_other)


def is_deployed_apart(part: str, top: str) -> bool:
    """Whether it is named after an environment that its user is not for, as where staging builds on prod."""
    own = {name for name, place in _environments(part) if place == part}
    return bool(own) and own.isdisjoint(name for name, _ in set(_environments(top)) - set(_environments(part)))


def _variant(target: RenderTarget) -> str:
    """`eu` for overlays/eu and for values-eu.yaml."""
    return re.sub(r"\.ya?ml$|values[-_.]|[-_.]values", "", os.path.basename(target.path))


def _bases(target: RenderTarget) -> Iterable[str]:
    """Targets that share a chart or a resource are variants of one thing."""
    return (target.folder, *(target.inputs - target.fragments))


class Platform:
    """The targets that describe the cluster and hold no gang. One with gangs is a whole, and describes only itself."""

    def __init__(self, describing: list[RenderTarget], every: list[RenderTarget]) -> None:
        variants: dict[str, set[str]] = {}
        for target in every:
            for base in _bases(target):
                variants.setdefault(base, set()).add(_variant(target))
        self._other_variants = {
            each: {name for base in _bases(each) for name in variants[base]} - {_variant(each)} for each in describing
        }

    def beside(self, target: RenderTarget) -> list[RenderTarget]:
        """Of those that come in a variant of the target's name, only that one."""
        variant = _variant(target)
        return [
            each
            for each, others in self._other_variants.items()
            if variant not in others and not are_apart(target.path, each.path)
        ]
