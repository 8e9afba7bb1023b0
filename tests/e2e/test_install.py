"""The wheel, in a fresh environment outside the checkout, with nothing on the PATH but the C and C++ compilers."""

import json
import os
import shutil
import sys

from tests import support
from tests.support import ROOT

SOURCE = """#include <vector>
__global__ void twice(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}
void launch(float *y, const float *x, int n, cudaStream_t stream) { twice<<<16, 64, 0, stream>>>(y, x, n); }
"""
ONLY_THERE = "import sys\ndef twice(x):\n    assert 'an environment' in sys.prefix\n    return 2 * x\n"


class Install(support.Case):
    starts_cold = True

    def run_there(self, *command, **options):
        settings = [f"PATH={self.folder}/an environment/bin:{self.folder}/compilers", f"HOME={self.folder}"]
        return self.call(shutil.which("env"), "-i", *settings, *command, **options).stdout

    def test_the_wheel_needs_only_a_compiler(self):
        self.call("make", "-C", ROOT, "wheel", env={"MAKEFLAGS": ""})
        (wheel,) = (ROOT / "out").glob("gridsmith_cuda-*-py3-none-manylinux*.whl")
        self.call(sys.executable, "-m", "venv", "an environment")
        self.call("an environment/bin/python", "-m", "pip", "install", f"{wheel}[cu13]")
        (self.folder / "compilers").mkdir()
        for name in "ar as c++ cc g++ gcc ld nm objcopy sh dirname readlink".split():
            os.symlink(shutil.which(name), self.folder / "compilers" / name)

        self.assertEqual(self.run_there("gridsmith", "--version").split()[1], wheel.name.split("-")[1])
        self.assertNotRegex(self.call("readelf", "-d", "an environment/bin/gridsmith").stdout, "lua|sqlite|jansson")
        shared = self.folder / "an environment/share"
        for pattern in [
            "cmake/Gridsmith/*.cmake",
            "gridsmith/lua/*.lua",
            "doc/*/notices/GPL-3",
            "doc/**/m4_*.orig.tar.?z",
        ]:
            self.assertTrue(list(shared.glob(pattern)), pattern)
        toolkit = json.loads(self.run_there("gridsmith", "toolkit", "--json"))
        for part in ("folder", "nvcc", "cupti", "sanitizer"):
            self.assertIn("an environment", toolkit[part])

        self.write("twice.cu", SOURCE)
        self.run_there("gridsmith", "init", "twice.cu")
        self.run_there("gridsmith", "check", "twice.lua", "--compile", "--arch", "sm_90")
        self.run_there("gridsmith", "build", "twice.lua", "--device", "host", "--max-evals", 2)
        self.assertIn("block", self.run_there("out/twice/twice", "--info"))

        self.write("reference.py", ONLY_THERE)
        launcher = {**dict.fromkeys(["kernel", "block", "grid", "params"]), "launcher": '"launch"'}
        self.script(**launcher, reference='gs.python_reference("reference.py", "twice")')
        self.run_there("gridsmith", "check", "job.lua", "--compile", "--arch", "sm_90")
        self.run_there("gridsmith", "build", "job.lua", "--device", "host", "--out", "other")
        self.run_there("other/twice/twice")
