"""What each release of Gridsmith wrote still works, and a damaged file is refused with its fault named."""

import json
import os
import shutil
import sqlite3
import subprocess

from tests import support
from tests.support import FIXTURES, ROOT

CALLER = """#include "header.txt"
int main(void) {
    _Alignas(256) static float x[100] = {4}, y[100], room[64];
    _Alignas(16) static int16_t table[2];
    released_variant variant;
    return released_select(100, &variant) || variant.block[0] * variant.grid[0] < 100 || y[0] != 0 ||
           released_launch(0, 100, y, x, table, 1, (released_pair_t){1, 2}, room, sizeof room) || y[0] != 4;
}
"""


class Released(support.Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "version-1", self.folder, dirs_exist_ok=True)

    def released(self, verb, *arguments, **options):
        lock = ["--lock", "released/released.lock"]
        return self.gridsmith(verb, *lock, *arguments, script="released/released.lua", **options)

    def require_its_compiler(self):
        ours = subprocess.run(["c++", "--version"], capture_output=True, text=True).stdout.splitlines()[0]
        if ours not in self.read("released/released.lock"):
            self.skipTest("the fixture is tied to another C++ compiler")

    def test_locks_and_stores_open_whole(self):
        self.refuses(1, "must be checked again", "check", "--lock", "job.lock")
        self.assertIn("must be checked again", self.released("check", status=1).stderr)
        for lock in ("job.lock", "released/released.lock", ROOT / "tuning/matadd.lock"):
            (self.folder / "copy.lock").unlink(missing_ok=True)
            self.call(support.GRIDSMITH, "merge", lock, "results.db", "--lock", "copy.lock")
            self.assertEqual(json.loads(self.read("copy.lock")), json.loads(self.read(lock)))
        self.assertEqual(
            [line.split(",")[1] for line in self.gridsmith("export").stdout.split()], ["status", "ok", "ok", "wrong"]
        )

    def test_the_committed_gpu_locks_are_fresh(self):
        for script in sorted((ROOT / "tuning").glob("*.lua")):
            self.gridsmith("check", "--device", "cuda", script=script)

    def test_an_object_compiled_against_the_old_header_runs(self):
        self.write("caller.c", CALLER)
        self.call("cc", "-Ireleased", "-c", "caller.c")
        self.released("emit", "--allow-rebuild")
        self.call("cc", "caller.o", "out/released/libreleased.a", "-o", "caller")
        self.call("./caller")

    def test_stored_results_steer_a_search_and_pass_for_no_check(self):
        result = self.tune("--out", "released", "--prior", "results.db")
        self.assertEqual((result["measured"], result["reused"]), (3, 0))

    def test_self_tuning_state_of_other_binaries_is_kept_and_not_followed(self):
        self.require_its_compiler()
        self.released("emit", "--adaptive", 2, "--allow-rebuild")
        before = self.read("released/released.state")
        lessons = [line.split()[2:] for line in before.splitlines() if line]
        sizes = [size for variant, size in lessons if variant == "1"]
        self.assertTrue(sizes)
        for size in sizes:
            state = {"GRIDSMITH_STATE": str(self.folder / "released")}
            shown = self.call("out/released/released", "--n", size, "--json", env=state).stdout
            self.assertEqual(json.loads(shown)["variant"], 0)
        self.assertTrue(self.read("released/released.state").startswith(before))

    def test_damaged_and_newer_files_are_refused_and_kept(self):
        whole = self.read("job.lock")
        for text, words in [
            (whole[:300], r"damaged.*job.lock:\d+"),
            (whole.replace('"version": 1', '"version": 99'), "newer Gridsmith"),
            (whole.replace('"version": 1', '"version": "1"'), "`version` is missing or mistyped"),
            ("{}", "not a lock file"),
            (whole.replace('"winner"', '"loser"'), "entry 1 is incomplete: `winner` is missing"),
            (whole.replace('"sm_count": 4', '"sm_count": "4"'), "`gpu.sm_count` must be a whole number"),
            (whole.replace('"launch"', '"lunch"'), "`inputs.launch` is missing"),
            (whole.replace('        {"config"', '{"confog"'), r"`runners_up\[0\].config` is missing"),
        ]:
            self.write("job.lock", text)
            self.refuses(2, words, "tune", "--lock", "job.lock")
            self.assertEqual(self.read("job.lock"), text)
        with sqlite3.connect(self.folder / "results.db") as store:
            store.execute("UPDATE results SET result = replace(result, 'status', 'state')")
        self.refuses(2, "results.db: a row is damaged: `status` is missing", "export", "--out", ".")
        sqlite3.connect(self.folder / "results.db").execute("PRAGMA user_version = 99")
        self.refuses(2, "newer Gridsmith", "tune", "--out", ".")
        os.truncate(self.folder / "results.db", 5000)
        self.refuses(2, "move the file aside", "tune", "--out", ".")


