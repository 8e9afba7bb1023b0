"""Usage: python3 -m bench.operators   The wheel of tuning/ops.lua against PyTorch, side by side."""

import functools
import statistics
import sys
import time
import zipfile

import torch
import triton
import triton.language as tl
from torch.nn import functional

from bench.common import GRIDSMITH, ROOT, edited, run, run_parts, scratch, table

EPSILON = 1e-6
SHAPES = list(zip((8192, 16384, 8192, 4096, 8192, 4096, 4096, 2048), (768, 1024, 2048, 3584, 4096, 5120, 8192, 16384)))


def load_wheel(name, verb, script, *arguments):
    out = scratch()
    run(GRIDSMITH, verb, script, "--python", "--out", out, "--name", name, *arguments)
    zipfile.ZipFile(*out.glob(f"{name}/*.whl")).extractall(out / "site")
    sys.path.insert(0, str(out / "site"))
    return __import__(name)


@functools.cache
def locked_wheel():
    return load_wheel("ops", "emit", ROOT / "tuning/ops.lua")


def random(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def torch_norm(x, weight, epsilon):
    return functional.rms_norm(x, x.shape[-1:], weight, epsilon)


def in_turns(timers, rounds):
    """The median of what each gives."""
    return [statistics.median(own) for own in zip(*([timer() for timer in timers] for _ in range(rounds)))]


def on_gpu(work):
    """Gives a timer of the GPU's side alone, in us: the work is replayed from a graph, with a cold L2 cache."""
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        work()

    def timer():
        start, end = torch.cuda.Event(True), torch.cuda.Event(True)
        FLUSH.sum()
        start.record(), graph.replay(), end.record()
        end.synchronize()
        return 1e3 * start.elapsed_time(end)

    return timer


def on_cpu(work, repeats=500):
    def timer():
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / repeats

    return timer


def eager():
    ops, x, weight = locked_wheel(), random(1, 1024), random(1024)
    pairs = {
        "RMSNorm": (lambda: functional.rms_norm(x, (1024,), weight, EPSILON), lambda: ops.rmsnorm(x, weight, EPSILON)),
        "softmax": (lambda: torch.softmax(x, -1), lambda: ops.softmax(x)),
    }
    rows = [[name, *in_turns([on_cpu(work) for work in both], 21)] for name, both in pairs.items()]
    table("One eager call with its allocation, in us", ["operator", "PyTorch", "ours"], rows)


def step(norm, x, weight, dy):
    def work():
        leaves = x.detach().requires_grad_(), weight.detach().requires_grad_()
        torch.autograd.grad(norm(*leaves, EPSILON), leaves, dy)

    return work


def training():
    ops, rows = locked_wheel(), []
    for shape in SHAPES:
        torch.compiler.reset()
        arrays = random(*shape), random(shape[1]), random(*shape)
        norms = torch_norm, torch.compile(torch_norm, dynamic=False), ops.rmsnorm
        times = in_turns([on_gpu(step(norm, *arrays)) for norm in norms], 31)
        rows.append(["%d x %d" % shape, *times, times[1] / times[2]])
    rows.append(["geometric mean", "", "", "", statistics.geometric_mean(row[-1] for row in rows)])
    headings = ["shape", "PyTorch", "torch.compile", "ours", "share of torch.compile's speed"]
    table("RMSNorm forward and backward, bf16, in us on the GPU", headings, rows)


def strides():
    ops, rows = locked_wheel(), []
    for count, columns in SHAPES[::2]:
        view, weight = random(count, 3 * columns)[:, columns : 2 * columns], random(columns)
        times = in_turns([on_gpu(lambda x=x: ops.rmsnorm(x, weight, EPSILON)) for x in (view.contiguous(), view)], 31)
        rows.append([f"{count} x {columns}", *times, times[1] / times[0]])
    table("RMSNorm of the middle third of each row, in us", ["shape", "dense", "strided", "ratio"], rows)


@triton.autotune([triton.Config({}, num_warps=2**power) for power in range(6)], key=["rows", "columns"])
@triton.jit
def triton_norm(y, x, weight, epsilon, rows, columns, WIDTH: tl.constexpr):
    across = tl.arange(0, WIDTH)
    start = tl.program_id(0).to(tl.int64) * columns
    values = tl.load(x + start + across, across < columns, 0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / columns + epsilon)
    tl.store(y + start + across, values * scale * tl.load(weight + across, across < columns), across < columns)


def weighted():
    """One library for the whole domain, with the shapes as its listed sizes, against Triton tuned at each."""
    listed = ", ".join("{rows = %d, columns = %d}" % shape for shape in SHAPES)
    script = edited(
        ROOT / "tuning/ops.lua", "  fields.size_names =", "  fields.sizes = {%s}; fields.size_names =" % listed
    )
    script = edited(script, '    backward = "rmsnorm_backward",\n', "")
    script = edited(script, 'by_rows("rmsnorm", ALL', 'by_rows("rmsnorm", {"bf16"}')
    wheel, rows = load_wheel("weighted", "build", script, "--job", "rmsnorm_bf16"), []
    for shape in SHAPES:
        x, y, weight = random(*shape), random(*shape), random(shape[1])
        works = [
            lambda: triton_norm[shape[:1]](y, x, weight, EPSILON, *shape, triton.next_power_of_2(shape[1])),
            lambda: wheel.rmsnorm(x, weight, EPSILON, y=y),
        ]
        times = in_turns([on_gpu(work) for work in works], 31)
        rows.append(["%d x %d" % shape, *times, times[0] / times[1]])
    rows.append(["geometric mean", "", "", statistics.geometric_mean(row[-1] for row in rows)])
    table("RMSNorm forward, bf16, in us on the GPU", ["shape", "Triton", "ours", "share of Triton's speed"], rows)


FLUSH = torch.zeros(1 << 27, device="cuda")
run_parts([eager, strides, training, weighted])
