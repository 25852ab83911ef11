"""What a case is, and how it can end."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.tools import ROOT

RESULTS = ROOT / "build/live/cases"

# Cases run in batches. Those of one batch run side by side, and nothing else runs on their cluster meanwhile.
SHARED = "shared"
SCHEDULER_OUTAGE = "scheduler-outage"
GANGCHECK_OUTAGE = "gangcheck-outage"
# YuniKorn stalls for 30 s on each pod whose volume is out of reach, which would run down its neighbours' timeouts.
VOLUMES = "volumes"

SCENARIO = "scenario"
PROPERTIES = {
    "1": "what gangcheck denies does not run as a gang",
    "2": "an automatic gang makes no workload worse",
    "3": "why is never wrong",
    "4": "plan never promises a start in vain, and is right in nine of ten",
}
HELD, FAILED, UNCONFIRMED, BROKEN = "held", "FAILED", "unconfirmed", "BROKEN"
MISSED = "missed"  # it counts against the score, but fails the run only if over a tenth of a property's cases are


@dataclass
class Case:
    name: str
    scheduler: str
    batch: str
    run: Callable
    properties: tuple = (SCENARIO,)
    about: str = ""


@dataclass
class Verdict:
    """`how` tells apart the ways in which a property holds. `evidence` is what a replay needs."""

    property: str
    outcome: str
    how: str = ""
    detail: str = ""
    evidence: dict = field(default_factory=dict)


class UnconfirmedError(Exception):
    """The situation did not come about, so the case says nothing of gangcheck."""


class DeniedError(AssertionError):
    """gangcheck refused a request."""
