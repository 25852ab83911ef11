"""Kubeflow's training jobs, which all keep their roles under `spec.*ReplicaSpecs`."""

from webhook.core.base.shapes import Json, dig, integer, mapping
from webhook.core.base.subject import Subject
from webhook.core.kinds.builtin import metadata_at
from webhook.core.model.context import Context
from webhook.core.model.workload import PodSet, Workload


def training_job(obj: Json, subject: Subject, context: Context) -> Workload:
    pod_sets = [
        PodSet(
            subject,
            ("spec", field, role, "template"),
            mapping(dig(replicas, "template")),
            integer(dig(replicas, "replicas"), 1),
            role,
        )
        for field, roles in mapping(obj.get("spec")).items()
        if field.endswith("ReplicaSpecs")
        for role, replicas in mapping(roles).items()
    ]
    for pod_set in pod_sets:
        if pod_set.name == "Worker" and dig(obj, "spec", "elasticPolicy"):
            pod_set.count = integer(dig(obj, "spec", "elasticPolicy", "maxReplicas"), pod_set.count)
    workload = Workload(subject, pod_sets)
    workload.strays.append(metadata_at(obj, ()))
    return workload
