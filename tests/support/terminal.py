"""Commands run with a terminal for their stderr."""

import os
import pty
import subprocess


def shown_on_a_terminal(*command):
    ours, theirs = pty.openpty()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
        return os.read(ours, 10_000).decode()
    finally:
        os.close(ours), os.close(theirs)
