"""Several cards, on a mock driver and NVML. Its kernel is quickest with a block of 200, and crashes with 1000."""

import json
import sys
import zipfile

from tests import support
from tests.support import ROOT

GAIN = (
    'function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", s.n), gs.derived("n", "i32", s.n),'
    ' gs.constant("gain", "f32", 1, 1)} end'
)

CALLER = r"""#include "memory.h"
#include "twice.h"
_Alignas(16) float x[1000] = {1}, y[1000];
static inline void *context(void) { void *now; DRIVER("cuCtxGetCurrent", void **)(&now); return now; }
static void use(void *card) { DRIVER("cuCtxSetCurrent", void *)(card); }
static inline float launched(void *stream) { EXPECT(!twice_launch(stream, 1000, y, x)); return y[0]; }
int main(void) {
    void *cards[2], *streams[2];
    DRIVER("cuInit", unsigned)(0);
    for (int i = 0; i < 2; i++) {
        DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&cards[i], i);
        use(cards[i]);
        DRIVER("cuStreamCreate", void **, unsigned)(&streams[i], 0);
    }
    use(cards[0]);
    %s
}"""

FROM_PYTHON = """import ctypes, numpy, twice
class OnCardOne:
    def __init__(self, array): self.array = array
    def __dlpack_device__(self): return 2, 1
    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        (ctypes.c_int * 2).from_address(tensor + 8)[:] = 2, 1
        return capsule
x, y, context = numpy.ones(1000, "f"), numpy.zeros(1000, "f"), ctypes.c_void_p(7)
twice.twice_set_gain(numpy.array([3], "f"))
twice.describe("twice", n=1000)
twice.twice(n=1000, y=OnCardOne(y), x=OnCardOne(x))
ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
print(y[0], context.value)
"""


