"""How a domain chooses its variant, and what it gains over the baseline. The costs are computed, not timed."""

import json
import math
import random
import re
import shutil
import unittest
from statistics import geometric_mean

from tests import support

TILES = [16, 32, 64, 128, 256]
COST = """function(r)
    local A, B = r.config.A, r.config.B
    return 2000 + math.max(1, math.ceil(r.size.m / A) * math.ceil(r.size.n / B) / 132) * A * B * (1 + 48 / A + 48 / B)
  end"""
CHOOSER = r"""
#include <stdio.h>
#include "twice.h"
int main(void) {
    twice_variant chosen;
    for (long m, n; scanf("%ld %ld", &m, &n) == 2;)
        puts(twice_select(m, n, &chosen) ? "refused" : chosen.config);
}
"""


def cost(m, n, A, B):
    return 2000 + max(1, math.ceil(m / A) * math.ceil(n / B) / 132) * A * B * (1 + 48 / A + 48 / B)


class Rules(support.Case):
    def tiled(self, last=8192, **fields):
        self.write("twice.cu", "__global__ void twice(float *y, const float *x) { if (!blockIdx.x) *y = 2 * *x; }\n")
        parameter = 'gs.param("%s", gs.pow2(16, 256), {macro = false})'
        tiled = {
            "sizes": None,
            "domain": "{m = gs.between(1, %d), n = gs.between(1, %d)}" % (last, last),
            "params": "{%s, %s}" % (parameter % "A", parameter % "B"),
            "block": "1",
            "grid": "function(c, s) return gs.ceil_div(s.m, c.A), gs.ceil_div(s.n, c.B) end",
            "args": '{gs.output("y", "f32", 1, {uniform = true}), gs.input("x", "f32", 1)}',
            "reference": None,
            "baseline": "{A = 64, B = 64}",
            "objective": COST,
            "checks": "{data = false, reads = false}",
        }
        self.script(**{**tiled, **fields})

    def choices(self, sizes):
        self.write("chooser.c", CHOOSER)
        self.call("cc", "chooser.c", "-Iout/twice", "out/twice/libtwice.a", "-o", "chooser")
        lines = self.call("./chooser", input=" ".join(f"{m} {n}" for m, n in sizes)).stdout.splitlines()
        return [[int(pair[2:]) for pair in line.split()] for line in lines]

    def measured(self):
        self.gridsmith("report")
        page = self.read("out/twice/report.html")
        return json.JSONDecoder().raw_decode(page[page.index('"soundings":') + len('"soundings":') :].lstrip())[0]

    def test_waves_and_remainders_are_seen_at_sizes_that_nothing_was_fitted_to(self):
        self.tiled()
        result = self.tune(verb="build")
        dice = random.Random(1)
        sizes = [[round(8192 ** dice.random()) for _ in "mn"] for _ in range(2000)]
        shares = sorted(
            min(cost(*size, A, B) for A in TILES for B in TILES) / cost(*size, *chosen)
            for size, chosen in zip(sizes, self.choices(sizes))
        )
        self.assertLessEqual(1 + len(result["reserves"]), 8)
        self.assertGreater(geometric_mean(shares), 0.98)
        self.assertGreater(shares[len(shares) // 20], 0.87)
        self.assertRegex(self.call("out/twice/twice", "--info").stdout, r"cost of variant 0 is .*ceil\(m/\d+\).*132")
        records = self.measured()
        plain = [result["best"]["config"], *(reserve["config"] for reserve in result["reserves"])]
        self.assertEqual(
            self.choices([(record["size"]["m"], record["size"]["n"]) for record in records]),
            [[plain[record["variant"]][name] for name in "AB"] for record in records],
        )

    def test_the_library_sees_a_quick_path_that_needs_both_sizes_to_be_round(self):
        ragged = "(A > 32 and r.size.m % 2 + r.size.n % 4 > 0 and 2 or 1) * math.max"
        self.tiled(objective=COST.replace("math.max", ragged))
        self.gridsmith("build")
        self.assertIn("(m % 2 + n % 4 != 0)", self.call("out/twice/twice", "--info").stdout)
        chosen = self.choices([(4000, 4000), (4001, 4000), (4000, 4002)])
        self.assertEqual([A > 32 for A, _ in chosen], [True, False, False])

    @unittest.skipUnless(shutil.which("chromium"), "there is no Chromium")
    def test_the_report_and_the_executable_show_the_same_costs(self):
        extras = "+ r.size.m * r.size.n / 50 + (r.size.n % 4 > 0 and 9 * A * B or 0) + math.max"
        self.tiled(size_names='{"n", "m"}', objective=COST.replace("+ math.max", extras))
        self.gridsmith("build")

        def without_weights(costs):
            return [re.sub(r"(^|\+ )[\d.e+,-]+", r"\1", cost) for cost in costs]

        printed = re.findall(r"cost of variant \d+ is (.*)", self.call("out/twice/twice", "--info").stdout)
        drawn = re.findall(r"> costs ([^<]*)<", self.drawn_report().replace("\u00d7", "*").replace("\u2260", "!="))
        self.assertIn("* n * m", " ".join(printed))
        self.assertEqual(without_weights(drawn), without_weights(printed))

    def test_some_measured_sizes_are_round_along_one_name_alone(self):
        self.tiled(domain="{m = gs.between(256, 8192), n = gs.between(256, 8192)}")
        self.tune()
        kinds = [tuple(record["size"][name] % 128 == 0 for name in "mn") for record in self.measured()]
        self.assertGreater(min(kinds.count((True, False)), kinds.count((False, True))), len(kinds) / 10)

    def test_the_next_cheapest_serves_a_size_that_the_cheapest_refuses(self):
        self.tiled(
            1024, accepts="function(c, s) return c.A < 64 or gs.divides(2, s.m) end", baseline="{A = 32, B = 32}"
        )
        self.gridsmith("build")
        (even, _), (odd, _) = self.choices([(1000, 1000), (1001, 1000)])
        self.assertEqual((even >= 64, odd), (True, 32))

    def test_no_measured_size_is_slower_than_a_baseline_that_follows_the_size(self):
        self.tiled(1024, variants="1", baseline="function(s) return {A = s.m > 300 and 64 or 16, B = 32} end")
        done = self.gridsmith("build")
        self.assertRegex(done.stdout, r"x the baseline's speed\n.*gains most at m=")
        sizes = [(record["size"]["m"], record["size"]["n"]) for record in self.measured()]
        for (m, n), chosen in zip(sizes, self.choices(sizes)):
            self.assertLess(cost(m, n, *chosen), 1.021 * cost(m, n, 64 if m > 300 else 16, 32), (m, n))
        result = self.tune()
        self.assertEqual(result["baseline"]["config"]["B"], 32)
        self.assertGreater(result["dispatch"]["speedup"], 0.9)

    def test_each_listed_size_has_its_own_baseline(self):
        listed = {"domain": None, "sizes": "{{m = 10, n = 10}, {m = 900, n = 10}}"}
        self.tiled(
            **listed, baseline="function(s, gpu) return {A = s.m > 100 * gpu.sm_count and 256 or 16, B = 16} end"
        )
        self.assertEqual([result["baseline"]["config"]["A"] for result in self.results()], [16, 256])
        self.tiled(**listed, baseline="function(s) return {A = s.m > 99 and 48 or 16, B = 16} end")
        self.lock_path().unlink()
        self.refuses(2, r"job.lua:\d+: the baseline at m=900 n=10 has A = 48")
