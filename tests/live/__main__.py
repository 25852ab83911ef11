"""`make live`: gangcheck beside the real schedulers and operators. See docs/live-tests.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.live import programs, scores
from tests.live.cluster.plane import kube_scheduler
from tests.live.outcomes import BROKEN, FAILED, PROPERTIES, RESULTS, SCENARIO, SHARED, VOLUMES
from tests.live.selection import select
from tests.support.tools import ROOT, run, tool

# The programs of a cluster reach only each other, and end with the process that started them.
_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_UNSHARE += ["--map-root-user"] if os.geteuid() else []
_KUBERNETES = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")


def _parser():
    parser = argparse.ArgumentParser(
        "make live ARGS=", description="Exit 0: all held. 1: some failed. 2: some could not run."
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these cases; a scenario's name may have wildcards")
    add("--scheduler", nargs="+", choices=programs.NEEDED, default=list(programs.NEEDED))
    add("--property", nargs="+", choices=[SCENARIO, *PROPERTIES], default=[SCENARIO, *PROPERTIES])
    add("--seed", type=int, default=1, help="of the first generated case; the others count up from it")
    add("--count", type=int, default=100, help="of generated cases (default: 100)")
    add("--about", default="", metavar="TEXT", help="only generated cases whose description has this text")
    add("--width", type=int, default=16, help="most cases at once on one cluster (default: 16)")
    add("--clusters", type=int, default=2, help="clusters at once (default: 2)")
    add("--list", action="store_true", help="print the cases, and run none")
    return parser


def _what_is_lacking(schedulers):
    if missing := programs.missing(schedulers):
        return f"the folder GANGCHECK_LIVE_BIN must hold {', '.join(missing)}"
    if not shutil.which("unshare") or not shutil.which("ip"):
        return "it needs Linux, with the commands unshare and ip"
    if (probe := run(*_UNSHARE, "true", check=False)).returncode:
        return f"it needs the right to make a network namespace: {probe.stderr.strip()}"
    try:
        for name in _KUBERNETES:
            tool(name)
    except pytest.skip.Exception as error:
        return error.msg
    return None if kube_scheduler().exists() else f"it needs {kube_scheduler()}"


def _lanes(cases, width):
    """One cluster for each scheduler, and one more for its disruptive batches if the others would keep them waiting."""
    lanes = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.batch != SHARED, case.batch == VOLUMES, case.batch)):
        is_apart = case.batch != SHARED and len(lanes[case.scheduler]) > 4 * width
        lanes[f"{case.scheduler}-disrupted" if is_apart else case.scheduler].append(case)
    return sorted(lanes.items(), key=lambda lane: -len(lane[1]))


def _run_lane(folder, cases, options):
    folder.mkdir()
    command = [*_UNSHARE, sys.executable, "-m", "tests.live.lane", folder, RESULTS, str(options.width)]
    foreign = [key for key in os.environ if key.lower().endswith("_proxy") or key.startswith("KUBERNETES_SERVICE")]
    environment = {key: value for key, value in os.environ.items() if key not in foreign} | {"GOGC": "300"}
    results, names = [], [case.name for case in cases]
    with subprocess.Popen([*command, *names], cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as lane:
        for name in filter(names.__contains__, map(str.strip, lane.stdout)):
            result = json.loads((RESULTS / f"{name}.json").read_text())
            if not options.names:
                result["verdicts"] = [each for each in result["verdicts"] if each["property"] in options.property]
            print(scores.progress(result), flush=True)
            results.append(result)
    return results


def main():
    parser = _parser()
    options = parser.parse_args()
    try:
        cases = list({case.name: case for case in select(options)}.values())
    except LookupError as error:
        parser.error(str(error))
    if not cases:
        parser.error("no case matches")
    if options.list:
        print("\n".join(f"{case.name}  {case.about}".strip() for case in cases))
        return 0
    if lacking := _what_is_lacking(dict.fromkeys(case.scheduler for case in cases)):
        print(f"make live cannot run: {lacking}. See docs/live-tests.md.", file=sys.stderr)
        return 2
    RESULTS.mkdir(parents=True, exist_ok=True)
    start, logs = time.monotonic(), Path(tempfile.mkdtemp(prefix="logs-", dir=RESULTS.parent))
    print(
        f"{len(cases)} cases. Results go to {RESULTS.relative_to(ROOT)}, logs to {logs.relative_to(ROOT)}.", flush=True
    )
    with ThreadPoolExecutor(options.clusters) as pool:
        lanes = [pool.submit(_run_lane, logs / name, own, options) for name, own in _lanes(cases, options.width)]
    results = [result for lane in lanes for result in lane.result()]
    print(
        *scores.report(results),
        f"\n{len(results)} of {len(cases)} cases ran, in {time.monotonic() - start:.0f} s.",
        sep="\n",
    )
    outcomes = set(map(scores.outcome_of, results))
    has_failed = FAILED in outcomes or scores.misses_too_many(results)
    return 2 if len(results) < len(cases) or BROKEN in outcomes else int(has_failed)


sys.exit(main())
