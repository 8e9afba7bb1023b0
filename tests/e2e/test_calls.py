"""What a call refuses, from C and from Python, and what pip makes of a wheel."""

import re
import sys
import zipfile

from tests import support
from tests.e2e import test_gate
from tests.e2e.test_gate import N, PRELUDE, X, Y
from tests.support import TORCH_PYTHON

IN_PLACE = 'gs.output("y", "f32", s.n, {in_place = "x"})'


class FromC(test_gate.Case):
    def expect(self, body):
        self.gridsmith("build")
        start = "int main(void) { EXPECT(!twice_init()); float *x = counting(4000);"
        self.program(PRELUDE + start + body + "}", "twice")

    def test_a_written_buffer_overlaps_no_other(self):
        self.pair("2 * x[i]", "2 * x[i]")
        self.expect(
            "for (int at = 4; at < 2000; at += 996)"
            " EXPECT(twice_launch(NULL, 1000, x + at, x + 1000) == TWICE_ERROR_OVERLAP);"
            "EXPECT(float_at(x, 1001) == 1001 && !twice_launch(NULL, 1000, x, x + 1000) && float_at(x, 1) == 2002);"
        )

    def test_in_place_allows_the_very_same_memory_alone(self):
        self.pair("2 * x[i]", "2 * x[i]", args=(IN_PLACE, X, N))
        self.expect(
            "EXPECT(twice_launch(NULL, 1000, x + 4, x) == TWICE_ERROR_OVERLAP);"
            "EXPECT(!twice_launch(NULL, 1000, x, x) && float_at(x, 7) == 14);"
        )

    def test_in_place_is_checked(self):
        clears = "if (MODE && i < n) *(volatile float *)(y + i) = 0;"
        self.pair("2 * ((const volatile float *)x)[i]", "2 * x[i]", args=(IN_PLACE, X, N), before=clears)
        self.assertIn("'y' in the memory of 'x'", self.stopped_by("in_place"))
        self.pair("x[i]", "x[i]", args=(IN_PLACE.replace('"x"', '"z"'), X, N))
        self.refuses(2, "in_place of 'y' names 'z'")

    def test_a_workspace_at_any_multiple_of_256_bytes_that_overlaps_nothing(self):
        self.pair("x[i]", "x[i]")
        self.script(
            args=f'function(s) return {{{Y}, {X}, {N}, gs.texture("t", gs.scratch("pad", "f32", 64, 0))}} end'
        )
        self.write("twice.cu", self.read("twice.cu").replace("int n)", "int n, cudaTextureObject_t t)"))
        self.expect(
            "char *room = allocate(8192); size_t bytes = twice_workspace_size(1000);"
            "for (int at = 0; at < 512; at += 256) EXPECT(!twice_launch(NULL, 1000, x, x + 1000, room + at, bytes));"
            "EXPECT(twice_launch(NULL, 1000, x, x + 1000, x + 1024, bytes) == TWICE_ERROR_OVERLAP);"
        )

    def test_a_scalar_beyond_its_type(self):
        self.scaled("x[i] * float(a)", "x[i] * a", "f16", "float", 2, head="#include <cuda_fp16.h>")
        self.write("twice.cu", self.read("twice.cu").replace("float a", "__half a"))
        self.expect(
            "EXPECT(twice_launch(NULL, 1000, x, x + 1000, 7e4f) == TWICE_ERROR_VALUE);"
            "EXPECT(!twice_launch(NULL, 1000, x, x + 1000, 65504) && !twice_launch(NULL, 1000, x, x + 1000, 1e-9f));"
        )
        self.assertIn("fits f16", self.call("out/twice/twice", "--a", 7e4, status=2).stderr)
        self.write("job.lua", self.read("job.lua").replace('"f16", 2', '"f16", 7e4'))
        self.refuses(2, "does not fit f16")

    def test_self_tuning_keeps_to_one_function(self):
        reference = 'gs.c_reference("twice_ref.c", "twice_ref", {params = {"MODE"}})'
        self.pair("MODE + x[i]", "MODE + x[i]", reference=reference)
        self.gridsmith("build", "--adaptive", 2)
        self.assertNotIn("MODE=0", self.info())


