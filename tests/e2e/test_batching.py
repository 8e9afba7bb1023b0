"""A variant that is compiled among others computes what it does alone."""

import json

from tests import support
from tests.support import ROOT, modes

# Each gives MODE's own number through `value()`, by a route that sharing a compilation could upset.
TRICKS = {
    "constant data": "__constant__ int table[] = {MODE};\n__device__ int value() { return table[0]; }",
    "a static local": "__device__ int value() { static __device__ int kept = MODE; return kept; }",
    "a C function": 'extern "C" __device__ __attribute__((noinline)) int value() { return MODE; }',
    "a default for a macro": "#ifndef OWN\n#define OWN MODE\n#endif\n__device__ int value() { return OWN; }",
    "a macro that stays": "#if MODE == 1\n#define ONE\n#endif\n"
    "#ifdef ONE\n__device__ int value() { return 1; }\n#else\n__device__ int value() { return MODE; }\n#endif",
    "a guarded header": '#include "guarded.h"',
    "a header read once": '#include "once.h"',
    "the global namespace": "__device__ int own() { return MODE; }\n__device__ int value() { return ::own(); }",
    "a specialisation": "template <class T> struct Of;\ntemplate <> struct Of<int> { enum { is = MODE }; };\n"
    "__device__ int value() { return Of<int>::is; }",
    "an overload of the toolkit's": "__device__ int min(float2) { return MODE; }\n"
    "__device__ int value() { return min(min(float2{}), 99); }",
    "the counter": "#ifndef __COUNTER__\n#define __COUNTER__ 0\n#endif\n"
    "__device__ int value() { return MODE + __COUNTER__; }",
    "the line": "__device__ int value() { return MODE + __LINE__ - 1; }",
    "a pragma": "struct Loose { char a; int b; };\n#pragma pack(1)\n"
    "__device__ int value() { return MODE + sizeof(Loose) - 8; }",
    "a toolkit header": "#include <cuda_fp16.h>\n__device__ int value() { return __half2float(__float2half(MODE)); }",
}


class Batching(support.Case):
    def test_sources_written_to_trip_it(self):
        self.write("guarded.h", "#ifndef GUARD\n#define GUARD\n__device__ int value() { return MODE; }\n#endif\n")
        self.write("once.h", "#pragma once\n__device__ int value() { return MODE; }\n")
        for name, head in TRICKS.items():
            with self.subTest(name):
                self.job("if (value() != MODE) return;", head, **modes(range(1, 7)))
                self.assertEqual(self.tune("--jobs", 1, "--batch", 6)["failures"], {})

    def test_a_bad_variant_costs_only_itself(self):
        self.job(
            'static_assert(MODE != 3, "three"); if (MODE == 5) return; if (MODE == 8) __trap();',
            "#if MODE == 6\nnamespace unclosed {\n#endif",
            **modes(range(12)),
        )
        trials = self.trials("--jobs", 1, "--batch", 12)
        failures = {mode: trial["status"] for mode, trial in trials.items() if trial["status"] != "ok"}
        self.assertEqual(failures, {3: "compile_error", 5: "wrong", 6: "compile_error", 8: "crash"})
        self.assertRegex(trials[3]["message"], r"(?s)twice\.cu[(:]6.*three")
        self.assertNotIn("three", trials[6]["message"])

    def test_what_ships_does_not_depend_on_it(self):
        self.job(**modes(range(6)), objective="function(r) return r.config.MODE end")
        hashes = []
        for batch in (1, 6):
            self.tune("--jobs", 1, "--batch", batch, "--out", f"out{batch}", "--lock", f"{batch}.lock")
            hashes.append(json.loads(self.read(f"{batch}.lock"))["entries"][0]["winner"]["cubins"])
        self.assertEqual(*hashes)

    def test_the_shipped_kernels(self):
        for script in sorted((ROOT / "tuning").glob("*.lua")):
            if script.stem != "ops" and (self.device == "cuda" or script.stem != "gemm"):
                options = "--strategy random --max-evals 6 --jobs 1 --batch 6 --shard 1/1 --json"
                done = self.gridsmith("tune", *options.split(), script=script)
                summary = json.loads(done.stdout)
                for job in summary.get("jobs", [summary]):
                    self.assertEqual(
                        [result["failures"] for result in job["results"] if result["failures"]], [], script
                    )

    def overloaded(self, own, value):
        """A header's overload of `scale` is hidden by the source's own in a batch, and is not alone."""
        self.write("scale.h", "#pragma once\n__device__ inline float scale(float a) { return %s; }\n" % value)
        self.job(
            "if (i < n) y[i] = scale(x[i]); return;",
            '#include "scale.h"\n#define OWN(T) __device__ inline T scale(T a) { return %s; }\nOWN(double)' % own,
            **modes(range(6)),
        )
        return "--jobs", 1, "--batch", 6

    def test_a_variant_that_is_right_only_in_a_batch_does_not_ship(self):
        self.refuses(1, "no variant passed", "build", *self.overloaded("2 * a", "3 * a"))

    def test_a_variant_that_is_wrong_only_in_a_batch_is_not_blamed(self):
        self.assertEqual(self.tune(*self.overloaded("3 * a", "2 * a"))["failures"], {})
