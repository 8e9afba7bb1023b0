"""`check --compile`, with each toolkit that tools/toolkit.sh has fetched. `make test-toolkits` fetches all."""

import json
import unittest

from tests import support
from tests.support import FIELDS, ROOT

HOMES = sorted(ROOT.glob("out/cuda-1?.*"))
HEADERS = "algorithm cstdint cmath type_traits cuda_fp16.h cuda_bf16.h cooperative_groups.h cuda.h".split()
MAP = 'gs.tensor_map("map", "x", {shape = {s.n}, %s})'


def with_argument(argument):
    return FIELDS["args"].replace("} end", f", {argument}}} end")


class Toolkits(support.Case):
    def compile(self, *arguments, **options):
        return self.call(support.GRIDSMITH, "check", "--compile", "--arch", "sm_90", *arguments, **options)

    def each_toolkit(self):
        if not HOMES:
            self.skipTest("`make test` fetches other releases of CUDA")
        return [{"CUDA_HOME": str(home)} for home in HOMES]

    def counts(self, *arguments, **options):
        summary = json.loads(self.compile(*arguments, "--json", **options).stdout)
        return [(job["compiled"], job["failed"]) for job in summary.get("jobs", [summary])]

    def test_every_shipped_kernel_compiles_with_each_toolkit(self):
        for toolkit in [{}, *self.each_toolkit()]:
            for script in sorted((ROOT / "tuning").glob("*.lua")):
                self.assertEqual(set(self.counts(script, "--max-evals", 1, env=toolkit)), {(1, 0)}, (toolkit, script))

    def test_headers_and_a_tensor_map_in_a_struct_with_each_toolkit(self):
        for toolkit in self.each_toolkit():
            headers = [name for name in HEADERS if name != "algorithm" or toolkit["CUDA_HOME"][-4:] >= "12.6"]
            self.job(
                "if (std::max(i, p.k) < 0) return;" if "algorithm" in headers else "",
                "".join(f"#include <{name}>\n" for name in headers) + "struct P { int k; CUtensorMap map; };",
                args=with_argument('gs.struct("p", {gs.scalar("k", "i32", 2), %s})' % (MAP % "box = {4}")),
                reference=None,
                baseline="{BLOCK = 64}",
            )
            self.write("twice.cu", self.read("twice.cu").replace("int n)", "int n, const __grid_constant__ P p)"))
            self.assertEqual(self.counts("job.lua", env=toolkit), [(2, 0)], toolkit)

    def test_a_conda_environment(self):
        self.each_toolkit()
        (self.folder / "conda/targets/x86_64-linux").mkdir(parents=True)
        (self.folder / "conda/lib").symlink_to(HOMES[-1] / "lib")
        (self.folder / "conda/targets/x86_64-linux/include").symlink_to(HOMES[-1] / "include")
        self.job(head="#include <cuda_fp16.h>\n#include <cstdint>")
        self.assertEqual(self.counts("job.lua", env={"CUDA_HOME": str(self.folder / "conda")}), [(2, 0)])

    def test_what_cannot_run_is_refused_by_name(self):
        child = {"head": "__global__ void child() {}", "before": "if (!i) child<<<1, 1>>>();", "flags": '{"-rdc=true"}'}
        for status, words, fields in [
            (1, "device-side launches", child),
            (2, "link-time optimisation", {"flags": '{"-dlto"}'}),
            (1, "needs sm_100a, which sm_90 cannot run", {"arch": '"sm_100a"'}),
            (1, "tensor map 'map'.*12 bytes", {"args": with_argument(MAP % "box = {3}")}),
            (1, "beyond the swizzle", {"args": with_argument(MAP % "box = {16}, swizzle = 32")}),
        ]:
            self.job(**fields)
            self.assertRegex(self.compile("job.lua", status=status).stderr, words)

    def test_a_bad_tensor_map_costs_only_its_configuration(self):
        self.job(
            head="#include <cuda.h>",
            args=with_argument(MAP % "box = function(c) return {c.MODE} end"),
            **support.modes([4, 3, 8]),
        )
        self.write("twice.cu", self.read("twice.cu").replace("int n)", "int n, const __grid_constant__ CUtensorMap m)"))
        self.assertEqual(self.counts("job.lua"), [(2, 1)])

    @unittest.skipUnless(support.CUTLASS.exists(), "examples/cutlass/gemm.lua says how to fetch CUTLASS")
    def test_the_cutlass_example(self):
        script, headers = ROOT / "examples/cutlass/gemm.lua", f"cutlass={support.CUTLASS}"
        counts = json.loads(self.compile(script, "--set", headers, "--max-evals", 2, "--json").stdout)
        self.assertEqual((counts["compiled"] > 0, counts["failed"]), (True, 0))

    def test_it_finds_what_would_fail_on_a_gpu(self):
        self.job("#if MODE == 2\n#error no\n#endif".join("\n\n"), **support.modes(range(5)), baseline="{MODE = 0}")
        counts = json.loads(self.compile("job.lua", "--json").stdout)
        self.assertEqual((counts["compiled"], counts["failed"]), (4, 1))
        self.assertFalse(self.lock_path().exists())
        for words, fields in [
            ("undefined", {"before": "nonsense();"}),
            ("thrice", {"kernel": '"thrice"'}),
            ("argument", {"args": '{gs.output("y", "f32", 1)}'}),
        ]:
            self.job(**fields)
            done = self.compile("job.lua", status=1)
            self.assertIn(words, done.stdout + done.stderr)
