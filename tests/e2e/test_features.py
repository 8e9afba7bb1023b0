"""The script API, in the tuner and in the artefact."""

from tests import support
from tests.support import SLOW, modes, npy


class Features(support.Case):
    def single(self, code, args, expected, **fields):
        """Builds a job of one thread."""
        self.write("twice.cu", code)
        self.script(
            **{
                "params": "{}",
                "sizes": None,
                "block": "1",
                "grid": "1",
                "args": args,
                "reference": f"gs.expect {{{expected}}}",
                **fields,
            }
        )
        return self.tune(verb="build")

    def saved(self, *arguments, code="f"):
        self.call("out/twice/twice", "--save", "y=y.bin", *arguments)
        return self.numbers("y.bin", code)

    def test_a_templated_kernel_in_a_namespace(self):
        self.single(
            "#include <cuda_fp16.h>\nnamespace a::b { template <class T, int N> __global__ void k(float *y, const T *x)"
            " { *y = (float)x[N]; } }",
            '{gs.output("y", "f32", 1), gs.input("x", "f16", 8, 1.5)}',
            "y = 1.5",
            kernel='"a::b::k<half, TILE>"',
            params='{gs.param("TILE", {2, 4})}',
        )
        self.assertEqual(self.saved(), [1.5])

    def test_the_source_may_depend_on_the_configuration_and_on_the_step(self):
        self.write("one.cu", "__global__ void k(float *y) { *y = 1; }")
        self.write("two.cu", "__global__ void k(float *y) { *y = 2; }")
        self.write("more.cu", "__global__ void k(float *y) { *y += 5; }")
        steps = '{{kernel = "k", block = 1, grid = 1}, {source = "more.cu", kernel = "k", block = 1, grid = 1}}'
        fields = dict(source='function(c) return c.FILE .. ".cu" end', steps=steps, kernel=None, block=None, grid=None)
        args = '{gs.output("y", "f32", 1)}'
        result = self.single("", args, "y = 7", params='{gs.param("FILE", {"one", "two"})}', **fields)
        self.assertEqual((result["best"]["config"], result["failures"]), ({"FILE": "two"}, {"wrong": 1}))
        self.assertEqual(self.saved(), [7])
        self.write("more.cu", "__global__ void k(float *y) { *y += 6; }")
        self.refuses(1, "more.cu has changed", "check")
        self.job(params='{gs.param("FILE", {"none"})}', **fields)
        self.refuses(2, r"job.lua:\d+: the source 'none.cu' was not found")

    def test_a_shape_gives_the_count_and_reaches_a_python_reference(self):
        self.write("ref.py", "def reference(x):\n    return x.T\n")
        self.single(
            "__global__ void twice(float *y, const float *x) {"
            "for (int i = 0; i < 6; i++) y[i % 3 * 2 + i / 3] = x[i]; }",
            '{gs.output("y", "f32", {3, 2}), gs.input("x", "f32", {2, 3}, gs.iota())}',
            "",
            reference='gs.python_reference("ref.py", "reference")',
        )
        self.assertEqual(self.saved(), [0, 3, 1, 4, 2, 5])
        self.job(args='{gs.output("y", "f32", {3, 0.5})}')
        self.refuses(2, "an extent in the shape of 'y' must be a whole number")

    def test_dynamic_shared_memory_above_48_kib(self):
        result = self.single(
            "__global__ void twice(float *y) { extern __shared__ float big[]; __shared__ float small[256];"
            "big[KIB * 256 - 1 - threadIdx.x] = small[threadIdx.x] = threadIdx.x; __syncthreads();"
            + SLOW % "KIB == 48 ? 2000 : 0"
            + "y[threadIdx.x] = big[KIB * 256 - 256 + threadIdx.x] + small[threadIdx.x]; }",
            '{gs.output("y", "f32", 256)}',
            "y = 255",
            params='{gs.param("KIB", {48, 100, 300})}',
            block="256",
            shared="function(c) return c.KIB * 1024 end",
        )
        self.assertEqual(
            {trial["config"]["KIB"]: trial["status"] for trial in result["trials"]},
            {48: "ok", 100: "ok", 300: "launch_error"},
        )
        self.assertEqual((result["best"]["config"], self.saved()), ({"KIB": 100}, [255] * 256))

    def test_a_constant_in_a_namespace(self):
        self.single(
            "namespace f { __constant__ float taps[3]; }\n__global__ void twice(float *y) { *y = f::taps[0] +"
            " f::taps[2] + 0 * V; }",
            '{gs.output("y", "f32", 1), gs.constant("f::taps", "f32", 3, {1, 2, 4})}',
            "y = 5",
            params='{gs.param("V", {1, 2})}',
        )
        self.write("taps.npy", npy([10, 0, 20]))
        self.assertEqual((self.saved(), self.saved("--load", "f::taps=taps.npy")), ([5], [30]))
        self.program(
            '#include "memory.h"\n#include "twice.h"\nint main(void) { EXPECT(!twice_init()); float *y = counting(4);'
            "EXPECT(!twice_launch(NULL, y) && float_at(y, 0) == 5);"
            "EXPECT(twice_set_f_taps(NULL, (float[]){1, 1, 1, 1}, 4) == TWICE_ERROR_COUNT);"
            "EXPECT(!twice_set_f_taps(NULL, (float[]){3, 0, 4}, 3) && !twice_launch(NULL, y) && float_at(y, 0) =="
            " 7); }",
            "twice",
        )

    def test_a_struct_by_value(self):
        self.write(
            "ref.c",
            "struct P { signed char a; double b; float c; };\nvoid ref(double *y, struct P p) { y[0] = p.a; y[1] = p.b;"
            " y[2] = p.c; }",
        )
        self.single(
            "struct P { signed char a; double b; float c; };\n__global__ void twice(double *y, P p) { y[0] = p.a; y[1]"
            " = p.b; y[2] = p.c; }",
            '{gs.output("y", "f64", 3), gs.struct("p", {gs.scalar("a", "i8", -3), gs.scalar("b", "f64", 1e100),'
            ' gs.scalar("c", "f32", 0.5)})}',
            "",
            reference='gs.c_reference("ref.c", "ref")',
        )
        self.assertEqual(self.saved("--p.c", 2, "--verify", code="d"), [-3, 1e100, 2])

    def test_arguments_that_do_not_match_the_kernel(self):
        for last, words in [
            (', gs.derived("n", "i64", 9)', "parameter 3 of twice takes 4 bytes, but the argument 'n' has 8"),
            ("", "takes 3 parameters, but is given 2"),
        ]:
            self.job(args='{gs.output("y", "f32", 9), gs.input("x", "f32", 9)%s}' % last, reference="gs.expect {y = 0}")
            self.refuses(2, words)

    def test_half_precision_scalars(self):
        self.single(
            "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n__global__ void twice(float *y, __half h, __nv_bfloat16 b,"
            " float f) {y[0] = __half2float(h); y[1] = __bfloat162float(b); y[2] = f; }",
            '{gs.output("y", "f32", 3), gs.scalar("h", "f16", 42), gs.scalar("b", "bf16", 42), gs.scalar("f", "f32",'
            " 0.125)}",
            "y = {42, 42, 0.125}",
        )
        self.assertEqual((self.saved(), self.saved("--h", -1.5, "--b=3", "--f", 7)), ([42, 42, 0.125], [-1.5, 3, 7]))

    def test_steps_are_judged_by_their_total(self):
        result = self.single(
            "__global__ void step(float *y, int *count) {" + SLOW % "TURNS" + "*y = atomicAdd(count, 1); }",
            '{gs.output("y", "f32", 1), gs.scratch("count", "i32", 1, 7)}',
            "y = 8",
            kernel=None,
            block=None,
            grid=None,
            params='{gs.param("FIRST", {1000, 20000}, {macro = false})}',
            steps=(
                'function(c) return {{kernel = "step", block = 1, grid = 1, defines = {TURNS = c.FIRST}},'
                '{kernel = "step", block = 1, grid = 1, defines = {TURNS = c.FIRST == 1000 and 200000 or 1000}}} end'
            ),
        )
        self.assertEqual((result["best"]["config"], self.saved("--repeat", 3)), ({"FIRST": 20000}, [8]))

    def test_init_fills_related_inputs(self):
        self.write(
            "both.c",
            "void fill(float *y, float *x, int n) { while (n--) x[n] = n % 3; }\n"
            "void ref(float *y, const float *x, int n) { while (n--) y[n] = 2 * (n % 3); }",
        )
        self.job(init='gs.c_init("both.c", "fill")', reference='gs.c_reference("both.c", "ref")')
        self.gridsmith("build")
        self.assertEqual(self.saved("--verify")[:4], [0, 2, 4, 0])

    def test_data_from_files(self):
        self.write("x.npy", npy([1, 2, 3]))
        self.write("y.npy", npy([2, 4, 6]))
        self.job(
            args='{gs.output("y", "f32", 3), gs.input("x", "f32", 3, gs.file("x.npy")), gs.derived("n", "i32", 3)}',
            reference='gs.expect {y = gs.file("y.npy")}',
        )
        self.gridsmith("build")
        self.assertEqual(self.saved(), [2, 4, 6])
        self.write("x.npy", npy([1, 2, 3, 4]))
        self.refuses(2, "the data of 'x'.*x.npy")

    def test_a_kernel_reference_and_tolerances_by_output(self):
        self.write(
            "twice.cu",
            "__global__ void twice(float *loose, float *tight) { *loose = MODE == 1 ? 1.05f : 1; *tight = MODE == 2 ?"
            " 1.05f : MODE == 3 ? NAN : 1; }",
        )
        self.write("plain.cu", "__global__ void plain(float *a, float *b) { *a = *b = 1; }")
        self.script(
            **modes(range(4)),
            args='{gs.output("loose", "f32", 1, {tolerance = {rel = 0.1}}), gs.output("tight", "f32", 1)}',
            reference='gs.kernel_reference {source = "plain.cu", kernel = "plain", block = 1, grid = 1}',
        )
        self.assertEqual(self.statuses(), {0: "ok", 1: "ok", 2: "wrong", 3: "wrong"})

    def test_tuned_flags_and_every_kind_of_value(self):
        self.job(
            head='static_assert(sizeof(T) >= 4 && F == 0.5 && ON && FLAG == 3, "");',
            block="256",
            grid="4",
            params=(
                '{gs.param("T", {"float", "long long"}), gs.param("F", {0.5}), gs.param("ON", {true}), gs.param("MODE",'
                " {3, 4}, {macro = false})}"
            ),
            flags='function(c) return {"-DFLAG=" .. c.MODE} end',
        )
        self.assertEqual(self.statuses(), {3: "ok", 4: "compile_error"})

    def test_a_baked_size_must_match_at_run_time(self):
        self.job(
            "if (n != N) return;",
            defines="function(c, s) return {N = s.n} end",
            accepts="true",
            sizes="{{n = 300}, {n = 1000}}",
        )
        self.gridsmith("build")
        self.call("out/twice/twice", "--n", 1000, "--verify")
        self.assertIn("not accepted", self.call("out/twice/twice", "--n", 999, status=2).stderr)

    def test_a_kernel_written_for_kernel_tuner(self):
        self.write(
            "twice.cu",
            "#ifndef kernel_tuner\n#define block_size_x 1\n#endif\n#ifndef block_size_y\n#define block_size_y"
            " 1\n#endif\n__global__ void twice(float *y, const float *x, int n) { int i = blockIdx.x * block_size_x *"
            " block_size_y + threadIdx.x; if (i < n) y[i] = 2 * x[i]; }",
        )
        self.script(
            params='{gs.param("block_size_x", {32, 128})}',
            block="function(c) return c.block_size_x end",
            reference=None,
            baseline="{block_size_x = 32}",
            grid="function(c, s) return gs.ceil_div(s.n, c.block_size_x) end",
        )
        shown = self.gridsmith("tune").stdout
        self.assertNotIn("failures", shown)
        self.assertIn("compared with the baseline's output", shown)

    def test_an_m4_template_leaves_c_and_values_alone(self):
        self.write(
            "k.cu.m4",
            "__device__ int len(int dnl) { return dnl; } // it's `quoted'\n[[nodiscard]] __device__ int size() { return"
            ' sizeof("gs_TEXT"); }\n__global__ void twice(float *y) { *y = len(size()) m4_for([|I|], 1, gs_N, [| +'
            " I|]); }",
        )
        self.single(
            "",
            '{gs.output("y", "f32", 1)}',
            "y = 6 + 16",
            source='"k.cu.m4"',
            params='{gs.param("N", {3}), gs.param("TEXT", {"$1 |] m4_dnl, ("})}',
        )
        self.assertIn("TEXT=$1 |] m4_dnl, (", self.call("out/twice/twice", "--info").stdout)

    def test_warps_atomics_vectors_and_maths(self):
        self.single(
            "#include <math.h>\n#include <stdint.h>\n__global__ void twice(int *y) { int lane = threadIdx.x % 32, sum ="
            " lane;for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);atomicAdd(&y[0], sum);"
            " atomicMax(&y[1], __popc(__ballot_sync(~0u, lane < 5)));atomicAdd(&y[2], __any_sync(~0u, threadIdx.x == 0)"
            " + __all_sync(~0u, lane < 31));float2 v = make_float2(3, 4); if (__syncthreads_count(lane == 0) == 2) y[3]"
            " = (int32_t)fminf(sqrtf(v.x * v.x + v.y * v.y), INFINITY); }",
            '{gs.inout("y", "i32", 4, 0)}',
            "y = {64 * 496, 5, 32, 5}",
            block="64",
        )
        self.assertEqual(self.saved(code="i"), [64 * 496, 5, 32, 5])

    def test_a_misaligned_vector_crashes(self):
        self.job("if (MODE && i == 0) *(float4 *)(y + n - 999) = *(const float4 *)x;", **modes([0, 1]))
        self.assertEqual(self.statuses(), {0: "ok", 1: "crash"})

    def test_an_objective_in_lua(self):
        self.job(
            SLOW % "MODE * 300",
            **modes(range(3)),
            objective="function(result) return result.time_ms / 1000 ^ result.config.MODE end",
        )
        self.assertEqual(self.tune()["best"]["config"], {"MODE": 2})
