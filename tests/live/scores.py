"""Prints what became of the cases."""

import textwrap
from collections import Counter

from tests.live.outcomes import BROKEN, FAILED, HELD, MISSED, PROPERTIES, SCENARIO, UNCONFIRMED

_TITLES = {SCENARIO: "Scenarios"} | {number: f"Property {number}, {text}" for number, text in PROPERTIES.items()}
_WORST_FIRST = (BROKEN, FAILED, MISSED, UNCONFIRMED, HELD)


def outcome_of(result):
    return min((verdict["outcome"] for verdict in result["verdicts"]), key=_WORST_FIRST.index, default=HELD)


def misses_too_many(results):
    outcomes = Counter(each["outcome"] for result in results for each in result["verdicts"] if each["property"] == "4")
    return outcomes[MISSED] * 10 > outcomes[HELD] + outcomes[FAILED] + outcomes[MISSED]


def progress(result):
    about = f"  ({result['about']})" if result["about"] else ""
    return f"{outcome_of(result):11} {result['seconds']:4} s  {result['name']}{about}"


def report(results):
    pairs = [
        (result, verdict) for result in sorted(results, key=lambda each: each["name"]) for verdict in result["verdicts"]
    ]
    for outcome in (UNCONFIRMED, MISSED, FAILED, BROKEN):
        for result, verdict in pairs:
            if verdict["outcome"] == outcome:
                subject = (
                    "" if verdict["property"] == SCENARIO else f", property {verdict['property']} ({result['about']})"
                )
                yield f"\n{outcome} {result['name']}{subject}\n{textwrap.indent(verdict['detail'].strip(), '    ')}"
    for key, title in _TITLES.items():
        if own := [(result["scheduler"], verdict) for result, verdict in pairs if verdict["property"] == key]:
            yield f"\n{title}: {_score([verdict for _, verdict in own])}"
            for scheduler in sorted({scheduler for scheduler, _ in own}):
                yield f"    {scheduler:13} {_score([verdict for name, verdict in own if name == scheduler])}"


def _score(verdicts):
    outcomes = Counter(verdict["outcome"] for verdict in verdicts)
    ways = Counter(verdict["how"] for verdict in verdicts if verdict["how"])
    score = f"{outcomes[HELD]} of {outcomes[HELD] + outcomes[FAILED] + outcomes[MISSED]} held"
    score += f" ({', '.join(f'{count} {how}' for how, count in sorted(ways.items()))})" if ways else ""
    return score + "".join(f", {outcomes[each]} {each.lower()}" for each in _WORST_FIRST[:-1] if outcomes[each])
