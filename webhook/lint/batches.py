"""Checks a large tree in batches, spread over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from webhook.core.model.context import Context
from webhook.lint.checker import Checker, Entry, FileReport
from webhook.lint.links import in_batches, linked_groups, packed
from webhook.lint.manifests import Manifest
from webhook.report.results import ReportedFinding, Results

_FILES_PER_BATCH = 50  # few enough that their objects stay in the processor's cache
_BATCHES_PER_PROCESS = 6  # fewer would not repay its start
_MOST_PROCESSES = 8


class Linted(NamedTuple):
    results: Results
    checker: Checker
    context: Context
    entries: list[Entry]
    reports: list[FileReport]  # one for each entry

    def parts_with(self, is_wanted: Callable[[ReportedFinding], bool]) -> Iterator[Checker]:
        """The files that have such a finding, together with those that bear on them."""
        wanted = {index for index, report in enumerate(self.reports) if any(map(is_wanted, report.findings))}
        groups = (group for group in linked_groups(self.reports) if not wanted.isdisjoint(group))
        for batch in packed(groups, _FILES_PER_BATCH):
            yield self.checker.part([self.entries[index] for index in batch], self.context)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def lint(checker: Checker) -> Linted:
    entries = checker.sources
    if len(entries) <= _FILES_PER_BATCH:
        whole = checker.part(entries, Context())
        context, unusable, notes = checker.describe(whole.manifests)
        reports = whole.file_reports(context)
    else:
        # One at a time, so that only their facts stay.
        describing = (Manifest(each.source, "context") for each in entries if each.may_describe_cluster)
        context, unusable, notes = checker.describe(describing)
        entries = [each for each in entries if each.concern != "context"]
        reports = in_batches(entries, _FILES_PER_BATCH, partial(_check_each, checker.part([], context), context))
    results = checker.outline()
    for report in reports:
        results.gangs += report.gangs
        results.findings += report.findings
        results.unchecked += report.unchecked
        results.notes += report.notes
    results.unchecked += unusable
    results.notes += notes if results.gangs else []
    return Linted(results, checker, context, entries, reports)


def _check_each(blank: Checker, context: Context, batches: list[list[Entry]]) -> Iterable[list[FileReport]]:
    work = partial(_check, blank, context)
    processes = min(cores(), _MOST_PROCESSES, len(batches) // _BATCHES_PER_PROCESS)
    if processes > 1:
        from webhook.lint.pool import map_in_pool  # multiprocessing would add a tenth to a small run

        if (pooled := map_in_pool(work, batches, processes)) is not None:
            return pooled
    return map(work, batches)


def _check(blank: Checker, context: Context, batch: list[Entry]) -> list[FileReport]:
    return blank.part(batch, context).file_reports(context)
