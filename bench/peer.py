"""Usage: peer.py REQUEST.json   Runs Kernel Tuner on one of the benchmark's jobs, and prints JSON.

It runs in a process of its own, and its clock starts after the imports.
"""

import json
import os
import pathlib
import sys
import time
import warnings

import kernel_tuner
import numpy
from cuda.bindings import driver, nvrtc, runtime  # noqa: F401


def floats(count):
    return numpy.random.default_rng(count).random(count, dtype=numpy.float32)


def small():
    n = 1 << 24
    return n, [numpy.zeros(n, "f"), floats(n), floats(n), numpy.int32(n)], {"grid_div_x": ["block_size_x", "ITEMS"]}


def heavy():
    n = 3072
    return (
        (n, n),
        [numpy.zeros(n * n, "f"), floats((n + 14) ** 2), floats(225), numpy.int32(n)],
        {"grid_div_x": ["block_size_x", "TILE_X"], "grid_div_y": ["block_size_y", "TILE_Y"]},
    )


def reduce():
    n = 1 << 24
    home = pathlib.Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    options = ["--std=c++17", f"-I{home}/include", f"-I{home}/include/cccl"]
    return (
        n,
        [numpy.zeros(n // 128, "i"), numpy.ones(n, "i"), numpy.int32(n)],
        {"grid_div_x": ["block_size_x", "ITEMS"], "compiler_options": options},
    )


def slow():
    n = 1 << 22
    return n, [numpy.zeros(n, "f"), floats(n), numpy.int32(n)], {"grid_div_x": ["block_size_x", "ITEMS"]}


def matmul():
    n = 4096
    return (
        (n, n),
        [numpy.zeros(n * n, "f"), floats(n * n), floats(n * n), *[numpy.int32(n)] * 3],
        {
            "grid_div_x": ["BLOCK_N"],
            "grid_div_y": ["BLOCK_M"],
            "compiler_options": ["--std=c++17"],
            "smem_args": {"size": lambda c: 4 * c["BUFFERS"] * c["BLOCK_K"] * (c["BLOCK_M"] + 4 + c["BLOCK_N"])},
        },
    )


def main():
    warnings.simplefilter("ignore")
    request = json.load(open(sys.argv[1]))
    configs = request["configs"]
    names = list(configs[0])
    values = {name: sorted({int(config[name]) for config in configs}) for name in names}
    allowed = {tuple(int(config[name]) for name in names) for config in configs}
    size, arguments, options = globals()[request["job"]]()
    if len(allowed) < numpy.prod([len(choices) for choices in values.values()]):

        def is_allowed(config):
            return tuple(config[name] for name in names) in allowed

        options["restrictions"] = is_allowed
    trials = []

    def note(result):
        trials.append(
            {
                "at_s": time.perf_counter() - start,
                "time_ms": float(result["time"]),
                "config": {name: int(result[name]) for name in names},
            }
        )
        return 0

    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        request["job"],
        request["source"],
        size,
        arguments,
        values,
        lang="NVCUDA",
        quiet=True,
        metrics={"noted": note},
        strategy=request.get("strategy"),
        strategy_options=request.get("options"),
        **options,
    )
    print(
        json.dumps(
            {
                "seconds": time.perf_counter() - start,
                "count": len(results),
                "trials": trials,
                "version": kernel_tuner.__version__,
            }
        )
    )


main()
