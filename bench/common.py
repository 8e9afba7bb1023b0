"""What the benchmarks share."""

import functools
import json
import os
import pathlib
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
GRIDSMITH = os.environ.get("GRIDSMITH", str(ROOT / "out/bin/gridsmith"))
JOBS = ROOT / "bench/jobs"
NVCC = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
WORK = tempfile.TemporaryDirectory(prefix="gridsmith-bench-")


def scratch():
    return pathlib.Path(tempfile.mkdtemp(dir=WORK.name))


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return done.stdout


def gridsmith(*arguments, binary=GRIDSMITH, **options):
    return json.loads(run(binary, *arguments, "--json", **options))


@functools.cache
def gpu_name():
    device = gridsmith("devices")[0]
    if device["device"] == "host":
        sys.exit("This benchmark needs a GPU.")
    return device["facts"]["name"]


def table(title, headings, rows):
    """Prints Markdown, ready for the docs."""
    print(f"\n{title}\n")
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    sys.stdout.flush()


def run_parts(parts, on_host=()):
    chosen = [part for part in [*parts, *on_host] if part.__name__ in sys.argv[1:] or len(sys.argv) == 1]
    print(f"{gpu_name() if set(chosen) & set(parts) else 'The host'}, {len(os.sched_getaffinity(0))} cores")
    for part in chosen:
        part()


def edited(script, old, new):
    """A copy of a script, elsewhere, with one change."""
    copy = scratch() / script.name
    text = re.sub(r'"([\w./]+\.(?:cu|c|m4))"', lambda path: f'"{script.parent / path[1]}"', script.read_text())
    assert old in text
    copy.write_text(text.replace(old, new, 1))
    return copy


def cold(script, *arguments, binary=GRIDSMITH):
    """Tunes with an empty cache and store. Gives the output, and the seconds of the whole command."""
    out = scratch()
    start = time.perf_counter()
    output = gridsmith("tune", script, "--out", out, "--lock", out / "cold.lock", *arguments, binary=binary)
    return output, time.perf_counter() - start


def lua_table(values):
    return "{" + ", ".join(f"{name} = {json.dumps(value)}" for name, value in values.items()) + "}"


def search_of(configs):
    search = scratch() / "these.lua"
    search.write_text("return function(t) t:measure {%s} end" % ", ".join(map(lua_table, configs)))
    return search


def side_by_side(script, configs, *arguments, size=None):
    """The time of each configuration, from finals among them alone. None stays None."""
    if size:
        script = edited(script, "  params = {", f"  sizes = {{{lua_table(size)}}}, params = {{")
    result = cold(script, "--strategy", search_of(filter(None, configs)), *arguments)[0]["results"][0]
    timed = [result["best"], *result["runners_up"], *result["trials"]]  # a twin of another runs no finals
    return [config and next(ranked["time_ms"] for ranked in timed if ranked["config"] == config) for config in configs]


def random_sizes(domain, count, seed):
    """Uniform in the logarithm, as tuning's own are, but from another generator."""
    dice = random.Random(seed)
    return [
        {
            name: round(first * (last / first) ** dice.random() / step) * step
            for name, (first, last, step) in domain.items()
        }
        for _ in range(count)
    ]


def choices(folder, job, sizes):
    """The configuration that an emitted library picks at each size, and the nanoseconds that a choice takes."""
    source = f"{folder.name}.c"
    run("cc", "-O2", f"-DJOB=gs_job_{job}", "-include", source, ROOT / "bench/choose.c", "-o", "choose", cwd=folder)
    *lines, ns = run(folder / "choose", input=" ".join(str(n) for size in sizes for n in size.values())).splitlines()
    return [{pair.split("=")[0]: json.loads(pair.split("=")[1]) for pair in line.split()} for line in lines], float(ns)


@functools.cache
def emitted(name, job=None):
    out = scratch()
    run(GRIDSMITH, "emit", ROOT / f"tuning/{name}.lua", "--out", out, "--job", job or name)
    return out / (job or name) / (job or name)


def bench(program, *arguments):
    return json.loads(run(program, *arguments, "--json"))


@functools.cache
def rivals_folder():
    folder = scratch()
    run("cc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/generator", "-c", ROOT / "bench/time_work.c", cwd=folder)
    run(NVCC, "-cubin", "-arch=native", ROOT / "generator/device/kernels/timer.cu", cwd=folder)
    run(
        NVCC,
        "-O2",
        "-arch=native",
        ROOT / "bench/rivals.cu",
        "time_work.o",
        "-lcublas",
        "-o",
        "rivals",
        cwd=folder,
    )
    return folder


def rival(*arguments):
    return float(run("./rivals", *arguments, cwd=rivals_folder()))
