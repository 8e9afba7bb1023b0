"""Usage: python3 -m bench.capture [PART...]   What a capture costs, and what the example gains from one."""

import re
import shutil
import statistics
import subprocess
import time

from bench.common import GRIDSMITH, NVCC, ROOT, run, run_parts, scratch, table


def overhead():
    folder = scratch()
    run(NVCC, "-O2", "-arch=native", ROOT / "bench/launches.cu", "-o", "launches", cwd=folder)
    rows = []
    for label, words in [("the same scalars", []), ("a new scalar each time", ["vary"])]:
        plain, captured = (
            statistics.median(float(run(*prefix, "./launches", *words, cwd=folder)) for _ in range(3))
            for prefix in ([], [GRIDSMITH, "capture", "--force"])
        )
        rows.append([label, plain, captured, captured - plain])
    table("One launch, in us of the host's time", ["launches with", "plain", "captured", "cost"], rows)


def frames_ms(folder):
    done = subprocess.run(["./echo"], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout, float(re.search(r"([\d.]+) ms", done.stderr)[1])


def example():
    folder = scratch()
    shutil.copy(ROOT / "examples/capture/echo.cu", folder)
    build = [NVCC, "-O2", "-arch=native", "echo.cu", "-o", "echo"]
    run(*build, cwd=folder)
    printed, before = frames_ms(folder)
    start = time.perf_counter()
    run(GRIDSMITH, "capture", "--out", "run", "--", "./echo", cwd=folder)
    run(GRIDSMITH, "init", "echo.cu", "--capture", "run", cwd=folder)
    summary = run(GRIDSMITH, "build", "echo.lua", cwd=folder)
    seconds = time.perf_counter() - start
    run(*build, *summary.split("nvcc command:")[1].split(), cwd=folder)
    again, after = frames_ms(folder)
    assert again == printed
    table("The example's frames, in ms", ["as written", "tuned", "the three commands, s"], [[before, after, seconds]])


run_parts([overhead, example])
