"""Shapes, strides, optional and zeroed buffers, gs.one_of and gs.python_init, from the script to each caller."""

import json
import sys
import unittest
import zipfile

from tests import support
from tests.support import TORCH_PYTHON

KERNELS = """
template <class T> __global__ void scale(T *y, const T *x, const T *bias, double gain, long pitch, int columns) {
    for (int i = threadIdx.x; i < columns; i += blockDim.x) {
        T value = x[blockIdx.x * X_PITCH + i];
        y[blockIdx.x * columns + i] = gain * value * value + BIAS;
    }
}
template <class T> __global__ void scale_backward(T *dx, T *dbias, const T *dy, const T *x, double gain, int columns) {
    for (int i = threadIdx.x, at = blockIdx.x * columns + i; i < columns; i += blockDim.x, at += blockDim.x) {
        dx[at] = 2 * gain * x[at] * dy[at];
        if (dbias) atomicAdd(dbias + i, dy[at]);
    }
}"""
RIGHT = "#define X_PITCH pitch\n#define BIAS (bias ? bias[i] : 0)\n"
REFERENCES = """
def scale(x, bias, gain): return gain * x * x + (0 if bias is None else bias)
def scale_backward(dy, x, gain): return 2 * gain * x * dy, dy.sum(0)
"""
SCRIPT = """local gs = require "gridsmith"
local function job(name, backward, args) return gs.job {
  name = name, source = "scale.cu", backward = backward, args = args, specialize = false,
  kernel = function(_, s) return name .. (s.T == "f32" and "<float>" or "<double>") end,
  domain = { T = gs.one_of("f32", "f64"), rows = gs.between(0, 6), columns = gs.between(1, 8) },
  size_names = { "T", "rows", "columns" }, block = 32, grid = function(_, s) return s.rows end,
  reference = gs.python_reference("scale.py", name), tolerance = { rel = 1e-4 },
} end
return {
  job("scale", "scale_backward", function(s) return {
    gs.output("y", s.T, {s.rows, s.columns}), gs.input("x", s.T, {s.rows, s.columns}),
    gs.input("bias", s.T, {s.columns}, nil, {optional = true}), gs.scalar("gain", "f64", 2),
    gs.derived("pitch", "i64", gs.stride("x", 1)), gs.derived("columns", "i32", s.columns),
  } end),
  job("scale_backward", nil, function(s) return {
    gs.output("dx", s.T, {s.rows, s.columns}), gs.output("dbias", s.T, {s.columns}, {optional = true, zeroed = true}),
    gs.input("dy", s.T, {s.rows, s.columns}, gs.random(0, 1)), gs.input("x", s.T, {s.rows, s.columns}),
    gs.scalar("gain", "f64", 2), gs.derived("columns", "i32", s.columns),
  } end),
}"""

CALLER = r"""
#include "job.h"
#include "memory.h"
int main(void) {
    scale_variant chosen;
    EXPECT(scale_init() == 0 && scale_select(SCALE_T_F64, 2, 3, &chosen) == 0 && chosen.grid[0] == 2);
    float *x = counting(64), *y = counting(64), *bias = counting(64);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, y, x, 7, NULL, 1) == 0 && float_at(y, 4) == 64);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, y, x, -1, bias, 1) == 0 && float_at(y, 4) == 17);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, y, x, -3, bias, 1) == SCALE_ERROR_STRIDE);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, y, x, 1LL << 62, bias, 1) == SCALE_ERROR_STRIDE);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, x + 8, x, 7, bias, 1) == SCALE_ERROR_OVERLAP);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 9, y, x, 16, bias, 1) == SCALE_ERROR_SIZE);
    EXPECT(scale_launch(NULL, SCALE_T_F32, 2, 3, y, NULL, 3, bias, 1) == SCALE_ERROR_POINTER);
    EXPECT(scale_launch(NULL, (scale_T)2, 2, 3, y, x, 3, bias, 1) == SCALE_ERROR_SIZE);
    EXPECT(scale_backward_launch(NULL, SCALE_BACKWARD_T_F32, 2, 3, y, bias, x, x, 1) == 0);
    EXPECT(float_at(bias, 1) == 5 && float_at(bias, 3) == 3);
}
"""

