"""JobSet."""

from webhook.core.base.shapes import Json, dig, integer, mapping, mappings, product, string
from webhook.core.base.subject import Subject
from webhook.core.kinds.builtin import job_pod_count, metadata_at
from webhook.core.model.context import Context
from webhook.core.model.workload import PodSet, Workload


def job_set(obj: Json, subject: Subject, context: Context) -> Workload:
    workload = Workload(subject, [])
    workload.strays.append(metadata_at(obj, ()))
    for index, job in mappings(dig(obj, "spec", "replicatedJobs")):
        path = ("spec", "replicatedJobs", index, "template")
        spec = mapping(dig(job, "template", "spec"))
        count = product(integer(job.get("replicas"), 1), job_pod_count(spec))
        template = mapping(spec.get("template"))
        workload.pod_sets.append(PodSet(subject, (*path, "spec", "template"), template, count, string(job.get("name"))))
        workload.strays.append(((*path, "metadata"), mapping(dig(job, "template", "metadata"))))
    return workload
