"""Usage: python3 -m bench.tuning [PART...]   Gridsmith beside Kernel Tuner, on one GPU.

It needs `pip install kernel_tuner cuda-python`. Every run starts with cold caches.
"""

import json
import os
import pathlib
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
    side_by_side,
    table,
)

os.environ["CUDA_CACHE_DISABLE"] = "1"
SEEDS = 3
MATMUL_SECONDS = 10


def peer(script, source, **request):
    space = gridsmith("space", script, "--list", *request.pop("settings", []))["configs"]
    for config in space if request["job"] == "matmul" else []:
        config["block_size_x"] = config["BLOCK_M"] // config["THREAD_M"] * (config["BLOCK_N"] // config["THREAD_N"])
    path = scratch() / "request.json"
    path.write_text(json.dumps({"configs": space, "source": source.read_text(), **request}))
    return json.loads(run(sys.executable, ROOT / "bench/peer.py", path, cwd=path.parent).splitlines()[-1])


def sample_for(seconds):
    """Where the whole space would take the peer too long, it takes it in random order for so long."""
    return {"strategy": "random_sample", "options": {"fraction": 1, "time_limit": seconds}}


def sweep(name, **request):
    script = JOBS / f"{name}.lua"
    ours, seconds = cold(script, "--profile")
    theirs = peer(script, JOBS / f"{name}.cu", job=name, **request)
    result = ours["results"][0]
    winners = side_by_side(
        script, [result["best"]["config"], min(theirs["trials"], key=lambda trial: trial["time_ms"])["config"]]
    )
    rate, their_rate = result["measured"] / seconds, theirs["count"] / theirs["seconds"]
    table(
        f"{name}: against Kernel Tuner {theirs['version']}",
        ["tuner", "variants", "seconds", "a second", "its winner, ms"],
        [
            ["Gridsmith", result["measured"], seconds, rate, winners[0]],
            ["Kernel Tuner", theirs["count"], theirs["seconds"], their_rate, winners[1]],
        ],
    )
    profile = ours["profile"]
    print(
        f"ratio {rate / their_rate:.1f}; compile workers {profile['compiling_s'] / profile['searching_s']:.0%} busy in"
        f" the search; {json.dumps(profile)}"
    )


def small():
    sweep("small")


def verified():
    ours, seconds = cold(JOBS / "small.lua")
    rate = ours["results"][0]["measured"] / seconds
    trials = peer(JOBS / "small.lua", JOBS / "small.cu", job="small", verify=True, **sample_for(10))["trials"]
    their_rate = (len(trials) - 1) / (trials[-1]["at_s"] - trials[0]["at_s"])
    print(
        f"\nSmall variants a second, checked: {rate:.0f}, and Kernel Tuner {their_rate:.2f} over {len(trials)}; ratio"
        f" {rate / their_rate:.0f}"
    )


def heavy():
    sweep("heavy", **sample_for(40))


def slow():
    sweep("slow")


def leaders(trials):
    """The trials that were the best so far when they finished."""
    found = []
    for trial in sorted((trial for trial in trials if trial["time_ms"]), key=lambda trial: trial["at_s"]):
        if not found or trial["time_ms"] < found[-1]["time_ms"]:
            found.append(trial)
    return found


def matmul():
    """Kernel Tuner cannot launch with over 48 KiB of shared memory, so neither side may."""
    script = edited(ROOT / "tuning/matmul.lua", "where = {", "where = { function(c) return shared(c) <= 48 * 1024 end,")
    size = ["--set", "n=4096"]
    runs = []
    for strategy in ("auto", "random"):
        for seed in range(SEEDS):
            output, _ = cold(
                script, *size, "--strategy", strategy, "--seed", seed, "--seconds", MATMUL_SECONDS, "--profile"
            )
            runs.append((
                f"{strategy}, seed {seed}",
                output["results"][0]["trials"],
                output["profile"]["starting_s"],
                MATMUL_SECONDS,
            ))
    limit = float(os.environ.get("PEER_SECONDS", 150))
    theirs = peer(
        script,
        ROOT / "kernels/matmul.cu",
        job="matmul",
        settings=size,
        strategy="adaptive_tabu_greywolf",
        options={"time_limit": limit, "max_fevals": 10000},
    )
    for trial in theirs["trials"]:
        trial["config"].pop("block_size_x")
        trial["config"]["BY_COLUMN"] = bool(trial["config"]["BY_COLUMN"])
    runs.append(("Kernel Tuner, adaptive_tabu_greywolf", theirs["trials"], 0, theirs["seconds"]))
    # Every late leader is timed again, by one method, before anyone is said to have arrived.
    late = [leaders(trials)[-4:] for _, trials, _, _ in runs]
    for group in late:
        for trial, ms in zip(group, side_by_side(script, [trial["config"] for trial in group], *size)):
            trial["time_ms"] = ms
    best = min(trial["time_ms"] for group in late for trial in group)
    table(
        f"matmul at 4096: the best known takes {best:.4g} ms",
        ["search", "seconds", "variants", "its best, ms", "within 2% after, s"],
        [
            [
                name,
                float(seconds),
                len({json.dumps(trial["config"]) for trial in trials}),
                min(trial["time_ms"] for trial in group),
                next((start + trial["at_s"] for trial in group if trial["time_ms"] <= 1.02 * best), "never"),
            ]
            for (name, trials, start, seconds), group in zip(runs, late)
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


def scaling():
    rows = []
    for times in (1, 10):
        out = scratch()
        start = time.perf_counter()
        process = subprocess.Popen(
            [GRIDSMITH, "tune", JOBS / "small.lua", "--set", f"times={times}", "--out", out, "--lock", out / "a.lock"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        peak = 0
        while process.poll() is None:
            peak = max([
                peak,
                *(
                    int(line.split()[1])
                    for line in pathlib.Path(f"/proc/{process.pid}/status").read_text().splitlines()
                    if "VmHWM" in line
                ),
            ])
            time.sleep(0.02)
        rows.append([512 * times, time.perf_counter() - start, peak / 1000, process.returncode])
    table("Scaling", ["variants", "seconds", "the coordinator's peak MB", "exit status"], rows)


run_parts([small, verified, heavy, slow, matmul, unchanged, scaling])
