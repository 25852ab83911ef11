from collections.abc import Iterator

from webhook.core.base.problem import Overrun, Problem
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.headroom import shrink_advice
from webhook.core.model.namespace_limits import limits_on
from webhook.core.rules.rule import Rule, every_form


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    if (ask := gang.new_reservation) is None:
        return
    for limit in limits_on(gang, context):
        if not limit.rejects and (excess := limit.excess(ask)):
            text = f"the ask is over {limit.name} ({excess}); the gang could never be complete"
            overrun = Overrun((gang.app_id, limit.name), limit.overrun(ask))
            yield Problem(gang.paths[0], text, shrink_advice(gang, [limit], "raise the limit"), overrun=overrun)


RULE = Rule(
    name="exceeds-quota",
    severity="warning",
    summary="The ask is over a ResourceQuota, or over a YuniKorn user or group limit.",
    why="""These limits apply pod by pod, so the gang is accepted, gets part of its members and times out.
    Present usage is not counted, and quotas with scopes are skipped.""",
    example='# the ResourceQuota has hard: {pods: 10}\n{"name": "workers", "minMember": 16, ...}',
    instead='{"name": "workers", "minMember": 10, ...}',
    covers=every_form,
    reads_cluster=True,
    on_gang=check,
)
