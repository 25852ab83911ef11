"""The command line."""

import argparse
import gc
import sys
from collections.abc import Callable
from contextlib import suppress

from webhook.cli.arguments import parse
from webhook.cli.console import complain, give_up_output, unabridged
from webhook.errors import CommandError
from webhook.yamltext.events import use_light_events


def _command(name: str) -> Callable[[argparse.Namespace], int]:
    """Imported when chosen, so that linting loads no server, cluster or certificate library."""
    match name:
        case "lint":
            from webhook.cli.lint import run
        case "explain":
            from webhook.cli.explain import run
        case "suggest":
            from webhook.cli.suggest import run
        case "rules":
            from webhook.cli.rules import run
        case "audit":
            from webhook.cli.audit import run
        case "plan":
            from webhook.cli.plan import run
        case "why":
            from webhook.cli.why import run
        case "serve":
            from webhook.cli.serve import run
        case "monitor":
            from webhook.cli.monitor import run
        case "certs":
            from webhook.cli.certs import run
        case "completion":
            from webhook.cli.completion import run
    return run


def start_as_plugin() -> int:
    """kubectl runs kubectl-gangcheck for `kubectl gangcheck`."""
    return start("kubectl gangcheck")


def start(program: str = "gangcheck") -> int:
    """The process's entry. What a command builds stays in use to its end, so collecting is time lost."""
    gc.disable()
    use_light_events()
    if sys.stdout is None or sys.stderr is None:
        return 2  # closed, so there is nowhere to report to
    sys.stdout, sys.stderr = unabridged(sys.stdout), unabridged(sys.stderr)
    code = main(sys.argv[1:], program)
    gc.freeze()
    return code


def main(arguments: list[str], program: str = "gangcheck") -> int:
    try:
        try:
            options = parse(arguments, program)
            code = _command(options.command)(options)
        finally:
            sys.stdout.flush()  # after --help too: argparse hides a failed write
    except (CommandError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # which only means that the reader has gone, as `head` does
            with suppress(OSError):
                complain(str(error))
        give_up_output()
        return 2
    except KeyboardInterrupt:
        return 130
    return code
