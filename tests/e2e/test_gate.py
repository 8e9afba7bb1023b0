"""Variants that are right on the script's own data and size, and wrong elsewhere. MODE=1 has the fault, and wins."""

import json
import os
import re
import shlex
import signal

from tests import support
from tests.support import modes

Y, X, N = 'gs.output("y", "f32", s.n)', 'gs.input("x", "f32", s.n)', 'gs.derived("n", "i32", s.n)'
SIGNATURE = "float *y, const float *x, int n"
SCALED = "float *y, const float *x, %s a, int n"
PRELUDE = '#include "memory.h"\n#include "twice.h"\n'


class Case(support.Case):
    def pair(self, value, right, signature=SIGNATURE, args=(Y, X, N), before="", head="", **fields):
        """A kernel and a reference that each set y[i] to an expression."""
        self.write(
            "twice.cu",
            f"{head}\n__global__ void twice({signature}) {{ int i = blockIdx.x * blockDim.x + threadIdx.x;"
            f" {before} if (i < n) y[i] = {value}; }}",
        )
        self.write(
            "twice_ref.c",
            "#include <math.h>\n#include <stdbool.h>\n"
            f"void twice_ref({signature}) {{ for (int i = 0; i < n; i++) y[i] = {right}; }}",
        )
        fields = {**modes([0, 1]), "objective": "function(r) return 2 - r.config.MODE end", **fields}
        self.script(args="function(s, c) return {%s} end" % ", ".join(args), **fields)

    def scaled(self, value, right, element, c_type, tuned, options="nil", **fields):
        scalar = f'gs.scalar("a", "{element}", {tuned}, {options})'
        self.pair(value, right, SCALED % c_type, (Y, X, scalar, N), **fields)

    def stopped_by(self, check, verb="tune"):
        """Gives the message that dropped MODE=1."""
        result = self.tune(verb=verb)
        self.assertEqual((result["best"]["config"], result["runners_up"]), ({"MODE": 0}, []))
        (message,) = [trial["message"] for trial in result["trials"] if trial["config"]["MODE"]]
        self.assertRegex(message, f"^the check `{check}` fails")
        return message

    def both_pass(self):
        result = self.tune()
        self.assertEqual((result["best"]["config"], result["failures"]), ({"MODE": 1}, {}))
        return result

    def info(self):
        return self.call("out/twice/twice", "--info").stdout

    def served(self, *sizes):
        """The MODE that serves each size, or None where the library refuses it."""
        printed = self.program(
            PRELUDE + "int main(int count, char **words) { twice_variant v; for (int i = 1; i < count; i++)"
            ' puts(twice_select(atoll(words[i]), &v) ? "null" : v.config + 5); }',
            "twice",
            arguments=sizes,
        )
        return [json.loads(line) for line in printed.split()]


