"""Runs the engine over a set of files."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from webhook.core import engine
from webhook.core.base.subject import Arrival, Subject
from webhook.core.interest import may_matter, mentions_gang
from webhook.core.k8s.names import group_and_kind
from webhook.core.kinds.registry import extract, kind_of
from webhook.core.kinds.unknown import template_workload
from webhook.core.model.context import ClusterKind, Context
from webhook.core.model.finding import Finding
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.lint.manifests import Manifest, Origin
from webhook.lint.objects import Found
from webhook.lint.sources import discover
from webhook.report.results import ReportedFinding, Results, Unchecked, summarize
from webhook.yamltext.documents import Document
from webhook.yamltext.source import STDIN, Source

_CLUSTER_KINDS = {group_and_kind({"apiVersion": kind.api_version, "kind": kind.kind}): kind for kind in CLUSTER_KINDS}


class Entry(NamedTuple):
    source: Source
    reports_faults: bool  # false for a file that mentions no gang


def findings_by_manifest(report: engine.Report) -> dict[Manifest, list[Finding]]:
    by_manifest: dict[Manifest, list[Finding]] = {}
    for finding in report.findings:
        by_manifest.setdefault(finding.subject.origin.manifest, []).append(finding)
    return by_manifest


class Checker:
    def __init__(self, policy: Policy, context: Context, namespace: str | None = None) -> None:
        self.sources: list[Entry] = []
        self._policy = policy
        self._context = context
        self._namespace = namespace
        self._files = 0
        self._unchecked: list[Unchecked] = []

    def add_paths(self, paths: Iterable[str], is_excluded: Callable[[str], bool], always_parse: bool = False) -> None:
        for source in discover(paths, is_excluded):
            if isinstance(source, Unchecked):
                self._unchecked.append(source)
            else:
                self.add(source, always_parse)

    def add(self, source: Source, always_parse: bool = False) -> None:
        self._files += 1
        reports_faults = always_parse or source.name == STDIN or mentions_gang(source.text)
        if reports_faults or may_matter(source.text):
            self.sources.append(Entry(source, reports_faults))

    @cached_property
    def manifests(self) -> list[Manifest]:
        return [Manifest(source, reports_faults) for source, reports_faults in self.sources]

    def part(self, chosen: list[Entry], context: Context | None = None) -> "Checker":
        """A checker for some of the files."""
        part = Checker(self._policy, context or self._context, self._namespace)
        part.sources = chosen
        return part

    @property
    def unchecked(self) -> list[Unchecked]:
        return self._unchecked + [entry for each in self.manifests for entry in dict.fromkeys(each.unchecked)]

    def check(self) -> engine.Report:
        context = self.described_context()
        return engine.check(list(self.workloads(context)), context, self._policy)

    def workloads(self, context: Context) -> Iterator[Workload]:
        for manifest in self.manifests:
            for document, found in manifest.objects:
                arrival = self._arrival(manifest, document, found)
                if found.is_template:
                    yield template_workload(found.obj, Subject(found.host or {}, arrival))
                elif kind_of(found.obj):
                    yield extract(found.obj, arrival, context)

    def _arrival(self, manifest: Manifest, document: Document, found: Found) -> Arrival:
        name = manifest.source.name
        return Arrival(
            final=False,
            namespace=self._namespace,
            origin=Origin(manifest, document),
            path=found.path,
            scope=name,
            folder=os.path.dirname(name),
            host=found.host,
        )

    def described_context(self) -> Context:
        """The given context, with the Namespaces, LimitRanges and the like that stand in the files."""
        versions: dict[ClusterKind, dict[tuple[str, str], list[Any]]] = {}
        for manifest in self.manifests:
            for document, found in manifest.objects:
                kind = _CLUSTER_KINDS.get(group_and_kind(found.obj))
                if kind and found.host is None:
                    subject = Subject(found.obj, self._arrival(manifest, document, found))
                    key = (subject.home if kind.namespaced else "", subject.name)
                    versions.setdefault(kind, {}).setdefault(key, []).append(kind.facts(found.obj))
        context = self._context
        for kind, objects in versions.items():
            # Two versions of one object, as in a dev and a prod overlay, leave it unknown.
            agreed = kind.arrange(
                (key, facts[0]) for key, facts in objects.items() if facts.count(facts[0]) == len(facts)
            )
            context = context._replace(**{kind.field: getattr(context, kind.field) | agreed})
        return context

    def outline(self) -> Results:
        """What is known before any file is parsed."""
        results = Results()
        results.checked = self._files
        results.unchecked = list(self._unchecked)
        return results

    def results(self, report: engine.Report) -> Results:
        results = self.outline()
        results.unchecked = self.unchecked
        results.gangs = [summarize(gang, gang.subject.origin.manifest.source.label) for gang in report.gangs]
        by_file = findings_by_manifest(report)
        for manifest in self.manifests:
            findings = self._unrendered(manifest)
            if manifest in by_file:
                findings += manifest.report(by_file[manifest])
            results.findings += findings
        return results

    def _unrendered(self, manifest: Manifest) -> list[ReportedFinding]:
        rule = "unrendered-template"
        severity = self._policy.severities.get(rule, "warning")
        if manifest.unrendered is None or severity == "off":
            return []
        offset, mend = manifest.unrendered
        position = manifest.source.position(range(offset, offset + 2))
        return [
            ReportedFinding(
                rule,
                severity,
                "this is a template, and was not checked",
                mend,
                manifest.source.label,
                position=position,
            )
        ]
