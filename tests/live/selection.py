"""Which cases there are, and which of them a command line asks for."""

import fnmatch
import itertools

from tests.live import scenarios  # noqa: F401 (registers them)
from tests.live.generated.suites import SUITES, generated_case
from tests.live.outcomes import SCENARIO
from tests.live.scenarios.registry import SCENARIOS

# Numbers that are tried for each case wanted, before a pattern is taken to match none.
_TRIES = 1000


def case_named(name):
    suite, _, seed = name.rpartition("-")
    if suite in SUITES and seed.isdecimal():
        return generated_case(suite, int(seed))
    return next((case for case in SCENARIOS if case.name == name), None)


def select(options):
    if options.names:
        return [case for pattern in options.names for case in _matching(pattern) if case.scheduler in options.scheduler]
    written = [case for case in SCENARIOS if _is_wanted(case, options) and not options.about]
    if set(options.property) == {SCENARIO}:
        return written
    # A seed is in one suite only, so that the counts add up. It gives the same case whatever else is selected.
    suites = [name for name, suite in SUITES.items() for _ in range(suite.weight) if _is_wanted(suite, options)]
    seeds = range(options.seed, options.seed + options.count * _TRIES)
    made = (generated_case(suite, seed) for suite, seed in zip(itertools.cycle(suites), seeds))
    return written + list(itertools.islice((case for case in made if options.about in case.about), options.count))


def _matching(pattern):
    found = [case for case in SCENARIOS if fnmatch.fnmatchcase(case.name, pattern)] or [case_named(pattern)]
    if None in found:
        raise LookupError(f"no case is named {pattern}; --list shows the names")
    return found


def _is_wanted(case, options):
    return case.scheduler in options.scheduler and not set(case.properties).isdisjoint(options.property)
