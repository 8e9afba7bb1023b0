"""Host functions that launch kernels, tuned and shipped in a kernel's place."""

import json
import os
import shutil
import sys
import unittest

from tests import support

KERNELS = """#include <stdlib.h>
#include <unistd.h>
template <int K> __global__ void scale(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = K * x[i];
}
"""
LAUNCH = "scale<2><<<(n + 63) / 64, 64, 0, stream>>>(y, x, n);"
CALLER = r"""
#include "twice.h"
#include "memory.h"
int main(void) {
    for (int round = 0; round < 3; round++) {
        EXPECT(twice_init() == 0);
        float *x = counting(2001), *y = counting(2001);
        for (int n = 1000; n <= 2000; n += 1000) {
            int status = twice_launch(NULL, n, y, x);
            if (status)
                printf("%s;", twice_strerror(status));
            else
                printf("%g;", float_at(y, n - 1));
        }
        EXPECT(twice_release() == 0);
    }
}
"""


class Base(support.Case):
    def launcher(self, body=LAUNCH, returns="void", head="", tail="", modes=(0,), **fields):
        launch = {"kernel": None, "block": None, "grid": None, "launcher": '"launch"'}
        self.job(**{**support.modes(modes), **launch, **fields})
        self.write(
            "twice.cu",
            f"{KERNELS}{head}\n{returns} launch(float *y, const float *x, int n, cudaStream_t stream) {{\n"
            f"{body}\n}}\n{tail}\n",
        )


class Tuning(Base):
    def test_each_way_to_fail_costs_one_variant(self):
        self.launcher(
            """if (MODE == 1) exit(0);
            if (MODE == 2) *(volatile int *)(size_t)(n - 1000) = 1;
            if (MODE == 3) sleep(8);
            if (MODE == 4) throw 4;
            if (MODE == 5) return cudaErrorNotSupported;
            if (MODE == 6) return cudaErrorInvalidValue;
            scale<MODE == 7 ? 3 : 2><<<(n + 63) / 64, MODE == 8 ? 2048 : 64, 0, stream>>>(y, x, n);
            return cudaSuccess;""",
            "cudaError_t",
            modes=range(10),
        )
        trials = self.trials("--strategy", "exhaustive", "--timeout", 2)
        self.assertEqual(
            [trials[mode]["status"] for mode in range(10)],
            ["ok", "crash", "crash", "timeout", *["launch_error"] * 3, "wrong", "launch_error", "ok"],
        )
        for mode, words in [(4, "exception"), (5, "not supported"), (6, "failed"), (8, "invalid")]:
            self.assertIn(words, trials[mode]["message"])

    def test_it_passes_the_same_gate_as_a_kernel(self):
        self.launcher(LAUNCH.replace("(n + 63) / 64", "(n > 64 ? n / 64 : 1)"), sizes="{{n = 1024}}", accepts="true")
        self.refuses(1, "n=")

    def test_a_whole_program_is_used_as_it_is(self):
        self.launcher(
            head="#include <vector>\n#include <cstdio>\n__global__ void other(int *p) { *p = 1; }\nvoid absent();",
            tail='int main() { std::vector<int> v(3); absent(); other<<<1, 1>>>(v.data()); puts("done"); }',
            modes=range(2),
        )
        self.assertEqual(self.statuses(), {0: "ok", 1: "ok"})

    def test_a_step_beside_a_kernel_with_a_constant_and_a_library(self):
        self.write("helper.c", "int helper_block(void) { return 64; }\n")
        self.call("cc", "-c", "-fPIC", "helper.c")
        self.call("ar", "rc", "libhelper.a", "helper.o")
        self.job(
            head="__constant__ float gain[1];",
            **dict.fromkeys(["kernel", "block", "grid", "params"]),
            libs='{"./libhelper.a"}',
            steps=(
                '{{launcher = "halve", source = "halve.cu", args = {"half", "x", "n"}},'
                ' {kernel = "twice", block = 64, grid = 16, args = {"y", "half", "n"}}}'
            ),
            args=(
                '{gs.output("y", "f32", 1000), gs.input("x", "f32", 1000), gs.scratch("half", "f32", 1000),'
                ' gs.constant("gain", "f32", 1, 0.5), gs.derived("n", "i32", 1000)}'
            ),
            reference='gs.c_reference("same.c", "same")',
        )
        self.write("same.c", "void same(float *y, float *x, float *gain, int n) { while (n--) y[n] = x[n]; }\n")
        self.write(
            "halve.cu",
            '__constant__ float gain[1];\nextern "C" int helper_block(void);\n'
            "__global__ void apply(float *y, const float *x, int n) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = gain[0] * x[i]; }\n"
            "bool halve(float *y, const float *x, int n, cudaStream_t stream) {\n"
            "    apply<<<16, helper_block(), 0, stream>>>(y, x, n); return true; }\n",
        )
        self.gridsmith("build")
        self.assertIn("verify: passed", self.call("out/twice/twice", "--verify").stdout)

    def test_mistakes_in_the_script_are_named(self):
        for status, words, fields in [
            (2, "remove `block`", {"block": "64"}),
            (2, "only nvcc", {"compiler": '"nvrtc"'}),
            (
                2,
                "given 2 arguments and then a cudaStream_t",
                {"args": '{gs.output("y", "f32", 9), gs.input("x", "f32", 9)}', "reference": None},
            ),
        ]:
            with self.subTest(words):
                self.launcher(**{"baseline": "{MODE = 0}", **fields})
                self.refuses(status, words)


