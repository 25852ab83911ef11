"""Where one file's findings are, and how its fixes would change it."""

from webhook.core.base.shapes import Path
from webhook.core.model.finding import Finding
from webhook.yamltext.documents import Document
from webhook.yamltext.edits import Replacement, replacement
from webhook.yamltext.locate import Cursor, Layer, Layers, find
from webhook.yamltext.source import Position, Source


class Pointer:
    """Holds the file's node tree, which is many times its size: keep it for one file at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._layer = Layer(source.text)
        self._inner: Layers = {}

    def _find(self, document: Document, home: Path, path: Path) -> Cursor:
        return find(self._layer, document, home, path, self._inner)

    def position(self, document: Document, home: Path, path: Path, on_key: bool = False) -> Position:
        return self._source.position(self._find(document, home, path).stretch_to_mark(on_key))

    def replacements(self, finding: Finding) -> list[Replacement]:
        """Empty unless the whole fix can be made."""
        subject, repair = finding.subject, finding.problem.fix
        made = [
            replacement(self._find(subject.origin.document, subject.path, edit.path), edit, self._source.text)
            for edit in (repair.edits if repair else ())
        ]
        return [] if None in made else sorted(set(filter(None, made)))