class Data(Case):
    def test_a_copy_for_a_relu_and_the_command_that_shows_it(self):
        self.pair("MODE ? x[i] : fmaxf(x[i], 0)", "fmaxf(x[i], 0)")
        message = self.stopped_by("data")
        self.assertRegex(message, r"(?s)both signs in 'x'.*y\[\d+\] is -[\d.]+, expected 0")
        again = shlex.split(message.partition("To see it again: ")[2])
        shown = self.call(*again, status=1)
        self.assertIn(re.search(r"y\[\d+\] is \S+", message)[0], shown.stdout + shown.stderr)
        self.call(*[word.replace("MODE=1", "MODE=0") for word in again])

    def test_a_stated_fill_is_the_contract(self):
        positive = 'gs.input("x", "f32", s.n, gs.random(0, 4))'
        self.pair("MODE ? x[i] : fmaxf(x[i], 0)", "fmaxf(x[i], 0)", args=(Y, positive, N))
        self.both_pass()
        self.pair("MODE && x[i] == 0 ? 1 : 2 * x[i]", "2 * x[i]", args=(Y, positive, N))
        self.stopped_by("data")

    def test_an_exponential_that_overflows(self):
        right = "1 / (1 + expf(-x[i]))"
        self.pair(f"MODE ? expf(x[i]) / (1 + expf(x[i])) : {right}", right)
        self.assertIn("large values", self.stopped_by("data"))

    def test_an_integer_in_too_narrow_a_type(self):
        args = Y.replace("f32", "i32"), X.replace("f32", "i32"), N
        self.pair("(MODE ? short(x[i]) : x[i]) ^ 5", "x[i] ^ 5", SIGNATURE.replace("float", "int"), args)
        self.assertIn("whole range", self.stopped_by("data"))

    def test_a_stray_write_to_shared_memory_excuses_nothing_and_hurts_no_other(self):
        args = Y, X.replace("f32", "u8"), N
        place = "__shared__ volatile float own[256]; int at = MODE ? (signed char)x[i % n] : x[i % n]; own[at] = 7;"
        self.pair("at", "x[i]", "float *y, const unsigned char *x, int n", args, place, checks="{races = false}")
        self.assertIn("whole range", self.stopped_by("data"))

    def test_the_search_goes_on_when_every_finalist_fails(self):
        self.pair("fmaxf(x[i], -1e-3f * MODE)", "fmaxf(x[i], 0)", **modes(range(20)))
        result = self.tune()
        self.assertEqual((result["best"]["config"], result["failures"]), ({"MODE": 0}, {"wrong": 19}))

    def test_it_can_be_turned_off_and_that_is_recorded(self):
        self.pair("MODE ? x[i] : fmaxf(x[i], 0)", "fmaxf(x[i], 0)", checks="{data = false}")
        self.assertEqual(self.tune(verb="build")["best"]["config"], {"MODE": 1})
        self.assertIn("data", json.loads(self.lock_path().read_text())["entries"][0]["checks"]["skipped"])
        self.assertRegex(self.info(), "data.*the script turns it off")
        self.pair("MODE ? x[i] : fmaxf(x[i], 0)", "fmaxf(x[i], 0)")
        self.refuses(1, "must be checked again", "emit")
        self.assertEqual(self.tune(verb="build")["best"]["config"], {"MODE": 0})
        self.pair("x[i]", "x[i]", checks="{dta = false}")
        self.refuses(2, "dta")


class Scalars(Case):
    def test_a_factor_that_was_tuned_at_one(self):
        self.scaled("MODE ? x[i] : a * x[i]", "a * x[i]", "f32", "float", 1)
        self.assertIn("with a=", self.stopped_by("scalars"))

    def test_a_flag(self):
        self.scaled("a && !MODE ? -x[i] : x[i]", "a ? -x[i] : x[i]", "bool", "bool", "false")
        self.stopped_by("scalars")

    def test_an_integer_is_tried_at_the_values_listed(self):
        self.scaled("x[i] + (MODE ? 3 : a)", "x[i] + a", "i32", "int", 3, "{also = {3, 40}}")
        self.assertIn("with a=40", self.stopped_by("scalars"))
        self.scaled("x[i] + a", "x[i] + a", "i32", "int", 3)
        self.assertIn("'a' lists none", self.both_pass()["checks"]["skipped"]["scalars"])

    def test_a_fixed_value_is_all_that_the_library_takes(self):
        self.scaled("MODE ? x[i] : a * x[i]", "a * x[i]", "f32", "float", 1, "{also = {}}")
        self.assertEqual(self.tune(verb="build")["best"]["config"], {"MODE": 1})
        self.program(
            PRELUDE + "int main(void) { EXPECT(!twice_init()); float *x = counting(1000), *y = counting(1000);"
            "EXPECT(twice_launch(NULL, 1000, y, x, 2) == TWICE_ERROR_VALUE && !twice_launch(NULL, 1000, y, x, 1)); }",
            "twice",
        )

    def test_one_that_only_moves_elements_is_not_taken_for_ignored(self):
        self.scaled("x[a && i && !MODE ? n - i : i]", "x[a && i ? n - i : i]", "bool", "bool", "false")
        self.stopped_by("scalars")

    def test_a_reference_that_ignores_one_selects_no_bug(self):
        self.scaled("MODE ? x[i] : a * x[i]", "x[i]", "f32", "float", 1)
        self.refuses(2, "not what the reference gives.*also = {}")
        self.assertFalse(self.lock_path().exists())


