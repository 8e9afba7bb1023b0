"""Mistakes in scripts and on the command line."""

from tests import support


class Scripts(support.Case):
    def test_mistakes_name_the_place_and_the_remedy(self):
        buffers = '{gs.output("y", "f32", 9), %s}'
        for fields, pattern in [
            ({"tolerence": "{}"}, r"job.lua:12: .*'tolerence'; did you mean 'tolerance'"),
            ({"block": "function(c) return c.BLOK end"}, r"job.lua:8: .*did you mean 'BLOCK'"),
            ({"grid": "function(c, s, gpu) return gpu.sm_cout end"}, r"job.lua:9: .*did you mean 'sm_count'"),
            ({"grid": "function(c, s) return gs.ceildiv(1, 2) end"}, r"job.lua:9: .*did you mean 'ceil_div'"),
            ({"grid": "function(c, s) return s.n / 3 end"}, r"job.lua:9: .*whole number.*gs.ceil_div"),
            ({"grid": "function(c, s) return nil + 1 end"}, r"job.lua:9: attempt to perform arithmetic"),
            ({"grid": None}, "lacks `grid`"),
            ({"grid": "= 1"}, "job.lua:9: unexpected symbol"),
            ({"where": "{function(c) return c.BLOK > 1 end}"}, r"job.lua:12: .*did you mean 'BLOCK'"),
            ({"where": "{function(c) end}"}, "job.lua:12: .*true or false"),
            ({"name": '"two words"'}, "job.lua:3: .*C identifier"),
            ({"source": '"absent.cu"'}, "job.lua:4: .*'absent.cu' was not found"),
            ({"params": '{gs.param("BLOCK", {1, 1})}'}, "job.lua:7: BLOCK lists 1 twice"),
            ({"params": '{gs.param("BLOCK", gs.range(1, 1e9))}'}, "job.lua:7: .*more than 65535"),
            ({"baseline": "{BLOCK = 3}"}, "job.lua:12: .*not among its values"),
            ({"sizes": "{{n = 1}, {m = 2}}"}, "job.lua:6: .*no field 'm'"),
            ({"reference": None}, "`reference` or a `baseline`"),
            ({"args": buffers % 'gs.input("x", "f23", 9)'}, "job.lua:10: .*no type 'f23'"),
            ({"args": buffers % 'gs.derived("n", "i8", 200)'}, "job.lua:10: .*200, outside -128 to 127"),
            ({"args": buffers % 'gs.input("x", "f32", 2, {1, 2, 3})'}, "has 3 values, but the count is 2"),
            (
                {"args": 'function(s, c) return {gs.output("y", "f32", c.BLOCK)} end'},
                "only gs.scratch, gs.derived, .* may depend on c",
            ),
            ({"search": '"aneal"'}, "job.lua:12: .*did you mean 'anneal'"),
        ]:
            with self.subTest(fields):
                self.job(**fields)
                self.refuses(2, pattern)

    def test_an_endless_constraint(self):
        self.job(where="{function(c) while true do end end}")
        self.refuses(2, "job.lua:12: .*endless loop")

    def test_a_script_prints_to_stderr_and_requires_its_neighbours(self):
        self.write("shapes.lua", "print('chatter')\nreturn {blocks = 16}")
        self.job(grid='require("shapes").blocks')
        self.assertEqual(self.tune()["failures"], {})

    def test_bad_usage(self):
        self.job()
        for arguments, pattern in [
            (["--max-eval", 3], "did you mean '--max-evals'"),
            (["--jobs", 0], "--jobs takes"),
            (["--seconds", "nan"], "--seconds takes"),
            (["--seed"], "--seed takes K"),
            (["--shard", "0/2"], "I from 1"),
            (["--device", "gpu"], "cuda or host"),
            (["--set", "n"], "KEY=VALUE"),
            (["--config", "BLOCK=3"], r"choose from \[64, 256\]"),
            (["other.lua"], "cannot read other.lua"),
        ]:
            with self.subTest(arguments):
                self.refuses(2, pattern, "tune", *arguments)
        self.refuses(2, "cannot read absent.lua", script="absent.lua")
        self.assertIn("did you mean 'build'", self.call(support.GRIDSMITH, "biuld", status=2).stderr)

    def test_every_command_has_help_with_an_example(self):
        for command in "build tune emit check space replay report export merge init devices".split():
            self.assertIn(f"Example: gridsmith {command}", self.call(support.GRIDSMITH, command, "--help").stdout)

    def test_no_gpu_is_never_a_silent_fallback(self):
        self.job()
        for verb in ("tune", "build"):
            self.refuses(3, "--device host", verb, "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})

    def test_what_the_host_device_cannot_run(self):
        for before, head in [
            ('asm volatile("exit;");', ""),
            ("", "#include <cub/cub.cuh>"),
            ("using namespace nvcuda::wmma;", "#include <mma.h>"),
        ]:
            self.job(before, head)
            self.refuses(1, "the host device cannot run")
        self.job(cluster="2", grid="16")
        self.refuses(1, "the host device cannot run")
        self.job(objective='"energy"')
        self.refuses(3, "no energy counter")
