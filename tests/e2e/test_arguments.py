"""The arguments, comparisons and references of production kernels, in the tuner and the executable."""

from tests import support
from tests.support import SLOW, modes

N = 'gs.derived("n", "i32", s.n)'
X = 'gs.input("x", "f32", s.n, gs.random(1, 9))'
HEAD = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;"


def arguments(*items):
    return "function(s, c) return {%s} end" % ", ".join(items)


def compared(comparison, count="s.n"):
    return arguments(f'gs.output("y", "f32", {count}, {{{comparison}}})', X, N)


class Arguments(support.Case):
    def kernel(self, parameters, body, head=""):
        self.write("twice.cu", f"{head}\n__global__ void twice({parameters}, int n) {{ {HEAD} {body} }}")

    def only_mode_0_passes(self, failure="wrong"):
        self.assertEqual(self.statuses(verb="build"), {0: "ok", 1: failure})
        self.assertIn("verify: passed", self.call("out/twice/twice", "--verify").stdout)

    def test_eight_bit_floats_and_truth_values(self):
        self.kernel(
            "__nv_fp8_e4m3 *y, bool *big, const __nv_fp8_e5m2 *x",
            "y[i] = __nv_fp8_e4m3((2 + MODE) * float(x[i])); big[i] = float(x[i]) > 1;",
            "#include <cuda_fp8.h>",
        )
        buffers = (
            'gs.output("y", "e4m3", s.n)',
            'gs.output("big", "bool", s.n)',
            'gs.input("x", "e5m2", s.n, gs.random(0.5, 2))',
        )
        self.write(
            "twice_ref.c",
            "void twice_ref(char *y, char *big, char *x, int n) {"
            " while (n--) y[n] = 2 * x[n] - 56, big[n] = x[n] > 60; }",
        )
        self.script(**modes([0, 1]), args=arguments(*buffers, N))
        self.only_mode_0_passes()

    def test_complex_numbers(self):
        self.kernel("float2 *y, const float2 *x", "y[i] = make_float2(2 * x[i].x, (2 - 4 * MODE) * x[i].y);")
        self.write("twice_ref.c", "void twice_ref(float *y, float *x, int n) { for (n *= 2; n--;) y[n] = 2 * x[n]; }")
        self.script(**modes([0, 1]), args=arguments('gs.output("y", "c64", s.n)', X.replace("f32", "c64"), N))
        self.only_mode_0_passes()

    def test_a_struct_of_pointers_has_guards(self):
        self.kernel(
            "Views v",
            "v.y[i] = v.inner.k * v.inner.x[i]; if (MODE && i == 0) v.y[n] = 1;",
            "struct Views { float *y; struct { char k; const float *x; } inner; };",
        )
        inner = 'gs.struct("inner", {gs.derived("k", "i8", 2), gs.input("x", "f32", s.n)})'
        self.script(
            **modes([0, 1]),
            args=arguments(f'gs.struct("v", {{gs.output("y", "f32", s.n), {inner}}})', N),
        )
        self.write(
            "twice_ref.c",
            "typedef struct { float *y; struct { char k; const float *x; } inner; } Views;\n"
            "void twice_ref(Views v, int n) { while (n--) v.y[n] = v.inner.k * v.inner.x[n]; }",
        )
        self.only_mode_0_passes("overrun")

    def test_a_texture(self):
        self.job(
            **modes([0, 1]),
            args=arguments('gs.output("y", "f32", s.n)', f'gs.texture("pixels", {X})', N),
            accepts="true",
        )
        self.kernel("float *y, cudaTextureObject_t pixels", "y[i] = 2 * tex1Dfetch<float>(pixels, MODE ? 0 : i);")
        self.only_mode_0_passes()

    def test_a_step_prepares_a_layout_and_the_next_depends_on_it(self):
        self.job(
            **{**modes([1, 3]), "block": None, "grid": None},
            kernel=None,
            args=arguments('gs.output("y", "f32", s.n)', X, 'gs.scratch("wide", "f32", s.n * c.MODE)', N),
            steps='{{kernel = "spread", block = 128, grid = 8, prepare = true, args = {"wide", "x", "n"}},'
            ' {kernel = "twice", block = 256, grid = 4, dependent = true, args = {"y", "wide", "n"}}}',
        )
        self.kernel(
            "float *y, const float *wide",
            "cudaGridDependencySynchronize(); y[i] = 2 * wide[i * MODE];",
            f"__global__ void spread(float *wide, const float *x, int n) {{ {HEAD} wide[i * MODE] = x[i]; }}",
        )
        self.assertEqual(self.statuses(verb="build"), {1: "ok", 3: "ok"})
        self.assertIn("grid 4x1x1, block 256x1x1", self.call("out/twice/twice", "--verify").stdout)

    def test_a_type_that_disagrees_is_named(self):
        self.job(args=arguments('gs.output("y", "f32", s.n)', X, 'gs.derived("n", "f32", s.n)'))
        self.refuses(2, r"'n' is a value of f32.*'int'.*reinterpret")


