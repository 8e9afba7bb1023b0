"""A wheel for the host device, under PyTorch for the CPU."""

import shutil
import unittest
import zipfile

from tests import support
from tests.support import TORCH_PYTHON

KERNEL = """
__global__ void twice(float *y, const float *x, float2 *z, const float2 *w, unsigned long long seed, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i] + (seed >> 63), z[i] = w[i];
}"""

START = """import unittest, torch, twice
case = unittest.TestCase()
x, w = torch.arange(1000.), torch.full((1000,), 1 + 2j)
def call(**changes):
    given = {**dict(n=1000, y=torch.zeros(1000), x=x, z=torch.zeros_like(w), w=w, seed=0), **changes}
    twice.twice(**given)
    return given["y"]
def f(x): return call(x=x, y=torch.zeros_like(x)) + 1
"""


@unittest.skipUnless(TORCH_PYTHON.exists(), "`sh tools/torch.sh` installs PyTorch")
class Torch(support.Case):
    def python(self, code):
        self.write("twice.cu", KERNEL)
        self.script(
            reference=None,
            baseline="{BLOCK = 64}",
            args='function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", s.n),'
            ' gs.output("z", "c64", s.n), gs.input("w", "c64", s.n), gs.scalar("seed", "u64", 1),'
            ' gs.derived("n", "i32", s.n)} end',
        )
        self.gridsmith("build", "--python")
        zipfile.ZipFile(*self.folder.glob("out/twice/*.whl")).extractall(self.folder / "site")
        shutil.copytree(self.folder / "site/twice", self.folder / "site/vendor/twice")
        self.call(TORCH_PYTHON, self.write("use.py", START + code), env={"PYTHONPATH": "site"})

    def test_autograd_sees_writes_and_no_gradient_is_dropped(self):
        self.python(
            """
def through_operator(y, x): torch.ops.twice.twice(1000, y, x, w.clone(), w, 0)
for launch in (call, through_operator, torch.compile(call, backend="aot_eager")):
    weight, saved = torch.ones(1000, requires_grad=True), x.clone()
    loss = (weight * saved).sum()
    launch(y=saved, x=x + 0)
    case.assertRaisesRegex(RuntimeError, "modified by an inplace", loss.backward)
    case.assertRaisesRegex(Exception, "x requires a gradient", launch, y=saved, x=weight)
    case.assertRaisesRegex(Exception, "y requires a gradient", launch, y=weight * 2, x=x)
with torch.no_grad():
    case.assertEqual(call(x=torch.nn.Parameter(x))[3], 6)
with torch.inference_mode():
    case.assertEqual(call()[3], 6)
with torch.autograd.forward_ad.dual_level():
    case.assertRaisesRegex(RuntimeError, "x requires a gradient", call, x=torch.autograd.forward_ad.make_dual(x, x))
"""
        )

    def test_conjugated_and_negated_views_are_refused_or_honoured(self):
        self.python(
            """
case.assertRaisesRegex(ValueError, "w is a conjugated", call, w=w.conj())
case.assertRaisesRegex(ValueError, "x is a conjugated or negated", call, x=x._neg_view())
y, z = x.clone(), w.clone()
torch.ops.twice.twice(1000, y, x._neg_view(), z, w.conj(), 0)
case.assertEqual((y[3], z[0]), (-6, 1 - 2j))
"""
        )

    def test_every_tracer_sees_the_call(self):
        self.python(
            """
from torch.fx.experimental.proxy_tensor import make_fx
class Model(torch.nn.Module):
    def forward(self, x): return f(x)
for graph in [
    make_fx(f)(x),
    make_fx(f, pre_dispatch=True)(x),
    make_fx(f, tracing_mode="fake", _allow_non_fake_inputs=True)(x),
    torch.compile(f, backend="aot_eager", fullgraph=True),
    torch.export.export(Model(), (x,)).module(),
    torch.export.export(Model(), (x,), strict=True).module(),
]:
    case.assertTrue(torch.equal(graph(x + 5), 2 * x + 11), graph)
torch.library.opcheck(torch.ops.twice.twice.default, (1000, x.clone(), x, w.clone(), w, 0))
seeded = torch.compile(lambda x: call(x=x, seed=2**63 + 5), backend="eager", fullgraph=True)
case.assertEqual((seeded(x)[3], call(seed=2**63 + 5)[3]), (7, 7))
"""
        )

    def test_two_copies_of_a_package(self):
        self.python(
            """
first = twice
import vendor.twice as twice
for twice in (first, twice):
    torch.compiler.reset()
    case.assertEqual((f(x)[3], torch.compile(f, backend="eager", fullgraph=True)(x)[3]), (7, 7))
"""
        )
