"""The wheel of tuning/ops.lua, from its lock file, in the frameworks that are installed."""

import importlib.util
import sys

from tests import support
from tests.support import FIXTURES, ROOT


class Frameworks(support.Case):
    device = "cuda"

    def run_with(self, framework, *command):
        if not importlib.util.find_spec(framework):
            self.skipTest(f"there is no {framework}")
        self.gridsmith("emit", "--python", "--allow-rebuild", script=ROOT / "tuning/ops.lua")
        self.call(
            sys.executable, "-m", "pip", "install", "--no-index", "-t", "site", *self.folder.glob("out/ops/*.whl")
        )
        return self.call(sys.executable, *command, env={"PYTHONPATH": "site", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"})

    def test_pytorch(self):
        self.run_with("torch", FIXTURES / "frameworks.py", "pytorch", "cuda")

    def test_cupy(self):
        self.run_with("cupy", FIXTURES / "frameworks.py", "cupy")

    def test_jax(self):
        self.run_with("jax", FIXTURES / "frameworks.py", "jax")

    def test_a_transformer_block_trains_as_with_pytorchs_own_operators(self):
        self.assertIn("The losses differ by", self.run_with("torch", ROOT / "examples/transformer/train.py").stdout)
