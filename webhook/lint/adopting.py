"""Puts suggestions into the text of their files."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from webhook.lint.manifests import Manifest
from webhook.lint.suggest import Suggestion
from webhook.yamltext.edits import Replacement, replaced
from webhook.yamltext.locate import Layer
from webhook.yamltext.merging import Entries, Merge, merge, merged, nested
from webhook.yamltext.source import Source


class Adoption(NamedTuple):
    before: Source
    after: Source
    made: Sequence[Replacement]
    adopted: Sequence[Suggestion]
    left: Sequence[Suggestion]  # they would change more than their own workload


def adopt(suggestions: Iterable[Suggestion]) -> list[Adoption]:
    """One for each file. Nothing is written."""
    files: dict[Manifest, dict[tuple[int, int], list[Suggestion]]] = {}
    for suggestion in suggestions:
        manifest, document, _ = suggestion.workload.subject.origin
        files.setdefault(manifest, {}).setdefault((document.start, document.ordinal), []).append(suggestion)
    return [_adopt(manifest.source, documents.values()) for manifest, documents in files.items()]


def _adopt(source: Source, by_document: Iterable[list[Suggestion]]) -> Adoption:
    layer = Layer(source.text)
    made: list[Replacement] = []
    adopted: list[Suggestion] = []
    left: list[Suggestion] = []
    for suggestions in by_document:
        document = suggestions[0].workload.subject.origin.document
        replacements = merge(layer, document, list(map(_merge_of, suggestions)))
        made += replacements or ()
        (adopted if replacements else left).extend(suggestions)
    made.sort()
    return Adoption(source, source.with_text(replaced(source.text, made)), made, adopted, left)


def _merge_of(suggestion: Suggestion) -> Merge:
    entries: Entries = {}
    for addition in suggestion.additions:
        entries = merged(entries, nested(addition.path, addition.fields))
    return Merge(suggestion.workload.subject.path, entries)
