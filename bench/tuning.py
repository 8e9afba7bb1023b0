"""Usage: python3 -m bench.tuning [PART...]   Gridsmith beside Kernel Tuner, on one GPU.

It needs `pip install kernel_tuner cuda-python`. Every run starts with cold caches.
EARLIER may name another gridsmith binary, to be timed beside this one.
"""

import json
import os
import pathlib
import random
import statistics
import subprocess
import sys
import time

from bench.common import (
    GRIDSMITH,
    JOBS,
    ROOT,
    cold,
    edited,
    gridsmith,
    run,
    run_parts,
    scratch,
    search_of,
    side_by_side,
    table,
)

os.environ["CUDA_CACHE_DISABLE"] = "1"
SEEDS = 5
MATMUL_SECONDS = 12
EARLIER = os.environ.get("EARLIER")


def peer(script, source, **request):
    space = (
        request.pop("configs", None) or gridsmith("space", script, "--list", *request.pop("settings", []))["configs"]
    )
    for config in space if request["job"] == "matmul" else []:
        config["block_size_x"] = config["BLOCK_M"] // config["THREAD_M"] * (config["BLOCK_N"] // config["THREAD_N"])
    path = scratch() / "request.json"
    path.write_text(json.dumps({"configs": space, "source": source.read_text(), **request}))
    return json.loads(run(sys.executable, ROOT / "bench/peer.py", path, cwd=path.parent).splitlines()[-1])


def rate(script, *arguments, **options):
    """Variants a second over the whole command, its seconds, and its output."""
    output, seconds = cold(script, "--profile", *arguments, **options)
    return output["results"][0]["measured"] / seconds, seconds, output


def peer_rate(name, count):
    """Over a random sample of the space, where the whole would take it minutes."""
    configs = gridsmith("space", JOBS / f"{name}.lua", "--list")["configs"]
    theirs = peer(JOBS / f"{name}.lua", JOBS / f"{name}.cu", job=name, configs=random.Random(0).sample(configs, count))
    print(f"\nKernel Tuner {theirs['version']} on {name}: {theirs['count']} variants in {theirs['seconds']:.1f} s")
    return theirs["count"] / theirs["seconds"]


def bounds(output):
    """No tuner could take less than its compilations spread over the cores, the longest of them, or one launch each."""
    trials = output["results"][0]["trials"]
    compiles = [trial.get("compile_ms", 0) / 1e3 for trial in trials]
    launches = sum(trial["time_ms"] or 0 for trial in trials) / 1e3
    return sum(compiles) / len(os.sched_getaffinity(0)), max(compiles), launches


