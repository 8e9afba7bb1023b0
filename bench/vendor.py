"""Usage: vendor.py rmsnorm|matmul SIZES   Prints PyTorch's time at each, with a cold L2 cache and no launch gap."""

import json
import statistics
import sys

import torch


def rmsnorm(rows, columns):
    x, weight = (torch.rand(shape, device="cuda", dtype=torch.bfloat16) for shape in ((rows, columns), (columns,)))
    return lambda: torch.nn.functional.rms_norm(x, (columns,), weight, 1e-6)


def matmul(m, n, k):
    a, b, c = (torch.rand(shape, device="cuda") for shape in ((m, k), (k, n), (m, n)))
    return lambda: torch.mm(a, b, out=c)  # cuBLAS, and by default with no TF32


def milliseconds(work):
    spans = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(15)]
    work(), FILLER.max()
    torch.cuda._sleep(10**7)
    for start, stop in spans:
        FILLER.max(), start.record(), work(), stop.record()
    torch.cuda.synchronize()
    return statistics.median(start.elapsed_time(stop) for start, stop in spans)


FILLER = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size // 2, device="cuda")
print(json.dumps([milliseconds(globals()[sys.argv[1]](**size)) for size in json.loads(sys.argv[2])]))
