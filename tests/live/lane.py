"""Runs cases on one cluster. It starts in a network namespace of its own, and prints the name of each that ends."""

import dataclasses
import hashlib
import itertools
import json
import shutil
import socket
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.live.cluster.cluster import Cluster
from tests.live.cluster.outage import Outage
from tests.live.outcomes import (
    BROKEN,
    GANGCHECK_OUTAGE,
    SCHEDULER_OUTAGE,
    UNCONFIRMED,
    UnconfirmedError,
    Verdict,
)
from tests.live.selection import case_named
from tests.live.team import Team
from tests.support.tools import run

_LONGEST_NAMESPACE = 30
_STAGGER_SECONDS = 0.7


def main(folder, results, width, *names):
    # The schedulers listen on every interface, so there must be no other.
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("a lane runs only in a network namespace that has nothing but loopback")
    run("ip", "link", "set", "lo", "up")
    cases = [case_named(name) for name in names]
    with Cluster(Path(folder), cases[0].scheduler) as cluster:
        cluster.callback(shutil.rmtree, Path(folder) / "etcd", ignore_errors=True)
        cluster.start()
        for batch, members in itertools.groupby(cases, key=lambda case: case.batch):
            _run_batch(cluster, batch, list(members), int(width), Path(results))


def _run_batch(cluster, batch, cases, width, results):
    steps = {
        SCHEDULER_OUTAGE: (cluster.stop_scheduler, cluster.start_scheduler),
        GANGCHECK_OUTAGE: (cluster.stop_gangcheck, cluster.start_gangcheck),
    }.get(batch)
    # The cases of an outage wait for each other, so all of them must have a thread.
    size = width if steps else len(cases)
    for start in range(0, len(cases), size):
        together = cases[start : start + size]
        outage = steps and Outage(len(together), *steps)
        with ThreadPoolExecutor(width) as pool:
            started = []
            for case in together:
                while not outage and not _has_room(cluster, sum(not each.done() for each in started), width):
                    time.sleep(0.2)
                started.append(pool.submit(_run_case, cluster, case, outage, results))
                time.sleep(_STAGGER_SECONDS)
            for each in started:
                each.result()


def _has_room(cluster, running, width):
    """A cluster that has fallen behind gets no more cases than the few that keep the run going."""
    return running < (min(width, 3) if cluster.pulse.is_slow() else width)


def _run_case(cluster, case, outage, results):
    start, team = time.monotonic(), Team(cluster, _namespace(case.name), outage)
    try:
        case.run(team)
    except UnconfirmedError as error:
        team.verdicts += _undecided(case, team, UNCONFIRMED, str(error))
    except Exception:
        team.verdicts += _undecided(case, team, BROKEN, traceback.format_exc(limit=-3, chain=False))
    finally:
        if outage:
            outage.leave()
    verdicts = [dataclasses.asdict(each) for each in team.verdicts]
    result = {"name": case.name, "scheduler": case.scheduler, "about": case.about, "namespace": team.name}
    result |= {"seconds": round(time.monotonic() - start), "verdicts": verdicts, "events": _story(team)}
    (results / f"{case.name}.json").write_text(json.dumps(result, indent=1))
    sys.stdout.write(f"{case.name}\n")
    sys.stdout.flush()
    team.close()


def _undecided(case, team, outcome, detail):
    decided = {verdict.property for verdict in team.verdicts}
    return [Verdict(each, outcome, detail=detail) for each in case.properties if each not in decided]


def _story(team):
    return [
        f"{each['metadata']['creationTimestamp']} {each['involvedObject']['kind']}/{each['involvedObject']['name']} "
        f"{each.get('reason')}: {each.get('message')}"
        for each in team.events()
    ]


def _namespace(name):
    if len(name) <= _LONGEST_NAMESPACE:
        return name
    return f"{name[: _LONGEST_NAMESPACE - 5]}-{hashlib.sha256(name.encode()).hexdigest()[:4]}"


if __name__ == "__main__":
    main(*sys.argv[1:])
