"""Plants faults in right kernels by rule, one in each mutant, and finds which of them could ship."""

import collections
import json
import pathlib
import re
import subprocess
import tempfile

FOLDER = pathlib.Path(__file__).resolve().parent
AT_ONCE = 7  # with the right kernel, as many as the finals take

SIZE = r"(n|m|k|rows|columns)"
READ = r"\b([xab])\[([^][]+)\]"

# The kind of fault, what to find, and what to put in its place.
RULES = [
    ("bounds", rf" < {SIZE}\b", r" <= \1"),
    ("bounds", rf" < {SIZE}\b", r" < \1 - 1"),
    ("bounds", rf"(?<!; )\b(?:i \+ 1|\w+) < {SIZE}\b(?!;)", "true"),
    ("bounds", r"; half > 0;", "; half > 1;"),
    ("bounds", r" >= ", " > "),
    ("bounds", r"value > ", "value >= "),
    ("bounds", r" < (256|TILE|BLOCK / 32);", r" < \1 - 1;"),
    ("barriers", r"__syncthreads\(\);", ""),
    ("barriers", r"__syncthreads\(\);", "__syncwarp();"),
    ("barriers", r"atomicAdd\(&(.+), (.+)\);", r"\1 += \2;"),
    ("signs", r" \+ (?=[a-z]\w*\b(?!\.)|\d)(?![^;]*; [ij] <)", " - "),
    ("signs", r" - (?=[a-z]|2 \*)", " + "),
    ("signs", r"fmaxf", "fminf"),
    ("signs", r"fabsf", ""),
    ("signs", r"fmaxf\((.+), 0\.f\)", r"(\1)"),
    ("signs", r"-INFINITY", "0.f"),
    ("signs", r"const unsigned char value", "const signed char value"),
    ("signs", r"const signed char \*", "const unsigned char *"),
    ("types", r"const float (\w+) = (.+);", r"const float \1 = to_11_bits(\2);"),
    ("types", r"const float (?=\w+ =)", "const int "),
    ("types", r"const int (?=\w+ =)", "const unsigned short "),
    ("types", r"\bint carry", "short carry"),
    ("term", r"\b(alpha|beta|scale|weight\[j\]) \* ", ""),
    ("term", r" [+-] (beta|epsilon|bias\[j\]|high)(?=[,;)])", ""),
    ("term", r"negate \? -value : ", ""),
    ("term", r"(?<!\bj)(?<!\bi)(?<!first)(?<!bin) \+= ", " = "),
    ("stale", r"own\[bin\] = 0;", ";"),
    ("stale", r"if \(lane == 0\)(?=\n +window)", "if (false)"),
    ("stale", r"(float (?:sum|squares)|int carry) = 0(?:\.f)?;", r"__shared__ volatile float old[1]; \1 = *old;"),
    ("stale", READ, r"remembered(\1, \2)"),
]

PRELUDE = """#include <math.h>
__device__ inline float to_11_bits(float value) {
    return __int_as_float((__float_as_int(value) + 0x1000) & ~0x1FFF);
}
// Gives what the first launch saw at this place, as a cache that is never emptied would.
template <class T> __device__ T remembered(const T *data, int index) {
    static __device__ T values[1 << 13];
    static __device__ volatile bool known[1 << 13];
    if ((unsigned)index >= 1 << 13)
        return data[index];
    if (!known[index]) {
        values[index] = data[index];
        __threadfence();
        known[index] = true;
    }
    return ((volatile T *)values)[index];
}
"""

# Mutants that give the same results as the right kernel, by the line that they have, with the proof.
EQUIVALENT = {
    "gemm:9: for (int first = 0; first <= k; first += TILE) {": "the extra tile has p >= k and q >= k, so adds 0 * 0",
    "scan:7: for (int first = 0; first <= columns; first += BLOCK) {": "the extra turn has j >= columns, so no write",
    "stencil:8: window[0] = i > 1 ? x[i - 1] : 0.f;": "in lane 0, i is a multiple of BLOCK, and so never 1",
}

