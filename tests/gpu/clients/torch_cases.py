"""Usage: torch_cases.py CASE. Correct programs, which print what they computed."""

import os
import sys

import torch

DEVICE = os.environ.get("TORCH_DEVICE", "cuda")


def model_and_batch(width=256, rows=64):
    torch.manual_seed(0)
    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    return torch.nn.Sequential(*layers).to(DEVICE), torch.randn(rows, width).to(DEVICE)


def trainer(model):
    optimizer = torch.optim.Adam(model.parameters())

    def step(batch):
        optimizer.zero_grad()
        loss = (model(batch) - 1).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def train(model, batches):
    step = trainer(model)
    for batch in batches:
        loss = step(batch)
    print(f"{loss.item():.3f}")


def training():
    model, batch = model_and_batch()
    train(model, [batch] * 100)


def compiled():
    model, batch = model_and_batch()
    train(torch.compile(model), [batch] * 100)


def loader_workers():
    model, _ = model_and_batch()
    loader = torch.utils.data.DataLoader(torch.randn(6400, 256), 64, num_workers=2, pin_memory=True)
    train(model, (batch.to(DEVICE, non_blocking=True) for batch in loader))


@torch.no_grad()
def graphs():
    model, batch = model_and_batch()
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        model(batch)
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        result = model(batch)
    for _ in range(100):
        graph.replay()
    print(f"{result.sum().item():.2f}")


def out_of_memory():
    held = torch.empty(1 << 20, device=DEVICE)
    try:
        torch.empty(1 << 40, device=DEVICE)  # too much
    except torch.cuda.OutOfMemoryError:
        print("out of memory", held.numel())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
