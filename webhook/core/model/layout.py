"""What sets some pods of one template apart from the others, beyond what the template's spec says."""

from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, Path

MOST_SUBSETS: Final = 200  # each takes a task group, and all must fit in a pod's annotations
MOST_POD_NAMES: Final = 5000
# No slug has two dashes in a row, so a subset's group never takes the name of a role's.
SEPARATOR: Final = "--"


class Domain(NamedTuple):
    """A zone, a rack or the like, which the pods of one name share and keep for themselves."""

    pod_label: str  # the operator puts it on every pod that may not enter another's domain
    name: str
    topology_key: str  # empty for pods that take no domain, and only stay out of the others'
    path: Path = ()  # of the annotation that asks for it
    is_cluster_wide: bool = False


class Subset(NamedTuple):
    name: str
    pods: int
    domain: Domain | None = None
    node_terms: tuple[Json, ...] = ()  # the alternatives of a required node affinity


class Layout(NamedTuple):
    subsets: tuple[Subset, ...] = ()
    subset_label: str = ""  # a pod has the name of its subset there
    claim_templates: tuple[tuple[Path, Json], ...] = ()  # each pod has a claim named TEMPLATE-POD for each
    pod_names: tuple[str, ...] = ()  # set only beside claim templates
    has_nested_domains: bool = False
    # The rest is filled in for an automatic gang, from the cluster and from the pod under review.
    node_terms: tuple[Json, ...] = ()
    avoided: tuple[Json, ...] = ()  # pod anti-affinity terms
    shares: tuple[str, str] | None = None  # a claim whose pods must stay together, and over which topology key
    rivals: tuple[Json, ...] = ()  # narrows the pods that a domain is kept from
    own_subset: str | None = None
    own_pod: str = ""
    follows: bool = False  # its operator has sent the pod to its leader's domain

    @property
    def exclusive(self) -> Domain | None:
        return next((each.domain for each in self.subsets if each.domain and each.domain.topology_key), None)


NO_LAYOUT: Final = Layout()
