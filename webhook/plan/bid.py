"""What one gang asks of its scheduler, and what that scheduler checks before it tries the nodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Final

from webhook.diagnosis.capacity.usage import PodDemand, Shortage
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.snapshot.objects import Pod
from webhook.plan.planned_gangs import PlannedGang
from webhook.plan.rehearsal import Rehearsal


class Bid(ABC):
    def __init__(self, planned: PlannedGang, rehearsal: Rehearsal) -> None:
        self.gang: Final = planned.gang
        self.owner: Final = planned.owner  # of its pods
        self.rehearsal: Final = rehearsal
        self.needed: Final[list[PodDemand]] = []  # what must be bound at once: its placeholders, or its minimum
        self.members: Final[list[PodDemand]] = []  # the real pods within its minimum
        self.extra: Final[list[PodDemand]] = []  # the real pods beyond it

    @abstractmethod
    def submit(self) -> None:
        """Adds its objects to the rehearsal, with no pod bound."""

    @abstractmethod
    def shortages(self, demands: Sequence[PodDemand], lacks_nodes: bool) -> list[Shortage]:
        """All but those of the nodes and of the namespace's quotas. A doubtful one may or may not hold it back."""

    @abstractmethod
    def start(self, placed: Sequence[Pod]) -> None:
        """Its minimum has found these nodes."""

    @abstractmethod
    def grow(self, demands: Sequence[PodDemand], placed: Sequence[Pod]) -> None:
        """So have some of its extra pods."""

    @abstractmethod
    def wait(self) -> None:
        """Leaves it with what it would hold while it waits."""

    @abstractmethod
    def withdraw(self) -> None:
        """Undoes `submit`."""

    def explained(self, cause: Cause) -> Cause:
        return cause
