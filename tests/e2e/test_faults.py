"""Variants that misbehave. None may win, and none may cost more than itself."""

import json
import os
import signal

from tests import support
from tests.support import HANG, SLOW, modes


class Faults(support.Case):
    def test_a_null_pointer_is_one_crash(self):
        self.job("if (MODE == 3) *(volatile float *)(size_t)(n - 1000) = 1;", **modes(range(8)))
        trials = self.trials("--strategy", "exhaustive")
        self.assertEqual(trials.pop(3)["status"], "crash")
        self.assertEqual([trial["time_ms"] > 0 for trial in trials.values()], [True] * 7)

    def test_a_hang_is_a_timeout_that_keeps_its_limit(self):
        """No sound variant meets a short limit here, since a busy machine could make it miss one."""
        self.job(f"if (MODE == 1) {HANG}", **modes([1]))
        for limit, measured in [(0.4, 1), (0.3, 0), (0.5, 1)]:
            result = self.tune("--timeout", limit, status=1)
            self.assertEqual((result["failures"], result["measured"]), ({"timeout": 1}, measured))

    def test_a_compile_error_has_its_log(self):
        self.job(head='#if MODE == 1\n#error "not this one"\n#endif', **modes(range(3)))
        trials = self.trials()
        self.assertEqual([trials[mode]["status"] for mode in range(3)], ["ok", "compile_error", "ok"])
        self.assertIn("not this one", trials[1]["message"])

    def test_when_all_fail_the_commonest_cause_shows_once(self):
        self.job(head="#if MODE\n#error common\n#else\n#error rare\n#endif", **modes(range(4)))
        done = self.gridsmith("build", "--json", status=1)
        self.assertEqual((done.stderr.count("commonest cause, in 3 of 4"), done.stderr.count("rare")), (1, 0))
        self.assertIsNone(json.loads(done.stdout)["results"][0]["best"])
        self.assertFalse((self.folder / "out/twice").exists())

    def stuck_job(self):
        """The compiler waits for ever on a pipe, unless MODE is 1."""
        os.mkfifo(self.folder / "stuck.h")
        self.write("twice.cu.m4", "m4_ifelse(gs_MODE, 0, [|m4_include([|stuck.h|])|])" + support.KERNEL % ("", ""))
        self.job(**modes([0, 1]), source='"twice.cu.m4"')

    def test_a_compilation_that_never_ends(self):
        self.stuck_job()
        self.gridsmith("tune", "--config", "MODE=1")  # all else is then in the cache, and meets no time limit
        trials = self.trials("--compile-timeout", 1)
        self.assertEqual((trials[0]["status"], trials[1]["status"]), ("compile_error", "ok"))
        self.assertIn("--compile-timeout", trials[0]["message"])

    def test_a_killed_compile_worker_costs_nothing(self):
        self.stuck_job()
        process = self.start("--json", "--jobs", 1, "--strategy", "exhaustive")

        def stuck_worker():
            return [
                pid
                for pid in support.children(process.pid)
                if any(support.process_status(child).name == "m4" for child in support.descendants(pid))
            ]

        worker = self.wait_for(stuck_worker)[0]
        (self.folder / "stuck.h").unlink()
        self.write("stuck.h", "")
        os.kill(worker, signal.SIGKILL)
        trials = json.loads(process.communicate()[0])["results"][0]["trials"]
        self.assertEqual([trial["status"] for trial in trials], ["ok", "ok"])

    def test_writes_outside_the_outputs_are_overruns(self):
        self.job(
            "if (MODE == 1) y[i] = 0; if (MODE == 2 && i == 0) y[-1] = 0; if (MODE == 3 && i == 5) ((float *)x)[i] = 0;"
            "if (MODE == 4) y[i] = 2 * x[i];",
            **modes(range(6)),
        )
        trials = self.trials("--strategy", "exhaustive")
        self.assertEqual(
            [trials[mode]["status"] for mode in range(6)], ["ok", "overrun", "overrun", "overrun", "overrun", "ok"]
        )
        for mode, words in [(1, "past the end of 'y'"), (2, "before the start of 'y'"), (3, "to the input 'x'")]:
            self.assertIn(words, trials[mode]["message"])

    def test_every_launch_of_an_inout_sees_the_original(self):
        self.job(**modes([0, 1]), args='{gs.inout("x", "f32", 1000, 3)}', reference="gs.expect {x = 6}")
        self.write(
            "twice.cu",
            "__global__ void twice(float *x) { int i = blockIdx.x * 256 + threadIdx.x;"
            "if (i < 1000) { if (x[i] != 3) __trap(); x[i] *= 2; } }",
        )
        self.assertEqual(self.statuses(), {0: "ok", 1: "ok"})

    def test_half_an_output_is_wrong_after_a_right_one(self):
        self.job(
            "if (MODE == 1 && i >= 500) return;",
            **modes([0, 1]),
            args='{gs.output("y", "f32", 1000), gs.input("x", "f32", 1000, gs.iota()), gs.derived("n", "i32", 1000)}',
        )
        trial = self.trials("--strategy", "exhaustive", "--jobs", 1)[1]
        self.assertEqual(trial["status"], "wrong")
        self.assertRegex(trial["message"], r"500 of the 1000 .*\ny\[500\] is -?nan \(never written\), expected 1000")
        shown = self.gridsmith("tune", "--config", "MODE=1", status=1).stdout
        self.assertRegex(shown, r"(?s)compiler log.*y\[500\].*y\[503\]")

    def test_a_baseline_cannot_vouch_for_what_it_never_writes(self):
        self.job("if (i >= 500) return;", **modes([0, 1]), reference=None, baseline="{MODE = 0}")
        self.assertEqual(self.statuses(status=1), {0: "wrong", 1: "wrong"})

    def test_a_shape_beyond_the_device_is_refused(self):
        self.job(
            params='{gs.param("MODE", {256, 2048, 0}, {macro = false})}',
            block="function(c) return c.MODE end",
            grid="4",
        )
        self.assertEqual(self.statuses("--max-evals", 2), {256: "ok", 0: "launch_error"})  # 2048 costs no budget
        self.job(params='{gs.param("MODE", {2048}, {macro = false})}', block="function(c) return c.MODE end", grid="4")
        self.refuses(1, "block x is 2048; the device allows 1 to 1024")

    def test_a_source_that_defines_a_parameter(self):
        self.job(head="#define MODE 1", **modes([0, 1]))
        self.refuses(1, "the source defines MODE, which is a tuned parameter")

    def test_the_right_winner_among_faults(self):
        self.job(
            f"if (mode == 4) *(volatile float *)(size_t)(n - 1000) = 1; if (mode == 14) {HANG} if (mode == 24) y[i]"
            " = 0;" + SLOW % "mode % 10 == 4 ? 0 : mode == 17 ? 300 : 3000",
            **{
                **modes([]),
                "params": '{gs.param("MODE", gs.range(0, 29), {macro = false})}',
                "reference": "gs.expect {y = 2}",
                "args": (
                    'function(s, c) return {gs.output("y", "f32", 1000), gs.input("x", "f32", 1000, 1),'
                    'gs.derived("n", "i32", 1000), gs.derived("mode", "i32", c.MODE)} end'
                ),
            },
        )
        self.write("twice.cu", self.read("twice.cu").replace("int n)", "int n, int mode)"))
        result = self.tune("--timeout", 2)
        self.assertEqual(
            (result["best"]["config"], result["failures"]), ({"MODE": 17}, {"crash": 1, "timeout": 1, "overrun": 1})
        )

    def test_a_finalist_must_pass_at_the_check_sizes(self):
        self.job(
            "if (MODE == 1 && i >= n / 8 * 8) return;" + SLOW % "MODE == 1 ? 0 : 500", **modes([0, 1]), accepts="true"
        )
        for _ in range(2):
            result = self.tune()
            self.assertEqual((result["best"]["config"], result["failures"]), ({"MODE": 0}, {"wrong": 1}))
        self.assertIn(",wrong,,", self.gridsmith("export").stdout)

    def test_buffers_larger_than_the_device(self):
        self.job(
            sizes="{{n = 1 << 39}}",
            args=(
                'function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", 1), gs.derived("n", "i32",'
                " 1)} end"
            ),
            grid="1",
        )
        self.refuses(2, r"need 4096.0 GiB.*smaller size")

    def test_a_reference_that_crashes_or_does_nothing(self):
        self.job()
        self.write("twice_ref.c", "void twice_ref(float *y, const float *x, int n) { __builtin_trap(); }")
        self.refuses(1, "the reference or `init` crashed")
        self.write("twice_ref.c", "void twice_ref(float *y, const float *x, int n) {}")
        self.refuses(1, "never wrote the output 'y'")
        self.write("twice_ref.c", "void twice_ref(float *y, const float *x) {}")
        self.refuses(2, "does not take the job's arguments in order")


class Drift(support.Case):
    def test_the_true_best_wins_though_the_device_slows_midway(self):
        """On the host device a kernel can read the environment, and so keep count across variants."""
        self.job(
            'if (mode == 35) setenv("SLOWED", "1", 1);'
            'int turns = i ? 0 : (mode == 60 ? 300000 : 1000000) * (getenv("SLOWED") ? 8 : 1);' + SLOW % "turns",
            head="#include <stdlib.h>",
            **{**modes([]), "params": '{gs.param("MODE", gs.range(0, 79), {macro = false})}'},
            args=(
                'function(s, c) return {gs.output("y", "f32", 1000), gs.input("x", "f32", 1000, 1),'
                'gs.derived("n", "i32", 1000), gs.derived("mode", "i32", c.MODE)} end'
            ),
            reference="gs.expect {y = 2}",
        )
        self.write("twice.cu", self.read("twice.cu").replace("int n)", "int n, int mode)"))
        trials = (result := self.tune("--strategy", "exhaustive"))["trials"]
        self.assertGreater(trials[60]["time_ms"], trials[10]["time_ms"])
        self.assertEqual(result["best"]["config"], {"MODE": 60})
