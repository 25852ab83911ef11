"""What is reported of one live gang."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from webhook.core.model.finding import Finding
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import UNKNOWN
from webhook.diagnosis.snapshot.objects import Ref

State = Literal["failed", "lost", "waiting", "running"]
WORST_FIRST: tuple[State, ...] = ("failed", "lost", "waiting", "running")


class Progress(NamedTuple):
    group: str
    bound: int
    needed: int
    placeholders: int = 0  # of those that are bound
    existing: int | None = None  # set where fewer pods exist than are needed
    is_role: bool = False  # its pods are counted in another row too


class GangStatus(NamedTuple):
    state: State
    cause: Cause | None = None  # None while it runs
    notes: Sequence[str] = ()
    is_confirmed: bool = True  # otherwise its pods run, but nothing shows that they started as a gang
    is_lasting: bool = False  # it started without its gang, and so is lost for as long as this run goes on


class Timeout(NamedTuple):
    seconds: int
    left: float | None  # None while its clock has not started
    fails: bool  # otherwise the pods then run without their gang


class Diagnosis(NamedTuple):
    subject: Ref
    scheduler: str
    status: GangStatus
    progress: Sequence[Progress] = ()
    queue: str | None = None
    application: str | None = None
    pod_group: str | None = None
    waited: float | None = None
    timeout: Timeout | None = None
    last_words: str = ""  # the scheduler's, or a controller's
    findings: Sequence[Finding] = ()  # other than the cause
    left_open: Sequence[str] = ()
    gang: str = ""  # its name in the monitor's Events
    workloads: Sequence[Ref] = ()  # whose pods it consists of
    changed: float = 0  # when one of those or of their pods was last created, or a pod was bound

    @property
    def message(self) -> str:
        cause = self.status.cause
        if cause is None:
            return (
                "the gang runs" if self.status.is_confirmed else "it runs, but no event shows that it started as a gang"
            )
        words = f'; last said: "{self.last_words}"' if cause.type is UNKNOWN and self.last_words else ""
        return f"{cause.text}{words}. {cause.remediation}."


def spell_duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "m"), (rest, "s")]
    first = next((index for index, (count, _) in enumerate(parts) if count), 3)
    return "".join(f"{count}{unit}" for count, unit in parts[first : first + 2] if count) or "0s"
