"""Size functions as C: the same answers as Lua, or a refusal that names the line."""

import json
import random

from tests import support

LIMIT = 2**63


def checked(value):
    if not -LIMIT <= value < LIMIT:
        raise ArithmeticError
    return value


OPERATIONS = [
    ("({} + {})", lambda a, b: checked(a + b)),
    ("({} - {})", lambda a, b: checked(a - b)),
    ("({} * {})", lambda a, b: checked(a * b)),
    ("({} // {})", lambda a, b: checked(a // b)),
    ("({} % {})", lambda a, b: a % b),
    ("gs.ceil_div({}, {})", lambda a, b: checked(-(checked(-a) // b))),
    ("gs.min({}, {})", min),
    ("gs.max({}, {})", max),
    ("gs.select(gs.at_most({0}, {1}), {0}, 7)", lambda a, b: a if a <= b else 7),
    ("gs.select(gs.divides({0}, {1}), -{0}, 1)", lambda a, b: checked(-a) if a and b % a == 0 else 1),
]


def expression(chance, depth):
    """Lua text, and the same as a Python function of n, whose // and % round as Lua's do."""
    if depth == 0:
        number = chance.choice([-7, -1, 2, 3, 64, 1000])
        return chance.choice(
            [
                ("s.n", lambda n: n),
                (f"(s.n - {abs(number)})", lambda n: n - abs(number)),
                (f"({number})", lambda n: number),
            ]
        )
    (left, first), (right, second) = expression(chance, depth - 1), expression(chance, chance.randrange(depth))
    text, apply = chance.choice(OPERATIONS)
    return text.format(left, right), lambda n: apply(first(n), second(n))


def value_or_none(function, n):
    try:
        return function(n)
    except ArithmeticError:
        return None


class RecordingSizes(support.Case):
    starts_cold = True

    def test_emitted_c_agrees_with_lua(self):
        chance = random.Random(4)
        safe = [
            pair
            for pair in (expression(chance, 3) for _ in range(200))
            if "s.n" in pair[0] and None not in [value_or_none(pair[1], n) for n in (500, 77)]
        ][:30]
        names = [f"v{i}" for i in range(len(safe))]
        self.write(
            "twice.cu",
            "__global__ void twice(long long *y, %s) { %s }"
            % (
                ", ".join(f"long long {name}" for name in names),
                "".join(f"y[{i}] = {name};" for i, name in enumerate(names)),
            ),
        )
        self.script(
            params="{}",
            sizes="{{n = 500}}",
            check_sizes="{{n = 77}}",
            checks="{sizes = false}",
            accepts="true",
            block="1",
            grid="1",
            args='function(s) return {gs.output("y", "i64", 30), %s} end'
            % ", ".join(f'gs.derived("{name}", "i64", {text})' for name, (text, _) in zip(names, safe)),
            reference="gs.expect(function(s) return {y = {%s}} end)" % ", ".join(text for text, _ in safe),
        )
        self.gridsmith("build")
        sizes = [*range(1, 70), *(chance.randrange(2**bits) + 1 for bits in range(8, 63) for _ in range(3))]
        printed = self.program(
            '#include "memory.h"\n#include "twice.h"\nint main(int count, char **words) { int64_t *y = allocate(240);'
            'for (int i = 1; i < count; i++) { if (twice_launch(NULL, atoll(words[i]), y)) { puts("null"); continue; }'
            "for (int k = 0; k < 30; k++) printf(\"%c%ld\", k ? ',' : '[', y[k]);\nputs(\"]\"); } }",
            "twice",
            arguments=sizes,
        )
        expected = [[value_or_none(function, n) for _, function in safe] for n in sizes]
        self.assertEqual(
            [json.loads(line) for line in printed.split()], [None if None in row else row for row in expected]
        )
        self.assertEqual({None in row for row in expected}, {True, False})

    def test_branching_on_a_size_names_the_line(self):
        for test in ("s.n % 4 == 0", "s.n == 12345", "gpu.sm_count ~= 80", "s.n > 9", "s.n / 2", "math.floor(s.n)"):
            with self.subTest(test):
                self.job(
                    accepts="true",
                    grid=(
                        f"function(c, s, gpu)\n local blocks = gs.ceil_div(s.n, c.BLOCK)\n if {test} then blocks ="
                        " blocks + 1 end\n return blocks end"
                    ),
                )
                self.refuses(2, r"job.lua:11: .*gs.select.*remove `accepts`")
                self.assertFalse(list(self.folder.glob("out/cache/*.json")))

    def test_a_job_without_accepts_may_use_any_lua(self):
        self.job(grid="function(c, s) return s.n > 9 and math.ceil(s.n / c.BLOCK) or 1 end")
        self.assertEqual(self.tune()["failures"], {})
