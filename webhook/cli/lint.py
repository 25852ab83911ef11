"""gangcheck lint"""

import sys
from argparse import Namespace
from functools import partial

from webhook.cli import common
from webhook.cli.console import UsageError, complain
from webhook.config.settings import Settings
from webhook.lint import batches
from webhook.lint.checker import Checker
from webhook.lint.rendering.fragments import charts_of_values, patches_among
from webhook.lint.sources import is_renderable
from webhook.report.results import Coverage, Results
from webhook.yamltext.source import STDIN, label_of

# Fixing, rendering and baselines are each imported when they are used, which keeps a small run quick.


def run(options: Namespace) -> int:
    _check_usage(options)
    settings, checker = common.load_files(options)
    if options.no_baseline or not (path := options.write_baseline or options.baseline or settings.baseline):
        results, _ = _lint(options, settings, checker)
    else:
        results = _lint_with_baseline(options, settings, checker, path)
    if options.render:
        from webhook.lint.rendering.checking import merged

        results.findings = merged(results.findings)
    # The diff, or the fixed stdin, has stdout to itself.
    stream = sys.stderr if options.diff or (options.fix and STDIN in options.paths) else None
    return common.report(results, options, stream)


def _check_usage(options: Namespace) -> None:
    if options.unsafe_fixes and not (options.fix or options.diff):
        raise UsageError("--unsafe-fixes goes with --fix or --diff")
    if options.fetch_remote and not options.render:
        raise UsageError("--fetch-remote goes with --render")
    if not 0 < options.render_timeout <= 3600:
        raise UsageError("--render-timeout must be over 0 and at most 3600")
    if options.diff and options.write_baseline:
        raise UsageError("--diff writes nothing, so it does not go with --write-baseline")
    if {options.baseline, options.write_baseline} & {STDIN, ""}:
        raise UsageError("a baseline must be a file")


def _lint_with_baseline(options: Namespace, settings: Settings, checker: Checker, path: str) -> Results:
    from webhook.lint.baseline import Baseline

    baseline = Baseline(path, may_be_new=bool(options.write_baseline))
    checker.sources = [each for each in checker.sources if not baseline.is_in(each.name)]
    results, coverage = _lint(options, settings, checker)
    if options.write_baseline and results.unchecked:
        complain(f"{path} was not written, since not everything could be checked")
    elif options.write_baseline:
        try:
            baseline.record(results, coverage)
        except OSError as error:
            raise UsageError(f"{path} was not written: {error.strerror or error}") from None
        complain(f"wrote {path}")
    baseline.hide_known(results, coverage)
    return results


def _lint(options: Namespace, settings: Settings, checker: Checker) -> tuple[Results, Coverage]:
    checker.patches = patches = patches_among(each.name for each in checker.sources)
    if options.render:
        from webhook.cli.rendering import lint_rendered

        return lint_rendered(options, settings, checker, partial(_lint_as_written, options))
    results = _lint_as_written(options, checker, options.unsafe_fixes)
    if renderable := [*filter(is_renderable, checker.names), *patches.values(), *charts_of_values(checker.names)]:
        from webhook.lint.rendering.targets import Paths, not_rendered, targets_among

        if targets := targets_among(renderable, settings.is_excluded):
            results.notes.append(not_rendered(targets, Paths(options.paths)))
    return results, Coverage(options.paths, list(map(label_of, checker.names)), [])


def _lint_as_written(options: Namespace, checker: Checker, unsafe: bool) -> Results:
    if not (options.fix or options.diff):
        return batches.lint(checker).results
    from webhook.cli.fixing import apply_fixes, print_fixes

    return (print_fixes if options.diff else apply_fixes)(checker, unsafe)
