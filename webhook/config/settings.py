"""Reads .gangcheck.yaml and the queue file."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY, Policy, PolicyError, read_policy
from webhook.yamltext import values
from webhook.yamltext.source import ReadError, read

_CONFIG_NAMES = (".gangcheck.yaml", ".gangcheck.yml")


class SettingsError(Exception):
    """The job cannot start. The message names the file and the cause."""


class Settings(NamedTuple):
    policy: Policy
    is_excluded: Callable[[str], bool]


def _documents(path: str) -> list[Any]:
    try:
        source = read(path)
    except ReadError as error:
        raise SettingsError(f"{path}: {error}") from None
    try:
        return [value for value in values.load(source.text, strings_only=True) if value is not None]
    except values.ParseError as error:
        raise SettingsError(f"{path}:{source.line_and_column(error.offset)[0]}: it does not parse: {error}") from None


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
    documents = _documents(path)
    if len(documents) > 1:
        raise SettingsError(f"{path}: expected one document, found {len(documents)}")
    try:
        policy = read_policy(documents[0] if documents else None)
    except PolicyError as error:
        raise SettingsError(f"{path}: {error}") from None
    if not policy.exclude:
        return Settings(policy, lambda _: False)
    root = os.path.dirname(os.path.abspath(path))
    excluded = re.compile("|".join(map(_as_expression, policy.exclude))).match

    def is_excluded(name: str) -> bool:
        relative = os.path.relpath(name, root).replace(os.sep, "/")
        return relative.partition("/")[0] not in (".", "..") and excluded(relative) is not None

    return Settings(policy, is_excluded)


def _as_expression(pattern: str) -> str:
    """As in .gitignore: a pattern with no inner slash matches at any depth, and a folder takes its files along."""
    trimmed = pattern.rstrip("/")
    lead = "" if "/" in trimmed else "(?:.*/)?"
    end = "/" if pattern.endswith("/") else "(?:/|$)"
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", trimmed.removeprefix("./").lstrip("/"))
    return lead + "".join(wildcards.get(part) or re.escape(part) for part in parts) + end


def load_queues(path: str | None) -> Context:
    if path is None:
        return Context()
    from webhook.config import configmaps
    from webhook.core.schedulers.yunikorn.queue_config import (  # most runs have no queue file
        QueueConfigError,
        read_queue_config,
    )

    documents = _documents(path)
    try:
        if config_maps := configmaps.among(documents):
            return Context(configmaps.queues(config_maps), configmaps.disables_gangs(config_maps))
        if len(documents) != 1:
            raise QueueConfigError("expected a queues.yaml, or YuniKorn's ConfigMap")
        return Context(read_queue_config(documents[0]))
    except QueueConfigError as error:
        raise SettingsError(f"{path}: no usable queue configuration: {error}") from None