def against(their_rate, script, runs):
    """Each run is the median of so many."""
    rows = []
    for label, repeats, arguments in runs:
        for who, binary in [("", GRIDSMITH), *[(", earlier", EARLIER)] * (bool(EARLIER) and label == "all cores")]:
            # A release that cannot specialize has no such field.
            own = edited(script, "specialize = false,", "") if who else script
            all_runs = sorted((rate(own, *arguments, binary=binary) for _ in range(repeats)), key=lambda run: run[0])
            ours, seconds, output = all_runs[repeats // 2]
            profile = output["profile"]
            busy = [f"{profile[part] / profile['total_s']:.0%}" for part in ("compiling_s", "measuring_s", "finals_s")]
            measured = output["results"][0]["measured"]
            ratio = ours / their_rate if their_rate else ""
            rows.append([label + who, measured, seconds, ours, ratio, *busy, *bounds(output)])
    headings = ["run", "variants", "seconds", "a second", "times the peer", "compilers busy", "device busy", "finals"]
    table(script.stem, [*headings, "compiling / cores, s", "longest compilation, s", "one launch each, s"], rows)


def small():
    runs = [("all cores", 3, []), ("ten times as many", 1, ["--set", "times=10"]), ("--jobs 1", 1, ["--jobs", 1])]
    against(peer_rate("small", 200), JOBS / "small.lua", runs)


def cub():
    against(peer_rate("reduce", 8), JOBS / "reduce.lua", [("CUB", 1, [])])


def heavy():
    """Both tuners get the same 48 variants."""
    configs = random.Random(0).sample(gridsmith("space", JOBS / "heavy.lua", "--list")["configs"], 48)
    against(peer_rate("heavy", 48), JOBS / "heavy.lua", [("all cores", 1, ["--strategy", search_of(configs)])])


def slow():
    against(peer_rate("slow", 32), JOBS / "slow.lua", [("a kernel of 11 ms", 1, [])])


def production():
    """A whole program under nvcc, for comparing with EARLIER. PRODUCTION may name another script."""
    script = pathlib.Path(os.environ.get("PRODUCTION", JOBS / "production.lua")).resolve()
    against(None, script, [("all cores", 1, [])])


def batching():
    rows = []
    for script in (JOBS / "small.lua", ROOT / "tuning/transpose.lua"):
        results = [cold(script, "--strategy", "exhaustive", *batch)[0]["results"][0] for batch in ([], ["--batch", 1])]
        times = side_by_side(script, [result["best"]["config"] for result in results])
        rows.append([script.stem, *times, f"{times[0] / times[1] - 1:+.2%}"])
    table("The winners, side by side, in ms", ["kernel", "batched", "--batch 1", "gap"], rows)


def leaders(trials):
    """The trials that were the best so far when they finished."""
    found = []
    for trial in sorted((trial for trial in trials if trial["time_ms"]), key=lambda trial: trial["at_s"]):
        if not found or trial["time_ms"] < found[-1]["time_ms"]:
            found.append(trial)
    return found


def peer_search(script, size, seconds):
    options = {"time_limit": seconds, "max_fevals": 10000}
    source = ROOT / "kernels/matmul.cu"
    theirs = peer(script, source, job="matmul", settings=size, strategy="adaptive_tabu_greywolf", options=options)
    for trial in theirs["trials"]:
        trial["config"].pop("block_size_x")
        trial["config"]["BY_COLUMN"] = bool(trial["config"]["BY_COLUMN"])
    return "Kernel Tuner, adaptive_tabu_greywolf", theirs["trials"], {"starting_s": 0}, theirs["seconds"]


def matmul():
    """The best known includes the lock file's winner. PEER_SECONDS adds Kernel Tuner, and then keeps both sides
    to the 48 KiB of shared memory that it can launch with."""
    script, size, runs = ROOT / "tuning/matmul.lua", ["--set", "n=4096"], []
    locked = json.loads(script.with_suffix(".lock").read_text())["entries"]
    known = [entry["winner"]["config"] for entry in locked if entry["size"]["k"] == 4096]
    if "PEER_SECONDS" in os.environ:
        script = edited(script, "where = {", "where = { function(c) return shared(c) <= 48 * 1024 end,")
        runs, known = [peer_search(script, size, float(os.environ["PEER_SECONDS"]))], []
    for seed in range(SEEDS):
        output, _ = cold(script, *size, "--seed", seed, "--seconds", MATMUL_SECONDS, "--profile")
        runs.append((f"auto, seed {seed}", output["results"][0]["trials"], output["profile"], MATMUL_SECONDS))
    # Every late leader is timed again, by one method, before anyone is said to have arrived.
    late = [leaders(trials)[-3:] for _, trials, _, _ in runs]
    again = [trial for group in late for trial in group]
    times = side_by_side(script, [trial["config"] for trial in again] + known, *size)
    for trial, ms in zip(again, times):
        trial["time_ms"] = ms
    table(
        f"matmul at 4096: the best known takes {min(times):.4g} ms",
        ["search", "seconds", "variants", "its best, ms", "within 2% after, s", "proposing"],
        [
            [
                name,
                float(seconds),
                len(trials),
                min(trial["time_ms"] for trial in group),
                next((profile["starting_s"] + t["at_s"] for t in group if t["time_ms"] <= 1.02 * min(times)), "never"),
                f"{profile['proposing_s'] / profile['total_s']:.1%}" if "total_s" in profile else "",
            ]
            for (name, trials, profile, seconds), group in zip(runs, late)
        ],
    )


def unchanged():
    out = scratch()
    command = [GRIDSMITH, "build", ROOT / "tuning/matadd.lua", "--out", out, "--lock", out / "matadd.lock"]
    run(*command)
    times = []
    for _ in range(9):
        start = time.perf_counter()
        run(*command)
        times.append(time.perf_counter() - start)
    loaded = subprocess.run(command, env={**os.environ, "LD_DEBUG": "files"}, capture_output=True, text=True).stderr
    print(
        f"\nAn unchanged build takes {statistics.median(times):.3f} s, and"
        f" {'loads' if 'libcuda' in loaded else 'does not load'} the driver."
    )


def memory():
    out = scratch()
    command = [GRIDSMITH, "tune", JOBS / "small.lua", "--set", "times=10", "--out", out, "--lock", out / "a.lock"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        lines = pathlib.Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if "VmHWM" in line)])
        time.sleep(0.02)
    seconds = time.perf_counter() - start
    assert process.returncode == 0
    print(f"\n5,120 variants, in {seconds:.2f} s: the coordinator peaks at {peak * 1024 // 10**6} MB.")


run_parts([small, cub, heavy, slow, production, batching, matmul, unchanged, memory])
