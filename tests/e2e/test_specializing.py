"""Specializing. `--specialize` runs a chosen form, so that few tests depend on a timing."""

import json

from tests import support

ALL = "block,sizes,restrict=aligned,coarsen=4,unroll=8"
PLAIN = {"params": None, "block": "64", "grid": "function(c, s) return gs.ceil_div(s.n, 64) end", "specialize": None}
# Wastes time unless the compiler knows that a value is 0.
WASTE = "{ unsigned h = threadIdx.x; for (int t = %d; t--;) h = h * h + t; if (h * (%s) == 0x9E3779B0u) __trap(); }"
TWICE = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = 2 * x[i];"
PARAMETERS = "(float *y, const float *x, int n)"
CALLER = r"""
#include "twice.h"
#include "memory.h"
int main(void) {
    EXPECT(twice_init() == 0);
    float *x = counting(4100), *y = counting(4100);
    for (int n = 999; n <= 1001; n++) {
        twice_variant chosen;
        EXPECT(twice_select(n, &chosen) == 0 && twice_launch(NULL, n, y, x) == 0);
        EXPECT(float_at(y, n - 1) == 2 * (n - 1) && float_at(y, n) == n);
        EXPECT(chosen.specialized == (chosen.number > 0));
        printf("%d", chosen.number);
    }
    EXPECT(twice_launch(NULL, 1000, y, x + 1) == TWICE_ERROR_POINTER);
    EXPECT(twice_launch(NULL, 1000, x + 4, x) == TWICE_ERROR_OVERLAP);
}
"""


class Base(support.Case):
    def kernel(self, body=TWICE, head="", **fields):
        self.job(**{**PLAIN, **fields})
        self.write("twice.cu", f"{head}\n__global__ void twice{PARAMETERS} {{\n{body}\n}}\n")

    def waste(self, zero):
        return WASTE % (20000 if self.device == "cuda" else 1500, zero)

    def runs(self, forms=ALL, *arguments):
        self.assertIn("\nok: ", self.gridsmith("tune", "--specialize", forms, *arguments).stdout)


class Forms(Base):
    def applies_all(self):
        self.runs()
        self.assertNotIn("left_out", self.tune())

    def test_every_form_keeps_the_result_at_whole_and_ragged_grids(self):
        self.kernel("for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * 64) y[i] = 2 * x[i];")
        for forms in ("block=roomy,restrict", "block=packed,unroll=128", "coarsen=8", "sizes,coarsen=2", ALL):
            for n in (64 * 16, 64 * 21 + 5):
                with self.subTest(forms=forms, n=n):
                    self.runs(forms, "--size", f"n={n}")

    def test_a_grid_is_coarsened_along_its_second_axis(self):
        body = "int i = (blockIdx.y * gridDim.x + blockIdx.x) * 64 + threadIdx.x; if (i < n) y[i] = 2 * x[i];"
        self.kernel(body, grid="function(c, s) return 3, gs.ceil_div(s.n, 192) end")
        self.runs("coarsen=4y")
        self.runs("sizes,coarsen=4y")

    def test_a_template_in_a_namespace_in_a_guarded_header(self):
        self.kernel(kernel='"ops::twice<float, 2>"')
        self.write("twice.cu", '#include "lib/all.cuh"\n#include "lib/twice.cuh"\n')
        self.write("lib/all.cuh", '#include "twice.cuh"\n')
        self.write("lib/index.cuh", "#pragma once\n#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n")
        self.write(
            "lib/twice.cuh",
            '#pragma once\n#include "index.cuh"\nnamespace ops {\ntemplate <class T, int K>\n'
            "__global__ void twice(T y[], const T *const x, const int n) { "
            "if (INDEX < n) y[INDEX] = K * x[INDEX]; }}\n",
        )
        before = self.read("lib/twice.cuh")
        self.applies_all()
        self.assertEqual(self.read("lib/twice.cuh"), before)

    def test_a_prototype_its_own_bounds_and_a_changed_parameter(self):
        self.kernel()
        self.write(
            "twice.cu",
            f'extern "C" __global__ void twice{PARAMETERS};\n'
            f'extern "C" __global__ void __launch_bounds__(128) twice{PARAMETERS} {{\n'
            "int i = blockIdx.x * 64 + threadIdx.x; y += i, x += i, n -= i; if (n > 0) *y = 2 * *x; }\n",
        )
        self.applies_all()
        self.runs("coarsen=4")

    def test_steps_that_launch_one_kernel_twice_and_another_once(self):
        step = '{kernel = "%s", block = 64, grid = function(c, s) return gs.ceil_div(s.n, 64) end, args = %s}'
        scratch = ', gs.scratch("t", "f32", s.n), gs.scratch("u", "f32", s.n)} end'
        steps = [("same", '{"t", "x", "n"}'), ("same", '{"u", "t", "n"}'), ("twice", '{"y", "u", "n"}')]
        self.kernel(
            head=f"__global__ void same{PARAMETERS} {{ {TWICE.replace('2 * ', '')} }}",
            kernel=None,
            block=None,
            grid=None,
            steps="{%s}" % ", ".join(step % pair for pair in steps),
            args=support.FIELDS["args"].replace("} end", scratch),
        )
        self.applies_all()
        self.runs("coarsen=2")

    def test_shared_memory_is_used_again_only_after_a_barrier(self):
        self.kernel(
            "__shared__ float tile[64]; int first = blockIdx.x * 64, t = threadIdx.x;\n"
            "tile[t] = first + t < n ? x[first + t] : 0; __syncthreads();\n"
            "if (first + 63 - t < n) y[first + 63 - t] = 2 * tile[63 - t];"
        )
        self.runs("block,coarsen=4", "--check", "races")
        self.assertEqual(list(self.tune()["left_out"]), ["restrict"])

    def test_a_mistake_in_the_list_or_the_option_is_named(self):
        self.kernel(specialize='{"restirct"}')
        self.refuses(2, "job.lua:.*no specialization 'restirct'.*restrict")
        self.kernel()
        self.refuses(2, "no specialization 'coarsen=3'.*coarsen=4", "tune", "--specialize", "coarsen=3")