NUMPY = """
import numpy
wide = numpy.arange(40, dtype="float32").reshape(4, 10)
x, bias = wide[:, :3], numpy.ones(3, "float32")
repeated = numpy.lib.stride_tricks.as_strided(bias, (4, 3), (0, 4))
for view in (x, x.copy(), x[::2], x[:1], x[:0], repeated, wide.astype("float64")[:, :5]):
    y = scale(view, gain=2)
    case.assertEqual((type(y), y.dtype, y.tolist()), (numpy.ndarray, view.dtype, (2 * view * view).tolist()))
y = scale(x, bias, 1)
case.assertIs(scale(rows=4, columns=3, y=y, x=x, bias=bias, gain=3), y)
case.assertEqual(y[1, 0], 301)
dx, dbias = job.scale_backward(y, y, 1)
case.assertEqual((dx.shape, dbias.tolist()), ((4, 3), y.sum(0).tolist()))
case.assertIsNone(job.scale_backward(y, y, 1, dbias=None)[1])
for kind, pattern, call in [
    (ValueError, r"bias must have the shape \\(3,\\), but has \\(4,\\)", lambda: scale(x, wide[0, :4], 1)),
    (ValueError, r"y must have the shape \\(4, 3\\), but has \\(3, 4\\)", lambda: scale(x, gain=1, y=y.reshape(3, 4))),
    (ValueError, r"x must have 2 axes, but has the shape \\(3,\\)", lambda: scale(bias, gain=1)),
    (ValueError, r"x must have 2 axes", lambda: scale(y[None], gain=1)),
    (ValueError, r"x must be contiguous.*\\(10, 2\\).*axis 1 must be 1", lambda: scale(wide[:, ::2], gain=1)),
    (ValueError, r"x has the strides \\(-10, 1\\)", lambda: scale(x[::-1], gain=1)),
    (ValueError, r"not accepted.*\\(4, 10\\)", lambda: scale(wide, gain=1)),
    (TypeError, "bias must hold f32, not float64", lambda: scale(x, numpy.ones(3), 1)),
    (TypeError, r"T \\(of x\\) must be one of f32, f64, not i32", lambda: scale(x.astype("int32"), gain=1)),
    (TypeError, "missing the argument 'gain'", lambda: scale(x)),
    (TypeError, "x must be an array, not list", lambda: scale([1], gain=1)),
]:
    case.assertRaisesRegex(kind, pattern, call)
case.assertIn("x: input of T, (rows, columns); may be strided along axis 0", scale.__doc__)
case.assertEqual(job.describe("scale", T="f64", rows=1, columns=1), "")
case.assertFalse({"torch", "jax"} & set(sys.modules))
"""

TORCH = """
import torch
wide = torch.randn(4, 8, dtype=torch.float64, requires_grad=True)
bias = torch.randn(6, dtype=torch.float64, requires_grad=True)
def ours(wide, bias): return scale(wide[:, :-2], bias, 3).sin()
def plain(wide, bias): return (3 * wide[:, :-2] ** 2 + (0 if bias is None else bias)).sin()
def gradients(function, *leaves):
    return torch.autograd.grad(function(*leaves).sum(), [leaf for leaf in leaves if leaf is not None])
for given in (bias, None):
    torch.autograd.gradcheck(ours, (wide, given))
    torch.library.opcheck(torch.ops.job.scale, (wide[:, :-2], given, 3.0))
counter = importlib.import_module("torch._dynamo.testing").CompileCounterWithBackend("aot_eager")
compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend=counter)
for rows, columns in ((4, 8), (3, 7), (5, 6)):
    leaves = torch.randn(rows, columns, requires_grad=True), torch.randn(columns - 2, requires_grad=True)
    torch.testing.assert_close(gradients(compiled, *leaves), gradients(plain, *leaves), atol=1e-3, rtol=1e-3)
case.assertEqual(counter.frame_count, 1)
x, y = wide.detach()[:, :6], torch.empty(4, 6, dtype=torch.float64)
torch.compile(lambda: scale(x, gain=1, y=y), fullgraph=True, backend="aot_eager")()
torch.testing.assert_close(y, x * x)

case.assertRaisesRegex(RuntimeError, "bias requires a gradient, so leave the outputs", scale, x, bias, 1, y=y)
case.assertRaisesRegex(RuntimeError, "dy requires a gradient, and this kernel", job.scale_backward, wide, wide, 1)
case.assertRaisesRegex(ValueError, r"x must be contiguous.*\\(1, 8\\)", scale, x.T, gain=1)
"""

