"""From a capture to a tuned kernel. The captures are of tests/capture/kernels.cu and examples/capture/echo.cu."""

import json
import os
import shutil
import signal
import struct
import subprocess

from tests import support
from tests.support import FIXTURES, GRIDSMITH, ROOT


class Captured(support.Case):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "tests/capture/kernels.cu", self.folder)
        self.make_capture()

    def make_capture(self):
        shutil.copytree(FIXTURES / "capture-1/kernels", self.folder / "run")

    def init(self, kernel, *arguments, **options):
        words = ["--capture", "run", "--kernel", kernel, "--output", "job.lua", "--force", *arguments]
        return self.gridsmith("init", *words, script="kernels.cu", **options)

    def script_of(self, kernel, *lines):
        self.init(kernel)
        text = self.read("job.lua")
        for line in lines:
            self.assertIn(line, text)
        return text

    def edit(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def tune_plain(self, verb="tune", **options):
        self.edit("job.lua", "  captured =", "  specialize = false, captured =")
        return self.results(verb=verb, **options)


class Scripts(Captured):
    def test_two_buffers_of_one_allocation_at_two_sizes(self):
        self.script_of(
            "twice",
            "{n = 700, weight = 3},\n    {n = 300, weight = 1},",
            'gs.output("y", "f32", s.n),',
            'gs.input("x", "f32", s.n, gs.captured(1, 2)),',
            "gs.ceil_div(s.n, c.BLOCK)",
            "baseline = {BLOCK = 128}",
        )
        for result in self.tune_plain():
            self.assertEqual((result["failures"], len(result["trials"])), ({}, 6))
            self.assertNotIn("data", result["checks"].get("skipped", {}))

    def test_equal_sizes_are_told_apart(self):
        self.script_of(
            "brighten",
            'kernel = "image::brighten<float, 2>"',
            "gs.ceil_div(s.columns, c.BLOCK_X), gs.ceil_div(s.rows, c.BLOCK_Y)",
            'gs.inout("pixels", "f32", s.rows * s.columns,',
            'gs.scalar("gain", "f32", 1.5),',
        )

    def test_a_pitch_that_is_compiled_in_gives_no_formula(self):
        text = self.script_of("fixed_pitch", 'gs.input("x", "f32", 800, gs.captured(1, 2)), -- FIXED')
        self.assertNotIn("s.rows * s.columns", text)

    def test_a_grid_that_the_kernel_trusts_is_a_size(self):
        self.script_of(
            "row_sums",
            "return s.blocks_x end",
            "shared = function(c) return 4 * c.BLOCK end",
            'gs.param("BLOCK", {32, 64, 128}',
            'gs.input("x", "f32", s.columns * s.blocks_x,',
        )
        self.edit("job.lua", "  captured =", "  specialize = false, captured =")
        self.assertIn("row_sums_launch(stream, rows, columns, grid.x, sums, x)", self.gridsmith("build").stdout)

    def test_a_block_that_the_indexing_depends_on_stays(self):
        self.assertNotIn("params", self.script_of("reverse_tiles", "block = 64,", "add a gs.param"))

    def test_a_counter_is_no_size(self):
        self.script_of(
            "advance", "{n = 200, weight = 40}", '"step", "i32", 0, {also = {0, 39}}', '"sources", "f32", 40,'
        )

    def test_pointers_in_a_struct_are_rebuilt(self):
        self.script_of("blend", '"from", "f32", s.count, gs.captured(1, 2), {align = 4}', '"weights_1", "f32", 7')
        self.assertEqual(self.tune_plain()[0]["failures"], {})

    def test_indices_stay_as_they_were_and_a_null_pointer_stays_null(self):
        self.script_of("gather", '"indices", "i32", s.n, gs.captured()', '"bias", "u64", 0, {also = {}')
        self.assertEqual(self.tune_plain()[0]["failures"], {})

    def test_an_output_in_place_of_its_input(self):
        self.script_of("negate", 'gs.output("y", "f32", 4 * s.n, {in_place = {"x"}})')

    def test_a_kernel_that_strides_has_its_grid_tuned(self):
        self.script_of("total", 'gs.inout("sum", "f32", 1,', "WAVES = 0")

    def test_what_no_script_can_say_is_refused_by_name(self):
        for kernel, cause in [
            ("through_table", "'table' points to pointers"),
            ("through_numbers", "'table' points to pointers"),
            ("look_back", "before the pointer 'x'"),
            ("interleave", "'even' is written, and overlaps 'odd'"),
            ("count_calls", "changes the variable 'calls'"),
            ("in_graph", "only inside CUDA graphs"),
            ("twise", "did you mean 'twice'"),
        ]:
            self.assertIn(cause, self.init(kernel, status=2).stderr)
            self.assertFalse((self.folder / "job.lua").exists())

    def test_another_source_than_the_programs_is_noticed(self):
        self.script_of("twice")
        self.edit("kernels.cu", "2 * x[THREAD]", "3 * x[THREAD]")
        self.refuses(1, "baseline does not give the output that the program had")
        self.assertRegex(self.init("twice", status=2).stderr, r"captured output again(.|\n)*y\[0\] is")
        self.edit("kernels.cu", "const real *x, int n", "const real *x, long n")
        self.assertIn("parameter 3 of twice is not as the program had it", self.init("twice", status=2).stderr)

    def test_the_artefact_holds_none_of_the_data_and_is_emitted_without_it(self):
        self.assertNotIn("built_in", self.script_of("polynomial", 'gs.constant("coefficients", "f32", 4,'))
        self.tune_plain()
        files = list((self.folder / "run/job").rglob("*.bin"))
        self.assertEqual({path.stat().st_mode & 0o777 for path in files}, {0o600})
        secrets = [path.read_bytes()[:16] for path in files]
        self.assertIn(struct.pack("4f", 0.5, 0.25, 2, 1), secrets)
        shutil.rmtree(self.folder / "run")
        self.gridsmith("emit")
        for path in filter(lambda path: path.is_file(), (self.folder / "out/polynomial").rglob("*")):
            self.assertFalse(any(secret in path.read_bytes() for secret in secrets), path)
        self.call("out/polynomial/polynomial")
        self.refuses(2, "no folder 'run/job' of captured data")

    def test_a_captured_constant_must_be_set_before_a_launch(self):
        self.script_of("polynomial")
        self.tune_plain("build")
        self.assertEqual(self.program(CALLER, "polynomial"), "1 1 1\n")


CALLER = """#include "memory.h"
#include "polynomial.h"
#include <stdio.h>
int main(void) {
    float values[4] = {1, 2, 3, 4};
    polynomial_init();
    float *x = allocate(1000), *y = allocate(1000);
    printf("%d ", polynomial_launch(NULL, 250, y, x) == POLYNOMIAL_ERROR_UNSET);
    polynomial_set_coefficients(NULL, values, 3);
    printf("%d ", polynomial_launch(NULL, 250, y, x) == POLYNOMIAL_ERROR_UNSET);
    polynomial_set_coefficients(NULL, values, 4);
    printf("%d\\n", polynomial_launch(NULL, 250, y, x) == POLYNOMIAL_OK);
}
"""


class Reading(Captured):
    def kernels(self):
        listed = json.loads(self.call(GRIDSMITH, "capture", "--out", "run", "--json").stdout)["kernels"]
        return {kernel["name"]: kernel for kernel in listed}

    def test_kernels_are_listed_by_time(self):
        kernels = self.kernels()
        self.assertEqual(list(kernels)[0], "advance")
        times = [kernel["ns"] for kernel in kernels.values()]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertEqual([kernels[name]["launches"] for name in ("advance", "twice", "in_graph")], [40, 4, 5])
        self.assertRegex(
            self.call(GRIDSMITH, "capture", "--out", "run").stdout, r" 5 +0 +0  in_graph \(only in graphs\)"
        )

    def test_the_logs_of_several_processes_are_joined(self):
        for path in list((self.folder / "run").glob("*-*")):
            shutil.copy(path, path.with_name("other" + path.suffix))
        self.assertEqual(self.kernels()["twice"]["launches"], 8)
        self.script_of("twice", "{n = 700, weight = 6},")

    def test_a_log_that_is_cut_anywhere_opens(self):
        (log,) = (self.folder / "run").glob("*.launches")
        whole = log.read_bytes()
        for length in range(0, len(whole), 997):
            log.write_bytes(whole[:length])
            self.assertEqual(len(self.kernels()), whole[: whole.rfind(b"\n", 0, length) + 1].count(b'{"kernel": {'))

    def test_damage_and_later_versions_are_named(self):
        (log,), (memory,) = (self.folder / "run").glob("*.launches"), (self.folder / "run").glob("*.memory")
        memory.write_bytes(memory.read_bytes()[:100])
        self.assertIn(".memory is cut short", self.init("twice", status=2).stderr)
        whole = log.read_text()
        for old, new in [
            ('"shape": 0,', '"shape": 9,'),
            ('"before": [0]', '"before": []'),
            ('"offset": 8', '"offset": 80'),
        ]:
            log.write_text(whole.replace(old, new, 1))
            self.assertIn(".launches:3 is damaged", self.init("twice", status=2).stderr)
        self.write("run/capture.json", '{"version": 2}')
        self.assertIn("upgrade Gridsmith", self.init("twice", status=2).stderr)


class Running(support.Case):
    """With no GPU the recorder is never loaded, and all else is the same."""

    def setUp(self):
        super().setUp()
        for name in ("nvrtc", "cupti"):
            self.write(f"cuda/lib/lib{name}.so.13", "")
        self.env = {"CUDA_HOME": str(self.folder / "cuda")}

    def capture(self, *words, **options):
        return self.call(GRIDSMITH, "capture", *words, env=self.env, **options)

    def test_the_program_keeps_its_words_its_input_its_output_and_its_status(self):
        script = 'cat; echo "$0 $1"; echo own >&2; test -s "$CUDA_INJECTION64_PATH" && exit 7'
        done = self.capture("--out", "run", "--", "sh", "-c", script, "--out", "a b", input="in\n", status=7)
        self.assertEqual(done.stdout, "in\n--out a b\n")
        self.assertRegex(done.stderr, r"\Aown\n.*never started CUDA")
        self.assertEqual((self.folder / "run").stat().st_mode & 0o777, 0o700)
        self.capture("--out", "crashed", "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)

    def test_a_request_to_stop_reaches_the_program(self):
        script = 'trap "exit 9" TERM; touch up; while :; do sleep 0.01; done'
        words = [GRIDSMITH, "capture", "--", "sh", "-c", script]
        with subprocess.Popen(words, cwd=self.folder, env={**os.environ, **self.env}, stderr=subprocess.DEVNULL) as run:
            self.wait_for((self.folder / "up").exists)
            run.terminate()
            self.assertEqual(run.wait(), 9)

    def test_nothing_is_overwritten_unasked(self):
        self.write("mine/notes.txt", "")
        self.assertIn("holds other files", self.capture("--out", "mine", "--force", "true", status=2).stderr)
        self.capture("--out", "run", "true")
        old, kept = self.write("run/1.launches", ""), self.write("run/job/x.bin", "")
        self.assertIn("--force", self.capture("--out", "run", "true", status=2).stderr)
        self.capture("--out", "run", "--force", "./missing", status=3)
        self.assertTrue(old.exists())
        self.capture("--out", "run", "--force", "true")
        self.assertEqual((old.exists(), kept.exists()), (False, True))

    def test_a_toolkit_without_cupti_is_named(self):
        (self.folder / "cuda/lib/libcupti.so.13").unlink()
        self.assertIn("has no CUPTI", self.capture("true", status=3).stderr)

    def test_our_declarations_are_those_of_the_toolkit(self):
        include = support.NVCC and os.path.join(os.path.dirname(os.path.realpath(support.NVCC)), "../include")
        if not include or not os.path.exists(f"{include}/cupti.h"):
            self.skipTest("there are no headers of CUPTI")
        self.call("cc", "-fsyntax-only", f"-I{include}", f"-I{ROOT}/generator", "-xc", "-", input=layout_asserts())


def layout_asserts():
    members = {
        ("CuptiCall", "CUpti_CallbackData"): (
            "parameters=functionParams status=functionReturnValue symbol=symbolName "
            "memo=correlationData correlation=correlationId"
        ),
        (
            "CuptiKernel",
            "CUpti_ActivityKernel9",
        ): "start_ns=start end_ns=end correlation=correlationId name=name graph_node=graphNodeId",
        ("CuptiResource", "CUpti_ResourceData"): "module=resourceDescriptor",
        ("CuptiModule", "CUpti_ModuleResourceData"): "bytes=cubinSize cubin=pCubin",
        ("PlainLaunch", "cuLaunchKernel_params"): "block=blockDimX shared=sharedMemBytes stream=hStream extra=extra",
        ("ExtendedLaunch", "cuLaunchKernelEx_params"): "function=f values=kernelParams extra=extra",
    }
    equal = [
        "offsetof(%s, %s) == offsetof(%s, %s)" % (ours, pair.split("=")[0], theirs, pair.split("=")[1])
        for (ours, theirs), pairs in members.items()
        for pair in pairs.split()
    ]
    for ours, theirs in [("LAUNCH", "Kernel"), ("COOPERATIVE", "CooperativeKernel"), ("EXTENDED", "KernelEx")]:
        equal += [
            f"CALL_{ours}{a} == +CUPTI_DRIVER_TRACE_CBID_cuLaunch{theirs}{b}"
            for a, b in [("", ""), ("_PER_THREAD", "_ptsz")]
        ]
    equal += [
        "ACTIVITY_KERNEL == +CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
        "MODULE_LOADED == +CUPTI_CBID_RESOURCE_MODULE_LOADED",
    ]
    head = '#include "capture/recorder/cupti.h"\n#include <cupti.h>\n#include <stddef.h>\n'
    return head + "".join(f'_Static_assert({condition}, "");\n' for condition in equal)
