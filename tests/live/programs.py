"""The schedulers and operators in the folder GANGCHECK_LIVE_BIN."""

import os
from pathlib import Path

_OPERATORS = ("jobset", "jobset.yaml", "lws", "lws.yaml", "mpi-operator", "mpi-operator.yaml")
NEEDED = {
    "yunikorn": ("yunikorn-scheduler", "yunikorn-admission-controller", *_OPERATORS),
    "volcano": ("vc-scheduler", "vc-controller-manager", "vc-webhook-manager", "volcano.yaml", *_OPERATORS),
    "coscheduling": ("kube-scheduler-plugins", "scheduler-plugins-controller", "coscheduling.yaml", *_OPERATORS),
}


def released(name):
    return Path(os.environ["GANGCHECK_LIVE_BIN"]).resolve() / name


def missing(schedulers):
    names = dict.fromkeys(name for scheduler in schedulers for name in NEEDED[scheduler])
    if not os.environ.get("GANGCHECK_LIVE_BIN"):
        return list(names)
    return [name for name in names if not os.access(released(name), os.R_OK if name.endswith(".yaml") else os.X_OK)]