JAX = """
import jax, numpy
x, bias = jax.numpy.arange(12.0).reshape(4, 3) / 9, jax.numpy.ones(3)
def ours(x, bias): return jax.numpy.sin(scale(x, bias, 3)).sum()
def plain(x, bias): return jax.numpy.sin(3 * x * x + (0 if bias is None else bias)).sum()
def same(got, want): jax.tree.map(lambda *pair: numpy.testing.assert_allclose(*pair, atol=1e-4), got, want)
case.assertIsInstance(scale(x, gain=1), jax.Array)
for given in (bias, None):
    same(jax.jit(jax.value_and_grad(ours, (0, 1)))(x, given), jax.value_and_grad(plain, (0, 1))(x, given))
same(jax.vmap(lambda x: scale(x, gain=1))(x.reshape(2, 2, 3)), (x * x).reshape(2, 2, 3))
case.assertRaisesRegex(TypeError, "gain must be a plain number", jax.jit(scale), x, bias, 1)
case.assertRaisesRegex(ValueError, "bias must have the shape", jax.jit(ours), x, bias[:2])
case.assertRaisesRegex(ValueError, "not accepted", jax.jit(ours), jax.numpy.ones((7, 3)), bias)
case.assertNotIn("torch", sys.modules)
"""


class Base(support.Case):
    def scale(self, head=RIGHT, *changes):
        script = SCRIPT
        for old, new in zip(changes[::2], changes[1::2]):
            self.assertIn(old, script)
            script = script.replace(old, new)
        self.write("job.lua", script)
        self.write("scale.cu", head + KERNELS)
        self.write("scale.py", REFERENCES)

    def python(self, interpreter, *programs):
        zipfile.ZipFile(*self.folder.glob("out/*/*.whl")).extractall(self.folder / "site")
        start = "import importlib, sys, unittest, job\nfrom job import scale\ncase = unittest.TestCase()\n"
        for code in programs:
            self.call(interpreter, self.write("use.py", start + code), env={"PYTHONPATH": "site"})


class Calls(Base):
    def test_c_and_the_executable_take_a_type_a_stride_and_a_null_pointer(self):
        self.scale()
        jobs = json.loads(self.gridsmith("build", "--json", "--cuda-source").stdout)["jobs"]
        self.assertEqual([result["chosen"] for result in jobs[0]["results"]], [{"T": "f32"}, {"T": "f64"}])
        self.program(CALLER, "job")
        self.write("x.npy", support.npy(range(6), "<f8", "d").replace(b"(6,), } ", b"(2,3), }"))
        run = "out/job/scale --T f64 --rows 2 --columns 3 --load x=x.npy --without bias --x_stride1 5".split()
        self.call(*run, "--save", "y=y.bin", "--save", "x=again.npy")
        self.assertEqual(self.numbers("y.bin", "d"), [0, 2, 8, 18, 32, 50])
        self.assertIn(b"'shape': (2, 3)", (self.folder / "again.npy").read_bytes())
        self.assertIn("(2,3), but (3, 2) is", self.call(*run, "--rows=3", "--columns=2", status=2).stderr)
        self.assertIn("one of: f32, f64", self.call("out/job/scale", "--T=f16", status=2).stderr)
        if support.NVCC:
            self.call(support.NVCC, "-c", "out/job/scale_f32.cu")


