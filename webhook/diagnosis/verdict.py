"""What there is to say of one live gang, as data."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from webhook.core.base.shapes import spell_path
from webhook.core.base.text import printable
from webhook.core.k8s.resources import Resources
from webhook.core.model.finding import Finding
from webhook.diagnosis.facts import Ref

State = Literal["failed", "lost", "waiting", "running"]
WORST_FIRST: tuple[State, ...] = ("failed", "lost", "waiting", "running")
UNKNOWN = "unknown"


class Progress(NamedTuple):
    group: str
    bound: int
    needed: int
    placeholders: int = 0  # of those that are bound
    existing: int | None = None  # set where fewer pods exist than are needed
    is_role: bool = False  # its pods are counted in another row too


class Holder(NamedTuple):
    ref: Ref
    holds: Resources


class Level(NamedTuple):
    resource: str
    used: int
    most: int
    wanted: int  # by the gang, on top of what is used


class Crowd(NamedTuple):
    """Something that is too full for the gang."""

    name: str
    levels: Sequence[Level]
    holders: Sequence[Holder] = ()  # the largest, in order
    more_holders: int = 0


class Cause(NamedTuple):
    name: str
    text: str
    remediation: str
    crowd: Crowd | None = None
    field: str = ""  # the object, and the path in it, at which a rule points


def blame(finding: Finding) -> Cause:
    """A rule ends by saying what would happen. Here that has happened, and the state says so."""
    problem, origin = finding.problem, finding.subject.origin
    fact, _, outcome = problem.text.rpartition("; ")
    text = fact if fact and "would" in outcome.split() else problem.text
    if problem.member and problem.member is not finding.subject:
        text = f"{problem.member.origin.label}: {text}"
    field = printable(f"{origin.label} {spell_path(problem.path)}".rstrip())
    return Cause(finding.rule, text, problem.remediation, field=field)


class Verdict(NamedTuple):
    state: State
    cause: Cause | None = None  # None while it runs
    remarks: Sequence[str] = ()
    is_confirmed: bool = True  # otherwise its pods run, but nothing shows that they started as a gang


class Timeout(NamedTuple):
    seconds: int
    left: float | None  # None while its clock has not started
    fails: bool  # otherwise the pods then run without their gang


class Diagnosis(NamedTuple):
    subject: Ref
    scheduler: str
    verdict: Verdict
    progress: Sequence[Progress] = ()
    queue: str | None = None
    application: str | None = None
    pod_group: str | None = None
    waited: float | None = None
    timeout: Timeout | None = None
    last_words: str = ""  # the scheduler's, or a controller's
    findings: Sequence[Finding] = ()  # other than the cause
    left_open: Sequence[str] = ()

    @property
    def message(self) -> str:
        cause = self.verdict.cause
        if cause is None:
            return "the gang runs" if self.verdict.is_confirmed else "it runs, but no event shows that it started whole"
        words = f'; last said: "{self.last_words}"' if cause.name == UNKNOWN and self.last_words else ""
        return f"{cause.text}{words}. {cause.remediation}."


def spell_duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "m"), (rest, "s")]
    first = next((index for index, (count, _) in enumerate(parts) if count), 3)
    return "".join(f"{count}{unit}" for count, unit in parts[first : first + 2] if count) or "0s"
