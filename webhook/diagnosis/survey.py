"""What the gangs of one snapshot share. Each part is worked out once, and only if a gang needs it."""

from functools import cached_property
from typing import Final

from webhook.diagnosis.applications import Applications
from webhook.diagnosis.facts import NODES, OTHER_PODS, Snapshot
from webhook.diagnosis.fleet import Fleet
from webhook.diagnosis.index import Index
from webhook.diagnosis.podgroups import PodGroups


class Survey:
    def __init__(self, snapshot: Snapshot) -> None:
        self.index: Final = Index(snapshot)
        self.applications: Final = Applications(self.index)
        self.pod_groups: Final = PodGroups(self.index)
        self.sees_all_room: Final = NODES not in snapshot.unseen and OTHER_PODS not in snapshot.unseen

    @cached_property
    def fleet(self) -> Fleet:
        return Fleet(self.index)
