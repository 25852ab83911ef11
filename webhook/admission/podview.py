"""The part of a pod that rules read. The pods of one gang look alike through it."""

import msgspec
from msgspec import Raw

from webhook.core.model.keys import READ, is_gang_key

_ABSENT = Raw(b"null")


class _View(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    pass


class Owner(_View):
    api_version: str = ""
    kind: str = ""


class Metadata(_View):
    name: str = ""
    generate_name: str = ""
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    owner_references: list[Owner] | None = None


class _Container(_View):
    resources: Raw = _ABSENT
    restart_policy: Raw = _ABSENT


class _Spec(_View):
    containers: list[_Container] | None = None
    init_containers: list[_Container] | None = None
    resources: Raw = _ABSENT
    overhead: Raw = _ABSENT
    node_selector: Raw = _ABSENT
    tolerations: Raw = _ABSENT
    affinity: Raw = _ABSENT
    scheduler_name: Raw = _ABSENT
    scheduling_group: Raw = _ABSENT


class Pod(_View):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    spec: _Spec | None = None


_encode = msgspec.json.Encoder().encode


def _read(entries: dict[str, str] | None) -> dict[str, str] | None:
    if not entries or entries.keys() <= READ:
        return entries
    return {key: value for key, value in entries.items() if key in READ or is_gang_key(key)}


def project(pod: Pod) -> bytes:
    """The pod as JSON. The engine reads nothing else of it, so a verdict can be cached under this."""
    metadata = pod.metadata
    read = Metadata(
        labels=_read(metadata.labels),
        annotations=_read(metadata.annotations),
        owner_references=metadata.owner_references,
    )
    return _encode(Pod(read, pod.spec))