class Frameworks(Base):
    def test_numpy_pytorch_and_jax(self):
        self.scale()
        self.gridsmith("build", "--python")
        self.python(sys.executable, NUMPY)
        if not TORCH_PYTHON.exists():
            raise unittest.SkipTest("`sh tools/torch.sh` installs PyTorch and JAX")
        self.python(TORCH_PYTHON, TORCH, JAX)

    def test_a_flat_job_with_listed_sizes_infers_them_and_allocates(self):
        """Its script branches on the size, so its counts come from a table."""
        args = support.FIELDS["args"].replace('"y", "f32", s.n', '"y", "f32", s.n > 0 and s.n')
        args = args.replace("} end", ', gs.inout("z", "f32", 2 * s.n, gs.random(1, 2))} end')
        self.job(name='"scale"', args=args, sizes="{{n = 10}, {n = 20}}", reference=None, baseline="{BLOCK = 64}")
        self.write("twice.cu", support.KERNEL.replace("int n)", "int n, float *z)") % ("", "if (i < n) z[i] += 1;"))
        self.gridsmith("build", "--python", "--name", "job")
        code = "import numpy\nx, z = numpy.ones(20, 'f4'), numpy.zeros(40, 'f4')\n"
        self.python(sys.executable, code + "case.assertEqual((scale(x, z).tolist(), z.sum()), ([2] * 20, 20))")
        if TORCH_PYTHON.exists():
            self.python(
                TORCH_PYTHON,
                code + "import jax\ny, new = jax.jit(scale)(x, z)\ncase.assertEqual((y.sum(), new.sum()), (40, 20))",
            )

    def test_a_backward_job_that_does_not_fit_is_named(self):
        self.scale(RIGHT, '"f32", "f64"', '"f32"', '"scale", "scale_backward"', '"scale", gs.options.other')
        options = "build", "--python", "--set"
        self.refuses(2, "job.lua:.*: the backward job 'absent' is not in", *options, "other=absent")
        self.refuses(2, "job.lua:.*: scale must take the gradient of an output", *options, "other=scale")


