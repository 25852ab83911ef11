"""Whether what ResourceQuotas have left would hold all of a gang's placeholders."""

from collections.abc import Mapping, Sequence

from webhook.core import engine
from webhook.core.base.shapes import Json, dig, mapping
from webhook.core.base.subject import Provenance
from webhook.core.k8s.resources import add
from webhook.core.kinds.registry import extract
from webhook.core.model.charges import charges_of
from webhook.core.model.context import QUOTAS, Context
from webhook.core.model.namespace_limits import resource_quotas


def shortage(first: Json, present: Mapping[str, int], quotas: Sequence[Json], context: Context) -> str:
    """`first` is the gang's first pod, and `present` counts its pods by task group. Empty where there is room."""
    namespace = first["metadata"]["namespace"]

    def limited_by(field: str) -> Context:
        facts = {
            each["metadata"]["name"]: QUOTAS.facts(each) | {"hard": mapping(dig(each, "status", field))}
            for each in quotas
        }
        return QUOTAS.with_objects(context, {namespace: facts})

    context = limited_by("hard")
    workload = extract(first | {"apiVersion": "v1", "kind": "Pod"}, Provenance(True, namespace), context)
    for gang in [each for each in engine.gangs_of(workload, context) if each.reserved]:
        used = {each.limit.key: each.limit.maxima for each in resource_quotas(gang, limited_by("used"))}
        for charge in [each for each in charges_of(gang, context) if each.limit.key in used]:
            needed = dict(used[charge.limit.key])
            for group in gang.declaration.groups:
                share, members, pods = charge.shares[group.name], group.members or 0, present.get(group.name, 0)
                add(needed, share.per_member, members)
                # A controller that has made two is making the rest. A single pod's peers may wait for it.
                add(needed, share.per_pod, max(members - pods, 0) if pods > 1 else 0)
            if (limit := charge.limit).overrun(needed):
                return f"with what is in use, the placeholders are over {limit.name} ({limit.excess(needed)})"
    return ""
