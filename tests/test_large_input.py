"""Work that must grow no faster than the input, and give what the plain way gives."""

import difflib
import random

from tests.support.fronts import cli, save
from tests.support.objects import job
from tests.support.tools import run
from webhook.core.base.shapes import shared_depth
from webhook.core.base.subject import Provenance
from webhook.core.schedulers.volcano.queue_files import WrittenQueue, arranged, nearest
from webhook.yamltext.edits import Replacement, replaced
from webhook.yamltext.patches import hunks


def test_a_diff_compares_only_the_lines_that_change(folder, monkeypatch):
    compared, match = [], difflib.SequenceMatcher.get_matching_blocks
    monkeypatch.setattr(
        difflib.SequenceMatcher, "get_matching_blocks", lambda self: compared.append(len(self.a)) or match(self)
    )
    jobs = [job(name=f"j{n}", app=f"j{n}", minResource={"cpu": "500m", "memory": "1GB"}) for n in range(30)]
    patch = cli("lint", "--diff", "--unsafe-fixes", save(folder / "a.yaml", *jobs)).out
    assert patch.count("\n@@ ") == 30
    assert max(compared) < 20


def test_any_replacements_make_a_patch_that_git_applies(folder):
    seeded, patch, expected = random.Random(1), "", {}

    def words(most):
        return "".join(seeded.choices(["a", "b", "\n", "c\n", "\r\n"], k=seeded.randrange(most)))

    for name in map(str, range(300)):
        before = text = words(60) + "x"[: seeded.randrange(2)]
        rounds = []
        for _ in range(seeded.randint(1, 3)):
            ends = sorted(seeded.choices(range(len(text) + 1), k=2 * seeded.randint(1, 3)))
            rounds.append([Replacement(*ends[at : at + 2], words(4)) for at in range(0, len(ends), 2)])
            text = replaced(text, rounds[-1])
        (folder / name).write_bytes(before.encode())
        body = "".join(hunks(before, rounds))
        patch += body and f"--- a/{name}\n+++ b/{name}\n{body}"
        expected[name] = text.encode()
    (folder / "patch").write_bytes(patch.encode())
    run("git", "init")
    run("git", "apply", "patch")
    assert {name: (folder / name).read_bytes() for name in expected} == expected


def queue(folder, file, facts):
    return WrittenQueue(facts, "/".join((*folder, file)), file, folder)


def test_the_nearest_queue_is_the_one_that_a_full_search_finds():
    seeded = random.Random(1)

    def place():
        return tuple(seeded.choices(["a", "ab", "b"], k=seeded.randrange(4))), seeded.choice("xy")

    for _ in range(3000):
        versions = [queue(*place(), {"state": seeded.randrange(2)}) for _ in range(seeded.randint(1, 6))]
        gang, must_be_above = queue(*place(), {}), seeded.random() < 0.3
        ranked = [
            ((each.scope == gang.scope, shared_depth(gang.folder, each.folder), each.is_above(gang.folder)), each.facts)
            for each in versions
            if each.is_above(gang.folder) or not must_be_above
        ]
        best = [facts for rank, facts in ranked if rank == max(rank for rank, _ in ranked)]
        provenance = Provenance(False, scope=gang.scope, folder="/".join(gang.folder))
        found = nearest(arranged(versions), provenance, must_be_above)
        assert (found and found.facts) == (best[0] if best and best.count(best[0]) == len(best) else None)


def test_a_gang_looks_at_few_of_a_queues_versions():
    class Counting(list):
        reads = 0

        def __getitem__(self, index):
            self.reads += 1
            return super().__getitem__(index)

        __iter__ = None

    versions = Counting(arranged(queue(("teams", str(n)), "q.yaml", {"state": ""}) for n in range(4000)))
    assert nearest(versions, Provenance(False, scope="apps/a.yaml", folder="apps"), False).facts == {"state": ""}
    assert versions.reads < 200
