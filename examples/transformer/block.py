"""A transformer block, with PyTorch's RMSNorm and softmax and then with tuned ones.

gridsmith build tuning/ops.lua --python && pip install out/ops/*.whl
python3 examples/transformer/block.py
"""

import json
import statistics
import time
from collections.abc import Callable

import ops
import torch
from torch import Tensor
from torch.nn import functional

BATCH, TOKENS, WIDTH, HEADS = 2, 1024, 1024, 16
EPSILON = 1e-6

Norm = Callable[[Tensor, Tensor], Tensor]
Softmax = Callable[[Tensor], Tensor]


def torch_norm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, EPSILON)


def torch_softmax(x: Tensor) -> Tensor:
    return torch.softmax(x, -1)


def tuned_norm(x: Tensor, weight: Tensor) -> Tensor:
    y, columns = torch.empty_like(x), x.shape[-1]
    kernel = ops.rmsnorm_f16 if x.dtype == torch.float16 else ops.rmsnorm_bf16
    kernel(rows=x.numel() // columns, columns=columns, y=y, x=x, weight=weight, epsilon=EPSILON)
    return y


def tuned_softmax(x: Tensor) -> Tensor:
    y, columns = torch.empty_like(x), x.shape[-1]
    kernel = ops.softmax_f16 if x.dtype == torch.float16 else ops.softmax_bf16
    kernel(rows=x.numel() // columns, columns=columns, y=y, x=x)
    return y


class Block(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gains = torch.nn.Parameter(0.5 + torch.rand(2, WIDTH))
        self.split = torch.nn.Linear(WIDTH, 3 * WIDTH)
        self.join = torch.nn.Linear(WIDTH, WIDTH)
        self.feed = torch.nn.Sequential(
            torch.nn.Linear(WIDTH, 4 * WIDTH), torch.nn.GELU(), torch.nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, norm: Norm, softmax: Softmax) -> Tensor:
        heads = self.split(norm(x, self.gains[0])).unflatten(-1, (3, HEADS, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        attention = softmax(query * (WIDTH // HEADS) ** -0.5 @ key.mT)
        x = x + self.join((attention @ value).transpose(1, 2).flatten(2))
        return x + self.feed(norm(x, self.gains[1]))


def microseconds(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """The median for each call, taken in turns."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(21):
        for call, own in zip(calls, samples):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            torch.cuda.synchronize()
            own.append(1e6 * (time.perf_counter() - start) / repeats)
    return [round(statistics.median(own), 2) for own in samples]


@torch.inference_mode()
def compare(dtype: torch.dtype) -> dict[str, object]:
    block = Block().to("cuda", dtype)
    x = torch.randn(BATCH, TOKENS, WIDTH, device="cuda", dtype=dtype)
    whole = [lambda: block(x, torch_norm, torch_softmax), lambda: block(x, tuned_norm, tuned_softmax)]
    step = torch.finfo(dtype).eps
    torch.testing.assert_close(whole[1](), whole[0](), rtol=2 * step, atol=4 * step)
    row, gain = x[0, :1], block.gains[0]  # so small that the CPU's side is all that counts
    one_call = [lambda: torch_norm(row, gain), lambda: tuned_norm(row, gain)]
    return {"type": str(dtype), "block_us": microseconds(whole, 5), "call_us": microseconds(one_call, 500)}


if __name__ == "__main__":
    torch.manual_seed(0)
    print("Each pair is PyTorch's time and then ours.")
    for dtype in (torch.float16, torch.bfloat16):
        print(json.dumps(compare(dtype)))
