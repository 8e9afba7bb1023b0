"""What is measured again, and what is not."""

import json
import sqlite3

from tests import support
from tests.support import modes


class Reuse(support.Case):
    starts_cold = True

    def test_a_rerun_measures_nothing_and_leaves_the_lock_alone(self):
        self.job(params='{gs.param("BLOCK", gs.range(32, 512, 32), {macro = false})}')
        self.assertEqual(self.tune()["measured"], 16)
        before = self.lock_path().read_bytes()
        again = self.tune()
        self.assertEqual((again["measured"], again["reused"], len(again["trials"])), (0, 16, 16))
        self.assertEqual(self.lock_path().read_bytes(), before)

    def test_a_new_value_is_all_that_is_measured(self):
        self.job(**modes([1, 2]))
        self.tune()
        self.job(**modes([0, 1, 2]))
        result = self.tune()
        self.assertEqual((result["measured"], result["reused"]), (1, 2))

    def test_each_input_is_part_of_a_results_identity(self):
        head = '#include "outer.h"\n#define NAME "computed.h"\n#include NAME'
        self.write("outer.h", '#include "deep/inner.h"')
        self.write("deep/inner.h", "")
        self.write("computed.h", "")
        self.job(head=head)
        self.tune()
        changes = {
            "a nested header": lambda: self.write("deep/inner.h", "#define EDITED\n"),
            "a computed include": lambda: self.write("computed.h", "#define EDITED\n"),
            "the reference": lambda: self.write("twice_ref.c", self.read("twice_ref.c") + "#define EDITED\n"),
            "a flag": lambda: self.script(flags='{"-DEXTRA"}'),
            "the tolerance": lambda: self.script(tolerance="{rel = 0.5}"),
            "the grid": lambda: self.script(grid="20"),
        }
        for name, change in changes.items():
            change()
            self.assertEqual(self.tune()["measured"], 2, name)

    def test_another_compiler_measures_again(self):
        self.job()
        self.tune()
        if self.device == "cuda":
            self.assertEqual(self.tune("--compiler", "nvcc")["measured"], 2)
            return
        self.write("other", '#!/bin/sh\n[ "$1" = --version ] && exec echo another compiler\nexec c++ "$@"\n').chmod(
            0o755
        )
        self.assertEqual(self.tune(env={"CXX": str(self.folder / "other")})["measured"], 2)

    def test_a_header_that_was_missing_is_tried_again(self):
        self.job(head='#define NAME "late.h"\n#include NAME')
        self.gridsmith("tune", status=1)
        self.write("late.h", "")
        self.assertEqual(self.tune()["failures"], {})

    def test_equal_inputs_share_a_compilation_across_sizes_and_runs(self):
        self.job(sizes="{{n = 100}, {n = 200}}")
        helpers = 3 if self.device == "host" else 4  # the reference, the probe of types, and our own kernels
        self.assertEqual(
            json.loads(self.gridsmith("tune", "--json", "--profile").stdout)["profile"]["compiled"], 1 + helpers
        )
        (self.folder / "out/results.db").unlink()
        self.assertEqual(json.loads(self.gridsmith("tune", "--json", "--profile").stdout)["profile"]["compiled"], 0)

    def test_identical_binaries_are_measured_once(self):
        """Only in a cubin can the members of a batch be compared, so the host device compiles each alone."""
        self.job(**modes(range(3)))
        trials = self.trials(*(["--batch", 1] if self.device == "host" else []))
        self.assertEqual(len({(trial["time_ms"], trial["bench_ms"]) for trial in trials.values()}), 1)

    def test_a_damaged_cache_is_rebuilt(self):
        self.job()
        self.tune()
        for path in (self.folder / "out/cache").glob("*.bin"):
            path.write_bytes(path.read_bytes()[:100])
        (self.folder / "out/results.db").unlink()
        self.assertEqual(self.tune()["failures"], {})

    def test_two_runs_share_a_store_and_a_lock(self):
        self.job(sizes="{{n = gs.options.n}}", params='{gs.param("BLOCK", gs.range(32, 1024, 32), {macro = false})}')
        runs = [self.start("--set", f"n={n}") for n in (1000, 2000, 3000)]
        self.assertEqual([(run.communicate(), run.returncode)[1] for run in runs], [0, 0, 0])
        self.assertEqual(
            [entry["size"]["n"] for entry in json.loads(self.lock_path().read_text())["entries"]], [1000, 2000, 3000]
        )
        self.assertEqual(
            sqlite3.connect(self.folder / "out/results.db").execute("SELECT count(*) FROM results").fetchone(), (96,)
        )

    def test_an_unchanged_build_does_nothing_and_a_changed_one_does(self):
        self.job()
        self.gridsmith("build")
        executable = self.folder / "out/twice/twice"
        made = executable.stat().st_mtime_ns
        self.assertIn("up to date", self.gridsmith("build").stdout)
        self.assertEqual(executable.stat().st_mtime_ns, made)
        executable.unlink()
        self.assertEqual((self.tune(verb="build")["measured"], executable.exists()), (0, True))
        self.job("if (n < 0) return;")
        self.assertEqual(self.tune(verb="build")["measured"], 2)

    def test_files_as_people_save_them(self):
        self.write("sibling.h", "#define TWO 2\n")
        self.job(head='#include "sibling.h"\nstatic_assert(TWO == 2, "");')
        self.tune("--lock", "shared.lock")
        for name in ("job.lua", "twice.cu", "twice_ref.c", "sibling.h"):
            self.write(f"m\u00fc $x 'b/{name}", "\ufeff" + self.read(name).replace("\n", "\r\n"))
        moved = self.folder / "m\u00fc $x 'b/job.lua"
        self.assertEqual(self.tune("--out", self.folder / "out", script=moved, cwd="/")["reused"], 2)
        self.gridsmith(
            "emit", "--lock", self.folder / "shared.lock", "--out", self.folder / "o \u00fc", script=moved, cwd="/"
        )
        self.call(self.folder / "o \u00fc/twice/twice", "--verify")
        self.write("job.lua", self.read("job.lua").encode("utf-16"))
        self.refuses(2, "save it as UTF-8")
