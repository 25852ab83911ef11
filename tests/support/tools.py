"""Finds the outside programs, and installs them from conda-forge where it can."""

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GANGCHECK = str(Path(sys.executable).with_name("gangcheck"))
_HELD_PORTS = contextlib.ExitStack()
_PACKAGES = {
    "etcd": "etcd",
    "kube-apiserver": "kubernetes-server=1.34",
    "kube-controller-manager": "kubernetes-server=1.34",
    "kube-scheduler": "kubernetes-server=1.34",
    "kubectl": "kubernetes-client=1.34",
    "helm": "kubernetes-helm",
    "kustomize": "kustomize",
    "actionlint": "actionlint",
    "opa": "opa",
    "conftest": "conftest",
}


def tool(name):
    prefix = ROOT / ".tools" / _PACKAGES[name].partition("=")[0]
    search = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ["PATH"], str(prefix / "bin")]
    prefix.parent.mkdir(exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if found := shutil.which(name, path=os.pathsep.join(filter(None, search))):
            return found
        if not shutil.which("micromamba"):
            pytest.skip(f"{name} is not in KUBEBUILDER_ASSETS or PATH, and there is no micromamba to install it with")
        subprocess.run(
            ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", _PACKAGES[name]], check=True
        )
    return str(prefix / "bin" / name)


def free_port():
    """Stays bound, so that it goes to no other test, even while its server is down. A server can still listen on it."""
    holder = _HELD_PORTS.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def eventually(condition, seconds=30):
    """The first true result. A refused connection counts as 'not yet'."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except OSError as error:
            result = error
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.1)


def run(*command, check=True, timeout=600, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
