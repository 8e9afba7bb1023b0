"""Bundles, shared libraries and wheels."""

import json
import os
import shutil
import sys

from tests import support
from tests.support import FIELDS

LIST = """local gs = require "gridsmith"
local function job(name) return gs.job {%s, accepts = true} end
return {job "first", job "second"}
""" % ", ".join(f"{name} = {value}" for name, value in {**FIELDS, "name": "name"}.items())

CALLER = """#include "memory.h"
#include "ops.h"
int main(void) {
    EXPECT(!twice_init());
    float *x = counting(1000), *y = counting(1000);
    EXPECT(!twice_launch(NULL, 1000, y, x) && !first_launch(NULL, 999, x, y) && !second_launch(NULL, 9, y, x));
    EXPECT(float_at(y, 8) == 64 && !first_release() && !second_launch(NULL, 9, x, y) && float_at(x, 8) == 128);
}
"""


class Bundles(support.Case):
    def setUp(self):
        super().setUp()
        self.job()
        self.write("pair.lua", LIST)

    def bundle(self, verb, *arguments, **options):
        return self.gridsmith(verb, "pair.lua", "--name", "ops", *arguments, **options)

    def test_one_library_serves_every_job(self):
        jobs = json.loads(self.bundle("build", "--json").stdout)["jobs"]
        self.assertEqual([job["job"] for job in jobs], ["twice", "first", "second"])
        self.program(CALLER, "ops")
        self.assertEqual(self.call("strings", "out/ops/libops.a").stdout.count("null or misaligned"), 1)
        self.call("out/ops/second", "--verify")
        self.assertIn("up to date", self.bundle("build").stdout)
        self.bundle("check")
        self.bundle("report")
        self.bundle("emit", "--depfile", "ops.d")
        for name in ("job.lua", "pair.lua", "twice.cu", "twice_ref.c"):
            self.assertIn(name, self.read("ops.d"))

    def test_a_list_takes_its_scripts_name_and_one_job_can_be_chosen(self):
        self.gridsmith("tune", "--job", "second", script="pair.lua")
        self.refuses(1, "no (winner|entry) for first", "emit", script="pair.lua")
        self.refuses(2, "did you mean 'second'", "tune", "--job", "secnd", script="pair.lua")
        self.gridsmith("build", script="pair.lua")
        self.assertTrue((self.folder / "out/pair/libpair.a").exists())
        self.refuses(2, "--name", "build", "pair.lua")
        self.refuses(2, "two jobs are named 'twice'", "build", "job.lua", "--name", "ops")

    def test_a_shared_library_exports_the_api_alone(self):
        self.bundle("build", "--shared")
        symbols = self.call("nm", "-D", "--defined-only", "-j", "out/ops/libops.so").stdout.split()
        self.assertEqual({symbol.split("_")[0] for symbol in symbols}, {"twice", "first", "second"})
        self.assertIn("soname: [libops.so]", self.call("readelf", "-d", "out/ops/libops.so").stdout)
        self.write("caller.c", CALLER)
        flags = ["-Iout/ops", "-Lout/ops", "-lops"]
        if shutil.which("pkg-config"):
            flags = self.call(
                "pkg-config", "--cflags", "--libs", "ops", env={"PKG_CONFIG_PATH": "out/ops"}
            ).stdout.split()
        self.call("cc", f"-I{support.FIXTURES}", f"-DON_GPU={int(self.device == 'cuda')}", "caller.c", *flags)
        self.call("./a.out", env={"LD_LIBRARY_PATH": "out/ops:" + os.environ.get("LD_LIBRARY_PATH", "")})
        self.bundle("build")
        self.assertFalse((self.folder / "out/ops/libops.so").exists())

    def test_small_faults_of_a_build(self):
        self.gridsmith("build")
        (self.folder / "out/twice/twice").chmod(0o644)
        self.assertNotIn("up to date", self.gridsmith("build").stdout)
        self.assertEqual(json.loads(self.call("out/twice/twice", "--info", "--json").stdout)["name"], "twice")


SCALE = """struct Shape { float gain; int shift; };
__constant__ float bias[2];
extern "C" __global__ void twice(float *y, const float *x, float *room, Shape shape, signed char lambda, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = (room[i] = shape.gain * x[i]) + shape.shift + lambda + bias[1];
}
"""

USER = """import unittest
import numpy
import twice

case = unittest.TestCase()
x, y = numpy.arange(778, dtype="f"), numpy.zeros((2, 389), "f")
good = dict(n=777, y=y, x=x, shape_gain=3, shape_shift=10, lambda_=100)
twice.twice_set_bias(numpy.array([0, 1000], "f"))
twice.twice(**good)
case.assertEqual((y[1, 387], y[1, 388]), (3 * 776 + 1110, 0))
case.assertRegex(twice.describe("twice", n=5), "BLOCK=")
frozen = numpy.zeros(777, "f")
frozen.flags.writeable = False
y[:] = 0
for error, words, change in [
    (TypeError, "x must hold f32, not float64", dict(x=x.astype("d"))),
    (TypeError, "x must be an array", dict(x=list(x))),
    (TypeError, "size must be a whole number", dict(n=7.0)),
    (TypeError, "shape_gain must be a number", dict(shape_gain="3")),
    (ValueError, "lambda_ does not fit i8", dict(lambda_=200)),
    (ValueError, "x must be contiguous", dict(x=numpy.zeros(2000, "f")[::2])),
    (ValueError, "y must be contiguous", dict(y=y.T)),
    (ValueError, "x has 776 elements, but these sizes need 777", dict(x=x[:776])),
    (ValueError, "misaligned", dict(x=x[1:])),
    (ValueError, "size", dict(n=-1)),
    ((TypeError, ValueError), "y .*read.?only", dict(y=frozen)),
]:
    with case.assertRaisesRegex(error, words):
        twice.twice(**{**good, **change})
case.assertFalse(y.any())
"""


class Wheel(support.Case):
    def test_it_installs_in_a_fresh_environment_and_checks_its_arguments(self):
        self.write("twice.cu", SCALE)
        self.write("scale.py", "def scale(x, gain):\n    return gain * x + 2\n")
        self.script(
            args='function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", s.n),'
            ' gs.scratch("room", "f32", s.n), gs.constant("bias", "f32", 2, 0),'
            ' gs.struct("shape", {gs.scalar("gain", "f32", 2), gs.scalar("shift", "i32", 1)}),'
            ' gs.scalar("lambda", "i8", 1), gs.derived("n", "i32", s.n)} end',
            reference='gs.python_reference("scale.py", "scale")',
            accepts="true",
        )
        self.gridsmith("build", "--python")
        (wheel,) = (self.folder / "out/twice").glob("twice-*-cp310-abi3-*.whl")
        self.call(sys.executable, "-m", "venv", "--system-site-packages", "fresh")
        self.call("fresh/bin/pip", "install", "--no-index", wheel, env={"PATH": "/nonexistent"})
        shutil.rmtree(self.folder / "out")
        self.call("fresh/bin/python", "-c", USER, env={"PATH": "/nonexistent"})
        (stub,) = self.folder.glob("fresh/lib/*/site-packages/twice/__init__.pyi")
        self.assertIn("def twice(x: _Like, shape_gain: float,", stub.read_text())
