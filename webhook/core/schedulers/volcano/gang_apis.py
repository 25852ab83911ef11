"""The three ways to declare a gang to Volcano."""

from webhook.core.model.gang_api import GangApi
from webhook.core.schedulers import podgroups

NAME, TITLE = "volcano", "Volcano"

_OUTCOMES = podgroups.outcomes(TITLE)._replace(
    negative="Volcano's scheduler would crash on every start, until the PodGroup is deleted",
    negative_count="Volcano would refuse the gang, or ignore that minimum",
    duplicate="Volcano rejects the job",
    rejected="Volcano would never start the gang",
)
_VOLCANO = GangApi(NAME, TITLE, "", "", _OUTCOMES, has_queues=True, counts_in_millis=True)

POD_GROUP = _VOLCANO._replace(
    label="Volcano PodGroup", noun="PodGroup", is_object=True, role_key="volcano.sh/task-spec"
)
JOB = _VOLCANO._replace(
    label="Volcano Job, CronJob",
    noun="task",
    outcomes=_OUTCOMES._replace(
        negative="its pods would be invalid, and its PodGroup could crash Volcano's scheduler",
        over_quota="Volcano would keep the job pending, and terminate it within minutes",
    ),
    creates_all_pods=True,
    count_source="minAvailable",
    has_named_groups=True,
    knows_replicas=True,
    needs_leaf_queue=True,
)
ANNOTATION = _VOLCANO._replace(
    label="Volcano group-min-member",
    noun="workload",
    outcomes=_OUTCOMES._replace(bad_count="Volcano silently takes 1"),
    count_source="group-min-member",
    is_annotation=True,
    knows_replicas=True,
)
