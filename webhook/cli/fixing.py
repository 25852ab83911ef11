"""lint's --fix and --diff."""

import sys
from collections.abc import Iterator

from webhook.cli.console import write
from webhook.core.base.text import printable
from webhook.lint import batches, fixer
from webhook.lint.checker import Checker
from webhook.lint.saving import save
from webhook.report.results import ReportedFinding, Results, Unchecked
from webhook.yamltext.patches import Rounds
from webhook.yamltext.source import STDIN, Source


def _is_fixable(finding: ReportedFinding, unsafe: bool) -> bool:
    return finding.fix == "safe" or (unsafe and finding.fix is not None)


def _changes(linted: batches.Linted, unsafe: bool) -> Iterator[fixer.FileFixes]:
    for part in linted.parts_with(lambda finding: _is_fixable(finding, unsafe)):
        yield from fixer.fix_all(part, unsafe)


def print_diff(before: Source, rounds: Rounds) -> None:
    diff = fixer.diff(before, rounds)
    if sys.stdout.isatty():
        write("".join(printable(line.rstrip("\r").expandtabs()) + "\n" for line in diff.split("\n")[:-1]))
    else:
        sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))


def print_fixes(checker: Checker, unsafe: bool) -> Results:
    linted = batches.lint(checker)
    for change in _changes(linted, unsafe):
        print_diff(change.before.source, change.rounds)
    return linted.results


def apply_fixes(checker: Checker, unsafe: bool) -> Results:
    linted = batches.lint(checker)
    fixed, changed, unchecked = 0, {}, []
    for change in _changes(linted, unsafe):
        source = change.before.source
        try:
            if source.name != STDIN:
                save(source, change.after.source)
            fixed += change.fixes
            changed[source.name] = change.after.source
        except OSError as error:
            unchecked.append(Unchecked(source.label, f"the fixes were not written: {error.strerror or error}"))
    checker.replace(changed)
    sys.stdout.buffer.writelines(each.source.data for each in checker.sources if each.name == STDIN)
    results = batches.lint(checker).results if changed else linted.results
    results.fixed = fixed
    results.unchecked += unchecked
    for index, finding in enumerate(results.findings):
        # A fix that is still on offer conflicts with another, or would break the file.
        if _is_fixable(finding, unsafe):
            results.findings[index] = finding._replace(fix=None, remediation=f"{finding.remediation} (by hand)")
    return results
