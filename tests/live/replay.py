"""Holds gangcheck to a recorded case, with no scheduler."""

import contextlib
import json

from tests.live.cluster.plane import LivePlane
from tests.live.constraints import broken_constraints
from tests.live.outcomes import FAILED
from tests.live.team import denial_in
from tests.live.why import judge_why
from tests.support.installation import Installation
from tests.support.tools import ROOT, eventually

RECORDED = ROOT / "tests/observed/live"
# Nothing shows when the replica's watches have seen an object, so an admission is tried again for this long.
_WATCH_SECONDS = 3


class Replayer(contextlib.ExitStack):
    """Properties 1 and 2 need a control plane, which starts with the first such case."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._plane = None

    def fault_in(self, case):
        """What is wrong with gangcheck's answer, or None."""
        return {"1": self._admission, "2": self._automatic_gang, "3": self._why}[case["property"]](case)

    def _why(self, case):
        dump = self._folder / "cluster.json"
        dump.write_text(json.dumps({"apiVersion": "v1", "items": case["items"], "kind": "List"}))
        verdict = judge_why(case, "--from", dump)
        return verdict.detail if verdict.outcome == FAILED else None

    def _admission(self, case):
        plane = self._lay_out(case)

        def denial():
            return next(filter(None, (denial_in(plane.create(obj, dry=True).message) for obj in case["objects"])), None)

        try:
            denied = eventually(denial, _WATCH_SECONDS if case["runs_as_gang"] else 30)
        except AssertionError:
            return None if case["runs_as_gang"] else "it does not run as a gang, and is no longer denied"
        return f"it runs as a gang, but {denied}" if case["runs_as_gang"] else None

    def _automatic_gang(self, case):
        """The controller's first pod gets the task group that gangcheck derives today."""
        plane, [workload] = self._lay_out(case), case["objects"]
        if denial := denial_in(plane.create(workload).message):
            return denial if case["suits_the_pods"] else None

        def first_pod():
            pods = plane.list("v1", "Pod", case["namespace"])
            return next((pod for pod in pods if pod["metadata"].get("ownerReferences")), None)

        [group] = json.loads(eventually(first_pod, 60)["metadata"]["annotations"]["yunikorn.apache.org/task-groups"])
        placeholders = [
            {
                "metadata": {"name": "a placeholder", "labels": group.get("labels", {})},
                "spec": group | {"nodeName": node},
            }
            for node in case["reserved"]
        ]
        others = [each for each in case["setting"] if each["kind"] == "Pod"]
        broken, nodes = broken_constraints(placeholders + others, case["setting"]), ", ".join(case["reserved"])
        if case["suits_the_pods"]:
            return f"its gang no longer allows the nodes on which it ran: {broken[0]}" if broken else None
        return None if broken else f"its gang allows {nodes}, which break its pods' constraints"

    def _lay_out(self, case):
        plane = self._plane = self._plane or self._start()
        plane.namespace(case["namespace"])
        plane.apply(*case["setting"])
        for each in case["setting"]:
            plane.wait_for(lambda each=each: _is_taken_in(plane.get(each)))
        return plane

    def _start(self):
        plane = self.enter_context(LivePlane(self._folder))
        plane.install_crds()
        plane.start_controllers()
        for name in ("yunikorn", "volcano-system"):
            plane.namespace(name)
        installation = self.enter_context(Installation(plane))
        installation.await_ready(installation.replica())
        return plane


def _is_taken_in(obj):
    if obj["kind"] == "PersistentVolumeClaim":
        return "volumeName" not in obj["spec"] or obj["status"]["phase"] == "Bound"
    return obj["kind"] != "ResourceQuota" or "used" in obj["status"]
