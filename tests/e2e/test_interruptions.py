"""Runs that end early lose nothing."""

import json
import os
import random
import re
import resource
import signal
import sqlite3
import time

from tests import support


class Interruptions(support.Case):
    kills = 50

    def long_job(self):
        self.job(
            support.SLOW % 300,
            params=(
                '{gs.param("BLOCK", gs.range(32, 1024), {macro = false}), gs.param("SPARE", gs.range(0, 40), {macro ='
                " false})}"
            ),
            grid="function(c, s) return gs.ceil_div(s.n, c.BLOCK) + c.SPARE % 2 end",
            search='"exhaustive"',
        )

    def stored(self):
        store = sqlite3.connect(self.folder / "out/results.db")
        self.assertEqual(store.execute("PRAGMA integrity_check").fetchone(), ("ok",))
        count = store.execute("SELECT count(*) FROM results").fetchone()[0]
        store.close()
        return count

    def assert_gone(self, pids):
        self.wait_for(lambda: all(support.process_status(pid).state in (None, "Z") for pid in pids))

    def test_killed_at_random_moments(self):
        self.long_job()
        self.tune("--max-evals", 2, "--lock", "first.lock")
        chance = random.Random(25)
        for _ in range(self.kills):
            (
                self.long_job()
                if chance.random() < 0.8
                else self.write("twice.cu", self.read("twice.cu") + f"#pragma {chance.random()}\n")
            )
            before = self.stored()
            process = self.start()
            time.sleep(chance.uniform(0, 0.45 if self.device == "host" else 1.5))
            children = support.descendants(process.pid)
            process.kill()
            reported = [int(count) for count in re.findall(r"(\d+)/\d+ done", process.communicate()[1])]
            self.assert_gone(children)
            self.assertGreaterEqual(self.stored(), max([before, *reported]))
        self.assertFalse(self.lock_path().exists())

    def test_ctrl_c_keeps_the_results_and_the_same_command_resumes(self):
        self.long_job()
        process = self.start("--max-evals", 3000)
        self.wait_for(lambda: "done" in process.stderr.readline())
        children = support.descendants(process.pid)
        process.send_signal(signal.SIGINT)
        self.assertIn("the same command resumes", process.communicate()[1])
        self.assertEqual(process.returncode, 130)
        self.assert_gone(children)
        kept = self.stored()
        self.assertGreater(kept, 0)
        result = self.tune("--max-evals", kept + 300, "--strategy", "auto")
        self.assertEqual(result["reused"], kept)

    def test_a_full_disk(self):
        self.job(params='{gs.param("BLOCK", gs.range(32, 1024), {macro = false})}', search='"exhaustive"')
        self.gridsmith("build", "--max-evals", 5)
        lock, executable = self.lock_path().read_bytes(), (self.folder / "out/twice/twice").read_bytes()

        def fill_disk(limit):
            return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        self.refuses(2, "results.db.*free space", preexec_fn=fill_disk(120000))
        self.refuses(2, "cannot write.*free some space", "emit", preexec_fn=fill_disk(6000))
        self.assertEqual(
            (self.lock_path().read_bytes(), (self.folder / "out/twice/twice").read_bytes()), (lock, executable)
        )
        self.assertGreaterEqual(self.tune("--max-evals", 400)["reused"], 5)

    def test_a_device_worker_that_is_killed_costs_nothing(self):
        self.long_job()
        process = self.start(
            "--max-evals", 1500, "--json", *(["--device", "host:0,1,2"] if self.device == "host" else [])
        )
        process.stderr.readline()
        os.kill(min(support.descendants(process.pid)), signal.SIGKILL)
        result = json.loads(process.communicate()[0])["results"][0]
        self.assertEqual((result["measured"], result["failures"]), (1500, {}))


class SeveralDevices(support.Case):
    def test_a_lost_devices_work_moves_to_the_others(self):
        self.job(params='{gs.param("BLOCK", gs.range(32, 131), {macro = false})}')
        # The first worker to run the reference dies as it would on a GPU that has gone. So does the
        # process that computes it ahead of need, which has loaded no kernel.
        self.write(
            "twice_ref.c",
            "#include <signal.h>\n#include <stdlib.h>\n#include <sys/stat.h>\n"
            "void twice_ref(float *y, const float *x, int n) {"
            'if (system("grep -q memfd:kernel /proc/$PPID/maps")) raise(SIGKILL);'
            'if (mkdir("first", 0777) == 0) raise(SIGKILL); while (n--) y[n] = 2 * x[n]; }',
        )
        done = self.gridsmith("tune", "--device", "host:0,1,2", "--json")
        result = json.loads(done.stdout)["results"][0]
        self.assertEqual((done.stderr.count("is lost"), result["measured"], result["failures"]), (1, 100, {}))
        (self.folder / "first").rmdir()
        self.refuses(3, "died while getting ready", "tune", "--out", "alone")