class Comparisons(support.Case):
    def compare(self, comparison, before, count="s.n"):
        self.job(before, **modes(range(3)), args=compared(comparison, count))
        self.assertEqual(self.statuses(verb="build"), {0: "ok", 1: "wrong", 2: "wrong"})
        self.call("out/twice/twice", "--verify")

    def test_norm(self):
        self.compare(
            "compare = gs.norm(0.01)", "if (i == 5) { if (MODE < 2) y[i] = 2 * x[i] + 1 + 99 * MODE; return; }"
        )

    def test_outliers(self):
        self.compare("tolerance = {outliers = 0.0025}", "if (i < 2 + MODE % 2) { if (MODE < 2) y[i] = 0; return; }")

    def test_unordered(self):
        self.compare(
            "compare = gs.unordered()",
            "if (i < n && (MODE < 2 || i)) y[n - 1 - i] = 2 * x[MODE == 1 && i == 0 ? 1 : i]; return;",
        )

    def test_total(self):
        self.compare(
            "compare = gs.total()",
            "if (i < n && (MODE < 2 || i)) y[i] = 2 * x[i] + (i == 3 ? 500 : i == 4 && !MODE ? -500 : 0); return;",
        )

    def test_the_users_own(self):
        self.write(
            "judge.c",
            "#include <stddef.h>\nint judge(const float *got, const float *want, size_t n) {"
            " while (n--) if (!(got[n] >= want[n])) return 0; return 1; }",
        )
        self.compare('compare = gs.c_compare("judge.c", "judge")', "if (i == 9) { y[i] = MODE ? -MODE : 99; return; }")

    def test_a_python_reference_also_serves_the_check_sizes(self):
        self.write("reference.py", "def twice(x, n):\n    assert len(x) == n\n    return 2 * x\n")
        self.job(
            "if (MODE && n != 1000) return;" + SLOW % "MODE ? 0 : 500",
            **modes([0, 1]),
            reference='gs.python_reference("reference.py", "twice")',
            accepts="true",
        )
        self.assertEqual(self.statuses(), {0: "ok", 1: "wrong"})
        self.write("reference.py", "def twice(x):\n    return 1 // 0\n")
        self.refuses(1, "(?s)reference.py.*ZeroDivisionError")

    def test_a_reference_may_depend_on_a_parameter(self):
        self.job(
            "if (i < n) y[i] = (MODE == 5 ? 2 : MODE) * x[i]; return;",
            **modes([2, 3, 5]),
            reference='gs.c_reference("scaled.c", "scaled", {params = {"MODE"}})',
        )
        self.write("scaled.c", "void scaled(float *y, const float *x, int n) { while (n--) y[n] = MODE * x[n]; }")
        self.assertEqual(self.statuses(), {2: "ok", 3: "ok", 5: "wrong"})

    def test_narrow_misses_say_what_would_pass(self):
        self.job("if (MODE && i < n) { y[i] = 2.002f * x[i]; return; }", **modes(range(4)), baseline="{MODE = 1}")
        self.assertRegex(self.gridsmith("tune").stdout, r"(?s)baseline.*rel = 0\.00[12]")
