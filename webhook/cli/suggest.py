"""gangcheck suggest"""

from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import complain, write
from webhook.core.base.text import printable
from webhook.lint.suggest import needs_gang, suggest


def run(options: Namespace) -> int:
    settings, context = common.load(options)
    checker = common.read_files(options, settings, context, always_parse=True)
    workloads = list(filter(needs_gang, checker.workloads(context)))
    for workload in workloads:
        write("\n".join(suggest(workload, printable(workload.subject.origin.manifest.source.label))) + "\n")
    unchecked = checker.unchecked
    common.report_unchecked(unchecked)
    if not workloads and not unchecked:
        complain("nothing to suggest: found no rendered workload that lacks a gang")
    return 2 if unchecked else 0
