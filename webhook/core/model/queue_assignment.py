"""Where a gang lands, and the limits that it meets there, in one form for every scheduler."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from webhook.core.base.text import listing, plain
from webhook.core.k8s.resources import Resources, exceeded, kubernetes_name, spell


class LimitKey(NamedTuple):
    """Equal for two limits that count the same usage. The names are whole, unlike those in a message."""

    kind: Literal["queue", "user", "group", "quota-requests", "quota-limits", "limit-range"]
    name: str  # of the queue, user, group or object. It is empty for the limit on a user who is not known
    queue: str = ""  # where a user's or a group's limit is set


class Limit(NamedTuple):
    key: LimitKey
    name: str  # as messages say it
    maxima: Resources
    doubt: str = ""  # what could lift it
    rejects: bool = True  # otherwise a gang over it is accepted, but never completes
    applications: int = 0  # the most that may run at once; 0 is any number

    def overrun(self, ask: Resources) -> Resources:
        return {name: ask[name] - self.maxima[name] for name in exceeded(ask, self.maxima)}

    def keyed_overrun(self, ask: Resources) -> dict[Hashable, int]:
        return {(self.key, name): over for name, over in self.overrun(ask).items()}

    def excess(self, ask: Resources) -> str:
        """Empty where the ask fits."""
        return listing(
            f"{plain(kubernetes_name(name))} {spell(name, ask[name])} > {spell(name, self.maxima[name])}"
            for name in exceeded(ask, self.maxima)
        )


class Rejection(NamedTuple):
    """Why a gang is turned away, whatever its size."""

    queue: str  # the one that the reason is about, if any
    reason: str
    remediation: str = ""
    doubtful_outcome: str = ""  # what would happen, where that rests on something unseen
    is_temporary: bool = False  # the gang is accepted, and starts by itself once the reason is gone


class QueueFallback(NamedTuple):
    """Why a gang does not land in the queue that it names."""

    reason: str
    meant: str | None = None  # the queue that it most likely meant


class QueueAssignment(NamedTuple):
    """One thing that can happen to the gang at submission."""

    queue: str | None
    rejection: Rejection | None = None
    limits: tuple[Limit, ...] = ()
    is_described: bool = True  # otherwise only the queue's name is known
    fallback: QueueFallback | None = None
