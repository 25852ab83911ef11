"""A random gang in a random cluster, with one planted cause or none. It checks properties 1 and 3."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tests.live.kinds import GANGS, KINDS
from tests.live.outcomes import FAILED, HELD, SHARED, DeniedError, UnconfirmedError, Verdict
from tests.live.why import check_why, follow_advice
from tests.live.workloads import AUTO, WRITTEN, Workload

# For each resource that may be the scarce one: its suffix, and the amounts that one pod may ask for.
_UNITS = {"cpu": ("m", (250, 500, 1000, 1500, 4000)), "memory": ("Mi", (512, 1024, 3000, 16384))}
_DEVICE_UNITS = ("", (1, 2, 4, 8))
PLANTS = []


class Plant(NamedTuple):
    """`steps` lays out the cluster, starts the gang, says what it is stuck for, and cures that."""

    steps: Callable
    schedulers: tuple
    kinds: tuple
    gangs: tuple
    batch: str
    weight: int
    needs_own_total: bool


def plant(*schedulers, kinds=tuple(KINDS), gangs=(AUTO, WRITTEN), batch=SHARED, weight=1, needs_own_total=False):
    def register(steps):
        PLANTS.append(Plant(steps, schedulers or tuple(GANGS), kinds, gangs, batch, weight, needs_own_total))
        return steps

    return register


class Situation:
    """Room is counted in slots, each of which holds one pod of the gang."""

    def __init__(self, scheduler, seed, rng, plants=PLANTS):
        self.rng, self.scheduler = rng, scheduler
        plants = [each for each in plants if scheduler in each.schedulers]
        [self.plant] = rng.choices(plants, [each.weight for each in plants])
        ways = [
            (kind, gang) for gang in self.plant.gangs for kind in GANGS[scheduler][gang] if kind in self.plant.kinds
        ]
        kind, gang = rng.choice(ways)
        # Volcano's gates rest on the cluster's totals. A device that only this case has gives it totals of its own.
        own = f"example.com/accelerator-{seed}"
        self.resource = (
            own if self.plant.needs_own_total else rng.choice(["cpu", "cpu", "memory", "nvidia.com/gpu", own])
        )
        self._suffix, units = _UNITS.get(self.resource, _DEVICE_UNITS)
        self._unit = rng.choice(units)
        self.size = rng.randint(2, 5)
        requests = {"cpu": "100m", "memory": "128Mi"} | self.slots(1)
        policy = rng.choice([{}, {"hard": 900}, {"soft": 900}])
        # A PodGroup without minResources passes Volcano's gates.
        group = {"minResources": self.slots(self.size)} if scheduler != "yunikorn" and rng.random() < 0.6 else {}
        self.workload = self._original = Workload(kind, self.size, gang=gang, requests=requests, group=group, **policy)
        self.batch = self.plant.batch
        self.about = f"{self.plant.steps.__name__.replace('_', '-')}, {gang} {kind}"
        self._denial = None
        self._admissions, self._answers = [], []

    def run(self, team):
        self.team = team
        if self.scheduler == "volcano" and self.resource not in _UNITS and not self.plant.needs_own_total:
            # While other teams' queues are unmet, a share stops just short of the total. So the total gets one more.
            team.node(labels={"pool": "none"}, **{self.resource: "1"})
        self.plant.steps(self)
        self._confirm()

    def slots(self, count):
        return {self.resource: f"{int(count * self._unit)}{self._suffix}"}

    def node(self, slots, **fields):
        """It may have a remainder that is too small for a pod."""
        return self.team.node(**self.slots(slots + self.rng.choice([0, 0, 0.5])) | fields)

    def room(self, slots=None, **fields):
        """Up to three nodes with so many slots in all: by default enough, and maybe no more."""
        slots = slots or self.size + self.rng.choice([0, 0, 1, self.size])
        cuts = sorted(self.rng.sample(range(1, slots), min(self.rng.randint(0, 2), slots - 1)))
        return [self.node(end - start, **fields) for start, end in zip([0, *cuts], [*cuts, slots], strict=True)]

    def some(self):
        """A number of the gang's pods, but not all."""
        return self.rng.randint(1, self.size - 1)

    def hold(self, slots, name="etl", queue="other", waits=False, **fields):
        """Another workload, with one pod for each slot."""
        holder = self.team.start("Pod", slots, name, None, self._original.requests, queue=queue, **fields)
        self.team.given(f"{name} ran", lambda: waits or self.team.runs_whole(holder))
        return holder

    def start(self, **changes):
        """Applies the gang. What gangcheck denies is applied with gangcheck off, to see what becomes of it."""
        self.workload, self._denial = replace(self._original, **changes), None
        self.team.ensure_queue(self.workload.queue)
        if not (denial := self._dry_run()):
            self.team.apply(self.workload)
            if not (denial := self._denial_of_its_pods()):
                return self.workload
            self.team.delete(self.workload)
            self.workload = replace(self.workload, name=f"{self.workload.name}-off")
        self._denial, self._denied = denial, self.team.manifests(self.workload)
        if self.scheduler == "yunikorn" and self.workload.gang == AUTO:
            if WRITTEN not in self.plant.gangs:
                raise UnconfirmedError(denial)
            self.workload = replace(self.workload, gang=WRITTEN)
        self.team.label_namespace({"gangcheck.io/mode": "off"})
        self.team.given("gangcheck was off", lambda: not self._dry_run())
        return self.team.apply(self.workload)

    def start_again(self, **changes):
        """Replaces the gang by one without the mistake, under a name that YuniKorn does not know yet."""
        self.team.delete(self.workload)
        self.team.label_namespace({})
        self.team.settle(2)
        return self.start(name="mended", **changes)

    def stuck(self, *causes):
        """The gang must not run now, for one of these causes."""
        self.team.settle()
        self._ask_why(causes)

    def mistaken(self, *causes):
        """As `stuck`, for a mistake in what was applied, which gangcheck may deny."""
        self.team.settle()
        self._judge_admission()
        self._ask_why(causes)

    def follow_advice(self):
        """Advice that fails counts against `why` only if the plant's own cure then works."""
        if failure := follow_advice(self.team, self.workload):
            self._answers.append(failure)

    def runs_anyway(self, exception):
        """For a mistake that the docs say is denied although the gang runs."""
        self.team.given("it ran as a gang", lambda: self.team.runs_as_gang(self.workload))
        if self._denial:
            self._admissions.append(Verdict("1", HELD, "excepted", exception))
        self._denial = None

    def _ask_why(self, causes):
        if self.team.runs_as_gang(self.workload):
            raise UnconfirmedError("it ran as a gang in spite of the cause")
        self._answers.append(check_why(self.team, self.workload, *causes))

    def _dry_run(self):
        try:
            for obj in self.workload.objects(self.team.site):
                self.team.send(self.team.plane.create, obj, True)
        except DeniedError as error:
            return str(error)
        return None

    def _denial_of_its_pods(self):
        def has_pods():
            return self.team.history(self.workload)

        if self.team.until(has_pods, 4) or not self.team.denied_to_controllers():
            return None
        return None if self.team.until(has_pods) else self.team.denied_to_controllers()

    def _judge_admission(self):
        ran = self.team.runs_as_gang(self.workload)
        if not ran and not self._denial:
            return
        evidence = (self._denied if self._denial else self.team.manifests(self.workload)) | {"runs_as_gang": ran}
        if ran and self._denial:
            # This needs no cure to confirm it.
            self.team.verdicts.append(Verdict("1", FAILED, "", f"it runs as a gang, but {self._denial}", evidence))
        else:
            self._admissions.append(Verdict("1", HELD, "denied" if self._denial else "admitted", "", evidence))

    def _confirm(self):
        team, workload = self.team, self.workload
        if not team.until(
            lambda: team.runs_whole(workload) and team.runs_as_gang(workload), team.scheduler.patience + 15
        ):
            raise UnconfirmedError(f"without the cause it did not run as a gang: {team.summary(workload)}")
        team.settle(2)
        if not any(verdict.property == "1" for verdict in team.verdicts):
            self._judge_admission()
            team.verdicts = team.verdicts or self._admissions[:1]
        self._answers.append(check_why(team, workload))
        team.verdicts.append(min(self._answers, key=lambda verdict: verdict.outcome != FAILED))
