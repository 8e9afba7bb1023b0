"""Captures that are made afresh, of programs that nvcc builds."""

import json
import shutil
import signal
import sys

from tests import support
from tests.e2e import test_capture
from tests.support import GRIDSMITH, NVCC, ROOT


class Scripts(test_capture.Scripts):
    device = "cuda"

    def make_capture(self):
        self.call(NVCC, "-arch=native", "kernels.cu", "-o", "kernels")
        self.assertEqual(self.call(GRIDSMITH, "capture", "--out", "run", "./kernels").stdout, "cudaSuccess\n")


class Recording(support.Case):
    device = "cuda"

    def capture(self, *words, status=0):
        """Gives what the program printed, and the kernels by name."""
        printed = self.call(GRIDSMITH, "capture", "--force", *words, status=status).stdout
        listed = json.loads(self.call(GRIDSMITH, "capture", "--json").stdout)
        return printed, {kernel["name"]: kernel for kernel in listed["kernels"]}

    def build(self):
        self.call(NVCC, "-arch=native", ROOT / "tests/capture/habits.cu", "-ldl", "-o", "habits")

    def test_every_launch_is_counted_and_the_program_is_unchanged(self):
        self.build()
        for habit, status, printed, launches, shapes in [
            ("threads", 0, "5001 cudaSuccess", 2001, 4),
            ("calls", 0, "29 cudaSuccess", 5, 4),
            ("varied", 0, "12497501 cudaSuccess", 5001, 4096),
            ("faults", 42, "0 cudaErrorIllegalAddress", 2, 2),
            ("killed", 128 + signal.SIGKILL, "1 cudaSuccess", 1, 1),
        ]:
            output, kernels = self.capture("./habits", habit, status=status)
            add = kernels["add"]
            self.assertEqual((output.strip(), add["launches"], len(add["shapes"])), (printed, launches, shapes), habit)
            self.assertIn("snapshot", add["shapes"][0])
            self.assertEqual(bool(add["omissions"]), habit in ("varied", "faults"), habit)
        self.assertEqual(
            self.capture("sh", "-c", "./habits calls & ./habits threads; wait")[1]["add"]["launches"], 2006
        )

    def test_limits_say_what_they_left_out(self):
        self.build()
        printed, kernels = self.capture("--limit", "0.0005", "./habits", "large")
        self.assertEqual(printed, "1 cudaSuccess\n")
        self.assertIn("raise --limit", kernels["add"]["omissions"][0])
        printed, kernels = self.capture("./habits", "awaits")
        self.assertEqual(printed, "10 cudaSuccess\n")
        self.assertIn("still busy", kernels["await"]["omissions"][0])

    def test_pytorch(self):
        program = (
            "import torch; x = torch.ones(512, 512, device='cuda'); print(sum(x.softmax(1) for _ in"
            " range(9)).sum().item())"
        )
        if (
            self.call(sys.executable, "-c", "import importlib.util as u; print(u.find_spec('torch'))").stdout
            == "None\n"
        ):
            self.skipTest("there is no PyTorch")
        printed, kernels = self.capture(sys.executable, "-c", program)
        self.assertEqual(printed, "4608.0\n")
        self.assertEqual([own["launches"] for name, own in kernels.items() if "softmax" in name.lower()], [9])

    def test_the_example_goes_the_whole_way_and_back(self):
        shutil.copy(ROOT / "examples/capture/echo.cu", self.folder)
        self.call(NVCC, "-arch=native", "echo.cu", "-o", "echo")
        before = self.call(GRIDSMITH, "capture", "--out", "run", "--", "./echo", 100000).stdout
        self.call(GRIDSMITH, "init", "echo.cu", "--capture", "run", "--kernel", "correlate")
        summary = self.call(GRIDSMITH, "build", "echo.lua").stdout
        self.assertIn("if (correlate_launch(stream, n, width, match, signal, pulse) != CORRELATE_OK)", summary)
        self.call(NVCC, "-arch=native", "echo.cu", "-o", "echo", *summary.split("nvcc command:")[1].split())
        self.assertEqual(self.call("./echo", 100000, env={"GRIDSMITH_SIZES": "sizes.csv"}).stdout, before)
        self.assertRegex(self.read("sizes.csv"), r"100000,96,0*1000\b")
        self.assertIn("the echo is at 1666,", self.call("./echo", 5000).stdout)
