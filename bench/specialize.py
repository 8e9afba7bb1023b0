"""Usage: python3 -m bench.specialize [SCRIPT...]   What specializing gains, on kernels with no tuning macros.

Each job needs a baseline. Every figure is from that job's own finals, with a cold cache.
"""

import statistics
import sys

from bench.common import JOBS, cold, gpu_name, table

KERNELS = (
    "saxpy bias_gelu split_heads embed column_sums potential row_norm row_sums transpose heat box_blur square".split()
)


def row_of(script, *arguments):
    output, seconds = cold(script, *arguments)
    result = output["results"][0]
    best = plain = result["best"]
    while "general" in plain:
        plain = plain["general"]
    by_block = result["baseline"]["time_ms"] / plain["time_ms"]
    in_all = by_block * best["plain_ms"] / best["time_ms"]
    return [output["job"], best["time_ms"], by_block, in_all, seconds, best.get("specialization", "nothing")]


def main():
    own = [(JOBS / "plain.lua", "--job", name) for name in KERNELS]
    rows = [row_of(*job) for job in [(script,) for script in sys.argv[1:]] or own]
    _, _, by_block, in_all, seconds, _ = zip(*rows)
    means = [statistics.geometric_mean(by_block), statistics.geometric_mean(in_all), statistics.median(seconds)]
    table(
        f"Speed-ups over the plain kernel with a usual block, on an {gpu_name()}",
        ["kernel", "ms", "best block", "specialized", "tuning, s", "compiled in"],
        [*rows, ["geometric means, and the median time", "", *means, ""]],
    )


if __name__ == "__main__":
    main()
