"""gangcheck completion"""

from argparse import Namespace

from webhook.cli.console import write


def run(options: Namespace) -> int:
    import argcomplete

    write(argcomplete.shellcode(["gangcheck"], shell=options.shell) + "\n")
    return 0
