"""The emitted library and executable."""

import json

from tests import support
from tests.support import SLOW, modes, npy

PRELUDE = '#include "memory.h"\n#include "twice.h"\n'


class Artefact(support.Case):
    def test_the_nearest_accepted_size_is_chosen(self):
        self.job(
            sizes="{{n = 100}, {n = 1000}, {n = 10000}}",
            params='{gs.param("BLOCK", {32, 64, 128}, {macro = false})}',
            where="{function(c, s) return c.BLOCK == ({[100] = 32, [1000] = 64, [10000] = 128})[s.n] end}",
            accepts=(
                "function(c, s) return gs.all(gs.at_most(s.n, 50000), gs.divides(c.BLOCK == 128 and 2 or 1, s.n)) end"
            ),
        )
        self.gridsmith("build")
        self.program(
            PRELUDE + """int main(void) {
            twice_variant v;
            EXPECT(!twice_select(316, &v) && v.block[0] == 32 && v.grid[0] == 10 && v.size[0] == 100);
            EXPECT(!twice_select(317, &v) && v.block[0] == 64 && v.grid[0] == 5 && !strcmp(v.config, "BLOCK=64"));
            EXPECT(!twice_select(9000, &v) && v.block[0] == 128 && !twice_select(9001, &v) && v.block[0] == 64);
            float *x = counting(9004), *y = counting(9004);
            EXPECT(!twice_launch(NULL, 9001, y, x) && float_at(y, 9000) == 18000 && float_at(y, 9001) == 9001);
            EXPECT(twice_launch(NULL, 50001, y, x) == TWICE_ERROR_SIZE);
            EXPECT(twice_launch(NULL, -1, y, x) == TWICE_ERROR_SIZE);
            EXPECT(twice_launch(NULL, 10, y + 1, x) == TWICE_ERROR_POINTER);
            EXPECT(twice_launch(NULL, 10, y, NULL) == TWICE_ERROR_POINTER);
            EXPECT(twice_launch(NULL, 0, NULL, NULL) == TWICE_OK);
            EXPECT(strstr(twice_strerror(TWICE_ERROR_POINTER), "misaligned"));
            EXPECT(!twice_release() && !twice_release());
            EXPECT(!twice_launch(NULL, 9002, y, x) && float_at(y, 9001) == 18002);
        }""",
            "twice",
        )

    def test_two_artefacts_of_one_kernel(self):
        for name, block in [("twice", 32), ("again", 128)]:
            self.job("if (blockDim.x != BLOCK) return;", name=f'"{name}"', params='{gs.param("BLOCK", {%d})}' % block)
            self.gridsmith("build")
            symbols = self.call("nm", "-g", "--defined-only", "-j", f"out/{name}/lib{name}.a").stdout.split()
            self.assertEqual([symbol for symbol in symbols if not symbol.startswith((f"{name}_", "lib"))], [])
        self.program(
            PRELUDE + """#include "again.h"
        int main(void) {
            EXPECT(!twice_init());
            float *x = counting(1000), *y = counting(1000);
            EXPECT(!twice_launch(NULL, 1000, y, x) && !again_launch(NULL, 1000, x, y) && float_at(x, 999) == 3996);
            EXPECT(twice_launch(NULL, 999, y, x) == TWICE_ERROR_SIZE);
        }""",
            "twice",
            "again",
        )

    def test_a_workspace(self):
        self.write(
            "twice.cu", "__global__ void twice(float *y, char *a, long long *b) { a[2] = 1; *y = b[4] / 4294967296; }"
        )
        self.script(
            params="{}",
            block="1",
            grid="1",
            args='{gs.output("y", "f32", 1), gs.scratch("a", "i8", 3), gs.scratch("b", "i64", 5, 3 << 32)}',
            reference="gs.expect {y = 3}",
        )
        self.gridsmith("build")
        self.program(
            PRELUDE + """int main(void) {
            size_t bytes = twice_workspace_size(1000);
            float *y = counting(4);
            char *workspace = allocate(bytes);
            EXPECT(bytes == 256 + 40 && !twice_launch(NULL, 1000, y, workspace, bytes) && float_at(y, 0) == 3);
            EXPECT(twice_launch(NULL, 1000, y, workspace, bytes - 1) == TWICE_ERROR_WORKSPACE);
            EXPECT(twice_launch(NULL, 1000, y, workspace + 1, bytes) == TWICE_ERROR_WORKSPACE);
        }""",
            "twice",
        )

    def test_the_executable_loads_saves_and_refuses(self):
        self.job(accepts="true")
        self.gridsmith("build")
        self.write("x.npy", npy([1, 2, 3]))
        self.call("out/twice/twice", "--n", 3, "--load", "x=x.npy", "--save", "y=y.npy")
        self.call("out/twice/twice", "--n", 3, "--load", "x=y.npy", "--save", "y=y.raw")
        self.assertEqual(self.numbers("y.raw"), [4, 8, 12])
        self.assertEqual(json.loads(self.call("out/twice/twice", "--verify", "--json").stdout)["mismatches"], 0)
        self.assertIn("--n ", self.call("out/twice/twice", "--help").stdout)
        for contents in (npy([1, 2]), npy([1, 2, 3], "<i4", "i"), npy([1, 2, 3])[:-1], npy([1, 2, 3])[:20], b""):
            self.write("x.npy", contents)
            self.assertIn(
                "x.npy",
                self.call("out/twice/twice", "--n", 3, "--load", "x=x.npy", "--save", "y=no.npy", status=2).stderr,
            )
        for size in (2**31, 2**62, 2**64, -1, "ten"):
            self.call("out/twice/twice", "--n", size, "--save", "y=no.npy", status=2)
        self.call("out/twice/twice", "--m", 3, status=2)
        self.assertEqual(list(self.folder.glob("no*")), [])
        needed = self.call("readelf", "-d", "out/twice/twice").stdout
        libraries = [line.split()[-1] for line in needed.splitlines() if "NEEDED" in line and "[ld-" not in line]
        self.assertEqual(libraries, ["[libc.so.6]"])

    def test_verify_fails_on_a_mismatch(self):
        self.job("if (n == 77 && i == 5) return;", accepts="true")
        self.gridsmith("build")
        self.assertIn("y[5] is", self.call("out/twice/twice", "--n", 77, "--verify", status=1).stderr)

    def test_the_users_own_main(self):
        self.write(
            "mine.c",
            '#include "twice.h"\n#include <stdio.h>\nint main(void) { twice_variant v; return twice_select(1000, &v) ||'
            " puts(v.config) < 0; }",
        )
        self.job(main='"mine.c"')
        self.gridsmith("build")
        self.assertRegex(self.call("out/twice/twice").stdout, r"^BLOCK=\d+\n$")

    def test_it_adapts_and_remembers(self):
        self.job(
            "if (i == 0)" + SLOW % "20000 * (n == 1000 ? 1 + MODE : 5 - 2 * MODE)", **modes(range(3)), accepts="true"
        )
        self.gridsmith("build", "--adaptive", 3)
        state = {"GRIDSMITH_STATE": str(self.folder / "state")}

        def chosen(*arguments, env=state):
            return (
                self.call("out/twice/twice", "--n", 500, *arguments, env=env)
                .stdout.splitlines()[-1]
                .replace("Here: ", "")[:6]
            )

        self.assertEqual([chosen("--info"), chosen("--repeat", 60), chosen("--info")], ["MODE=0", "MODE=2", "MODE=2"])
        self.write("state/twice.state", self.read("state/twice.state").replace(" 2 500", " 1 500") + "\n\0\xff" * 200)
        self.assertEqual([chosen("--info"), chosen("--repeat", 60), chosen("--info")], ["MODE=0", "MODE=2", "MODE=2"])
        self.assertEqual(
            chosen("--repeat", 60, env={"GRIDSMITH_STATE": str(self.folder / "job.lua/unwritable")}), "MODE=2"
        )

    def test_check_measures(self):
        self.job(SLOW % 200)
        self.tune()
        self.gridsmith("check", "--measure", "--slack", 1000)
        lock = json.loads(self.lock_path().read_text())
        lock["entries"][0]["winner"]["time_ms"] /= 100
        self.lock_path().write_text(json.dumps(lock))
        self.refuses(1, "has slowed by", "check", "--measure")
