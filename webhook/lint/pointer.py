"""Where one file's findings are, and how its fixes would change it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial

from webhook.core.base.problem import Edit
from webhook.core.base.shapes import Path
from webhook.core.model.finding import Finding
from webhook.lint.sharing import Sharing
from webhook.yamltext.documents import Document
from webhook.yamltext.edits import Replacement, replacements, vacancy
from webhook.yamltext.locate import Cursor, Layer, Layers, find
from webhook.yamltext.source import Position, Source


class Pointer:
    """Holds the file's node tree, which is many times its size: keep it for one document at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._layer = Layer(source.text)
        self._inner: Layers = {}
        self._object_path: Path = ()
        self._sharing = Sharing()

    def _find(self, document: Document, object_path: Path, path: Path) -> Cursor:
        if object_path[:2] != self._object_path[:2]:  # another item of a List
            self._inner, self._object_path = {}, object_path
        return find(self._layer, document, object_path, path, self._inner)

    def position(self, document: Document, object_path: Path, path: Path, on_key: bool = False) -> Position:
        return self._source.position(self._find(document, object_path, path).stretch_to_mark(on_key))

    def _finder(self, finding: Finding) -> Callable[[Path], Cursor]:
        return partial(self._find, finding.subject.origin.document, finding.subject.path)

    def fixes(self, findings: Iterable[Finding]) -> list[list[Replacement]]:
        """For each finding. Text that an anchor shares is changed only if all its places need that change."""
        planned = []
        asking: dict[Hashable, set[Path]] = {}
        for finding in findings:
            made = tuple(self._replacements(finding))
            shared = list(self._shared_texts(finding)) if made else []
            for text, path, _ in shared:
                asking.setdefault((made, text), set()).add(path)
            planned.append((made, shared))
        return [
            list(made) if all(len(asking[made, text]) >= places for text, _, places in shared) else []
            for made, shared in planned
        ]

    def _shared_texts(self, finding: Finding) -> Iterator[tuple[range, Path, int]]:
        """Each that the fix would change: where it stands, the fix's path to it, and how many paths there are."""
        for path in {path for edit in _edits(finding) for path in (edit.source, edit.target)}:
            cursor = self._finder(finding)(path)
            if (places := self._sharing.places(cursor)) > 1:
                reached = (*finding.subject.path, *path[: len(path) - len(cursor.rest)])
                yield cursor.layer.nearest_in_file(cursor.span.start, cursor.span.end), reached, places

    def _replacements(self, finding: Finding) -> list[Replacement]:
        """Empty unless the whole fix can be made."""
        texts: dict[tuple[int, int], dict[str, None]] = {}
        for edit in _edits(finding):
            made = replacements(edit, self._finder(finding), self._source.text)
            if made is None:
                return []
            for start, end, text in made:
                texts.setdefault((start, end), {})[text] = None  # through an anchor, two copies are one text
        return sorted(Replacement(start, end, "".join(each)) for (start, end), each in texts.items())

    def keys_created(self, finding: Finding) -> set[Hashable]:
        places = (vacancy(edit, self._finder(finding)) for edit in _edits(finding))
        starts = ((place.layer.nearest_in_file(place.span.start, place.span.end).start, place.rest) for place in places)
        return {(start, rest[0]) for start, rest in starts if rest}


def _edits(finding: Finding) -> tuple[Edit, ...]:
    return finding.problem.fix.edits if finding.problem.fix else ()
