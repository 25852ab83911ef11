"""Keys that have one working spelling, and look-alikes that do nothing."""

import re
from functools import lru_cache
from typing import NamedTuple

from webhook.core.k8s.names import LONGEST_KEY


class Spelling(NamedTuple):
    key: str
    field: str  # "annotations" or "labels"
    look_alikes: str  # matches the key and its misspellings from their start, in Python and in RE2
    loss: str  # what happens without the key, as messages say it
    joins: bool = False  # it names the PodGroup that the pods join. Otherwise it shapes one that is made for them
    names_queue: bool = False
    on_owner: bool = False  # it is read from the pods' owner, and not from them
    remediation: str = ""  # where renaming is not enough
    former_group: str = ""  # the releases whose PodGroups have this API group read the look-alikes
    also_read_by: tuple[str, ...] = ()  # so do the schedulers of these names

    @property
    def place(self) -> str:
        return f"the workload's own {self.field}" if self.on_owner else f"the pods' {self.field}"

    def resembles(self, key: str) -> bool:
        return matches(self.look_alikes, key)


def matches(pattern: str, key: str) -> bool:
    return len(key) <= LONGEST_KEY and _matches(pattern, key)


@lru_cache(maxsize=4096)
def _matches(pattern: str, key: str) -> bool:
    return re.match(pattern, key, re.ASCII | re.IGNORECASE) is not None
