"""lint's --render."""

from argparse import Namespace
from collections.abc import Callable

from webhook.cli.console import progress
from webhook.config.settings import Settings
from webhook.lint.checker import Checker
from webhook.lint.rendering.checking import OutputChecker
from webhook.lint.rendering.outputs import Outputs
from webhook.lint.rendering.programs import RenderOptions
from webhook.lint.rendering.targets import Paths, targets_to_render
from webhook.report.results import Coverage, Results
from webhook.yamltext.source import label_of


def lint_rendered(
    options: Namespace, settings: Settings, files: Checker, lint: Callable[[Checker, bool], Results]
) -> tuple[Results, Coverage]:
    """`lint` checks files as they are written, and makes the fixes that were asked for."""
    paths = Paths(options.paths)
    targets = targets_to_render(options.paths, files.names, settings.is_excluded)
    progress("Rendering")
    outputs = Outputs(targets, paths, RenderOptions(options.namespace, options.render_timeout, options.fetch_remote))
    progress("")
    # The resources of an overlay that did not render are still checked as they are written.
    fragments = {file for each in targets for file in each.fragments}
    inputs = fragments | {file for each in outputs.checked for file in each.inputs}
    real = {name: paths.real(name) for name in files.names}
    whole = inputs - fragments
    resources = files.beside([each for each in files.sources if real[each.name] in whole])
    files.sources = [each for each in files.sources if real[each.name] not in inputs]
    if files.queue_file and paths.real(files.queue_file.name) in inputs:
        files.queue_file = None  # its typos are findings of the output, and need no note
    fixing = Results()
    if options.fix or options.diff:
        # An unsafe fix rests on the whole object, which each overlay may change in its own way.
        fixing = lint(resources, False)
        outputs.render(targets if fixing.fixed else ())
    checker = OutputChecker(outputs, files, settings.is_excluded)
    given = files.background
    files.background = [*given, *(outputs.sources[each] for each in checker.platform)]
    results = lint(files, options.unsafe_fixes)
    files.background = given
    checker.add_to(results)
    results.fixed += fixing.fixed
    results.unchecked += fixing.unchecked
    written = [label_of(name) for name in files.names if real[name] not in inputs]
    return results, Coverage(options.paths, written, [paths.shown(each.path) for each in outputs.checked])
