"""The findings that a repository already has, so that only new ones fail a run."""

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from webhook.config.settings import SettingsError
from webhook.core.base.shapes import grouped
from webhook.core.base.text import plain, printable, quote
from webhook.lint.saving import save
from webhook.report.results import Coverage, Note, ReportedFinding, Results
from webhook.yamltext import documents
from webhook.yamltext.source import STDIN_LABEL, ReadError, Source, read
from webhook.yamltext.values import ParseError

_VERSION = 1


class KnownFinding(NamedTuple):
    """One finding. It has no line and no message, since both change while the mistake stays."""

    file: str  # from the baseline's folder; for a rendered finding, the overlay, the chart or the values
    rule: str
    severity: str
    kind: str = ""
    namespace: str = ""
    name: str = ""
    field: str = ""
    rendered: bool = False
    over: tuple[tuple[str, int], ...] = ()  # how far it is past its limit, by resource

    @property
    def key(self) -> "KnownFinding":
        return self._replace(severity="", over=())

    def covers(self, new: "KnownFinding") -> bool:
        """A finding that has become an error, or has gone further past its limit, is a new one."""
        known = dict(self.over)
        is_worse = any(resource not in known or amount > known[resource] for resource, amount in new.over)
        return not is_worse and self.severity in ("error", new.severity)


class Baseline:
    def __init__(self, path: str, may_be_new: bool = False) -> None:
        """Raises SettingsError."""
        self._path = path
        self._folder = os.path.realpath(os.path.dirname(path))
        self._source: Source | None = None
        self._entries: list[KnownFinding] = []
        self._real_folder = cache(os.path.realpath)
        if os.path.exists(path):
            try:
                self._source = read(os.path.abspath(path))
            except ReadError as error:
                raise SettingsError(f"{path}: {error}") from None
            self._entries = _entries_in(self._source, path) if self._source.text.strip() else []
        elif not may_be_new:
            raise SettingsError(f"{path}: there is no such baseline; write it with --write-baseline {path}")

    def is_in(self, file: str) -> bool:
        name = os.path.basename(self._path)
        return file.endswith(name) and self._relative(file) == name

    def _relative(self, file: str) -> str:
        if file == STDIN_LABEL:
            return file
        folder, name = os.path.split(file)
        return os.path.relpath(os.path.join(self._real_folder(folder), name), self._folder).replace(os.sep, "/")

    def _entry(self, finding: ReportedFinding) -> KnownFinding:
        return KnownFinding(
            self._relative(finding.rendered[0] if finding.rendered else finding.file),
            finding.rule,
            finding.severity,
            finding.kind,
            finding.namespace or "",
            finding.name,
            finding.field,
            bool(finding.rendered),
            finding.over,
        )

    def _looked_at(self, entries: list[KnownFinding], coverage: Coverage) -> set[KnownFinding]:
        """Those whose file was checked, or is gone from a folder that was, or is no longer rendered there."""
        if not entries:
            return set()
        seen = {False: set(map(self._relative, coverage.files)), True: set(map(self._relative, coverage.rendered))}
        folders = _folders(coverage.paths)

        def is_gone(entry: KnownFinding) -> bool:
            path = os.path.normpath(os.path.join(self._folder, entry.file))
            is_in_run = entry.file != STDIN_LABEL and path.startswith(folders)
            return is_in_run and (bool(entry.rendered and coverage.rendered) or not os.path.exists(path))

        return {each for each in entries if each.file in seen[each.rendered] or is_gone(each)}

    def hide_known(self, results: Results, coverage: Coverage) -> None:
        """Takes the known findings out of the results, and adds a note for each entry that is no longer needed."""
        unused = grouped((entry.key, entry) for entry in self._entries)
        found = [self._entry(each) for each in results.findings]
        new = set(range(len(found)))
        # Equal ones first, so that a finding does not take the entry of a worse one that has the same key.
        for matches in (KnownFinding.__eq__, KnownFinding.covers):
            for index in sorted(new):
                alike = unused.get(found[index].key, [])
                if known := next((each for each in alike if matches(each, found[index])), None):
                    alike.remove(known)
                    new.remove(index)
        results.findings = [results.findings[index] for index in sorted(new)]
        results.baselined = len(found) - len(new)
        if results.unchecked:
            return  # what could not be read may be what a finding rests on
        worse = {found[index].key for index in new}
        left = [entry for key, alike in unused.items() if key not in worse for entry in alike]
        looked_at = self._looked_at(left, coverage)
        is_whole = os.path.join(self._folder, "").startswith(_folders(coverage.paths))
        results.notes += [self._unneeded(each, is_whole) for each in left if each in looked_at]

    def _unneeded(self, entry: KnownFinding, is_whole_run: bool) -> Note:
        on = f" on {plain(entry.kind)} {quote(entry.name)}" if entry.kind else ""
        unless = "" if is_whole_run else ", unless it rests on a file that was not linted"
        text = f"the entry for {plain(entry.rule)}{on} in {printable(entry.file)} is no longer needed{unless}"
        return Note(self._path, f"{text}. --write-baseline removes it", "baseline")

    def record(self, results: Results, coverage: Coverage) -> None:
        """Replaces the entries for what was looked at, and keeps the others. Raises OSError."""
        replaced = self._looked_at(self._entries, coverage)
        kept = [each for each in self._entries if each not in replaced]
        self._entries = sorted([*kept, *map(self._entry, results.findings)])
        # A line for each finding, so that a diff shows which ones came and went.
        lines = ",\n".join(f"    {json.dumps(_as_json(each))}" for each in self._entries)
        findings = f"[\n{lines}\n  ]" if lines else "[]"
        data = f'{{\n  "version": {_VERSION},\n  "findings": {findings}\n}}\n'.encode()
        if self._source:
            save(self._source, Source(self._path, data))
        else:
            with open(self._path, "xb") as file:
                file.write(data)


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.realpath(each), "") for each in paths if os.path.isdir(each))


def _as_json(entry: KnownFinding) -> dict[str, Any]:
    return {key: value for key, value in (entry._asdict() | {"over": dict(entry.over)}).items() if value}


def _entries_in(source: Source, path: str) -> list[KnownFinding]:
    try:
        parsed = documents.parse(source.text, 0, len(source.text))
    except ParseError as error:
        raise SettingsError(f"{path}:{source.line_and_column(error.offset)[0]}: it does not parse: {error}") from None
    written = parsed[0].value if len(parsed) == 1 else None
    if type(written) is not dict or type(written.get("version")) is not int:
        raise SettingsError(f"{path}: it is not a baseline, which --write-baseline would write")
    if written["version"] != _VERSION:
        raise SettingsError(f"{path}: this gangcheck reads baselines of version {_VERSION}, not {written['version']}")
    if type(written.get("findings")) is not list:
        raise SettingsError(f"{path}: it is not a baseline, since it has no list of findings")
    entries = list(map(_entry_in, written["findings"]))
    if None in entries:
        raise SettingsError(f"{path}: finding {entries.index(None) + 1} is not as --write-baseline would write it")
    return list(filter(None, entries))


def _entry_in(written: Any) -> KnownFinding | None:
    try:
        entry = KnownFinding(**written | {"over": tuple(sorted(written.get("over", {}).items()))})
    except (TypeError, AttributeError):
        return None
    *words, rendered, over = entry
    is_typed = all(type(each) is str for each in words) and all(type(amount) is int for _, amount in over)
    return entry if is_typed and type(rendered) is bool and "\0" not in entry.file else None
