"""Property 4: the situations of properties 1 and 3, with `plan` asked just before each gang is created."""

from dataclasses import replace

from tests.live.generated.situation import PLANTS, Situation
from tests.live.outcomes import FAILED, HELD, MISSED, SHARED, UnconfirmedError, Verdict
from tests.live.plan import ask_plan, in_words

_ONE_ROLE = ("Job", "CronJob", "StatefulSet", "Deployment")
_WORST_FIRST = (FAILED, MISSED, HELD)


class Planned(Situation):
    """Most plants stop their gang. So once that is cured, a further one comes: beside it, or in its place."""

    def __init__(self, scheduler, seed, rng):
        # The other batches stop the scheduler, which no object of theirs shows.
        super().__init__(scheduler, seed, rng, [each for each in PLANTS if each.batch == SHARED])
        self._changes, self._plans = {}, []

    def run(self, team):
        try:
            super().run(team)
        except UnconfirmedError:
            if not self._plans:
                raise
        worst = min(self._plans, key=lambda verdict: _WORST_FIRST.index(verdict.outcome))
        how = " then ".join(each.how for each in (self._plans[0], *self._plans[1:][-1:]))
        team.verdicts = [replace(worst, how=how if worst.outcome == HELD else "")]

    def start(self, **changes):
        team, workload = self.team, replace(self._original, **changes)
        self._changes = changes
        team.ensure_queue(workload.queue)
        gangs = ask_plan(team, *workload.objects(team.site))["gangs"]
        super().start(**changes)
        self._plans.append(self._judge(gangs))
        return self.workload

    def _judge(self, gangs):
        team, workload, verdicts = self.team, self.workload, {each["verdict"] for each in gangs}
        is_promised, promised = verdicts == {"start"}, sum(each["starting"] or 0 for each in gangs)
        patience = team.scheduler.patience + 15 if verdicts <= {"start", "open"} else 6
        has_started = not self._denial and team.until(lambda: team.runs_as_gang(workload), patience)
        detail = f"{workload.name}: plan said {in_words(gangs)}; then {self._denial or team.summary(workload)}"
        if is_promised and not has_started:
            return Verdict("4", FAILED, "", detail)
        if is_promised:
            team.until(lambda: len(team.running(workload)) >= promised)
            if promised < workload.pods:
                team.settle(3)
            is_right = len(team.running(workload)) == promised
            detail += f", and at last {team.summary(workload)}"
        else:
            is_right = not has_started and bool(verdicts & {"wait", "never"})
        return Verdict("4", HELD if is_right else MISSED, min(verdicts, default=""), detail)

    def stuck(self, *causes):
        """`start` has seen what became of it."""

    mistaken = runs_anyway = follow_advice = stuck

    def _confirm(self):
        team, rng = self.team, self.rng
        team.given("it ran once it was cured", lambda: team.runs_whole(self.workload), team.scheduler.patience + 15)
        if rng.random() < 0.7:
            team.delete(self.workload)
        team.label_namespace({})
        team.settle(2)
        changes = self._changes | {"name": "next"}
        size = changes.get("size", self.size)
        if self.workload.kind in _ONE_ROLE and rng.random() < 0.4:
            changes |= {"size": size + rng.randint(1, 3), "minimum": size}
        elif rng.random() < 0.3:
            changes["leader_requests"] = self._original.requests | self.slots(rng.choice([1, 2]))
        self.start(**changes)
