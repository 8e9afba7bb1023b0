"""Usage: python3 -m bench.main [PART...]   The main job on a GPU: is it steady, and is what ships as good?"""

import json
import os

from bench.common import (
    JOBS,
    NVCC,
    ROOT,
    bench,
    cold,
    edited,
    emitted,
    gridsmith,
    rival,
    run,
    run_parts,
    scratch,
    side_by_side,
    table,
)

MATADD = ROOT / "tuning/matadd.lua"


def matadd_at(n, fields=""):
    return edited(MATADD, "{ {n = 1024}, {n = 8192} },", f"{{ {{n = {n}}} }}, {fields}")


def headline():
    out = scratch()
    tuned = gridsmith("build", MATADD, "--out", out, "--lock", out / "a.lock")["results"][1]["best"]["time_ms"]
    shipped = bench(out / "matadd/matadd", "--n", 8192, "--verify")["time_ms"]
    copy = rival("copy", 8192**2)
    table(
        "matadd at n = 8192",
        ["tuner, ms", "--bench, ms", "GB/s", "copy, GB/s", "of the copy"],
        [[tuned, shipped, 12 * 8192**2 / shipped / 1e6, 8 * 8192**2 / copy / 1e6, 1.5 * copy / shipped]],
    )


def rate():
    """The median of three cold runs, each timed over the whole command."""
    runs = [cold(JOBS / "small.lua", "--set", "times=10", "--profile") for _ in range(3)]
    result, seconds = sorted(runs, key=lambda run: run[1])[1]
    measured, gate = result["results"][0]["measured"], result["profile"]["checking_s"]
    print(f"\n{measured} small variants in {seconds:.2f} s, or {measured / seconds:.0f} a second.")
    print(f"Of that, the gate takes {gate:.2f} s.")


def steadiness():
    script = matadd_at(8192)
    winners = {json.dumps(cold(script, "--seed", seed)[0]["results"][0]["best"]["config"]) for seed in range(10)}
    times = side_by_side(script, [json.loads(winner) for winner in winners])
    print(
        f"\nTen cold runs chose {len(winners)} configurations, within {max(times) / min(times) - 1:.2%} of each other."
    )


def crashes():
    none, some = (cold(JOBS / "faulty.lua", "--set", f"crashes={count}")[0]["results"][0] for count in (0, 8))
    print(f"\nA crash costs {(some['search_s'] - none['search_s']) / some['failures']['crash']:.2f} s.")


def caller(folder):
    program = scratch() / "calls"
    run(NVCC, "-O2", f"-I{folder}", ROOT / "bench/calls.cu", folder / "libmatadd.a", "-o", program)
    return program


def overhead():
    cubin = scratch() / "matadd.cubin"
    run(
        NVCC,
        "-cubin",
        "-arch=native",
        "-DBLOCK_X=256",
        "-DBLOCK_Y=1",
        "-DVEC=4",
        ROOT / "kernels/matadd.cu",
        "-o",
        cubin,
    )
    times = json.loads(run(caller(emitted("matadd").parent), "overhead", cubin))
    print(f"\nA launch takes {times['library_us']:.2f} us through the library, and {times['bare_us']:.2f} us bare.")


def tuned_small(n, large):
    """An artefact of 8 variants, tuned at n, and their times at the large size, the winner's first."""
    out = scratch()
    fields = f"specialize = false, check_sizes = {{ {{n = {large}}} }},"  # so that each of them serves both sizes
    result = gridsmith("build", matadd_at(n, fields), "--out", out, "--adaptive", 8)["results"][0]
    configs = [ranked["config"] for ranked in [result["best"], *result["runners_up"]]]
    keys = [frozenset(f"{name}={value}" for name, value in config.items()) for config in configs]
    return out, dict(zip(keys, side_by_side(matadd_at(large, "specialize = false,"), configs)))


def adapting():
    """Tuned on a small matrix, and then run on a large one where its winner is not the best."""
    n = 4096
    for small in (128, 256, 64, 384):
        out, times = tuned_small(small, n)
        if next(iter(times.values())) > 1.04 * min(times.values()):
            break
    print(f"\nTuned at n = {small}, and run at n = {n}.")
    program = caller(out / "matadd")
    first, second = (
        json.loads(run(program, "adapt", n, env={**os.environ, "GRIDSMITH_STATE": str(out)})) for _ in range(2)
    )
    table(
        "Self-tuning among 8 variants",
        ["locked winner, ms", "settled, ms", "best of the 8, ms", "launches", "a second run starts at, ms"],
        [
            [
                times[frozenset(first["first"].split())],
                times[frozenset(first["settled"].split())],
                min(times.values()),
                first["launches"],
                times[frozenset(second["first"].split())],
            ]
        ],
    )


def energy():
    script = edited(
        ROOT / "tuning/convolution.lua",
        "where = {",
        'objective = "energy", where = {function(c) return c.SHARED and c.CONSTANT and not c.READ_ONLY and c.TILE_X > 1'
        " and c.TILE_Y % 2 == 0 and c.BLOCK_Y >= 8 end,",
    )
    trials = [trial for trial in cold(script)[0]["results"][0]["trials"] if trial["status"] == "ok"]
    table(
        f"Energy, over {len(trials)} variants of the convolution",
        ["", "ms", "mJ", "configuration"],
        [
            [
                label,
                best["time_ms"],
                best["energy_mj"],
                " ".join(f"{name}={value}" for name, value in best["config"].items()),
            ]
            for label, key in [("fastest", "time_ms"), ("most frugal", "energy_mj")]
            for best in [min(trials, key=lambda trial: trial[key])]
        ],
    )


def starting():
    """A space of 10^12 points, with tight constraints."""
    parameters = "".join(f'gs.param("P{i}", gs.range(1, 10), {{macro = false}}),' for i in range(12))
    script = edited(
        JOBS / "small.lua",
        "params = {",
        f"where = function(c) return {' + '.join(f'c.P{i}' for i in range(12))} == 36 end, params = {{{parameters}",
    )
    print(
        "\nIn a space of over 10^12 points, a whole run with one evaluation takes"
        f" {cold(script, '--strategy', 'auto', '--max-evals', 1)[1]:.2f} s."
    )


run_parts([headline, rate, steadiness, crashes, overhead, adapting, energy, starting])
