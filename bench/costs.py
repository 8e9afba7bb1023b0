"""Usage: python3 -m bench.costs   A domain's rule on costs that are computed, so that each size's best is known."""

import concurrent.futures
import itertools
import os
from statistics import geometric_mean, mean
from types import SimpleNamespace
from typing import NamedTuple

from bench.common import choices, gridsmith, lua_table, random_sizes, scratch, table

SEEDS, SIZES = 6, 1000
TILES = [16, 32, 64, 128, 256]
PARAMETER = 'gs.param("%s", {%s}, {macro = false})'
SCRIPT = """local gs = require "gridsmith"
local max, min, up = math.max, math.min, gs.ceil_div
return gs.job {
  name = "cost", source = "cost.cu", kernel = "twice", specialize = false, checks = {data = false, reads = false},
  args = {gs.output("y", "f32", 1, {uniform = true}), gs.input("x", "f32", 1)}, block = 1,
  domain = {%s}, params = {%s}, baseline = %s, variants = %d,
  grid = function(c, s) return %s end,
  objective = function(r) local c, s = r.config, r.size; return %s end,
}
"""


class Cost(NamedTuple):
    domain: dict
    params: dict
    variants: int
    grid: str
    formula: str  # in both Lua and Python


PRODUCT = Cost(
    dict.fromkeys("kmn", (32, 4096, 1)),
    {"A": TILES[1:], "B": TILES[1:], "K": [8, 32, 128]},
    12,
    "up(s.m, c.A), up(s.n, c.B)",
    "20000 + up(up(s.m, c.A) * up(s.n, c.B), 132) * (up(s.k, c.K) * (c.K + 6) + 30)"
    " * (c.A * c.B + 40 * c.A + 40 * c.B) / 32",
)
COSTS = {
    "tiles of a matrix": Cost(
        dict.fromkeys("mn", (1, 8192, 1)),
        {"A": TILES, "B": TILES},
        8,
        "up(s.m, c.A), up(s.n, c.B)",
        "2000 + max(1, up(s.m, c.A) * up(s.n, c.B) / 132) * c.A * c.B * (1 + 48 / c.A + 48 / c.B)",
    ),
    "a matrix product in whole waves": PRODUCT,
    "the same in a persistent kernel": PRODUCT._replace(grid="132"),
    "rows, with a slow path for odd widths": Cost(
        {"m": (1, 32768, 1), "n": (128, 16384, 1)},
        {"T": [32, 64, 128, 256, 512, 1024], "V": [1, 2, 4, 8], "R": [1, 2, 4]},
        8,
        "up(s.m, c.R)",
        "2000 + s.m * s.n / 3000 + up(up(s.m, c.R), 132 * min(32, 2048 // c.T))"
        " * (300 + c.T / 2 + c.R * up(s.n, c.T * c.V) * (60 + 20 * c.V) * (1 + min(1, s.n % c.V)))",
    ),
}


def built(cost, seed):
    folder = scratch()
    domain = ", ".join(f"{name} = gs.between{span}" for name, span in cost.domain.items())
    params = ", ".join(PARAMETER % (name, ", ".join(map(str, each))) for name, each in cost.params.items())
    baseline = lua_table({name: each[len(each) // 2] for name, each in cost.params.items()})
    (folder / "cost.cu").write_text("__global__ void twice(float *y, float *x) { if (!blockIdx.x) *y = 2 * *x; }")
    (folder / "cost.lua").write_text(SCRIPT % (domain, params, baseline, cost.variants, cost.grid, cost.formula))
    result = gridsmith("build", "cost.lua", "--device", "host", "--seed", seed, cwd=folder)["results"][0]
    return folder / "out/cost", [variant["config"] for variant in [result["best"], *result["reserves"]]]


def scores(cost, seed):
    """The mean and the 5th percentile of the library's share of each size's best, and the mean of its variants'."""
    folder, members = built(cost, seed)
    sizes = random_sizes(cost.domain, SIZES, seed=1)
    space = [dict(zip(cost.params, values)) for values in itertools.product(*cost.params.values())]
    function = eval(f"lambda c, s: {cost.formula}", {"up": lambda a, b: -(-a // b)})

    def least(configs, size):
        return min(function(SimpleNamespace(**config), SimpleNamespace(**size)) for config in configs)

    chosen, _ = choices(folder, "cost", sizes)
    bests = [least(space, size) for size in sizes]
    shares = sorted(best / least([config], size) for best, size, config in zip(bests, sizes, chosen))
    perfect = geometric_mean(best / least(members, size) for best, size in zip(bests, sizes))
    return geometric_mean(shares), shares[SIZES // 20], perfect


with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    runs = {name: pool.map(scores, [cost] * SEEDS, range(SEEDS)) for name, cost in COSTS.items()}
table(
    f"Shares of each size's best at {SIZES} sizes, as means over {SEEDS} seeds",
    ["cost", "variants", "geometric mean", "5th percentile", "with a perfect choice among them"],
    [[name, COSTS[name].variants, *(f"{mean(each):.3f}" for each in zip(*runs[name]))] for name in COSTS],
)
