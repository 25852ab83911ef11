"""What overlays and charts have in common."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

from webhook.core.base.shapes import Json, mapping
from webhook.core.model.finding import Finding
from webhook.core.prefilter import may_hold_gang, may_hold_queued_pods
from webhook.yamltext import documents, values
from webhook.yamltext.documents import Document
from webhook.yamltext.source import Position, ReadError, Source, read


class Command(NamedTuple):
    programs: tuple[tuple[str, ...], ...]  # each with its subcommand; the first that is installed is run
    arguments: tuple[str, ...] = ()
    stdin: str = os.devnull


class Location(NamedTuple):
    file: str  # its real path
    position: Position
    is_as_written: bool = False  # the object is as that file has it, so the mistake is that file's alone


class RenderTarget(Protocol):
    """One thing that is deployed: an overlay, or a chart with one file of values. Its paths are real ones."""

    noun: str
    path: str  # by which people know it
    folder: str
    file: str  # which stands for it where a report needs a file
    inputs: set[str]  # the files that it is made from
    fragments: set[str]  # those of them that are no whole objects
    remote: list[str]  # the addresses that rendering it would fetch
    may_fail: bool  # it may not be meant to render

    def may_matter(self) -> bool:
        """False where its output can neither get a finding nor describe the cluster."""

    def namespace(self, given: str | None) -> str | None:
        """That of the objects that name none."""

    def command(self, namespace: str | None) -> Command: ...

    def rests_on_guess(self, finding: Finding) -> bool:
        """Whether it is about a value that was made up for the render."""

    def locator(self) -> Callable[[Finding], Location | None]:
        """Leads from a finding in its output to the file that people edit."""


def may_get_finding(text: str) -> bool:
    return may_hold_gang(text) or may_hold_queued_pods(text)


def source_of(path: str) -> Source:
    """Empty where it cannot be read. The program that renders it will say why."""
    with suppress(ReadError):
        if os.path.isfile(path):
            return read(path)
    return Source(path, b"")


def documents_in(source: Source) -> list[Document]:
    try:
        return [each for stretch in documents.stretches(source.text) for each in documents.parse(source.text, *stretch)]
    except values.ParseError:
        return []


def settings_in(source: Source) -> Json:
    return mapping(values.first_document(source.text))
