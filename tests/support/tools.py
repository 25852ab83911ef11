"""Finds the outside programs, and installs them from conda-forge or Debian where it can."""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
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
    "prometheus": "prometheus",
}
# conda-forge's prometheus comes without promtool. Newer releases of Debian and Ubuntu package it on its own.
_DEBIAN_PACKAGES = {"promtool": ("promtool", "prometheus")}


def tool(name):
    from_debian = name in _DEBIAN_PACKAGES
    prefix = ROOT / ".tools" / (name if from_debian else _PACKAGES[name].partition("=")[0])
    programs = prefix / ("usr/bin" if from_debian else "bin")
    search = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ["PATH"], str(programs)]
    prefix.parent.mkdir(exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if found := shutil.which(name, path=os.pathsep.join(filter(None, search))):
            return found
        installer = "apt-get" if from_debian else "micromamba"
        if not shutil.which(installer):
            pytest.skip(f"{name} is not in KUBEBUILDER_ASSETS or PATH, and there is no {installer} to install it with")
        if from_debian:
            _unpack_first_of(_DEBIAN_PACKAGES[name], prefix)
        else:
            run("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", _PACKAGES[name], timeout=None)
    return str(programs / name)


def _unpack_first_of(packages, prefix):
    """Installing one would take root, and would start a server that listens on every interface."""
    with tempfile.TemporaryDirectory() as folder:
        apt = ["apt-get", "-o", f"Dir::State::lists={folder}", "-o", f"Dir::Cache={folder}"]
        run(*apt, "update")
        found = any(run(*apt, "download", each, cwd=folder, check=False).returncode == 0 for each in packages)
        assert found, f"apt-get could download none of {packages}"
        run("dpkg-deb", "--extract", *Path(folder).glob("*.deb"), prefix)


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


@contextlib.contextmanager
def paused(*pids):
    """As for kill, a negative pid is a process group."""
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def run(*command, check=True, timeout=600, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
