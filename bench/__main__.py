"""python -m bench [PART...]: prints a Markdown table, and draws build/performance.svg."""

import sys
import tempfile
from pathlib import Path

from bench import admission, automatic, chart, cluster, conditions, faults, install, lint, live, monitor, plan, why
from tests.support.tools import ROOT

PARTS = {
    "admission": admission.throughput,
    "lint": lint.against_conftest,
    "latency": cluster.added_latency,
    "conditions": conditions.api_server_cpu,
    "install": install.compile_cost,
    "automatic": automatic.automatic_gangs,
    "faults": faults.interference,
    "memory": admission.memory,
    "live": live.following,
    "monitor": monitor.at_scale,
    "lint-memory": lint.memory,
    "growth": lint.growth,
    "audit": cluster.audit,
    "nodes": cluster.nodes,
    "why": why.at_scale,
    "plan": plan.at_scale,
    "soak": admission.soak,
}


def main(names):
    if not set(names) <= set(PARTS):
        raise SystemExit(f"choose from: {' '.join(PARTS)}")
    rows = []
    print("| Work | Measured | Result |\n| --- | --- | --- |")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[name](Path(folder)):
                rows.append(row)
                digits = 0 if isinstance(row.value, int) else 2 if row.value < 3 else 1
                value = f"{row.value:.{digits}f}{'' if row.unit.startswith('x') else ' '}{row.unit}"
                print(f"| {row.work} | {row.figures} | {value} |", flush=True)
    if {"admission", "lint"} <= set(names):
        (ROOT / "build").mkdir(exist_ok=True)
        (ROOT / "build/performance.svg").write_text(chart.draw(rows))


main(sys.argv[1:] or [name for name in PARTS if name != "soak"])
