"""Export, the report, and starter scripts."""

import json
import re
import shutil
import sqlite3
import unittest

from tests import support

AWKWARD = ['a,\\"b', "=1+1", "007", "</script><b>"]


class Formats(support.Case):
    def awkward_job(self):
        self.job(
            "if (blockDim.x == 64) return;",
            params='{gs.param("BLOCK", {64, 128, 256}, {macro = false}), gs.param("TEXT", {%s}, {macro = false})}'
            % ", ".join(f'"{text}"' for text in AWKWARD),
            baseline='{BLOCK = 128, TEXT = "007"}',
            work="{bytes = 8000}",
        )
        return self.tune()

    def replayed(self, path):
        trials = json.loads(self.call(support.GRIDSMITH, "replay", path, "--json", "--strategy", "exhaustive").stdout)[
            "results"
        ][0]["trials"]
        return self.essence(trials)

    @staticmethod
    def essence(trials):
        return sorted(
            (json.dumps(trial["config"], sort_keys=True), trial["status"], trial["time_ms"]) for trial in trials
        )

    def test_exports_replay_as_they_were_measured(self):
        measured = self.essence(self.awkward_job()["trials"])
        for form in ("csv", "t4"):
            self.write("exported", self.gridsmith("export", "--format", form).stdout)
            self.assertEqual(self.replayed("exported"), measured)
        document = json.loads(self.read("exported"))
        self.assertEqual(document["schema_version"], "1.0.0")
        self.assertEqual(
            {(result["invalidity"], result["correctness"]) for result in document["results"]},
            {("correct", 1), ("correctness", 0)},
        )
        self.assertNotIn(",=1+1", self.gridsmith("export").stdout)
        self.refuses(2, "there are: n=1000", "export", "--size", "n=3")

    def test_kernel_tuner_caches_finished_or_not(self):
        lines = [
            '"1": {"x": 1, "time": 2.5, "compile_time": 30},',
            '"2": {"x": 2, "time": "CompilationFailedConfig"},',
            '"3": {"x": 3, "time": "InvalidConfig"},',
            '"4": {"x": 4, "__error__": "RuntimeFailedConfig"},',
        ]
        unfinished = '{"tune_params_keys": ["x"],\n"cache": {\n' + "\n".join(lines)
        for text in (unfinished[:-1] + "}\n}", unfinished, unfinished + '\n"5": {"x": 5, "ti'):
            self.write("cache.json", text)
            self.assertEqual(
                self.replayed("cache.json"),
                [('{"x": 1}', "ok", 2.5), ('{"x": 2}', "compile_error", None), ('{"x": 4}', "launch_error", None)],
            )

    def test_the_report_is_one_file_and_text_stays_text(self):
        self.job()
        self.refuses(1, "tune first", "report")
        self.awkward_job()
        self.gridsmith("report")
        page = self.read("out/twice/report.html")
        self.assertEqual((page.count("</script>"), re.findall(r"https?:|src=", page)), (2, []))

    @unittest.skipUnless(shutil.which("chromium"), "there is no Chromium")
    def test_the_report_draws_50000_results(self):
        self.awkward_job()
        self.script(
            params='{gs.param("BLOCK", gs.range(1, 12500)), gs.param("TEXT", {%s})}'
            % ", ".join(f'"{text}"' for text in AWKWARD)
        )
        with sqlite3.connect(self.folder / "out/results.db") as store:
            series, result = store.execute("SELECT series, result FROM results WHERE result LIKE '%\"ok\"%'").fetchone()
            store.executemany(
                "INSERT INTO results VALUES (?, ?, ?, ?)",
                [
                    (
                        series,
                        '{"BLOCK": %d, "TEXT": "%s"}' % (block, text),
                        f"{block}{text}",
                        json.dumps({**json.loads(result), "time_ms": 1 + block % 97, "threads": block}),
                    )
                    for block in range(1, 12501)
                    if block not in (64, 128, 256)
                    for text in AWKWARD
                ],
            )
        drawn = self.drawn_report()
        for words in (
            "1 to 50 of 50000",
            "4 \u00d7 wrong",
            "CPU times",
            "&lt;/script&gt;&lt;b&gt;",
            "threads in a block",
        ):
            self.assertIn(words, drawn)

    def test_starter_scripts_run_as_written(self):
        for name, source, words in [
            (
                "saxpy",
                (
                    "/* __global__ void old() {} */\n__global__ void saxpy(int n, float a, const float *__restrict__ x,"
                    " float y[]) {\nint i = blockIdx.x * blockDim.x + threadIdx.x; // per thread\nif (i < n) y[i] = a *"
                    " x[i] + y[i]; }"
                ),
                'gs.inout("y"',
            ),
            (
                "stride",
                (
                    "namespace lib { template <typename T> __global__ void __launch_bounds__(1024) stride(T *out, T"
                    " *in, size_t count) {for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i +="
                    " gridDim.x * blockDim.x) out[i] = -in[i]; } }"
                ),
                "WAVES",
            ),
            (
                "image",
                (
                    'extern "C" __global__ void image(unsigned char *out, const uchar2 *in, unsigned int height, int'
                    " width) {int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y +"
                    " threadIdx.y;if (x < width && y < height) out[y * width + x] = in[y * width + x].y; }"
                ),
                '"u8", 2 * s.width * s.height',
            ),
        ]:
            self.write(f"src/{name}.cu", source)
            self.call(support.GRIDSMITH, "init", f"src/{name}.cu", "--output", f"tune/{name}.lua", "--editor")
            self.assertIn(words, self.read(f"tune/{name}.lua"))
            self.assertEqual(self.tune("--max-evals", 3, script=f"tune/{name}.lua")["failures"], {})
        self.assertIn("---@class gs.Job", self.read("tune/.gridsmith/gridsmith.lua"))

    def test_init_refuses_to_guess_or_to_overwrite(self):
        self.write("two.cu", "__global__ void a(float *x) { x[0] = 1; }\n__global__ void b(float *x) { x[0] = 2; }")
        self.assertIn("--kernel: a, b", self.call(support.GRIDSMITH, "init", "two.cu", status=2).stderr)
        self.call(support.GRIDSMITH, "init", "two.cu", "--kernel", "b")
        self.assertIn("--force", self.call(support.GRIDSMITH, "init", "two.cu", "--kernel", "a", status=2).stderr)
        self.assertIn('kernel = "b"', self.read("two.lua"))

    def problem(self, *conditions, status=0, default=2, budget=(), fill=0, parameters=()):
        self.write(
            "k.cu",
            "__constant__ float taps[4];\n__global__ void k(float *y, float *x, float *same, int n) {"
            "for (int t = 0, i = (blockIdx.x * block_size_x + threadIdx.x) * tile; t < tile; t++, i++)"
            "if (i < n) y[i] = x[i + 3] * (tile % 2 ? taps : same)[i % 4]; }",
        )
        vector = {"Type": "float", "MemoryType": "Vector", "FillType": "Random", "FillValue": fill}
        self.write(
            "problem.json",
            json.dumps(
                {
                    "Budget": [{"Type": kind, "BudgetValue": amount} for kind, amount in budget],
                    "ConfigurationSpace": {
                        "TuningParameters": [
                            {
                                "Name": "block_size_x",
                                "Type": "int",
                                "Values": "[2**i for i in range(4, 9) if i != 6] + list(range(96, 97))",
                            },
                            {"Name": "tile", "Type": "int", "Values": "[1, 2, 3, 4]", "Default": default},
                            {"Name": "flag", "Type": "bool", "Values": "[True, False]"},
                            *parameters,
                        ],
                        "Conditions": [{"Expression": text} for text in conditions],
                    },
                    "KernelSpecification": {
                        "Language": "CUDA",
                        "KernelName": "k",
                        "KernelFile": "k.cu",
                        "ProblemSize": [1000],
                        "GridDivX": ["block_size_x", "tile"],
                        "LocalSize": {"X": "block_size_x"},
                        "Arguments": [
                            {
                                **vector,
                                "Name": "y",
                                "Size": "ProblemSize[0]",
                                "AccessType": "WriteOnly",
                                "FillType": "Constant",
                                "FillValue": 0,
                            },
                            {**vector, "Name": "x", "Size": "ProblemSize[0] + max(tile) - 1", "AccessType": "ReadOnly"},
                            {**vector, "Name": "taps", "Size": 4, "MemType": "Constant"},
                            {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 1000},
                        ],
                    },
                }
            ),
        )
        return self.call(support.GRIDSMITH, "init", "problem.json", "--force", "--output", "job.lua", status=status)

    def test_a_t1_problem_tunes(self):
        self.problem("block_size_x == 32 and flag")
        result = self.tune()
        self.assertEqual((len(result["trials"]), result["failures"]), (4, {}))

    def test_t1_numbers_may_be_quoted(self):
        self.problem(default="3", budget=[("ConfigurationCount", "7")], fill="5")
        for text in "tile = 3", "budget = { evals = 7 }", "gs.random(0, 5)":
            self.assertIn(text, self.read("job.lua"))
        self.assertNotIn("Default", self.read("job.lua"))
        self.assertRegex(self.problem(default="n/a", status=2).stderr, r"TuningParameters\[2\]: Default")
        self.assertRegex(self.problem(budget=[("TuningDuration", [1])], status=2).stderr, r"Budget\[1\].*a number")

    def test_a_t1_default_is_text_where_any_value_is(self):
        for values in "[1, 'auto']", "['off', 1, 'auto']":
            self.problem(parameters=[{"Name": "unroll", "Type": "string", "Values": values, "Default": "auto"}])
            self.assertRegex(self.read("job.lua"), 'baseline = .*unroll = "auto"')

    def test_what_a_t1_problem_cannot_keep_is_marked(self):
        for conditions, default in ((), 9), (("tile != 2",), 2):
            self.problem(*conditions, default=default, budget=[("ConfigurationFraction", 0.5)])
            self.assertRegex(self.read("job.lua"), r"CONFIRM: .*Default of tile\.")
            self.assertRegex(self.read("job.lua"), "CONFIRM: .*ConfigurationFraction")
            self.gridsmith("space")

    def test_t1_validation_search_and_seeds_are_honoured_or_marked(self):
        self.problem()
        problem = json.loads(self.read("problem.json"))
        kernel = problem["KernelSpecification"]
        kernel["Arguments"][1]["RandomSeed"] = 5
        kernel.update(GridDivY=[], GridDivZ=["1"])
        for method, search, texts in [
            ("SideBySideRelativeComparison", "Random", ["{abs = 0, rel = 0.25}", 'search = "random"']),
            ("Telepathy", "Firefly", ["CONFIRM: the ValidationMethod Telepathy", "CONFIRM: the Search Firefly"]),
        ]:
            reference = {"TargetName": "y", "FillType": "Constant", "FillValue": 0, "ValidationThreshold": 0.25}
            kernel["ReferenceArguments"] = [{**reference, "ValidationMethod": method}]
            self.write("PROBLEM.JSON", json.dumps({**problem, "Search": {"Name": search}}))
            self.call(support.GRIDSMITH, "init", "PROBLEM.JSON", "--force", "--output", "job.lua")
            for text in [*texts, "CONFIRM: the RandomSeed of x"]:
                self.assertIn(text, self.read("job.lua"))
            self.gridsmith("space")

    def test_t1_conditions_mean_what_they_do_in_python(self):
        for condition in [
            "32 < block_size_x * tile <= 256 != 3",
            "-tile ** 2 // 3 % 4 == 2 or not flag",
            "tile in (1, 3) and block_size_x not in [16, 256]",
            "flag + tile > 3 - (1 - flag)",
            "(tile % 2 or 5) > 1",
            "not tile - 1",
            "block_size_x / tile > min(40, 2 ** 2 ** 2 * 3)",
            "flag == 1 if tile > 2 else 1",
        ]:
            with self.subTest(condition):
                self.problem(condition)
                expected = [
                    config
                    for config in (
                        {"block_size_x": x, "tile": tile, "flag": flag}
                        for x in (16, 32, 128, 256, 96)
                        for tile in range(1, 5)
                        for flag in (True, False)
                    )
                    if eval(condition, dict(config))
                ]
                self.assertCountEqual(
                    json.loads(self.gridsmith("space", "--list", "--json").stdout)["configs"], expected
                )

    def test_anything_else_in_t1_is_named(self):
        for condition, words in [
            ("open('x')", "'open' is not supported"),
            ("tile.real", "'.' is not supported"),
            ("tiel > 1", "'tiel'"),
            ("tile & 1", "'&'"),
            ("(" * 99, "too deeply"),
        ]:
            self.assertRegex(self.problem(condition, status=2).stderr, r"Conditions\[1\].*" + re.escape(words))
