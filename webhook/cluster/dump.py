"""Reads what `kubectl get -o json` or `-o yaml` wrote, one object at a time: such a file can be gigabytes."""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from itertools import chain, pairwise
from typing import Any, TextIO

from webhook.cluster.store import FIELDS, ObjectStore
from webhook.core.base import bounds
from webhook.core.base.shapes import Json, string
from webhook.core.base.text import plain
from webhook.core.model.context import Context
from webhook.diagnosis.snapshot.objects import EVENTS, NODES, Snapshot, resource_name
from webhook.errors import CommandError
from webhook.yamltext import picking, values
from webhook.yamltext.source import STDIN, ReadError, label_of

_CHUNK = 1 << 20
_TOO_LARGE = f"it holds an object, or a list that is not laid out as kubectl's, of over {bounds.FILE_BYTES >> 20} MiB"
_next_token = re.compile(r"[^\s,:]").search
_JSON_START = r'\[|\{\s*["}]'
_is_json = re.compile(rf"\s*(?:{_JSON_START})").match
_json_at_margin = re.compile(rf"\n(?={_JSON_START})").search
_decode = json.JSONDecoder().raw_decode
_split_at_margin = re.compile(r"\n(?=[^ \n#])").split
_kind_in = re.compile(r"\n  kind: (\w+)").search
_anchor_in = re.compile(r" &[\w-]+(?: \[\]| \{\})?(?:\n|$)").search


def read_dump(name: str, store: ObjectStore, base: Context, progress: Callable[[str], None]) -> Snapshot:
    """Raises CommandError."""
    count = 0
    try:
        with open(0 if name == STDIN else name, "rb", closefd=name != STDIN) as file:
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "replace")
            for count, obj in enumerate(_objects(text), 1):
                _put(store, obj)
                if count % 1000 == 0:
                    progress(f"Reading: {count:,} objects so far")
    except OSError as error:
        cause = error.strerror or str(error)
    except ReadError as error:
        cause = str(error)
    except (json.JSONDecodeError, values.ParseError, RecursionError) as error:
        cause = f"it stops parsing after {count:,} objects ({getattr(error, 'msg', error)}); was it cut short?"
    else:
        if any(kind for _, kind in store.kinds):
            return _snapshot(store, base)
        cause = "it holds no Kubernetes object; write it with kubectl get -o json"
    raise CommandError(f"{label_of(name)}: {cause}")


def _put(store: ObjectStore, obj: Json) -> None:
    try:
        store.put(obj)
    except (ValueError, TypeError) as error:
        metadata = obj.get("metadata")
        name = metadata.get("name") if type(metadata) is dict else ""
        raise ReadError(f"{plain(obj.get('kind'))} {plain(name)} is not as an API server writes it: {error}") from None


def _snapshot(store: ObjectStore, base: Context) -> Snapshot:
    """A file does not say what was asked for. A kind of which it holds any object counts as listed."""
    absent = {"pods": "Pod", EVENTS: "Event", NODES: "Node", resource_name("scheduling.volcano.sh", "Queue"): "Queue"}
    kinds = {kind for _, kind in store.kinds}
    unseen = {name: "not in the file" for name, kind in absent.items() if kind not in kinds}
    # A node that has just gone leaves its pods behind for a while, but many do not.
    missing = {pod.node for pod in store.pods.values() if pod.occupies_node} - {ref.name for ref in store.nodes}
    if store.nodes and len(missing) * 10 > len(store.nodes):
        store.nodes.clear()
        unseen[NODES] = "only some are in the file"
    return store.snapshot(base, store.newest, frozenset(store.kinds), unseen)


def _objects(file: TextIO) -> Iterator[Json]:
    """Dumps of both formats may be joined. Each reader stops at the other format, and leaves what it read too far."""
    text = file.read(_CHUNK)
    while text:
        if _is_json(text):
            text = yield from _JsonStream(file, text).objects()
        else:
            blocks = _Blocks(file, text)
            yield from _yaml_objects(iter(blocks))
            text = blocks.rest


