"""What only a GPU can show."""

import json
import shutil
import unittest

from tests import support
from tests.support import FIXTURES, NVCC, ROOT, SLOW, modes


class Gpu(support.Case):
    device = "cuda"

    def test_too_many_registers_for_the_block(self):
        self.job(
            "float v[96] = {};\nfor (int turn = 0; turn < n; turn++)\n#pragma unroll\n"
            "for (int k = 0; k < 96; k++) v[k] = v[k] * v[95 - k] + x[k];\n"
            "#pragma unroll\nfor (int k = 0; k < 96; k++) if (v[k] == -1) return;",
            params='{gs.param("MODE", {128, 1024}, {macro = false})}',
            block="function(c) return c.MODE end",
            grid="8",
        )
        trials = self.trials()
        self.assertEqual((trials[128]["status"], trials[1024]["status"]), ("ok", "launch_error"))
        self.assertIn("registers", trials[1024]["message"])

    def test_the_same_variant_first_and_last_is_a_tie(self):
        self.job(
            SLOW % 20000,
            params='{gs.param("MODE", gs.range(1, 30), {macro = false})}',
            block="256",
            grid="function(c) return 3 + c.MODE end",
        )
        trials = self.trials("--strategy", "exhaustive")
        self.assertAlmostEqual(trials[1]["time_ms"] / trials[30]["time_ms"], 1, delta=0.02)

    def test_another_device_reuses_nothing(self):
        self.job()
        self.tune("--device", "host")
        self.assertEqual(self.tune()["reused"], 0)

    def test_toolkit_headers_need_no_flags(self):
        self.write("sibling.h", "#define TWO 2")
        self.job(
            "__shared__ cub::BlockReduce<int, B>::TempStorage room; if (cub::BlockReduce<int, B>(room).Sum(TWO) != 2 *"
            " B && threadIdx.x == 0) return;",
            "#include <cuda_fp16.h>\n#include <stdint.h>\n#include <math.h>\n#include"
            ' <cub/block/block_reduce.cuh>\n#include "sibling.h"',
            params='{gs.param("B", {64})}',
            block="64",
            grid="16",
        )
        self.assertEqual(
            self.tune("--out", self.folder / "out", script=self.folder / "job.lua", cwd="/")["failures"], {}
        )

    def test_clusters_cooperation_and_a_required_arch(self):
        for before, fields in [
            ("if (cooperative_groups::this_cluster().num_blocks() != 2) return;", {"cluster": "2", "arch": '"sm_90a"'}),
            ("cooperative_groups::this_grid().sync();", {"cooperative": "true"}),
        ]:
            self.job(before, "#include <cooperative_groups.h>", **modes([0]), **fields)
            self.gridsmith("build")
            self.call("out/twice/twice", "--verify")
        self.job(arch='"sm_120a"')
        self.refuses(3, "the job needs sm_120a")

    def test_dispatch_by_name_then_architecture_then_ptx(self):
        self.job()
        self.tune()
        lock = json.loads(self.read("job.lock"))
        here = lock["entries"][0]
        sibling = {**here, "gpu": {**here["gpu"], "name": "A sibling"}}
        older = {**here, "gpu": {**here["gpu"], "name": "An older card", "arch": "sm_75"}}
        for entries, number, untuned in [
            ([older, sibling, here], 2, False),
            ([older, sibling], 1, False),
            ([older], 0, True),
        ]:
            self.write("job.lock", json.dumps({**lock, "entries": entries}))
            self.gridsmith("emit", "--allow-rebuild")
            self.assertEqual(json.loads(self.call("out/twice/twice", "--verify", "--json").stdout)["variant"], number)
            self.assertEqual("untuned" in self.call("out/twice/twice", "--info").stdout, untuned)

    def test_ptx_can_be_forced(self):
        self.job()
        self.gridsmith("build")
        self.assertRegex(
            self.call("out/twice/twice", "--verify", env={"GRIDSMITH_FORCE_PTX": "1"}).stdout,
            "untuned.*\nverify: passed",
        )

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_beside_the_cuda_runtime(self):
        self.job()
        for options in ([], ["--adaptive", 2]):
            self.gridsmith("build", *options)
            if not options:
                self.call(NVCC, "-c", "-arch=native", "-Iout/twice", FIXTURES / "application.cu")
            self.call(NVCC, "-arch=native", "application.o", "out/twice/libtwice.a", "-o", "application")
            self.assertEqual(self.call("./application", env={"GRIDSMITH_STATE": str(self.folder)}).stdout, "fine\n")

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_nvcc_tunes_and_builds_the_cuda_source(self):
        self.job(
            "\n#pragma unroll MODE\nfor (int k = 0; k < n; k++) if (x[k] < 0) return;",
            head="#include <vector>\nstatic std::vector<int> host_only;",
            **modes([0, 1]),
            accepts="true",
        )
        self.gridsmith("build", "--compiler", "nvcc", "--cuda-source")
        self.call("out/twice/twice", "--verify")
        self.write(
            "user.cu",
            '#define ON_GPU 1\n#include "memory.h"\n#include "twice.cu"\nint main() { cudaFree(0); float *x ='
            " counting(777), *y = counting(777);EXPECT(!twice_launch_cuda(NULL, 777, y, x) && float_at(y, 776) =="
            " 1552); }",
        )
        (self.folder / "twice.cu").unlink()
        self.call(NVCC, "-arch=native", "-Iout/twice", f"-I{FIXTURES}", "user.cu", "-o", "user")
        self.call("./user")

    @unittest.skipUnless(shutil.which("compute-sanitizer"), "there is no compute-sanitizer")
    def test_the_sanitizer_sees_a_bad_read(self):
        self.job("if (((const volatile float *)x)[i] == -1) return;", checks="{reads = false}")
        self.refuses(1, "(?s)memcheck faults the winner.*Invalid __global__ read", "tune", "--sanitize")
        self.assertFalse(self.lock_path().exists())
        self.job()
        self.assertIn("racecheck finds nothing", self.gridsmith("tune", "--sanitize").stderr)

    def test_another_process_draws_a_warning(self):
        self.job(SLOW % 20000, params='{gs.param("BLOCK", gs.range(32, 1024), {macro = false})}', search='"exhaustive"')
        other = self.start("--out", "other", "--lock", "other.lock")
        other.stderr.readline()
        self.assertIn("another process is using the GPU", self.gridsmith("tune", "--max-evals", 4).stderr)

    def test_blocking_launches_do_not_stall_the_timer(self):
        self.job()
        self.assertEqual(self.tune(verb="build", env={"CUDA_LAUNCH_BLOCKING": "1"})["failures"], {})
        self.call("out/twice/twice", "--bench", env={"CUDA_LAUNCH_BLOCKING": "1"})

    @unittest.skipUnless((ROOT / "out/cuda-12.4").exists(), "`sh tools/toolkit.sh 12.4` fetches CUDA 12")
    def test_cuda_12(self):
        self.job(head="#include <cuda_fp16.h>\n#include <stdint.h>", accepts="true")
        self.gridsmith("build", env={"CUDA_HOME": str(ROOT / "out/cuda-12.4")})
        self.assertIn("nvrtc 12.4", self.read("job.lock"))
        self.assertIn("driver 550", self.call("out/twice/twice", "--info").stdout)
        self.call("out/twice/twice", "--verify")

    def test_a_tensor_map_and_a_device_reference(self):
        script = ROOT / "tuning/gemm.lua"
        self.gridsmith("emit", "--job", "gemm_bf16", "--allow-rebuild", script=script)
        self.call("out/gemm_bf16/gemm_bf16", "--m=100", "--n=48", "--k=16", "--save", "c=c.raw")
        self.assertGreater(len(set(self.numbers("c.raw", "H"))), 500)
        shown = self.gridsmith("tune", "--job", "gemm_bf16", "--max-evals", 2, "--lock", "own.lock", script=script)
        self.assertIn("the rival takes", shown.stdout)
        self.assertNotIn("failures", shown.stdout)

    @unittest.skipUnless(shutil.which("ncu"), "there is no Nsight Compute")
    def test_explain_reads_counters_or_says_why_not(self):
        self.job(sizes="{{n = 1 << 24}}", baseline="{BLOCK = 64}", work="function(s) return {bytes = 8 * s.n} end")
        self.tune()
        denied = self.gridsmith("explain", env={"NCU": "sh " + str(self.write("ncu", "echo ERR_NVGPUCTRPERM"))}).stdout
        self.assertRegex(denied, "(?s)registers.*roof is that of memory.*no hardware counters: the driver keeps")
        found = json.loads(self.gridsmith("explain", "--json").stdout)
        if "ERR_NVGPUCTRPERM" in found.get("no_counters", ""):
            self.skipTest("the driver denies counters")
        self.assertAlmostEqual(found["winner"]["counters"]["dram"], found["winner"]["roof_share"], delta=0.25)
        self.assertIn("long_scoreboard", found["baseline"]["counters"]["stalls"])
        self.assertIn("L2 hits", self.gridsmith("explain", "--no-counters").stdout)

    def test_the_front_of_time_and_energy(self):
        self.job(SLOW % "MODE * 20000", **modes([1, 8]), objective='{"time", "energy"}')
        self.assertEqual([finding["config"] for finding in self.tune()["front"]], [{"MODE": 1}])

    def test_energy_as_the_objective(self):
        self.job(SLOW % "MODE * 20000", **modes([1, 8]), objective='"energy"')
        result = self.tune()
        self.assertEqual(result["best"]["config"], {"MODE": 1})
        self.assertTrue(20 < result["best"]["energy_mj"] / result["best"]["time_ms"] < 1500, "watts")
