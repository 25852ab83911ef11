"""Why a gang does not run, as data."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from webhook.core.base.shapes import spell_path
from webhook.core.base.text import printable
from webhook.core.k8s.resources import Resources
from webhook.core.model.finding import Finding
from webhook.diagnosis.causes.table import CauseType, of_rule
from webhook.diagnosis.snapshot.objects import Ref


class Holder(NamedTuple):
    ref: Ref
    holds: Resources


class ResourceUse(NamedTuple):
    resource: str
    used: int
    most: int
    wanted: int  # by the gang, on top of what is used


class Contention(NamedTuple):
    """A queue, a limit or a set of nodes that is too full for the gang."""

    name: str
    uses: Sequence[ResourceUse]
    holders: Sequence[Holder] = ()  # the largest, in order
    more_holders: int = 0
    by_holder: Mapping[Ref, Resources] = MappingProxyType({})  # of all holders, the gang itself included


class Cause(NamedTuple):
    type: CauseType
    fact: str
    remediation: str
    contention: Contention | None = None
    outcome: str = ""  # what the scheduler did about the fact
    details: tuple[str, ...] = ()  # further clauses
    field: str = ""  # the object, and the path in it, at which a rule points
    quoted: str = ""  # another component's message, where the fact includes one
    says_to_resubmit: bool = False  # the remediation includes that step
    is_doubtful: bool = False  # it is reported only where no other cause is offered
    reported_ago: float | None = None  # set where it comes from an Event of the monitor, and not from the objects

    @property
    def as_last_resort(self) -> "Cause":
        return self._replace(is_doubtful=True)

    @property
    def text(self) -> str:
        return "; ".join([f"{self.fact}, so {self.outcome}" if self.outcome else self.fact, *self.details])


def choose(offered: Iterable[Cause | None]) -> Cause | None:
    """The cause that the table puts first. Of two broken rules, the one that was offered first."""
    return min(filter(None, offered), key=lambda cause: (cause.is_doubtful, cause.type.rank), default=None)


def cause_of(finding: Finding) -> Cause:
    """The rule's outcome is left out: it says what would happen, and the gang's state says what has."""
    problem, origin = finding.problem, finding.subject.origin
    fact = problem.fact if problem.outcome else problem.text
    if problem.member and problem.member is not finding.subject:
        fact = f"{problem.member.origin.label}: {fact}"
    field = printable(f"{origin.label} {spell_path(problem.path)}".rstrip())
    return Cause(of_rule(finding.rule), fact, problem.remediation, field=field)
