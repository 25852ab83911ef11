"""Turns the last run of a case into a recorded case, which `make test` replays with no scheduler."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tests.live.outcomes import FAILED, PROPERTIES, RESULTS, SCENARIO
from tests.live.replay import RECORDED, Replayer
from tests.support.tools import ROOT


def _chosen(result, wanted):
    """What failed, unless a property is named. All that a scenario has to replay is an answer of `why`."""
    for verdict in result["verdicts"]:
        number = "3" if verdict["property"] == SCENARIO else verdict["property"]
        if verdict["evidence"] and (number == wanted if wanted else verdict["outcome"] == FAILED):
            yield verdict["outcome"] == FAILED, {"property": number, "about": result["about"], **verdict["evidence"]}


def _write(path, case):
    """One object a line."""

    def text(value):
        if value and isinstance(value, list) and isinstance(value[0], dict):
            return "[\n" + ",\n".join(json.dumps(each, separators=(",", ":")) for each in value) + "\n]"
        return json.dumps(value)

    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(f'"{key}": {text(value)}' for key, value in case.items()) + "\n}\n")


def main():
    parser = argparse.ArgumentParser("python -m tests.live.record", description=__doc__)
    parser.add_argument("name", help="of a case that `make live` has run")
    parser.add_argument("--property", choices=PROPERTIES, help="record this one, even if it held")
    options = parser.parse_args()
    source = RESULTS / f"{options.name}.json"
    if not source.exists():
        sys.exit(f"{options.name} has no result yet: run `make live ARGS={options.name}`")
    chosen = list(_chosen(json.loads(source.read_text()), options.property))
    if not chosen:
        sys.exit("Nothing of it can be replayed without a scheduler, or nothing failed. See docs/live-tests.md.")
    with tempfile.TemporaryDirectory() as folder, Replayer(Path(folder)) as replayer:
        for failed_live, case in chosen:
            fault = replayer.fault_in(case)
            if failed_live != bool(fault):
                sys.exit(f"Not recorded: its replay ends otherwise than its live run did ({fault or 'it holds'}).")
            path = RECORDED / f"{options.name}-property-{case['property']}.json"
            _write(path, ({"unfixed": fault} if fault else {}) | case)
            print(f"Wrote {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