class Hazards(Base):
    def leaves_out(self, kind, reason):
        """Asking for it anyway gives a kernel without it, which is still right."""
        self.assertRegex(self.tune()["left_out"][kind], reason)
        self.assertRegex(self.gridsmith("explain", "--no-counters").stdout, f"`{kind}` is left out: .*{reason}")
        self.runs()

    def test_a_helper_that_reads_the_block_index(self):
        helper = "__device__ int first() { return blockIdx.x * blockDim.x; } __device__ int at() { return first(); }"
        self.kernel("int i = at() + threadIdx.x; if (i < n) y[i] = 2 * x[i];", helper)
        self.leaves_out("coarsen", "first, outside the kernel's body, reads blockIdx")

    def test_a_return_before_a_barrier(self):
        self.kernel("int i = blockIdx.x * 64 + threadIdx.x; if (i >= n) return; __syncthreads(); y[i] = 2 * x[i];")
        self.leaves_out("coarsen", "`return`")

    def test_blocks_that_take_tickets(self):
        self.kernel(
            "__shared__ int ticket; if (threadIdx.x == 0) ticket = atomicAdd(&next, 1) % gridDim.x; __syncthreads();\n"
            "int i = ticket * 64 + threadIdx.x; if (i < n) y[i] = 2 * x[i];",
            "__device__ unsigned next;",
        )
        self.leaves_out("coarsen", "`atomicAdd`, and its blocks may wait")

    def test_a_buffer_that_may_be_replaced_in_place(self):
        self.kernel(args=support.FIELDS["args"].replace('"f32", s.n),', '"f32", s.n, {in_place = "x"}),', 1))
        self.leaves_out("restrict", "not on 'y', because `in_place`.*not on 'x'")
        self.runs(ALL, "--check", "in_place")