class Cards(support.Case):
    def setUp(self):
        super().setUp()
        self.job()
        self.tune("--out", "host")
        (checkers,) = [path for path in self.folder.glob("host/cache/*.bin") if b"gs_export_5" in path.read_bytes()]
        source, flags = ROOT / "tests/mock/cuda.c", ["-O1", "-D_GNU_SOURCE", "-shared", "-fPIC", "-fvisibility=hidden"]
        self.call("cc", *flags, f"-I{ROOT}/generator", source, "-o", "libcuda.so.1")
        (self.folder / "libnvidia-ml.so.1").symlink_to("libcuda.so.1")
        self.mock = {"MOCK": str(self.folder), "MOCK_CHECKERS": str(checkers), "LD_LIBRARY_PATH": str(self.folder)}
        self.device = "cuda"

    def call(self, *command, env=None, **options):
        return super().call(*command, env={**getattr(self, "mock", {}), **(env or {})}, **options)

    def cards(self, *lines, blocks="gs.range(100, 300, 5)", **fields):
        self.write("cards", "".join(line + "\n" for line in lines))
        self.write("log", "")
        parameters = '{gs.param("BLOCK", %s, {macro = false})}' % blocks
        self.job(params=parameters, checks="{races = false}", search='"random"', **fields)

    def launches(self):
        """The card and the block of each."""
        return [tuple(map(int, line.split())) for line in self.read("log").splitlines()]

    def on_both(self, *arguments):
        done = self.gridsmith("tune", "--device", "cuda:0,1", "--json", *arguments)
        return json.loads(done.stdout)["results"][0], done.stderr

    def library(self, body):
        self.cards("1 none Mock", "1 none Mock", blocks="{64}", args=GAIN)
        self.write("twice.cu", "__constant__ float gain[1];\n" + self.read("twice.cu"))
        self.write("twice_ref.c", self.read("twice_ref.c").replace("int n", "int n, const float *gain"))
        self.gridsmith("build", "--python")
        self.write("log", "")
        self.device = "host"
        return self.program(CALLER % body, "twice")

    def test_a_constant_is_in_every_context(self):
        self.library(
            """EXPECT(launched(NULL) == 2 && !twice_set_gain(NULL, (float[]){3}, 1));
            use(cards[1]);
            EXPECT(launched(NULL) == 6 && !twice_set_gain(NULL, (float[]){4}, 1));
            use(cards[0]);
            EXPECT(launched(NULL) == 8);
            DRIVER("cuDevicePrimaryCtxReset_v2", int)(0);
            EXPECT(launched(NULL) == 8 && !twice_release() && launched(NULL) == 8);"""
        )

    def test_a_stream_decides_the_card_and_the_thread_keeps_its_own(self):
        self.library(
            """EXPECT(!twice_set_gain(streams[1], (float[]){3}, 1) && context() == cards[0]);
            EXPECT(launched(streams[1]) == 6 && context() == cards[0] && launched(streams[0]) == 6);
            use(NULL);
            EXPECT(launched(streams[1]) == 6 && !context());"""
        )
        self.assertEqual([card for card, _ in self.launches()], [1, 0, 1])

    def test_python_and_the_executable_run_on_the_card_that_is_meant(self):
        self.library("")
        zipfile.ZipFile(*self.folder.glob("out/twice/*.whl")).extractall(self.folder / "site")
        self.assertEqual(self.call(sys.executable, "-c", FROM_PYTHON, env={"PYTHONPATH": "site"}).stdout, "6.0 None\n")
        for card in (1, "GPU-00000000-0000-0000-0000-000000000001"):
            self.call("out/twice/twice", "--device", card, "--verify")
        self.assertEqual({card for card, _ in self.launches()}, {1})
        self.assertIn("no GPU number 2", self.call("out/twice/twice", "--device", 2, status=3).stderr)

    def test_the_sanitizer_and_the_profiler_get_the_card_by_its_uuid(self):
        self.cards("1 none Mock", "1 none Mock", blocks="{64}")
        tool = self.write("tool.sh", 'while [ ! -x "$1" ]; do shift; done; exec "$@"')
        self.gridsmith("tune", "--device", "cuda:1", "--sanitize", env={"COMPUTE_SANITIZER": f"sh {tool}"})
        before = len(self.launches())
        self.gridsmith("explain", "--device", "cuda:1", env={"NCU": f"sh {tool}"})
        self.assertGreater(len(self.launches()), before)
        self.assertEqual({card for card, _ in self.launches()}, {1})

    def test_check_measures_every_card_by_its_whole_name(self):
        self.cards("1 none Mock H200", "1.5 none Mock H200", "1 none Mock H20", blocks="{64}")
        self.tune()
        self.gridsmith("check", "--measure", "--require-gpu", "h200")
        self.refuses(1, "on cuda:1, .*slowed by 50%", "check", "--measure", "--device", "cuda:0,1")
        self.refuses(1, "'Mock H20' is required", "check", "--measure", "--device", "cuda:2")
        self.refuses(1, "'H20' is required", "check", "--require-gpu", "H20")

    def test_a_card_that_keeps_failing_is_dropped_and_no_variant_is_blamed(self):
        for lost, lines in enumerate([("1 fails Mock", "1 none Mock"), ("1 none Mock", "1 wears Mock")]):
            self.cards(*lines, blocks="gs.range(100, 300)")
            result, said = self.on_both("--out", f"out{lost}")
            self.assertEqual((result["best"]["config"], result["failures"]), ({"BLOCK": 200}, {}))
            self.assertRegex(said, f"cuda:{lost} is lost.*known to be good")

    def test_the_only_card_wears_out_and_nothing_false_is_stored(self):
        self.cards("1 wears Mock")
        self.refuses(3, "cuda:0: a variant that is known to be good fails")
        self.cards("1 none Mock")
        result = self.tune()
        self.assertEqual((result["reused"] > 0, result["failures"]), (True, {}))

    def test_a_variant_that_crashes_is_still_blamed(self):
        self.cards("1 none Mock", "1 none Mock", blocks="{1000, 200, 64}")
        for seed in range(3):
            result, said = self.on_both("--seed", seed, "--out", f"out{seed}")
            self.assertEqual((result["failures"], "lost" in said), ({"crash": 1}, False))

    def test_a_card_with_no_free_memory_is_named(self):
        self.cards("1 full Mock", "1 none Mock")
        result, said = self.on_both()
        self.assertEqual(result["best"]["config"], {"BLOCK": 200})
        self.assertRegex(said, "cuda:0 is lost")
        self.refuses(3, "cuda:0: .*(memory|free)", "tune", "--out", "alone")

    def test_times_are_scaled_and_the_finals_go_to_the_quicker_card(self):
        self.cards("1.12 none Mock", "1 none Mock", blocks="gs.range(100, 300)")
        result, _ = self.on_both()
        for trial in result["trials"]:
            self.assertAlmostEqual(trial["time_ms"], 0.1 + 1e-4 * abs(trial["config"]["BLOCK"] - 200), delta=2e-5)
        self.assertGreater(len({block for card, block in self.launches() if card == 0}), 1)
        self.assertEqual((result["best"]["config"], result["best"]["time_ms"]), ({"BLOCK": 200}, 0.1))

    def test_the_finals_go_to_a_quiet_card(self):
        self.cards("1 shared Mock", "1 none Mock")
        self.assertIn("another process", self.on_both()[1])
        self.assertEqual({card for card, _ in self.launches()[-50:]}, {1})

    def test_a_new_worker_finds_the_same_card_or_none(self):
        for card, status in [(1, 0), (0, 3)]:
            self.cards("1 vanishes Mock", "1 none Mock", "1 none Mock", blocks="{64, 1000, 200}")
            done = self.gridsmith("tune", "--device", f"cuda:{card}", "--out", f"out{card}", status=status)
            self.assertEqual({card for card, _ in self.launches()}, {card})
            self.assertEqual("is no longer there" in done.stderr, status == 3)
            (self.folder / "crashed").unlink()
