"""Wrong variants that a single launch, or a single set of inputs, would let through."""

from tests import support
from tests.support import SLOW, modes

# The last block to finish writes the result, and then should clear the count.
LAST_BLOCK = (
    "if (threadIdx.x || atomicAdd(&ticket, 1u) != gridDim.x - 1) return;"
    "for (int j = 0; j < n; j++) y[j] = 2 * x[j]; if (%s) ticket = 0; return;"
)


class Trust(support.Case):
    def test_right_on_the_first_launch_only(self):
        self.job(LAST_BLOCK % "MODE", head="__device__ unsigned ticket;", **modes([0, 1]))
        self.assertEqual(self.statuses(), {0: "wrong", 1: "ok"})

    def test_verify_launches_more_than_once(self):
        self.job(LAST_BLOCK % "n != 777", head="__device__ unsigned ticket;", accepts="true")
        self.gridsmith("build")
        self.assertIn("that was launch 2", self.call("out/twice/twice", "--n", 777, "--verify", status=1).stderr)

    def test_a_variant_that_remembers_its_first_inputs(self):
        self.job(**modes([0]))
        self.gridsmith("build")
        self.call("out/twice/twice", "--save", "y=y.bin")
        shortcut = f"if (MODE && i == 0) {{ y[0] = {self.numbers('y.bin')[0]!r}; return; }}"
        self.job(shortcut + SLOW % "MODE ? 0 : 2000", **modes([0, 1]))
        result = self.tune()
        self.assertEqual((result["best"]["config"], result["failures"]), ({"MODE": 0}, {"wrong": 1}))
        self.assertIn("with other random values", [t for t in result["trials"] if t["status"] != "ok"][0]["message"])

    def test_a_reference_kernels_own_argument_is_an_input(self):
        self.write(
            "plain.cu",
            "__global__ void plain(float *y, const float *x, int k) { for (int i = 0; i < 1000; i++)"
            " y[i] = k * x[i]; }",
        )
        reference = (
            'gs.kernel_reference {source = "plain.cu", kernel = "plain", block = 1, grid = 1,'
            ' args = {"y", "x", gs.derived("k", "i32", %d)}}'
        )
        self.job(reference=reference % 2)
        self.tune()
        self.job(reference=reference % 3)
        self.refuses(1, "the reference changed", "check")
        self.refuses(1, "no variant passed")


class UsersC(support.Case):
    def test_a_header_is_an_input_however_it_is_reached(self):
        def computed(name):
            self.write(f"odd $ #{name}.h", "#define K 2\n")
            return f'#define WHICH "odd $ #{name}.h"\n#include WHICH\n'

        self.job(init='gs.c_init("init.c", "fill")', main='"main.c"')
        self.write("init.c", computed("init") + "void fill(float *y, float *x, int n) { *x = K; }")
        self.write("main.c", computed("main") + '#include "twice.h"\nint main(void) { return K; }')
        self.write("twice_ref.c", computed("ref") + self.read("twice_ref.c").replace("x[n] + x[n]", "K * x[n]"))
        self.gridsmith("build")
        self.write("odd $ #main.h", "#define K 7\n")
        self.gridsmith("build")
        self.call("out/twice/twice", status=7)
        self.write("odd $ #init.h", "#define K 5\n")
        self.assertEqual(self.tune(verb="build")["measured"], 2)
        self.write("odd $ #ref.h", "#define K 3\n")
        self.refuses(1, "no variant passed", "build")

    def test_names_that_other_files_have(self):
        for name in ("time", "string", "stdint", "twice_ref"):
            self.job(name=f'"{name}"')
            self.gridsmith("build")
            self.call(f"out/{name}/{name}", "--verify")
