"""gangcheck lint"""

import sys
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import UsageError
from webhook.lint import batches
from webhook.yamltext.source import STDIN


def run(options: Namespace) -> int:
    if options.unsafe_fixes and not (options.fix or options.diff):
        raise UsageError("--unsafe-fixes goes with --fix or --diff")
    _, checker = common.load_files(options)
    if not (options.fix or options.diff):
        return common.report(batches.lint(checker).results, options)
    from webhook.cli.fixing import apply_fixes, print_fixes  # only fixing needs it

    handle = print_fixes if options.diff else apply_fixes
    # The diff, or the fixed stdin, has stdout to itself.
    stream = sys.stderr if options.diff or STDIN in options.paths else None
    return common.report(handle(checker, options.unsafe_fixes), options, stream)
