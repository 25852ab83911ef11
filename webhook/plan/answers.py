"""What a plan consists of."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.snapshot.objects import Ref

Verdict = Literal["never", "wait", "open", "start", "running"]
WORST_FIRST: tuple[Verdict, ...] = ("never", "wait", "open", "start", "running")
Effect = Literal["rejected", "never-fits", "loses-gang", "moved"]
EFFECTS: tuple[Effect, ...] = ("rejected", "never-fits", "loses-gang", "moved")


class PlanError(Exception):
    """No plan can be made. The message names the file and the cause."""


class Forecast(NamedTuple):
    """Of one gang in the files."""

    subject: Ref
    file: str
    scheduler: str
    verdict: Verdict
    cause: Cause | None = None  # of a wait, or of a gang that never starts
    part: str = ""  # which of its workload's gangs it is, where there are several
    queue: str | None = None
    members: int = 0
    minimum: int = 0
    starting: int = 0  # the members that would start now, or that run
    room: int | None = None  # for how many pods of its minimum there is room, where it waits for more
    notes: Sequence[str] = ()
    left_open: Sequence[str] = ()


class Breakage(NamedTuple):
    """A workload in the cluster that would be worse off."""

    subject: Ref
    state: str
    effect: Effect
    cause: Cause
    queue: str | None
    new_queue: str | None


class RefusedSetting(NamedTuple):
    """A setting that would not take effect."""

    file: str
    message: str


class SettingsChange(NamedTuple):
    """What the settings in the files would do."""

    changed: Sequence[str] = ()  # the names of those that differ from the cluster's
    refusals: Sequence[RefusedSetting] = ()
    checked: int = 0  # workloads
    breakages: Sequence[Breakage] = ()
    notes: Sequence[str] = ()
    left_open: Sequence[str] = ()


class Plan(NamedTuple):
    forecasts: Sequence[Forecast]
    change: SettingsChange | None  # None where the files hold no settings
    unseen: Mapping[str, str]

    @property
    def is_clear(self) -> bool:
        change = self.change or SettingsChange()
        would_start = all(each.verdict in ("start", "running") for each in self.forecasts)
        return would_start and not (change.refusals or change.breakages or change.left_open)
