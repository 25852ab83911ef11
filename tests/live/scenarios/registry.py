"""Turns a function of a team into a case for each scheduler and variant."""

import functools

from tests.live.outcomes import FAILED, HELD, SCENARIO, SHARED, Case, DeniedError, Verdict
from tests.live.why import check_why

SCENARIOS = []


def scenario(*schedulers, batch=SHARED, each=(None,)):
    """`each` gives the function a second argument."""

    def register(steps):
        for scheduler in schedulers:
            for variant in each:
                name = "-".join(map(str, filter(None, (scheduler, steps.__name__, variant)))).replace("_", "-").lower()
                arguments = () if variant is None else (variant,)
                SCENARIOS.append(Case(name, scheduler, batch, functools.partial(_run, steps, arguments)))
        return steps

    return register


def _run(steps, arguments, team):
    try:
        steps(team, *arguments)
        team.verdicts.append(Verdict(SCENARIO, HELD))
    except AssertionError as error:
        evidence = error.evidence if isinstance(error, _WrongAnswerError) else {}
        team.verdicts.append(Verdict(SCENARIO, FAILED, "", str(error), evidence))


class _WrongAnswerError(AssertionError):
    def __init__(self, verdict):
        super().__init__(verdict.detail)
        self.evidence = verdict.evidence


def why_must_say(team, workload, *causes):
    """One of these causes, or `running` where none is given. Here `unknown` is not enough."""
    team.settle()
    verdict = check_why(team, workload, *causes, must_name=True)
    if verdict.outcome == FAILED:
        raise _WrongAnswerError(verdict)


def must_be_denied(rule, step, *arguments, **fields):
    try:
        step(*arguments, **fields)
    except DeniedError as error:
        if rule not in str(error):
            raise
        return str(error)
    raise AssertionError(f"it was admitted, in spite of {rule}")