# An index of 16 bits is right while the size that it runs along is below this, with a block to spare.
SHORT_LIMIT = 2**16 - 128
ALONG = dict(row="rows m", column="columns n", to_row="columns", to_column="rows", p="k", q="k", i="n", j="columns")

Mutant = collections.namedtuple("Mutant", "family kind number line source")


def families():
    return sorted(path.stem for path in (FOLDER / "kernels").glob("*.cu"))


def right_source(family):
    return (FOLDER / f"kernels/{family}.cu").read_text()


def name_of(mutant):
    return f"{mutant.family}:{mutant.number}: {mutant.line}"


def planted_in(family):
    source = re.sub("//.*", "", right_source(family))
    found = {}
    for kind, pattern, replacement in RULES:
        for match in re.finditer(pattern, source):
            changed = source[: match.start()] + match.expand(replacement) + source[match.end() :]
            number = source.count("\n", 0, match.start())
            line = changed.splitlines()[number].strip() or f"(without {match[0]})"
            found.setdefault(changed, Mutant(family, kind, number + 1, line, changed))
    return found.values()


def mutants_of(family):
    return [mutant for mutant in planted_in(family) if name_of(mutant) not in EQUIVALENT]


def batches(mutants):
    for family in families():
        own = [mutant for mutant in mutants if mutant.family == family]
        yield from (own[first : first + AT_ONCE] for first in range(0, len(own), AT_ONCE))


def is_out_of_reach(line, limit):
    """Whether the library refuses every size at which an index of 16 bits would wrap."""
    short = re.match(r"const unsigned short (\w+)", line)
    names = ALONG.get(short[1], "").split() if short else []
    return any(limit[name] < SHORT_LIMIT for name in names if name in limit)


def fate_of(trial, ranked, line=""):
    """What stopped a mutant, or "shipped". One that is wrong only at other sizes may serve its tuned size alone."""
    if trial["status"] == "compile_error":
        raise AssertionError(f"a mutant does not compile: {trial['message']}")
    if trial["status"] != "ok":
        check = re.match(r"the check `(\w+)`", trial["message"])
        return check[1] if check else "search"
    if ranked and ranked["least"] == ranked["limit"]:
        return "sizes"
    return "range" if ranked and is_out_of_reach(line, ranked["limit"]) else "shipped"


def tune(gridsmith, device, batch):
    """Gives the fate of each mutant of one family, and then the message that refused the right kernel, if any."""
    family = batch[0].family
    sources = [right_source(family), *(mutant.source for mutant in batch)]
    with tempfile.TemporaryDirectory(prefix="gridsmith-mutants-") as out:
        path = pathlib.Path(out, "mutants.cu")
        path.write_text(PRELUDE + "".join(f"#if MUTANT == {i}\n{text}#endif\n" for i, text in enumerate(sources)))
        settings = [f"--set=family={family}", f"--set=source={path}", f"--set=mutants={len(batch)}"]
        options = ["--device", device, "--out", out, "--lock", f"{out}/job.lock", "--batch", "1", "--json"]
        command = [gridsmith, "tune", FOLDER / "job.lua", *settings, *options]
        done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        raise AssertionError(f"{family}: {done.stderr}")
    result = json.loads(done.stdout)["results"][0]
    trials = {trial["config"]["MUTANT"]: trial for trial in result["trials"]}
    finalists = [result["best"], *result["runners_up"]] if result["best"] else []
    ranked = {finalist["config"]["MUTANT"]: finalist for finalist in finalists}
    is_right = fate_of(trials[0], ranked.get(0)) == "shipped"
    refusal = None if is_right else f"{family}: {trials[0].get('message', done.stderr)}"
    return [fate_of(trials[i], ranked.get(i), mutant.line) for i, mutant in enumerate(batch, 1)], refusal
