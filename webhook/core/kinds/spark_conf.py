"""What Spark itself puts on its pods, whichever operator submits them."""

from webhook.core.base.records import changed
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings
from webhook.core.kinds import spark_sizes
from webhook.core.kinds.spark_sizes import ROLES
from webhook.core.model.podset import PodSet, StartOrder
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of

ANNOTATION_PREFIXES = tuple(f"spark.kubernetes.{role}.annotation." for role in ROLES)
ROLE_LABEL = "spark-role"

_SOME_APP_ID = "spark-0000"
_AFTER_DRIVER = StartOrder(after=("driver",))


def _with_prefix(conf: Json, prefix: str) -> Json:
    return {key[len(prefix) :]: value for key, value in conf.items() if key.startswith(prefix)}


def with_spark_conf(pod_set: PodSet, conf: Json, conf_path: Path) -> PodSet:
    prefix = f"spark.kubernetes.{pod_set.name}."
    if pod_set.name == "executor":
        most, initial = spark_sizes.executor_count(conf, at_most=True), spark_sizes.executor_count(conf)
        pod_set = pod_set._replace(replicas=most, initial_replicas=initial, start=_AFTER_DRIVER)
    pod_set = with_defaults(pod_set, _with_prefix(conf, prefix + "annotation."), conf_path, prefix + "annotation.")
    selector = _with_prefix(conf, "spark.kubernetes.node.selector.") | _with_prefix(conf, prefix + "node.selector.")
    scheduler = conf.get(prefix + "scheduler.name") or conf.get("spark.kubernetes.scheduler.name")
    placed = {"nodeSelector": mapping(pod_set.spec.get("nodeSelector")) | selector}
    pod_set = pod_set._replace(
        labels=_with_ids(_with_prefix(conf, prefix + "label.") | pod_set.labels),
        annotations=_with_ids(pod_set.annotations),
        spec=pod_set.spec | placed | ({"schedulerName": scheduler} if scheduler else {}),
        has_own_app_id=True,
        starts_others=True,
    )
    if app_id_of(pod_set) != _SOME_APP_ID:
        return pod_set
    # That is the id which Spark gives anyway, and no other application has it.
    return pod_set._replace(
        labels=pod_set.labels | dict.fromkeys((keys.APP_ID, *keys.APP_ID_LABELS)),
        annotations=pod_set.annotations | {keys.APP_ID: None},
    )


def sized(spec: Json, role: str, requests: Json) -> Json:
    """A template's spec, once Spark has taken over the container of its own name, else the first."""
    containers = [container for _, container in mappings(spec.get("containers"))]
    main = next(
        (each for each in containers if each.get("name") == f"spark-kubernetes-{role}"), (containers or [{}])[0]
    )
    resources = mapping(main.get("resources"))
    taken = {"resources": resources | {"requests": mapping(resources.get("requests")) | requests}}
    return spec | {"containers": [taken, *(each for each in containers if each is not main)]}


def over_template(pod_set: PodSet, template: Json, path: Path, conf: Json) -> PodSet:
    """With the template's metadata beneath its own. A template in a file stays unseen."""
    annotations = mapping(dig(template, "metadata", "annotations"))
    has_file = f"spark.kubernetes.{pod_set.name}.podTemplateFile" in conf
    return with_defaults(pod_set, annotations, (*path, "metadata", "annotations"))._replace(
        labels=mapping(dig(template, "metadata", "labels")) | pod_set.labels,
        sized=pod_set.sized and not has_file,
        has_hidden_metadata=has_file,
    )


def with_defaults(pod_set: PodSet, annotations: Json, holder: Path, prefix: str = "") -> PodSet:
    """Adds those of these annotations that the pod set lacks."""
    lacking = {key: value for key, value in annotations.items() if key not in pod_set.annotations}
    return pod_set.annotated(lacking, {key: (*holder, prefix + key) for key in lacking})


def _with_ids(values: Json) -> Json:
    """Spark fills these in itself, after admission has seen the application. The lengths stay, and so do positions."""
    return {
        key: value.replace("{{APP_ID}}", _SOME_APP_ID).replace("{{EXECUTOR_ID}}", "0" * 15)
        if type(value) is str
        else value
        for key, value in values.items()
    }


def in_role(pod_set: PodSet, role: str) -> PodSet:
    """Marks the pod of a Spark pod template file as the driver or an executor."""
    return pod_set._replace(name=role, starts_others=True, start=_AFTER_DRIVER if role == "executor" else pod_set.start)


def recognize(pod_set: PodSet) -> PodSet:
    role = pod_set.labels.get(ROLE_LABEL)
    if role is None:
        return pod_set
    return changed(pod_set, starts_others=True, start=_AFTER_DRIVER if role == "executor" else pod_set.start)