class Checks(Base):
    def one(self, head, *changes):
        self.scale(head, '"f32", "f64"', '"f32"', *changes)
        return "tune", "--job", "scale"

    def test_a_kernel_that_ignores_its_stride(self):
        arguments = self.one(RIGHT.replace("PITCH pitch", "PITCH columns"))
        self.refuses(1, "`layouts` fails at .*with strides padded", *arguments)

    def test_a_kernel_that_needs_its_optional_buffer(self):
        arguments = self.one(RIGHT.replace("(bias ? bias[i] : 0)", "(bias ? bias[i] : 1)"))
        self.refuses(1, "`layouts` fails at .*without 'bias'", *arguments)

    def test_a_kernel_that_counts_on_aligned_rows_serves_only_those(self):
        self.one(RIGHT.replace("PITCH pitch", "PITCH (pitch == columns ? pitch : pitch / 4 * 4)"))
        self.gridsmith("build", "--job", "scale")
        run = "out/scale/scale", "--rows", 2, "--columns", 3, "--x_stride1"
        self.call(*run, 8)
        self.assertIn("strides are not accepted", self.call(*run, 7, status=2).stderr)

    def test_overlapping_rows_are_served_only_by_a_kernel_that_is_right_for_them(self):
        """Each wrong kernel is right for every padded stride."""
        run = "out/scale/scale", "--rows", 3, "--columns", 3, "--without", "bias", "--x_stride1"
        self.write("x.npy", support.npy([1, 2, 3, 2, 3, 4, 3, 4, 5]).replace(b"(9,), } ", b"(3,3), }"))
        right = {0: [18, 32, 50] * 3, 1: [2, 8, 18, 8, 18, 32, 18, 32, 50]}
        for pitch, served in [
            ("pitch", {0, 1}),
            ("(pitch ? pitch : columns)", {1}),
            ("(pitch && pitch < columns ? columns : pitch)", {0}),
            ("(pitch < columns ? columns : pitch)", set()),
        ]:
            self.one(RIGHT.replace("PITCH pitch", "PITCH " + pitch))
            self.gridsmith("build", "--job", "scale")
            self.call(*run, 5)
            for stride in served:
                self.call(*run, stride, "--load", "x=x.npy", "--save", "y=y.bin")
                self.assertEqual(self.numbers("y.bin"), right[stride], pitch)
            for stride in right.keys() - served:
                self.assertIn("strides are not accepted", self.call(*run, stride, status=2).stderr, pitch)

    def test_a_transposed_output_is_served_only_by_a_kernel_that_is_right_for_it(self):
        self.write(
            "twice_ref.c",
            "void twice_ref(float *y, float *x, int down, int along, int n) { for (n *= 8; n--;) y[n] = 2 * x[n]; }",
        )
        self.script(
            **{**support.modes([0]), "grid": "8", "params": '{gs.param("MODE", {gs.options.mode})}'},
            sizes="{{n = 5}}",
            args='function(s) return {gs.output("y", "f32", {8, s.n}), gs.input("x", "f32", {8, s.n}),'
            ' gs.derived("down", "i32", gs.stride("y", 1)), gs.derived("along", "i32", gs.stride("y", 2)),'
            ' gs.derived("pitch", "i32", gs.stride("x", 1))} end',
        )
        self.write(
            "twice.cu",
            "__global__ void twice(float *y, const float *x, int down, int along, int pitch) {\n"
            "int i = threadIdx.x, r = blockIdx.x; if (MODE && down < along) { along = 1; down = 5; }\n"
            "if (i < 5) y[r * down + i * along] = 2 * x[r * pitch + i]; }",
        )
        transposed = "out/twice/twice", "--verify", "--y_stride1", 1, "--y_stride2", 8
        self.gridsmith("build", "--set", "mode=0")
        self.call(*transposed)
        self.call(*transposed, "--x_stride1", 0)
        self.gridsmith("build", "--set", "mode=1")
        self.call("out/twice/twice", "--verify", "--y_stride1", 20, "--y_stride2", 3)
        self.assertIn("strides are not accepted", self.call(*transposed, status=2).stderr)

    def test_a_strided_output_keeps_its_gaps(self):
        """Mode 1 clears the element after each row, and mode 2 leaves out the last row unless it is dense."""
        self.job(
            **{**support.modes([0, 1, 2]), "grid": "8"},
            sizes="{{n = 50}}",
            args='function(s) return {gs.output("y", "f32", {8, s.n}), gs.input("x", "f32", {8, s.n}),'
            ' gs.derived("pitch", "i32", gs.stride("y", 1)), gs.derived("n", "i32", s.n)} end',
            reference='gs.c_reference("twice_ref.c", "twice_ref")',
        )
        self.write(
            "twice.cu",
            "__global__ void twice(float *y, const float *x, int pitch, int n) { int i = threadIdx.x, r = blockIdx.x;\n"
            "if (i < n && (MODE != 2 || r < 7 || pitch == n)) y[r * pitch + i] = 2 * x[r * n + i];\n"
            "if (MODE == 1 && i == n && pitch > n && r < 7) y[r * pitch + i] = 0; }",
        )
        self.write(
            "twice_ref.c",
            "void twice_ref(float *y, float *x, int pitch, int n) { for (n *= 8; n--;) y[n] = 2 * x[n]; }",
        )
        self.assertEqual(self.statuses(verb="build"), {0: "ok", 1: "wrong", 2: "wrong"})
        self.call("out/twice/twice", "--y_stride1", 53, "--verify")
        self.assertIn("strides are not", self.call("out/twice/twice", "--y_stride1", 49, status=2).stderr)

    def test_an_exact_variant_leaves_other_strides_to_the_plain_one(self):
        waste = "unsigned h = i; for (int t = 2000; t--;) h = h * h + t; if (h * (pitch - 8) == 0x9E3779B0u) __trap();"
        self.one(
            RIGHT.replace(": 0)", ": 0); " + waste),
            *(", rows = gs.between(0, 6), columns = gs.between(1, 8) }", " }, sizes = {{rows = 6, columns = 8}}"),
            *("specialize = false", 'specialize = {"sizes"}'),
        )
        self.assertEqual(self.tune("--job", "scale", verb="build")["best"]["specialized"], ["sizes"])
        for stride in (8, 9):
            self.write("x.bin", bytes(4 * 47) + b"\0\0\x80\x3f")
            options = "--load", "x=x.bin", "--without", "bias", "--save", "y=y.bin", "--x_stride1", stride
            self.call("out/scale/scale", *options)
            self.assertEqual(self.numbers("y.bin"), [0] * 47 + [2])

    def test_a_gradient_that_cancels_on_equal_inputs_is_not_refused_for_its_rounding(self):
        self.job(
            args='function(s) return {gs.output("y", "f32", s.n, {compare = gs.norm(1e-4)}),'
            ' gs.input("x", "f32", s.n, gs.random(1, 9)), gs.derived("n", "i32", s.n)} end'
        )
        self.write("twice.cu", (support.KERNEL % ("", "")).replace("2 * x[i]", "x[i] - x[0] + 1e-5f"))
        self.write("twice_ref.c", "void twice_ref(float *y, float *x, int n) { while (n--) y[n] = x[n] - x[0]; }")
        self.assertEqual(self.tune()["failures"], {})

    def test_mistakes_name_the_place(self):
        for old, new, pattern in [
            ('gs.stride("x", 1)', 'gs.stride("z", 1)', "job.lua:13: there is no buffer 'z'"),
            ('gs.stride("x", 1)', 'gs.stride("x", 0)', "job.lua:13: 'x' has axes 1 to 2"),
            ('gs.stride("x", 1)', 'gs.stride("gain", 1)', "job.lua:13: 'gain' has no strides"),
            ('gs.stride("x", 1)', 'gs.stride("x", 1) == s.columns and 1 or 2', "branches on a"),
            ('gs.stride("x", 1)', 'gs.stride("x", 1) == 0 and 1 or gs.stride("x", 1)', "branches on a"),
            ("nil, {optional = true}", "nil, {zeroed = true}", "job.lua:12: only a gs.output is zeroed"),
            ('gs.one_of("f32")', 'gs.one_of("f32", 3)', "job.lua:5: .*either names or whole numbers"),
            ("block = 32,", 'block = 32, sizes = {{T = "f8", rows = 1, columns = 1}},', "T is 'f8', which its"),
        ]:
            with self.subTest(new):
                self.refuses(2, pattern, *self.one(RIGHT, old, new))


