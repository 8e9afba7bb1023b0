"""Usage: python3 -m bench.search FOLDER   Scores every strategy on a folder of recordings."""

import concurrent.futures
import os
import pathlib
import statistics
import sys
import tempfile
import time

from bench.common import gridsmith, table

SEEDS = 20
BUDGETS = ["25", "50", "100", "200"]
ROWS = [("auto", 1), ("auto", 15), ("random", 1), ("coordinate", 1), ("product", 1), ("anneal", 1), ("genetic", 1)]


def scores(path, strategy, jobs):
    result = gridsmith("replay", path, "--strategy", strategy, "--jobs", jobs, "--repeat", SEEDS, "--max-evals", 200)
    return result["comparison"][strategy]


def replay_seconds(path, evaluations):
    start = time.perf_counter()
    gridsmith("replay", path, "--max-evals", evaluations)
    return time.perf_counter() - start


def synthetic_recording(folder):
    """20,000 rows of five parameters, for the cost of proposing."""
    path = pathlib.Path(folder, "large.csv")
    with path.open("w") as out:
        out.write("a,b,c,d,e,status,time_ms\n")
        for row in range(20000):
            values = [row // 10**place % 10 for place in range(5)]
            ms = 1 + sum((value - place - 2) ** 2 for place, value in enumerate(values)) / 20 + row * 7919 % 101 / 500
            out.write(",".join(map(str, values)) + f",ok,{ms}\n")
    return path


def main():
    paths = sorted(pathlib.Path(sys.argv[1]).glob("*.csv"))
    if not paths:
        sys.exit(f"{sys.argv[1]} holds no .csv recordings")
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = {row: [pool.submit(scores, path, *row) for path in paths] for row in ROWS}
    table(
        f"Mean fraction of the optimum, over {len(paths)} spaces and {SEEDS} seeds",
        ["strategy", "outstanding", *BUDGETS],
        [
            [*row, *(f"{statistics.mean(run.result()[budget] for run in runs[row]):.3f}" for budget in BUDGETS)]
            for row in ROWS
        ],
    )
    table(
        "auto, by space",
        ["space", *BUDGETS],
        [
            [path.stem, *(f"{run.result()[budget]:.3f}" for budget in BUDGETS)]
            for path, run in zip(paths, runs["auto", 1])
        ],
    )
    with tempfile.TemporaryDirectory() as folder:
        path = synthetic_recording(folder)
        table(
            "A whole replay of 20,000 rows",
            ["evaluations", "seconds"],
            [[count, replay_seconds(path, count)] for count in (200, 1000, 5000)],
        )


main()
