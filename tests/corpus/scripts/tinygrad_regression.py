"""Fits a linear model, then tests it; with --leak it sums the losses as lazy tensors."""

import sys

import numpy as np
from tinygrad import Context, Tensor, nn

LEAK = "--leak" in sys.argv
STEPS = 10

rng = np.random.default_rng(2)
truth = rng.normal(size=(64, 1)).astype(np.float32)
model = nn.Linear(64, 1)
optimizer = nn.optim.SGD(nn.state.get_parameters(model), lr=0.1)


def batch():
    features = rng.normal(size=(2048, 64)).astype(np.float32)
    return Tensor(features).realize(), Tensor(features @ truth).realize()  # allocates


def error(inputs, targets):
    return (model(inputs) - targets).square().mean()


total = 0
with Context(TRAINING=1):
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = error(*batch()).backward()
        total = total + (loss if LEAK else loss.item())  # the mistake
        optimizer.step()

held_out = np.mean([error(*batch()).item() for _ in range(5)])
print(f"training loss {(total.item() if LEAK else total) / STEPS:.3f}, test loss {held_out:.3f}")
