"""The kinds of generated case. A case is named SUITE-SEED, and nothing else decides what it does."""

import random
from typing import NamedTuple

from tests.live.generated import causes, mistakes  # noqa: F401 (registers their plants)
from tests.live.generated.automatic import Automatic
from tests.live.generated.planned import Planned
from tests.live.generated.situation import Situation
from tests.live.outcomes import Case


class Suite(NamedTuple):
    """`weight` is its share of the cases."""

    scheduler: str
    properties: tuple
    make: type
    weight: int


SUITES = {
    "yunikorn-cause": Suite("yunikorn", ("1", "3"), Situation, 3),
    "volcano-cause": Suite("volcano", ("1", "3"), Situation, 3),
    "yunikorn-auto": Suite("yunikorn", ("2",), Automatic, 3),
    "coscheduling-cause": Suite("coscheduling", ("1", "3"), Situation, 1),
    "yunikorn-plan": Suite("yunikorn", ("4",), Planned, 2),
    "volcano-plan": Suite("volcano", ("4",), Planned, 2),
    "coscheduling-plan": Suite("coscheduling", ("4",), Planned, 1),
}


def generated_case(suite, seed):
    name, (scheduler, properties, make, _) = f"{suite}-{seed}", SUITES[suite]
    made = make(scheduler, seed, random.Random(name))
    return Case(name, scheduler, made.batch, made.run, properties, made.about)