def _within(value: Any, holder: Json | None = None) -> Iterator[Json]:
    """The API server leaves the kind out of a typed list's items."""
    if type(value) is list:
        for item in value:
            yield from _within(item, holder)
    elif type(value) is dict and type(value.get("items")) is list:
        yield from _within(value["items"], value)
    elif type(value) is dict and holder and "kind" not in value:
        yield value | {"apiVersion": holder.get("apiVersion"), "kind": string(holder.get("kind")).removesuffix("List")}
    elif type(value) is dict:
        yield value


class _JsonStream:
    def __init__(self, file: TextIO, start: str) -> None:
        self._file = file
        self._text = start
        self._at = 0

    def objects(self) -> Generator[Json, None, str]:
        while (token := self._peek()) in ("[", "{"):
            yield from self._items({}) if token == "[" else self._fields()
        return self._text[self._at :]

    def _fields(self) -> Iterator[Json]:
        fields: Json = {}
        self._enter("{")
        while not self._leaves("}"):
            key = string(self._value())
            if key == "items" and self._peek() == "[":
                yield from self._items(fields)
                fields[key] = []
            else:
                fields[key] = self._value()
        yield from _within(fields)

    def _items(self, holder: Json) -> Iterator[Json]:
        self._enter("[")
        while not self._leaves("]"):
            yield from _within(self._value(), holder)

    def _enter(self, bracket: str) -> None:
        if not self._leaves(bracket):
            raise json.JSONDecodeError(f"Expecting {bracket}", "", 0)

    def _leaves(self, bracket: str) -> bool:
        is_next = self._peek() == bracket
        self._at += is_next
        return is_next

    def _peek(self) -> str:
        """The next character but for spaces and separators; empty at the end."""
        while not (token := _next_token(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = token.start()
        return token[0]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = _decode(self._text, self._at)
                return value
            except json.JSONDecodeError:
                if not self._read_on():
                    raise

    def _read_on(self) -> bool:
        rest = self._text[self._at :]
        if len(rest) > bounds.FILE_BYTES:
            raise ReadError(f"it does not parse, or {_TOO_LARGE}")
        more = self._file.read(max(_CHUNK, len(rest)))
        self._text, self._at = rest + more, 0
        return bool(more)


class _Blocks:
    """A YAML file in blocks. Each is a line that starts at the left margin, with the indented lines below it."""

    def __init__(self, file: TextIO, start: str) -> None:
        self._file = file
        self._start = start
        self.rest = ""  # from where JSON begins

    def __iter__(self) -> Iterator[str]:
        text = self._start
        # A block's own newline is split off, and the end of a chunk may have hidden that it is JSON.
        while not (end := _json_at_margin("\n" + text)) and (more := self._file.read(max(_CHUNK, len(text)))):
            *whole, last = _split_at_margin(text)
            yield from whole
            if len(last) > bounds.FILE_BYTES:
                raise ReadError(_TOO_LARGE)
            text = last + more
        if end:
            text, self.rest = text[: end.start()], text[end.start() :]
        yield from _split_at_margin(text.removesuffix("\n"))


def _yaml_objects(blocks: Iterator[str]) -> Iterator[Json]:
    """A list's items are read one by one. Everything else waits for the end of its document."""
    kept: list[str] = []
    size = 0
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        # An item at the very end may be half of one.
        is_item = block.startswith("- ") and kept[-1:] == ["items:"] and following is not None
        # Later items may refer to an anchor, so from one on the list is kept too.
        if is_item and (kind := _kind_in(block)) and not ("&" in block and _anchor_in(block)):
            selection = FIELDS.get(kind[1])
            yield from _within(picking.pick(block[2:], 2, selection) if selection else values.load(block + "\n"))
            continue
        if block.startswith("---"):
            yield from _document(kept)
            kept, size = [], 0
        kept.append(block)
        size += len(block)
        if size > bounds.FILE_BYTES:
            raise ReadError(_TOO_LARGE)
    yield from _document(kept)


def _document(blocks: list[str]) -> Iterator[Json]:
    """YAML parses wherever it is cut, but kubectl writes a List's kind after its items. Lists may be joined."""
    parsed = values.load("\n".join([*blocks, ""]))
    keys = Counter(block.partition(":")[0] for block in blocks)
    if keys["apiVersion"] and keys["kind"] < max(keys["apiVersion"], keys["items"]):
        raise ReadError("it lacks the `kind: List` that kubectl writes after the last item; was it cut short?")
    return _within(parsed)