class PythonInit(support.Case):
    def gather(self, init):
        self.job(
            **support.modes([0, 1]),
            args='function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", s.n, gs.iota()),'
            ' gs.input("order", "i32", s.n, 0), gs.derived("n", "i32", s.n)} end',
            init='gs.python_init("data.py", "init")',
            reference='gs.python_reference("data.py", "gather")',
        )
        self.write(
            "twice.cu",
            "__global__ void twice(float *y, const float *x, const int *order, int n) {\n"
            "int i = blockIdx.x * 256 + threadIdx.x; if (i < n) y[i] = x[MODE && i == 0 ? 0 : order[i]]; }",
        )
        self.write("data.py", f"import numpy\ndef gather(x, order): return x[order]\n{init}\n")

    def test_it_runs_with_several_seeds(self):
        """Mode 1 is right for the first."""
        self.gather("def init(n, seed): return {'order': numpy.roll(numpy.arange(n), seed)}")
        self.assertEqual(self.statuses(verb="build"), {0: "ok", 1: "wrong"})
        self.assertIn("gs.python_init", self.call("out/twice/twice", status=2).stderr)
        self.write("data.py", self.read("data.py").replace("seed)}", "-seed)}"))
        self.refuses(1, "data.py has changed", "check")

    def test_it_may_write_in_place_and_its_mistakes_are_shown(self):
        self.gather("def init(order, rng): order[:] = rng.permutation(len(order))")
        self.assertEqual(self.statuses(), {0: "ok", 1: "wrong"})
        self.gather("def init(n): return {'odrer': numpy.arange(n)}")
        self.refuses(1, "(?s)Python init init in data.py failed.*'odrer', which is no input")
