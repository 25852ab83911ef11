"""gangcheck certs"""

import os
import time
from argparse import Namespace
from pathlib import Path

from webhook.cli.console import UsageError, write
from webhook.core.base.text import printable
from webhook.pki.certificates import issue


def run(options: Namespace) -> int:
    folder = Path(options.folder)
    try:
        identity = issue(options.host or ["localhost", "127.0.0.1", "::1"], time.time())
        files = {"tls.key": identity.key, "tls.crt": identity.leaf.pem, "ca.crt": identity.authority.pem}
        if present := [name for name in files if (folder / name).exists()]:
            raise UsageError(f"{folder / present[0]} exists; remove it, or choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            mode = 0o600 if name == "tls.key" else 0o644
            with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(content)
    except (OSError, ValueError) as error:
        raise UsageError(str(error)) from None
    write(f"Wrote {', '.join(files)} to {printable(str(folder))}, valid for a year.\n")
    return 0