class Shipping(Base):
    def test_a_size_goes_to_the_narrowest_variant_that_covers_it(self):
        self.kernel(self.waste("n - 1000") + self.waste("blockDim.x - 64") + TWICE, accepts="true")
        result = self.tune(verb="build")
        best = result["best"]
        self.assertLessEqual({"block", "sizes"}, set(best["specialized"]))
        self.assertGreater(best["plain_ms"], best["time_ms"])
        self.assertLessEqual({"block", "sizes"}, set(best["gains"]))
        self.assertEqual([trial["specialized"] for trial in result["trials"]], [[]])
        self.assertNotIn("sizes", best["general"]["specialized"])
        self.assertEqual(self.program(CALLER, "twice"), "212")
        self.call("out/twice/twice", "--n", 1, "--verify")
        info = json.loads(self.call("out/twice/twice", "--info", "--json").stdout)
        self.assertEqual([variant["role"] for variant in info["variants"]], ["winner", "specialized", "specialized"])
        self.assertEqual(self.tune()["best"], best)
        self.gridsmith("check", "--measure", "--slack", 1000)

    def test_the_lock_file_builds_it_again_until_the_script_forbids_it(self):
        self.kernel(self.waste("n - 1000") + TWICE, accepts="true", specialize='{"sizes"}')
        self.assertRegex(self.gridsmith("tune").stdout, r"(?s)winner .* with sizes\n  plain .*gains .*\(sizes ")
        self.gridsmith("emit", "--lock", self.lock_path(), "--out", "again", "--cuda-source", "--adaptive", 2)
        self.assertIn("1000LL", self.read("again/twice/twice_specialized.cu"))
        self.assertNotIn("1000LL", self.read("again/twice/twice.cu"))
        self.call("again/twice/twice", "--verify")
        if support.NVCC:
            self.call(support.NVCC, "-c", "again/twice/twice_specialized.cu")
        self.kernel(self.waste("n - 1000") + TWICE, accepts="true", specialize="false")
        self.refuses(1, "`specialize` no longer allows sizes", "check")
        best = self.tune(verb="build")["best"]
        self.assertEqual((best["specialized"], best["plain_ms"]), ([], best["time_ms"]))
        self.assertEqual(self.program(CALLER, "twice"), "000")

    def test_a_locked_variant_is_checked_again_with_its_chain(self):
        body = self.waste("n - 1000") + TWICE
        self.kernel(body, specialize='{"sizes"}', checks="{data = false}")
        self.tune()
        self.kernel(body, specialize='{"sizes"}')
        result = self.tune(verb="build")
        self.assertEqual((result["rechecked"], result["best"]["specialized"]), (True, ["sizes"]))

    def test_compiled_in_sizes_do_not_excuse_a_configuration_that_is_wrong_elsewhere(self):
        """Mode 1 is the slowest until its size is known, and has no test for a tail that is not 1000."""
        body = "".join(self.waste(zero) for zero in ("MODE == 1 ? n - 1000 : 1", "MODE == 1 ? n * 3 - 3000 : 0"))
        body += TWICE.replace("i < n", "i < (MODE == 1 && n < 99 ? n - 1 : n)")
        self.kernel(body, accepts="true", params='{gs.param("MODE", gs.range(1, 12))}', specialize='{"sizes"}')
        self.assertNotEqual(self.tune()["best"]["config"]["MODE"], 1)

    def test_a_variant_that_only_specializing_breaks_is_dropped(self):
        """It is wrong once its size is compiled in, and only for a value that the tuned data lacks."""
        broken = "if (i < n) y[i] = x[i] * (__builtin_constant_p(n) && x[i] == 9 ? 3 : 2);"
        if self.device == "cuda":
            self.skipTest("NVRTC has no __builtin_constant_p")
        self.kernel(self.waste("n - 1000") + "int i = blockIdx.x * 64 + threadIdx.x;" + broken, specialize='{"sizes"}')
        done = self.gridsmith("tune", "--json")
        self.assertEqual(json.loads(done.stdout)["results"][0]["best"]["specialized"], [])
        self.assertRegex(done.stderr, r"(?s)\[sizes\] is dropped.*--specialize sizes --check data")

    def test_only_what_the_search_tried_is_specialized(self):
        self.job(before=self.waste("n - 1000"), specialize=None, params='{gs.param("BLOCK", gs.pow2(32, 1024))}')
        result = self.tune("--max-evals", 2)
        self.assertEqual(result["measured"], 2)
        self.assertIn("sizes", result["best"]["specialized"])
        self.assertIn(result["best"]["config"], [trial["config"] for trial in result["trials"]])

    def test_a_domain_compiles_in_its_multiple_and_its_heavy_size(self):
        self.kernel(
            self.waste("n & 3") + self.waste("n - 1000") + TWICE,
            domain="{n = gs.between(900, 1100, 4)}",
            sizes="{{n = 1000, weight = 9}}",
            specialize='{"sizes"}',
        )
        best = self.tune(verb="build")["best"]
        self.assertEqual([best["specialization"], best["general"]["specialization"]], ["sizes", "sizes=range"])
        for n, variant in ((1000, 1), (904, 2)):
            self.call("out/twice/twice", "--n", n, "--verify")
            chosen = json.loads(self.call("out/twice/twice", "--n", n, "--info", "--json").stdout)
            self.assertEqual(chosen["variant"], variant)
        self.gridsmith("check")
