"""Checks a large tree in batches, spread over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from webhook.core.interest import bears_on_other_files
from webhook.lint.checker import Checker, Entry
from webhook.report.results import Results

_FILES_PER_BATCH = 100  # few enough that their objects stay in the processor's cache
_BATCHES_PER_PROCESS = 2  # fewer would not repay the fork
_MOST_PROCESSES = 8


def _cores() -> int:
    # Where this call is missing, so is fork, or it is unsafe.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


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
    processes = max(min(_cores(), _MOST_PROCESSES, len(parts) // _BATCHES_PER_PROCESS), 1)
    own, *others = [parts[first::processes] for first in range(processes)]
    parts.clear()
    pending = [_in_child(partial(_check_all, share)) for share in others]
    return merge(checker, [*_check_all(own), *(part for wait in pending for part in wait())])


def _check_all(parts: list[Checker]) -> list[Results]:
    return [part.results(part.check()) for part in one_by_one(parts)]


def _in_child(work: Callable[[], list[Results]]) -> Callable[[], list[Results]]:
    """multiprocessing would take longer to import than a mixed tree takes to check."""
    import pickle

    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    def wait() -> list[Results]:
        with open(reading, "rb") as pipe:
            data = pipe.read()
        # Where the child failed, the same failure now happens here, in plain sight.
        results: list[Results] = work() if os.waitpid(child, 0)[1] else pickle.loads(data)
        return results

    return wait
