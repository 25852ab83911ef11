"""Every scheduler."""

from typing import Final

from webhook.core.schedulers.coscheduling import COSCHEDULING
from webhook.core.schedulers.kubernetes import KUBERNETES
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

SCHEDULERS: Final = {each.name: each for each in (YUNIKORN, VOLCANO, COSCHEDULING, KUBERNETES)}
FORMS: Final = tuple(form for scheduler in SCHEDULERS.values() for form in scheduler.forms)
CLUSTER_KINDS: Final = tuple(dict.fromkeys(kind for scheduler in SCHEDULERS.values() for kind in scheduler.watches))