class Reads(Case):
    def test_past_either_end_though_the_value_is_not_used(self):
        for index in ("n + 4", "-1"):
            self.pair("x[i]", "x[i]", before=f"if (MODE && !i) (void)((const volatile float *)x)[{index}];")
            self.assertIn("unmapped page", self.stopped_by("reads"))

    def test_one_element_past_a_tail(self):
        self.pair("x[i]", "x[i]", before="if (i < n + MODE) (void)((const volatile float *)x)[i];", accepts="true",
                  sizes="{{n = 1024}}")
        self.stopped_by("reads")

    def test_shared_memory_that_nothing_wrote(self):
        tile = "__shared__ volatile float tile[256]; if (!MODE) tile[threadIdx.x] = 0;"
        self.pair("fmaxf(x[i], tile[threadIdx.x] > 1e30f ? 9 : -1e9f)", "x[i]", before=tile)
        self.stopped_by("reads")


class Sizes(Case):
    def test_a_tail_that_is_dropped_at_one_remainder(self):
        self.pair("x[i]", "x[i]", before="if (MODE && n % 256 == 6 && i == n - 1) return;", accepts="true")
        self.assertRegex(self.stopped_by("sizes"), "at n=6:")

    def test_wrong_far_above_means_its_own_size_alone(self):
        bounded = "function(c, s) return gs.at_most(s.n, 1 << 17) end"
        self.pair("x[MODE ? (unsigned short)i : i]", "x[i]", accepts=bounded)
        self.assertIn("will serve n=1000 alone", self.gridsmith("build").stderr)
        self.assertEqual(self.served(1000, 999, 1001, 70000), [1, 0, 0, 0])

    def test_nothing_is_served_beyond_what_was_checked(self):
        self.pair("x[i]", "x[i]", accepts="true")
        limit = self.tune(verb="build")["best"]["limit"]["n"]
        self.assertIn(f"to {limit}", self.info())
        self.assertEqual(self.served(4000, limit, limit + 1, 2**31 - 1), [1, 1, None, None])

    def test_every_listed_size_of_a_domain_is_run(self):
        self.pair(
            "x[i]",
            "x[i]",
            before="if (MODE && n == 2777 && i == 5) return;",
            domain="{n = gs.between(1, 3000)}",
            sizes="{%s}" % ", ".join("{n = %d}" % n for n in range(2550, 2800)),
        )
        self.gridsmith("build")
        self.assertEqual(self.served(2777, 2776), [0, 0])


class CanFail(Case):
    def test_zeros_do_not_pass_for_small_values(self):
        self.pair("MODE ? 0 : 1e-8f * x[i]", "1e-8f * x[i]")
        self.assertEqual(self.statuses(), {0: "ok", 1: "wrong"})

    def test_a_stated_tolerance_that_passes_zeros_stops_the_run(self):
        self.pair("1e-8f * x[i]", "1e-8f * x[i]", tolerance="{abs = 1e-3}")
        self.refuses(2, "the check of 'y' could not fail")

    def test_outputs_that_never_vary_stop_the_run_unless_that_is_meant(self):
        for right in ("0 * x[i]", "x[i] > 1e30f ? x[i] : 7", "NAN"):
            self.pair(right, right)
            self.refuses(2, "the check of 'y' could not fail")
        self.pair("7", "7", args=('gs.output("y", "f32", s.n, {uniform = true})', X, N))
        self.both_pass()

    def compared(self, before, body):
        self.write("same.c", f"int same(const float *got, const float *want, unsigned long count) {{ {body} }}")
        output = 'gs.output("y", "f32", s.n, {compare = gs.c_compare("same.c", "same")})'
        self.pair("x[i]", "x[i]", args=(output, X, N), before=before)

    def test_a_users_comparison_cannot_pass_nan_or_unwritten_elements(self):
        lax = "while (--count) if (__builtin_fabs(got[count] - want[count]) > .01) return 0; return 1;"
        for before in ("if (MODE && !i) return;", "if (MODE && i == 9) { y[i] = 0 / (x[i] - x[i]); return; }"):
            self.compared(before, lax)
            self.assertEqual(self.statuses(), {0: "ok", 1: "wrong"})

    def test_a_users_comparison_that_always_gives_one_answer(self):
        self.compared("", "return 1;")
        self.refuses(2, "could not fail")
        self.compared("", "return 0;")
        self.refuses(1, "refuses the reference")

    def test_a_buffer_of_another_type_must_be_meant(self):
        self.pair("x[i]", "x[i]", args=(Y, X.replace("f32", "i32"), N))
        self.refuses(2, "'x'.*reinterpret")
        bits = 'gs.input("x", "i32", s.n, gs.random(0x3f000000, 0x40000000), {reinterpret = true})'
        self.pair("x[i]", "x[i]", args=(Y, bits, N))
        self.both_pass()


