"""Every scheduler."""

from typing import Final

from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.kubernetes import KUBERNETES
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

SCHEDULERS: Final = {each.name: each for each in (YUNIKORN, VOLCANO, COSCHEDULING, KUBERNETES)}
GANG_APIS: Final = tuple(gang_api for scheduler in SCHEDULERS.values() for gang_api in scheduler.gang_apis)
CLUSTER_KINDS: Final = tuple(dict.fromkeys(kind for scheduler in SCHEDULERS.values() for kind in scheduler.watches))