SCALARS = """#include <cuda_fp16.h>
__global__ void twice(float *y, const float *x, bool flag, __half half, float real, int m, int n) {
    for (int i = threadIdx.x; i < m * n; i += 256) y[i] = x[i] + flag;
}"""

ARRAYS = """import ctypes, unittest, numpy, twice
case = unittest.TestCase()
x, y = numpy.arange(24, dtype="f").reshape(4, 6), numpy.zeros(30, "f")
good = dict(m=4, n=6, y=y, x=x, flag=numpy.True_, half=65504, real=float("inf"))
twice.twice(**good)
case.assertEqual(y[23], 24)
twice.twice(**{**good, "m": 0, "x": x[:0]})

class Newer:
    memory = (ctypes.c_uint32 * 32)(2)
    def __dlpack_device__(self): return 1, 0
    def __dlpack__(self, **options):
        new = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(("PyCapsule_New", ctypes.pythonapi))
        return new(self.memory, name, None)
name = ctypes.create_string_buffer(b"dltensor_versioned")
frozen = y.copy()
frozen.flags.writeable = False
for error, words, change in [
    (ValueError, "x has 32 elements.*slice it", dict(x=numpy.zeros((4, 8), "f"))),
    (ValueError, "overlaps", dict(y=x)),
    (ValueError, "half does not fit f16", dict(half=7e4)),
    (ValueError, "real does not fit f32", dict(real=1e39)),
    (ValueError, "real does not fit f32", dict(real=10**400)),
    (ValueError, "flag does not fit bool", dict(flag=2)),
    (TypeError, "x speaks DLPack 2", dict(x=Newer())),
    ((TypeError, ValueError), "read.?only", dict(y=frozen)),
]:
    with case.assertRaisesRegex(error, words):
        twice.twice(**{**good, **change})
"""


class Wheels(support.Case):
    def wheel(self, *options):
        self.gridsmith("build", "--python", *options)
        (path,) = self.folder.glob("out/twice/*.whl")
        return path

    def test_arrays_and_scalars_under_each_numpy(self):
        self.write("twice.cu", SCALARS)
        self.script(
            sizes="{{m = 4, n = 6}}",
            params='{gs.param("A", {1})}',
            block="256",
            grid="1",
            reference=None,
            baseline="{A = 1}",
            args='function(s) return {gs.output("y", "f32", s.m * s.n), gs.input("x", "f32", s.m * s.n),'
            ' gs.scalar("flag", "bool", true), gs.scalar("half", "f16", 1), gs.scalar("real", "f32", 1),'
            ' gs.derived("m", "i32", s.m), gs.derived("n", "i32", s.n)} end',
        )
        zipfile.ZipFile(self.wheel()).extractall(self.folder / "site")
        for python in filter(lambda path: path == sys.executable or path.exists(), [sys.executable, TORCH_PYTHON]):
            self.call(python, "-c", ARRAYS, env={"PYTHONPATH": "site"})

    def test_pip_installs_a_rebuilt_wheel_and_the_same_one_has_the_same_version(self):
        self.call(sys.executable, "-m", "venv", "fresh")
        names = []
        for block in (128, 64, 128):
            self.job(params='{gs.param("BLOCK", {%d})}' % block)
            names.append(self.wheel("--lock", f"{block}.lock").name)
            self.call("fresh/bin/pip", "install", "--no-index", f"out/twice/{names[-1]}")
            shown = self.call("fresh/bin/python", "-c", "import twice; print(twice.describe('twice', n=1000))")
            self.assertEqual(shown.stdout, f"BLOCK={block}\n")
        self.assertEqual(names[0], names[2])

    def test_the_tag_states_the_glibc_that_is_needed(self):
        self.job()
        wheel = self.wheel()
        zipfile.ZipFile(wheel).extractall(self.folder / "site")
        needed = re.findall(r"GLIBC_2\.(\d+)", self.call("objdump", "-T", "site/twice/_native.abi3.so").stdout)
        self.assertIn(f"-manylinux_2_{max(map(int, needed))}_", wheel.name)

    def test_a_name_that_python_or_pip_cannot_take(self):
        self.job()
        for name in ("lambda", "random", "twice_"):
            self.refuses(2, f"{name}.*--name", "build", "--python", "--name", name)
