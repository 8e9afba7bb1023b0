"""Domains of sizes, and what a library answers at sizes that nobody tuned."""

import json
import re
import signal

from tests import support
from tests.support import SLOW, modes

PRELUDE = '#include "memory.h"\n#include "twice.h"\n'

# MODE 1 is best below 100, MODE 2 up to 10,000 and MODE 3 beyond. MODE 4 is second everywhere.
BANDS = """function(r)
    local best = r.size.n < 100 and 1 or r.size.n <= 10000 and 2 or 3
    return r.config.MODE == best and 1 or r.config.MODE == 4 and 1.8 or 3
  end"""


class Case(support.Case):
    def chosen(self, size):
        return re.search(r"MODE=\d", self.call("out/twice/twice", "--n", size, "--verify").stdout)[0]


class Domains(Case):
    def banded(self, before="", **fields):
        domain = {"sizes": None, "domain": "{n = gs.between(2, 300000, 2)}", "objective": BANDS}
        self.job(before, **{**modes(range(1, 5)), **domain, **fields})

    def entry(self):
        return json.loads(self.lock_path().read_text())["entries"][0]

    def test_each_band_gets_its_best(self):
        self.banded()
        self.assertRegex(self.gridsmith("build").stdout, r"at 24 other sizes it scores (1\.000|0\.9\d\d).*the worst is")
        self.assertEqual([self.chosen(n) for n in (2, 40, 300, 5000, 30000, 300000)], [f"MODE={m}" for m in "112233"])
        self.assertRegex(self.call("out/twice/twice", "--info").stdout, "MODE=1, .* serves n from 2 to 300000")
        self.program(
            PRELUDE + """int main(void) {
            twice_variant v;
            EXPECT(twice_select(300002, &v) == TWICE_ERROR_SIZE && twice_select(77, &v) == TWICE_ERROR_SIZE);
            EXPECT(!twice_select(78, &v) && v.grid[0] == 1);
        }""",
            "twice",
        )
        self.assertIn("up to date", self.gridsmith("build").stdout)
        self.assertEqual(self.tune()["measured"], 0)
        self.gridsmith("report")
        self.assertIn('"soundings"', self.read("out/twice/report.html"))
        self.banded(domain="{n = gs.between(2, 400000, 2)}")
        self.refuses(1, "stale", "check")

    def test_one_variant_is_the_best_compromise(self):
        self.banded(variants="1")
        self.tune()
        self.assertEqual((self.entry()["winner"]["config"], self.entry().get("reserves", [])), ({"MODE": 4}, []))

    def test_weights_decide_where_time_may_be_lost(self):
        clean = "n,weight\n20,1\n50000,2.5\n70000,1000\n"
        saved = "\ufeffShapes in production\r\n\r\nN;Weight\r\n20;1\r\n50000;2,5\r\n;\r\n70000;1000\r\n"
        digests = set()
        for text in (clean, saved, clean.replace(",", "\t")):
            self.write("my shapes.csv", text)
            self.banded(variants="1", sizes='gs.sizes("my shapes.csv")')
            self.tune()
            self.assertEqual(self.entry()["winner"]["config"], {"MODE": 3})
            digests.add(self.entry()["dispatch"]["inputs"])
        self.assertEqual(len(digests), 1)
        for text, words in [("n\n1,024\n", r"csv:2"), ("n\n7\n", "csv:2.*outside the domain"), ("m\n2\n", "csv")]:
            self.write("my shapes.csv", text)
            self.refuses(2, words)

    def test_a_variant_that_is_wrong_at_the_far_end_is_dropped(self):
        self.banded("if (MODE == 3 && n == 300000 && i == n - 1) return;")
        self.assertRegex(self.gridsmith("build").stderr, "MODE=3 is dropped.*n=300000")
        self.assertEqual(self.chosen(300000), "MODE=4")

    def test_the_tree_never_picks_a_variant_that_refuses(self):
        self.banded(
            "if (MODE < 4 && n % 4) return;", accepts="function(c, s) return c.MODE == 4 or gs.divides(4, s.n) end"
        )
        self.gridsmith("build")
        self.assertEqual([self.chosen(n) for n in (5000, 5002)], ["MODE=2", "MODE=4"])

    def test_the_tree_can_ask_about_a_product(self):
        self.job(
            **{**modes([0, 1]), "grid": "function(c, s) return gs.ceil_div(s.m * s.n, 256) end"},
            sizes=None,
            domain="{m = gs.between(1, 500), n = gs.between(1, 500)}",
            args='function(s) return {gs.output("y", "f32", s.m * s.n), gs.input("x", "f32", s.m * s.n),'
            ' gs.derived("count", "i32", s.m * s.n)} end',
            objective="function(r) return (r.size.m * r.size.n > 1000) == (r.config.MODE == 1) and 1 or 2 end",
        )
        self.tune()
        tree = self.entry()["dispatch"]["tree"]
        self.assertEqual((len(tree), tree[0]["factors"]), (3, [0, 1]))

    def test_a_damaged_tree_is_refused(self):
        self.banded()
        self.tune()
        lock = json.loads(self.lock_path().read_text())
        self.assertEqual(lock["version"], 3)
        lock["entries"][0]["dispatch"]["tree"][0]["yes"] = 0
        self.lock_path().write_text(json.dumps(lock))
        self.refuses(2, "tree", "emit")


