"""Usage: python3 -m bench.kernels [PART...]   The kernel library, from its lock files, against its rivals."""

import json
import sys

from bench.common import (
    NVCC,
    ROOT,
    bench,
    cold,
    emitted,
    gpu_name,
    gridsmith,
    lua_table,
    rival,
    run,
    run_parts,
    scratch,
    side_by_side,
    table,
)


def script(name):
    return ROOT / f"tuning/{name}.lua"


def entries(name):
    return [
        entry
        for entry in json.loads(script(name).with_suffix(".lock").read_text())["entries"]
        if entry["gpu"]["name"] == gpu_name()
    ]


def largest(name):
    if not entries(name):
        sys.exit(f"{name} is not tuned for this GPU; run `make retune`")
    return max(entries(name), key=lambda entry: entry["winner"]["time_ms"])


def sizes(entry):
    return [f"--{name}={value}" for name, value in entry["size"].items()]


def occupancy_choice(name, kernel, macros):
    """The block and the grid from cuOccupancyMaxPotentialBlockSize, for the baseline's kernel."""
    cubin = scratch() / "kernel.cubin"
    run(
        NVCC,
        "-cubin",
        "-arch=native",
        *(f"-D{key}={value}" for key, value in macros.items()),
        ROOT / f"kernels/{name}.cu",
        "-o",
        cubin,
    )
    query = "; ".join(
        [
            "from ctypes import *",
            "cuda = CDLL('libcuda.so.1')",
            "context, module, kernel, grid, block = c_void_p(), c_void_p(), c_void_p(), c_int(), c_int()",
            "cuda.cuInit(0)",
            "cuda.cuDevicePrimaryCtxRetain(byref(context), 0)",
            "cuda.cuCtxSetCurrent(context)",
            f"cuda.cuModuleLoad(byref(module), b'{cubin}')",
            f"cuda.cuModuleGetFunction(byref(kernel), module, b'{kernel}')",
            "assert not cuda.cuOccupancyMaxPotentialBlockSize(byref(grid), byref(block), kernel, None, c_size_t(0), 0)",
            "print(block.value, grid.value)",
        ]
    )
    return map(int, run("python3", "-c", query).split())  # in a process that ends, and frees the GPU


def occupancy_config(name, entry):
    if name in ("transpose", "convolution", "matmul"):
        return None  # their blocks are tied to their tiles
    baseline, sms = entry["baseline"]["config"], entry["gpu"]["sm_count"]
    roomy = {"BLOCK": 1024} if "BLOCK" in baseline else {"BLOCK_X": 1024, "BLOCK_Y": 1}
    block, grid = occupancy_choice(name, "mean_shares" if name == "mean" else name, {**baseline, **roomy})
    chosen = {
        "BLOCK": block,
        "BLOCK_X": block,
        "BLOCK_Y": 1,
        "WAVES": grid // sms,
        "GRID_X": sms,
        "GRID_Y": grid // sms,
    }
    return {key: chosen.get(key, value) for key, value in baseline.items()}


def rival_of(name, entry):
    """A name, and the milliseconds that the same work would take at that rate."""
    size = entry["size"]
    if name in ("simple", "primes"):
        return "its own full sweep", None
    if name == "convolution":
        return "fp32 peak", 2e3 * 225 * size["width"] * size["height"] / gridsmith("devices")[0]["peak_flops"]
    if name == "matmul":
        return "cuBLAS", rival("gemm", size["m"], size["n"], size["k"])
    if name == "mean":
        return "CUB", rival("reduce", size["n"] ** 2)
    return "copy", rival("copy", 1 << 26) * (1 if name == "transpose" else 1.5)


