import re
from collections.abc import Iterator
from functools import lru_cache

from webhook.core.base import bounds
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Path
from webhook.core.base.text import closest, quote
from webhook.core.base.unrendered import mask
from webhook.core.model import keys
from webhook.core.rules.rule import Rule, WorkloadView

_TIMEOUT = "placeholderTimeoutInSeconds"
_STYLE = "gangSchedulingStyle"
_LONGEST_TIMEOUT = bounds.INT64_MAX // 10**9
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_OTHER_UNIT = r"(?i)minute|hour|day|milli|(?:ms|mins?|hrs?)$"


def check(view: WorkloadView) -> Iterator[Problem]:
    for pod_set in view.workload.pod_sets:
        written = pod_set.annotations.get(keys.POLICY_PARAMETERS)
        if written is None or (type(written) is str and len(written) < 200 and _is_sound(written)):
            continue
        path = pod_set.path_of(keys.POLICY_PARAMETERS)
        if type(written) is not str:
            yield Problem(path, "schedulingPolicyParameters is not a string", f"Write {_TIMEOUT}=60 {_STYLE}=Hard")
            continue
        is_templated = pod_set.is_unknown(written)
        for problem in _parameters(mask(written) if is_templated else written, path, is_templated):
            yield problem._replace(text=f"{view.scheduler.title} {problem.text}")


@lru_cache(maxsize=256)
def _is_sound(text: str) -> bool:
    """A cluster sees the same few values over and over."""
    return not any(_parameters(text, (), False))


def _parameters(text: str, path: Path, is_templated: bool) -> Iterator[Problem]:
    """Each text goes on from the scheduler's name."""
    start = 0
    present = {word.partition("=")[0] for word in text.split(" ")}
    for word in text.split(" "):
        if word.strip() and not (is_templated and "$_" in word):
            yield from _parameter(word, path, start, present)
        start += len(word) + 1


def _parameter(word: str, path: Path, start: int, present: set[str]) -> Iterator[Problem]:
    whole = (*path, range(start, start + len(word)))
    key, _, value = word.partition("=")
    if word.count("=") != 1 or re.search(r"[,;\s]", word):
        tidy = " ".join(re.split(r"[,;\s]+", word)).strip()
        is_fixable = (
            not re.search(r"\s", word) and tidy != word and all(part.count("=") == 1 for part in tidy.split(" "))
        )
        text = f"misreads {quote(word)}, since it splits at single spaces only"
        remediation = "Write key=value pairs on one line, with one space between them and no line break after"
        yield Problem(whole, text, remediation, fix("set", whole, tidy) if is_fixable else None)
        return
    at_value = (*path, range(start + len(key) + 1, start + len(word)))
    if key == _TIMEOUT:
        yield from _timeout(value, at_value if value else whole)
    elif key == _STYLE:
        if value not in ("Hard", "Soft"):
            meant = closest(value, ("Hard", "Soft"))
            repair = fix("set", at_value, meant, safe=meant == "Soft") if meant else None
            yield Problem(
                at_value if value else whole,
                f"reads {_STYLE} {quote(value)} as Soft",
                f"Write {meant or 'Hard or Soft'}",
                repair,
            )
    else:
        at_key = (*path, range(start, start + len(key)))
        meant = closest(key, (_TIMEOUT, _STYLE), 0.5)
        meant = None if meant in present else meant
        present.add(meant or key)
        result = {_TIMEOUT: ", so the timeout stays 15 minutes", _STYLE: ", so the style stays Soft"}.get(
            meant or "", ""
        )
        remediation = f"Write {meant}" if meant else f"Use only {_TIMEOUT} and {_STYLE}"
        repair = fix("set", at_key, meant) if meant else None
        if meant == _TIMEOUT and re.search(_OTHER_UNIT, key):
            remediation, repair = f"{remediation}, and its value in seconds", None
        yield Problem(at_key, f"ignores the parameter {quote(key)}{result}", remediation, repair)


def _timeout(value: str, path: Path) -> Iterator[Problem]:
    if re.fullmatch(r"\+?[0-9]{1,19}", value) and 0 < int(value) <= _LONGEST_TIMEOUT:
        return
    found = re.fullmatch(r"([1-9][0-9]{0,5})([smh])", value)
    seconds = str(int(found[1]) * _SECONDS[found[2]]) if found else None
    remediation = f"Write {seconds}" if seconds else f"Write whole seconds, from 1 to {_LONGEST_TIMEOUT}"
    yield Problem(
        path,
        f"reads {_TIMEOUT} {quote(value)} as 15 minutes",
        remediation,
        fix("set", path, seconds) if seconds else None,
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
