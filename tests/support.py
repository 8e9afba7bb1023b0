"""Drives the real binary in a folder of its own."""

import array
import collections
import functools
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[1]
os.environ["PYTHON"] = sys.executable
CUTLASS = ROOT / "out/cutlass"
TORCH_PYTHON = ROOT / "out/torch/bin/python"
FIXTURES = ROOT / "tests/fixtures"
GRIDSMITH = os.environ.get("GRIDSMITH", str(ROOT / "out/bin/gridsmith"))
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")

# Doubles a vector. BEFORE may misbehave, and SLOW wastes time.
KERNEL = """%s
extern "C" __global__ void twice(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    %s
    if (i < n) y[i] = 2 * x[i];
}
"""
SLOW = "{ unsigned h = threadIdx.x; for (int t = 0; t < (%s); t++) h = h * h + t; if (h == 0x9E3779B9u) __trap(); }"
HANG = "for (long long start = clock64(); i == 0 && clock64() - start < 8000000000LL;) {}"

FIELDS = {
    "name": '"twice"',
    "source": '"twice.cu"',
    "kernel": '"twice"',
    "sizes": "{{n = 1000}}",
    "params": '{gs.param("BLOCK", {64, 256}, {macro = false})}',
    "block": "function(c) return c.BLOCK end",
    "grid": "function(c, s) return gs.ceil_div(s.n, c.BLOCK) end",
    "args": (
        'function(s) return {gs.output("y", "f32", s.n), gs.input("x", "f32", s.n, gs.random(1, 9)), gs.derived("n",'
        ' "i32", s.n)} end'
    ),
    "reference": 'gs.c_reference("twice_ref.c", "twice_ref")',
}

Status = collections.namedtuple("Status", "name state parent")


def modes(values):
    """Fields for a job whose one parameter is MODE."""
    return {
        "params": '{gs.param("MODE", {%s})}' % ", ".join(map(str, values)),
        "block": "256",
        "grid": "function(c, s) return gs.ceil_div(s.n, 256) end",
    }


@functools.cache
def gpu_name():
    devices = json.loads(subprocess.run([GRIDSMITH, "devices", "--json"], capture_output=True).stdout)
    return None if devices[0]["device"] == "host" else devices[0]["facts"]["name"]


def process_status(pid):
    """The name, state and parent of a process; all None once it has gone."""
    try:
        name, _, rest = pathlib.Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
    except OSError:
        return Status(None, None, None)
    return Status(name, rest.split()[0], int(rest.split()[1]))


def children(pid):
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and process_status(name).parent == pid]


def descendants(pid):
    return [found for child in children(pid) for found in (child, *descendants(child))]


def npy(values, descr="<f4", code="f"):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({len(values)},), }}".ljust(117) + "\n"
    return (
        b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + array.array(code, values).tobytes()
    )


@functools.cache
def usual_cache():
    """The files in the cache after the usual job was tuned on the host. Compiling them is a third of a short test."""
    case = Case()
    with tempfile.TemporaryDirectory() as folder:
        case.folder = pathlib.Path(folder)
        case.job()
        case.gridsmith("tune")
        return {path.name: path.read_bytes() for path in (case.folder / "out/cache").iterdir() if path.is_file()}


class Case(unittest.TestCase):
    device = "host"
    starts_cold = False  # for tests that count compilations, or watch the compilers

    def setUp(self):
        if self.device == "cuda" and not gpu_name():
            self.skipTest("there is no GPU")
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="gridsmith-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.watch_sanitizers()
        for name, contents in usual_cache().items() if self.device == "host" and not self.starts_cold else ():
            self.write(f"out/cache/{name}", contents)

    def watch_sanitizers(self):
        """A report from a worker could pass for a variant's crash, so each goes to a file."""
        reports = pathlib.Path(tempfile.mkdtemp(prefix="gridsmith-reports-"))
        signals = ":".join(f"handle_{name}=0" for name in ("segv", "sigbus", "sigfpe", "sigill", "abort"))
        os.environ["UBSAN_OPTIONS"] = f"log_path={reports}/report:print_stacktrace=1"
        os.environ["ASAN_OPTIONS"] = f"log_path={reports}/report:allocator_may_return_null=1:{signals}"
        self.addCleanup(shutil.rmtree, reports)
        self.addCleanup(lambda: [self.assertNotRegex(path.read_text(), "ERROR|error:") for path in reports.iterdir()])

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def numbers(self, name, code="f"):
        return list(array.array(code, (self.folder / name).read_bytes()))

    def script(self, path="job.lua", **fields):
        fields = {**FIELDS, **fields, "specialize": fields.get("specialize", "false")}
        lines = [f"  {name} = {value}," for name, value in fields.items() if value is not None]
        return self.write(path, "\n".join(['local gs = require "gridsmith"', "return gs.job {", *lines, "}", ""]))

    def job(self, before="", head="", **fields):
        self.write("twice.cu", KERNEL % (head, before))
        self.write(
            "twice_ref.c", "void twice_ref(float *y, const float *x, int n) { while (n--) y[n] = x[n] + x[n]; }\n"
        )
        return self.script(**fields)

    def call(self, *command, status=0, env=None, **options):
        options.setdefault("cwd", self.folder)
        done = subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            env={**os.environ, **(env or {})},
            **options,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def command(self, verb, *arguments, script="job.lua"):
        return [GRIDSMITH, verb, script, "--device", self.device, *map(str, arguments)]

    def gridsmith(self, verb, *arguments, script="job.lua", **options):
        return self.call(*self.command(verb, *arguments, script=script), **options)

    def start(self, *arguments):
        process = subprocess.Popen(
            self.command("tune", *arguments), cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def results(self, *arguments, verb="tune", **options):
        return json.loads(self.gridsmith(verb, "--json", *arguments, **options).stdout)["results"]

    def tune(self, *arguments, **options):
        return self.results(*arguments, **options)[0]

    def trials(self, *arguments, **options):
        """By MODE."""
        return {trial["config"]["MODE"]: trial for trial in self.tune(*arguments, **options)["trials"]}

    def statuses(self, *arguments, **options):
        return {mode: trial["status"] for mode, trial in self.trials(*arguments, **options).items()}

    def refuses(self, status, pattern, verb="tune", *arguments, **options):
        message = self.gridsmith(verb, *arguments, status=status, **options).stderr
        self.assertRegex(message, pattern)
        return message

    def drawn_report(self):
        """The report's elements, as a browser has drawn them."""
        self.gridsmith("report")
        flags = "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"
        page = (self.folder / "out/twice/report.html").as_uri()
        drawn = self.call("chromium", *flags, f"--user-data-dir={self.folder}/browser", page).stdout
        return drawn.split('<script type="application/json"')[0]

    def lock_path(self):
        return self.folder / ("job.lock" if self.device == "cuda" else "out/twice.host.lock")

    def program(self, source, *names, status=0, env=None, arguments=()):
        """Builds a C program against artefacts, and gives what it prints."""
        self.write("program.c", source)
        libraries = [word for name in names for word in (f"-Iout/{name}", f"out/{name}/lib{name}.a")]
        self.call(
            "cc",
            "-Wall",
            "-Wextra",
            "-Werror",
            f"-I{FIXTURES}",
            f"-DON_GPU={int(self.device == 'cuda')}",
            "program.c",
            *libraries,
            "-pthread",
            "-o",
            "program",
        )
        return self.call("./program", *arguments, status=status, env=env).stdout

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.005)
        return value