def library():
    """Those that are tuned for this GPU."""
    rows = []
    for name in ("matadd", "vecadd", "transpose", "mean", "simple", "primes", "convolution", "matmul"):
        for entry in entries(name) if name == "matmul" or not entries(name) else [largest(name)]:
            label, limit_ms = rival_of(name, entry)
            swept = (
                None if limit_ms else cold(script(name), "--strategy", "exhaustive")[0]["results"][0]["best"]["config"]
            )
            configs = [entry["baseline"]["config"], occupancy_config(name, entry), entry["winner"]["config"], swept]
            baseline, occupancy, tuned, best = side_by_side(script(name), configs, size=entry["size"])
            tuned = bench(emitted(name), *sizes(entry), "--bench")["time_ms"] if limit_ms else tuned
            rows.append(
                [
                    name,
                    " ".join(sizes(entry)).replace("--", ""),
                    baseline,
                    occupancy or "",
                    tuned,
                    label,
                    limit_ms or best,
                    (limit_ms or best) / tuned,
                ]
            )
    table(
        "Times in ms",
        ["kernel", "size", "baseline", "occupancy API", "tuned", "against", "its time", "share of its speed"],
        rows,
    )


def tensor_cores():
    """The locked winners, in finals in which the rival takes its turn."""
    rows = []
    for job in ("gemm_bf16", "gemm_e4m3"):
        own = [entry for entry in entries("gemm") if entry["job"] == job]
        search = scratch() / "locked.lua"
        winners = ", ".join(f"[{entry['size']['m']}] = {lua_table(entry['winner']['config'])}" for entry in own)
        search.write_text(f"return function(t) t:measure {{({{{winners}}})[t.size.m]}} end")
        for result in cold(script("gemm"), "--job", job, "--strategy", search)[0]["results"]:
            ours, theirs = result["best"]["time_ms"], result["rival_ms"]
            rows.append([job, result["size"]["m"], ours, 2e-9 * result["size"]["m"] ** 3 / ours, theirs, theirs / ours])
    table(
        "Against cuBLAS and cuBLASLt", ["kernel", "size", "ms", "TFLOP/s", "the rival's ms", "share of its speed"], rows
    )


def normalising():
    copy = rival("copy", 8192**2 // 2)
    size = "--rows", 8192, "--columns", 8192, "--bench"
    times = {
        f"{job}, {element}": bench(emitted("ops", job), "--T", element, *size)["time_ms"]
        for job in ("rmsnorm", "softmax")
        for element in ("f16", "bf16")
    }
    rows = [[job, ms, copy, copy / ms] for job, ms in times.items()]
    table("At 8192 x 8192, against a copy of as many bytes", ["kernel", "ms", "the copy's", "share of its speed"], rows)


def primes():
    path = scratch() / "marks"
    run(emitted("primes"), "--n", 10**7, "--save", f"is_prime={path}")
    print(f"\nThere are {path.read_bytes().count(1)} primes up to 10^7.")


def against_the_cpu():
    rows = []
    for name, values in [("matadd", (256, 1024, 4096, 8192)), ("matmul", (128, 512, 1024, 2048))]:
        for n in values:
            times = bench(
                emitted(name), *(f"--{axis}={n}" for axis in ("mnk" if name == "matmul" else "n")), "--verify"
            )
            cpu, gpu, whole = times["cpu_ms"], times["time_ms"], times["with_transfers_ms"]
            rows.append([name, n, cpu, gpu, cpu / gpu, whole, cpu / whole, cpu / (whole - gpu)])
    table(
        "One CPU core against the GPU",
        ["kernel", "n", "CPU ms", "GPU ms", "speed-up", "with transfers, ms", "speed-up", "Amdahl's bound"],
        rows,
    )


def splits():
    rows = []
    for name, widths in [("simple", (8, 16, 32, 64, 128, 256)), ("matadd", (32, 64, 128, 256))]:
        entry = largest(name)
        times = side_by_side(
            script(name),
            [{**entry["winner"]["config"], "BLOCK_X": x, "BLOCK_Y": 256 // x} for x in widths],
            size=entry["size"],
        )
        rows.append(
            [
                name,
                ", ".join(f"{x}x{256 // x}: {ms:.4g}" for x, ms in zip(widths, times)),
                f"{max(times) / min(times) - 1:.1%}",
            ]
        )
    table("256 threads in a block, split over x and y", ["kernel", "ms", "range"], rows)


run_parts([library, tensor_cores, normalising, primes, against_the_cpu, splits])
