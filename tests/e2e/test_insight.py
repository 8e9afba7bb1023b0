"""Priors, sparse spaces, and `explain`."""

import gzip
import itertools
import json
import math
import random
import resource

from tests import support
from tests.support import SLOW, modes

VALUES = {"TILE": [1, 2, 4, 8], "BLOCK": [32, 64, 128, 256, 512], "P": [0, 1], "Q": [0, 1], "IDLE": [1, 2, 3, 4, 5]}


def planted(TILE, BLOCK, P, Q, IDLE):
    """The variances of log time are 0.2, 0.028, and 0.04 for the pair. The best TILE is its last."""
    return math.exp(-0.4 * math.log2(TILE) + 0.1 * math.log2(BLOCK / 128) ** 2 + 0.4 * (P != Q))


def needle(a, b, c, d):
    """Rough, with a lone best."""
    return 0.5 if (a, b, c, d) == (7, 1, 6, 2) else 1 + random.Random(f"{a, b, c}").random() + d / 9


class Recorded(support.Case):
    def record(self, name, values, time_of, keep=lambda config: True, names=None):
        configs = [dict(zip(values, row)) for row in itertools.product(*values.values())]
        rows = [[*config.values(), "ok", time_of(**config)] for config in configs if keep(config)]
        lines = [[*(names or values), "status", "time_ms"], *rows]
        return self.write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))

    def ask(self, *arguments, **options):
        return json.loads(self.call(support.GRIDSMITH, *arguments, "--json", **options).stdout)


class Explain(Recorded):
    def test_planted_effects_are_found_whatever_the_sample(self):
        dice = random.Random(1)

        def as_a_search_would(config):  # IDLE goes with TILE, and slow ones are rare
            return (
                dice.random()
                < (0.9 if (config["IDLE"] > 3) == (config["TILE"] > 2) else 0.08) / planted(**config) ** 0.5
            )

        for keep in (lambda config: True, as_a_search_would):
            self.record("planted.csv", VALUES, lambda **c: planted(**c) * (1 + dice.gauss(0, 0.004)), keep)
            found = self.ask("explain", "planted.csv")
            shares = {effect["name"]: effect["share"] for effect in found["parameters"]}
            for name, variance in {"TILE": 0.2, "BLOCK": 0.028, "P": 0, "Q": 0, "IDLE": 0}.items():
                self.assertAlmostEqual(shares[name], variance / 0.268, delta=0.02, msg=name)
            self.assertEqual([pair["names"] for pair in found["interactions"]], [["P", "Q"]])
            self.assertAlmostEqual(found["interactions"][0]["share"], 0.04 / 0.268, delta=0.02)
            self.assertEqual([effect["name"] for effect in found["parameters"] if effect["droppable"]], ["IDLE"])
            self.assertEqual({e["name"]: e["edge"] for e in found["parameters"] if e["edge"]}, {"TILE": "high"})

    def test_from_the_store_and_in_the_report(self):
        self.job("if (i == 0)" + SLOW % "MODE * 100000", **modes([2, 8, 32]), baseline="{MODE = 32}")
        self.refuses(1, "tune first", "explain")
        self.tune()
        shown = self.gridsmith("explain", "--no-counters").stdout
        self.assertRegex(shown, r"(?s)winner: +MODE=2\n +baseline: MODE=32.*MODE is best at 2, the low end")
        self.gridsmith("report")
        self.assertIn("the low end of its range", self.read("out/twice/report.html"))

    def test_a_recording_as_a_spreadsheet_or_the_hub_saves_it(self):
        clean = self.record("clean.csv", VALUES, planted).read_text()
        head, body = clean.split("\n", 1)
        head = head.replace("status", "Status").replace("time_ms", "TIME_MS")
        saved = {
            "semicolons.csv": "Run of May\r\n\r\n" + f"{head}\n{body}".replace(",", ";").replace(".", ","),
            "tabs.tsv": "\ufeff" + clean.replace(",", "\t"),
            "packed.csv.gz": gzip.compress(clean.encode()),
        }
        for name, contents in saved.items():
            self.write(name, contents)
            self.assertEqual({**self.ask("explain", name), "job": "clean.csv"}, self.ask("explain", "clean.csv"))
        self.write("cut.gz", saved["packed.csv.gz"][:200])
        self.assertIn("cut short", self.call(support.GRIDSMITH, "explain", "cut.gz", status=2).stderr)


