"""What several commands do alike."""

import os
import sys
from argparse import Namespace
from typing import TextIO

from webhook.cli.console import UsageError, complain, wants_colour, write
from webhook.config.settings import Settings, load_queues, load_settings
from webhook.core.model.context import Context
from webhook.lint.checker import Checker
from webhook.lint.queue_paths import read_queue_paths
from webhook.report import formats
from webhook.report.results import Results, Unchecked
from webhook.yamltext.source import STDIN


def _load_settings(options: Namespace) -> Settings:
    if [options.config, options.queues, STDIN if STDIN in getattr(options, "paths", ()) else None].count(STDIN) > 1:
        raise UsageError("stdin can be read only once")
    return load_settings(options.config)


def load(options: Namespace) -> tuple[Settings, Context]:
    """For a command that asks a cluster, whose queues count unless --queues names others."""
    return _load_settings(options), load_queues(options.queues)


def load_files(options: Namespace, always_parse: bool = False) -> tuple[Settings, Checker]:
    """For a command that has only files, which takes the queues that the settings name."""
    settings = _load_settings(options)
    context, queue_file, volcano_queues = read_queue_paths([options.queues] if options.queues else settings.queues)
    checker = read_files(options, settings, context, always_parse)
    checker.background += volcano_queues
    checker.queue_file = queue_file
    return settings, checker


def read_files(options: Namespace, settings: Settings, context: Context, always_parse: bool = False) -> Checker:
    checker = Checker(settings.policy, context, options.namespace)
    # pre-commit names the files of one commit, which may all be empty.
    checker.add_paths(options.paths, settings.is_excluded, always_parse, may_be_empty="PRE_COMMIT" in os.environ)
    return checker


def report_unchecked(unchecked: list[Unchecked]) -> None:
    for entry in unchecked:
        complain(f"{entry.file}{f':{entry.line}' if entry.line else ''}: {entry.message}")


def report(results: Results, options: Namespace, stream: TextIO | None = None) -> int:
    results.strict = options.strict
    report_unchecked(results.unchecked)
    write(formats.render(options.format, results, wants_colour(stream or sys.stdout)), stream)
    return results.exit_code()