class Sound(Case):
    """Right kernels, which must keep winning."""

    def test_square_roots_and_logarithms(self):
        self.pair("MODE ? sqrtf(x[i] + 1e-3f) : powf(x[i] + 1e-3f, .5f)", "sqrtf(x[i] + 1e-3f)", accepts="true")
        self.both_pass()

    def test_indices_from_a_buffer_with_no_stated_fill(self):
        at = 'gs.input("at", "i32", s.n)'
        self.pair("x[at[i]]", "x[at[i]]", "float *y, const float *x, const int *at, int n", (Y, X, at, N))
        self.both_pass()

    def test_a_sum_in_another_order(self):
        self.pair(
            "sum",
            "({ float sum = 0; for (int k = 0; k < 64; k++) sum += x[(i + k) % n]; sum; })",
            before="float sum = 0; for (int k = 0; k < 64; k++) sum += x[(i + (MODE ? 63 - k : k)) % n];",
            accepts="function(c, s) return gs.all(gs.at_most(1, s.n), gs.at_most(s.n, 5000)) end",
        )
        self.assertEqual(self.both_pass()["best"]["limit"], {"n": 5000})


class Races(Case):
    """With a stand-in for compute-sanitizer, which runs the worker and then prints a report."""

    def sanitized(self, script, status=0):
        self.pair("x[i]", "x[i]")
        tool = self.write("sanitizer.sh", f"shift 6\n{script}\n")
        return self.gridsmith("build", env={"COMPUTE_SANITIZER": f"sh {tool}"}, status=status)

    def skipped(self):
        return json.loads(self.lock_path().read_text())["entries"][0]["checks"]["skipped"]

    def test_only_a_clean_report_counts_as_passed(self):
        self.sanitized('"$@"; echo "========= RACECHECK SUMMARY: 0 hazards displayed" >&2')
        self.assertEqual(self.skipped(), {})
        self.assertNotIn("races", self.info())

    def test_a_report_that_is_cut_short_does_not(self):
        self.assertIn("`races` was not made", self.sanitized('"$@"').stderr)
        self.assertIn("not a clean one", self.skipped()["races"])

    def test_a_refusal_is_recorded(self):
        self.assertIn("`races` was not made", self.sanitized('echo "========= Error: Device not supported" >&2').stderr)
        self.assertIn("Device not supported", self.skipped()["races"])
        self.assertRegex(self.info(), "races.*Device not supported")

    def test_a_missing_sanitizer_is_recorded(self):
        self.pair("x[i]", "x[i]")
        self.assertIn("`races` was not made", self.gridsmith("build", env={"COMPUTE_SANITIZER": "/no/such"}).stderr)
        self.assertRegex(self.info(), "races.*/no/such")

    def test_what_the_sanitizer_started_ends_with_the_run(self):
        self.pair("x[i]", "x[i]")
        os.environ["COMPUTE_SANITIZER"] = f"sh {self.write('sanitizer.sh', 'sleep 600 & echo $! >>started; wait')}"
        self.addCleanup(os.environ.pop, "COMPUTE_SANITIZER")
        for end in (signal.SIGINT, signal.SIGKILL):
            self.write("started", "")
            process = self.start()
            self.wait_for(lambda: self.read("started").count("\n") == 2)
            process.send_signal(end)
            self.wait_for(
                lambda: all(support.process_status(pid).state in (None, "Z") for pid in self.read("started").split())
            )

    def test_a_warning_of_a_hazard_is_a_failure(self):
        done = self.sanitized('"$@"; echo "========= Warning: Race reported between Write access at twice" >&2', 1)
        self.assertRegex(done.stderr, "(?s)the check `races` fails.*Race reported.*--check races")
