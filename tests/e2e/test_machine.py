"""A failure of the machine is tried again, is never kept, and is called by its name."""

import json
import os
import resource
import signal
import time

from tests import support
from tests.support import SLOW, modes

# Misbehaves for MODE 1 for as long as the folder `trouble` is there.
COMPILER = """#!/bin/sh
if [ -e trouble ] && for word; do [ -f "$word" ] && cat "$word"; done | grep -q 'MODE 1'; then %s; fi
exec c++ "$@"
"""
TROUBLES = [
    "kill -9 $$",
    "kill -9 $PPID; exit 1",
    "echo 'c++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
    "echo 'cc1plus: out of memory allocating 65536 bytes' >&2; exit 1",
    "echo 'twice.cu:9:1: fatal error: error writing to x.s: No space left on device' >&2; exit 1",
]


class Machine(support.Case):
    def compiler(self, trouble):
        self.write("cxx", COMPILER % trouble).chmod(0o755)
        (self.folder / "trouble").mkdir()
        return {"env": {"CXX": str(self.folder / "cxx")}}

    def test_a_compiler_that_fails_once_costs_nothing(self):
        self.job(**modes([0, 1]))
        self.assertEqual(self.statuses(**self.compiler("rmdir trouble; kill -9 $$")), {0: "ok", 1: "ok"})
        self.assertFalse((self.folder / "trouble").exists())

    def test_a_compiler_that_keeps_failing_is_not_remembered(self):
        for number, trouble in enumerate(TROUBLES):
            self.job(f"(void){number};", **modes([0, 1]))
            options = self.compiler(trouble)
            self.assertEqual(self.statuses(**options), {0: "ok", 1: "compile_error"}, trouble)
            (self.folder / "trouble").rmdir()
            self.assertEqual(self.statuses(**options), {0: "ok", 1: "ok"}, trouble)

    def test_a_real_compile_error_is_remembered(self):
        self.job("static_assert(MODE == 0);", **modes([0, 1]))
        self.tune()
        self.assertEqual(self.tune()["measured"], 0)

    def test_a_killed_worker_is_not_copied_to_twins(self):
        """The first three launches, which are the first twin's three attempts, kill the worker."""
        self.job(
            'if (i == 0 && !(mkdir("1", 0777) && mkdir("2", 0777) && mkdir("3", 0777))) raise(SIGKILL);',
            head="#include <signal.h>\n#include <sys/stat.h>",
            **{**modes([]), "params": '{gs.param("MODE", {0, 1, 2}, {macro = false})}'},
        )
        self.assertEqual(self.statuses("--strategy", "exhaustive"), {0: "crash", 1: "ok", 2: "ok"})
        self.assertEqual(self.statuses(), {0: "ok", 1: "ok", 2: "ok"})

    def test_a_job_that_is_suspended_past_its_time_limits(self):
        self.job(
            'if (i == 0 && mkdir("running", 0777) == 0) usleep(300000);' + SLOW % 10,
            head="#include <sys/stat.h>\n#include <unistd.h>",
            **modes([0]),
        )
        process = self.start("--json", "--timeout", 1)
        self.wait_for((self.folder / "running").exists)
        everyone = [process.pid, *support.descendants(process.pid)]
        for signal_number in (signal.SIGSTOP, signal.SIGCONT):
            for pid in everyone:
                os.kill(pid, signal_number)
            time.sleep(1.5 * (signal_number == signal.SIGSTOP))
        self.assertEqual(json.loads(process.communicate()[0])["results"][0]["failures"], {})

    def test_a_c_reference_has_a_deadline(self):
        self.job()
        self.write("twice_ref.c", "#include <unistd.h>\nvoid twice_ref(float *y, float *x, int n) { sleep(10); }")
        self.refuses(1, "had not finished after 0.3 s.*--reference-timeout", "tune", "--reference-timeout", 0.3)

    def test_errors_of_the_file_system_keep_their_names(self):
        self.job()
        self.tune()
        self.folder.chmod(0o755)
        self.write("gridsmith", (support.ROOT / support.GRIDSMITH).read_bytes()).chmod(0o755)
        (self.folder / "closed").mkdir(0o555)
        (self.folder / "hidden").mkdir(0)
        nobody = {"user": 65534} if os.getuid() == 0 else {}
        for arguments in (
            ["tune", "--out", "closed"],
            ["tune", "--out", "closed/out"],
            ["check", "--lock", "hidden/job.lock"],
            ["export", "--out", "hidden"],
        ):
            shown = self.call("./gridsmith", *arguments, "job.lua", "--device", "host", status=2, **nobody).stderr
            self.assertIn("Permission denied", shown, arguments)
        (self.folder / "hidden").chmod(0o755)
        self.refuses(2, "Not a directory", "check", "--lock", "job.lua/job.lock")
        few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (5, 5))}
        self.refuses(2, "Too many open files", "tune", **few_files)
