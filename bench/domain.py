"""Usage: python3 -m bench.domain [PART...]   Libraries tuned over a domain, at sizes that tuning never saw."""

import json
import math
import shutil
import sys
import time
from statistics import geometric_mean

from bench.common import ROOT, choices, cold, edited, gridsmith, lua_table, random_sizes, run, run_parts, scratch
from bench.common import side_by_side, table

SIZES = 40
UNCHECKED = lua_table(dict.fromkeys("data streams scalars reads in_place layouts sizes races".split(), False))


def nearest_other(size, sizes):
    others = (other for other in sizes if other is not size)
    return sizes.index(min(others, key=lambda other: sum(abs(math.log(size[name] / other[name])) for name in size)))


def copy_at(sizes, changes):
    """A copy of the scripts that lists these sizes, and only times them."""
    folder = scratch()
    for name in ("kernels", "tuning"):
        shutil.copytree(ROOT / name, folder / name)
    for name, old, new in changes:
        text = (folder / "tuning" / name).read_text()
        assert old in text
        (folder / "tuning" / name).write_text(text.replace(old, new.replace("@", ", ".join(map(lua_table, sizes))), 1))
    return folder / "tuning"


def race(script, common, sizes, fields):
    """At each size, the time of each of its configurations, from finals among them alone."""
    key = " .. ' ' .. ".join(f"t.size.{name}" for name in sizes[0])
    lists = ", ".join(
        '["%s"] = {%s}' % (" ".join(map(str, size.values())), ", ".join(map(lua_table, field)))
        for size, field in zip(sizes, fields)
    )
    search = script.with_name("these.lua")
    search.write_text(f"return function(t) t:measure(({{{lists}}})[{key}]) end")
    out = common[common.index("--out") + 1]
    (out / "results.db").unlink()
    (out / "race.lock").unlink(missing_ok=True)
    results = gridsmith("tune", script, *common, "--lock", out / "race.lock", "--strategy", search)["results"]
    timed = ([result["best"], *result["runners_up"], *result["trials"]] for result in results)
    return [[next(t["time_ms"] for t in own if t["config"] == c) for c in field] for own, field in zip(timed, fields)]


def judge(name, script, job, domain, changes, tuning=(), separately=()):
    sizes, out = random_sizes(domain, SIZES, seed=2), scratch()
    common = ["--job", job, "--out", out]
    start = time.perf_counter()
    result = gridsmith("tune", ROOT / "tuning" / script, *common, "--lock", out / "a.lock", *tuning)["results"][0]
    seconds = time.perf_counter() - start
    settings = tuning[:2] if "--set" in tuning else []
    gridsmith("emit", ROOT / "tuning" / script, *common, "--lock", out / "a.lock", *settings)
    served, ns = choices(out / name, job, sizes)
    listed = copy_at(sizes, changes) / script
    own = [result["best"]["config"] for result in gridsmith("tune", listed, *common, *separately)["results"]]
    members = [variant["config"] for variant in [result["best"], *result.get("reserves", [])]]
    quickest = [members[row.index(min(row))] for row in race(listed, common, sizes, [members] * SIZES)]
    fields = [[own[i], served[i], own[nearest_other(size, sizes)], quickest[i]] for i, size in enumerate(sizes)]
    times, again = (race(listed, common, sizes, fields) for _ in range(2))
    vendor = json.loads(run(sys.executable, ROOT / "bench/vendor.py", name, json.dumps(sizes)))
    shares = {
        "the library": [row[0] / row[1] for row in times],
        "    what its variants lack: the quickest of them": [row[0] / row[3] for row in times],
        "    what its rule loses: against that quickest": [row[3] / row[1] for row in times],
        "    noise: one timing of the library's share against another": [
            math.exp(-abs(math.log(row[0] / row[1] * other[1] / other[0]))) for row, other in zip(times, again)
        ],
        f"the winner at the nearest of the other {SIZES - 1}": [row[0] / row[2] for row in times],
        "PyTorch": [row[0] / theirs for row, theirs in zip(times, vendor)],
    }
    rows = [
        [label, geometric_mean(each), min(each), lua_table(sizes[each.index(min(each))])]
        for label, each in shares.items()
    ]
    table(f"{name}: shares of the speed of each size's own winner", ["choice", "geometric mean", "worst", "at"], rows)
    print(
        f"{1 + len(result.get('reserves', []))} variants, tuned in {seconds:.1f} s with {result['measured']} trials; it"
        f" scored itself {result['dispatch']['score']:.3f}; a choice takes {ns:.1f} ns"
    )


def rmsnorm():
    listed = "fields.domain, fields.sizes, fields.accepts, fields.checks = {T = gs.one_of(types)}, {@}, nil, "
    changes = [("ops.lua", "fields.size_names =", listed + UNCHECKED + "; fields.size_names =")]
    judge("rmsnorm", "ops.lua", "rmsnorm_bf16", {"rows": (1, 32768, 1), "columns": (128, 16384, 8)}, changes)


def matmul():
    changes = [
        ("matmul.lua", "not domain and sizes or nil", "{@}"),
        ("matmul.lua", "accepts = true", f"specialize = false, checks = {UNCHECKED}"),
    ]
    tuning = ["--set", "domain=yes", "--seconds", 100]
    judge("matmul", "matmul.lua", "matmul", dict.fromkeys("mnk", (32, 4096, 1)), changes, tuning, ["--seconds", 80])


def graph():
    rows = []
    for timing in ("events", "graph"):
        script = edited(ROOT / "bench/jobs/small.lua", "1 << 24} },", f'1 << 16}} }}, timing = "{timing}",')
        winners = [cold(script, "--seed", seed)[0]["results"][0]["best"] for seed in range(2)]
        judged = edited(ROOT / "bench/jobs/small.lua", "1 << 24} },", '1 << 16} }, timing = "graph",')
        times = side_by_side(judged, [winner["config"] for winner in winners])
        rows.append([timing, *(1000 * winner["time_ms"] for winner in winners), f"{max(times) / min(times) - 1:.1%}"])
    table("Two cold runs of a tiny kernel, in us", ["timing", "first", "second", "the winners' gap in a graph"], rows)


def many():
    rows = []
    for count in (200, 400):
        sizes = ", ".join(f"{{n = {n}}}" for n in range(1, count + 1))
        script = edited(ROOT / "bench/jobs/small.lua", "{n = 1 << 24}", sizes)
        rows.append([count, cold(script, "--max-evals", 2, "--device", "host")[1]])
    table("Listed sizes, with two evaluations at each, on the host device", ["sizes", "seconds"], rows)


run_parts([rmsnorm, matmul, graph], on_host=[many])
