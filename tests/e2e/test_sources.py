"""Sources as people write them, with NVRTC and no GPU."""

from tests import support

BODY = "int i = blockIdx.x * %s + threadIdx.x; if (i < n) y[i] = 1;"


class Sources(support.Case):
    def compiles(self, **options):
        return self.call(support.GRIDSMITH, *"check --compile --arch sm_90 --max-evals 2 job.lua".split(), **options)

    def test_init_takes_no_declared_name_for_a_macro(self):
        for head, name in [("", "BLOCK_SIZE"), ("", "BLOCK_X"), ("#include <cstdlib>\n", "block_size_x")]:
            body = f"{'uint' if head else 'int'} {name} = blockDim.x; {BODY % name}"
            self.write("job.cu", f"{head}__global__ void k(float *y, int n) {{ {body} }}")
            self.call(support.GRIDSMITH, "init", "job.cu", "--force")
            self.compiles()

    def test_the_short_names_of_the_c_library(self):
        for header in ("stdlib.h", "cuda_runtime.h"):
            self.job(head=f"#include <{header}>\ntypedef unsigned uint;", before="ushort a = i; ulong b = a; i = b;")
            self.compiles()

    def test_a_parameter_that_the_source_declares_gets_the_remedy(self):
        self.job(params='{gs.param("BLOCK", {64})}', head="template <int BLOCK>", kernel='"twice<64>"')
        self.assertIn("{macro = false}", self.compiles(status=1).stderr)

    def test_a_job_may_have_as_many_steps_as_a_radix_sort(self):
        steps = 'function() local all = {} for i = 1, 64 do all[i] = {kernel = "twice", block = 64, grid = 16} end'
        self.job(kernel=None, block=None, grid=None, steps=steps + " return all end")
        self.gridsmith("build")
        self.call("out/twice/twice", "--verify")
