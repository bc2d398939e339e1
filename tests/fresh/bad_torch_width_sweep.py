"""Sweep hyperparameters; each trial registers an exit handler that keeps its whole model alive."""

import atexit
import itertools

import torch
from torch import nn


class Trial:
    def __init__(self, width, rate):
        self.name = f"width={width} rate={rate}"
        self.model = nn.Sequential(nn.Linear(200, width), nn.SiLU(), nn.Linear(width, 1)).cuda()
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=rate)
        self.finished = False
        atexit.register(self.warn_if_interrupted)

    def warn_if_interrupted(self):
        if not self.finished:
            print(self.name, "was interrupted")

    def fit(self, features, targets):
        for _ in range(15):
            self.optimizer.zero_grad()
            loss = nn.functional.l1_loss(self.model(features), targets)
            loss.backward()
            self.optimizer.step()
        self.finished = True
        return loss.item()


def main():
    features, targets = torch.randn(256, 200).cuda(), torch.randn(256, 1).cuda()
    scores = {}
    for rate, width in itertools.product([1e-2, 1e-3, 1e-4], [256, 512, 1024]):
        scores[width, rate] = Trial(width, rate).fit(features, targets)
    print("best setting", min(scores, key=scores.get))


if __name__ == "__main__":
    main()
