"""What a snapshot of the whole cluster is made from. The monitor watches these, and the chart grants it no more."""

from webhook.core.kinds.registry import KINDS
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.diagnosis.snapshot.objects import CLAIM, LEASE, NODE_CLAIM, NODE_POOL, STORAGE_CLASS, VOLUME

POD = ("", "Pod")
EVENT = ("", "Event")
NODE = ("", "Node")
CONFIG_MAP = ("", "ConfigMap")  # only by name, so it is not among the watched kinds

DESCRIBING = {(each.api_version.rpartition("/")[0], each.kind): each for each in CLUSTER_KINDS}
_EXPLAINING = (EVENT, NODE, CLAIM, VOLUME, STORAGE_CLASS, NODE_POOL, NODE_CLAIM, LEASE)
WATCHED_KINDS = tuple(dict.fromkeys((*KINDS, *DESCRIBING, *_EXPLAINING)))  # each a group and a kind
