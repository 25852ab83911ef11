"""Reads .gangcheck.yaml and the queue file."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from webhook.config.queue_file import read_queue_file
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY, Policy, PolicyError, read_policy
from webhook.errors import CommandError
from webhook.yamltext import values
from webhook.yamltext.causes import unseen_cause
from webhook.yamltext.source import STDIN, ReadError, Source, read

_CONFIG_NAMES = (".gangcheck.yaml", ".gangcheck.yml")
_MOST_DOUBLE_STARS = 8


class SettingsError(CommandError):
    """The job cannot start. The message names the file and the cause."""


class Settings(NamedTuple):
    policy: Policy
    is_excluded: Callable[[str], bool]
    queues: tuple[str, ...] = ()
    baseline: str | None = None


def read_documents(path: str) -> tuple[Source, list[Any]]:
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
    """The files that it names are not read here: the webhook gets the same settings, and has none of them."""
    path = path or _nearest_config()
    if path is None:
        return Settings(DEFAULT_POLICY, lambda _: False)
    documents = [each for each in read_documents(path)[1] if each is not None]
    if len(documents) > 1:
        raise SettingsError(f"{path}: expected one document, found {len(documents)}")
    written = documents[0] if documents else {}
    try:
        policy = read_policy(written)
    except PolicyError as error:
        raise SettingsError(f"{path}: {error}") from None
    queues, baseline = written.get("queues") or [], written.get("baseline")
    return Settings(
        policy,
        _exclusion(policy.exclude, path),
        tuple(_beside(path, "queues", each) for each in (queues if type(queues) is list else [queues])),
        _beside(path, "baseline", baseline) if baseline else None,
    )


def _beside(settings_path: str, key: str, name: object) -> str:
    if type(name) is not str or not name or "\0" in name:
        expected = "a path, or a list of paths" if key == "queues" else "a path"
        raise SettingsError(f"{settings_path}: {key} must be {expected}, relative to this file")
    path = os.path.relpath(os.path.join(os.path.dirname(settings_path), name))
    return os.path.join(os.curdir, path) if path == STDIN else path


def _exclusion(patterns: tuple[str, ...], settings_path: str) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    if any(pattern.count("**") > _MOST_DOUBLE_STARS for pattern in patterns):
        raise SettingsError(f"{settings_path}: an exclude has ** over {_MOST_DOUBLE_STARS} times")
    from webhook.config.excludes import matcher  # pathspec would add a tenth to a run that has no excludes

    root = os.path.dirname(os.path.abspath(settings_path))
    excluded = matcher(patterns)

    def is_excluded(name: str) -> bool:
        relative = os.path.relpath(name, root).replace(os.sep, "/")
        return relative.partition("/")[0] not in (".", "..") and excluded(relative)

    return is_excluded


def load_queues(path: str | None) -> Context:
    return Context() if path is None else queues_in(*read_documents(path))


def queues_in(source: Source, documents: list[Any]) -> Context:
    try:
        return read_queue_file(source.text, documents)
    except values.ParseError as error:
        raise _fault_at(source, error.offset, f"no usable queue configuration: {error}") from None
