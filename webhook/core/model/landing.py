"""The answer to 'will it fit?', in one form for every scheduler."""

from typing import NamedTuple

from webhook.core.base.text import listing, plain
from webhook.core.k8s.resources import Resources, exceeded, kubernetes_name, spell


class Limit(NamedTuple):
    name: str
    maxima: Resources
    doubt: str = ""  # what could lift it

    def excess(self, ask: Resources) -> str:
        """Empty where the ask fits."""
        return listing(
            f"{plain(kubernetes_name(name))} {spell(name, ask[name])} > {spell(name, self.maxima[name])}"
            for name in exceeded(ask, self.maxima)
        )


class Landing(NamedTuple):
    """One thing that can happen to the gang at submission."""

    queue: str | None
    refusal: tuple[str, str] | None = None  # why the gang is rejected whatever its size, and the mend
    limits: tuple[Limit, ...] = ()  # it is rejected over one of these
    quotas: tuple[Limit, ...] = ()  # it is accepted over one of these, but never completes


class Fit(NamedTuple):
    landings: list[Landing]  # several where the user is unknown; none where nothing can be told
    resource_quotas: list[Limit]
    placeholder_limits: list[Limit]  # on one placeholder pod, not on the ask
    has_queues: bool  # there was a queue configuration to check against

    @property
    def landing(self) -> Landing | None:
        """The only queue that the gang can reach."""
        if len(self.landings) == 1:
            return self.landings[0] if self.landings[0].queue else None
        placed = [landing for landing in self.landings if landing.queue]
        return placed[0] if len({landing.queue for landing in placed}) == 1 else None

    @property
    def quotas(self) -> list[Limit]:
        return [*(self.landing.quotas if self.landing else ()), *self.resource_quotas]
