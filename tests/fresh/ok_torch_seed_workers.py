"""Fit the same regression from several seeds in two worker processes and average the errors."""

import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor


def fit(seed):
    import torch

    torch.manual_seed(seed)
    features = torch.randn(2048, 256).cuda()
    targets = features[:, :4].sum(dim=1, keepdim=True)
    model = torch.nn.Sequential(
        torch.nn.Linear(256, 512), torch.nn.Tanh(), torch.nn.Linear(512, 1)
    ).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for _ in range(20):
        loss = torch.nn.functional.mse_loss(model(features), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


if __name__ == "__main__":
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        errors = list(pool.map(fit, range(10)))
    print(f"mean error {statistics.mean(errors):.4f} over {len(errors)} seeds")
