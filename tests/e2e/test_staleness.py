"""An edit that can change the result makes it stale and is named. Any other needs no retuning."""

import sqlite3

from tests import support
from tests.support import modes

PYTHON_REFERENCE = 'gs.python_reference("ref.py", "ref")'


class Staleness(support.Case):
    def edit(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new))

    def test_whatever_a_python_reference_imports_or_reads(self):
        self.job(reference=PYTHON_REFERENCE)
        self.write("lib/deep/late.py", "K = 1\n")
        self.write("data/k.bin", b"\0\1")
        self.write(
            "ref.py",
            "import importlib\ndef ref(x):\n    open('log.txt', 'a').write('called'), open('log.txt').read()\n"
            "    return importlib.import_module('lib.deep.late').K * open('data/k.bin', 'rb').read()[1] * 2 * x\n",
        )
        self.gridsmith("build", "--depfile", "inputs.d")
        self.assertRegex(self.read("inputs.d"), r"(?s)data/k\.bin.*lib/deep/late\.py")
        self.assertNotRegex(self.lock_path().read_text(), "numpy|log.txt")
        for name, right, wrong in [("lib/deep/late.py", "K = 1 #\n\n", "K = 3\n"), ("data/k.bin", b"\0\1", b"\0\2")]:
            self.write(name, wrong)
            self.refuses(1, f"{name} has changed", "check")
            self.refuses(1, "no variant passed", "build")
            self.write(name, right)
            self.gridsmith("check")

    def test_a_file_that_only_a_flag_names(self):
        options = '{flags = {"-include", "k.h"}, libs = {"./k.c"}}'
        self.job(reference=f'gs.c_reference("twice_ref.c", "twice_ref", {options})')
        self.edit("twice_ref.c", "x[n] + x[n]", "K * k() * x[n]")
        for status, macro, function in [(0, 2, 1), (1, 3, 1), (1, 2, 3), (0, 1, 2)]:
            self.write("k.h", f"#define K {macro}\nint k(void);\n")
            self.write("k.c", f"int k(void) {{ return {function}; }}\n")
            self.gridsmith("tune", status=status)

    def test_flags_from_the_environment(self):
        self.job("\n#ifdef BROKEN\nreturn;\n#endif")
        self.gridsmith("build")
        self.refuses(1, "another binary", "emit", env={"CXX": "c++ -DBROKEN"})
        self.refuses(1, "no variant passed", "build", env={"CXX": "c++ -DBROKEN"})

    def test_comments_need_no_retuning(self):
        self.job(head='#include "k.h"')
        self.write("k.h", "#define K 2\n")
        self.gridsmith("build")
        before = self.lock_path().read_text()
        for name in ("twice.cu", "k.h", "twice_ref.c"):
            self.write(name, "/* A\n   remark. */\n\n" + self.read(name) + "// Another.\n")
        self.gridsmith("check")
        self.gridsmith("emit")
        self.assertEqual((self.tune()["measured"], self.lock_path().read_text()), (0, before))
        self.edit("k.h", "K 2", "K 3")
        self.refuses(1, "k.h has changed", "check")

    def test_a_lone_cr_ends_a_comment_as_it_does_for_the_compilers(self):
        self.job(head='#include "k.h"', reference=PYTHON_REFERENCE)
        self.edit("twice.cu", "2 * x[i]", "K * x[i]")
        self.write("k.h", "#define K 2\n")
        self.write("ref.py", "def ref(x):\n    return 2 * x\n")
        for name, remark in [("twice.cu", "//"), ("k.h", "//"), ("ref.py", "#")]:
            self.write(name, f"{remark} A remark.\n{self.read(name)}".replace("\n", "\r"))
        self.call(support.GRIDSMITH, "init", "twice.cu")
        self.assertRegex(self.read("twice.lua"), 'kernel += "twice"')
        self.gridsmith("build")
        for name in ("twice.cu", "k.h", "ref.py"):
            right = (self.folder / name).read_bytes()
            self.write(name, right.replace(b"K *", b"3 *").replace(b"2", b"3"))
            self.refuses(1, f"{name} has changed", "check")
            self.write(name, right.replace(b"A remark", b"Another"))
            self.gridsmith("check")

    def test_a_comment_that_moves_a_line_number_needs_only_the_checks(self):
        self.job("if (n == -__LINE__) y[0] = 0;")
        self.gridsmith("build")
        self.write("twice.cu", "// A remark.\n" + self.read("twice.cu"))
        self.refuses(1, "another binary", "emit")
        self.assertEqual(self.tune()["measured"], 0)
        self.gridsmith("emit")

    def test_where_is_asked_again_of_reserves_and_runners_up(self):
        fields = {
            **modes([1, 2, 4]),
            "before": "if (n == -MODE) y[0] = 0;",
            "objective": "function(r) return 1 / r.config.MODE end",
            "accepts": "function(c, s) return gs.divides(c.MODE == 1 and 1 or 4, s.n) end",
        }
        self.job(**fields)
        self.tune()
        self.job(where="function(c) return c.MODE ~= 2 end", **fields)
        self.assertIn("MODE=2", self.gridsmith("emit", "--adaptive", 3).stderr)
        self.assertNotIn("MODE=2", self.call("out/twice/twice", "--info").stdout)
        self.job(where="function(c) return c.MODE ~= 1 end", **fields)
        self.refuses(1, "no longer allow MODE=1", "check")

    def test_a_runner_up_that_leaves_the_space_hides_no_change_of_the_objective(self):
        self.job(objective="function(r) return r.config.BLOCK end")
        self.tune()
        params = '{gs.param("BLOCK", {64}, {macro = false})}'
        self.job(objective="function(r) return r.config.BLOCK end", params=params)
        self.gridsmith("check")
        self.job(objective="function(r) return -r.config.BLOCK end", params=params)
        self.refuses(1, "the objective changed", "check")

    def test_the_objective_is_asked_again(self):
        self.job(objective="function(r) return r.time_ms * r.config.BLOCK end")
        self.tune()
        self.job(objective="function(result) local c = result.config; return c.BLOCK * result.time_ms end")
        self.gridsmith("check")
        self.job(objective="function(r) return r.time_ms ^ 2 * r.config.BLOCK end")
        self.refuses(1, "the objective changed", "check")

    def test_what_lua_loads_late_or_by_any_means_is_an_input(self):
        self.write("late.lua", "return 1")
        self.write("done.lua", "return 1")
        self.write("read.txt", "1")
        self.job(shared='function() return require "late" + dofile "done.lua" + io.open "read.txt":read "n" end')
        self.gridsmith("build", "--depfile", "inputs.d")
        for name in ("late.lua", "done.lua", "read.txt"):
            self.assertIn(name, self.read("inputs.d"))

    def test_a_branch_on_a_size_is_found_wherever_its_number_is(self):
        for test in ("s.n == 77", "s.n == 4242", "s.n == (1 << 20) + 3", "s.n == far"):
            self.write("pick.lua", f"local far = 54321\nreturn function(s) return {test} and 1 or 0 end")
            self.job(accepts="true", shared='function(c, s) return require "pick"(s) end')
            self.refuses(2, "branches on a size")

    def test_the_header_has_prepare_if_any_configuration_does(self):
        step = '{kernel = "twice", block = 256, grid = 4, args = {%s, "n"}%s}'
        plain = step % ('"y", "x"', "")
        both = step % ('"t", "x"', ", prepare = true") + ", " + plain
        for condition, has_prepare in [("c.A == 3 and c.B == 2", True), ("c.A == 9", False)]:
            self.write("steps.lua", "return function(c) return %s and {%s} or {%s} end" % (condition, both, plain))
            self.job(
                kernel=None,
                block=None,
                grid=None,
                steps='require "steps"',
                params='{gs.param("A", {1, 2, 3}, {macro = false}), gs.param("B", {1, 2}, {macro = false})}',
                args=support.FIELDS["args"].replace("} end", ', gs.scratch("t", "f32", s.n)} end'),
            )
            self.gridsmith("build", "--max-evals", 1)
            self.assertEqual("twice_prepare" in self.read("out/twice/twice.h"), has_prepare)

    def test_a_reference_that_does_not_compile_fails_the_check(self):
        for name, reference in [
            ("bad.cu", 'gs.kernel_reference {source = "bad.cu", kernel = "bad", block = 1, grid = 1}'),
            ("bad.c", 'gs.c_reference("bad.c", "bad")'),
            ("bad.py", 'gs.python_reference("bad.py", "bad")'),
        ]:
            self.write(name, "this is no program\n")
            self.job(reference=reference)
            self.refuses(1, f"(?s)does not compile.*{name}", "check", "--compile")

    def test_a_busy_store_says_so_and_is_waited_for(self):
        self.job()
        self.tune()
        holder = sqlite3.connect(self.folder / "out/results.db", isolation_level=None)
        holder.execute("BEGIN EXCLUSIVE")
        process = self.start()
        self.assertIn("results.db is busy", process.stderr.readline())
        holder.close()
        self.assertNotRegex(process.communicate()[1], "damaged|aside")
        self.assertEqual(process.returncode, 0)