class Edges(Case):
    def test_a_winner_is_narrowed_to_where_it_is_right(self):
        self.job("if (MODE && i >= 4096) return;" + SLOW % "MODE ? 0 : 500", **modes([0, 1]), accepts="true")
        done = self.gridsmith("build")
        self.assertRegex(done.stdout + done.stderr, r"MODE=1 .*n=\d+")
        self.assertEqual([self.chosen(n) for n in (1000, 1001, 4097)], ["MODE=1", "MODE=0", "MODE=0"])

    def test_the_stated_upper_bound_is_checked(self):
        self.job("if (n == 50000 && i == 7) return;", accepts="function(c, s) return gs.at_most(s.n, 50000) end")
        done = self.gridsmith("build")
        self.assertIn("n=50000", done.stdout + done.stderr)
        self.call("out/twice/twice", "--n", 50000, status=2)

    def test_a_reserve_fills_the_winners_holes(self):
        self.job(
            SLOW % "MODE ? 0 : 500",
            **modes([0, 1]),
            accepts="function(c, s) return c.MODE == 0 or gs.divides(8, s.n) end",
        )
        self.gridsmith("build")
        self.assertEqual([self.chosen(n) for n in (1001, 1008)], ["MODE=0", "MODE=1"])

    def test_graph_timing_leaves_out_the_launch(self):
        self.job(SLOW % "MODE * 3000", **modes([0, 1]), timing='"graph"')
        self.assertEqual(self.tune(verb="build")["best"]["config"], {"MODE": 0})
        self.call("out/twice/twice", "--verify", "--bench")
        self.job(SLOW % "MODE * 3000", **modes([0, 1]))
        self.refuses(1, "stale", "check")


class Journal(support.Case):
    def test_a_kill_among_many_sizes_loses_no_entry(self):
        self.job(**modes([0]), sizes="{%s}" % ", ".join("{n = %d}" % n for n in range(1, 301)))
        process = self.start()
        journal = self.lock_path().with_name(self.lock_path().name + ".pending")
        self.wait_for(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 2)
        process.send_signal(signal.SIGKILL)
        announced = process.communicate()[0].count("twice, n=")
        with journal.open("a") as torn:
            torn.write('{"job": "tw')
        results = self.results(verb="build")
        self.assertGreaterEqual(sum(not result["measured"] + result["reused"] for result in results), max(announced, 3))
        self.assertEqual(len(json.loads(self.lock_path().read_text())["entries"]), 300)
        self.assertFalse(journal.exists())
