"""The kernels that ship, at a small size and at awkward ones."""

from tests import support

AWKWARD = {
    "matadd": ["--n=33"],
    "vecadd": ["--n=4099"],
    "simple": ["--n=19"],
    "mean": ["--n=131"],
    "primes": ["--n=7919"],
    "transpose": ["--rows=65", "--columns=3"],
    "convolution": ["--width=67", "--height=5"],
    "matmul": ["--m=257", "--n=35", "--k=19"],
}


class Library(support.Case):
    def build(self, name):
        result = self.tune("--max-evals", 4, verb="build", script=support.ROOT / f"tuning/{name}.lua")
        self.assertEqual(result["failures"], {})

    def check(self, name):
        self.build(name)
        self.assertIn("verify: passed", self.call(f"out/{name}/{name}", "--verify", *AWKWARD[name]).stdout)

    def test_each_way_that_the_convolution_reads_its_input(self):
        common = "BLOCK_X=8,BLOCK_Y=8,TILE_Y=3,ROLLED=true,CONSTANT=true,READ_ONLY=false"
        ways = [(1, "true", "false"), (8, "true", "false"), (1, "false", "false"), (12, "true", "true")]
        for tile, shared, paired in ways:
            config = f"{common},TILE_X={tile},SHARED={shared},PAIRED={paired}"
            with self.subTest(config):
                done = self.gridsmith("tune", "--config", config, script=support.ROOT / "tuning/convolution.lua")
                self.assertIn("\nok: ", done.stdout)


for job in AWKWARD:
    setattr(Library, f"test_{job}", lambda self, name=job: self.check(name))
