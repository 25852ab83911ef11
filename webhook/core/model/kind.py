"""What gangcheck must know of a kind of workload."""

from collections.abc import Callable
from typing import NamedTuple

from webhook.core.base.patterns import Pattern
from webhook.core.base.shapes import Json
from webhook.core.base.subject import Subject
from webhook.core.k8s.names import plural_of
from webhook.core.model.context import Context
from webhook.core.model.owner_tracing import OwnerTracing
from webhook.core.model.podset import PodSet
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload


class OptInField(NamedTuple):
    """A field that opts an object in to a gang."""

    scheduler: Scheduler
    holder: Pattern
    key: str
    value: str = ""  # any, where empty
    is_declaration: bool = False  # a change to its value declares the gang anew
    is_hint: bool = False  # it may mean no gang, so the object is checked but not refused in an outage


def hint(scheduler: Scheduler, holder: Pattern, key: str, value: str = "") -> OptInField:
    return OptInField(scheduler, holder, key, value, is_hint=True)


class RunIdentity(NamedTuple):
    """What names one run: the uid of the object, and these labels of its pods."""

    labels: tuple[str, ...] = ()
    repeats: bool = False  # the object only starts runs, each through an object of its own
    is_several: Callable[[Json], bool] = lambda obj: False  # it makes several runs itself, as by restarting
    is_training_runtime: bool = False  # TrainJobs name it, and may override what it says
    restarts_to_resize: bool = False  # another number of pods ends the run, and begins a new one


class Kind(NamedTuple):
    api_version: str  # any version of the group is read alike
    name: str
    extract: Callable[[Json, Subject, Context], Workload]
    schedulers: tuple[Scheduler, ...]  # the chart registers it while one of them is on
    templates: tuple[Pattern, ...] = ()  # the mappings that hold its pods' `labels` and `annotations`
    outer_metadata: tuple[Pattern, ...] = ()  # other such mappings, beside the object's own metadata
    settings: tuple[Pattern, ...] = ()  # mappings in which a prefix turns a key into a pod annotation
    setting_prefixes: tuple[str, ...] = ()
    opt_in_fields: tuple[OptInField, ...] = ()
    is_gang: bool = False  # every object of the kind declares one
    fatal_amounts: Pattern = ()  # the resource list in which a negative amount brings the scheduler down
    run: RunIdentity = RunIdentity()
    owner_tracing: OwnerTracing | None = None  # set where its gang can be derived
    has_finished: Callable[[Json], bool] = lambda obj: False
    shows_pods: bool = True  # what it owns need not be checked again, as its pod templates were checked in it
    shows_pod_group: bool = False  # likewise the PodGroup that is made for it
    # Tells the pods that its operator makes, wherever they are met, from these labels and annotations.
    recognize: Callable[[PodSet], PodSet] | None = None
    recognized_by: tuple[str, ...] = ()

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def is_custom(self) -> bool:
        return "." in self.group

    @property
    def plural(self) -> str:
        return plural_of(self.name)
