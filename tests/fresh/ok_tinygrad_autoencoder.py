"""Train a tinygrad autoencoder on sensor readings, then score new readings for anomalies."""

import os

import numpy as np

os.environ.setdefault("DEV", "CL")

from tinygrad import Context, Tensor, TinyJit, nn


class Autoencoder:
    def __init__(self):
        self.encode = nn.Linear(512, 128)
        self.decode = nn.Linear(128, 512)

    def __call__(self, readings):
        return self.decode(self.encode(readings).relu())


rng = np.random.default_rng(0)
model = Autoencoder()
optimizer = nn.optim.SGD(nn.state.get_parameters(model), lr=0.05)


@TinyJit
def train_step(batch):
    optimizer.zero_grad()
    loss = (model(batch) - batch).square().mean().backward()
    optimizer.step()
    return loss.realize()


def readings():
    return Tensor(rng.standard_normal((128, 512), dtype=np.float32)).realize()


with Context(TRAINING=1):
    losses = [train_step(readings()).item() for _ in range(40)]

worst = []
for _ in range(15):
    batch = readings()
    worst.append((model(batch) - batch).square().mean(axis=1).numpy().max())
print(f"loss {losses[0]:.3f} -> {losses[-1]:.3f}, worst score {max(worst):.3f}")