class VersionTwo(support.Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "version-2", self.folder, dirs_exist_ok=True)

    def test_the_tree_dispatches_as_it_did(self):
        self.gridsmith("emit", "--lock", "job.lock", "--allow-rebuild")
        for n, block in [(8, 32), (4000, 64)]:
            self.assertIn(f"BLOCK={block},", self.call("out/domain/domain", "--n", n).stdout)

    def test_it_ships_only_once_it_is_checked_again_or_else_labelled(self):
        for verb in ("check", "emit"):
            self.refuses(1, "must be checked again.*gridsmith tune.*--allow-rebuild", verb, "--lock", "job.lock")
        self.gridsmith("emit", "--lock", "job.lock", "--allow-rebuild")
        self.assertIn("unchecked", self.call("out/domain/domain", "--info").stdout)
        before = json.loads(self.read("job.lock"))["entries"][0]
        result = self.tune("--lock", "job.lock", verb="build")
        after = json.loads(self.read("job.lock"))["entries"][0]
        self.assertEqual((result["measured"], result["rechecked"]), (0, True))
        self.assertEqual((after["dispatch"], after["checks"]["revision"]), (before["dispatch"], 3))
        self.gridsmith("check", "--lock", "job.lock")
        self.assertNotIn("unchecked", self.call("out/domain/domain", "--info").stdout)

    def test_a_journal_is_read_whole_though_a_kill_cut_it_short(self):
        whole = self.read("journal.txt")
        self.write("job.lock.pending", whole + whole[:99])
        self.call(support.GRIDSMITH, "merge", "job.lock", "--lock", "copy.lock")
        sizes = [entry["size"]["n"] for entry in json.loads(self.read("copy.lock"))["entries"]]
        self.assertEqual(sorted(sizes), [2, 3, 2106])
        self.write("job.lock.pending", whole.replace("2 {", "99 {"))
        self.refuses(2, "pending was written by a newer", "check", "--lock", "job.lock")


class VersionThree(support.Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "version-3", self.folder, dirs_exist_ok=True)

    def test_its_ranges_and_its_record_of_checks_ship(self):
        self.gridsmith("check", "--lock", "job.lock")
        self.gridsmith("emit", "--lock", "job.lock", "--allow-rebuild")
        self.assertRegex(self.call("out/ranged/ranged", "--info").stdout, "(?s)serves n from 1 to 4096.*reads")
        self.assertIn("BLOCK=64,", self.call("out/ranged/ranged", "--n", 4096).stdout)

    def test_its_specialized_variants_ship(self):
        self.gridsmith("emit", "--lock", "specialized.lock", "--allow-rebuild", script="specialized.lua")
        for n, variant in ((1000, 1), (999, 2)):
            chosen = json.loads(self.call("out/chained/chained", "--n", n, "--info", "--json").stdout)
            self.assertEqual(chosen["variant"], variant)

    def test_its_fitted_costs_dispatch_as_they_did(self):
        self.gridsmith("emit", "--lock", "costs.lock", "--allow-rebuild", script="costs.lua")
        for m, n, variant in ((1000, 1000, 0), (10, 900, 1), (900, 10, 2)):
            chosen = json.loads(self.call("out/tiled/tiled", "--m", m, "--n", n, "--info", "--json").stdout)
            self.assertEqual(chosen["variant"], variant)
        self.assertIn("2000 + 3140 * max(ceil(m/64) * ceil(n/64), 4)", self.call("out/tiled/tiled", "--info").stdout)
        self.call(support.GRIDSMITH, "merge", "costs.lock", "--lock", "copy.lock")
        self.assertEqual(self.read("copy.lock"), self.read("costs.lock"))

    def test_it_opens_whole_with_its_journal(self):
        self.write("job.lock.pending", self.read("journal.txt"))
        pending = [json.loads(line[2:]) for line in self.read("journal.txt").splitlines() if line]
        self.call(support.GRIDSMITH, "merge", "job.lock", "--lock", "copy.lock")
        entries = json.loads(self.read("job.lock"))["entries"]
        self.assertCountEqual(json.loads(self.read("copy.lock"))["entries"], entries + pending)
