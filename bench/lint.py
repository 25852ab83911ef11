"""lint beside conftest, and how the other commands grow with their input."""

import json
import shutil

from bench import manifests
from bench.measure import CLIENT_CORE, HERE, SERVER_CORE, Row, alternate, installed, pinned, run_process
from tests.support.objects import queues
from tests.support.tools import tool
from webhook.core.schedulers.yunikorn import keys


def against_conftest(folder):
    mixed, gangs = manifests.tree(folder / "mixed", 2000, 20), manifests.tree(folder / "gangs", 2000)
    stream = folder / "stream.yaml"
    stream.write_text("---\n".join(path.read_text() for path in sorted(gangs.rglob("*.yaml"))))
    for work, path, rounds, cores in (
        ("lint 2,000 files, 5% gangs", mixed, 15, SERVER_CORE),
        ("lint 2,000 gangs, one core", gangs, 5, SERVER_CORE),
        ("lint 2,000 gangs, two cores", gangs, 15, f"{SERVER_CORE},{CLIENT_CORE}"),
        ("lint a stream of 2,000 gangs", stream, 5, SERVER_CORE),
        ("lint one file", gangs / "team-0/0.yaml", 40, SERVER_CORE),
    ):
        conftest = [tool("conftest"), "test", "--namespace=gang", "--policy", HERE / "gang.rego", path]
        commands = [pinned(cores, installed(), "lint", path), pinned(cores, *conftest)]
        ours, theirs = alternate(commands, rounds)
        figures = f"{ours * 1000:,.0f} ms against {theirs * 1000:,.0f} ms"
        if ours < theirs:
            yield Row(work, figures, theirs / ours, "x conftest")
        else:
            yield Row(work, figures, ours / theirs, "x conftest's time")


def memory(folder):
    """In one process, which then holds everything."""
    for name, write in (("JSON", json.dumps), ("YAML", manifests.dump)):
        (folder / name).write_text(manifests.long_list(write, 15))
    tree = manifests.tree(folder / "tree", 20_000, with_namespaces=True)
    for work, path in (
        ("lint a 15 MB List in JSON", folder / "JSON"),
        ("lint a 15 MB List in YAML", folder / "YAML"),
        ("lint 20,000 files, each a Namespace and a gang", tree),
    ):
        seconds, megabytes = run_process(pinned(SERVER_CORE, installed(), "lint", path))
        yield Row(work, f"in {seconds:.1f} s", megabytes, "MB")


def growth(folder):
    sizes = (500, 5000)
    trees = [manifests.tree(folder / str(size), size, flawed_every=1) for size in sizes]
    queue_files = []
    for size in sizes:
        settings = queues(resources={"max": {"vcore": 100}})
        settings["partitions"][0]["queues"][0]["queues"] += [
            {"name": f"q{n}", "resources": {"max": {"vcore": n + 1}}} for n in range(size)
        ]
        queue_files.append(folder / f"queues-{size}.yaml")
        queue_files[-1].write_text(manifests.dump(settings))
    for work, arguments in (
        ("explain", ["explain"]),
        ("--fix", ["lint", "--fix", "--unsafe-fixes"]),
        ("lint --queues", ["lint", "--queues"]),
    ):
        measured = []
        for tree, queue_file in zip(trees, queue_files, strict=True):
            copy = shutil.copytree(tree, folder / f"{tree.name}{work}")
            measured.append(
                run_process([installed(), *arguments, *([queue_file] if "--queues" in arguments else []), copy])
            )
        yield growth_row(f"{work}, 500 to 5,000 gangs", *measured)
    for command, annotations in (("suggest", {}), ("lint", {keys.GANG: "auto"})):
        jobs = [manifests.jobs(folder / f"{command}-{size}", size, annotations) for size in sizes]
        work = f"{command}, 500 to 5,000 Jobs{' with automatic gangs' * bool(annotations)}"
        yield growth_row(work, *(run_process([installed(), command, each], codes=(0,)) for each in jobs))


def growth_row(work, small, large):
    figures = f"{small[0]:.2f} s and {small[1]:.0f} MB to {large[0]:.2f} s and {large[1]:.0f} MB"
    return Row(work, figures, max(large[0] / small[0], large[1] / small[1]), "x for 10x the input")