class Shipping(Base):
    def two_variants(self, body):
        """Each is the only one that serves its size. Shared state would make the second wrong."""
        self.launcher(
            f"""if (n > 1500 != MODE) return false;
            if (Remembered<int>::mode() != MODE || first != MODE) return true;
            {body} return true;""",
            "bool",
            head=(
                "int first = MODE;\n"
                "template <class T> struct Remembered { static T mode() { static T kept = first; return kept; } };"
            ),
            modes=range(2),
            sizes="{{n = 1000}, {n = 2000}}",
        )

    def test_variants_share_nothing_in_a_static_or_a_shared_library(self):
        self.two_variants(LAUNCH)
        self.gridsmith("build", "--shared")
        self.assertEqual(self.program(CALLER, "twice"), "1998;3998;" * 3)
        on_gpu = f"-DON_GPU={int(self.device == 'cuda')}"
        self.call("cc", f"-I{support.FIXTURES}", on_gpu, "program.c", "-Iout/twice", "-Lout/twice", "-ltwice")
        found = {"LD_LIBRARY_PATH": "out/twice:" + os.environ.get("LD_LIBRARY_PATH", "")}
        self.assertEqual(self.call("./a.out", env=found).stdout, "1998;3998;" * 3)
        self.assertIn("through its launcher", self.call("out/twice/twice", "--verify", "--n=2000").stdout)

    def test_a_failure_in_the_field_gives_its_reason(self):
        self.two_variants('if (getenv("BREAK") && MODE) throw 1;' + LAUNCH)
        self.gridsmith("build")
        self.assertEqual(self.program(CALLER, "twice", env={"BREAK": "1"}), "1998;the launcher threw an exception;" * 3)

    def test_emit_builds_the_same_code_again_from_the_lock_file(self):
        self.launcher(modes=range(3))
        self.gridsmith("tune", "--lock", "kept.lock")
        shutil.rmtree(self.folder / "out")
        self.gridsmith("emit", "--lock", "kept.lock", "--python", env={"CUDA_VISIBLE_DEVICES": ""})
        self.assertNotIn("not the binary", self.call("out/twice/twice", "--verify").stdout)
        (wheel,) = (self.folder / "out/twice").glob("*.whl")
        shutil.unpack_archive(wheel, self.folder / "site", "zip")
        arrays = "cupy" if self.device == "cuda" else "numpy"
        user = f"import {arrays}, twice; print(twice.twice({arrays}.arange(1000, dtype='f'))[999])"
        self.assertEqual(self.call(sys.executable, "-c", user, env={"PYTHONPATH": "site"}).stdout, "1998.0\n")


@unittest.skipUnless(support.NVCC, "there is no nvcc")
class WithoutACard(Base):
    def compiles(self, *arguments, script="job.lua", status=0):
        command = [support.GRIDSMITH, "check", script, "--compile", "--arch", "sm_90", *arguments]
        return self.call(*command, status=status)

    def test_nvcc_compiles_a_batch_and_reads_the_signature(self):
        self.launcher(modes=range(6), tail="void absent();\nint main() { absent(); }")
        counts = json.loads(self.compiles("--json").stdout)
        self.assertEqual((counts["compiled"], counts["failed"]), (6, 0))
        self.write(
            "twice.cu", self.read("twice.cu").replace("cudaStream_t stream", "int *s").replace(", 0, stream", "")
        )
        self.assertIn("must be a cudaStream_t", self.compiles(status=1).stderr)
