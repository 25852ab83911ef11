"""Reads .gangcheck.yaml and the queue file."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from webhook.config.queue_file import read_queue_file
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY, Policy, PolicyError, read_policy
from webhook.yamltext import values
from webhook.yamltext.causes import unseen_cause
from webhook.yamltext.source import ReadError, Source, read

_CONFIG_NAMES = (".gangcheck.yaml", ".gangcheck.yml")
_MOST_DOUBLE_STARS = 8


class SettingsError(Exception):
    """The job cannot start. The message names the file and the cause."""


class Settings(NamedTuple):
    policy: Policy
    is_excluded: Callable[[str], bool]


def _documents(path: str) -> tuple[Source, list[Any]]:
    """Raises SettingsError."""
    try:
        source = read(path)
    except ReadError as error:
        raise SettingsError(f"{path}: {error}") from None
    try:
        return source, values.load(source.text, strings_only=True)
    except values.ParseError as error:
        raise _fault_at(
            source, error.offset, f"it does not parse: {error}{unseen_cause(source.text, error.offset)}"
        ) from None


def _fault_at(source: Source, offset: int, cause: str) -> SettingsError:
    return SettingsError(f"{source.label}:{source.line_and_column(offset)[0]}: {cause}")


def _nearest_config() -> str | None:
    folder = os.getcwd()
    while True:
        for name in _CONFIG_NAMES:
            if os.path.exists(path := os.path.join(folder, name)):
                return path
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def load_settings(path: str | None) -> Settings:
    path = path or _nearest_config()
    if path is None:
        return Settings(DEFAULT_POLICY, lambda _: False)
    documents = [each for each in _documents(path)[1] if each is not None]
    if len(documents) > 1:
        raise SettingsError(f"{path}: expected one document, found {len(documents)}")
    try:
        policy = read_policy(documents[0] if documents else None)
    except PolicyError as error:
        raise SettingsError(f"{path}: {error}") from None
    if not policy.exclude:
        return Settings(policy, lambda _: False)
    if any(pattern.count("**") > _MOST_DOUBLE_STARS for pattern in policy.exclude):
        raise SettingsError(f"{path}: an exclude has ** over {_MOST_DOUBLE_STARS} times")
    from webhook.config.excludes import matcher  # pathspec would add a tenth to a run that has no excludes

    root = os.path.dirname(os.path.abspath(path))
    excluded = matcher(policy.exclude)

    def is_excluded(name: str) -> bool:
        relative = os.path.relpath(name, root).replace(os.sep, "/")
        return relative.partition("/")[0] not in (".", "..") and excluded(relative)

    return Settings(policy, is_excluded)


def load_queues(path: str | None) -> Context:
    if path is None:
        return Context()
    source, documents = _documents(path)
    try:
        return read_queue_file(source.text, documents)
    except values.ParseError as error:
        raise _fault_at(source, error.offset, f"no usable queue configuration: {error}") from None
