"""A file's text -> its documents, each YAML or JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from webhook.core.base import bounds, jsontext
from webhook.core.base.unrendered import shield, unshield
from webhook.yamltext import values
from webhook.yamltext.values import ParseError

# kubectl cuts a stream here before it parses anything. Content may follow the marker on its line.
_SEPARATOR = r"\n\ufeff?(?:%[A-Z]+ [^\n]*\n){0,8}+---(?=\s|\Z)(?:[ \t]*(?:#[^\n]*)?\r?(?=\n|\Z))?"


def _json_integer(text: str) -> int | str:
    return int(text) if len(text) <= bounds.NUMBER_CHARACTERS else text


decode_json = json.JSONDecoder(parse_int=_json_integer, parse_float=values.resolve, parse_constant=str).raw_decode


class Document(NamedTuple):
    """One document, and the stretch of text that holds it."""

    value: Any
    start: int
    end: int
    is_json: bool
    ordinal: int = 0  # among the YAML documents of that stretch


def stretches(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    # The added line break shifts every match by one, and lets a marker open the file.
    for separator in re.finditer(_SEPARATOR, "\n" + text) if "---" in text else ():
        yield start, separator.start()
        start = separator.end() - 1
        start += text.startswith("\n", start)
    yield start, len(text)


def parse(text: str, start: int, end: int) -> list[Document]:
    """The documents of one stretch. Raises ParseError, with offsets into the whole text."""
    # Files joined together bring their BOMs along. The parser would skip one without counting it.
    stretch = text[start:end].lstrip("\ufeff")
    start = end - len(stretch)
    json_error = None
    try:
        if stretch.lstrip().startswith(("{", "[")):
            try:
                return _json_documents(stretch, start)
            except json.JSONDecodeError as error:
                json_error = error  # it may still be YAML in flow style
        return [Document(value, start, end, False, index) for index, value in enumerate(values.load(stretch))]
    except ParseError as error:
        if json_error and json_error.pos > error.offset:
            raise ParseError(json_error.msg, start + json_error.pos) from None
        raise ParseError(str(error), start + error.offset) from None


def _json_documents(stretch: str, start: int) -> list[Document]:
    if jsontext.nests_too_deep(stretch):
        raise ParseError(f"it nests deeper than {bounds.NESTING} levels", 0)
    if sum(map(stretch.count, ",:[")) > bounds.DOCUMENT_NODES:
        raise ParseError(f"a document has over {bounds.DOCUMENT_NODES:,} nodes", 0)
    documents = []
    position = 0
    next_value = re.compile(r"\S").search
    while found := next_value(stretch, position):
        value, position = decode_json(stretch, found.start())
        documents.append(Document(value, start + found.start(), start + position, True))
    return documents


def embedded_documents(manifest: str) -> list[Document]:
    """Argo fills in its templates before it parses, so they may stand anywhere."""
    text = shield(manifest)
    parsed = [document for start, end in stretches(text) for document in parse(text, start, end)]
    return parsed if text == manifest else [document._replace(value=_unshielded(document.value)) for document in parsed]


def _unshielded(value: Any) -> Any:
    if type(value) is dict:
        return {unshield(key): _unshielded(each) for key, each in value.items()}
    if type(value) is list:
        return list(map(_unshielded, value))
    return unshield(value) if type(value) is str else value
