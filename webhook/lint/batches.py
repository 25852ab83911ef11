"""Checks a large tree in batches, spread over the cores."""

import os
from collections.abc import Iterable, Iterator

from webhook.core.interest import bears_on_other_files
from webhook.lint.checker import Checker, Entry
from webhook.report.results import Results

_FILES_PER_BATCH = 100  # few enough that their objects stay in the processor's cache
_BATCHES_PER_PROCESS = 3  # fewer would not repay its start
_MOST_PROCESSES = 8


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def split(checker: Checker) -> list[Checker]:
    """Parts that can be checked apart. The files that bear on others stay together, in the first."""
    if len(checker.sources) <= _FILES_PER_BATCH:
        return [checker.part(checker.sources)]
    linked: list[Entry] = []
    free: list[Entry] = []
    for entry in checker.sources:
        (linked if bears_on_other_files(entry.source.text) else free).append(entry)
    together = checker.part(linked)
    context = together.described_context()
    starts = range(0, len(free), _FILES_PER_BATCH)
    return [together, *(checker.part(free[start : start + _FILES_PER_BATCH], context) for start in starts)]


def one_by_one(parts: list[Checker]) -> Iterator[Checker]:
    """Empties the list, so that each part's objects are freed before the next is parsed."""
    while parts:
        yield parts.pop(0)


def merge(checker: Checker, parts: Iterable[Results]) -> Results:
    results = checker.outline()
    for part in parts:
        results.gangs += part.gangs
        results.findings += part.findings
        results.unchecked += part.unchecked
        results.fixed += part.fixed
    order = {entry.source.label: index for index, entry in enumerate(checker.sources)}
    for listed in (results.gangs, results.findings, results.unchecked):
        listed.sort(key=lambda each: order.get(each.file, -1))
    return results


def lint(checker: Checker) -> Results:
    parts = split(checker)
    # The first part has been parsed here already.
    checked = [_check(parts.pop(0))]
    processes = min(_cores(), _MOST_PROCESSES, len(parts) // _BATCHES_PER_PROCESS)
    if processes > 1:
        from webhook.lint.pool import map_in_pool  # multiprocessing would add a tenth to a small run

        if (pooled := map_in_pool(_check, parts, processes)) is not None:
            return merge(checker, checked + pooled)
    return merge(checker, [*checked, *map(_check, one_by_one(parts))])


def _check(part: Checker) -> Results:
    return part.results(part.check())
