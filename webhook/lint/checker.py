"""Runs the engine over a set of files."""

import os
import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import grouped
from webhook.core.base.subject import Subject
from webhook.core.kinds.registry import extract, kind_of
from webhook.core.kinds.unknown import template_workload
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.prefilter import may_describe_cluster, may_hold_gang, may_hold_queued_pods, may_hold_queues
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.lint.described import Description, describe
from webhook.lint.file_mistakes import is_worth_checking, notes_on_unknown_kind, with_file_mistakes
from webhook.lint.links import in_batches, links_of
from webhook.lint.manifests import Concern, Manifest, Placed
from webhook.lint.siblings import paired
from webhook.lint.sources import discover
from webhook.report.results import GangSummary, Note, ReportedFinding, Results, Unchecked, notes_on, summarize
from webhook.yamltext.source import STDIN, ReadError, Source, read

_OBJECTS_PER_BATCH = 500  # what the engine builds is many times the size of an object
_KEPT_CHARACTERS = 4_000_000  # further files are read again when their turn comes
# What these say is as true of a part of an object as of the whole.
_RULES_FOR_PATCHES = frozenset(
    [
        "duplicate-task-group",
        "int64-overflow",
        "invalid-policy-parameter",
        "invalid-quantity",
        "invalid-task-groups",
        "negative-amount",
        "resource-collision",
        "suspicious-unit",
        "unknown-key",
    ]
)
_NO_DOCUMENT = r"(?:[\s\ufeff]++|[#%][^\r\n]*+|---|\.\.\.)*+"


class Entry(NamedTuple):
    name: str
    kept: Source | None
    concern: Concern
    may_describe_cluster: bool
    may_hold_queued_pods: bool = False

    def with_its_pods(self) -> "Entry":
        return self._replace(concern="found") if self.may_hold_queued_pods else self

    @property
    def source(self) -> Source:
        """Raises OSError."""
        try:
            return self.kept or read(self.name)
        except ReadError as error:
            raise OSError(f"{self.name}: {error}") from None


class FileReport(NamedTuple):
    gangs: Sequence[GangSummary]
    findings: Sequence[ReportedFinding]
    unchecked: Sequence[Unchecked]
    links: Sequence[Hashable]
    notes: Sequence[Note]


class _ObjectReport(NamedTuple):
    manifest: Manifest
    gangs: list[GangSummary]
    findings: list[Finding]
    links: Sequence[Hashable]
    notes: Sequence[Note]


def _is_piped(source: Source) -> bool:
    return source.name == STDIN or not os.path.isfile(source.name)


def _notes(workload: Workload) -> Sequence[Note]:
    file = workload.subject.origin.manifest.source.label
    return notes_on(workload, file) if workload.missing_runtime else notes_on_unknown_kind(workload, file)


def findings_by_manifest(report: engine.CheckResult) -> dict[Manifest, list[Finding]]:
    return grouped((finding.subject.origin.manifest, finding) for finding in report.findings)


