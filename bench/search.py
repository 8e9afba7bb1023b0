"""Usage: python3 -m bench.search FOLDER [PRIORS]   Scores every strategy on a folder of recordings.

A recording's priors are the others, there and in the folder PRIORS, whose names start with the same word.
"""

import concurrent.futures
import csv
import os
import pathlib
import re
import statistics
import sys
import tempfile
import time

from bench.common import gridsmith, scratch, table

SEEDS = 30
BUDGETS = ["25", "50", "100", "200"]
ROWS = [("auto", 1, ""), ("auto", 16, ""), ("auto", 1, "kindred"), ("auto", 1, "reversed")]
ROWS += [(strategy, 1, "") for strategy in ("random", "coordinate", "product", "anneal", "genetic")]


def kindred(path):
    stem = re.match("[a-z]*", path.name)[0]
    return [
        other for folder in sys.argv[1:] for other in sorted(pathlib.Path(folder).glob(f"{stem}*.csv")) if other != path
    ]


def backward(path):
    rows = list(csv.DictReader(path.open()))
    with (scratch() / path.name).open("w") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows({**row, "time_ms": row["time_ms"] and 1 / float(row["time_ms"])} for row in rows)
    return [out.name]


def scores(path, strategy, jobs, priors):
    paths = {"kindred": kindred, "reversed": backward}[priors](path) if priors else []
    options = ["--jobs", jobs, "--repeat", SEEDS, "--max-evals", 200, *(f"--prior={prior}" for prior in paths)]
    return gridsmith("replay", path, "--strategy", strategy, *options)["comparison"][strategy]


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
        ["strategy", "outstanding", "priors", *BUDGETS],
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
            for path, run in zip(paths, runs[ROWS[0]])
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
