"""Trains a small transformer block twice: with PyTorch's RMSNorm and softmax, and with the tuned ones.

gridsmith build tuning/ops.lua --python && pip install out/ops/*.whl
python3 examples/transformer/train.py
"""

import copy
import sys
from collections.abc import Callable

import ops
import torch
from torch import Tensor
from torch.nn import functional

BATCH, TOKENS, WIDTH, HEADS, SYMBOLS = 8, 128, 256, 4, 64
STEPS, EPSILON = 60, 1e-6
TOLERANCE = 0.02  # of each step's loss; the two runs round differently, in bf16

Norm = Callable[[Tensor, Tensor], Tensor]
Softmax = Callable[[Tensor], Tensor]


def torch_norm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], weight, EPSILON)


def torch_softmax(x: Tensor) -> Tensor:
    return torch.softmax(x, -1)


def tuned_norm(x: Tensor, weight: Tensor) -> Tensor:
    return ops.rmsnorm(x.flatten(0, -2), weight, EPSILON).view_as(x)


def tuned_softmax(x: Tensor) -> Tensor:
    return ops.softmax(x.flatten(0, -2)).view_as(x)


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.symbols = torch.nn.Embedding(SYMBOLS, WIDTH)
        self.places = torch.nn.Parameter(torch.randn(TOKENS, WIDTH))
        self.gains = torch.nn.Parameter(torch.ones(3, WIDTH))
        self.split = torch.nn.Linear(WIDTH, 3 * WIDTH)
        self.join = torch.nn.Linear(WIDTH, WIDTH)
        self.feed = torch.nn.Sequential(
            torch.nn.Linear(WIDTH, 4 * WIDTH), torch.nn.GELU(), torch.nn.Linear(4 * WIDTH, WIDTH)
        )
        self.guess = torch.nn.Linear(WIDTH, SYMBOLS)

    def forward(self, text: Tensor, norm: Norm, softmax: Softmax) -> Tensor:
        x = self.symbols(text) + self.places
        query, key, value = self.split(norm(x, self.gains[0])).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        scores = query * (WIDTH // HEADS) ** -0.5 @ key.mT
        attention = softmax(scores + torch.full_like(scores[0, 0], -torch.inf).triu(1))
        x = x + self.join((attention @ value).transpose(1, 2).flatten(2))
        x = x + self.feed(norm(x, self.gains[1]))
        return self.guess(norm(x, self.gains[2]))


def train(model: Model, texts: Tensor, norm: Norm, softmax: Softmax) -> list[float]:
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    losses = []
    for text in texts:
        guesses = model(text[:, :-1], norm, softmax)
        loss = functional.cross_entropy(guesses.flatten(0, 1).float(), text[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    torch.manual_seed(0)
    model = Model().to("cuda", torch.bfloat16)
    texts = torch.randint(1, 4, (STEPS, BATCH, TOKENS + 1), device="cuda").cumsum(-1) % SYMBOLS  # a random walk
    theirs = train(copy.deepcopy(model), texts, torch_norm, torch_softmax)
    ours = train(model, texts, tuned_norm, tuned_softmax)
    for step in range(0, STEPS, 10):
        print(f"step {step:2}: the loss is {theirs[step]:.4f} with PyTorch's operators, and {ours[step]:.4f} with ours")
    gap = max(abs(own / other - 1) for own, other in zip(ours, theirs))
    print(f"The losses differ by {gap:.2%} at most, and may by {TOLERANCE:.0%}.")
    sys.exit(not gap <= TOLERANCE)


if __name__ == "__main__":
    main()
