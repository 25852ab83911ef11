"""What YuniKorn reads from a pod's labels and annotations, and where each of those values is written."""

from webhook.core.base.shapes import Json, Path, string
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys


def written_app_id(labels: Json, annotations: Json) -> str:
    """Empty where the pod has none. application.effective_id tells which application it is in."""
    first, second = keys.APP_ID_LABELS
    return string(labels.get(keys.APP_ID) or annotations.get(keys.APP_ID) or labels.get(first) or labels.get(second))


def app_id_of(pod_set: PodSet) -> str:
    return written_app_id(pod_set.labels, pod_set.annotations)


def task_group_of(pod_set: PodSet) -> str:
    return string(pod_set.annotations.get(keys.TASK_GROUP_NAME))


def queue_of(pod_set: PodSet) -> str:
    labels = pod_set.labels
    return string(labels.get(keys.QUEUE) or pod_set.annotations.get(keys.QUEUE) or labels.get(keys.QUEUE_LABEL))


def app_id_path(pod_set: PodSet) -> Path:
    return _path_of(pod_set, keys.APP_ID, keys.APP_ID_LABELS)


def queue_path(pod_set: PodSet) -> Path:
    return _path_of(pod_set, keys.QUEUE, (keys.QUEUE_LABEL,))


def _path_of(pod_set: PodSet, key: str, older_labels: tuple[str, ...]) -> Path:
    """The label wins over the annotation, and that over the older labels."""
    if pod_set.annotations.get(key) and not pod_set.labels.get(key):
        return pod_set.path_of(key)
    for label in (key, *older_labels):
        if label in pod_set.labels:
            return (*pod_set.metadata_path, "labels", label)
    return (*pod_set.metadata_path, "labels", key)