class Priors(Recorded):
    values = {name: range(8) for name in "abcd"}

    def setUp(self):
        super().setUp()
        self.record("here.csv", self.values, needle)

    def score(self, evals, *priors):
        arguments = ["--repeat", 6, "--max-evals", evals, *(f"--prior={prior}" for prior in priors)]
        return self.ask("replay", "here.csv", *arguments)["comparison"]["auto"][str(evals)]

    def test_a_good_prior_leads_to_the_best_and_its_times_are_not_reported(self):
        self.record("there.csv", self.values, lambda **config: needle(**config) / 100)
        self.assertLess(self.score(12), 0.7)
        self.assertAlmostEqual(self.score(12, "there.csv"), 1)
        result = self.ask("replay", "here.csv", "--prior", "there.csv", "--max-evals", 12)["results"][0]
        self.assertEqual((result["measured"], result["best"]["time_ms"]), (12, 0.5))

    def test_it_may_have_other_parameters_and_values(self):
        values = {"a": range(12), "b": range(8), "c": range(0, 8, 2), "more": "xy"}
        self.record("there.csv", values, lambda a, b, c, more: needle(a, b, c, 2) + (more == "x"), names=["A", *"bce"])
        self.record("here.csv", self.values, lambda a, b, c, d: needle(a, b, c, 2) + abs(d - 2) / 99)
        self.assertLess(self.score(25), 0.8)
        self.assertAlmostEqual(self.score(25, "there.csv"), 1)
        self.record("alien.csv", {"z": range(9)}, lambda z: z + 1)
        self.assertIn("left out", self.call(support.GRIDSMITH, "replay", "here.csv", "--prior", "alien.csv").stderr)
        self.assertIn(
            "absent.db", self.call(support.GRIDSMITH, "replay", "here.csv", "--prior", "absent.db", status=2).stderr
        )

    def test_lua_reaches_the_model_and_learns_whom_to_trust(self):
        self.record("same.csv", self.values, needle)
        self.record("backward.csv", self.values, lambda **config: 1 / needle(**config))
        self.record("noise.csv", self.values, lambda **config: 1 + random.Random(str(config)).random())
        self.write(
            "mine.lua",
            """return function(t)
              t:measure(t:sample(40))
              local same, backward, noise = table.unpack(t:priors())
              assert(same.trust > 0.3 and backward.trust < -0.1 and math.abs(noise.trust) < 0.1)
              assert(same.name == "same.csv" and same.score(same.favourites[1]) < -3)
              local all = t:predict(t:configs())
              table.sort(all, function(a, b) return a.gain > b.gain end)
              t:measure {all[1].config, all[2].config, all[3].config}
            end""",
        )
        priors = [f"--prior={name}.csv" for name in ("same", "backward", "noise")]
        self.assertEqual(
            self.ask("replay", "here.csv", "--strategy", "mine.lua", *priors)["results"][0]["best"]["time_ms"], 0.5
        )

    def test_the_store_serves_with_no_flag_and_with_one(self):
        self.write("show.lua", 'return function(t) error("from " .. t:priors()[1].name .. " for " .. t.size.n) end')
        self.job(**modes(range(6)))
        self.tune()
        self.job(**modes(range(6)), sizes="{{n = 900}}")
        self.refuses(2, "from n=1000 on host.* for 900", "tune", "--strategy", "show.lua")
        self.refuses(2, "from n=1000", "tune", "--strategy", "show.lua", "--out", "new", "--prior", "out/results.db")
        self.job("if (n < 0) return;", **modes(range(6)))
        self.refuses(2, "from n=1000 on host.* for 1000", "tune", "--strategy", "show.lua")


class LargeSpaces(support.Case):
    def space_of(self, lasts, *constraints):
        params = ", ".join(f'gs.param("P{i}", gs.range(1, {last}), {{macro = false}})' for i, last in enumerate(lasts))
        where = ", ".join(f"function(c) return {constraint} end" for constraint in constraints)
        self.job(params=f"{{{params}}}", where=f"{{{where}}}", block="256", grid="4")

    def test_the_few_solutions_are_found_and_never_called_all(self):
        for constraint, count in [
            ("c.P0 * c.P1 * c.P2 == 256", 42),
            ("c.P0 * c.P1 * c.P2 == 1 << 22", 15),
            ("c.P0 * c.P1 * c.P2 == 1001", 20),
            ("c.P0 + c.P1 + c.P2 == 12", 55),
        ]:
            self.space_of([1024, 1024, 64], constraint)
            result = self.tune("--max-evals", 100)
            self.assertEqual((len(result["trials"]), "some may remain" in result["stopped"]), (count, True), constraint)

    def test_memory_at_the_stated_limits(self):
        self.space_of([65535] * 63, "c.P0 <= c.P1")
        if "checked" in support.GRIDSMITH:
            self.skipTest("ASan reserves more than the limit")
        limit = [450 << 20] * 2
        result = self.tune(
            "--max-evals", 40, "--jobs", 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit)
        )
        self.assertEqual(result["measured"], 40)
