"""Runs kustomize and helm: with no shell, no plugins and no terminal, and for a limited time."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from typing import NamedTuple

from webhook.core.base import bounds
from webhook.core.base.text import clip
from webhook.lint.rendering.target import RenderTarget

_KEPT_OF_ERROR = 600
_POLL_SECONDS = 0.005


class RenderOptions(NamedTuple):
    namespace: str | None
    seconds: float
    may_fetch: bool


class RenderError(Exception):
    """The message is the cause."""


def render(target: RenderTarget, options: RenderOptions, stop: threading.Event) -> bytes:
    """Raises RenderError."""
    if target.remote and not options.may_fetch:
        raise RenderError(
            f"it has a remote part, {_without_login(target.remote[0])}; add --fetch-remote, or exclude it"
        )
    command = target.command(options.namespace)
    installed = ((shutil.which(name), name, rest) for name, *rest in command.programs)
    program, name, rest = next((each for each in installed if each[0]), (None, "", []))
    if program is None:
        raise RenderError(f"there is no {' or '.join(each[0] for each in command.programs)} on PATH")
    # Files in place of pipes, which a child of the program could hold open after it is killed.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors, tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"HELM_PLUGINS": empty, "GIT_TERMINAL_PROMPT": "0"}
        if not options.may_fetch:
            environment["GIT_ALLOW_PROTOCOL"] = "none"
        try:
            with open(command.stdin, "rb") as values:
                process = subprocess.Popen(
                    [os.path.abspath(program), *rest, *command.arguments],
                    stdin=values,
                    stdout=output,
                    stderr=errors,
                    cwd=target.folder,
                    env=environment,
                )
        except OSError as error:
            raise RenderError(f"{name} could not be run: {error}") from None
        if (code := _exit_code(process, options.seconds, stop)) is None:
            raise RenderError(f"{name} did not finish in {options.seconds:g} s; see --render-timeout")
        output.seek(0)
        errors.seek(0)
        if code:
            raise RenderError(f"{name} failed: {_cause(errors.read(bounds.FILE_BYTES)) or f'exit {code}'}")
        if os.fstat(output.fileno()).st_size > bounds.FILE_BYTES:
            raise RenderError(f"its output is over the limit of {bounds.FILE_BYTES >> 20} MiB; split it, or exclude it")
        return output.read()


def _exit_code(process: subprocess.Popen[bytes], seconds: float, stop: threading.Event) -> int | None:
    """None where it had to be killed."""
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
            process.kill()
            process.wait()
            return None
    return process.returncode


def _without_login(text: str) -> str:
    """A remote base's address may hold a token, which must not reach a CI log."""
    return re.sub(r"(?<=://)[^/@\s]{1,500}@", "", text)


def _cause(errors: bytes) -> str:
    """Both programs put their warnings first, and the innermost cause last."""
    text = errors.decode(errors="replace")
    words = " ".join(_without_login(text[max(text.find("Error: "), 0) :]).split()).removeprefix("Error: ")
    half = _KEPT_OF_ERROR // 2
    return words if len(words) <= _KEPT_OF_ERROR else clip(words, half) + words[-half:]
