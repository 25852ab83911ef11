import re
from collections.abc import Iterator
from functools import lru_cache

from webhook.core.base.problem import Problem, fix, setting
from webhook.core.base.shapes import Path
from webhook.core.base.text import closest, quote
from webhook.core.base.unrendered import mask
from webhook.core.rules.rule import Rule, WorkloadView
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.policy_parameters import (
    LONGEST_TIMEOUT,
    STYLE,
    TIMEOUT,
    Parameter,
    split,
    timeout_seconds,
)

_SECONDS = {"s": 1, "m": 60, "h": 3600}
_OTHER_UNIT = r"(?i)minute|hour|day|milli|(?:ms|mins?|hrs?)$"


def check(view: WorkloadView) -> Iterator[Problem]:
    for pod_set in view.workload.pod_sets:
        written = pod_set.annotations.get(keys.POLICY_PARAMETERS)
        if written is None or (type(written) is str and len(written) < 200 and _is_sound(written)):
            continue
        path = pod_set.path_of(keys.POLICY_PARAMETERS)
        if type(written) is not str:
            yield Problem(path, "schedulingPolicyParameters is not a string", f"Write {TIMEOUT}=60 {STYLE}=Hard")
            continue
        is_templated = pod_set.is_unknown(written)
        for problem in _parameters(mask(written) if is_templated else written, path, is_templated):
            yield problem._replace(fact=f"{view.scheduler.title} {problem.fact}")


@lru_cache(maxsize=256)
def _is_sound(text: str) -> bool:
    """A cluster sees the same few values over and over."""
    return not any(_parameters(text, (), False))


def _parameters(text: str, path: Path, is_templated: bool) -> Iterator[Problem]:
    """Each fact lacks its first word, the scheduler's name."""
    parameters = split(text)
    present = {each.key for each in parameters}
    for each in parameters:
        if each.word.strip() and not (is_templated and "$_" in each.word):
            yield from _parameter(each, path, present)


def _parameter(parameter: Parameter, path: Path, present: set[str]) -> Iterator[Problem]:
    word, start, key, value = parameter
    whole = (*path, range(start, start + len(word)))
    if not parameter.is_pair or re.search(r"[,;\s]", word):
        tidy = " ".join(re.split(r"[,;\s]+", word)).strip()
        is_fixable = (
            not re.search(r"\s", word) and tidy != word and all(part.count("=") == 1 for part in tidy.split(" "))
        )
        text = f"misreads {quote(word)}, since it splits at single spaces only"
        remediation = "Write key=value pairs on one line, with one space between them and no line break after"
        yield Problem(whole, text, remediation, fix("set", whole, tidy) if is_fixable else None)
        return
    at_value = (*path, range(start + len(key) + 1, start + len(word)))
    if key == TIMEOUT:
        yield from _timeout(value, at_value if value else whole)
    elif key == STYLE:
        if value not in ("Hard", "Soft"):
            meant = closest(value, ("Hard", "Soft"))
            repair = fix("set", at_value, meant, safe=meant == "Soft") if meant else None
            yield Problem(
                at_value if value else whole,
                f"reads {STYLE} {quote(value)} as Soft",
                f"Write {meant or 'Hard or Soft'}",
                repair,
            )
    else:
        at_key = (*path, range(start, start + len(key)))
        meant = closest(key, (TIMEOUT, STYLE), 0.5)
        meant = None if meant in present else meant
        present.add(meant or key)
        result = {TIMEOUT: ", so the timeout stays 15 minutes", STYLE: ", so the style stays Soft"}.get(meant or "", "")
        remediation = f"Write {meant}" if meant else f"Use only {TIMEOUT} and {STYLE}"
        repair = setting(at_key, meant)
        if meant == TIMEOUT and re.search(_OTHER_UNIT, key):
            remediation, repair = f"{remediation}, and its value in seconds", None
        yield Problem(at_key, f"ignores the parameter {quote(key)}{result}", remediation, repair)


def _timeout(value: str, path: Path) -> Iterator[Problem]:
    if timeout_seconds(value):
        return
    found = re.fullmatch(r"([1-9][0-9]{0,5})([smh])", value)
    seconds = str(int(found[1]) * _SECONDS[found[2]]) if found else None
    remediation = f"Write {seconds}" if seconds else f"Write whole seconds, from 1 to {LONGEST_TIMEOUT}"
    yield Problem(
        path,
        f"reads {TIMEOUT} {quote(value)} as 15 minutes",
        remediation,
        setting(path, seconds),
    )


RULE: Rule = Rule(
    name="invalid-policy-parameter",
    severity="warning",
    summary="schedulingPolicyParameters has a parameter that YuniKorn ignores or misreads.",
    why="""An unknown key or a bad value silently falls back to the default: a timeout of 15 minutes and the
    Soft style. The style must be exactly `Hard`, and only single spaces separate parameters.""",
    example="placeholderTimeoutSeconds=30 gangSchedulingStyle=hard",
    instead="placeholderTimeoutInSeconds=30 gangSchedulingStyle=Hard",
    on_workload=check,
)
