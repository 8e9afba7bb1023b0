"""Specializing on a GPU, with the hazards that the host device cannot run."""

from tests import support
from tests.e2e import test_specializing as on_host
from tests.e2e.test_specializing import TWICE

GROUPS = "#include <cooperative_groups.h>"


class Forms(on_host.Forms):
    device = "cuda"

    def test_nvcc_compiles_it_beside_host_code_that_launches_it(self):
        self.kernel(compiler='"nvcc"')
        self.write("twice.cu", self.read("twice.cu") + "void call(float *y) { twice<<<1, 64>>>(y, y + 64, 64); }\n")
        self.applies_all()
        self.runs("coarsen=4")


class Hazards(on_host.Hazards):
    device = "cuda"

    def test_inline_ptx_that_reads_the_block_index(self):
        self.kernel('unsigned b; asm("mov.u32 %0, %%ctaid.x;" : "=r"(b));' + TWICE.replace("blockIdx.x", "b"))
        self.leaves_out("coarsen", "inline PTX")

    def test_a_grid_wide_group(self):
        self.kernel("cooperative_groups::this_grid().sync();" + TWICE, GROUPS, cooperative="true")
        self.leaves_out("coarsen", "cooperative")

    def test_a_group_that_only_numbers_the_threads(self):
        self.kernel("int i = cooperative_groups::this_grid().thread_rank(); if (i < n) y[i] = 2 * x[i];", GROUPS)
        self.leaves_out("coarsen", "`this_grid`")

    def test_clusters(self):
        if not any(name in support.gpu_name() for name in ("H100", "H200")):
            self.skipTest("this GPU may have no clusters")
        self.kernel(cluster="2")
        self.leaves_out("coarsen", "clusters")

    def test_blocks_that_wait_for_each_other(self):
        self.kernel(
            "for (int t = 0; blockIdx.x && t < 100 && !*(volatile int *)&ready; t++) {}\n"
            "if (blockIdx.x == 0) ready = 1;" + TWICE,
            "__device__ int ready;",
        )
        self.leaves_out("coarsen", "`volatile`")


class Shipping(on_host.Shipping):
    device = "cuda"

    def test_another_kind_of_gpu_gets_the_plain_variant(self):
        self.kernel(self.waste("n - 1000") + TWICE, accepts="true", specialize='{"sizes"}')
        self.gridsmith("build")
        self.assertEqual(self.program(on_host.CALLER, "twice"), "010")
        self.assertEqual(self.program(on_host.CALLER, "twice", env={"GRIDSMITH_FORCE_PTX": "1"}), "000")
