"""Explain predictions one batch at a time; each call adds a hook that it never removes."""

import torch
from torch import nn

model = nn.Sequential(
    nn.Linear(300, 2048), nn.ReLU(), nn.Linear(2048, 256), nn.ReLU(), nn.Linear(256, 5)
).cuda()
model.eval()


def important_unit(layer, batch):
    seen = {}

    def remember(module, inputs, output):
        seen.setdefault("activation", output)

    layer.register_forward_hook(remember)
    score = model(batch).amax(dim=1).sum()
    (gradient,) = torch.autograd.grad(score, seen["activation"])
    return (gradient * seen["activation"]).abs().mean(dim=0).argmax().item()


patients = torch.randn(1280, 300)
units = [important_unit(model[1], batch.cuda()) for batch in patients.split(32)]
print("units that mattered most:", sorted(set(units)))
