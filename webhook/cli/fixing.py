"""lint's --fix and --diff."""

import sys

from webhook.cli.console import write
from webhook.core.base.text import printable
from webhook.lint import fixer
from webhook.lint.checker import Checker
from webhook.lint.saving import save
from webhook.report.results import Results, Unchecked
from webhook.yamltext.source import STDIN


def print_fixes(checker: Checker, unsafe: bool) -> Results:
    results = checker.results(checker.check())
    for change in fixer.fix_all(checker, unsafe):
        diff = fixer.diff(change.before.source, change.after.source)
        if sys.stdout.isatty():
            write("".join(printable(line.rstrip("\r").expandtabs()) + "\n" for line in diff.split("\n")[:-1]))
        else:
            sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))
    return results


def apply_fixes(checker: Checker, unsafe: bool) -> Results:
    fixed, unchecked = 0, []
    for change in fixer.fix_all(checker, unsafe):
        source = change.before.source
        try:
            if source.name != STDIN:
                save(source, change.after.source)
            fixed += change.fixes
        except OSError as error:
            unchecked.append(Unchecked(source.label, f"the fixes were not written: {error.strerror or error}"))
            checker.manifests[checker.manifests.index(change.after)] = change.before
    sys.stdout.buffer.writelines(each.source.data for each in checker.manifests if each.source.name == STDIN)
    results = checker.results(checker.check())
    results.fixed = fixed
    results.unchecked += unchecked
    for index, finding in enumerate(results.findings):
        # A fix that is still on offer conflicts with another, or would break the file.
        if finding.fix == "safe" or (finding.fix and unsafe):
            results.findings[index] = finding._replace(fix=None, mend=f"{finding.mend} (by hand)")
    return results
