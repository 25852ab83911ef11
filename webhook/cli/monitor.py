"""gangcheck monitor"""

from argparse import Namespace

from webhook.cli.console import UsageError


def run(options: Namespace) -> int:
    raise UsageError("the monitor is not built yet")
