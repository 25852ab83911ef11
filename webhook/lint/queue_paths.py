"""What `queues` in the settings names, or --queues: YuniKorn's configuration, and files of Volcano's Queues."""

import os
from collections.abc import Iterable

from webhook.config.settings import SettingsError, queues_in, read_documents
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.context import Context
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.lint.manifests import Manifest
from webhook.lint.sources import discover
from webhook.report.results import Unchecked
from webhook.yamltext.source import Source

_QUEUE = group_and_kind({"apiVersion": VOLCANO_QUEUES.api_version, "kind": VOLCANO_QUEUES.kind})


def read_queue_paths(paths: Iterable[str]) -> tuple[Context, Source | None, list[Source]]:
    """YuniKorn's queues, their file, and the files that hold Volcano's. Raises SettingsError."""
    context, queue_file, volcano_files = Context(), None, []
    for path in paths:
        if os.path.isdir(path):
            volcano_files += _in_folder(path)
            continue
        source, documents = read_documents(path)
        if _holds_volcano_queue(source):
            volcano_files.append(source)
        elif yunikorn_in(context).queues is None:
            context, queue_file = queues_in(source, documents), source
        else:
            raise SettingsError(f"{path}: it holds no Volcano Queue, and YuniKorn's queues come from one file")
    return context, queue_file, volcano_files


def _in_folder(path: str) -> list[Source]:
    files = []
    for source in discover([path], lambda _: False):
        if isinstance(source, Unchecked):
            raise SettingsError(f"{source.file}: {source.message}")
        if _holds_volcano_queue(source):
            files.append(source)
    if not files:
        raise SettingsError(f"{path}: this folder holds no Volcano Queue; for YuniKorn's queues, name their file")
    return files


def _holds_volcano_queue(source: Source) -> bool:
    if _QUEUE[0] not in source.text:
        return False
    manifest = Manifest(source)
    for fault in manifest.unchecked:
        raise SettingsError(f"{fault.file}:{fault.line}: {fault.message}")
    return any(group_and_kind(found.obj) == _QUEUE for _, found in manifest.objects)
