"""Spaces, strategies, searches in Lua, and recordings."""

import itertools
import json

from tests import support

STRATEGIES = ["auto", "random", "exhaustive", "coordinate", "product", "anneal", "genetic"]
HEADER = "block_x,block_y,grid,kind,status,time_ms,compile_ms,bench_ms\n"


def bowl():
    """Its optimum is 16, 4, 7, b. Large blocks fail."""
    rows = []
    for x, y, grid, kind in itertools.product(range(8), range(5), range(1, 13), "abc"):
        ms = 1 + (x - 4) ** 2 / 9 + (y - 2) ** 2 / 5 + abs(grid - 7) / 11 + (kind != "b") / 3
        rows.append(
            f"{2**x},{2**y},{grid},{kind},"
            + ("launch_error," if x + y > 9 else f"ok,{ms:.4f}")
            + f",{100 + 50 * x},5\n"
        )
    return rows


class Search(support.Case):
    def setUp(self):
        super().setUp()
        self.write("bowl.csv", HEADER + "".join(bowl()))

    def replay(self, *arguments, path="bowl.csv", **options):
        return self.call(support.GRIDSMITH, "replay", path, "--json", *arguments, **options)

    def played(self, *arguments, **options):
        return json.loads(self.replay(*arguments, **options).stdout)["results"][0]

    def search(self, body, *arguments, **options):
        self.write("mine.lua", f"return function(t)\n{body}\nend")
        return (self.replay if options else self.played)("--strategy", "mine.lua", *arguments, **options)

    def space(self, *arguments, **options):
        return json.loads(self.gridsmith("space", "--json", *arguments, **options).stdout)

    def test_every_strategy_is_seeded_and_keeps_its_budget(self):
        for strategy, jobs in itertools.product(STRATEGIES, (1, 15)):
            with self.subTest(strategy=strategy, jobs=jobs):
                first, again, other = (
                    self.played("--strategy", strategy, "--max-evals", 20, "--jobs", jobs, "--seed", seed)["trials"]
                    for seed in (1, 1, 2)
                )
                self.assertEqual(len({json.dumps(trial["config"]) for trial in first}), 20)
                self.assertEqual((first == again, first == other), (True, strategy == "exhaustive"))

    def test_strategies_that_learn_beat_chance(self):
        scores = json.loads(
            self.replay(*(f"--strategy={name}" for name in STRATEGIES), "--repeat", 32, "--max-evals", 100).stdout
        )["comparison"]
        self.assertGreater(scores["auto"]["50"], 0.99)
        for name in ("coordinate", "anneal", "genetic"):
            self.assertGreater(scores[name]["100"], scores["random"]["100"], name)

    def test_auto_stops_by_itself_and_avoids_failures(self):
        result = self.played()
        self.assertEqual((result["best"]["time_ms"], result["measured"] < 500), (1, True))
        self.assertIn("no gain", result["stopped"])
        self.assertLess(result["failures"].get("launch_error", 0), 0.05 * result["measured"])  # by chance, 7.5%
        self.assertEqual(self.played("--max-evals", 5000)["measured"], len(bowl()))

    def test_auto_never_sees_a_row_that_it_has_not_paid_for(self):
        seen = self.played("--max-evals", 40)["trials"]
        paid = {",".join(str(trial["config"][name]) for name in HEADER.split(",")[:4]) for trial in seen}
        rows = [
            row if ",".join(row.split(",")[:4]) in paid else ",".join(row.split(",")[:4]) + ",ok,0.001,1,1\n"
            for row in bowl()
        ]
        self.write("bowl.csv", HEADER + "".join(reversed(rows)))
        self.assertEqual(self.played("--max-evals", 40)["trials"], seen)

    def test_a_budget_in_seconds_uses_the_recorded_costs(self):
        serial, parallel = (
            self.played("--seconds", 6, "--jobs", jobs, "--strategy", "random")["measured"] for jobs in (1, 8)
        )
        self.assertTrue(14 <= serial <= 32 and parallel > 5 * serial, (serial, parallel))

    def test_the_lua_api(self):
        result = self.search(
            """
            assert(t:count() == 1440 and #t:configs() == 1440 and t.params[4].values[2] == "b" and t:best() == nil)
            local batch = t:sample(5)
            for i, result in ipairs(t:measure(batch)) do assert(result.config == batch[i] and result.time_ms > 0) end
            assert(t:remaining() == 95 and #t:neighbours(batch[1]) == 7 + 4 + 11 + 2 and not t:valid {block_x = 3})
            t:run("random", 10)
            t:run("genetic", {evals = 7})
            assert(t:remaining() == 78)
            assert(t:run("auto", 50).time_ms == 1)""",
            "--max-evals",
            100,
        )
        self.assertEqual((result["measured"], result["stopped"]), (72, "the search returned"))

    def test_a_search_that_repeats_itself_ends(self):
        self.assertIn(
            "only repeats", self.search("local one = t:sample(1) while true do t:measure(one) end")["stopped"]
        )

    def test_an_error_in_a_search_has_a_traceback_and_loses_nothing(self):
        self.assertRegex(
            self.search("t:measure {{block_x = 3}}", status=2).stderr, "mine.lua:2: .*not a valid configuration"
        )
        self.job(search='function(t) t:measure(t:configs()) error "oops" end')
        self.refuses(2, r"job.lua:12: oops\nstack traceback")
        self.assertEqual(self.tune("--strategy", "exhaustive")["reused"], 2)

    def test_product_works_from_launch_shapes(self):
        self.job(
            params='{gs.param("A", {16, 32, 64}, {macro = false}), gs.param("B", {1, 2, 4}, {macro = false})}',
            block="function(c) return c.A, c.B end",
            grid="function(c, s) return gs.ceil_div(s.n, c.A) end",
        )
        self.assertEqual(
            {trial["threads"] for trial in self.tune("--strategy", "product")["trials"]}, {16, 32, 64, 128, 256}
        )

    def test_a_new_size_starts_from_the_winner_of_another(self):
        self.job(sizes="{{n = 100}, {n = 200}}", params='{gs.param("BLOCK", gs.range(32, 1024), {macro = false})}')
        first, second = self.results("--max-evals", 12)
        self.assertEqual(second["trials"][0]["config"], first["best"]["config"])

    def huge_job(self, *constraints):
        parameters = ", ".join(f'gs.param("P{i}", gs.range(1, 10), {{macro = false}})' for i in range(12))
        self.job(
            params="{%s}" % parameters,
            block="function(c) return 32 * c.P0 end",
            grid="32",
            where="{%s}" % ",\n".join(f"function(c) return {text} end" for text in constraints),
        )

    def test_a_huge_space_is_counted_exactly_where_it_can_be(self):
        self.huge_job("c.P0 * c.P1 * c.P2 == 8", "c.P3 < 10 or c.P4 == c.P5")
        self.assertEqual(self.space(), {"count": 10 * 910 * 10**6, "exact": True})

    def test_a_huge_tight_space_tunes_on_valid_points(self):
        self.huge_job(" + ".join(f"c.P{i}" for i in range(12)) + " == 36")
        trials = self.tune("--max-evals", 100)["trials"]
        self.assertEqual([sum(trial["config"].values()) for trial in trials], [36] * 100)

    def test_an_empty_space_names_the_constraint(self):
        self.huge_job("c.P0 > 5", "c.P1 > 1", "c.P0 * c.P1 < 9", "c.P2 > 1")
        self.refuses(1, "job.lua:14: .*constraint 3")
        self.assertEqual(self.space(status=1)["count"], 0)

    def test_a_recording_that_a_spreadsheet_has_saved(self):
        clean = self.played("--max-evals", 30)["trials"]
        text = HEADER + "".join(bowl())
        quoted = "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in text.splitlines())
        for saved in (
            "\ufeff" + text.replace("\n", "\r\n"),
            text.replace("\n", ",,\n\n") + ",,,\n",
            quoted,
            text.replace(",", ";"),
            text.replace(",", " , "),
            text.replace("\n16,", "\n16.0,"),
        ):
            self.write("a b.csv", saved)
            self.assertEqual(self.played("--max-evals", 30, path="a b.csv")["trials"], clean)
        for saved, words in [
            (text.encode("utf-16"), "UTF-8"),
            (text + bowl()[0], ":1442: .*twice"),
            (HEADER + "1,1,1,a,ok,1,5,2,3\n", ":2: .*decimal comma"),
            (HEADER + "1,1,1,a,fine,1\n", "'fine' is no status"),
            (HEADER + '"1,024",1,1,a,ok,1\n', ":2: .*without commas"),
            (HEADER, "no results"),
        ]:
            self.write("bad.csv", saved)
            self.assertRegex(self.replay(path="bad.csv", status=2).stderr, words)
        self.write("notes.csv", "X,status,time_ms,Remarks\n1,ok,2,checked\n")
        self.assertIn("'Remarks' comes after status", self.replay(path="notes.csv").stderr)