class Checker:
    def __init__(self, policy: Policy, context: Context, namespace: str | None = None) -> None:
        self.sources: list[Entry] = []
        self.background: list[Source] = []  # files that describe the cluster, and are not checked themselves
        self.names: list[str] = []  # of every file that was read
        self.patches: Container[str] = ()  # the names of those that hold only parts of objects
        self.policy = policy
        self.context = context
        self._namespace = namespace
        self._is_part = False  # then its context holds what all the files describe
        self.queue_file: Source | None = None  # what --queues or the settings name
        self._knows_queues = yunikorn_in(context).queues is not None
        self._characters = 0
        self._unchecked: list[Unchecked] = []

    def add_paths(
        self,
        paths: Sequence[str],
        is_excluded: Callable[[str], bool],
        always_parse: bool = False,
        may_be_empty: bool = False,
    ) -> None:
        """A pipe must hold a document. So must the files as a whole, unless some are excluded or `may_be_empty`."""
        named = set(paths)

        def is_left_out(path: str) -> bool:
            nonlocal may_be_empty
            is_out = is_excluded(path)
            may_be_empty |= is_out
            return is_out

        has_document = False
        for source in discover(paths, is_left_out):
            if isinstance(source, Unchecked):
                self._unchecked.append(source)
                continue
            self.add(source, always_parse, source.name in named)
            if not re.fullmatch(_NO_DOCUMENT, source.text):
                has_document = True
            elif _is_piped(source):
                cause = "it holds no document; did the command before the pipe fail?"
                self._unchecked.append(Unchecked(source.label, cause))
        if not (has_document or may_be_empty or self._unchecked):
            self._unchecked += [Unchecked(path, "it holds no YAML or JSON document") for path in sorted(named)]

    def add(self, source: Source, always_parse: bool = False, is_named: bool = True) -> None:
        self.names.append(source.name)
        concern: Concern = "context"
        if source.name == STDIN or (always_parse and (is_named or "apiVersion" in source.text)):
            concern = "sure"
        elif always_parse or may_hold_gang(source.text):
            concern = "named" if is_named else "found"
        describes = may_describe_cluster(source.text)
        has_pods = concern == "context" and may_hold_queued_pods(source.text)
        if concern != "context" or describes or has_pods:
            is_kept = self._characters < _KEPT_CHARACTERS or _is_piped(source)
            self._characters += len(source.text)
            self.sources.append(Entry(source.name, source if is_kept else None, concern, describes, has_pods))
            # Pods with no gang are read only once there are queues to hold them against.
            if not self._knows_queues and describes and may_hold_queues(source.text):
                self._knows_queues, self.sources = True, [each.with_its_pods() for each in self.sources]
            elif self._knows_queues:
                self.sources[-1] = self.sources[-1].with_its_pods()

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [Manifest(entry.source, entry.concern) for entry in self.sources]

    def replace(self, changed: Mapping[str, Source]) -> None:
        """Go on with other texts for some of the files."""
        self.sources = [each._replace(kept=changed.get(each.name, each.kept)) for each in self.sources]

    def beside(self, chosen: list[Entry]) -> "Checker":
        """A checker for other files, which describe the cluster to themselves alone."""
        other = Checker(self.policy, self.context, self._namespace)
        other.sources, other.patches = chosen, self.patches
        return other

    def part(self, chosen: list[Entry], context: Context) -> "Checker":
        """A checker for some of the files."""
        part = self.beside(chosen)
        part.context, part._is_part = context, True
        return part

    @property
    def unchecked(self) -> list[Unchecked]:
        return self._unchecked + [entry for each in self.manifests for entry in dict.fromkeys(each.unchecked)]

    def describe(self, manifests: Iterable[Manifest]) -> Description:
        if self._is_part:
            return Description(self.context, [])

        @cache
        def by_folder() -> dict[str, list[Entry]]:
            return grouped((os.path.dirname(entry.name), entry) for entry in self.sources)

        @cache
        def folder_has(folder: str, word: str) -> bool:
            return any(word in each.source.text for each in by_folder().get(folder, ()))

        background = (Manifest(each, "context") for each in self.background)
        return describe(chain(manifests, background), self.context, self._namespace, folder_has)

    def described_context(self) -> Context:
        return self.describe(self.manifests).context

    def check(self) -> engine.CheckResult:
        context = self.described_context()
        return self._check(self.workloads(context), context)

    def _check(self, workloads: list[Workload], context: Context) -> engine.CheckResult:
        parts = [each for each in workloads if each.subject.origin.manifest.source.name in self.patches]
        if not parts:
            return engine.check(workloads, context, self.policy)
        apart = {each.subject for each in parts}
        whole = engine.check([each for each in workloads if each.subject not in apart], context, self.policy)
        found = (finding for each in parts for finding in engine.check([each], context, self.policy).findings)
        findings = whole.findings + [each for each in found if each.rule in _RULES_FOR_PATCHES]
        return engine.CheckResult(whole.workloads, whole.gangs, findings, context)

    def workloads(self, context: Context) -> list[Workload]:
        return self._workloads(self._candidates(), context)

    def _candidates(self) -> list[Placed]:
        placed = (Placed(manifest, *each) for manifest in self.manifests for each in manifest.objects)
        return [
            each
            for each in placed
            if each.found.is_template or kind_of(each.found.obj) or is_worth_checking(each.found)
        ]

    def _workloads(self, objects: list[Placed], context: Context) -> list[Workload]:
        workloads = []
        for placed in objects:
            found, provenance = placed.found, placed.provenance(self._namespace)
            if found.is_template:
                workloads.append(template_workload(found.obj, Subject(found.host or {}, provenance)))
            else:
                workloads.append(extract(found.obj, provenance, context))
        return list(map(with_file_mistakes, paired(workloads, context)))

    def outline(self) -> Results:
        """The results that are known before any file is parsed."""
        results = Results()
        results.checked = len(self.names)
        results.unchecked = list(self._unchecked)
        results.notes = self._typos_in_queue_file()
        return results

    def _typos_in_queue_file(self) -> list[Note]:
        """Where it is not among the files to check, its typos are not this run's findings."""
        source = self.queue_file
        checked = (os.path.abspath(each.name) for each in self.sources if each.concern != "context")
        if source is None or os.path.abspath(source.name) in checked:
            return []
        alone = self.part([Entry(source.name, source, "sure", False)], Context())
        typos = [each for each in alone.file_reports(Context())[0].findings if each.rule == "unknown-key"]
        return [
            Note(
                each.file,
                f"line {each.position.line if each.position else 1}: {each.text}. {each.remediation}",
                "limit",
            )
            for each in typos
        ]

    def results(self, report: engine.CheckResult) -> Results:
        results = self.outline()
        described = self.describe(self.manifests)
        results.unchecked = self.unchecked + described.unchecked
        results.notes += list(described.notes) if report.gangs else []
        results.notes += [note for each in report.workloads for note in _notes(each)]
        results.gangs = [summarize(gang, gang.subject.origin.manifest.source.label) for gang in report.gangs]
        by_file = findings_by_manifest(report)
        results.findings = [each for file in self.manifests for each in self._reported(file, by_file.get(file, []))]
        return results

    def file_reports(self, context: Context) -> list[FileReport]:
        """One for each of its sources."""

        def check_each(batches: Iterable[list[Placed]]) -> Iterator[list[_ObjectReport]]:
            return (self._object_reports(batch, context) for batch in batches)

        by_file: dict[Manifest, list[_ObjectReport]] = {manifest: [] for manifest in self.manifests}
        for report in in_batches(self._candidates(), _OBJECTS_PER_BATCH, check_each):
            by_file[report.manifest].append(report)
        return [
            FileReport(
                tuple([gang for each in reports for gang in each.gangs]),
                tuple(self._reported(manifest, [finding for each in reports for finding in each.findings])),
                tuple(dict.fromkeys(manifest.unchecked)),
                tuple([link for each in reports for link in each.links]),
                tuple([note for each in reports for note in each.notes]),
            )
            for manifest, reports in by_file.items()
        ]

    def _object_reports(self, objects: list[Placed], context: Context) -> list[_ObjectReport]:
        workloads = self._workloads(objects, context)
        reports = {
            each.subject: _ObjectReport(each.subject.origin.manifest, [], [], links_of(each), _notes(each))
            for each in workloads
        }
        checked = self._check(workloads, context)
        for gang in checked.gangs:
            report = reports[gang.subject]
            report.gangs.append(summarize(gang, report.manifest.source.label))
        for finding in checked.findings:
            reports[finding.subject].findings.append(finding)
        return list(reports.values())

    def _reported(self, manifest: Manifest, findings: list[Finding]) -> list[ReportedFinding]:
        return self._unrendered(manifest) + (manifest.report(findings) if findings else [])

    def _unrendered(self, manifest: Manifest) -> list[ReportedFinding]:
        rule = "unrendered-template"
        severity = self.policy.severities.get(rule, "warning")
        if manifest.unrendered is None or severity == "off":
            return []
        offset, remediation = manifest.unrendered
        position = manifest.source.position(range(offset, offset + 2))
        return [
            ReportedFinding(
                rule,
                severity,
                "this is a template, and was not checked",
                remediation,
                manifest.source.label,
                position=position,
            )
        ]
